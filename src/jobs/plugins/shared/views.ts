import { Schema } from "effect"
import { Instant } from "../../../http.ts"
import { Fault } from "./errors.ts"

const Text = Schema.Union([Schema.String, Schema.Record(Schema.String, Schema.String)])

/** One run of a plugin's job, or a stretch of slots that were skipped. */
export const PluginRun = Schema.Struct({
  /** The engine's job id, which the handler got as `runId`. Skipped slots have none. */
  id: Schema.NullOr(Schema.Int),
  status: Schema.Literals(["running", "success", "failed", "timeout", "skipped"]),
  trigger: Schema.Literals(["schedule", "manual"]),
  triggeredBy: Schema.NullOr(Schema.Int),
  scheduledFor: Instant,
  startedAt: Schema.NullOr(Instant),
  finishedAt: Schema.NullOr(Instant),
  summary: Schema.NullOr(Schema.String),
  data: Schema.Unknown,
  /** Whether `data` was dropped for being too large or not JSON. */
  truncated: Schema.Boolean,
  error: Schema.NullOr(Schema.String),
  logs: Schema.Array(
    Schema.Struct({ at: Schema.String, level: Schema.Literals(["info", "warn", "error"]), message: Schema.String }),
  ),
}).annotate({ identifier: "PluginRun" })
/** One run of a plugin's job. */
export interface PluginRun extends Schema.Schema.Type<typeof PluginRun> {}

/** A job from a plugin's manifest, with the state of its schedule. */
export const PluginJob = Schema.Struct({
  id: Schema.String,
  description: Schema.NullOr(Text),
  cron: Schema.String,
  words: Schema.Struct({ en: Schema.String, hu: Schema.String }),
  zone: Schema.String,
  catchUp: Schema.Literals(["once", "skip"]),
  timeoutSeconds: Schema.Int,
  /** The job's own on/off choice. It also needs its plugin to be active. */
  enabled: Schema.Boolean,
  scheduleId: Schema.NullOr(Schema.Int),
  nextAt: Schema.NullOr(Instant),
  lastRunAt: Schema.NullOr(Instant),
  lastStatus: Schema.NullOr(PluginRun.fields.status),
}).annotate({ identifier: "PluginJob" })
/** A job from a plugin's manifest, with the state of its schedule. */
export interface PluginJob extends Schema.Schema.Type<typeof PluginJob> {}

/** An installed plugin. */
export const Plugin = Schema.Struct({
  id: Schema.String,
  name: Text,
  description: Text,
  version: Schema.String,
  active: Schema.Boolean,
  permissions: Schema.Array(Schema.String),
  updatedAt: Instant,
  jobs: Schema.Array(PluginJob),
}).annotate({ identifier: "Plugin" })
/** An installed plugin. */
export interface Plugin extends Schema.Schema.Type<typeof Plugin> {}

/** What an install or update did. */
export const Installation = Schema.Struct({
  ...Plugin.fields,
  /** The version that an update replaced. */
  previousVersion: Schema.NullOr(Schema.String),
  /** The migrations that ran. */
  migrations: Schema.Array(Schema.String),
  warnings: Schema.Array(Fault),
}).annotate({ identifier: "PluginInstallation" })
/** What an install or update did. */
export interface Installation extends Schema.Schema.Type<typeof Installation> {}
