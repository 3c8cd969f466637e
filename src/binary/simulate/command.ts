import { Array as Arr, Effect, Layer, Option, References } from "effect"
import { Command, Flag } from "effect/cli"
import { FetchHttpClient } from "effect/http"
import * as Database from "../../services/database/database.ts"
import { slotText } from "../../programs/cli/slot-text.ts"
import { type Period, simulate as run, type SimulatedSlot } from "./simulation.ts"
import { CommandFailed, exitAsFailed } from "../../programs/cli/kit/errors.ts"
import { timeFlag } from "../../programs/cli/kit/flags.ts"
import { Host } from "../../programs/cli/kit/host.ts"
import { count, print, progressBar, table } from "../../programs/cli/kit/output.ts"
import { defaultZone, formatTime, parseTime } from "../../programs/cli/kit/time.ts"

/** A longer stretch of one outcome is shown as one line. */
const LONGEST_SHOWN = 7

const parsePeriod = (text: string): Option.Option<Period> => {
  const [from = "", to = "", more] = text.split(/\.\.(?!\.)/)
  return more === undefined ? Option.all({ from: parseTime(from), to: parseTime(to) }) : Option.none()
}

const outage = Flag.String("outage").pipe(
  Flag.withMetavar("FROM..TO"),
  Flag.withDescription("A time in which no engine runs. May be given more than once"),
  Flag.filterMap(parsePeriod, () => "two times joined by .., such as 2027-03-10T08:00..2027-03-12T09:30"),
  Flag.atLeast(0),
)

const periodProblem = (whole: Period, outages: ReadonlyArray<Period>) => {
  if (whole.to <= whole.from) return "--to must be after --from."
  if (whole.from.getTime() < 1) return "--from must be after the start of 1970."
  if (outages.some(({ from, to }) => to <= from)) return "An outage must end after it starts."
  if (outages.some(({ from }) => from < whole.from || from >= whole.to))
    return "An outage must start between --from and --to."
  return outages.some(({ from }, i) => from < (outages[i - 1]?.to ?? from))
    ? "Two outages overlap. Join them."
    : undefined
}

const scheduleText = (slots: Arr.NonEmptyReadonlyArray<SimulatedSlot>) => {
  const [{ schedule, zone }] = slots
  const totals = Object.entries(Arr.groupBy(slots, ({ outcome }): string => outcome))
  // A change of offset starts a new line, so that clock changes stay in sight.
  const offset = ({ slot }: SimulatedSlot) => formatTime(slot, zone).slice(-6)
  const lines = Arr.groupWith(slots, (a, b) => slotText(a) === slotText(b) && offset(a) === offset(b)).flatMap((same) =>
    same.length > LONGEST_SHOWN ? [same] : same.map((slot) => Arr.of(slot)),
  )
  return [
    `${schedule} (${zone}): ${totals.map(([outcome, found]) => `${found.length} ${outcome.replace("_", " ")}`).join(", ")}`,
    table(lines, {
      slot: ([first]) => formatTime(first.slot, zone),
      outcome: (same) =>
        slotText(same[0]) +
        (same.length > 1 ? ` (${same.length} slots, until ${formatTime(Arr.lastNonEmpty(same).slot, zone)})` : ""),
    }),
    "",
  ]
}

export const simulate = Command.make(
  "simulate",
  { from: timeFlag("from", "The start"), to: timeFlag("to", "The end, which is not included"), outage },
  Effect.fnUntraced(function* ({ from, to, ...given }) {
    const outages = given.outage.toSorted((a, b) => a.from.getTime() - b.from.getTime())
    const problem = periodProblem({ from, to }, outages)
    if (problem !== undefined) return yield* new CommandFailed({ message: problem })

    const app = Layer.provide(yield* (yield* Host).configuredApp, FetchHttpClient.layer)
    const url = process.env["DATABASE_URL"]
    const hostDatabase = url ? Database.postgres(url) : undefined
    const { slots, problems } = yield* progressBar.pipe(
      Effect.flatMap((bar) => {
        const onProgress = process.stderr.isTTY ? bar.update : () => Effect.void
        return run(app, { from, to, outages, zone: defaultZone(), hostDatabase, onProgress })
      }),
      Effect.provideService(References.MinimumLogLevel, "Error"),
      Effect.scoped,
    )
    yield* print(
      slots.map(({ schedule, slot, outcome }) => ({ schedule, slot, outcome })),
      () => [
        ...Object.values(Arr.groupBy(slots, ({ schedule }) => ` ${schedule}`)).flatMap(scheduleText),
        slots.length === 0 ? "No schedule has a slot in that time." : `${count(slots.length, "slot")} in all.`,
      ],
    )
    for (const message of problems) yield* Effect.logWarning(`Left out of the simulation: ${message}`)
    return yield* problems.length > 0 ? exitAsFailed : Effect.void
  }),
).pipe(
  Command.withDescription(
    "Show what the configured schedules would do, on a test clock and a throwaway database. No handler runs",
  ),
)
