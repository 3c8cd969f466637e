import { Cause, Duration, Effect, Latch } from "effect"
import type { EventTag } from "../../domain/events.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import { type Conditions, type EngineStep, noteFailure, readConditions, runStep, soonest } from "../steps/step.ts"
import { statementTimeout } from "../worker/worker.ts"

const longestSleep = Duration.minutes(1)

/** Does a round of work, then sleeps until the time that it gives or until one of the events. */
export const stepLoop = Effect.fnUntraced(function* (
  wakeOn: ReadonlyArray<EventTag>,
  round: (conditions: Conditions) => EngineStep["run"],
) {
  const { bus, settings } = yield* Cronqueue
  const wake = Latch.makeUnsafe()
  yield* bus.watch([...new Set<EventTag>([...wakeOn, "SwitchesChanged"])], () => wake.openUnsafe())
  while (true) {
    wake.closeUnsafe()
    const needed = yield* Effect.flatMap(Effect.timeout(readConditions, statementTimeout), round)
    const wait = soonest([needed, settings.polls ? longestSleep : undefined])
    yield* wait === undefined ? wake.await : Effect.timeoutOption(wake.await, Math.ceil(Duration.toMillis(wait)))
  }
})

/**
 * An actor that runs steps in order. One that fails, or hangs on a dead connection for `timeout`, is shown in status
 * and tried again with backoff, and the later ones still run.
 */
export const stepsActor = (
  steps: ReadonlyArray<EngineStep>,
  options: { readonly timeout: Duration.Input; readonly whileSwitchedOff?: true },
) =>
  Effect.suspend(() => {
    const failures = new Map<string, number>()
    const attempt = (step: EngineStep, conditions: Conditions) =>
      Effect.timeout(runStep(step, conditions), options.timeout).pipe(
        Effect.tap(() => Effect.sync(() => failures.delete(step.name))),
        Effect.catchCause((cause) => {
          if (Cause.hasInterruptsOnly(cause)) return Effect.interrupt
          const earlier = failures.get(step.name) ?? 0
          failures.set(step.name, earlier + 1)
          return Effect.as(noteFailure(step.name, cause), Duration.seconds(2 ** Math.min(earlier, 12)))
        }),
      )
    return stepLoop(
      steps.flatMap((step) => step.wakeOn),
      (conditions) =>
        options.whileSwitchedOff || (conditions.master && !conditions.maintenance)
          ? Effect.map(
              Effect.forEach(steps, (step) => attempt(step, conditions)),
              soonest,
            )
          : Effect.undefined,
    )
  })
