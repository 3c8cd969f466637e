import { Duration, Effect } from "effect"
import { resolve } from "node:path"
import { readTextFile } from "../../cli.ts"
import { Calendar, type CalendarDay } from "../../index.ts"
import type { CalendarConfig } from "./config/schema.ts"
import { readAddress, readEntries } from "./source.ts"
import { type Surroundings, targetOf } from "./target.ts"

const maxMegabytes = 8

/** A calendar of cronqueue.yaml. The days that it lists itself hold whatever its query, file or program gives. */
export const externalCalendar = (name: string, config: CalendarConfig, surroundings: Surroundings) => {
  const { daysOff = [], workingDays = [], weekend, sql, ics, command, url, everySeconds, timeoutSeconds } = config
  const listed = [...daysOff, ...workingDays.map((date) => ({ date, working: true }))]
  // Holidays change seldom, and a public feed should not be asked every minute.
  const isFeed = ics !== undefined && /^https?:/i.test(ics)
  const options = {
    weekend,
    overrides: listed,
    every: Duration.seconds(everySeconds ?? (isFeed ? 3600 : 60)),
    timeout: timeoutSeconds === undefined ? undefined : Duration.seconds(timeoutSeconds),
    revision: JSON.stringify({ sql, ics, command, url }),
  }
  if (sql !== undefined) return Calendar.sql(name, sql, options)
  if (isFeed) return Calendar.ics(name, readAddress({ url: ics }), options)
  if (ics !== undefined)
    return Calendar.ics(name, readTextFile(resolve(surroundings.folder, ics), maxMegabytes), options)
  if (command === undefined && url === undefined) return Calendar.make(name, listed, { ...options, overrides: [] })
  // Each row is checked when the calendar is read.
  const rows = Effect.map(readEntries(targetOf(config, surroundings)), (found) => found as Iterable<CalendarDay>)
  return Calendar.make(name, rows, options)
}
