import { Schema, Struct } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { limits } from "../../../domain/limits.ts"
import { Id, Instant, Name } from "../../../services/operations/views/fields.ts"
import {
  JobConditions,
  JobDetail,
  JobFilter,
  JobSummary,
  MatchCounts,
} from "../../../services/operations/views/jobs.ts"
import { JobGraph, JobSequence } from "../../../services/operations/views/order.ts"
import { idPageQuery, pageOf } from "../../../services/operations/views/page.ts"
import { Why } from "../../../services/operations/views/why.ts"
import { apiGroup, BodyLimit, ExactPayloads, JobList, summary } from "./group.ts"
import { scope } from "./scope.ts"

/** `true` to e-mail the result to the user, or an address. */
export const Notify = Schema.Union([Schema.Boolean, Schema.String])

export const NewJob = Schema.Struct({
  type: Name,
  payload: Schema.optional(Schema.Json),
  tenant: Schema.optional(Name),
  /** At most one unfinished job has the same type, tenant and key. */
  key: Schema.optional(Name),
  /** Replace the unfinished job that has this key, where by default that one stays. */
  replace: Schema.optional(Schema.Boolean),
  /** With `replace`: the job is due at most this long after the first of the enqueues that it stands for. */
  maxWaitSeconds: Schema.optional(Schema.Finite.check(Schema.isGreaterThanOrEqualTo(0))),
  at: Schema.optional(Instant),
  /** Counted from the database's clock. */
  delaySeconds: Schema.optional(Schema.Finite.check(Schema.isGreaterThanOrEqualTo(0))),
  priority: Schema.optional(Schema.Int),
  user: Schema.optional(Name),
  feature: Schema.optional(Name),
  batch: Schema.optional(Id),
  notify: Schema.optional(Notify),
  /** A tenant's jobs with the same sequence run one at a time, in the order in which they were enqueued. */
  sequence: Schema.optional(Name),
  /** It waits until these have succeeded: jobs' ids, or the refs of jobs in the same request. */
  after: Schema.optional(Schema.Array(Schema.Union([Name, Id]))),
  /** It runs once the jobs in `after` have ended, however they did. */
  afterAnyEnd: Schema.optional(Schema.Boolean),
  /** A name for this job in the `after` of others in the same request. */
  ref: Schema.optional(Name),
}).annotate({ identifier: "NewJob" })
export type NewJob = typeof NewJob.Type

export const Enqueued = Schema.Struct({ id: Id, duplicate: Schema.Boolean }).annotate({ identifier: "Enqueued" })

/** Jobs by id, or all that match a filter. Give one of the two. */
export const JobSelection = Schema.Struct({
  ids: Schema.optional(Schema.Array(Id).check(Schema.isMaxLength(10_000))),
  // Null is refused here, where elsewhere it means "not given": a script's unset variable must not match every job.
  filter: Schema.optional(JobConditions.mapFields(Struct.map(Schema.optionalKey))),
}).annotate({ identifier: "JobSelection" })
export type JobSelection = typeof JobSelection.Type

export const Changed = Schema.Struct({ changed: Schema.Int }).annotate({ identifier: "Changed" })

const params = { id: Id }

export const JobsApi = apiGroup(
  "jobs",
  HttpApiEndpoint.get("list", "/jobs", {
    query: { ...JobFilter.fields, ...idPageQuery, brief: Schema.optional(Schema.Boolean) },
    success: pageOf(JobSummary),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List unfinished and finished jobs, newest first. `brief` leaves out payloads over 1 KB")),
  HttpApiEndpoint.get("count", "/jobs/counts", {
    query: Struct.omit(JobFilter.fields, ["state"]),
    success: MatchCounts,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Count the jobs that match a filter, by state, up to 10,000 of each")),
  HttpApiEndpoint.post("enqueue", "/jobs", { payload: NewJob, success: Enqueued })
    .annotate(ExactPayloads, true)
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Enqueue a job")),
  HttpApiEndpoint.post("enqueueMany", "/jobs/bulk", {
    payload: Schema.Struct({ jobs: Schema.Array(NewJob) }),
    success: Schema.Struct({ jobs: Schema.Array(Enqueued) }),
  })
    .annotate(BodyLimit, limits.bytesInOneCall)
    .annotate(ExactPayloads, true)
    .annotate(JobList, "jobs")
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Enqueue up to 500,000 jobs, all or nothing")),
  HttpApiEndpoint.post("retryMany", "/jobs/retry", { payload: JobSelection, success: Changed })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Retry jobs by id or by filter. A filter with no state means failed jobs")),
  HttpApiEndpoint.post("cancelMany", "/jobs/cancel", { payload: JobSelection, success: Changed })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Cancel unfinished jobs by id or by filter")),
  HttpApiEndpoint.post("cancelByKey", "/jobs/cancel-by-key", {
    payload: Schema.Struct({ type: Name, key: Name, tenant: Schema.optional(Name) }),
    success: Schema.Struct({ id: Schema.NullOr(Id) }),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Cancel the unfinished job with this type, tenant and key. `id` is null if there is none")),
  HttpApiEndpoint.get("get", "/jobs/:id", { params, success: JobDetail })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Show a job with its runs, logs and result")),
  HttpApiEndpoint.get("why", "/jobs/:id/why", { params, success: Why })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Say what a job is waiting for, or why it ended as it did")),
  HttpApiEndpoint.get("graph", "/jobs/:id/graph", { params, success: JobGraph })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Show the jobs that `after` links a job with")),
  HttpApiEndpoint.get("sequence", "/jobs/:id/sequence", { params, success: JobSequence })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Show a job's sequence, and its place in it")),
  HttpApiEndpoint.post("resumeSequence", "/jobs/:id/sequence/resume", { params, success: JobSequence })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Let a job's halted sequence go on without the job that failed")),
  HttpApiEndpoint.post("retry", "/jobs/:id/retry", { params, success: JobDetail })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Retry a job")),
  HttpApiEndpoint.post("cancel", "/jobs/:id/cancel", { params, success: JobDetail })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Cancel a job. One that is running is interrupted")),
)
