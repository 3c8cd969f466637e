import { Effect } from "effect"
import { makeRunMetrics } from "../../services/metrics.ts"
import { Band } from "../../services/queue/claim/claim.ts"
import type { Report } from "../../services/queue/finish/ending.ts"
import type { Worker } from "./worker.ts"

const logFailure = ({ job, outcome, details, waitMs = 0 }: Report) => {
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

/** Gives the function that lets go of reported jobs once the database has answered, and tells of the accepted ones. */
export const makeAcknowledge = Effect.fnUntraced(function* (worker: Worker) {
  const context = yield* Effect.context<never>()
  const measure = makeRunMetrics(context)
  const { bus } = worker.engine

  return (sent: ReadonlyArray<Report>, accepted: ReadonlyArray<Report>): void => {
    const observed = bus.isObserved("RunEnded")
    for (const report of accepted) {
      const { job, outcome, details } = report
      if (outcome === undefined) continue
      worker.stored[outcome] = (worker.stored[outcome] ?? 0) + 1
      measure(job.type, outcome, job.waitedMs, report.endedAt - report.startedAt)
      if (outcome === "failed" || outcome === "retried") Effect.runForkWith(context)(logFailure(report))
      if (observed) {
        const { id, type, tenant, attempt } = job
        bus.publishUnsafe({ _tag: "RunEnded", id, type, tenant, attempt, outcome, error: details?.error })
      }
    }
    let freedALimit = false
    for (const { job } of sent) {
      worker.held.delete(job)
      freedALimit ||= job.limited || job.band === Band.alone
    }
    if (freedALimit) bus.publishUnsafe({ _tag: "JobsAvailable" })
  }
})
