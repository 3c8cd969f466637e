import { Array as Arr, Result } from "effect"
import type { InvalidTiming } from "./invalid-timing.ts"
import { memo } from "./memo.ts"
import { loadRRuleLibrary } from "./rrule-library.cjs"
import { badRule, type Part, PERIODS, readRuleText, type RuleText } from "./rrule-text.ts"
import { dayOf, dayRule, type TimesOn, type WallRule } from "./wall-rule.ts"
import { DAY, HOUR, MINUTE, SECOND, zoneNamed } from "./zone.ts"

// The library works on a wall clock that never changes, and slots.ts applies the zone, as it does for cron. It is asked
// for a rule's days and its times of day apart, so that the cost follows the days and not the slots.

const MOST_IN_A_DAY = 1440
/** BYSETPOS chooses among all the times of a period, so there the library has to list them all. */
const MOST_IN_A_DAY_TO_CHOOSE_FROM = 4
/** The library is asked once for each way in which a rule's steps can fall within a day. */
const MOST_KINDS_OF_DAY = 1000
const LONGEST_INTERVAL = 10 * PERIODS.YEARLY
/** A rule with no slot for this many days has none to come. 29 February falls on a given weekday every 28 or 40 years. */
const LONGEST_GAP_DAYS = 41 * 366
const DAYS_AT_ONCE = 366

const dayParts = ["BYMONTH", "BYWEEKNO", "BYYEARDAY", "BYMONTHDAY", "BYDAY", "WKST"] as const
const timeParts = ["BYHOUR", "BYMINUTE", "BYSECOND"] as const
const unitOf = { BYHOUR: HOUR, BYMINUTE: MINUTE, BYSECOND: SECOND }

const stepOf = ({ frequency, parts }: RuleText) => PERIODS[frequency] * Number(parts.INTERVAL?.[0] ?? 1)
const isWithinDays = ({ frequency }: RuleText) => PERIODS[frequency] < DAY
const choosesAcrossDays = (rule: RuleText) => rule.parts.BYSETPOS !== undefined && PERIODS[rule.frequency] > DAY

/** Gives the library's times in `[from, to)` for a rule that has only some of the parts. */
const expand = (rule: RuleText, frequency: string, names: ReadonlyArray<Part>, start: number, strict = false) => {
  const parts = names.flatMap((name) => (rule.parts[name] ? [`;${name}=${rule.parts[name].join()}`] : []))
  const stamp = new Date(start).toISOString().replaceAll(/[-:]|\.000/g, "")
  const { RRuleTemporal } = loadRRuleLibrary()
  const made = new RRuleTemporal({ rruleString: `DTSTART:${stamp}\nRRULE:FREQ=${frequency}${parts.join("")}`, strict })
  return (from: number, to: number) =>
    made.between(new Date(from), new Date(to - 1), true).map((time) => time.epochMilliseconds)
}

const everyPart: ReadonlyArray<Part> = ["INTERVAL", ...dayParts, ...timeParts, "BYSETPOS"]

/** The rule's times of day on each day, before DTSTART, COUNT, UNTIL and the listed dates are applied. */
const patternOf = (rule: RuleText): TimesOn => {
  const { frequency, start } = rule
  const startDay = dayOf(start)
  const days = choosesAcrossDays(rule)
    ? expand(rule, frequency, everyPart, start)
    : isWithinDays(rule)
      ? expand(rule, "DAILY", dayParts, startDay * DAY)
      : expand(rule, frequency, ["INTERVAL", ...dayParts], startDay * DAY)
  const stretch = memo(200, (index: number) => {
    const from = (startDay + index * DAYS_AT_ONCE) * DAY
    return Arr.groupBy(days(from, from + DAYS_AT_ONCE * DAY), (time) => String(dayOf(time)))
  })
  const foundOn = (day: number) => stretch(Math.floor((day - startDay) / DAYS_AT_ONCE))[day]
  if (choosesAcrossDays(rule)) return (day) => foundOn(day)?.map((time) => time - day * DAY) ?? []

  // Days on which the rule's steps fall alike have the same times. To get a whole such day, the rule is started earlier.
  const step = isWithinDays(rule) ? stepOf(rule) : DAY
  const timesAfter = memo(MOST_KINDS_OF_DAY, (sinceStep: number) =>
    (isWithinDays(rule)
      ? expand(rule, frequency, ["INTERVAL", ...timeParts, "BYSETPOS"], -sinceStep - step)
      : expand(rule, "DAILY", [...timeParts, "BYSETPOS"], -sinceStep - step))(0, DAY),
  )
  return (day) => (foundOn(day) === undefined ? [] : timesAfter((((day * DAY - start) % step) + step) % step))
}

