import { Result } from "effect"
import { suggest } from "../suggest.ts"
import { InvalidTiming } from "./invalid-timing.ts"
import { DAY, findZone, HOUR, MINUTE, SECOND, type Zone } from "./zone.ts"

// Reads and checks the text of an RFC 5545 rule. The library that steps through it passes over parts that it does not
// know and values that are out of range, so a slip would silently become another schedule.

export const MAX_RULE_LENGTH = 10_000

/** The length of each frequency's period, at its longest. */
export const PERIODS = {
  SECONDLY: SECOND,
  MINUTELY: MINUTE,
  HOURLY: HOUR,
  DAILY: DAY,
  WEEKLY: 7 * DAY,
  MONTHLY: 31 * DAY,
  YEARLY: 366 * DAY,
}
export type Frequency = keyof typeof PERIODS

export const WEEKDAYS = ["SU", "MO", "TU", "WE", "TH", "FR", "SA"]

/** The numbers that each part takes. Where the lowest is negative, it counts from the end, and zero means nothing. */
const ranges = {
  INTERVAL: [1, 10_000],
  COUNT: [1, 1_000_000],
  BYSECOND: [0, 59],
  BYMINUTE: [0, 59],
  BYHOUR: [0, 23],
  BYMONTH: [1, 12],
  BYMONTHDAY: [-31, 31],
  BYYEARDAY: [-366, 366],
  BYWEEKNO: [-53, 53],
  BYSETPOS: [-366, 366],
} as const

export type Part = keyof typeof ranges | "BYDAY" | "WKST"
const partNames = ["FREQ", "UNTIL", "BYDAY", "WKST", ...Object.keys(ranges)]

/** A rule as it was written. Times are on the wall clock of `zone`, and written as if they were UTC. */
export interface RuleText {
  readonly zone: Zone
  readonly frequency: Frequency
  readonly parts: Readonly<Partial<Record<Part, ReadonlyArray<string>>>>
  readonly start: number
  readonly until: number
  readonly added: ReadonlyArray<number>
  /** An EXDATE that is a date leaves out that whole day. */
  readonly excluded: ReadonlyArray<{ readonly from: number; readonly to: number }>
}

export const badRule = (value: string, reason: string) =>
  Result.fail(new InvalidTiming({ field: "rrule", value, reason }))

/** One line for each property. A shell or an SQL string leaves `\n` as two characters, so those end a line too. */
export const tidyRule = (text: string): string =>
  text
    .replaceAll("\\r\\n", "\\n")
    .trim()
    .split(/\s*(?:\\n|\s)\s*(?=(?:DTSTART|RRULE|EXDATE|RDATE|EXRULE)[;:])/i)
    .map((line) => line.replaceAll(/\s*\n[ \t]+|\s*\\n$/g, ""))
    .join("\n")

const example = "DTSTART:20270105T090000\\nRRULE:FREQ=WEEKLY;INTERVAL=2"

const zoneOfLine = (line: string, fallback: Zone): Result.Result<Zone, InvalidTiming> => {
  const name = /;TZID="?([^";:]*)/i.exec(line)?.[1] ?? (/\dZ$/i.test(line) ? "UTC" : undefined)
  const zone = name === undefined ? fallback : findZone(name)
  return zone ? Result.succeed(zone) : badRule(line, "its TZID must be an IANA name, such as Europe/Budapest.")
}

/** Reads a date or a time that is written in the zone `written`, and gives it on the wall clock of `zone`. */
const readTime = (text: string, written: Zone, zone: Zone) => {
  const [, year, month, day, hour, minute = "00", second = "00"] =
    /^((?:19|2\d)\d\d)(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)Z?)?$/i.exec(text) ?? []
  const iso = `${year}-${month}-${day}T${hour ?? "00"}:${minute}:${second}`
  const time = new Date(`${iso}Z`)
  if (time.toJSON()?.startsWith(iso) !== true) {
    return badRule(text, "write a date or a time that exists, from 1900 on, as 20270105 or 20270105T090000.")
  }
  const wall = time.getTime()
  if (hour === undefined) return Result.succeed({ from: wall, to: wall + DAY - 1, isDate: true })
  const instant = wall - written.offsetAt(wall - written.offsetAt(wall))
  const here = written.name === zone.name ? wall : instant + zone.offsetAt(instant)
  return Result.succeed({ from: here, to: here, isDate: false })
}

const readTimes = (line: string, zone: Zone) =>
  Result.flatMap(zoneOfLine(line, zone), (written) =>
    Result.all(
      line
        .slice(line.lastIndexOf(":") + 1)
        .split(",")
        .map((text) => readTime(text.trim(), written, zone)),
    ),
  )

