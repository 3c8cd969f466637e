import { DateTime, Option } from "effect"
import { memo } from "./memo.ts"

export const SECOND = 1000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR

/** The instant at which a zone's offset from UTC goes from `before` to `after`. */
export interface ClockChange {
  readonly at: number
  readonly before: number
  readonly after: number
}

export interface Zone {
  readonly name: string
  /** What to add to an instant to get the wall-clock time. */
  readonly offsetAt: (instant: number) => number
  /** The first clock change in `(from, to]`. */
  readonly changeIn: (from: number, to: number) => ClockChange | undefined
}

const open = (name: string, zone: DateTime.TimeZone): Zone => {
  // Asking Intl costs microseconds, so it is asked once a day. No zone has changed twice in one.
  const ask = (instant: number) => DateTime.zonedOffset(DateTime.makeZonedUnsafe(instant, { timeZone: zone }))
  const atStartOf = memo(50_000, (day: number) => ask(day * DAY))
  const changeOn = memo(50_000, (day: number): ClockChange | null => {
    const [before, after] = [atStartOf(day), atStartOf(day + 1)]
    if (before === after) return null
    let [early, late] = [day * DAY, (day + 1) * DAY]
    while (late - early > SECOND) {
      const middle = early + Math.floor((late - early) / 2 / SECOND) * SECOND
      if (ask(middle) === before) early = middle
      else late = middle
    }
    return { at: late, before, after }
  })
  return {
    name,
    offsetAt: (instant) => {
      const day = Math.floor(instant / DAY)
      const change = changeOn(day)
      return change !== null && instant >= change.at ? change.after : atStartOf(day)
    },
    changeIn: (from, to) => {
      for (let day = Math.floor(from / DAY); day * DAY < to; day++) {
        const change = changeOn(day)
        if (change !== null && change.at > from && change.at <= to) return change
      }
      return undefined
    },
  }
}

/** The IANA zone of that name, in any letter case, or null. */
export const findZone = memo(2000, (name: string): Zone | null => {
  // Newer runtimes take "+01:00" as a zone and older ones do not; every instance has to agree.
  if (!/^[a-z]/i.test(name)) return null
  const zone = Option.getOrNull(DateTime.zoneMakeNamed(name))
  // Intl also swaps names for their older aliases, which nobody would recognise as their own.
  return zone && open(zone.id.toLowerCase() === name.toLowerCase() ? zone.id : name, zone)
})

/** The zone of a name that has been checked before. */
export const zoneNamed = (name: string): Zone => {
  const zone = findZone(name)
  if (zone === null) throw new RangeError(`This version of Node.js does not know the time zone "${name}".`)
  return zone
}

/** The first instant of the calendar day that holds `instant`. */
export const startOfDay = (zoneName: string, instant: number): number => {
  const zone = zoneNamed(zoneName)
  return firstInstantOf(zone, Math.floor((instant + zone.offsetAt(instant)) / DAY) * DAY)
}

/** The first instant of the calendar day after the one that holds `instant`. */
export const startOfNextDay = (zoneName: string, instant: number): number => {
  const zone = zoneNamed(zoneName)
  return firstInstantOf(zone, (Math.floor((instant + zone.offsetAt(instant)) / DAY) + 1) * DAY)
}

/** When the wall clock first shows `wall`, or jumps over it. */
const firstInstantOf = (zone: Zone, wall: number): number => {
  const change = zone.changeIn(wall - DAY, wall + DAY)
  if (change === undefined) return wall - zone.offsetAt(wall)
  return wall - change.before < change.at ? wall - change.before : Math.max(change.at, wall - change.after)
}
