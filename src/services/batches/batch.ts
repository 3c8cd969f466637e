import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import { callWithEvents, Cronqueue } from "../cronqueue.ts"

/** Many jobs with one progress bar. */
export interface Batch {
  readonly id: number
  readonly name: string
  readonly tenant: string | null
  /** `open` waits for more items. `failed` means that it finished with at least one failed item. */
  readonly state: "open" | "running" | "cancelling" | "succeeded" | "failed" | "cancelled"
  readonly total: number
  readonly completed: number
  readonly failed: number
  /** Items that were cancelled or skipped. */
  readonly skipped: number
  /** How many of those were cancelled. */
  readonly cancelled: number
  /** The sum of what the items reported. */
  readonly found: number
  readonly user: string | null
  readonly feature: string | null
  readonly createdAt: Date
  readonly finishedAt: Date | null
}

/** Makes a `Batch` of a row of `cronqueue.batch_now`. */
export const batchColumns = (sql: SqlClient) => sql`
  id::float8 as id, name, nullif(tenant, '') as tenant, state, total, completed, failed, skipped, cancelled,
  found::float8 as found, meta ->> 'user' as "user", meta ->> 'feature' as feature, created_at as "createdAt",
  finished_at as "finishedAt"`

/** Counts and finishes the batches that an outcome found locked. False while some still are. See batches.sql. */
export const settleBatches = Cronqueue.use(({ sql }) =>
  Effect.map(callWithEvents<boolean>(sql`cronqueue.settle_batches()`), ({ result }) => result),
)
