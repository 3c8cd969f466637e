// `cronqueue`. Functions live in namespaces; types and errors stand by themselves.
// A namespace is a module of the engine, all of whose exports are public. Where it spans several, ./public gathers it.

/** Runs an app's handlers, sources and steps, or only connects to the queue. */
export * as Engine from "./public/engine.ts"
/** Layers of the `SqlClient` that an engine needs. */
export * as Database from "./services/database/database.ts"
/** Checks what the engine assumes of its database, role, pooler, clock and keys. */
export * as Doctor from "./services/doctor/doctor.ts"
export type { DoctorFinding, DoctorReport } from "./services/doctor/report.ts"
/** Versioned SQL, for an app's own tables as for the engine's. */
export * as Migrations from "./public/migrations.ts"
// As types only, so that what these services hold stays the engine's own.
export type { Cronqueue } from "./services/cronqueue.ts"
export type { Registry, StatusSectionContent } from "./services/registry.ts"
export type { EngineEvent } from "./domain/events.ts"
export type { EngineLayer, StartError } from "./programs/assemble.ts"
export type { PassSummary, TickOptions } from "./programs/tick.ts"
export type { DatabaseLocation } from "./services/database/location.ts"
export type { Migration, MigrationSet } from "./services/database/migrations.ts"
export type { Status } from "./services/operations/views/status.ts"
export type { EngineOptions } from "./services/settings.ts"

/** Defines job types. */
export * as Job from "./public/job.ts"
/** Enqueues, reads and acts on jobs of any type. */
export * as Jobs from "./public/jobs.ts"
/** Jobs that are counted together, and end with one summary. */
export * as Batches from "./services/batches/batches.ts"
/** Rates that all instances share, for the requests inside a handler. */
export * as Rate from "./services/limits/rate.ts"
export { messageOf } from "./domain/failure.ts"
export type { Concurrency, Dependency, JobDefinition, JobPolicy, RateLimit } from "./domain/job-definition.ts"
export type { Enqueued, EnqueueOptions, JobRequest } from "./domain/job-request.ts"
export type {
  BatchEnd,
  FinalOutcome,
  LogLevel,
  LogLine,
  Outcome,
  Progress,
  RunDetails,
  RunError,
} from "./domain/outcome.ts"
export type { ErrorClass, FailedAttempt } from "./domain/retry.ts"
export type { JobInCall, ParentEnd, Run } from "./services/handler.ts"
export type { Handler, JobOptions, JobType } from "./services/queue/job.ts"
export type { JobQuery } from "./services/operations/job-list.ts"
export type { JobDetail, JobState, JobSummary } from "./services/operations/views/jobs.ts"
export type { JobGraph, JobSequence } from "./services/operations/views/order.ts"
export type { Page } from "./services/operations/views/page.ts"
export type { Reason, Why } from "./services/operations/views/why.ts"
export type { JobEnd } from "./services/queue/history/await.ts"
export type { Batch, BatchOptions } from "./services/batches/batch.ts"

/** Says where schedules come from. */
export * as Source from "./services/schedules/source.ts"
/** Reads and operates schedules, and makes ones that belong to no source. */
export * as Schedules from "./services/schedules/schedules.ts"
/** Named calendars of working days, which schedules can follow. */
export * as Calendar from "./services/schedules/calendar.ts"
/** Checks cron expressions, rules, intervals and frequencies, and steps through their slots. */
export * as Timing from "./public/timing.ts"
export type { Entry } from "./domain/schedules/entry.ts"
export type { Timing as CheckedTiming, TimingInput } from "./domain/schedules/timing.ts"
export type { SyncReport } from "./services/schedules/reconcile.ts"
export type { CalendarInfo, ScheduleFilter, ScheduleInfo, ScheduleRef, SourceInfo } from "./services/schedules/views.ts"
export type { CalendarOptions, SourceOptions } from "./services/schedules/declare-source.ts"
export type { CalendarDay } from "./domain/schedules/calendar-rows.ts"
export type { SlotCause } from "./domain/schedules/causes.ts"
export type { Backfill, BackfillCount, BackfillRange } from "./services/schedules/backfills.ts"
export type { LedgerEntry } from "./services/schedules/ledger-view.ts"

