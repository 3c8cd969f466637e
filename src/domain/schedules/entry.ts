import { type Duration, Predicate, Result, Schema } from "effect"
import { createHash } from "node:crypto"
import { notifyProblem } from "../job-request.ts"
import { limits } from "../limits.ts"
import { isStorable, type Text } from "../text.ts"
import { InvalidSchedule } from "./errors.ts"
import { memo } from "./memo.ts"
import { CATCH_UPS, type CatchUp, type Overlap, OVERLAPS } from "./plan.ts"
import { MAX_RULE_LENGTH } from "./rrule-text.ts"
import { parseTiming, type Timing, type TimingInput, wholeSeconds } from "./timing.ts"
import { readTruth } from "./truth.ts"
import { ON_DAY_OFF } from "./working-days.ts"

/** How a schedule behaves, apart from when. */
export interface EntrySettings {
  /** The tenant of its jobs. With neither this nor `group`, they are global. */
  readonly tenant?: string | undefined
  /** Makes one job for each tenant that is in this group at the time of the slot. */
  readonly group?: string | undefined
  /** An inactive entry keeps ticking without making jobs. Default true. */
  readonly active?: boolean | undefined
  /** Slots missed in an outage: run the first `once` (default), `skip` those that are late, or run `all` in order. */
  readonly catchUp?: CatchUp | undefined
  /** Under `catchUp: "all"`, the most slots that wait; older ones are missed. Default 100. */
  readonly catchUpLimit?: number | undefined
  /** Under `catchUp: "skip"`, how late a slot may be and still run. Default 5 minutes. */
  readonly grace?: Duration.Input | undefined
  /** A new schedule gets an early first slot, at the next multiple of this on the clock, if its own is later. */
  readonly firstWithin?: Duration.Input | undefined
  /**
   * How long it may go without a success before it is reported. By default that happens when a slot has not succeeded,
   * an hour after the next slot or after a day, whichever comes first.
   */
  readonly expectWithin?: Duration.Input | undefined
  /** A slot that comes while the last job is unfinished: `skip` it (default), `queue` it, `allow` it, or `replace`. */
  readonly overlap?: Overlap | undefined
  /** `false` refuses to run past slots on request. Default true. */
  readonly backfill?: boolean | undefined
  /** Shown to operators: text, or text by locale. */
  readonly description?: Text | undefined
  /** In place of the job type's priority. */
  readonly priority?: number | undefined
  /** The user on whose behalf its jobs run. */
  readonly user?: string | undefined
  /** Its jobs run only while `user` is entitled to this feature. */
  readonly feature?: string | undefined
  /** Asks for a result e-mail after each run. */
  readonly notify?: boolean | string | undefined
}

/** One thing that should be scheduled. `key` tells it from the others in its source. */
export type Entry<Payload> = TimingInput &
  EntrySettings & { readonly key: string } & ({} extends Payload
    ? { readonly payload?: Payload }
    : { readonly payload: Payload })

/** The settings that are stored with a schedule as they were given. */
export type ScheduleOptions = Omit<EntrySettings, "tenant" | "active" | "grace" | "firstWithin" | "expectWithin"> & {
  readonly expectWithinSeconds?: number | undefined
  readonly firstWithinSeconds?: number | undefined
  readonly graceSeconds?: number | undefined
}

export interface CheckedEntry {
  readonly key: string
  readonly type: string
  readonly tenant: string
  readonly timing: Timing
  readonly payload: unknown
  readonly options: ScheduleOptions
  readonly active: boolean
}

export interface EntryRules {
  /** The job type of a row that names none. */
  readonly type?: string | undefined
  /** Stands in for a field that a row leaves out. */
  readonly defaults?: Readonly<Record<string, unknown>> | undefined
  readonly defaultZone?: string | undefined
}

interface Field<A> {
  readonly expected: string
  readonly read: (value: unknown) => A | undefined
}

