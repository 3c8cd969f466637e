import { Schema, Struct } from "effect"
import { finalOutcomes } from "../../../domain/outcome.ts"
import { Id, Instant, LocalizedText, Name } from "./fields.ts"

export const unfinishedStates = ["blocked", "scheduled", "ready", "running"] as const
export const finishedStates = finalOutcomes

/** Where a job stands: the first four are unfinished. A `blocked` one waits for its `after` or its sequence. */
export const JobState = Schema.Literals([...unfinishedStates, ...finishedStates])
export type JobState = typeof JobState.Type

export const JobConditions = Schema.Struct({
  state: JobState,
  type: Name,
  tenant: Name,
  batch: Id,
  schedule: Id,
  parent: Id,
  /**
   * Words that must all be in the payload, key, tenant or error. Letter case and accents do not count. A page of a search
   * can be short, or empty, and have a next.
   */
  search: Name,
})

/** Which jobs. Every field that is given has to match. */
export const JobFilter = JobConditions.mapFields(Struct.map(Schema.optional))
export type JobFilter = typeof JobFilter.Type

/** How many jobs match a filter, by state. */
export const MatchCounts = Schema.Struct({
  counts: Schema.Record(JobState, Schema.Int),
  /** The states whose count stopped early, so that there may be more. */
  atLeast: Schema.Array(JobState),
}).annotate({ identifier: "MatchCounts" })
export type MatchCounts = typeof MatchCounts.Type

/** What a client needs to show a job type. */
export const JobTypeInfo = Schema.Struct({
  name: Schema.String,
  title: Schema.NullOr(LocalizedText),
  retryByHand: Schema.Boolean,
}).annotate({ identifier: "JobTypeInfo" })
export type JobTypeInfo = typeof JobTypeInfo.Type

/** A job in a list. */
export const JobSummary = Schema.Struct({
  id: Id,
  type: Schema.String,
  tenant: Schema.NullOr(Schema.String),
  state: JobState,
  attempts: Schema.Int,
  runAt: Instant,
  payload: Schema.Json,
  /** The message of the error that failed the job, or that it waits to retry after. */
  error: Schema.NullOr(Schema.String),
  /** That message by locale, where its handler translated it. */
  localizedError: Schema.NullOr(LocalizedText),
  summary: Schema.NullOr(LocalizedText),
  key: Schema.NullOr(Schema.String),
  priority: Schema.Int,
  createdAt: Instant,
  startedAt: Schema.NullOr(Instant),
  finishedAt: Schema.NullOr(Instant),
  batchId: Schema.NullOr(Id),
  scheduleId: Schema.NullOr(Id),
  parentId: Schema.NullOr(Id),
  /** The slot that a schedule's job is for. A job made by "run now" has the time of that request. */
  scheduledFor: Schema.NullOr(Instant),
  trigger: Schema.NullOr(Schema.String),
  triggeredBy: Schema.NullOr(Schema.String),
  /** A backfill made it. Its trigger is then `manual`. */
  backfill: Schema.Boolean,
}).annotate({ identifier: "JobSummary" })
export interface JobSummary extends Schema.Schema.Type<typeof JobSummary> {}

export const RunLogLine = Schema.Struct({ at: Schema.String, level: Schema.String, message: Schema.String })

const RunError = Schema.Struct({
  message: Schema.String,
  class: Schema.optional(Schema.String),
  tag: Schema.optional(Schema.String),
  /** The technical cause, such as a stack trace. */
  cause: Schema.optional(Schema.String),
  localized: Schema.optional(LocalizedText),
})

/** One run of a job that has ended. */
export const JobRun = Schema.Struct({
  run: Schema.Int,
  attempt: Schema.Int,
  /** A finished state, or why another run followed: retried, snoozed, deferred, interrupted or lost. */
  outcome: Schema.String,
  runAt: Instant,
  startedAt: Schema.NullOr(Instant),
  finishedAt: Instant,
  workerId: Schema.NullOr(Schema.Int),
  error: Schema.NullOr(RunError),
  reason: Schema.NullOr(Schema.String),
  localizedReason: Schema.NullOr(LocalizedText),
  logs: Schema.Array(RunLogLine),
}).annotate({ identifier: "JobRun" })
export type JobRun = typeof JobRun.Type

const JobProgress = Schema.Struct({
  done: Schema.Finite,
  total: Schema.optional(Schema.Finite),
  message: Schema.optional(Schema.String),
})

/** Everything about one job. */
export const JobDetail = Schema.Struct({
  ...JobSummary.fields,
  user: Schema.NullOr(Schema.String),
  feature: Schema.NullOr(Schema.String),
  result: Schema.Json,
  /** The result was too large to keep. */
  resultCut: Schema.Boolean,
  found: Schema.NullOr(Schema.Finite),
  /** Why it was skipped, cancelled or expired. */
  reason: Schema.NullOr(Schema.String),
  localizedReason: Schema.NullOr(LocalizedText),
  sequence: Schema.NullOr(Schema.String),
  /** The jobs that it was enqueued to run after. */
  after: Schema.Array(Id),
  checkpoint: Schema.Json,
  cancelRequested: Schema.Boolean,
  /** The worker, progress and log of the attempt that is running now. */
  workerId: Schema.NullOr(Schema.Int),
  progress: Schema.NullOr(JobProgress),
  logs: Schema.Array(RunLogLine),
  /** The last 100 runs that ended, oldest first. */
  runs: Schema.Array(JobRun),
}).annotate({ identifier: "JobDetail" })
export interface JobDetail extends Schema.Schema.Type<typeof JobDetail> {}
