import { JsonSchema, Schema } from "effect"

const key = <S extends Schema.Top>(schema: S, description: string) =>
  Schema.optionalKey(schema).annotateKey({ description })

const whole = (minimum: number, maximum: number) => {
  const message = `Expected a whole number from ${minimum} to ${maximum}`
  return Schema.Number.annotate({ message }).check(
    Schema.isInt({ message }).abort(),
    Schema.isBetween({ minimum, maximum }, { message }),
  )
}

const secondsMessage = { message: "Expected a number of seconds, above 0 and up to 2,000,000" }
const Seconds = Schema.Number.annotate(secondsMessage).check(
  Schema.isBetween({ minimum: 0, exclusiveMinimum: true, maximum: 2_000_000 }, secondsMessage),
)
const Text = Schema.String.annotate({ message: "Expected text" })
const Name = Text.check(
  Schema.isMinLength(1, { message: "It must not be empty" }),
  Schema.isMaxLength(200, { message: "It may be at most 200 characters" }),
)
const Toggle = Schema.Boolean.annotate({ message: "Expected true or false" })
const Limit = whole(1, 1_000_000)
const Priority = whole(-32_767, 32_767)
const TextByName = Schema.Record(Schema.String, Text)

const program = {
  command: key(
    Schema.NonEmptyArray(Text).annotate({
      message:
        'Expected a list, such as ["php", "cli.php", "backup"]. No shell is used; for one, write ["sh", "-c", "…"]',
    }),
    "The program and its arguments. No shell is used.",
  ),
  cwd: key(Name, "The command's working folder. Default: the folder of this file."),
  env: key(TextByName, "More environment variables for the command."),
}

const address = {
  url: key(Text, "An http or https address."),
  secret: key(Text, "Signs each request as Standard Webhooks specifies: whsec_ followed by base64."),
  headers: key(TextByName, "More request headers."),
}

const Handler = Schema.Struct({
  ...program,
  ...address,
  timeoutSeconds: key(Seconds, "How long one attempt may take. Default 600."),
  priority: key(Priority, "A higher priority runs first. Default 0."),
  attempts: key(
    Schema.Union([
      whole(1, 1000),
      Schema.Struct({
        permanent: key(whole(1, 1000), "Default 1."),
        transient: key(whole(1, 1000), "Default 3."),
        other: key(whole(1, 1000), "Default 2."),
      }),
    ]).annotate({ message: "Expected a whole number, or keys such as { transient: 5 }" }),
    "Attempts in all, by the class of the latest error. A number sets transient and other.",
  ),
  retry: key(
    Schema.Struct({
      firstSeconds: key(Seconds, "The wait before the second attempt. Default 30."),
      maxSeconds: key(Seconds, "The wait doubles up to this. Default 600."),
    }),
    "The wait between attempts.",
  ),
  atMostOnce: key(Toggle, "Fail a job that a crash cut off, rather than run it again."),
  haltSequence: key(Toggle, "Stop a job's sequence when the job fails for good. Default false: the next one goes on."),
  onFailure: key(Name, "The type of a job to enqueue, with the failure as its payload, when a job fails for good."),
  keepSuccessesSeconds: key(
    whole(0, 1_000_000_000),
    "How long a job that succeeded stays in history. 0 keeps none. Default: the retention period.",
  ),
  expiry: key(Schema.Literals(["keep", "drop", "replace"]), "What happens to work due before today. Default keep."),
  switch: key(Name, "A named switch that holds these jobs while it is off."),
  concurrency: key(
    Schema.Union([
      Limit,
      Schema.Struct({
        total: key(Limit, "Across all instances."),
        perTenant: key(Limit, "For each tenant, across all instances."),
        perKey: key(Limit, "For each value of limitKey, across all instances."),
        perInstance: key(Limit, "In each process."),
      }),
    ]).annotate({ message: "Expected a whole number, or keys such as { perTenant: 2 }" }),
    "How many may run at once. A number counts across all instances.",
  ),
  limitKey: key(Name, "The payload field that per-key limits count by."),
  rate: key(
    Schema.Struct({
      limit: Limit,
      perSeconds: key(Seconds, "Default 1."),
      name: key(Name, "Handlers that give the same name share one rate."),
      by: key(Schema.Literals(["tenant", "key"]), "Count apart for each tenant, or each value of limitKey."),
    }),
    "How many may start in a period, across all instances.",
  ),
  dependency: key(
    Schema.Union([
      Name,
      Schema.Struct({
        name: key(Name, "Default for a webhook: its address."),
        failures: key(whole(1, 1000), "Transient errors in a row that open the breaker. Default 5."),
        probeSeconds: key(Seconds, "How often one job tests an open breaker. Default 30."),
      }),
    ]),
    "What these jobs rely on. While it is down they wait, and use no attempts.",
  ),
  notify: key(
    Schema.Struct({
      found: key(Toggle, "Notify when a run found something. Default true."),
      failure: key(Schema.Literals(["always", "oncePerCause", "never"]), "Notify of a final failure. Default always."),
    }),
    "When the tenant's users are told.",
  ),
})

