import { Result } from "effect"
import ICAL from "ical.js"
import { type CalendarDay, dateText, readDate } from "./calendar-rows.ts"
import { parseRule } from "./rrule.ts"
import { dayOf } from "./wall-rule.ts"
import { isWeekend } from "./working-days.ts"
import { DAY } from "./zone.ts"

const YEARS_BACK = 10
const YEARS_AHEAD = 20
const MAX_DAYS = 50_000
const MAX_RULES = 200

/** iCalendar has no mark for a working day, so feeds say it in the title. */
const saysWorking = /(?<!non[- ]?|not a |nem )(\bwork(ing|[- ]?day)|munkanap)/i

type Event = InstanceType<typeof ICAL.Component>

const dayOfTime = (time: unknown) => (time instanceof ICAL.Time ? readDate(time.toString().slice(0, 10)) : undefined)
const daysIn = (event: Event, name: string) =>
  event.getAllProperties(name).flatMap((property) => property.getValues().flatMap((time) => dayOfTime(time) ?? []))

/** The days on which an event begins. Its rule goes through our own limits, since ical.js would follow any for ever. */
const startsOf = (event: Event, start: number, years: { readonly from: number; readonly to: number }) => {
  const starts = new Set([start, ...daysIn(event, "rdate")])
  const recurrence = event.getFirstPropertyValue("rrule")
  if (recurrence instanceof ICAL.Recur) {
    const text = `DTSTART:${dateText(start).replaceAll("-", "")}\nRRULE:${recurrence.toString()}`
    const { next } = Result.getOrThrow(parseRule(text, "UTC")).wallRule
    for (let time = next(years.from - 1); time < years.to; time = next((dayOf(time) + 1) * DAY - 1))
      starts.add(dayOf(time))
  }
  return starts
}

/** ical.js takes "BEGIN:VEVENT " with a space after it for another kind of component, and would find no events. */
const tidyLines = (text: string) =>
  text
    .replaceAll(/(?:\r\n?|\n)[ \t]/g, "")
    .split(/[\r\n]+/)
    .map((line) => line.trimEnd())
    .join("\n")

/** The days of an iCalendar file's whole-day events. Those that recur are followed for some years around `now`. */
export const daysOfIcs = (text: string, weekend: ReadonlyArray<number>, now: number): ReadonlyArray<CalendarDay> => {
  // A download that broke off must not pass for a shorter calendar.
  if (!/^BEGIN:VCALENDAR/i.test(text.trim()) || !/END:VCALENDAR$/i.test(text.trim())) {
    throw new Error("It is not a whole iCalendar file, from BEGIN:VCALENDAR to END:VCALENDAR.")
  }
  const year = new Date(now).getUTCFullYear()
  const years = { from: Date.UTC(year - YEARS_BACK, 0), to: Date.UTC(year + YEARS_AHEAD + 1, 0) }
  const events = ICAL.Component.fromString(tidyLines(text.trim())).getAllSubcomponents("vevent")
  if (events.filter((event) => event.hasProperty("rrule")).length > MAX_RULES) {
    throw new Error(`It has over ${MAX_RULES} events that recur.`)
  }
  // An event with a RECURRENCE-ID takes the place of one occurrence of the event that has its UID.
  const uidOf = (event: Event) => String(event.getFirstPropertyValue("uid"))
  const replaced = new Set(
    events.flatMap((event) => daysIn(event, "recurrence-id").map((day) => `${day} ${uidOf(event)}`)),
  )

  const working = new Map<number, boolean>()
  let counted = 0
  for (const event of events) {
    const { startDate, endDate, summary } = new ICAL.Event(event, { exceptions: [] })
    const isCancelled = String(event.getFirstPropertyValue("status")).toUpperCase() === "CANCELLED"
    const start = dayOfTime(startDate)
    if (isCancelled || start === undefined) continue
    const length = (dayOfTime(endDate) ?? start) - start
    // Some programs write a whole day as the time from one midnight to the next.
    if (!startDate.isDate && (length < 1 || startDate.hour + startDate.minute + endDate.hour + endDate.minute > 0))
      continue
    const title = [summary, ...event.getAllProperties("categories").flatMap((property) => property.getValues())].join()
    const excluded = new Set(daysIn(event, "exdate"))
    for (const first of startsOf(event, start, years)) {
      if (excluded.has(first) || (!event.hasProperty("recurrence-id") && replaced.has(`${first} ${uidOf(event)}`)))
        continue
      for (let day = first; day < first + Math.max(1, length); day++) {
        if (++counted > MAX_DAYS) throw new Error(`Its events cover over ${MAX_DAYS} days.`)
        const isWorked = length <= 1 && isWeekend(weekend, day) && saysWorking.test(title)
        working.set(day, isWorked || working.get(day) === true)
      }
    }
  }
  return [...working].map(([day, isWorked]) => ({ date: dateText(day), working: isWorked }))
}
