import { DateTime, Option } from "effect"

const timePattern =
  /^(\d{4})[-./] ?(\d{1,2})[-./] ?(\d{1,2})\.?(?:[T ] *(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,](\d+))?)?)? *(Z|UTC|GMT|[+-]\d{2}(?::?\d{2})?)?$/i

/** What `parseTime` accepts, for error messages. */
export const expectedTime = "a time with the year first, such as 2027-03-14T09:00:00Z or 2027-03-14 09:00"

/**
 * Reads a time with the year first; one without an offset is in `zone`. `Date.parse` would guess at 01/02/2027,
 * roll 30 February into March, and use the machine's zone.
 */
export const parseTime = (text: string, zone: string): Option.Option<Date> => {
  const match = timePattern.exec(text.trim())
  if (match === null) return Option.none()
  const [, year, month, day, hour, minute, second, fraction = "", offset] = match
  const pad = (part = "0") => part.padStart(2, "0")
  const clock = `${year}-${pad(month)}-${pad(day)}T${pad(hour)}:${pad(minute)}:${pad(second)}`
  const asUtc = new Date(`${clock}.${fraction.padEnd(3, "0").slice(0, 3)}Z`)
  if (asUtc.toJSON()?.startsWith(clock) !== true) return Option.none()
  if (offset !== undefined && /^[a-z]/i.test(offset)) return Option.some(asUtc)
  const timeZone = offset === undefined ? zone : `${offset.slice(0, 3)}:${offset.length > 3 ? offset.slice(-2) : "00"}`
  return Option.map(DateTime.makeZoned(asUtc, { timeZone, adjustForTimeZone: true }), DateTime.toDateUtc)
}
