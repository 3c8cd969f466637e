import { Effect } from "effect"
import type { JobPolicy } from "../../domain/job-definition.ts"
import { jobWording } from "../../domain/notices.ts"
import type { EndedJob } from "../../domain/outcome.ts"
import { Cronqueue } from "../cronqueue.ts"
import { type NewNotification, resolveTopics, storeNotifications } from "./store.ts"

const topicOf = ({ type, tenant, scheduleId }: EndedJob) => JSON.stringify(["job", type, tenant, scheduleId])

const noticeOf = (job: EndedJob, { found = true, failure = "always" }: NonNullable<JobPolicy["notify"]>) => {
  const { outcome, details, meta } = job
  const asked = meta.notify !== undefined
  // A batch speaks for its items, with one summary.
  const newsworthy =
    job.batchId === null &&
    (outcome === "failed" ? failure !== "never" : outcome === "succeeded" && found && !!details.found)
  if (!asked && !newsworthy) return []
  const notice: NewNotification = {
    ...jobWording(job),
    kind: `job.${outcome}`,
    level: outcome === "succeeded" ? "success" : outcome === "failed" ? "error" : "warning",
    tenant: job.tenant,
    // An empty run is news only to whoever asked to hear.
    users: newsworthy
      ? undefined
      : meta.user !== undefined
        ? [meta.user]
        : typeof meta.notify === "string"
          ? []
          : undefined,
    email: meta.notify,
    data: { jobId: job.id, type: job.type, found: details.found },
    once:
      outcome === "failed" && failure === "oncePerCause" && !asked
        ? { topic: topicOf(job), cause: details.error?.tag ?? "" }
        : undefined,
  }
  return [notice]
}

/** A run notifies when it found something or failed for good. An empty success is silent. */
export const notifyOfJobs = Effect.fnUntraced(function* (ended: ReadonlyArray<EndedJob>) {
  const { registry } = yield* Cronqueue
  const ruleOf = (job: EndedJob) => registry.types.get(job.type)?.options.notify ?? {}
  const recovered = ended.filter((job) => job.outcome === "succeeded" && ruleOf(job).failure === "oncePerCause")
  yield* resolveTopics([...new Set(recovered.map(topicOf))])
  yield* storeNotifications(ended.flatMap((job) => noticeOf(job, ruleOf(job))))
})
