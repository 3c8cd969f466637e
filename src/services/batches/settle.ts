import { Effect, Result } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { callWithEvents, Cronqueue } from "../cronqueue.ts"

/** One transaction can be in the way of hundreds of batches, and a wait for each would delay the others for long. */
const mostWaits = 5

/**
 * Counts and finishes the batches that an outcome found locked. False while some still are. See batches.sql.
 * Each has a statement of its own, so one that fails does not keep the others from finishing.
 */
export const settleBatches = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const batches = yield* sql<{
    id: number
  }>`select distinct batch_id::float8 as id from cronqueue.batch_change order by 1`
  let stillLocked = 0
  let firstError: SqlError | undefined
  for (const { id } of batches) {
    const call = sql`cronqueue.settle_batch_later(${id}::bigint, ${stillLocked < mostWaits}::boolean)`
    const settled = yield* Effect.result(callWithEvents<boolean>(call))
    if (Result.isFailure(settled)) firstError ??= settled.failure
    else if (!settled.success.result) stillLocked++
  }
  return firstError === undefined ? stillLocked === 0 : yield* firstError
})
