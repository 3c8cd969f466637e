import { Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { callWithEvents, Cronqueue, transaction } from "../../cronqueue.ts"

/** Runs finished jobs again, by retry.sql. `ids` is an SQL array. Gives the ids of those that wait again. */
export const retryJobs = (ids: Statement.Fragment): Effect.Effect<ReadonlyArray<number>, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) => callWithEvents<Array<number>>(sql`cronqueue.retry_jobs(${ids})`)).pipe(
    Effect.map(({ result }) => result),
    transaction,
  )
