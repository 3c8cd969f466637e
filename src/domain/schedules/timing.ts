import { Duration, Option, Result, Schema } from "effect"
import { createHash } from "node:crypto"
import { parseDuration } from "../duration.ts"
import { expectedTime, parseTime } from "../time-text.ts"
import { parseCron, tidyCron } from "./cron.ts"
import { InvalidTiming } from "./invalid-timing.ts"
import { parseRule } from "./rrule.ts"
import { MAX_RULE_LENGTH, tidyRule } from "./rrule-text.ts"
import { countSlots, nextSlot } from "./slots.ts"
import { ON_DAY_OFF, packDays, USUAL_WEEKEND } from "./working-days.ts"
import { DAY, findZone, SECOND, startOfNextDay } from "./zone.ts"

export { InvalidTiming } from "./invalid-timing.ts"
export { countSlots, nextSlot, nextSlots, smallestGap } from "./slots.ts"

/** The zone of a schedule that names none, unless the engine is given another. */
const DEFAULT_ZONE = "Europe/Budapest"

const placed = {
  zone: Schema.String,
  shiftSeconds: Schema.optionalKey(Schema.Int),
  from: Schema.optionalKey(Schema.String),
  until: Schema.optionalKey(Schema.String),
  calendar: Schema.optionalKey(
    Schema.Struct({
      name: Schema.String,
      onDayOff: Schema.Literals(ON_DAY_OFF),
      workingDay: Schema.optionalKey(Schema.Int),
      days: Schema.String,
    }),
  ),
}

/**
 * A checked timing, as it is stored. `shiftSeconds` is this schedule's share of the spread. `calendar.days` is a packed
 * copy of the calendar, which is Monday to Friday until the timing belongs to a schedule.
 */
export const Timing = Schema.Union([
  Schema.Struct({ cron: Schema.String, ...placed }),
  Schema.Struct({ everySeconds: Schema.Int, ...placed }),
  Schema.Struct({ rrule: Schema.String, ...placed }),
])
export type Timing = typeof Timing.Type

/** When a schedule runs, as people write it: exactly one of `cron`, `rrule`, `every` and `frequency`. */
export interface TimingInput {
  /** Five fields, or a name such as `@daily`. */
  readonly cron?: string | undefined
  /** An RFC 5545 rule with its start: `"DTSTART:20270105T090000\nRRULE:FREQ=WEEKLY;INTERVAL=2"`. */
  readonly rrule?: string | undefined
  /** An interval aligned to the clock: `"15 minutes"` means :00, :15, :30 and :45. */
  readonly every?: Duration.Input | (string & {}) | undefined
  /** Runs at `hour` and `minute`, on `weekday` when weekly and on `day` when monthly. */
  readonly frequency?: "hourly" | "daily" | "weekly" | "monthly" | (string & {}) | undefined
  /** 0 to 23; default 0. */
  readonly hour?: number | undefined
  /** 0 to 59; default 0. */
  readonly minute?: number | undefined
  /** 0 to 7, where both ends are Sunday; default Monday. */
  readonly weekday?: number | undefined
  /** 1 to 28, or `"last"`; default 1. */
  readonly day?: number | "last" | undefined
  /** An IANA zone, such as `America/New_York`. */
  readonly zone?: string | undefined
  /** Delays each key by its own stable share of this time, so that many schedules do not start at once. */
  readonly spread?: Duration.Input | (string & {}) | undefined
  /** No slot comes before this. Text without an offset is in `zone`. */
  readonly from?: Date | string | undefined
  /** No slot comes after this. A date alone includes that whole day. */
  readonly until?: Date | string | undefined
  /** The name of a calendar of working days. */
  readonly calendar?: string | undefined
  /** A slot on one of the calendar's days off: `skip` it (default), or move it to the working day `before` or `after`. */
  readonly onDayOff?: "skip" | "before" | "after" | undefined
  /** Runs only on this working day of each month, by `calendar`: 3 is the third, and -1 the last. */
  readonly workingDay?: number | undefined
}

