import { Effect, Formatter, type Layer } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidSetting } from "../../domain/errors.ts"
import {
  CALENDAR_PREFIX,
  type CalendarDay,
  dateText,
  readCalendar,
  WEEKDAY_NAMES,
} from "../../domain/schedules/calendar-rows.ts"
import { isWeekend, packDays, unpackDays, USUAL_WEEKEND } from "../../domain/schedules/working-days.ts"
import { Cronqueue } from "../cronqueue.ts"
import type { Registry } from "../registry.ts"
import { readCalendars } from "./calendar-store.ts"
import { type CalendarOptions, register } from "./declare-source.ts"
import type { CalendarInfo } from "./views.ts"

const weekendOf = (name: string, { weekend }: CalendarOptions) => {
  const days = weekend?.map((day) => WEEKDAY_NAMES.indexOf(day)) ?? USUAL_WEEKEND
  if (!days.includes(-1) && new Set(days).size < 7) return days
  const problem = `must name up to six of ${WEEKDAY_NAMES.join(", ")}.`
  throw new InvalidSetting({ setting: `The weekend of the calendar "${name}"`, problem })
}

/**
 * Names a calendar of working days, for the `calendar` of schedules. Its days are the usual week, with the days off and
 * the extra working days that are listed. It is read as a source is: a change moves the schedules' next slots, and a
 * read that fails, or that has a bad row, changes nothing.
 */
export const make = <E = never, R = never>(
  name: string,
  days: ReadonlyArray<CalendarDay> | Effect.Effect<Iterable<CalendarDay>, E, R>,
  options: CalendarOptions = {},
): Layer.Layer<never, never, Registry | R> => {
  const { every, timeout, overrides = [] } = options
  const weekend = weekendOf(name, options)
  const revision = Formatter.formatJson([options.revision, weekend, overrides])
  return register(`${CALENDAR_PREFIX}${name}`, days, { every, timeout, revision, scope: "global" }, undefined, {
    name,
    read: (rows) => Effect.map(Effect.fromResult(readCalendar(rows, overrides, weekend)), packDays),
  })
}

/** A calendar whose days are the rows of a query on the engine's database, with the columns `date` and `working`. */
export const sql = (
  name: string,
  query: string,
  options: CalendarOptions = {},
): Layer.Layer<never, never, Registry | Cronqueue> =>
  make(
    name,
    Cronqueue.use((engine) => engine.sql.unsafe<Exclude<CalendarDay, string>>(query)),
    { revision: query, ...options },
  )

/**
 * A calendar from the text of an iCalendar (.ics) file. Each whole-day event is a day off, unless it falls on the
 * weekend and its title says that it is a working day.
 */
export const ics = <E = never, R = never>(
  name: string,
  text: string | Effect.Effect<string, E, R>,
  options: CalendarOptions = {},
): Layer.Layer<never, never, Registry | R> => {
  const weekend = weekendOf(name, options)
  const days = Effect.gen(function* () {
    const content = typeof text === "string" ? text : yield* text
    const time = yield* Effect.clockWith((clock) => clock.currentTimeMillis)
    const { daysOfIcs } = yield* Effect.promise(() => import("../../domain/schedules/calendar-ics.ts"))
    return yield* Effect.try({ try: () => daysOfIcs(content, weekend, time), catch: (error) => error })
  })
  return make(name, days, { revision: typeof text === "string" ? text : undefined, ...options })
}

/** Every calendar that has been read. `Source.list` says how its last read went, under the name `calendar:NAME`. */
export const list: Effect.Effect<ReadonlyArray<CalendarInfo>, SqlError, Cronqueue> = Effect.map(readCalendars, (all) =>
  [...all].map(([name, days]) => {
    const { weekend, exceptions } = unpackDays(days)
    return {
      name,
      weekend: WEEKDAY_NAMES.filter((_, day) => weekend.includes(day)),
      daysOff: [...exceptions].filter((day) => !isWeekend(weekend, day)).map(dateText),
      workingDays: [...exceptions].filter((day) => isWeekend(weekend, day)).map(dateText),
    }
  }),
)
