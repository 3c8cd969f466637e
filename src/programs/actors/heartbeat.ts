import { Duration, Effect, Latch } from "effect"
import { beat, removeWorker } from "../../services/queue/lease/workers.ts"
import { loseLease, takeLease, type Worker } from "../worker/worker.ts"

/** Whether the instance's own NOTIFY came back. Behind PgBouncer it never does. */
export interface Hearing {
  heard: boolean
}

const deafBeatMs = 1000
const soonestBeatMs = 200
/** Well above the Recorder's longest backoff, so that it has had several tries after an outage. */
const longestUnableToStoreMs = 30_000

/** Renewals work, so the database is there, and still no outcome gets through. Another worker may do better. */
const canStoreNothing = ({ lease, outcomes }: Worker) =>
  Math.min(lease.validForMs, outcomes.failingForMs) >= longestUnableToStoreMs

/** Renews the lease, and with the same statement learns whatever a lost notification would have hidden. */
export const heartbeat = Effect.fnUntraced(function* (worker: Worker, hearing: Hearing | undefined) {
  const { lease, runs, now } = worker
  const { bus, settings } = worker.engine
  const periodMs = Duration.toMillis(settings.lease) / 4
  const inTime = Effect.timeout(Math.max(periodMs, 2000))
  const wake = Latch.makeUnsafe()
  yield* bus.watch(settings.polls ? ["CancelRequested"] : ["CancelRequested", "Poll"], () => wake.openUnsafe())
  // Taking the lease has counted as the first renewal.
  if (!worker.underWay.isPassed) yield* Effect.raceFirst(worker.underWay.awaitAtMost(), wake.await)

  while (true) {
    if (canStoreNothing(worker)) {
      yield* Effect.logError("This worker cannot store any outcome, so it gives up its lease and its jobs are rescued.")
      loseLease(worker)
      yield* inTime(removeWorker(lease.identity.id))
      yield* bus.publish({ _tag: "WorkersLost" })
    }

    wake.closeUnsafe()
    const sentAt = now()
    if (hearing !== undefined) hearing.heard = false
    const news = yield* inTime(beat(lease.identity.id))
    if (news === null) {
      yield* Effect.logWarning("This worker's lease was revoked. It interrupts its handlers and takes a new one.")
      loseLease(worker)
      lease.replaced(yield* inTime(takeLease(worker.mode)))
      continue
    }
    runs.cancel(news.cancel)
    lease.renewed(sentAt)

    // A claim that finds nothing is cheap, and only a claim knows what this worker may take.
    for (const _tag of ["JobsAvailable", ...news.overdue] as const) yield* bus.publish({ _tag })
    const lapseInMs = news.lapseInMs ?? Infinity
    if (lapseInMs <= 0) yield* bus.publish({ _tag: "WorkersLost" })

    if (!settings.polls) {
      yield* wake.await
      continue
    }
    const nextAt = sentAt + Math.min(periodMs, Math.max(soonestBeatMs, Math.ceil(lapseInMs) + now() - sentAt))
    const sleepUntil = (time: number) => Effect.timeoutOption(wake.await, Math.max(0, Math.ceil(time - now())))
    yield* sleepUntil(Math.min(nextAt, sentAt + deafBeatMs))
    if (hearing?.heard === false && now() >= sentAt + deafBeatMs) yield* bus.publish({ _tag: "Poll" })
    else yield* sleepUntil(nextAt)
  }
})