// Rows come from SQL drivers and from other languages' JSON, where a key is often a number and a number often text.
const fits = (value: string, limit: number) => value.length <= limit && isStorable(value)
const text = (limit: number): Field<string> => ({
  expected: `text of up to ${limit} characters`,
  read: (value) => {
    const written = typeof value === "bigint" || Number.isSafeInteger(value) ? String(value) : value
    return typeof written === "string" && fits(written, limit) ? written : undefined
  },
})
const integer = (low: number, high: number): Field<number> => ({
  expected: `a whole number from ${low} to ${high}`,
  read: (value) => {
    const number = typeof value === "string" || typeof value === "bigint" ? Number(value) : value
    return typeof number === "number" && Number.isInteger(number) && number >= low && number <= high
      ? number
      : undefined
  },
})
const oneOf = <A extends string>(choices: ReadonlyArray<A>): Field<A> => ({
  expected: `one of ${choices.join(", ")}`,
  read: (value) => choices.find((choice) => typeof value === "string" && choice === value.trim().toLowerCase()),
})
const either = <A, B>(first: Field<A>, second: Field<B>): Field<A | B> => ({
  expected: `${first.expected}, or ${second.expected}`,
  read: (value) => first.read(value) ?? second.read(value),
})
const truth: Field<boolean> = { expected: "true or false", read: readTruth }
const isLocalized = Schema.is(Schema.Record(Schema.String, Schema.String))
const localized: Field<Readonly<Record<string, string>>> = {
  expected: "such text by locale",
  read: (value) =>
    isLocalized(value) && Object.entries(value).every((pair) => fits(pair.join(""), 2000)) ? value : undefined,
}
const anything: Field<unknown> = { expected: "any value", read: (value) => value }

const intervalText = /^(?:(\d+) days? )?(\d+):(\d\d):(\d\d)$/
const isDriverInterval = Schema.is(
  Schema.Struct({ months: Schema.Finite, days: Schema.Finite, microseconds: Schema.BigInt }),
)
/** Spells an SQL `interval`, which one driver gives as text and the other in parts, as a duration. */
const span: Field<unknown> = {
  expected: "a duration",
  read: (value) => {
    if (isDriverInterval(value)) {
      return value.months === 0 ? `${value.days}d ${Number(value.microseconds) / 1e6}s` : `${value.months} months`
    }
    const [whole, days = 0, hours, minutes, seconds] = (typeof value === "string" && intervalText.exec(value)) || []
    return whole === undefined ? value : `${days}d ${hours}h ${minutes}m ${seconds}s`
  },
}

const shortText = text(limits.nameLength)
const moment: Field<Date | string> = {
  expected: "a date or a time",
  read: (value) => (value instanceof Date || typeof value === "string" ? value : undefined),
}
const address: Field<string> = {
  expected: "one e-mail address",
  read: (value) => (typeof value === "string" && notifyProblem(value) === undefined ? value : undefined),
}

const fields = {
  key: shortText,
  type: shortText,
  tenant: shortText,
  group: shortText,
  payload: anything,
  cron: text(500),
  rrule: text(MAX_RULE_LENGTH),
  every: span,
  frequency: shortText,
  hour: integer(0, 23),
  minute: integer(0, 59),
  weekday: integer(0, 7),
  day: either(integer(1, 28), oneOf(["last"])),
  zone: shortText,
  spread: span,
  from: moment,
  until: moment,
  calendar: shortText,
  onDayOff: oneOf(ON_DAY_OFF),
  workingDay: integer(-31, 31),
  active: truth,
  catchUp: oneOf(CATCH_UPS),
  catchUpLimit: integer(1, 100_000),
  grace: span,
  firstWithin: span,
  expectWithin: span,
  overlap: oneOf(OVERLAPS),
  backfill: truth,
  description: either(text(2000), localized),
  priority: integer(-limits.priority, limits.priority),
  user: shortText,
  feature: shortText,
  notify: either(truth, address),
}
type Fields = { [Name in keyof typeof fields]?: NonNullable<ReturnType<(typeof fields)[Name]["read"]>> }

