import { catalog, useText } from "./catalog.ts"

const SECOND = 1000
export const MINUTE = 60 * SECOND
const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR

const units = [
  ["day", DAY],
  ["hour", HOUR],
  ["minute", MINUTE],
  ["second", SECOND],
] as const

type Instant = string | number
type UnitNames = Record<(typeof units)[number][0], string>

function formats(tag: string, short: UnitNames) {
  const dates = (options: Intl.DateTimeFormatOptions) => {
    const format = new Intl.DateTimeFormat(tag, options)
    return (at: Instant) => format.format(new Date(at))
  }
  const numbers = (options: Intl.NumberFormatOptions) => {
    const format = new Intl.NumberFormat(tag, options)
    return (value: number) => format.format(value)
  }
  const relative = new Intl.RelativeTimeFormat(tag, { style: "long" })
  const justNow = new Intl.RelativeTimeFormat(tag, { numeric: "auto" }).format(0, "second")
  /** An exact decimal never passes through a float. */
  const decimals = (options: Intl.NumberFormatOptions) => {
    const format = new Intl.NumberFormat(tag, { maximumFractionDigits: 10, ...options })
    return (decimal: string) => format.format(decimal as Intl.StringNumericLiteral)
  }
  const number = numbers({ maximumFractionDigits: 1 })
  const unitOf = (ms: number) => units.find(([, size]) => Math.abs(ms) >= size) ?? units[3]

  return {
    number,
    compact: numbers({ notation: "compact", maximumFractionDigits: 1 }),
    percent: numbers({ style: "percent", maximumFractionDigits: 2 }),
    quantity: decimals({}),
    amount: decimals({ minimumFractionDigits: 2, trailingZeroDisplay: "stripIfInteger" }),
    average: decimals({ minimumFractionDigits: 6 }),
    clock: dates({ hour: "2-digit", minute: "2-digit" }),
    clockWithSeconds: dates({ timeStyle: "medium" }),
    day: dates({ month: "short", day: "numeric" }),
    dayAndClock: dates({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }),
    /** A date with no time of day, which no zone may shift. */
    calendarDate: dates({ dateStyle: "medium", timeZone: "UTC" }),
    moment: dates({ dateStyle: "medium", timeStyle: "medium" }),
    momentWithZone: dates({ dateStyle: "full", timeStyle: "long" }),
    relative: (at: Instant, now: number) => {
      const ms = new Date(at).getTime() - now
      const [unit, size] = unitOf(ms)
      return Math.abs(ms) < 2 * SECOND ? justNow : relative.format(Math.trunc(ms / size), unit)
    },
    duration: (ms: number) => {
      const [unit, size] = unitOf(ms)
      return ms < SECOND ? `${Math.round(Math.max(0, ms))} ms` : `${number(ms / size)} ${short[unit]}`
    },
  }
}

// British English has the 24-hour clock that cron expressions use.
const formatters = catalog(
  formats("en-GB", { day: "d", hour: "h", minute: "min", second: "s" }),
  formats("hu", { day: "nap", hour: "óra", minute: "perc", second: "mp" }),
)

export type Format = typeof formatters.en
export const useFormat = (): Format => useText(formatters)

export const millisBetween = (from: Instant, to: Instant) => new Date(to).getTime() - new Date(from).getTime()
