import { DateTime, Option, Result } from "effect"

/** A cell's value, or what is wrong with it. No message quotes free text, which could be a misplaced password. */
export type CellReader<A> = (text: string) => Result.Result<A, string>

// No "x": where that means yes, an empty cell means no, and here it keeps the stored value.
const yes = /^(1|true|t|yes|y|on|igen|i|igaz|be)$/i
const no = /^(0|false|f|no|n|off|nem|hamis|ki)$/i

export const readFlag: CellReader<boolean> = (text) =>
  yes.test(text) || no.test(text) ? Result.succeed(yes.test(text)) : Result.fail("must be yes or no")

const minutesPer = [
  [/^(m|mins?|minutes?|p|perc)?$/, 1],
  [/^(h|hrs?|hours?|ó|óra)$/, 60],
  [/^(d|days?|nap)$/, 1440],
] as const

export const readMinutes: CellReader<number> = (text) => {
  const [, count, unit = ""] = /^(\d+)(?:[.,]0{1,2})?\s*(\p{L}*)$/u.exec(text.toLowerCase()) ?? []
  const minutes = Number(count) * (minutesPer.find(([pattern]) => pattern.test(unit))?.[1] ?? NaN)
  return minutes >= 1 && minutes <= 1440
    ? Result.succeed(minutes)
    : Result.fail('must be from 1 minute to 24 hours, written like 15, "30 min" or "2 hours"')
}

/** NAV's days are Hungary's, wherever the engine runs. */
export const navZone = "Europe/Budapest"

/** The day in Hungary at an instant, as 2026-01-31. */
export const dayOf = (at: Date): string => DateTime.formatIsoDate(DateTime.makeZonedUnsafe(at, { timeZone: navZone }))

const datePattern =
  /^(\d{1,4})[-./ ]+(\d{1,2})[-./ ]+(\d{1,4})\.?(?:[T ]+(\d{1,2}):(\d{2})(?::(\d{2}(?:\.\d+)?))? ?(Z|[+-]\d{2}:?\d{2})?)?$/
const writeIso = "Write it like 2026-01-31"

/** An instant, and whether a time of day was given. Without an offset it is Budapest time. */
export const readMoment: CellReader<{ readonly at: Date; readonly wholeDay: boolean }> = (text) => {
  const [, a = "", b = "", c = "", hour, minute = "00", second = "00", offset] =
    datePattern.exec(text.replace(/^(\d{4})(\d{2})(\d{2})$/, "$1-$2-$3")) ?? []
  if (a.length !== 4 && c.length !== 4) return Result.fail(`is not a date with a four-digit year. ${writeIso}`)
  if (a.length !== 4 && Number(a) <= 12 && Number(b) <= 12 && Number(a) !== Number(b)) {
    return Result.fail(`"${text}" could be day first or month first. ${writeIso}`)
  }
  const parts = a.length === 4 ? [a, b, c] : Number(b) > 12 ? [c, a, b] : [c, b, a]
  const day = parts.map((part) => part.padStart(2, "0")).join("-")
  const iso = `${day}T${(hour ?? "0").padStart(2, "0")}:${minute}:${second}${offset ?? "Z"}`
  const moment = DateTime.makeZoned(iso, { timeZone: navZone, adjustForTimeZone: offset === undefined })
  if (Option.isNone(moment) || !new Date(day).toJSON()?.startsWith(day)) {
    return Result.fail(`"${text}" is not a day in the calendar`)
  }
  // NAV's schema refuses an earlier instant.
  if (DateTime.toEpochMillis(moment.value) < Date.UTC(2010, 0, 1))
    return Result.fail(`"${text}" must be after 2010-01-01`)
  return Result.succeed({ at: DateTime.toDateUtc(moment.value), wholeDay: hour === undefined })
}
