import type { Outcome, RunDetails } from "../../../domain/outcome.ts"
import type { ClaimedJob } from "../claim/claimed-job.ts"
import { describeCalls, isGraph } from "../enqueue/calls.ts"
import type { PreparedJob } from "../enqueue/prepare.ts"

/** What is needed of a job once its run is over. */
export type EndedJob = Pick<
  ClaimedJob,
  "id" | "workerId" | "run" | "attempt" | "type" | "tenant" | "waitedMs" | "stage" | "limited" | "meta"
>

/** How a worker is done with a job that it claimed. Times are the worker's monotonic milliseconds. */
export interface Ending {
  readonly job: EndedJob
  /** `unstarted` gives back a job that never ran, and leaves no trace in history. */
  readonly outcome: Outcome | "unstarted"
  readonly startedAt: number
  readonly endedAt: number
  /** Until the next run. Without it the job keeps its place in line. */
  readonly waitMs?: number | undefined
  /** The wait that the error asked for. It also holds for a payload that replaces this one. */
  readonly retryAfterMs?: number | undefined
  readonly details?: RunDetails | undefined
  /** The size of the result as JSON. */
  readonly resultBytes?: number | undefined
  readonly followUps?: ReadonlyArray<PreparedJob> | undefined
}

const describeFollowUps = (jobs: ReadonlyArray<PreparedJob>, zone: string) =>
  isGraph(jobs) ? [{ graph: describeCalls(jobs, zone) }] : describeCalls(jobs, zone)

/** A success with nothing to keep is sent as its id and times alone. */
export const needsDescribing = ({ outcome, details, followUps }: Ending): boolean =>
  outcome !== "succeeded" || details !== undefined || followUps !== undefined

/** The ending as ending.sql has it. */
export const describeEnding = ({ outcome, details, waitMs, retryAfterMs, followUps }: Ending, zone: string) => ({
  outcome,
  details,
  waitMs,
  retryAfterMs,
  followUps: followUps && describeFollowUps(followUps, zone),
})
