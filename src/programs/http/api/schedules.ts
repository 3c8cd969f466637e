import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { finalOutcomes } from "../../../domain/outcome.ts"
import { WEEKDAY_NAMES } from "../../../domain/schedules/calendar-rows.ts"
import { CAUSE_CODES } from "../../../domain/schedules/causes.ts"
import { BACKFILL_STATES, CATCH_UPS, OVERLAPS, SCHEDULE_STATES, SLOT_OUTCOMES } from "../../../domain/schedules/plan.ts"
import { Timing } from "../../../domain/schedules/timing.ts"
import { Id, Instant, LocalizedText, Name } from "../../../services/operations/views/fields.ts"
import { idPageQuery, pageOf } from "../../../services/operations/views/page.ts"
import { Why } from "../../../services/operations/views/why.ts"
import { apiGroup, ExactPayloads, summary } from "./group.ts"
import { scope } from "./scope.ts"

const MaybeText = Schema.NullOr(Schema.String)
const MaybeInstant = Schema.NullOr(Instant)

const ScheduleState = Schema.Literals(SCHEDULE_STATES)

/** Neighbouring slots with one outcome. A slot that ran has an entry of its own, with its job. */
export const LedgerEntry = Schema.Struct({
  from: Instant,
  to: Instant,
  slots: Schema.Int,
  outcome: Schema.Literals(SLOT_OUTCOMES),
  jobId: Schema.NullOr(Id),
  jobState: MaybeText,
  jobError: MaybeText,
  localizedJobError: Schema.NullOr(LocalizedText),
  note: MaybeText,
  backfilled: Schema.Boolean,
  lateSeconds: Schema.NullOr(Schema.Int),
  cause: Schema.NullOr(Schema.Struct({ code: Schema.Literals(CAUSE_CODES), name: MaybeText })),
  members: Schema.NullOr(Schema.Struct({ jobs: Schema.Int, failed: Schema.Int, skipped: Schema.Int })),
}).annotate({ identifier: "LedgerEntry" })
export type LedgerEntry = typeof LedgerEntry.Type

const BackfillCount = Schema.Struct({ slots: Schema.Int, leftOut: Schema.Int })

export const Backfill = Schema.Struct({
  id: Id,
  scheduleId: Id,
  state: Schema.Literals(BACKFILL_STATES),
  from: Instant,
  to: Instant,
  rerun: Schema.Boolean,
  ...BackfillCount.fields,
  done: Schema.Int,
  failed: Schema.Int,
  requestedBy: MaybeText,
  requestedAt: Instant,
}).annotate({ identifier: "Backfill" })
export type Backfill = typeof Backfill.Type

const ScheduleSummary = Schema.Struct({
  id: Id,
  name: Schema.String,
  source: Schema.String,
  key: Schema.String,
  type: Schema.String,
  tenant: MaybeText,
  group: MaybeText,
  description: Schema.NullOr(LocalizedText),
  state: ScheduleState,
  active: Schema.Boolean,
  paused: Schema.Boolean,
  timing: Timing,
  words: Schema.Struct({ en: Schema.String, hu: Schema.String }),
  catchUp: Schema.Literals(CATCH_UPS),
  overlap: Schema.Literals(OVERLAPS),
  allowsBackfill: Schema.Boolean,
  expectWithinSeconds: Schema.NullOr(Schema.Int),
  nextAt: MaybeInstant,
  lastSlot: MaybeInstant,
  lastRunAt: MaybeInstant,
  lastOutcome: Schema.NullOr(Schema.Literals(finalOutcomes)),
  lastJobId: Schema.NullOr(Id),
  lastSuccessAt: MaybeInstant,
  /** Failed runs in a row. */
  failures: Schema.Int,
  error: MaybeText,
  /** Newest first. A list has as many entries as `ledger` asks for. */
  ledger: Schema.Array(LedgerEntry),
}).annotate({ identifier: "ScheduleSummary" })
export type ScheduleSummary = typeof ScheduleSummary.Type

export const ScheduleDetail = Schema.Struct({
  ...ScheduleSummary.fields,
  payload: Schema.Unknown,
  upcoming: Schema.Array(Instant),
  why: Why,
  backfills: Schema.Array(Backfill),
}).annotate({ identifier: "ScheduleDetail" })
export type ScheduleDetail = typeof ScheduleDetail.Type

export const SourceInfo = Schema.Struct({
  name: Schema.String,
  revision: Schema.String,
  declared: Schema.Boolean,
  readAt: MaybeInstant,
  entries: Schema.Int,
  error: MaybeText,
  failingSince: MaybeInstant,
  badEntries: Schema.Int,
  problems: Schema.Array(Schema.Struct({ key: MaybeText, message: Schema.String })),
}).annotate({ identifier: "Source" })
export type SourceInfo = typeof SourceInfo.Type

