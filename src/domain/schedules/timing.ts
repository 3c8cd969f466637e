import { Duration, Option, Result, Schema } from "effect"
import { createHash } from "node:crypto"
import { parseDuration } from "../duration.ts"
import { parseCron, tidyCron } from "./cron.ts"
import { InvalidTiming } from "./invalid-timing.ts"
import { DAY, findZone, SECOND } from "./zone.ts"

export { InvalidTiming } from "./invalid-timing.ts"
export { countSlots, nextSlot, nextSlots, smallestGap } from "./slots.ts"

/** The zone of a schedule that names none, unless the engine is given another. */
const DEFAULT_ZONE = "Europe/Budapest"

const placed = { zone: Schema.String, shiftSeconds: Schema.optionalKey(Schema.Int) }

/** A checked timing, as it is stored. `shiftSeconds` is this schedule's share of the spread. */
export const Timing = Schema.Union([
  Schema.Struct({ cron: Schema.String, ...placed }),
  Schema.Struct({ everySeconds: Schema.Int, ...placed }),
])
export type Timing = typeof Timing.Type

/** When a schedule runs, as people write it: exactly one of `cron`, `every` and `frequency`. */
export interface TimingInput {
  /** Five fields, or a name such as `@daily`. */
  readonly cron?: string | undefined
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
    ["monthly", `${minute} ${hour} ${day === "last" ? "L" : day} * *`],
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

const rhythm = (input: TimingInput): Result.Result<{ cron: string } | { everySeconds: number }, InvalidTiming> => {
  const given = (["cron", "every", "frequency"] as const).filter((field) => input[field] !== undefined)
  if (given.length > 1) return refuse("timing", given.join(" and "), "give only one of them.")
  if (input.frequency !== undefined) return Result.flatMap(frequencyAsCron(input.frequency, input), checkedCron)
  const stray = (["minute", "hour", "weekday", "day"] as const).find((field) => input[field] !== undefined)
  if (stray !== undefined) return refuse(stray, input[stray], "it has a meaning only together with frequency.")
  if (input.cron !== undefined) return checkedCron(input.cron)
  if (input.every === undefined) return refuse("timing", "", "give one of cron, every and frequency.")
  return Result.map(wholeSeconds("interval", input.every, 1), (everySeconds) => ({ everySeconds }))
}

/** The zone's proper spelling, or why it is no zone. */
export const parseZone = (name: string): Result.Result<string, InvalidTiming> => {
  const zone = findZone(name.trim())
  return zone ? Result.succeed(zone.name) : refuse("zone", name, "use an IANA name, such as Europe/Budapest or UTC.")
}

/** Checks a timing. `key` decides its share of the spread, and `defaultZone` stands in for a missing zone. */
export const parseTiming = (
  input: TimingInput,
  { key = "", defaultZone = DEFAULT_ZONE }: { readonly key?: string; readonly defaultZone?: string | undefined } = {},
): Result.Result<Timing, InvalidTiming> =>
  Result.map(
    Result.all([
      rhythm(input),
      parseZone(input.zone ?? defaultZone),
      input.spread === undefined ? Result.succeed(0) : wholeSeconds("spread", input.spread, 0),
    ]),
    ([when, zone, spread]) =>
      spread === 0
        ? { ...when, zone }
        : { ...when, zone, shiftSeconds: createHash("sha256").update(key).digest().readUInt32BE() % spread },
  )
