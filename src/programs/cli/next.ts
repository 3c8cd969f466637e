import { Clock, Effect, Option } from "effect"
import { Argument, Command } from "effect/cli"
import { nextSlots, parseTiming } from "../../domain/schedules/timing.ts"
import { timingInWords } from "../../domain/schedules/words.ts"
import { CommandFailed } from "./kit/errors.ts"
import { numberFlag, optional, textFlag } from "./kit/flags.ts"
import { print } from "./kit/output.ts"
import { defaultZone, expectedTime, formatTime, parseTime } from "./kit/time.ts"

export const next = Command.make(
  "next",
  {
    expression: Argument.String("expression").pipe(
      Argument.withDescription('Five cron fields in quotes, such as "30 7 * * MON-FRI", or a name such as @daily'),
    ),
    zone: optional(textFlag("zone", "An IANA zone. Default: CRONQUEUE_ZONE, or Europe/Budapest")),
    after: optional(
      textFlag("after", "Start after this time, which is in the zone unless it has an offset. Default: now"),
    ),
    count: optional(numberFlag("count", "How many slots. Default: 5", 1, 100_000)),
  },
  Effect.fnUntraced(function* ({ expression, zone = defaultZone(), after, count = 5 }) {
    const timing = yield* Effect.fromResult(parseTiming({ cron: expression, zone }))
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
    ])
  }),
).pipe(Command.withDescription("Show the next slots of a cron expression, and say it in words. Opens no database"))
