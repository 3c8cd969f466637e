import { Duration, Effect } from "effect"
import { callWithEvents, Cronqueue, transaction } from "../cronqueue.ts"

/** What is in the way is usually another worker's statement, which has ended by the next try. */
const triesAtOnce = 3
const longestWaitMs = 1000

/** Does the reviews that met another transaction, by reviews.sql. Gives the time until the rest should be tried. */
export const doLeftReviews = Effect.gen(function* () {
  const { sql, embedded } = yield* Cronqueue
  if ((yield* sql`select 1 from cronqueue.order_review order by id limit 1`).length === 0) return undefined
  const { result } = yield* transaction(
    Effect.andThen(
      // The database's default may be stricter, and a review does nothing at any other level.
      embedded ? Effect.void : sql`set transaction isolation level read committed`,
      callWithEvents<{ tries: number | null; problem: string | null }>(sql`cronqueue.do_left_reviews()`),
    ),
  )
  if (result.problem !== null) return yield* Effect.fail(`Blocked jobs could not be released: ${result.problem}`)
  if (result.tries === null) return undefined
  return Duration.millis(result.tries < triesAtOnce ? 0 : Math.min(longestWaitMs, 2 ** result.tries))
})
