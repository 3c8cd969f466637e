// Running an engine
export * as Engine from "./programs/engine.ts"
export * as Database from "./services/database/database.ts"
export * as Migrations from "./services/database/public-migrations.ts"
export { Cronqueue } from "./services/cronqueue.ts"
export type { Registry } from "./services/registry.ts"
export type { EngineOptions } from "./services/settings.ts"
export type { EngineLayer, StartError } from "./programs/assemble.ts"
export type { PassSummary, TickOptions } from "./programs/tick.ts"
export type { Migration, MigrationSet } from "./services/database/migrations.ts"
export type { EngineEvent } from "./domain/events.ts"

// Jobs
export * as Job from "./services/job.ts"
export * as Jobs from "./services/jobs.ts"
export * as Batches from "./services/tenants/batches.ts"
export * as Rate from "./services/tenants/rate.ts"
export type { Run } from "./services/handler.ts"
export type { Batch } from "./services/tenants/batch-counts.ts"
export type { Concurrency, Dependency, JobDefinition, JobPolicy, RateLimit } from "./domain/job-definition.ts"
export type { Enqueued, EnqueueOptions, JobRequest } from "./domain/job-request.ts"
export type { FinalOutcome, LogLevel, LogLine, Outcome, Progress, RunDetails, RunError } from "./domain/outcome.ts"
export type { ErrorClass, FailedAttempt } from "./domain/retry.ts"
export { limits } from "./domain/limits.ts"
export { messageOf } from "./domain/failure.ts"

// Schedules
export * as Source from "./services/schedules/source.ts"
export * as Schedules from "./services/schedules/schedules.ts"
export * as Timing from "./domain/schedules/index.ts"
export type { Entry } from "./domain/schedules/entry.ts"

// Tenants and people
export * as Tenants from "./services/tenants/tenants.ts"
export * as Entitlements from "./services/tenants/entitlements.ts"
export * as Groups from "./services/tenants/groups.ts"
export * as Recipients from "./services/tenants/recipients.ts"
export * as Notifications from "./services/notifications/notifications.ts"
export * as Outbox from "./services/notifications/outbox.ts"
export type { Recipient } from "./services/tenants/recipients.ts"
export type { OutboxMail } from "./services/notifications/outbox.ts"
export type { NewNotification } from "./services/notifications/store.ts"
export { inLocale, type Text } from "./domain/text.ts"

// Operating
export * as Switches from "./services/switches.ts"
export * as Reports from "./services/reports/reports.ts"
export * from "./services/operations/index.ts"
export type { Activity, OpenFailure } from "./services/reports/activity.ts"
export type { Finding, Invariant } from "./services/reports/integrity.ts"

// Adding to the engine, and replacing its parts
export * as Hook from "./services/hook.ts"
export * as StatusSection from "./services/status-section.ts"
export { Step } from "./services/host-step.ts"
export { Budget } from "./services/budget.ts"
export { PassLock } from "./services/pass-lock.ts"
export { RetryPolicy } from "./services/retry-policy.ts"
export { Seeding } from "./programs/steps/seeding.ts"
export { Healing } from "./programs/steps/healing.ts"
export { HandleExpired } from "./programs/steps/handle-expired.ts"

// Errors
export * from "./domain/errors.ts"
export { InvalidSchedule, ScheduleBusy, ScheduleNotFound, SourceFailed } from "./domain/schedules/errors.ts"
export { InvalidTiming } from "./domain/schedules/invalid-timing.ts"
export { LookupFailed } from "./services/tenants/lookup.ts"
