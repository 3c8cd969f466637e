import { Clock, Context, Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Cronqueue, type EngineParts, transaction } from "../../services/cronqueue.ts"
import { isPostgres, ownPool } from "../../services/database/postgres.ts"
import { CurrentRun } from "../../services/handler.ts"
import { requeueRuns } from "../../services/queue/finish/finish.ts"
import {
  fenceClaims,
  registerWorker,
  removeEarlierWorkers,
  removeWorker,
  type WorkerMode,
} from "../../services/queue/lease/workers.ts"
import { Simulation } from "../../services/settings.ts"
import { Worker } from "./worker.ts"

/** Two for each actor, as one may be left hanging in a transaction. They open only as they are needed. */
const ownConnections = 16

/** How long the engine waits for one of its own statements before it takes the connection for dead. */
export const statementTimeout = "10 seconds"

/** The engine on connections that handlers cannot exhaust. The embedded database has only the one. */
const onOwnConnections = Effect.fnUntraced(function* (host: EngineParts) {
  if (!isPostgres(host.sql) || (yield* Simulation) !== undefined) return host
  const pool = yield* Layer.build(ownPool(host.sql, ownConnections))
  return { ...host, sql: Context.get(pool, SqlClient) }
})

/** Runs the engine's own work: on its own connections, outside any run, and without a span for each statement. */
export const asEngine =
  (engine: EngineParts) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    effect.pipe(
      Effect.provideService(Cronqueue, engine),
      Effect.provideService(CurrentRun, undefined),
      Effect.withTracerEnabled(false),
    )

export const openWorker = Effect.fnUntraced(function* (mode: WorkerMode) {
  const host = yield* Cronqueue
  const engine = yield* onOwnConnections(host)
  const identity = yield* asEngine(engine)(Effect.andThen(removeEarlierWorkers, registerWorker(mode)))
  return new Worker(identity, mode, host, engine, yield* Clock.Clock)
})

/** Gives back the rows that the worker owns and does not hold in memory. No claim may be running beside it. */
export const disownUnknown = Effect.fnUntraced(function* (worker: Worker) {
  const { id } = worker.identity
  const fenced = yield* fenceClaims(id)
  if (fenced === null) {
    if (worker.identity.id === id) worker.loseLease()
  } else if (worker.identity.id === id) {
    worker.identity = { id, epoch: fenced.epoch }
    const held = new Set([...worker.held].map((job) => `${job.id}/${job.run}`))
    const unknown = fenced.owned.filter((row) => !held.has(`${row.id}/${row.run}`))
    if (unknown.length > 0) yield* transaction(requeueRuns(id, unknown))
  }
  worker.uncertain = false
})

/** Lets running handlers finish within the grace period, requeues the rest, and gives up the lease. */
export const closeWorker = Effect.fnUntraced(function* (worker: Worker) {
  if (worker.crashed) return worker.stopRuns("shutdown")
  const idle = worker.until(() => worker.runs.size === 0)
  if (worker.runs.size > 0) yield* Effect.timeoutOption(idle, worker.engine.settings.shutdownGrace)
  worker.stopRuns("shutdown")
  // Time for their finalizers: a command gets two seconds between SIGTERM and SIGKILL.
  yield* Effect.timeoutOption(idle, "4 seconds")
  yield* Effect.gen(function* () {
    yield* worker.until(() => worker.mailbox.length === 0)
    if (worker.uncertain) yield* disownUnknown(worker)
    // A handler that will not stop keeps its job until the lease lapses, as if the process had been killed.
    if (worker.runs.size === 0) yield* removeWorker(worker.identity.id)
  }).pipe(
    Effect.timeout("3 seconds"),
    Effect.catch(() =>
      Effect.logWarning(
        "The database did not answer at shutdown. This worker's jobs are rescued when its lease lapses.",
      ),
    ),
  )
})
