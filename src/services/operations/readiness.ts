import { Effect, Fiber } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import { explainFailure } from "../database/explain.ts"
import { linkOf } from "../database/pool/link.ts"

const tooSlow = "The database did not store a job within 2 seconds."

/**
 * Makes a probe that says why this instance cannot store a job now, or gives nothing if it can.
 * Callers who meet share one try, so the probe costs the database the same however often it is asked.
 */
export const makeReadiness = (sql: SqlClient): Effect.Effect<string | undefined> => {
  const tryStoring = Effect.match(sql`select cronqueue.try_storing()::text`, {
    onFailure: explainFailure,
    // One small row can still fit in a page that is there already, while real work fails for lack of space.
    onSuccess: () => {
      const diskFull = linkOf(sql)?.monitor.diskFull
      return diskFull && explainFailure(diskFull)
    },
  })
  let trying: Fiber.Fiber<string | undefined> | undefined
  return Effect.gen(function* () {
    if (trying === undefined || trying.pollUnsafe() !== undefined) trying = yield* Effect.forkDetach(tryStoring)
    return yield* Effect.timeoutOrElse(Fiber.join(trying), {
      duration: "2 seconds",
      orElse: () => Effect.succeed(tooSlow),
    })
  })
}
