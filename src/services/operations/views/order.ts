import { Schema } from "effect"
import { Id } from "./fields.ts"
import { JobState } from "./jobs.ts"

const LinkedJob = Schema.Struct({ id: Id, type: Schema.String, state: JobState }).annotate({ identifier: "LinkedJob" })
export type LinkedJob = typeof LinkedJob.Type

/** A job and those that `after` links it with, directly or through others. */
export const JobGraph = Schema.Struct({
  /** Oldest first. Each one's `after` has only jobs that are in this list. */
  jobs: Schema.Array(Schema.Struct({ ...LinkedJob.fields, after: Schema.Array(Id) })),
  /** The graph goes on beyond these jobs, which are the 100 nearest. */
  cut: Schema.Boolean,
}).annotate({ identifier: "JobGraph" })
export interface JobGraph extends Schema.Schema.Type<typeof JobGraph> {}

/** A job's sequence as it is now, and the job's place in it. */
export const JobSequence = Schema.Struct({
  name: Schema.String,
  tenant: Schema.NullOr(Schema.String),
  /** The job's place, from 1 for the one whose turn it is. Null for a job that is no longer in line. */
  place: Schema.NullOr(Schema.Int),
  /** How many jobs are in line. */
  length: Schema.Int,
  /** There are too many to count, so `length` is a lower bound, and `place` may be one. */
  cut: Schema.Boolean,
  /** The job that failed for good and has halted the sequence. It stays first in line. */
  haltedBy: Schema.NullOr(Id),
  /** The first few in line, and those just before and after the job. */
  jobs: Schema.Array(Schema.Struct({ ...LinkedJob.fields, place: Schema.Int })),
}).annotate({ identifier: "JobSequence" })
export interface JobSequence extends Schema.Schema.Type<typeof JobSequence> {}
