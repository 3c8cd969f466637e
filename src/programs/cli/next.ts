import { Clock, Effect, Option } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { nextSlots, parseTiming, withCalendarDays } from "../../domain/schedules/timing.ts"
import { timingInWords } from "../../domain/schedules/words.ts"
import { ON_DAY_OFF } from "../../domain/schedules/working-days.ts"
import { CommandFailed } from "./kit/errors.ts"
import { numberFlag, optional, textFlag } from "./kit/flags.ts"
import { print } from "./kit/output.ts"
import { defaultZone, expectedTime, formatTime, parseTime } from "./kit/time.ts"

/** Loaded only when it is needed, so that a plain expression is answered without the API's code. */
const daysOfCalendar = (name: string) =>
  Effect.flatMap(
    Effect.promise(() => import("./calendars.ts")),
    ({ freshDays }) => freshDays(name),
  )

export const next = Command.make(
  "next",
  {
    expression: Argument.String("expression").pipe(
      Argument.withDescription(
        'Five cron fields in quotes, such as "30 7 * * MON-FRI", a name such as @daily, or an RFC 5545 rule with its DTSTART',
      ),
    ),
    zone: optional(textFlag("zone", "An IANA zone. Default: CRONQUEUE_ZONE, or Europe/Budapest")),
    after: optional(
      textFlag("after", "Start after this time, which is in the zone unless it has an offset. Default: now"),
    ),
    count: optional(numberFlag("count", "How many slots. Default: 5", 1, 100_000)),
    from: optional(textFlag("from", "No slot comes before this time")),
    until: optional(textFlag("until", "No slot comes after this time, or after this whole day")),
    calendar: optional(textFlag("calendar", "A calendar of working days, which is read through the database")),
    onDayOff: optional(
      Flag.Literals("on-day-off", ON_DAY_OFF).pipe(
        Flag.withDescription("What a slot on a day off does. Default: skip"),
      ),
    ),
    workingDay: optional(numberFlag("working-day", "Only this working day of each month; -1 is the last", -31, 31)),
  },
  Effect.fnUntraced(function* ({ expression, zone = defaultZone(), after, count = 5, ...more }) {
    const rhythm = /DTSTART|RRULE|FREQ=/i.test(expression) ? { rrule: expression } : { cron: expression }
    const parsed = yield* Effect.fromResult(parseTiming({ ...rhythm, zone, ...more }))
    const timing = parsed.calendar ? withCalendarDays(parsed, yield* daysOfCalendar(parsed.calendar.name)) : parsed
    const start =
      after === undefined
        ? yield* Clock.currentTimeMillis
        : Option.getOrUndefined(parseTime(after, timing.zone))?.getTime()
    if (start === undefined) {
      return yield* new CommandFailed({ message: `Invalid --after ${JSON.stringify(after)}: write ${expectedTime}.` })
    }
    const slots = nextSlots(timing, start, count, Date.UTC(9999, 0)).map((slot) => new Date(slot))
    const weekday = new Intl.DateTimeFormat("en", { weekday: "short", timeZone: timing.zone })
    return yield* print(slots, () => [
      `${timingInWords(timing)} (${timing.zone})`,
      ...slots.map((slot) => `${weekday.format(slot)} ${formatTime(slot, timing.zone)}`),
      ...(slots.length < count ? ["It has no later slot."] : []),
    ])
  }),
).pipe(
  Command.withDescription(
    "Show the next slots of a cron expression or a rule, and say it in words. Opens no database, unless for --calendar",
  ),
)
