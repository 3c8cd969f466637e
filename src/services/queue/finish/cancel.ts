import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { isStorable } from "../../../domain/text.ts"
import { callWithEvents, Cronqueue, transaction } from "../../cronqueue.ts"
import { json, numbers } from "../../database/values.ts"

export const cancelReason = "It was cancelled."

/** Cancels jobs, from any instance, and gives the ids of those that were unfinished. Running ones are interrupted. */
export const cancelJobs = (
  ids: ReadonlyArray<number>,
  reason: string = cancelReason,
): Effect.Effect<ReadonlyArray<number>, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    callWithEvents<Array<number>>(sql`cronqueue.cancel_jobs(${numbers(ids)}, ${json(reason)} #>> '{}')`),
  ).pipe(
    Effect.map(({ result }) => result),
    transaction,
  )

/** Cancels the unfinished job that has this type, tenant and key, and gives its id. Null when there is none. */
export const cancelByKey = Effect.fnUntraced(function* (job: {
  readonly type: string
  readonly key: string
  readonly tenant?: string | null | undefined
}): Effect.fn.Return<number | null, SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const { type, key } = job
  const tenant = job.tenant ?? ""
  if (![type, key, tenant].every(isStorable)) return null
  const found = yield* sql<{ id: number }>`
    select id::float8 from cronqueue.job where type = ${type} and tenant = ${tenant} and unique_key = ${key}`
  return found.length === 0 ? null : ((yield* cancelJobs(found.map(({ id }) => id)))[0] ?? null)
})
