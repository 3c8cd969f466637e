import { stringifyExact } from "../../domain/json/exact.ts"
import { inLocale, type Text } from "../../domain/text.ts"
import type { JobDetail, JobRun, JobSummary, RunLogLine } from "../../services/operations/views/jobs.ts"
import type { Why } from "../../services/operations/views/why.ts"
import { details, progressLine } from "./kit/output.ts"
import { formatDuration, formatTime } from "./kit/time.ts"

export const inEnglish = (text: Text): string => inLocale(text, "en")

const indent = (text: string) => text.replaceAll(/^/gm, "  ")

const logLine = ({ at, level, message }: typeof RunLogLine.Type) =>
  indent(`${formatTime(at).slice(11, 19)} ${level.padEnd(5)} ${message}`)

const runText = ({ attempt, outcome, startedAt, finishedAt, error, reason, logs }: JobRun) => {
  const took = startedAt === null ? "" : ` after ${formatDuration(finishedAt.getTime() - startedAt.getTime())}`
  return [
    "",
    `${startedAt === null ? "Not started" : `Attempt ${attempt}`}: ${outcome} at ${formatTime(finishedAt)}${took}`,
    ...logs.map(logLine),
    ...(reason === null ? [] : [indent(`Reason: ${reason}`)]),
    ...(error === null ? [] : [indent(`Error${error.class ? ` (${error.class})` : ""}: ${error.message}`)]),
  ]
}

export const jsonCell = (value: unknown) => (value === null ? null : stringifyExact(value))

const progressText = ({ progress }: JobDetail) =>
  progress &&
  `${progress.total === undefined ? progress.done : progressLine(progress.done, progress.total)} ${progress.message ?? ""}`

/** What made a schedule's job, and who asked for it. */
export const triggerText = ({ trigger, triggeredBy, backfill }: JobSummary) =>
  trigger && `${backfill ? "backfill" : trigger}${triggeredBy === null ? "" : `, by ${triggeredBy}`}`

export const jobText = (job: JobDetail): ReadonlyArray<string> => [
  details({
    Job: job.id,
    Type: job.type,
    State: job.cancelRequested ? `${job.state}, being cancelled` : job.state,
    Tenant: job.tenant,
    Key: job.key,
    Priority: job.priority || null,
    Attempts: job.attempts,
    Created: job.createdAt,
    "Run at": job.runAt,
    Finished: job.finishedAt,
    Schedule: job.scheduleId,
    Slot: job.scheduledFor && formatTime(job.scheduledFor),
    Trigger: triggerText(job),
    Batch: job.batchId,
    Parent: job.parentId,
    Sequence: job.sequence,
    After: job.after.join(", ") || null,
    User: job.user,
    Feature: job.feature,
    Payload: jsonCell(job.payload),
    Checkpoint: jsonCell(job.checkpoint),
    Progress: progressText(job),
    Summary: job.summary && inEnglish(job.summary),
    Found: job.found,
    Result: jsonCell(job.result),
    Reason: job.reason,
    Error: job.error,
  }),
  ...job.runs.flatMap(runText),
  ...(job.state === "running" ? ["", `Attempt ${job.attempts}: running`, ...job.logs.map(logLine)] : []),
]

/** An answer of `why`: each reason, with what would change it. */
export const whyText = (subject: string, { state, reasons }: Why): ReadonlyArray<string> => [
  `${subject}: ${state}`,
  ...reasons.flatMap(({ message, remedy }) => [`- ${message}`, ...(remedy === null ? [] : [indent(remedy)])]),
]
