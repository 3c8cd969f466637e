import { Effect } from "effect"
import type { Bus } from "../../services/bus.ts"
import { makeRunMetrics } from "../../services/metrics.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"

const logFailure = ({ job, outcome, details, waitMs = 0 }: Ending) => {
  const attempt = `${job.type} job ${job.id} failed on attempt ${job.attempt}`
  const line =
    outcome === "failed"
      ? Effect.logError(`${attempt}, its last: ${details?.error?.message}`)
      : Effect.logWarning(`${attempt} and runs again in ${Math.round(waitMs / 1000)} s: ${details?.error?.message}`)
  return Effect.annotateLogs(line, {
    jobId: job.id,
    jobType: job.type,
    ...(job.tenant !== null && { tenant: job.tenant }),
  })
}

/** Gives the function that tells metrics, the log and the bus of endings, once the database has answered for them. */
export const makeTell = Effect.fnUntraced(function* (bus: Bus) {
  const context = yield* Effect.context<never>()
  const measure = makeRunMetrics(context)

  return (sent: ReadonlyArray<Ending>, accepted: ReadonlyArray<Ending>): void => {
    const observed = bus.isObserved("RunEnded")
    for (const ending of accepted) {
      const { job, outcome, details } = ending
      if (outcome === "unstarted") continue
      measure(job.type, outcome, Math.max(0, job.waitedMs), ending.endedAt - ending.startedAt)
      if (outcome === "failed" || outcome === "retried") Effect.runForkWith(context)(logFailure(ending))
      if (observed) {
        const { id, type, tenant, attempt } = job
        bus.publishUnsafe({ _tag: "RunEnded", id, type, tenant, attempt, outcome, error: details?.error })
      }
    }
    const freedRoom = sent.some(({ job }) => job.limited || job.stage === "alone")
    if (freedRoom) bus.publishUnsafe({ _tag: "JobsAvailable" })
  }
})
