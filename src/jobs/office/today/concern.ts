import type { Effect } from "effect"
import type { SqlClient } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import type { Cronqueue } from "../../../index.ts"
import type { CompanyHealth } from "../companies/health.ts"
import type { Words } from "../shared/words.ts"

/** One thing that needs a person. */
export interface Matter {
  /** Null where it is no company's, which leaves it to administrators. */
  readonly company: string | null
  readonly text: Words
  /** Forints, as an exact decimal. */
  readonly amount?: string
  /** The dashboard's page on which to deal with it, such as `/tax/12892312`. */
  readonly page: string
}

/** A section of Today and of the morning mail. It reads every company's matters, and each reader is shown her own. */
export interface Concern {
  readonly kind: string
  readonly title: Words
  readonly tone: "bad" | "warn"
  /** Where this is given, many companies with the same text become one line that leads to this page. */
  readonly pageOfMany?: string
  readonly read: (
    companies: ReadonlyArray<CompanyHealth>,
  ) => Effect.Effect<ReadonlyArray<Matter>, SqlError, Cronqueue | SqlClient.SqlClient>
}
