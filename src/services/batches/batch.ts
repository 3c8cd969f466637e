import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { JobRequest } from "../../domain/job-request.ts"
import type { Text } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"
import * as Rights from "../rights.ts"

/** Many jobs with one progress bar. */
export interface Batch {
  readonly id: number
  readonly name: string
  readonly title: Text | null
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
  id::float8 as id, name, meta -> 'title' as title, nullif(tenant, '') as tenant, state, total, completed, failed, skipped, cancelled,
  found::float8 as found, meta ->> 'user' as "user", meta ->> 'feature' as feature, created_at as "createdAt",
  finished_at as "finishedAt"`

/** What a batch is, apart from its items. */
export interface BatchOptions {
  readonly name: string
  /** What people see in place of the name, by locale. */
  readonly title?: Text | undefined
  /** Also the tenant of items that name none. */
  readonly tenant?: string | null | undefined
  /** Gets the summary. Items that name no user or feature take the batch's. */
  readonly user?: string | undefined
  readonly feature?: string | undefined
  /** Mails the summary to this address or, with `true`, to those who get the notification. */
  readonly notify?: boolean | string | undefined
  /** Enqueued when the batch finishes, with or without failures, unless it was cancelled. See `Run.finishedBatch`. */
  readonly followUp?: JobRequest | undefined
}

/** Whether an unfinished or failed item belongs to a tenant that the caller may not see. */
export const hasOthersItems = Effect.fnUntraced(function* (id: number) {
  const { sql } = yield* Cronqueue
  if (yield* Rights.allows(null)) return false
  const ofOthers = sql`batch_id = ${id} and not ${yield* Rights.filter("tenant")}`
  const found = yield* sql`
    select 1 from cronqueue.job where ${ofOthers}
    union all select 1 from cronqueue.history where ${ofOthers} and outcome = 'failed' limit 1`
  return found.length > 0
})
