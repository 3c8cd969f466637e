import { Duration, Effect, Option } from "effect"
import { Command, Flag } from "effect/cli"
import {
  apiClient,
  durationFlag,
  numberFlag,
  optional,
  print,
  table,
  textArgument,
  textFlag,
  timeFlag,
} from "../../../cli.ts"
import { MailApi } from "./api.ts"
import { timingInWords } from "./tasks.ts"

const api = apiClient(MailApi)
const name = textArgument("name", "Your name for the task")

const timeOfDay = textFlag("at", "The time of day; for hourly, only its minutes count").pipe(
  Flag.withMetavar("HH:MM"),
  Flag.filterMap(
    (text) =>
      Option.map(Option.fromNullOr(/^(\d{0,2})[:.](\d\d)$/.exec(text.trim())), ([, hour, minute]) => ({
        hour: Number(hour),
        minute: Number(minute),
      })),
    () => "a time of day, such as 06:30",
  ),
)

const add = Command.make(
  "add",
  {
    name,
    account: textFlag("account", "The IMAP account to read"),
    company: optional(textFlag("company", "Whose documents these are: an id or tax number")),
    mailbox: optional(textFlag("mailbox", "The folder (default INBOX)")),
    filter: {
      from: optional(textFlag("from", "Only where the sender's name or address has this")),
      subject: optional(textFlag("subject", "Only where the subject has this")),
      attachment: optional(textFlag("attachment", 'Only files with such names: "*.pdf, *.xml"')),
    },
    since: optional(timeFlag("since", "Read messages that arrived from then on (default today)")),
    frequency: optional(
      textFlag("frequency", "hourly (the default), daily (the default with --at), weekly or monthly"),
    ),
    at: optional(timeOfDay),
    weekday: optional(numberFlag("weekday", "For weekly: 1 is Monday, 7 Sunday", 0, 7)),
    day: optional(numberFlag("day", "For monthly: the day of the month", 1, 28)),
    every: optional(durationFlag("every", "An interval instead, such as 10m")),
    cron: optional(textFlag("cron", "A cron expression instead")),
    zone: optional(textFlag("zone", "The time zone, such as Europe/Budapest")),
  },
  Effect.fn(function* ({ name, frequency, at, weekday, day, every, cron, zone, ...task }) {
    const implied = day !== undefined ? "monthly" : weekday !== undefined ? "weekly" : at ? "daily" : "hourly"
    const timing = {
      frequency: frequency ?? (every || cron ? undefined : implied),
      every: every && `${Duration.toSeconds(every)} seconds`,
      ...at,
      weekday,
      day,
      cron,
      zone,
    }
    yield* (yield* api).saveTask({ params: { name }, payload: { ...task, timing } })
    yield* print({ name, ...task, timing }, () => `Stored the task "${name}" (${timingInWords(timing).en}).`)
  }),
).pipe(Command.withDescription("Add or replace a task"))

const list = Command.make(
  "list",
  {},
  Effect.fn(function* () {
    const tasks = yield* (yield* api).listTasks()
    yield* print(tasks, () =>
      table(
        tasks,
        {
          name: (t) => t.name,
          on: (t) => t.active,
          reads: (t) => `${t.account}/${t.mailbox}`,
          company: (t) => t.company,
          filter: (t) =>
            Object.entries(t.filter)
              .flatMap(([field, value]) => (value ? [`${field} ${value}`] : []))
              .join(", "),
          runs: (t) => t.runs.en,
          "last read": (t) => t.checkedAt,
          failure: (t) => t.failure?.en,
        },
        "No mail tasks. Add one with: cronqueue mail tasks add NAME --account ACCOUNT",
      ),
    )
  }),
).pipe(Command.withDescription("List tasks"))

const switchCommand = (verb: string, active: boolean) =>
  Command.make(
    verb,
    { name },
    Effect.fn(function* (params) {
      yield* (yield* api).switchTask({ params, payload: { active } })
      yield* print({ ...params, active }, () => `${params.name} is ${active ? "on" : "off"}.`)
    }),
  ).pipe(Command.withDescription(active ? "Turn a task on; it reads what came meanwhile" : "Turn a task off"))

const run = Command.make(
  "run",
  { name },
  Effect.fn(function* (params) {
    const job = yield* (yield* api).runTask({ params })
    yield* print(job, () => `Queued job ${job.id}, which serve or the next tick will run.`)
  }),
).pipe(Command.withDescription("Read now, leaving the next regular run alone"))

const test = Command.make(
  "test",
  { name },
  Effect.fn(function* (params) {
    const trial = yield* (yield* api).testTask({ params })
    yield* print(trial, () => [
      `Matching messages since the task's start: ${trial.complete ? "" : "at least "}${trial.matching}.`,
      table(trial.examples, { from: (m) => m.from, subject: (m) => m.subject }, ""),
    ])
  }),
).pipe(Command.withDescription("Show which messages a task would take, storing nothing"))

const remove = Command.make(
  "remove",
  { name },
  Effect.fn(function* (params) {
    yield* (yield* api).removeTask({ params })
    yield* print(params, () => `Removed ${params.name}. Its documents stay.`)
  }),
).pipe(Command.withDescription("Remove a task, keeping its documents"))

export const tasks = Command.make("tasks").pipe(
  Command.withDescription("Standing orders to store the attachments of new messages"),
  Command.withSubcommands([
    add,
    list,
    switchCommand("enable", true),
    switchCommand("disable", false),
    test,
    run,
    remove,
  ]),
)
