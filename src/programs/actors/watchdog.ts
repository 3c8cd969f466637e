import { Clock, Effect, Latch } from "effect"
import { messageOfCause } from "../../domain/failure.ts"
import { deliverAlerts } from "../../services/alerts/deliver.ts"
import { makeOutageAlarm } from "../../services/alerts/outage.ts"
import { lookForProblems } from "../../services/alerts/watch.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import { isDryRun, lookEveryMs } from "../steps/watching.ts"

/**
 * Looks at status, and tells people what has changed. It does not use the loop of the other steps, which begins by
 * reading the switches: this one has to go on when the database does not answer.
 */
export const watchdog = Effect.gen(function* () {
  if (yield* isDryRun) return yield* Effect.never
  const engine = yield* Cronqueue
  const outage = yield* makeOutageAlarm
  const everyMs = lookEveryMs(engine)
  const polled = Latch.makeUnsafe()
  yield* engine.bus.watch(["Poll"], () => polled.openUnsafe())

  const untilNextLook = Effect.gen(function* () {
    if (engine.settings.polls) return yield* Effect.sleep(everyMs)
    const dueAt = (yield* Clock.currentTimeMillis) + everyMs
    while ((yield* Clock.currentTimeMillis) < dueAt) yield* Effect.andThen(polled.await, polled.close)
  })

  const round = lookForProblems.pipe(
    Effect.timeoutOrElse({ duration: "20 seconds", orElse: () => Effect.fail("it does not answer") }),
    Effect.andThen(deliverAlerts),
    Effect.matchCauseEffect({
      onSuccess: () => outage.worked,
      onFailure: (cause) => {
        const error = messageOfCause(cause)
        return Effect.andThen(Effect.logWarning(`The watchdog cannot use the database: ${error}`), outage.failed(error))
      },
    }),
  )
  return yield* Effect.forever(Effect.andThen(untilNextLook, round))
})
