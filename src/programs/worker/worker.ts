import { Clock, Effect } from "effect"
import { Cronqueue, type EngineParts } from "../../services/cronqueue.ts"
import { CurrentRun } from "../../services/handler.ts"
import type { ClaimedJob } from "../../services/queue/claim/claimed-job.ts"
import {
  fenceClaims,
  giveBackRows,
  registerWorker,
  removeEarlierWorkers,
  removeWorker,
  type WorkerMode,
} from "../../services/queue/lease/workers.ts"
import { declaredSources } from "../../services/schedules/registered-source.ts"
import { bindHandlers } from "./bound-handlers.ts"
import { type ClaimPool, openConnections, type OwnConnections } from "./connections.ts"
import { Floors } from "./floors.ts"
import { Lease } from "./lease.ts"
import { Outcomes } from "./outcomes.ts"
import { Runs } from "./runs.ts"
import type { Surroundings } from "./surroundings.ts"
import { makeTell } from "./tell.ts"
import { Milestone } from "./milestone.ts"
import { Watched } from "./watched.ts"

/** What outlives the actors: a lease, the handlers that run under it, and their outcomes until these are stored. */
export interface Worker extends Surroundings, OwnConnections {
  readonly mode: WorkerMode
  readonly lease: Lease
  readonly runs: Runs
  readonly outcomes: Outcomes
  readonly floors: Floors
  readonly firstClaim: Milestone
  /** The jobs that were due when the worker started have run. */
  readonly underWay: Milestone
}

/** How long an actor on a job's path waits for a statement before it takes the connection for dead. */
export const statementTimeout = "10 seconds"

/** Runs the engine's own work: on its own connections, outside any run, and without a span for each statement. */
export const asEngine =
  (engine: EngineParts) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    effect.pipe(
      Effect.provideService(Cronqueue, engine),
      Effect.provideService(CurrentRun, undefined),
      Effect.withTracerEnabled(false),
    )

/** Registers a worker under a new identity. */
export const takeLease = (mode: WorkerMode) =>
  Cronqueue.use(({ registry }) => registerWorker(mode, declaredSources(registry)))

export const openWorker = Effect.fnUntraced(function* (mode: WorkerMode, claimPool?: ClaimPool) {
  const host = yield* Cronqueue
  const connections = yield* openConnections(host, claimPool)
  const { engine } = connections
  const clock = yield* Clock.Clock
  const origin = Number(clock.monotonicTimeNanosUnsafe())
  const now = () => Math.round((Number(clock.monotonicTimeNanosUnsafe()) - origin) / 1e6)
  const surroundings: Surroundings = { host, engine, now }

  return yield* Effect.gen(function* () {
    // At start-up the host has a connection open. A pass may be run from inside one of its transactions.
    const registrar = mode === "serve" ? host : engine
    const identity = yield* Effect.andThen(removeEarlierWorkers, takeLease(mode)).pipe(asEngine(registrar))
    const outcomes = new Outcomes(surroundings.now, yield* makeTell(engine.bus))
    const fork = Effect.runForkWith(yield* Effect.context<Cronqueue>())
    const runs = new Runs(surroundings, yield* bindHandlers(host), outcomes, fork)
    const lease = new Lease(identity, surroundings)
    const startsAllAtOnce = mode === "pass" || engine === host
    const worker: Worker = {
      ...surroundings,
      ...connections,
      mode,
      lease,
      runs,
      outcomes,
      floors: new Floors(),
      firstClaim: new Milestone(startsAllAtOnce, now),
      underWay: new Milestone(startsAllAtOnce, now),
    }
    return worker
  }).pipe(asEngine(engine))
})

/** The handlers are interrupted before any other worker can be given their jobs. */
export const loseLease = ({ lease, runs }: Worker): void => {
  lease.lost()
  runs.stopAll("leaseLost")
}

/** Gives back the rows that the worker owns and knows nothing of. No claim may be running beside it. */
export const disownUnknown = Effect.fnUntraced(function* (worker: Worker, unstarted: () => ReadonlyArray<ClaimedJob>) {
  const { lease, runs, outcomes } = worker
  const { id } = lease.identity
  const fenced = yield* fenceClaims(id)
  if (lease.identity.id !== id) return lease.claimAccountedFor()
  if (fenced === null) {
    loseLease(worker)
  } else {
    lease.replaced({ id, epoch: fenced.epoch })
    const known = new Set([...unstarted(), ...runs.jobs, ...outcomes.jobs].map((job) => `${job.id}/${job.run}`))
    const unknown = fenced.owned.filter((row) => !known.has(`${row.id}/${row.run}`))
    if (unknown.length > 0) yield* giveBackRows(id, unknown)
  }
  lease.claimAccountedFor()
})

/** Lets running handlers finish within the grace period, requeues the rest, and gives up the lease. */
export const closeWorker = Effect.fnUntraced(function* (worker: Worker) {
  const { lease, runs, outcomes } = worker
  if (outcomes.isDiscarding) return runs.stopAll("shutdown")
  const idle = Watched.until([runs], () => runs.size === 0)
  if (runs.size > 0) yield* Effect.timeoutOption(idle, worker.engine.settings.shutdownGrace)
  runs.stopAll("shutdown")
  // Time for their finalizers: a command gets two seconds between SIGTERM and SIGKILL.
  yield* Effect.timeoutOption(idle, "4 seconds")
  yield* Effect.gen(function* () {
    yield* Watched.until([outcomes], () => outcomes.size === 0)
    if (lease.mayOwnUnknownJobs) yield* disownUnknown(worker, () => [])
    // A handler that will not stop keeps its job until the lease lapses, as if the process had been killed.
    if (runs.size === 0) yield* removeWorker(lease.identity.id)
  }).pipe(
    Effect.timeout("3 seconds"),
    Effect.catch(() =>
      Effect.logWarning(
        "The database did not answer at shutdown. This worker's jobs are rescued when its lease lapses.",
      ),
    ),
  )
})
