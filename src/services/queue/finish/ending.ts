import type { Outcome, RunDetails } from "../../../domain/outcome.ts"
import type { ClaimedJob } from "../claim/claim.ts"
import type { PreparedJob } from "../enqueue/prepare.ts"

/** What a worker has to store about a job that it claimed. Times are the worker's monotonic milliseconds. */
export interface Report {
  readonly job: ClaimedJob
  /** Undefined gives back a job that never started. */
  readonly outcome: Outcome | undefined
  readonly startedAt: number
  readonly endedAt: number
  /** Until the next run. Without it the job keeps its place in line. */
  readonly waitMs?: number | undefined
  readonly details?: RunDetails | undefined
  readonly followUps?: ReadonlyArray<PreparedJob> | undefined
}