const refuse = (field: string, value: unknown, reason: string) =>
  Result.fail(new InvalidTiming({ field, value: String(value), reason }))

export const wholeSeconds = (field: string, input: unknown, least: number) => {
  const duration = typeof input === "string" ? parseDuration(input) : Duration.fromInput(input as Duration.Input)
  const millis = Option.match(duration, { onNone: () => Number.NaN, onSome: Duration.toMillis })
  return millis % SECOND === 0 && millis >= least * SECOND && millis <= 366 * DAY
    ? Result.succeed(millis / SECOND)
    : refuse(field, input, `write a whole number of seconds, up to a year, with its unit: "15 minutes", "6 hours".`)
}

const frequencyAsCron = (frequency: string, input: TimingInput): Result.Result<string, InvalidTiming> => {
  const { minute = 0, hour = 0, weekday = 1, day = 1 } = input
  const cron = new Map([
    ["hourly", `${minute} * * * *`],
    ["daily", `${minute} ${hour} * * *`],
    ["weekly", `${minute} ${hour} * * ${weekday}`],
    ["monthly", `${minute} ${hour} ${input.workingDay !== undefined ? "*" : day === "last" ? "L" : day} * *`],
  ]).get(frequency.trim().toLowerCase())
  if (cron === undefined) return refuse("frequency", frequency, "choose hourly, daily, weekly or monthly.")
  for (const [field, value, low, high] of [
    ["minute", minute, 0, 59],
    ["hour", hour, 0, 23],
    ["weekday", weekday, 0, 7],
    ["day", day === "last" ? 1 : day, 1, 28],
  ] as const) {
    if (Number.isInteger(value) && value >= low && value <= high) continue
    const hint = field === "day" ? `, which every month has, or "last"` : ""
    return refuse(field, value, `it must be a whole number from ${low} to ${high}${hint}.`)
  }
  return Result.succeed(cron)
}

const checkedCron = (expression: string) => {
  const cron = tidyCron(expression)
  return Result.map(parseCron(cron), () => ({ cron }))
}

/** A rule whose DTSTART names a zone is in that zone. */
const checkedRule = (text: string, zone: string) => {
  if (text.length > MAX_RULE_LENGTH) return refuse("rrule", text, `it is longer than ${MAX_RULE_LENGTH} characters.`)
  const rrule = tidyRule(text)
  return Result.map(parseRule(rrule, zone), (rule) => ({ rrule, zone: rule.zone.name }))
}

type Rhythm = { cron: string } | { everySeconds: number } | { rrule: string; zone: string }

const rhythm = (input: TimingInput, zone: string): Result.Result<Rhythm, InvalidTiming> => {
  const given = (["cron", "rrule", "every", "frequency"] as const).filter((field) => input[field] !== undefined)
  if (given.length > 1) return refuse("timing", given.join(" and "), "give only one of them.")
  if (input.frequency !== undefined) return Result.flatMap(frequencyAsCron(input.frequency, input), checkedCron)
  const stray = (["minute", "hour", "weekday", "day"] as const).find((field) => input[field] !== undefined)
  if (stray !== undefined) return refuse(stray, input[stray], "it has a meaning only together with frequency.")
  if (input.cron !== undefined) return checkedCron(input.cron)
  if (input.rrule !== undefined) return checkedRule(input.rrule, zone)
  if (input.every === undefined) return refuse("timing", "", "give one of rrule, cron, every and frequency.")
  return Result.map(wholeSeconds("interval", input.every, 1), (everySeconds) => ({ everySeconds }))
}

/** The zone's proper spelling, or why it is no zone. */
export const parseZone = (name: string): Result.Result<string, InvalidTiming> => {
  const zone = findZone(name.trim())
  return zone ? Result.succeed(zone.name) : refuse("zone", name, "use an IANA name, such as Europe/Budapest or UTC.")
}

