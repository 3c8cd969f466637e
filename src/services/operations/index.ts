import { getJob } from "./job-detail.ts"
import { listJobs } from "./job-list.ts"
import { whyJob } from "./why.ts"

export type { JobQuery } from "./job-list.ts"
export { status } from "./status.ts"
export { statusText } from "./status-text.ts"
export type { JobDetail, JobSummary } from "./views/jobs.ts"
export type { Status } from "./views/status.ts"
export type { Reason, Why } from "./views/why.ts"

export const jobReads = {
  /** Unfinished and finished jobs that match, newest first, a page at a time. */
  list: listJobs,
  /** A job with its runs, logs and result. */
  get: getJob,
  /** What a job is waiting for, or why it ended as it did, and what would change that. */
  why: whyJob,
}
