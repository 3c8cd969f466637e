import { Effect } from "effect"
import type { WorkerMode } from "../../services/queue/lease/workers.ts"
import { Simulation } from "../../services/settings.ts"
import { asEngine, closeWorker, openWorker } from "../worker/worker.ts"
import { type Hearing, heartbeat } from "./heartbeat.ts"
import { listener } from "./listener.ts"
import { recorder } from "./recorder.ts"
import { reporter } from "./reporter.ts"
import { type ActorFibers, supervise } from "./supervise.ts"
import { watchLease, watchTimeouts } from "./timers.ts"

/** Takes a lease and starts the actors that both drivers need. They stop last, after the handlers have. */
export const startWorker = Effect.fnUntraced(function* (mode: WorkerMode) {
  const worker = yield* openWorker(mode)
  const fibers: ActorFibers = new Map()
  // Simulated instances share one bus, since a NOTIFY in flight cannot be waited for.
  const hearing: Hearing | undefined = (yield* Simulation) === undefined ? { heard: false } : undefined

  yield* Effect.gen(function* () {
    if (hearing !== undefined && mode === "serve") yield* supervise("Listener", fibers, listener(hearing))
    yield* supervise("Heartbeat", fibers, heartbeat(worker, hearing))
    yield* Effect.forkScoped(watchLease(worker))
    yield* Effect.forkScoped(watchTimeouts(worker))
    yield* supervise("Recorder", fibers, recorder(worker))
    yield* supervise("Reporter", fibers, reporter(worker))
    yield* Effect.addFinalizer(() => closeWorker(worker))
  }).pipe(asEngine(worker.engine))
  return { worker, fibers }
})
