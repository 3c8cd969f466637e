import { memo } from "./memo.ts"
import { dayOf, dayRule, sampledGap, type WallRule } from "./wall-rule.ts"
import { DAY } from "./zone.ts"

export const ON_DAY_OFF = ["skip", "before", "after"] as const
export type OnDayOff = (typeof ON_DAY_OFF)[number]

/** Days are counted from 1970. An exception is a weekday that is off, or a day of the weekend that is worked. */
export interface WorkingDays {
  /** 0 is Sunday. */
  readonly weekend: ReadonlyArray<number>
  readonly exceptions: ReadonlySet<number>
}

export const USUAL_WEEKEND = [0, 6]

export const isWeekend = (weekend: ReadonlyArray<number>, day: number) => weekend.includes((((day + 4) % 7) + 7) % 7)
const isWorking = ({ weekend, exceptions }: WorkingDays, day: number) => isWeekend(weekend, day) === exceptions.has(day)

/**
 * A calendar as short text: its weekend, and then the distance from each exception to the next. Each timing carries its
 * own copy, so that slots can be worked out with no database, and the ledger keeps the calendar that its slots had.
 */
export const packDays = ({ weekend, exceptions }: WorkingDays): string => {
  const days = [...exceptions].toSorted((a, b) => a - b)
  const distances = days.map((day, i) => (day - (days[i - 1] ?? 0)).toString(36))
  return [[...new Set(weekend)].toSorted((a, b) => a - b).join(""), ...distances].join(".")
}

export const unpackDays = memo(200, (packed: string): WorkingDays => {
  const [weekend = "", ...distances] = packed.split(".")
  let day = 0
  return {
    weekend: Array.from(weekend, Number),
    exceptions: new Set(distances.map((distance) => (day += Number.parseInt(distance, 36)))),
  }
})

/** How a timing uses its calendar. With `workingDay`, only that working day of each month has slots. */
export interface CalendarUse {
  readonly days: string
  readonly onDayOff: OnDayOff
  readonly workingDay?: number
}

const daysFrom = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, i) => first + i)

const monthOf = (day: number) => {
  const date = new Date(day * DAY)
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()]
  return daysFrom(dayOf(Date.UTC(year, month, 1)), dayOf(Date.UTC(year, month + 1, 0)))
}

/** A day, with the days off whose slots move to it. */
const gatheredOn = (calendar: WorkingDays, onDayOff: OnDayOff, day: number) => {
  const direction = onDayOff === "after" ? -1 : 1
  const days = [day]
  for (let other = day + direction; !isWorking(calendar, other); other += direction) days.push(other)
  return days
}

/** Past its last exception a calendar repeats, so what has not come within this many days never will. */
const SEARCH_DAYS = 41 * 366
const horizonOf = ({ exceptions }: WorkingDays, day: number) => Math.max(day, ...exceptions) + SEARCH_DAYS

const onlyOn = (rule: WallRule, calendar: WorkingDays, isAllowed: (day: number) => boolean): WallRule => {
  const dayFrom = memo(2000, (from: number) => {
    if (isAllowed(from)) return from
    const horizon = horizonOf(calendar, from)
    for (let day = from; day < horizon; day = dayOf(rule.next((day + 1) * DAY - 1))) if (isAllowed(day)) return day
    return Infinity
  })
  const next = (wall: number) => {
    const time = rule.next(wall)
    const day = time === Infinity ? Infinity : dayFrom(dayOf(time))
    return day === dayOf(time) ? time : day === Infinity ? Infinity : rule.next(day * DAY - 1)
  }
  return {
    fixed: rule.fixed,
    next,
    count: (from, to) => {
      let count = 0
      for (let time = next(from); time <= to;) {
        const endOfDay = (dayOf(time) + 1) * DAY - 1
        count += 1 + rule.count(time, Math.min(to, endOfDay))
        time = next(endOfDay)
      }
      return count
    },
    smallestGap: (wall) => sampledGap(next, wall),
  }
}

/** Slots keep their time of day as they move, and those that meet become one. */
const moved = (rule: WallRule, calendar: WorkingDays, onDayOff: OnDayOff): WallRule => {
  const timesOn = memo(2000, (day: number) => {
    const times = new Set<number>()
    for (const source of isWorking(calendar, day) ? gatheredOn(calendar, onDayOff, day) : []) {
      const midnight = source * DAY
      for (let time = rule.next(midnight - 1); time < midnight + DAY; time = rule.next(time)) times.add(time - midnight)
    }
    return [...times].toSorted((a, b) => a - b)
  })
  const workingDayAt = (day: number, direction: number) => {
    while (!isWorking(calendar, day)) day += direction
    return day
  }
  const dayFrom = memo(2000, (from: number) => {
    const day = workingDayAt(from, 1)
    const time = rule.next(Math.min(...gatheredOn(calendar, onDayOff, day)) * DAY - 1)
    return time === Infinity ? Infinity : workingDayAt(dayOf(time), onDayOff === "after" ? 1 : -1)
  })
  return dayRule(timesOn, dayFrom, rule.fixed)
}

export const onWorkingDays = (rule: WallRule, { days, onDayOff, workingDay }: CalendarUse): WallRule => {
  const calendar = unpackDays(days)
  if (workingDay !== undefined) {
    const chosenIn = memo(2000, (firstOfMonth: number) => {
      const working = monthOf(firstOfMonth).filter((day) => isWorking(calendar, day))
      return working.at(workingDay > 0 ? workingDay - 1 : workingDay) ?? null
    })
    return onlyOn(rule, calendar, (day) => chosenIn(day - new Date(day * DAY).getUTCDate() + 1) === day)
  }
  return onDayOff === "skip"
    ? onlyOn(rule, calendar, (day) => isWorking(calendar, day))
    : moved(rule, calendar, onDayOff)
}

/**
 * An edited calendar, with the days that placed the slot of `firedDay` left as they were. Otherwise an edit could move
 * a slot that has fired to a later day, where it would fire again.
 */
export const keepingFiredDay = (old: CalendarUse, editedDays: string, firedDay: number): string => {
  const { onDayOff, workingDay } = old
  if (old.days === editedDays || (workingDay === undefined && onDayOff === "skip")) return editedDays
  const [before, edited] = [unpackDays(old.days), unpackDays(editedDays)]
  const exceptions = new Set(edited.exceptions)
  for (const day of workingDay === undefined ? gatheredOn(before, onDayOff, firedDay) : monthOf(firedDay)) {
    if (isWorking(before, day) === isWeekend(edited.weekend, day)) exceptions.add(day)
    else exceptions.delete(day)
  }
  return packDays({ weekend: edited.weekend, exceptions })
}
