import { Cause, Clock, Effect, Exit, Fiber, type Scope } from "effect"
import { messageOfCause } from "../../domain/failure.ts"
import { Cronqueue } from "../../services/cronqueue.ts"

/** The actors of a serving engine. */
export type ActorName =
  | "Dispatcher"
  | "Recorder"
  | "Reporter"
  | "Heartbeat"
  | "Listener"
  | "Scheduler"
  | "Reconciler"
  | "Janitor"
  | "Courier"
  | "HostSteps"

/** With the two that only observe, which the test kit does not offer to kill. */
export type SupervisedName = ActorName | "Inspector" | "Watchdog"

/** The fiber that each actor is running in now. */
export type ActorFibers = Map<SupervisedName, Fiber.Fiber<unknown, unknown>>

const firstBackoffMs = 100
const longestBackoffMs = 5000

/** Runs an actor until the Scope closes, and restarts it with backoff whenever it dies. */
export const supervise = <R>(
  name: SupervisedName,
  fibers: ActorFibers,
  actor: Effect.Effect<never, unknown, R | Scope.Scope>,
) =>
  Effect.gen(function* () {
    const { bus } = yield* Cronqueue
    for (let backoffMs = firstBackoffMs; ; backoffMs = Math.min(backoffMs * 2, longestBackoffMs)) {
      const startedAt = yield* Clock.currentTimeMillis
      const fiber = yield* Effect.forkChild(Effect.scoped(actor), { startImmediately: true })
      fibers.set(name, fiber)
      const exit = yield* Fiber.await(fiber)
      const cause =
        Exit.isFailure(exit) && !Cause.hasInterruptsOnly(exit.cause) ? messageOfCause(exit.cause) : "it was stopped"
      if ((yield* Clock.currentTimeMillis) - startedAt > 2 * longestBackoffMs) backoffMs = firstBackoffMs
      // Once for each run of trouble, not once for each try.
      yield* (backoffMs === firstBackoffMs ? Effect.logWarning : Effect.logDebug)(`The ${name} restarts: ${cause}`)
      yield* bus.publish({ _tag: "ActorRestarted", actor: name, cause })
      yield* Effect.sleep(backoffMs)
    }
  }).pipe(Effect.forkScoped({ startImmediately: true }))