const isFrequency = (name: string): name is Frequency => Object.hasOwn(PERIODS, name)
const takesNumbers = (name: string): name is keyof typeof ranges => Object.hasOwn(ranges, name)

/** What a part takes, where these values are not that. */
const expectationOf = (name: string, values: ReadonlyArray<string>): string | undefined => {
  const isOne = values.length === 1
  if (takesNumbers(name)) {
    const [low, high] = ranges[name]
    const fits = (text: string) => /^[-+]?\d+$/.test(text) && +text >= low && +text <= high && (low >= 0 || +text !== 0)
    if (values.every(fits) && (isOne || name.startsWith("BY"))) return undefined
    return low < 0 ? `1 to ${high}, or -1 to ${low} to count from the end` : `${low} to ${high}`
  }
  if (name === "FREQ") return isOne && values.every(isFrequency) ? undefined : Object.keys(PERIODS).join(", ")
  if (name === "WKST") return isOne && values.every((day) => WEEKDAYS.includes(day)) ? undefined : WEEKDAYS.join(", ")
  const isDay = (text: string) => WEEKDAYS.includes(text.replace(/^[-+]?(0?[1-9]|[1-4]\d|5[0-3])(?=\D)/, ""))
  return name !== "BYDAY" || values.every(isDay) ? undefined : "weekdays such as MO, 2TU or -1FR"
}

const readParts = (line: string) => {
  const parts = new Map<string, ReadonlyArray<string>>()
  for (const part of line.slice("RRULE:".length).toUpperCase().replaceAll(" ", "").split(";").filter(Boolean)) {
    const name = part.replace(/=.*/, "")
    const values = part.slice(name.length + 1).split(",")
    if (!partNames.includes(name)) return badRule(part, `RFC 5545 has no such part. ${suggest(name, partNames)}`)
    if (parts.has(name)) return badRule(part, `${name} is given twice.`)
    const expected = expectationOf(name, values)
    if (expected !== undefined) return badRule(part, `${name} takes ${expected}.`)
    parts.set(name, [...new Set(takesNumbers(name) ? values.map((value) => String(Number(value))) : values)])
  }
  return Result.succeed(parts)
}

/** Reads a rule that `tidyRule` gave. `fallback` is its zone unless its DTSTART names one. */
export const readRuleText = (text: string, fallback: Zone): Result.Result<RuleText, InvalidTiming> =>
  Result.gen(function* () {
    const lines = text.split("\n")
    const stray = lines.find((line) => !/^(RRULE:|(DTSTART|EXDATE|RDATE)[;:])/i.test(line))
    if (stray !== undefined) {
      return yield* badRule(stray, `each line starts with DTSTART, RRULE, EXDATE or RDATE, as in "${example}".`)
    }
    const named = (name: string) => lines.filter((line) => line.toUpperCase().startsWith(name))
    const [[startLine, secondStart], [ruleLine, secondRule]] = [named("DTSTART"), named("RRULE")]
    if (startLine === undefined || ruleLine === undefined || (secondStart ?? secondRule) !== undefined) {
      return yield* badRule(text, `it needs one DTSTART, from which it counts, and one RRULE, as in "${example}".`)
    }

    const zone = yield* zoneOfLine(startLine, fallback)
    const [first, another] = yield* readTimes(startLine, zone)
    if (first === undefined || another !== undefined) return yield* badRule(startLine, "DTSTART takes one time.")
    const parts = yield* readParts(ruleLine)
    const [frequency = "", until] = [parts.get("FREQ")?.[0], parts.get("UNTIL")?.join()]
    if (!isFrequency(frequency)) return yield* badRule(ruleLine, "it needs a FREQ, such as FREQ=WEEKLY.")
    if (until !== undefined && parts.has("COUNT")) return yield* badRule(ruleLine, "give COUNT or UNTIL, not both.")

    const timesOf = (name: string) =>
      Result.map(Result.all(named(name).map((line) => readTimes(line, zone))), (times) => times.flat())
    const timeOfDay = first.from - Math.floor(first.from / DAY) * DAY
    return {
      zone,
      frequency,
      parts: Object.fromEntries(parts),
      start: first.from,
      until: until === undefined ? Infinity : Math.max(...(yield* readTimes(until, zone)).map(({ to }) => to)),
      added: (yield* timesOf("RDATE")).map(({ from, isDate }) => (isDate ? from + timeOfDay : from)),
      excluded: yield* timesOf("EXDATE"),
    }
  })
