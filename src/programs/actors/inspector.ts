import { Effect, Latch } from "effect"
import { limits } from "../../domain/limits.ts"
import { cut } from "../../domain/text.ts"
import { listOwnedRuns, reportTrouble, withdrawTrouble } from "../../services/operations/worker-trouble.ts"
import { statementTimeout, type Worker } from "../worker/worker.ts"

const everyMs = 10_000
const jobsReported = 100

const keyOf = ({ id, run }: { readonly id: number; readonly run: number }) => `${id}/${run}`

/**
 * Compares the jobs that the database counts as this worker's with the handlers that are really at work. A job that is
 * in neither hand for long has an outcome that cannot be stored, a handler that will not stop, or has been forgotten.
 * Status on any instance then learns of it from the worker's report.
 */
export const inspector = Effect.fnUntraced(function* ({
  engine: { bus, settings, registry },
  lease,
  runs,
  now,
}: Worker) {
  const polled = Latch.makeUnsafe()
  let error: string | undefined
  let overdueAt = new Map<string, number>()
  let hasReported = false
  yield* bus.watch(["Poll"], () => polled.openUnsafe())
  yield* bus.watch(["ActorRestarted"], ({ actor, cause }) => {
    error = cut(`its ${actor} restarts: ${cause}`, limits.lineLength)
  })

  const inspect = Effect.gen(function* () {
    const workerId = lease.identity.id
    const owned = yield* listOwnedRuns(workerId)
    const attended = new Set(runs.attendedJobs.map(keyOf))
    const unattended = owned.filter((job) => !attended.has(keyOf(job)))
    const time = now()
    // A job whose handler takes many in a call may first wait for company.
    const startsBy = (type: string) => time + (registry.handlers.get(type)?.many?.waitMs ?? 0)
    const suspects = unattended.map((job) => ({ ...job, since: overdueAt.get(keyOf(job)) ?? startsBy(job.type) }))
    overdueAt = new Map(suspects.map((job) => [keyOf(job), job.since]))
    // Every job is unattended for a moment before and after its run, so only those that were so last time count.
    const oldest = suspects
      .filter(({ since }) => since < time)
      .toSorted((a, b) => a.since - b.since)
      .slice(0, jobsReported)

    const isTroubled = oldest.length > 0 || error !== undefined
    const forMs = oldest[0] === undefined ? 0 : Math.round(time - oldest[0].since)
    if (isTroubled) yield* reportTrouble(workerId, { unattendedIds: oldest.map(({ id }) => id), forMs, error })
    else if (hasReported) yield* withdrawTrouble(workerId)
    hasReported = isTroubled
    error = undefined
  })

  while (true) {
    yield* settings.polls ? Effect.sleep(everyMs) : Effect.andThen(polled.await, polled.close)
    // While the database is away the other actors say so, and what has been seen so far must not be forgotten.
    yield* Effect.ignore(Effect.timeout(inspect, statementTimeout))
  }
})
