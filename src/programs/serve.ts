import { Effect } from "effect"
import { MaintenanceKind, StepKind } from "../services/host-step.ts"
import { dispatcher } from "./actors/dispatcher.ts"
import { stepLoop, stepsActor } from "./actors/step-loop.ts"
import { supervise } from "./actors/supervise.ts"
import { runHostSteps } from "./steps/host-steps.ts"
import { delivery, hookUpkeep, recovery, settling } from "./steps/housekeeping.ts"
import { pruning } from "./steps/pruning.ts"
import { makeScheduleSteps } from "./steps/schedule-steps.ts"
import { asEngine } from "./worker/worker.ts"
import { startWorker } from "./actors/start.ts"

/** Its chores have a loop each, so that a long stretch of pruning does not delay a rescue. */
const janitor = Effect.raceAllFirst(
  [[recovery], [settling], [pruning, hookUpkeep]].map((steps) =>
    stepsActor(steps, { timeout: "20 seconds", whileSwitchedOff: true }),
  ),
)

/** Starts one instance's actors. When the Scope closes they stop in reverse order, the Dispatcher first. */
export const serve = Effect.gen(function* () {
  const { worker, fibers } = yield* startWorker("serve")
  const { registry } = worker.engine

  yield* Effect.gen(function* () {
    const { scheduler, reconciler } = yield* makeScheduleSteps
    yield* supervise("Janitor", fibers, janitor)
    yield* supervise("Courier", fibers, stepsActor([delivery], { timeout: "2 minutes" }))
    yield* supervise("Reconciler", fibers, stepsActor(reconciler, { timeout: "10 minutes" }))
    yield* supervise("Scheduler", fibers, stepsActor(scheduler, { timeout: "20 seconds" }))
    if (registry.all(StepKind).size + registry.all(MaintenanceKind).size > 0) {
      const hostSteps = stepLoop(["Poll"], (conditions) =>
        conditions.master ? runHostSteps(conditions) : Effect.undefined,
      )
      yield* supervise("HostSteps", fibers, hostSteps)
    }
    yield* supervise("Dispatcher", fibers, Effect.andThen(dispatcher(worker), Effect.never))
  }).pipe(asEngine(worker.engine))

  return { worker, fibers }
})
