import { Schema } from "effect"
import { Instant, LocalizedText } from "./fields.ts"
import { JobState } from "./jobs.ts"

const backlogFields = {
  blocked: Schema.Int,
  scheduled: Schema.Int,
  ready: Schema.Int,
  running: Schema.Int,
  /** How long the oldest ready job has been due. */
  oldestWaitMs: Schema.NullOr(Schema.Finite),
  /** Whether the numbers come from a sample, as they do past some 50,000 waiting jobs. */
  approximate: Schema.Boolean,
  paused: Schema.Boolean,
}

export const TypeBacklog = Schema.Struct({
  type: Schema.String,
  ...backlogFields,
  /** How many live workers have a handler for it. */
  workers: Schema.Int,
  concurrency: Schema.NullOr(Schema.Int),
  /** It has run, or the app has a handler of its own for it. A pack's types are not in use until they run. */
  inUse: Schema.Boolean,
}).annotate({ identifier: "TypeBacklog" })
export type TypeBacklog = typeof TypeBacklog.Type

export const TenantBacklog = Schema.Struct({ tenant: Schema.String, ...backlogFields }).annotate({
  identifier: "TenantBacklog",
})
export type TenantBacklog = typeof TenantBacklog.Type

export const WorkerInfo = Schema.Struct({
  id: Schema.Int,
  name: Schema.String,
  /** `serve` or `pass`. */
  mode: Schema.String,
  concurrency: Schema.Int,
  /** The jobs that it holds, which includes a few that it is about to start. */
  running: Schema.Int,
  types: Schema.Array(Schema.String),
  startedAt: Instant,
  seenAt: Instant,
  /** It has stopped renewing its lease. */
  suspect: Schema.Boolean,
}).annotate({ identifier: "Worker" })
export type WorkerInfo = typeof WorkerInfo.Type

export const BreakerInfo = Schema.Struct({
  name: Schema.String,
  open: Schema.Boolean,
  failures: Schema.Int,
  openedAt: Schema.NullOr(Instant),
  probeAt: Schema.NullOr(Instant),
  lastError: Schema.NullOr(Schema.String),
  localizedError: Schema.NullOr(LocalizedText),
}).annotate({ identifier: "Breaker" })
export type BreakerInfo = typeof BreakerInfo.Type

export const SwitchInfo = Schema.Struct({ name: Schema.String, on: Schema.Boolean, changedAt: Instant }).annotate({
  identifier: "Switch",
})
export type SwitchInfo = typeof SwitchInfo.Type

export const PauseKind = Schema.Literals(["type", "tenant"])

export const PauseInfo = Schema.Struct({ kind: PauseKind, name: Schema.String, pausedAt: Instant }).annotate({
  identifier: "Pause",
})
export type PauseInfo = typeof PauseInfo.Type

/** How many jobs are in each state. */
export const JobCounts = Schema.Struct({
  counts: Schema.Record(JobState, Schema.Int),
  /** The states whose counts are estimates, because they are large. */
  approximate: Schema.Array(JobState),
}).annotate({ identifier: "JobCounts" })
export type JobCounts = typeof JobCounts.Type

export const Overview = Schema.Struct({
  now: Instant,
  ...JobCounts.fields,
  types: Schema.Array(TypeBacklog),
  /** The 20 with the most unfinished jobs, and all that are paused. */
  tenants: Schema.Array(TenantBacklog),
  workers: Schema.Array(WorkerInfo),
  breakers: Schema.Array(BreakerInfo),
  switches: Schema.Array(SwitchInfo),
}).annotate({ identifier: "Overview" })
export type Overview = typeof Overview.Type

export const ChartRange = Schema.Literals(["1h", "24h", "7d"])
export type ChartRange = typeof ChartRange.Type

/** The runs that ended in one step of a chart. The times are means, and null where nothing ran. */
export const ChartPoint = Schema.Struct({
  at: Instant,
  succeeded: Schema.Int,
  failed: Schema.Int,
  retried: Schema.Int,
  waitMs: Schema.NullOr(Schema.Finite),
  runMs: Schema.NullOr(Schema.Finite),
})
export type ChartPoint = typeof ChartPoint.Type

export const Chart = Schema.Struct({ stepSeconds: Schema.Int, points: Schema.Array(ChartPoint) }).annotate({
  identifier: "Chart",
})
export type Chart = typeof Chart.Type
