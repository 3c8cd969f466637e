import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { CALENDAR_PREFIX, readCalendar, WEEKDAY_NAMES } from "../../domain/schedules/calendar-rows.ts"
import { packDays } from "../../domain/schedules/working-days.ts"
import { suggest } from "../../domain/suggest.ts"
import type { CalendarInfo } from "../http/api/schedules.ts"
import { CommandFailed } from "./kit/errors.ts"
import { textArgument } from "./kit/flags.ts"
import { print, table } from "./kit/output.ts"
import { seededApi } from "./named-schedule.ts"

const named = (name: string, all: ReadonlyArray<CalendarInfo>) => {
  const found = all.find((calendar) => calendar.name === name)
  if (found !== undefined) return Effect.succeed(found)
  const names = all.map((calendar) => calendar.name)
  const hint = names.length > 0 ? suggest(name, names) : "Add one under calendars: in cronqueue.yaml."
  return Effect.fail(new CommandFailed({ message: `No calendar named "${name}" has been read. ${hint}` }))
}

const rowsOf = ({ daysOff, workingDays }: CalendarInfo) =>
  [
    ...daysOff.map((date) => ({ date, working: false })),
    ...workingDays.map((date) => ({ date, working: true })),
  ].toSorted((a, b) => a.date.localeCompare(b.date))

/** A calendar's packed days. Its source is read first where that is allowed, since people try out what they just edited. */
export const freshDays = Effect.fnUntraced(function* (name: string) {
  const api = yield* seededApi
  yield* Effect.catchTag(
    api.refresh({ params: { name: `${CALENDAR_PREFIX}${name}` } }),
    ["Forbidden", "NotFound"],
    () => Effect.void,
  )
  const calendar = yield* named(name, yield* api.calendars())
  const weekend = calendar.weekend.map((day) => WEEKDAY_NAMES.indexOf(day))
  return packDays(yield* Effect.orDie(Effect.fromResult(readCalendar(rowsOf(calendar), [], weekend))))
})

export const calendars = Command.make(
  "calendars",
  { name: textArgument("calendar", "List this one's days").pipe(Argument.withDefault(undefined)) },
  Effect.fnUntraced(function* ({ name }) {
    const all = yield* (yield* seededApi).calendars()
    if (name !== undefined) {
      const calendar = yield* named(name, all)
      return yield* print(calendar, () =>
        table(
          rowsOf(calendar),
          { date: (row) => row.date, is: (row) => (row.working ? "a working day" : "a day off") },
          "It has only the usual week.",
        ),
      )
    }
    return yield* print(all, () =>
      table(
        all,
        {
          name: (row) => row.name,
          weekend: (row) => row.weekend.join(", "),
          "days off": (row) => row.daysOff.length,
          "extra working days": (row) => row.workingDays.length,
          "last listed": (row) => rowsOf(row).at(-1)?.date,
        },
        "No calendars. Add one under calendars: in cronqueue.yaml.",
      ),
    )
  }),
).pipe(Command.withDescription("List the calendars of working days, or one's days"))
