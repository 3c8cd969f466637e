import { Option, Predicate, Result } from "effect"
import { parseTime } from "../time-text.ts"
import { readTruth } from "./truth.ts"
import { isWeekend, type WorkingDays } from "./working-days.ts"
import { DAY } from "./zone.ts"

/** A date such as `2027-03-15`, which is a day off unless it is given with `working: true`. `name` is only a note. */
export type CalendarDay =
  | string
  | { readonly date: string | Date; readonly working?: boolean | undefined; readonly name?: string | undefined }

export const WEEKDAY_NAMES = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"] as const
export type WeekdayName = (typeof WEEKDAY_NAMES)[number]

/** A calendar's source has this before the calendar's name. */
export const CALENDAR_PREFIX = "calendar:"

const MAX_EXCEPTIONS = 5000

export const dateText = (day: number) => new Date(day * DAY).toISOString().slice(0, 10)

const [FIRST_DAY, END_DAY] = [Date.UTC(1900, 0) / DAY, Date.UTC(3000, 0) / DAY]

/** The day of a date with the year first, or of midnight in UTC, which is how a driver gives an SQL `date`. */
export const readDate = (value: unknown): number | undefined => {
  const time = typeof value === "string" ? Option.getOrUndefined(parseTime(value, "UTC")) : value
  const day = time instanceof Date ? time.getTime() / DAY : Number.NaN
  return Number.isInteger(day) && day >= FIRST_DAY && day < END_DAY ? day : undefined
}

const fieldsOf = (row: unknown): Readonly<Record<string, unknown>> =>
  Predicate.isObject(row) && !(row instanceof Date)
    ? Object.fromEntries(Object.entries(row).map(([name, value]) => [name.toLowerCase(), value]))
    : { date: row }

const readRow = (row: unknown): Result.Result<readonly [day: number, working: boolean], string> => {
  // Any other field may be a misspelt `working`, and passing over it would turn a working day into a day off.
  const { date, working, name: _name, ...rest } = fieldsOf(row)
  const [unknown] = Object.keys(rest)
  if (unknown !== undefined) {
    return Result.fail(`it has "${unknown.slice(0, 80)}", and may have only date, working and name`)
  }
  const [day, isWorking] = [readDate(date), (working ?? "") === "" ? false : readTruth(working)]
  if (day === undefined) return Result.fail("its date must be one that exists, with the year first, as in 2027-03-15")
  return isWorking === undefined ? Result.fail("working must be true or false") : Result.succeed([day, isWorking])
}

const readRows = (rows: Iterable<unknown>, label: string) => {
  const days = new Map<number, boolean>()
  let position = 0
  for (const row of rows) {
    position++
    const read = readRow(row)
    if (Result.isFailure(read)) return Result.fail(`${label} ${position}: ${read.failure}.`)
    const [day, working] = read.success
    if (days.get(day) === !working) return Result.fail(`${dateText(day)} is both a day off and a working day.`)
    days.set(day, working)
  }
  return Result.succeed(days)
}

/** One bad row fails them all, since a holiday that was left out would move a slot without a word. */
export const readCalendar = (
  rows: Iterable<unknown>,
  overrides: Iterable<unknown>,
  weekend: ReadonlyArray<number>,
): Result.Result<WorkingDays, string> =>
  Result.flatMap(Result.all([readRows(rows, "Row"), readRows(overrides, "Override")]), ([listed, overriding]) => {
    const days = [...new Map([...listed, ...overriding])]
    const exceptions = new Set(days.filter(([day, working]) => working === isWeekend(weekend, day)).map(([day]) => day))
    return exceptions.size <= MAX_EXCEPTIONS
      ? Result.succeed({ weekend, exceptions })
      : Result.fail(`It has ${exceptions.size} days that differ from the usual week, and may have ${MAX_EXCEPTIONS}.`)
  })
