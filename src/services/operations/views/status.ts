import { Schema } from "effect"
import { Instant, LocalizedText } from "./fields.ts"
import { BreakerInfo, PauseInfo, SwitchInfo, TypeBacklog, WorkerInfo } from "./overview.ts"
import { Reason } from "./why.ts"

export const PassReport = Schema.Struct({
  locked: Schema.Boolean,
  processed: Schema.Int,
  succeeded: Schema.Int,
  retried: Schema.Int,
  failed: Schema.Int,
  skipped: Schema.Int,
  durationMs: Schema.Finite,
  stoppedBy: Schema.String,
}).annotate({ identifier: "PassReport" })

/** A part of status that a pack or a host adds. */
const StatusSectionReport = Schema.Struct({
  name: Schema.String,
  title: LocalizedText,
  lines: Schema.Array(Schema.String),
  data: Schema.Json,
})
export type StatusSectionReport = typeof StatusSectionReport.Type

/** Whether the engine is well, and what it is doing. */
export const Status = Schema.Struct({
  /** There are no problems. Warnings do not count. */
  ok: Schema.Boolean,
  now: Instant,
  problems: Schema.Array(Reason),
  warnings: Schema.Array(Reason),
  /** The last sign of life from any pass or worker. */
  heartbeatAt: Schema.NullOr(Instant),
  lock: Schema.NullOr(Schema.Struct({ workerId: Schema.Int, since: Instant })),
  lastPass: Schema.NullOr(PassReport),
  workers: Schema.Array(WorkerInfo),
  switches: Schema.Array(SwitchInfo),
  pauses: Schema.Array(PauseInfo),
  breakers: Schema.Array(BreakerInfo),
  /** The types that have unfinished jobs. */
  backlog: Schema.Array(TypeBacklog),
  /** Types with jobs that are due and no handler to run them. */
  unboundTypes: Schema.Array(Schema.String),
  failingSteps: Schema.Array(
    Schema.Struct({ name: Schema.String, error: Schema.String, since: Schema.NullOr(Instant) }),
  ),
  sections: Schema.Array(StatusSectionReport),
  /** The line for a host that has only a crontab. */
  crontab: Schema.String,
}).annotate({ identifier: "Status" })
export interface Status extends Schema.Schema.Type<typeof Status> {}