// SQL folds `catchUp` to `catchup`, and people who write SQL spell it `catch_up`.
const fieldNamed = memo(1000, (written: string) => {
  const folded = written.replaceAll("_", "").toLowerCase()
  return Object.entries<Field<unknown>>(fields).find(([name]) => name.toLowerCase() === folded) ?? null
})

const refuse = (field: string, message: string) => Result.fail(new InvalidSchedule({ field, message }))

const readFields = (row: object): Result.Result<Fields, InvalidSchedule> => {
  const found: Record<string, unknown> = {}
  for (const [written, value] of Object.entries(row)) {
    const [name, field] = fieldNamed(written) ?? []
    if (name === undefined || field === undefined) {
      const known = Object.keys(fields).join(", ")
      return refuse(written, `Unknown field ${JSON.stringify(written.slice(0, 80))}. An entry may have: ${known}.`)
    }
    if (value === undefined || (name !== "payload" && (value === null || value === ""))) continue
    found[name] = field.read(value)
    if (found[name] === undefined) return refuse(name, `Invalid ${name}: it must be ${field.expected}.`)
  }
  return Result.succeed(found)
}

/** A row's key where it has a usable one, however bad the rest is. */
export const keyOf = (row: unknown): string | undefined => {
  const written = Object.entries(Predicate.isObject(row) ? row : {}).find(([name]) => fieldNamed(name)?.[0] === "key")
  return fields.key.read(written?.[1]) || undefined
}

/** Checks one row of a source, whatever it came from. */
export const checkEntry = (row: unknown, rules: EntryRules = {}): Result.Result<CheckedEntry, InvalidSchedule> =>
  Result.gen(function* () {
    if (!Predicate.isObject(row)) return yield* refuse("entry", "An entry must be an object with a key and a timing.")
    const given = { ...(yield* readFields(rules.defaults ?? {})), ...(yield* readFields(row)) }
    const { key, type = rules.type, tenant = "", group, active = true, grace, firstWithin } = given
    if (key === undefined) return yield* refuse("key", "The entry has no key. Give each one a key that never changes.")
    if (type === undefined) return yield* refuse("type", "The entry has no job type, and its source names none.")
    if (tenant !== "" && group !== undefined) return yield* refuse("group", "Give a tenant or a group, not both.")

    const [timing, graceSeconds, firstWithinSeconds, expectWithinSeconds] = yield* Result.mapError(
      Result.all([
        parseTiming(given as TimingInput, { key, defaultZone: rules.defaultZone }),
        grace === undefined ? Result.succeed(undefined) : wholeSeconds("grace", grace, 0),
        firstWithin === undefined ? Result.succeed(undefined) : wholeSeconds("firstWithin", firstWithin, 1),
        given.expectWithin === undefined
          ? Result.succeed(undefined)
          : wholeSeconds("expectWithin", given.expectWithin, 1),
      ]),
      ({ field, message }) => new InvalidSchedule({ field, message }),
    )
    const { catchUp, catchUpLimit, overlap, backfill, description, priority, user, feature, notify } = given
    const options = {
      group,
      catchUp,
      catchUpLimit,
      graceSeconds,
      firstWithinSeconds,
      expectWithinSeconds,
      overlap,
      backfill,
      description,
      priority,
      user,
      feature,
      notify,
    }
    return { key, type, tenant, timing, payload: given.payload, options, active }
  })

/** Sixty bits in hexadecimal, which change when the text does. */
export const fingerprint = (content: string): string => createHash("sha256").update(content).digest("hex").slice(0, 15)

/** The source of schedules that were made at run time. */
export const RUNTIME_SOURCE = "runtime"

/** What people call a schedule. The source is left out where it would add nothing. */
export const scheduleName = ({ source, key }: { readonly source: string; readonly key: string }): string =>
  source === "config" || source === RUNTIME_SOURCE || source === key ? key : `${source}/${key}`
