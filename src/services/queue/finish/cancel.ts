import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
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
