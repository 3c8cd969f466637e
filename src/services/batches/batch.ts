import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { batchWording } from "../../domain/notices.ts"
import type { EndedJob, JobMeta } from "../../domain/outcome.ts"
import { announce, Cronqueue } from "../cronqueue.ts"
import { CurrentRun } from "../handler.ts"
import { storeNotifications } from "../notifications/store.ts"
import { addJobs } from "../queue/enqueue/add.ts"
import type { PreparedJob } from "../queue/enqueue/prepare.ts"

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
  /** The sum of what the items reported. */
  readonly found: number
  readonly user: string | null
  readonly feature: string | null
  readonly createdAt: Date
  readonly finishedAt: Date | null
}

export const batchColumns = (sql: SqlClient) => sql`
  id::float8 as id, name, nullif(tenant, '') as tenant, state, total, completed, failed, skipped, found::float8 as found,
  meta ->> 'user' as "user", meta ->> 'feature' as feature, created_at as "createdAt", finished_at as "finishedAt"`

/** Finishes the batch if nothing of it is left. The row's lock lets exactly one transaction do so. */
export const finishIfDone = (id: number): Effect.Effect<void, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const [batch] = yield* sql<Batch & { meta: JobMeta; followUp: PreparedJob | null }>`
      update cronqueue.batch
      set finished_at = cronqueue.now(),
        state = case when state = 'cancelling' then 'cancelled' when failed > 0 then 'failed' else 'succeeded' end
      where id = ${id} and state in ('running', 'cancelling') and completed + failed + skipped >= total
      returning ${batchColumns(sql)}, meta, follow_up as "followUp"`
    if (batch === undefined) return

    const { state, total, completed, failed, skipped, found, followUp, meta, user } = batch
    yield* storeNotifications([
      {
        ...batchWording(batch),
        kind: "batch.finished",
        level: state === "succeeded" ? "success" : "warning",
        tenant: batch.tenant,
        users: user === null ? undefined : [user],
        email: meta.notify,
        data: { batchId: id, state, total, completed, failed, skipped, found },
      },
    ])
    if (followUp !== null && state !== "cancelled")
      yield* Effect.catchTag(addJobs([followUp]), "InvalidJob", Effect.die)
    yield* announce({ _tag: "BatchFinished", id, state })
  }).pipe(Effect.provideService(CurrentRun, undefined))

export const countInBatches = Effect.fnUntraced(function* (ended: ReadonlyArray<EndedJob>) {
  const { sql } = yield* Cronqueue
  const counts = new Map<number, { completed: number; failed: number; skipped: number; found: number }>()
  for (const { batchId, outcome, details } of ended) {
    if (batchId === null) continue
    const count = counts.get(batchId) ?? { completed: 0, failed: 0, skipped: 0, found: 0 }
    counts.set(batchId, count)
    count[outcome === "succeeded" ? "completed" : outcome === "failed" ? "failed" : "skipped"]++
    count.found += details.found ?? 0
  }
  // In id order, so that two instances cannot deadlock.
  for (const [id, { completed, failed, skipped, found }] of [...counts].toSorted(([a], [b]) => a - b)) {
    const [batch] = yield* sql<{ done: boolean }>`
      update cronqueue.batch
      set completed = completed + ${completed}, failed = failed + ${failed}, skipped = skipped + ${skipped},
        found = found + ${found}, updated_at = cronqueue.now()
      where id = ${id} returning completed + failed + skipped >= total as done`
    if (batch?.done) yield* finishIfDone(id)
  }
})
