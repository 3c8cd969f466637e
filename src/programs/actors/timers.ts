import { Effect } from "effect"
import { Watched } from "../worker/watched.ts"
import { loseLease, type Worker } from "../worker/worker.ts"

// These only wait and never fail, so they need no supervisor.

/** Gives the lease up when it has not been renewed in time. It runs apart from the renewals, which can hang. */
export const watchLease = (worker: Worker) =>
  Effect.gen(function* () {
    const { lease } = worker
    yield* Watched.until([lease], () => lease.isValid && lease.leftMs < Infinity)
    while (lease.leftMs > 0) yield* Effect.sleep(Math.ceil(lease.leftMs))
    yield* Effect.logWarning("The lease could not be renewed in time, so the running handlers are interrupted.")
    loseLease(worker)
  }).pipe(Effect.forever)

/** Stops the handlers that run past their timeout. */
export const watchTimeouts = ({ runs, now }: Worker) =>
  Effect.gen(function* () {
    const plannedAt = runs.nextTimeoutAt
    const anEarlierOne = Watched.until([runs], () => runs.nextTimeoutAt < plannedAt)
    if (plannedAt === Infinity) yield* anEarlierOne
    else if (plannedAt > now()) yield* Effect.timeoutOption(anEarlierOne, Math.ceil(plannedAt - now()))
    else runs.stopThoseTimedOut()
  }).pipe(Effect.forever)