export const CalendarInfo = Schema.Struct({
  name: Schema.String,
  weekend: Schema.Array(Schema.Literals(WEEKDAY_NAMES)),
  daysOff: Schema.Array(Schema.String),
  workingDays: Schema.Array(Schema.String),
}).annotate({ identifier: "Calendar" })
export type CalendarInfo = typeof CalendarInfo.Type

const NewSchedule = Schema.Record(Schema.String, Schema.Unknown).annotate({
  identifier: "NewSchedule",
  description:
    "An entry as a source lists it: key, type, one of cron, rrule, every and frequency, and optional fields.",
})

const upTo = (maximum: number) => Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 0, maximum })))
const params = { id: Id }
const one = { params, success: ScheduleSummary }
const backfillRange = { from: Instant, to: Instant, rerun: Schema.optional(Schema.Boolean) }
const source = { name: Name }

export const SchedulesApi = apiGroup(
  "schedules",
  HttpApiEndpoint.get("list", "/schedules", {
    query: {
      ...idPageQuery,
      source: Schema.optional(Name),
      type: Schema.optional(Name),
      tenant: Schema.optional(Name),
      state: Schema.optional(ScheduleState),
      search: Schema.optional(Name),
      ledger: upTo(50),
    },
    success: pageOf(ScheduleSummary),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List schedules; retired ones only with state=retired")),
  HttpApiEndpoint.get("find", "/schedules/by-name", {
    query: { name: Schema.String.check(Schema.isMaxLength(401)) },
    success: ScheduleSummary,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Find a schedule by source/key, or by a key that only one source has")),
  HttpApiEndpoint.get("get", "/schedules/:id", {
    params,
    query: { ledger: upTo(1000), before: Schema.optional(Instant) },
    success: ScheduleDetail,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("One schedule, with its ledger and its next slots")),
  HttpApiEndpoint.get("why", "/schedules/:id/why", { params, success: Why })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("What a schedule is waiting for, or why it did not run")),
  HttpApiEndpoint.post("set", "/schedules", { payload: NewSchedule, success: ScheduleSummary })
    .annotate(ExactPayloads, true)
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Make a schedule that belongs to no source, or change the one with this key")),
  HttpApiEndpoint.delete("remove", "/schedules/:id", one)
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Stop a schedule that belongs to no source")),
  HttpApiEndpoint.post("pause", "/schedules/:id/pause", one)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Turn a schedule off")),
  HttpApiEndpoint.post("resume", "/schedules/:id/resume", one)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Turn a schedule on from its next slot")),
  HttpApiEndpoint.post("run", "/schedules/:id/run", {
    params,
    success: Schema.Struct({ jobIds: Schema.Array(Id) }),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Run a schedule now, leaving its next slot alone")),
  HttpApiEndpoint.post("backfill", "/schedules/:id/backfill", {
    params,
    payload: Schema.Struct(backfillRange),
    success: Backfill,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(
      summary("Run a range of past slots, in order, leaving out those that succeeded unless rerun is set"),
    ),
  HttpApiEndpoint.get("countBackfill", "/schedules/:id/backfill/count", {
    params,
    query: backfillRange,
    success: BackfillCount,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Count the slots that a backfill would run")),
  HttpApiEndpoint.get("backfills", "/schedules/:id/backfills", {
    params,
    success: Schema.Array(Backfill),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("A schedule's backfills with their progress, newest first")),
  HttpApiEndpoint.post("cancelBackfill", "/schedules/:id/backfills/:backfillId/cancel", {
    params: { ...params, backfillId: Id },
    success: Backfill,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Stop a backfill, and cancel its unfinished jobs")),
  HttpApiEndpoint.get("calendars", "/calendars", { success: Schema.Array(CalendarInfo) })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("The calendars of working days, as they were last read")),
  HttpApiEndpoint.get("sources", "/sources", { success: Schema.Array(SourceInfo) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("How each source's last read went")),
  HttpApiEndpoint.post("seed", "/sources/seed", { success: Schema.Array(Schema.String) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Read the sources that no instance has read yet, and name them")),
  HttpApiEndpoint.post("refresh", "/sources/:name/refresh", {
    params: source,
    success: Schema.Struct({ name: Schema.String }),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Read a source now")),
  HttpApiEndpoint.delete("forget", "/sources/:name", {
    params: source,
    success: Schema.Struct({ stopped: Schema.Int }),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Retire the schedules of a source that nothing declares any more")),
)
