import { Effect, Scope } from "effect"
import { MaintenanceKind, StepKind } from "../services/host-step.ts"
import { dispatcher } from "./actors/dispatcher.ts"
import { stepLoop, stepsActor } from "./actors/step-loop.ts"
import { type ActorFibers, supervise, type SupervisedName } from "./actors/supervise.ts"
import { watchdog } from "./actors/watchdog.ts"
import { runHostSteps } from "./steps/host-steps.ts"
import { delivery, erasing, hookUpkeep, recovery, releasing, settling } from "./steps/housekeeping.ts"
import { pruning } from "./steps/pruning.ts"
import { makeScheduleSteps } from "./steps/schedule-steps.ts"
import { clockUpkeep } from "./steps/watching.ts"
import type { ClaimPool } from "./worker/connections.ts"
import { usualWaitMs } from "./worker/milestone.ts"
import { asEngine, openWorker, type Worker } from "./worker/worker.ts"
import { startActors } from "./actors/start.ts"

/** The Janitor's chores have a loop each, so that a long stretch of pruning does not delay a rescue. */
const janitorsLoops = [
  ...[[recovery], [settling], [releasing], [clockUpkeep], [pruning, hookUpkeep]].map((steps) =>
    stepsActor(steps, { timeout: "20 seconds", whileSwitchedOff: true }),
  ),
  stepsActor([erasing], { timeout: "10 minutes", whileSwitchedOff: true }),
]

/** Chores that start together open a connection each. Under a backlog they start this far apart, and so share one. */
const betweenChoresMs = 100

const startChores = Effect.fnUntraced(function* ({ engine: { registry }, underWay }: Worker, fibers: ActorFibers) {
  let longestWaitMs = usualWaitMs - betweenChoresMs
  const inTurn = <R>(loop: Effect.Effect<never, unknown, R>) =>
    Effect.andThen(underWay.awaitAtMost((longestWaitMs += betweenChoresMs)), loop)
  const chore = <R>(name: SupervisedName, loop: Effect.Effect<never, unknown, R | Scope.Scope>) =>
    supervise(name, fibers, inTurn(loop))

  const { scheduler, reconciler } = yield* makeScheduleSteps
  yield* chore("Reconciler", stepsActor(reconciler, { timeout: "10 minutes" }))
  yield* chore("Scheduler", stepsActor(scheduler, { timeout: "20 seconds" }))
  yield* chore("Courier", stepsActor([delivery], { timeout: "2 minutes" }))
  if (registry.all(StepKind).size + registry.all(MaintenanceKind).size > 0) {
    const hostSteps = stepLoop(["Poll"], (conditions) =>
      conditions.master ? runHostSteps(conditions) : Effect.undefined,
    )
    yield* chore("HostSteps", hostSteps)
  }
  yield* supervise("Janitor", fibers, Effect.raceAllFirst(janitorsLoops.map(inTurn)))
  yield* chore("Watchdog", watchdog)
})

/** Takes a lease and starts one instance's actors. */
export const serve = Effect.fnUntraced(function* (claimPool?: ClaimPool) {
  const worker = yield* openWorker("serve", claimPool)
  const fibers: ActorFibers = new Map()
  // The Dispatcher starts first, so that the others start while the database works on its first claim. It also has to
  // stop first, so they go into a Scope that is made before it.
  const stopsLater = yield* Effect.flatMap(Effect.scope, Scope.fork)
  yield* Effect.gen(function* () {
    yield* supervise("Dispatcher", fibers, Effect.andThen(dispatcher(worker), Effect.never))
    yield* Scope.provide(Effect.andThen(startActors(worker, fibers), startChores(worker, fibers)), stopsLater)
  }).pipe(asEngine(worker.engine))
  return { worker, fibers }
})