/** A tenant's name and its share of the starts, and erasing it. */
export * as Tenants from "./public/tenants.ts"
export { type EraseOptions, EraserFailed, type Erasure } from "./services/erasure/erase.ts"
export type { Eraser, TenantTable } from "./services/erasure/eraser.ts"
export type { Holdings } from "./services/erasure/holdings.ts"
/** Which user may use which feature. */
export * as Entitlements from "./services/people/entitlements.ts"
/** Named sets of tenants that a schedule can be aimed at. */
export * as Groups from "./services/people/groups.ts"
/** Keeps a query or an action to the tenants of whoever is calling. */
export * as Rights from "./services/rights.ts"
/** The people who sign in, with their roles, tenants, passwords and tokens. */
export * as Users from "./public/users.ts"
/** Who gets notifications. */
export * as Recipients from "./services/people/recipients.ts"
/** Stored messages to users and administrators. */
export * as Notifications from "./services/notifications/notifications.ts"
/** E-mail that waits to be sent. */
export * as Outbox from "./services/notifications/outbox.ts"
/** Sends problems and their recovery to Slack, Teams, mail or a function of your own. */
export * as Alerts from "./public/alerts.ts"
export type { Alert, AlertOptions } from "./services/alerts/alert.ts"
export type { AlertChannelInfo } from "./services/alerts/deliver.ts"
export type { MailAlertOptions, WebhookAlertOptions } from "./services/alerts/channels.ts"
export { inLocale, type Text } from "./domain/text.ts"
export type { Mail, Notification, OutboxMail } from "./services/notifications/views.ts"
export type { NewNotification } from "./services/notifications/store.ts"
export type { Entitlement, Group, Recipient, RecipientEntry } from "./services/people/views.ts"
export type { Role, User, UserChanges } from "./services/people/users.ts"
export type { PersonalToken } from "./services/people/credentials.ts"

/** Holds jobs: all of them, a switch's, a type's or a tenant's. */
export * as Switches from "./services/switches.ts"
/** Sums up history, and checks stored data. */
export * as Reports from "./public/reports.ts"
export type { Activity, OpenFailure } from "./services/reports/activity.ts"
export type { Finding, Invariant } from "./services/reports/integrity.ts"
export type { Pause, Switch } from "./domain/switches.ts"

/** Turns events into jobs, in the transaction of their cause. */
export * as Hook from "./services/notifications/hook.ts"
/** Adds to the status page. */
export * as StatusSection from "./services/status-section.ts"
export { HandleExpired } from "./programs/steps/handle-expired.ts"
export { Healing } from "./programs/steps/healing.ts"
export { Seeding } from "./programs/steps/seeding.ts"
export { Budget } from "./services/budget.ts"
export { Step } from "./services/host-step.ts"
export { PassLock } from "./services/pass-lock.ts"
export { RetryPolicy } from "./services/retry-policy.ts"

export {
  BatchNotFound,
  DatabaseUnreachable,
  DataFolderInUse,
  DuplicateName,
  InvalidJob,
  InvalidSetting,
  JobDidNotSucceed,
  JobError,
  JobNotFound,
  PassFailed,
  SchemaMismatch,
} from "./domain/errors.ts"
export { InvalidSchedule, ScheduleBusy, ScheduleNotFound, SourceFailed } from "./domain/schedules/errors.ts"
export { InvalidTiming } from "./domain/schedules/invalid-timing.ts"
export { InvalidUser, UserNotFound } from "./services/people/errors.ts"
export { LookupFailed } from "./services/people/lookup.ts"
