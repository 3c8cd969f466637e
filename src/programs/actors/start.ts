import { Effect } from "effect"
import { Simulation } from "../../services/settings.ts"
import { asEngine, closeWorker, type Worker } from "../worker/worker.ts"
import { type Hearing, heartbeat } from "./heartbeat.ts"
import { inspector } from "./inspector.ts"
import { listener } from "./listener.ts"
import { recorder } from "./recorder.ts"
import { reporter } from "./reporter.ts"
import { type ActorFibers, supervise } from "./supervise.ts"
import { watchLease, watchTimeouts } from "./timers.ts"

const longestFirstClaimMs = 100

/** Starts the actors that both drivers need. They stop last, after the handlers have. */
export const startActors = (worker: Worker, fibers: ActorFibers) =>
  Effect.gen(function* () {
    // Simulated instances share one bus, since a NOTIFY in flight cannot be waited for.
    const hearing: Hearing | undefined = (yield* Simulation) === undefined ? { heard: false } : undefined
    const afterFirstClaim = <R>(actor: Effect.Effect<never, unknown, R>) =>
      Effect.andThen(worker.firstClaim.awaitAtMost(longestFirstClaimMs), actor)
    yield* supervise("Recorder", fibers, afterFirstClaim(recorder(worker)))
    if (hearing !== undefined && worker.mode === "serve")
      yield* supervise("Listener", fibers, afterFirstClaim(listener(hearing)))
    yield* supervise("Heartbeat", fibers, heartbeat(worker, hearing))
    yield* Effect.forkScoped(watchLease(worker))
    yield* Effect.forkScoped(watchTimeouts(worker))
    yield* supervise("Reporter", fibers, reporter(worker))
    yield* supervise("Inspector", fibers, inspector(worker))
    yield* Effect.addFinalizer(() => closeWorker(worker))
  }).pipe(asEngine(worker.engine))
