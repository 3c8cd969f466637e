import { DAY, HOUR } from "./zone.ts"

/** The times that a timing picks on a wall clock that never changes, written as if they were UTC. */
export interface WallRule {
  /** The first time after `wall`. */
  readonly next: (wall: number) => number
  /** How many times lie in `(from, to]`. */
  readonly count: (from: number, to: number) => number
  /** The shortest distance between two times from `wall` on. */
  readonly smallestGap: (wall: number) => number
  /**
   * A fixed rule names times of day, so each runs once even when a clock change skips or repeats it.
   * Any other is a rhythm, and follows the wall clock wherever it goes.
   */
  readonly fixed: boolean
}

// A Monday's midnight, so that intervals of whole weeks start with the week.
const ORIGIN = 4 * DAY

export const intervalRule = (length: number): WallRule => {
  const index = (wall: number) => Math.floor((wall - ORIGIN) / length)
  return {
    next: (wall) => ORIGIN + (index(wall) + 1) * length,
    count: (from, to) => index(to) - index(from),
    smallestGap: () => length,
    fixed: length > HOUR,
  }
}

/** The day of a wall time, counted from 1970. */
export const dayOf = (wall: number) => Math.floor(wall / DAY)

/** The times of a day, as milliseconds since its midnight and in order. */
export type TimesOn = (day: number) => ReadonlyArray<number>

const countUpTo = (times: ReadonlyArray<number>, timeOfDay: number) => {
  let [low, high] = [0, times.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if ((times[middle] ?? Infinity) <= timeOfDay) low = middle + 1
    else high = middle
  }
  return low
}

const GAPS_SAMPLED = 3000

/** The smallest gap among a rule's next few thousand times, for rules whose gaps follow no short cycle. */
export const sampledGap = (next: WallRule["next"], wall: number) => {
  let gap = Infinity
  for (let time = next(wall), seen = 0; time < wall + 30 * 366 * DAY && seen < GAPS_SAMPLED; seen++) {
    const following = next(time)
    gap = Math.min(gap, following - time)
    time = following
  }
  return gap
}

/** A rule that goes by days. `dayFrom` gives the first day that has a time, on or after a day, or Infinity. */
export const dayRule = (timesOn: TimesOn, dayFrom: (day: number) => number, fixed: boolean): WallRule => {
  const next = (wall: number) => {
    const today = dayOf(wall)
    const times = dayFrom(today) === today ? timesOn(today) : []
    const later = times[countUpTo(times, wall - today * DAY)]
    if (later !== undefined) return today * DAY + later
    const day = dayFrom(today + 1)
    return day === Infinity ? Infinity : day * DAY + (timesOn(day)[0] ?? 0)
  }
  return {
    fixed,
    next,
    count: (from, to) => {
      let count = 0
      for (let day = dayFrom(dayOf(from)); day * DAY <= to; day = dayFrom(day + 1)) {
        count += countUpTo(timesOn(day), to - day * DAY) - countUpTo(timesOn(day), from - day * DAY)
      }
      return count
    },
    smallestGap: (wall) => sampledGap(next, wall),
  }
}
