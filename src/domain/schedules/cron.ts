import { Cron, CronPattern } from "croner"
import { Predicate, Result } from "effect"
import { InvalidTiming } from "./invalid-timing.ts"
import { memo } from "./memo.ts"
import { dayRule, type WallRule } from "./wall-rule.ts"
import { DAY, HOUR, MINUTE } from "./zone.ts"

const MAX_LENGTH = 500

// Dates fall on the same weekdays again after 28 years.
const CALENDAR_CYCLE_DAYS = 28 * 366

const fields = [
  { key: "minute", name: "minute", max: 59, takes: "0-59" },
  { key: "hour", name: "hour", max: 23, takes: "0-23" },
  { key: "day", name: "day of month", max: 31, takes: "1-31, L, 15W or LW" },
  { key: "month", name: "month", max: 12, takes: "1-12 or JAN-DEC" },
  { key: "dayOfWeek", name: "weekday", max: 7, takes: "0-7, SUN-SAT, 5L or 1#1 to 1#5" },
] as const

const nicknames = new Map([
  ["@HOURLY", "0 * * * *"],
  ["@DAILY", "0 0 * * *"],
  ["@MIDNIGHT", "0 0 * * *"],
  ["@WEEKLY", "0 0 * * 0"],
  ["@MONTHLY", "0 0 1 * *"],
  ["@YEARLY", "0 0 1 1 *"],
  ["@ANNUALLY", "0 0 1 1 *"],
])

/** The expression with single spaces and capital letters, and a nickname such as `@daily` written out. */
export const tidyCron = (expression: string): string => {
  const tidy = expression.trim().toUpperCase().split(/\s+/).join(" ")
  return nicknames.get(tidy) ?? tidy
}

/** The five fields, respelled where croner would read them otherwise than cron does. */
export const plainFields = (expression: string): Array<string> =>
  expression.split(" ").map((field, position) =>
    field
      .replaceAll("?", "*")
      // Only a lone * leaves the choice of day to the other day field.
      .replace(/^\*,/, "*/1,")
      .replace(/(?<=^\+?|,)(\w+)\//g, `$1-${fields[position]?.max}/`),
  )

const wrongShape = (expression: string): string | undefined => {
  const count = expression === "" ? 0 : expression.split(" ").length
  const five = "Write five: minute, hour, day of month, month and weekday."
  if (expression.length > MAX_LENGTH) return `it is longer than ${MAX_LENGTH} characters.`
  if (expression.startsWith("@")) return "the named schedules are @hourly, @daily, @weekly, @monthly and @yearly."
  if (count === 6) return `it has six fields, and seconds and years are not supported. ${five}`
  return count === 5 ? undefined : `it has ${count} field${count === 1 ? "" : "s"}. ${five}`
}

const blame = (expression: string, error: unknown): InvalidTiming => {
  const position = fields.findIndex(({ key }) => Predicate.hasProperty(error, "field") && error.field === key)
  const field = fields[position]
  const said = String(error)
  if (field === undefined) return new InvalidTiming({ field: "cron expression", value: expression, reason: said })
  const reason = said.includes("larger than to value")
    ? "a range runs from low to high and does not wrap. Write it as two ranges."
    : /illegal stepping: 0|steps cannot/.test(said)
      ? "a step is at least 1 and at most the size of the field. For a longer rhythm, use an interval."
      : `this field takes *, ${field.takes}, and lists (a,b), ranges (a-b) and steps (*/n) of numbers or names.`
  return new InvalidTiming({ field: field.name, value: expression.split(" ")[position] ?? "", reason })
}

/** Gives the first matching day on or after a day, both counted from 1970, or Infinity. */
const dayStepper = memo(500, (dayFields: string) => {
  const cron = new Cron(`0 0 ${dayFields}`, { mode: "5-part", utcOffset: 0 })
  return memo(2000, (day: number) => (cron.nextRun(new Date(day * DAY - 1))?.getTime() ?? Infinity) / DAY)
})

const chosen = (flags: ReadonlyArray<number>) => flags.flatMap((on, value) => (on ? [value] : []))

const cronRule = (times: ReadonlyArray<number>, dayFrom: (day: number) => number, fixed: boolean): WallRule => {
  const [first = 0, last = 0] = [times[0], times.at(-1)]
  return {
    ...dayRule(() => times, dayFrom, fixed),
    smallestGap: (wall) => {
      const start = dayFrom(Math.floor(wall / DAY))
      let days = Infinity
      for (let day = start; days > 1 && day < start + CALENDAR_CYCLE_DAYS; day = dayFrom(day + 1)) {
        days = Math.min(days, dayFrom(day + 1) - day)
      }
      return Math.min(days * DAY + first - last, ...times.map((time, i) => (times[i + 1] ?? Infinity) - time))
    },
  }
}

/** Reads an expression that `tidyCron` gave. croner parses it and finds its days. */
export const parseCron = memo(20_000, (expression: string): Result.Result<WallRule, InvalidTiming> => {
  const shape = wrongShape(expression)
  if (shape) return Result.fail(new InvalidTiming({ field: "cron expression", value: expression, reason: shape }))

  const plain = plainFields(expression)
  const parsed = Result.try({
    try: () => new CronPattern(plain.join(" "), undefined, { mode: "5-part" }),
    catch: (error) => blame(expression, error),
  })
  return Result.flatMap(parsed, (pattern) => {
    const dayFrom = dayStepper(plain.slice(2).join(" "))
    if (dayFrom(0) === Infinity) {
      const [, , value = "", month, weekday = ""] = expression.split(" ")
      const reason = weekday.startsWith("+")
        ? `it never fires, because no such day is also ${weekday.slice(1)}. Without the +, either one is enough.`
        : `it never fires, because month ${month} has no such day. For a month's last day, write L.`
      return Result.fail(new InvalidTiming({ field: "day of month", value, reason }))
    }
    const minutes = chosen(pattern.minute)
    const times = chosen(pattern.hour).flatMap((hour) => minutes.map((minute) => hour * HOUR + minute * MINUTE))
    return Result.succeed(cronRule(times, dayFrom, !plain.slice(0, 2).some((field) => field.startsWith("*"))))
  })
})
