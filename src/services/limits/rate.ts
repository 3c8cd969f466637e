import { Duration, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"
import { CurrentRun } from "../handler.ts"

/**
 * Waits for one grant of a named rate, across all instances. For a handler that makes many requests.
 * Draws come before jobs that are waiting for the same rate, and the wait does not count against the run's timeout.
 */
export const draw = Effect.fnUntraced(function* (
  rate: { readonly name: string; readonly limit: number; readonly per: Duration.Input },
  key: string = "",
): Effect.fn.Return<void, SqlError, Cronqueue> {
  const run = yield* CurrentRun
  // The engine's own connection, so that the handler's open transaction does not keep the rate locked.
  const { sql } = run?.engine ?? (yield* Cronqueue)
  const rows = yield* sql<{ wait: number }>`
    select cronqueue.rate_draw(${rate.name}, ${key}, ${rate.limit}::int, ${Duration.toMillis(rate.per)}::float8) as wait`
  const waitMs = Math.ceil(rows[0]!.wait)
  if (waitMs === 0) return
  run?.extendTimeout(waitMs)
  yield* Effect.sleep(waitMs)
})