const bound = (field: "from" | "until", given: Date | string | undefined, zone: string) => {
  if (given === undefined) return Result.succeed({})
  const time = (typeof given === "string" ? Option.getOrUndefined(parseTime(given, zone)) : given)?.getTime()
  if (time === undefined || !(time >= 0 && time < Date.UTC(10_000, 0, 0))) {
    return refuse(field, given, `write ${expectedTime}, from 1970 on.`)
  }
  const isWholeDay = field === "until" && typeof given === "string" && !given.includes(":")
  return Result.succeed({ [field]: new Date(isWholeDay ? startOfNextDay(zone, time) - 1 : time).toISOString() })
}

const calendarOf = (input: TimingInput): Result.Result<Pick<Timing, "calendar">, InvalidTiming> => {
  const { calendar: name, onDayOff = "skip", workingDay } = input
  if (name === undefined) {
    const stray = (["onDayOff", "workingDay"] as const).find((field) => input[field] !== undefined)
    return stray ? refuse(stray, input[stray], "it has a meaning only together with calendar.") : Result.succeed({})
  }
  if (!ON_DAY_OFF.includes(onDayOff)) return refuse("onDayOff", onDayOff, "choose skip, before or after.")
  const calendar = { name, onDayOff, days: packDays({ weekend: USUAL_WEEKEND, exceptions: new Set() }) }
  if (workingDay === undefined) return Result.succeed({ calendar })
  if (!Number.isInteger(workingDay) || workingDay === 0 || Math.abs(workingDay) > 31) {
    return refuse("workingDay", workingDay, "count from 1, or from -1 for the month's last working day.")
  }
  if (input.day !== undefined) return refuse("workingDay", workingDay, "give day or workingDay, not both.")
  // A working day is never a day off, so onDayOff has nothing to decide.
  return Result.succeed({ calendar: { ...calendar, onDayOff: "skip", workingDay } })
}

/** Moved slots are listed one by one, and a quick rhythm would only meet its own slots on the working day. */
const MOST_MOVED_IN_A_DAY = 100

/** Refuses what only the parts together show to be unusable. */
const checkWhole = (timing: Timing): Result.Result<Timing, InvalidTiming> => {
  const { calendar, ...plain } = timing
  if (calendar === undefined && plain.from === undefined && plain.until === undefined) return Result.succeed(timing)
  const first = nextSlot(plain, 0)
  const moves = calendar !== undefined && calendar.onDayOff !== "skip"
  if (first === Infinity && !moves) {
    return refuse(plain.until ? "until" : "from", "", "it never fires, because no slot lies between from and until.")
  }
  return moves && first < Infinity && countSlots(plain, first, first + DAY) > MOST_MOVED_IN_A_DAY
    ? refuse("onDayOff", calendar.onDayOff, `over ${MOST_MOVED_IN_A_DAY} slots a day cannot be moved. Choose skip.`)
    : Result.succeed(timing)
}

/** Checks a timing. `key` decides its share of the spread, and `defaultZone` stands in for a missing zone. */
export const parseTiming = (
  input: TimingInput,
  { key = "", defaultZone = DEFAULT_ZONE }: { readonly key?: string; readonly defaultZone?: string | undefined } = {},
): Result.Result<Timing, InvalidTiming> =>
  Result.gen(function* () {
    const givenZone = yield* parseZone(input.zone ?? defaultZone)
    const when = yield* rhythm(input, givenZone)
    const zone = "zone" in when ? when.zone : givenZone
    const spread = input.spread === undefined ? 0 : yield* wholeSeconds("spread", input.spread, 0)
    return yield* checkWhole({
      ...when,
      zone,
      ...(spread > 0 && { shiftSeconds: createHash("sha256").update(key).digest().readUInt32BE() % spread }),
      ...(yield* bound("from", input.from, zone)),
      ...(yield* bound("until", input.until, zone)),
      ...(yield* calendarOf(input)),
    })
  })

/** The timing with its calendar's days in it. */
export const withCalendarDays = (timing: Timing, days: string): Timing =>
  timing.calendar === undefined ? timing : { ...timing, calendar: { ...timing.calendar, days } }
