import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"

/**
 * For reads of the large tables. PostgreSQL overrates their cost, and would compile them for longer than they run.
 * It would also reuse a plan made for a common tenant on a rare one.
 */
export const plannedAfresh = <A, E, R>(read: Effect.Effect<A, E, R>): Effect.Effect<A, E | SqlError, R | Cronqueue> =>
  Cronqueue.use(({ sql, embedded }) => {
    const settings = sql`select set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_custom_plan', true)`
    return embedded ? read : sql.withTransaction(Effect.andThen(settings, read))
  })