/** Gives the rule's last time, where it has been reached by a day. COUNT is only counted as far as it is asked. */
const endOf = (rule: RuleText, pattern: TimesOn) => {
  let [day, left, end] = [dayOf(rule.start), Number(rule.parts.COUNT?.[0] ?? 0), rule.until]
  return (byDay: number) => {
    for (; left > 0 && day <= byDay; day++) {
      const times =
        day === dayOf(rule.start) ? pattern(day).filter((time) => day * DAY + time >= rule.start) : pattern(day)
      const last = times[left - 1]
      if (last !== undefined) end = day * DAY + last
      left -= times.length
    }
    return end
  }
}

const wallRuleOf = (rule: RuleText): WallRule => {
  const pattern = patternOf(rule)
  const endBy = endOf(rule, pattern)
  const added = Arr.groupBy(rule.added, (time) => String(dayOf(time)))
  const excluded = Arr.groupBy(rule.excluded, ({ from }) => String(dayOf(from)))
  const [firstDay, lastAddedDay] = [
    dayOf(Math.min(rule.start, ...rule.added)),
    dayOf(Math.max(-Infinity, ...rule.added)),
  ]

  const timesOn: TimesOn = (day) => {
    const [midnight, end] = [day * DAY, endBy(day)]
    const times = day < dayOf(rule.start) || midnight > end ? [] : pattern(day)
    if (midnight >= rule.start && midnight + DAY <= end && !added[day] && !excluded[day]) return times
    const within = times.map((time) => midnight + time).filter((time) => time >= rule.start && time <= end)
    return [...new Set([...within, ...(added[day] ?? [])])]
      .filter((time) => !excluded[day]?.some(({ from, to }) => time >= from && time <= to))
      .map((time) => time - midnight)
      .toSorted((a, b) => a - b)
  }
  const dayFrom = memo(500, (from: number) => {
    const horizon = Math.max(from, dayOf(rule.start)) + LONGEST_GAP_DAYS
    const mayHaveMore = (day: number) => day <= lastAddedDay || (day < horizon && day * DAY <= endBy(day))
    for (let day = Math.max(from, firstDay); mayHaveMore(day); day++) if (timesOn(day).length > 0) return day
    return Infinity
  })
  // As in cron, a rule that runs at least hourly all day is a rhythm, and any other names times of day.
  return dayRule(timesOn, dayFrom, stepOf(rule) > HOUR || rule.parts.BYHOUR !== undefined)
}

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b))

const tooMuchWork = (rule: RuleText): string | undefined => {
  const step = stepOf(rule)
  if (step > LONGEST_INTERVAL) return "its INTERVAL is longer than 10 years."
  if (isWithinDays(rule) && step / greatestDivisor(step, DAY) > MOST_KINDS_OF_DAY) {
    return `its times of day do not repeat within ${MOST_KINDS_OF_DAY} days. Choose a rounder INTERVAL, or use every.`
  }
  const inADay = timeParts
    .filter((part) => unitOf[part] < PERIODS[rule.frequency])
    .reduce((count, part) => count * (rule.parts[part]?.length ?? 1), Math.ceil(DAY / step))
  if (inADay > MOST_IN_A_DAY) {
    return `it has ${inADay} times a day to go through, and a rule may have ${MOST_IN_A_DAY}. For a quick rhythm, use every.`
  }
  return choosesAcrossDays(rule) && inADay > MOST_IN_A_DAY_TO_CHOOSE_FROM
    ? `with BYSETPOS it may have ${MOST_IN_A_DAY_TO_CHOOSE_FROM} times a day to choose from, and it has ${inADay}.`
    : undefined
}

export interface ParsedRule extends RuleText {
  readonly wallRule: WallRule
}

const parse = memo(20_000, (zoneAndText: string): Result.Result<ParsedRule, InvalidTiming> => {
  const text = zoneAndText.slice(zoneAndText.indexOf(" ") + 1)
  return Result.flatMap(readRuleText(text, zoneNamed(zoneAndText.slice(0, -text.length - 1))), (rule) => {
    const shown = /^RRULE:(.*)/im.exec(text)?.[1] ?? text
    const excess = tooMuchWork(rule)
    if (excess !== undefined) return badRule(shown, excess)
    // In its strict mode the library refuses the combinations of parts that RFC 5545 forbids.
    const allowed = Result.try(() => expand(rule, rule.frequency, everyPart, rule.start, true))
    if (Result.isFailure(allowed)) return badRule(shown, `${String(allowed.failure).replace(/^\w*Error: /, "")}.`)
    const wallRule = wallRuleOf(rule)
    if (wallRule.next(Math.min(rule.start, ...rule.added) - 1) < Infinity) return Result.succeed({ ...rule, wallRule })
    const cause =
      rule.until < rule.start
        ? "its UNTIL is before its DTSTART"
        : `no time ${rule.until < Infinity ? "up to its UNTIL" : "in 40 years"} fits all its parts`
    return badRule(shown, `it never fires, because ${cause}.`)
  })
})

/** Reads a rule that `tidyRule` gave. It is in `zone` unless its DTSTART names another. */
export const parseRule = (text: string, zone: string) => parse(`${zone} ${text}`)
