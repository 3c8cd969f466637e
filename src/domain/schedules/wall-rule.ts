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
