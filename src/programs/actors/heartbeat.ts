import { Duration, Effect, Latch } from "effect"
import { beat, leasesLapse, registerWorker } from "../../services/queue/lease/workers.ts"
import type { Worker } from "../worker/worker.ts"

/** Whether the instance's own NOTIFY came back. Behind PgBouncer it never does. */
export interface Hearing {
  heard: boolean
}

const deafBeatMs = 1000
const soonestBeatMs = 200

/** Interrupts the handlers before any other worker can be given their jobs. It runs apart from the renewals, which can hang. */
export const leaseWatch = (worker: Worker) =>
  Effect.gen(function* () {
    yield* worker.until(() => worker.leased)
    while (worker.leaseLeftMs() > 0) yield* Effect.sleep(Math.ceil(worker.leaseLeftMs()))
    yield* Effect.logWarning("The lease could not be renewed in time, so the running handlers are interrupted.")
    worker.loseLease()
  }).pipe(Effect.forever, Effect.when(Effect.succeed(leasesLapse(worker.engine))))

/** Renews the lease, and with the same statement learns whatever a lost notification would have hidden. */
export const heartbeat = Effect.fnUntraced(function* (worker: Worker, hearing: Hearing | undefined) {
  const { bus, settings } = worker.engine
  const periodMs = Duration.toMillis(settings.lease) / 4
  const wake = Latch.makeUnsafe()
  yield* bus.watch(settings.polls ? ["CancelRequested"] : ["CancelRequested", "Poll"], () => wake.openUnsafe())

  while (true) {
    wake.closeUnsafe()
    const sentAt = worker.now()
    if (hearing !== undefined) hearing.heard = false
    const news = yield* Effect.timeout(beat(worker.identity.id), Math.max(periodMs, 2000))
    if (news === null) {
      yield* Effect.logWarning("This worker's lease was revoked. It interrupts its handlers and takes a new one.")
      worker.loseLease()
      worker.identity = yield* Effect.timeout(registerWorker(worker.mode), Math.max(periodMs, 2000))
      continue
    }
    const wasLost = !worker.leased
    worker.renewedAt = sentAt
    worker.leased = true
    worker.cancelled = new Map(news.cancel)
    for (const run of Array.from(worker.runs)) if (worker.isCancelled(run.job)) run.stop("cancel")
    worker.changed()

    if (wasLost || news.work || (news.dueInMs ?? Infinity) <= periodMs) yield* bus.publish({ _tag: "JobsAvailable" })
    if (news.undelivered) yield* bus.publish({ _tag: "NotificationStored" })
    const lapseInMs = news.lapseInMs ?? Infinity
    if (lapseInMs <= 0) yield* bus.publish({ _tag: "WorkersLost" })

    if (!settings.polls) {
      yield* wake.await
      continue
    }
    const nextAt = sentAt + Math.min(periodMs, Math.max(soonestBeatMs, Math.ceil(lapseInMs) + worker.now() - sentAt))
    const sleepUntil = (time: number) => Effect.timeoutOption(wake.await, Math.max(0, Math.ceil(time - worker.now())))
    yield* sleepUntil(Math.min(nextAt, sentAt + deafBeatMs))
    if (hearing?.heard === false && worker.now() >= sentAt + deafBeatMs) yield* bus.publish({ _tag: "Poll" })
    else yield* sleepUntil(nextAt)
  }
})
