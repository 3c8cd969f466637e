import { Effect, Struct } from "effect"
import { Command, Flag } from "effect/cli"
import { stringifyExact } from "../../domain/json/exact.ts"
import { causeInWords } from "../../domain/schedules/causes.ts"
import { SCHEDULE_STATES } from "../../domain/schedules/plan.ts"
import { inLocale } from "../../domain/text.ts"
import { type LedgerEntry, type ScheduleDetail, SchedulesApi, type SourceInfo } from "../http/api/schedules.ts"
import { backfill, backfills, backfillsText, cancelBackfill } from "./backfills.ts"
import { calendars } from "./calendars.ts"
import { whyText } from "./job-text.ts"
import { numberFlag, optional, textArgument, textFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, details, print, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"
import { formatDuration, formatTime } from "./kit/time.ts"
import { open, schedule, seededApi } from "./named-schedule.ts"
import { slotText } from "./slot-text.ts"

const source = textArgument("source", "Its name, as `schedules sources` shows it")

const list = Command.make(
  "list",
  {
    source: optional(textFlag("source", "Only those of this source")),
    type: optional(textFlag("type", "Only those of this job type")),
    tenant: optional(textFlag("tenant", "Only those of this tenant")),
    state: optional(Flag.Literals("state", SCHEDULE_STATES).pipe(Flag.withDescription("Default: all but the retired"))),
    limit: optional(numberFlag("limit", "At most this many. Default: all")),
  },
  Effect.fnUntraced(function* ({ limit, ...filter }) {
    const api = yield* seededApi
    const found = yield* allPages((page) => api.list({ query: { ...filter, ...page } }), limit)
    yield* print(
      found.map((row) => Struct.omit(row, ["ledger"])),
      () =>
        table(
          found,
          {
            id: (row) => row.id,
            name: (row) => row.name,
            type: (row) => row.type,
            tenant: (row) => row.tenant ?? (row.group && `group ${row.group}`),
            when: (row) => `${row.words.en} (${row.timing.zone})`,
            next: (row) => (row.state === "active" ? (row.nextAt ?? "ended") : row.state),
            "last run": (row) => row.lastOutcome,
          },
          "No schedules. Add one under schedules: in cronqueue.yaml.",
        ),
    )
  }),
).pipe(Command.withDescription("List schedules"))

const outcomeText = (entry: LedgerEntry) => (entry.backfilled ? "backfilled" : slotText(entry))

const noteText = ({ cause, members, note, jobError }: LedgerEntry) => {
  const because = cause && `${causeInWords(cause).replace(/^./, (letter) => letter.toUpperCase())}.`
  const failures = members && members.failed > 0 && `Failed for ${members.failed} of ${count(members.jobs, "member")}.`
  return [because, failures || (cause?.code !== "group_empty" && note), jobError].filter(Boolean).join(" ")
}

const ledgerText = (ledger: ReadonlyArray<LedgerEntry>, zone: string) =>
  table(
    ledger,
    {
      slot: ({ from }) => formatTime(from, zone),
      until: ({ to, slots }) => (slots > 1 ? formatTime(to, zone) : null),
      slots: ({ slots }) => slots,
      outcome: outcomeText,
      job: ({ jobId, jobState }) => jobId && `${jobId} ${jobState ?? ""}`,
      note: noteText,
    },
    "No slot has come yet.",
  )

const scheduleText = (found: ScheduleDetail) => [
  details({
    Name: found.name,
    Source: found.source,
    Description: found.description && inLocale(found.description, "en"),
    Type: found.type,
    Tenant: found.tenant,
    Group: found.group,
    When: `${found.words.en} (${"cron" in found.timing ? `${found.timing.cron}, ` : ""}${found.timing.zone})`,
    Rule: "rrule" in found.timing ? found.timing.rrule : null,
    "Catch-up": found.catchUp,
    Overlap: found.overlap,
    "Expect within": found.expectWithinSeconds && formatDuration(found.expectWithinSeconds * 1000),
    Payload: stringifyExact(found.payload),
    Next: found.upcoming.map((slot) => formatTime(slot, found.timing.zone)).join("\n") || null,
    "Last run":
      found.lastRunAt &&
      `job ${found.lastJobId} ${found.lastOutcome} at ${formatTime(found.lastRunAt, found.timing.zone)}`,
  }),
  "",
  ...[whyText(`Schedule ${found.id}`, found.why)].flat(),
  "",
  ...(found.backfills.length === 0 ? [] : [backfillsText(found.backfills), ""]),
  ledgerText(found.ledger, found.timing.zone),
]

const show = Command.make(
  "show",
  { schedule, limit: optional(numberFlag("limit", "How many ledger entries, newest first. Default: 50", 1, 1000)) },
  Effect.fnUntraced(function* (given) {
    const { api, params } = yield* open(given.schedule)
    const found = yield* api.get({ params, query: { ledger: given.limit } })
    yield* print(found, () => scheduleText(found))
  }),
).pipe(Command.withDescription("Show a schedule, with what became of each slot"))

export const whySchedule = Effect.fnUntraced(function* (named: string) {
  const { api, name, params } = yield* open(named)
  const answer = yield* api.why({ params })
  yield* print(answer, () => whyText(`Schedule ${name}`, answer))
})

const why = Command.make("why", { schedule }, (given) => whySchedule(given.schedule)).pipe(
  Command.withDescription("Say what a schedule is waiting for, or why it did not run"),
)

const change = (verb: "pause" | "resume" | "remove", done: string, description: string) =>
  Command.make(
    verb,
    { schedule },
    Effect.fnUntraced(function* (given) {
      const { api, name, params } = yield* open(given.schedule)
      const changed = Struct.omit(yield* api[verb]({ params }), ["ledger"])
      const next =
        changed.state === "active" && changed.nextAt ? ` Its next slot is ${formatTime(changed.nextAt)}.` : ""
      yield* print(changed, () => `${done} ${name}.${next}`)
    }),
  ).pipe(Command.withDescription(description))

const run = Command.make(
  "run",
  { schedule },
  Effect.fnUntraced(function* (given) {
    const { api, name, params } = yield* open(given.schedule)
    const { jobIds } = yield* api.run({ params })
    const made = jobIds.length === 1 ? `job ${jobIds[0]}` : count(jobIds.length, "job")
    yield* print({ jobIds }, () => `Enqueued ${made} for ${name}. Its next slot stays as it is.`)
  }),
).pipe(Command.withDescription("Run a schedule now"))

const sourcesText = (found: ReadonlyArray<SourceInfo>) => [
  table(
    found,
    {
      name: (row) => row.name,
      entries: (row) => row.entries,
      bad: (row) => row.badEntries,
      read: (row) => row.readAt,
      problem: (row) => (row.declared ? row.error : "No running instance declares it."),
    },
    "No source lists anything.",
  ),
  ...found.flatMap(({ name, problems }) => problems.map(({ key, message }) => `${name}/${key ?? "?"}: ${message}`)),
]

const sources = Command.make(
  "sources",
  {},
  Effect.fnUntraced(function* () {
    const found = yield* (yield* seededApi).sources()
    yield* print(found, () =>
      sourcesText(found.filter((row) => row.entries + row.badEntries > 0 || row.error !== null)),
    )
  }),
).pipe(Command.withDescription("Show how each source's last read went"))

const refresh = Command.make(
  "refresh",
  { name: source },
  Effect.fnUntraced(function* (params) {
    const api = yield* apiClient(SchedulesApi)
    yield* api.refresh({ params })
    const found = (yield* api.sources()).filter(({ name }) => name === params.name)
    yield* print(found.at(-1), () => sourcesText(found))
  }),
).pipe(Command.withDescription("Read a source now"))

const forget = Command.make(
  "forget",
  { name: source },
  Effect.fnUntraced(function* (params) {
    const result = yield* (yield* apiClient(SchedulesApi)).forget({ params })
    yield* print(result, () => `Retired ${count(result.stopped, "schedule")} of ${params.name}.`)
  }),
).pipe(Command.withDescription("Retire the schedules of a source that is gone for good"))

export const schedules = Command.make("schedules").pipe(
  Command.withSubcommands([
    list,
    show,
    why,
    change("pause", "Paused", "Turn a schedule off, whatever its source says"),
    change("resume", "Resumed", "Turn a schedule on from its next slot"),
    run,
    backfill,
    backfills,
    cancelBackfill,
    change("remove", "Removed", "Stop a schedule that was made at run time"),
    calendars,
    sources,
    refresh,
    forget,
  ]),
)