const slotPolicy = {
  zone: key(Text, "An IANA zone. Default: CRONQUEUE_ZONE, or Europe/Budapest."),
  catchUp: key(Schema.Literals(["once", "skip", "all"]), "What to do about missed slots. Default once."),
  catchUpLimit: key(whole(1, 10_000), "With catchUp: all, the most missed slots to run."),
  overlap: key(
    Schema.Literals(["skip", "queue", "allow", "replace"]),
    "What to do when a slot comes while the last job is unfinished. Default skip.",
  ),
  spread: key(Text, 'Delays each key by its own stable share of this time, such as "10 minutes".'),
  expectWithin: key(Text, 'How long it may go without a success before it is reported, such as "26 hours".'),
  calendar: key(Name, "A calendar of working days."),
  onDayOff: key(
    Schema.Literals(["skip", "before", "after"]),
    "With calendar: a slot on a day off is skipped, or moves to the working day before or after. Default skip.",
  ),
  priority: key(Priority, "In place of the job type's priority."),
}

const Schedule = Schema.Struct({
  type: Name,
  cron: key(Text, "A five-field cron expression."),
  rrule: key(Text, "An RFC 5545 rule with its DTSTART, on two lines."),
  every: key(Text, 'An interval aligned to the clock, such as "15 minutes".'),
  frequency: key(Schema.Literals(["hourly", "daily", "weekly", "monthly"]), "Runs at hour and minute."),
  hour: key(whole(0, 23), "With frequency."),
  minute: key(whole(0, 59), "With frequency."),
  weekday: key(whole(0, 7), "With frequency: weekly. Both 0 and 7 are Sunday."),
  day: key(
    Schema.Union([whole(1, 28), Schema.Literal("last")]).annotate({ message: 'Expected 1 to 28, or "last"' }),
    "With frequency: monthly.",
  ),
  workingDay: key(whole(-31, 31), "With calendar: only this working day of each month. -1 is the last."),
  from: key(Text, "No slot comes before this date or time."),
  until: key(Text, "No slot comes after this time, or after this whole day."),
  ...slotPolicy,
  tenant: key(Name, "The tenant of its jobs."),
  group: key(Name, "Makes one job for each tenant in this group."),
  active: key(Toggle, "An inactive schedule makes no jobs. Default true."),
  payload: key(Schema.Json, "The payload of its jobs."),
})

const Source = Schema.Struct({
  type: Name,
  sql: key(Text, "A query on the engine's database that gives one row for each entry."),
  ...program,
  ...address,
  timeoutSeconds: key(Seconds, "How long one reading may take. Default 30."),
  ...slotPolicy,
})

const Alert = Schema.Struct({
  url: key(Text, "An incoming webhook of Slack or Teams, or any address that takes JSON."),
  format: key(Schema.Literals(["slack", "teams", "json"]), "With url. Default: as the address suggests."),
  smtp: key(Text, "A mail server, as smtp://user:password@host:587 or smtps://user:password@host."),
  from: key(Text, "With smtp: the sender."),
  to: key(
    Schema.Union([Text, Schema.Array(Text)]).annotate({ message: "Expected an e-mail address, or a list of them" }),
    "With smtp: who gets the mail.",
  ),
  label: key(Name, "Begins each message, to tell installations apart. Default cronqueue."),
})

const Dates = Schema.Array(Text).annotate({ message: "Expected a list of dates, such as [2027-03-15]" })

const Calendar = Schema.Struct({
  daysOff: key(Dates, "Holidays and other days off."),
  workingDays: key(Dates, "Days of the weekend that are worked."),
  weekend: key(
    Schema.Array(Schema.Literals(["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"])),
    "Default: SAT and SUN.",
  ),
  ics: key(Text, "An iCalendar file, or its http or https address. Its whole-day events are days off."),
  sql: key(Text, "A query on the engine's database that gives the columns date and working."),
  ...program,
  ...address,
  everySeconds: key(Seconds, "How often it is read. Default 60, and 3600 for the address of an iCalendar file."),
  timeoutSeconds: key(Seconds, "How long one reading may take. Default 30."),
})

/** The whole of cronqueue.yaml. */
export const ConfigFile = Schema.Struct({
  handlers: key(Schema.Record(Schema.String, Handler), "Job types by name, each run by a command or a webhook."),
  schedules: key(Schema.Record(Schema.String, Schedule), "Fixed schedules by name."),
  sources: key(Schema.Record(Schema.String, Source), "Lists of schedules from a query, a command or an address."),
  calendars: key(Schema.Record(Schema.String, Calendar), "Calendars of working days by name."),
  on: key(Schema.Record(Schema.String, Name), "The job type to enqueue on an event, such as notification.created."),
  alerts: key(Schema.Record(Schema.String, Alert), "Where problems and their recovery are sent, by name."),
  maintenance: key(
    Schema.Struct({ ...program, ...address }),
    "What runs, in place of all jobs, while the maintenance switch is on.",
  ),
}).annotate({ title: "cronqueue.yaml" })

export type ConfigFile = typeof ConfigFile.Type
export type HandlerConfig = typeof Handler.Type
export type AlertConfig = typeof Alert.Type
export type CalendarConfig = typeof Calendar.Type
export type SourceConfig = typeof Source.Type
/** The keys that name a command or an address. */
export type TargetConfig = NonNullable<ConfigFile["maintenance"]>

/** The JSON Schema that ships for editors. */
export const configJsonSchema = (): object => {
  const { schema, definitions } = JsonSchema.toDocumentDraft07(
    Schema.toJsonSchemaDocument(ConfigFile, { onExcessProperty: "error" }),
  )
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    ...schema,
    patternProperties: { "^x-": {} },
    ...(Object.keys(definitions).length > 0 ? { definitions } : {}),
  }
}
