import { Effect, Option } from "effect"
import { Argument, Command, Prompt } from "effect/cli"
import { isBackfillUnfinished } from "../../domain/schedules/plan.ts"
import { type Backfill, SchedulesApi } from "../http/api/schedules.ts"
import { CommandFailed, exitAsFailed } from "./kit/errors.ts"
import { idArgument, timeFlag, toggleFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, isAttended, print, printable, progressBar, table } from "./kit/output.ts"
import { open, schedule } from "./named-schedule.ts"

const watching = toggleFlag("watch", "Follow it with a progress bar, and exit 1 if a slot fails or it is cancelled")

export const backfillsText = (found: ReadonlyArray<Backfill>) =>
  table(
    found,
    {
      backfill: (row) => row.id,
      state: (row) => row.state,
      from: (row) => row.from,
      to: (row) => row.to,
      done: (row) => `${row.done} of ${row.slots}`,
      failed: (row) => row.failed,
      "left out": (row) => row.leftOut,
      by: (row) => row.requestedBy,
    },
    "It has no backfill.",
  )

const leftOutText = (leftOut: number) =>
  leftOut === 0
    ? []
    : [`Left out, having succeeded or being under way: ${count(leftOut, "slot")}. --rerun runs them too.`]

const followToEnd = Effect.fnUntraced(function* (start: Backfill) {
  const bar = yield* progressBar
  // Holding the embedded database would keep out the passes that do the work, so there each look lets go of it.
  if (process.env["DATABASE_URL"]) yield* apiClient(SchedulesApi)
  const look = Effect.flatMap(apiClient(SchedulesApi), (api) => api.backfills({ params: { id: start.scheduleId } }))
  let latest = start
  while (isBackfillUnfinished(latest)) {
    yield* bar.update(
      latest.done,
      latest.slots,
      `${latest.failed} failed${latest.state === "paused" ? ", paused" : ""}`,
    )
    yield* Effect.sleep("500 millis")
    const found = (yield* Effect.scoped(look)).find(({ id }) => id === start.id)
    if (found === undefined) return yield* new CommandFailed({ message: `Backfill ${start.id} is no longer listed.` })
    latest = found
  }
  return latest
}, Effect.scoped)

const watch = Effect.fnUntraced(function* (start: Backfill) {
  const ended = yield* followToEnd(start)
  yield* print(ended, () => backfillsText([ended]))
  if (ended.failed > 0 || ended.state === "cancelled") yield* exitAsFailed
})

export const backfill = Command.make(
  "backfill",
  {
    schedule,
    from: timeFlag("from", "The start of the range"),
    to: timeFlag("to", "Its end, which is included"),
    rerun: toggleFlag("rerun", "Run the slots that have succeeded too"),
    dryRun: toggleFlag("dry-run", "Only count the slots"),
    yes: toggleFlag("yes", "At a terminal, start without asking"),
    watching,
  },
  Effect.fnUntraced(function* ({ from, to, rerun, ...given }) {
    const range = { from, to, rerun }
    if (given.dryRun || (!given.yes && (yield* isAttended))) {
      const { name, counted } = yield* Effect.scoped(
        Effect.gen(function* () {
          const { api, name, params } = yield* open(given.schedule)
          return { name, counted: yield* api.countBackfill({ params, query: range }) }
        }),
      )
      const lines = [`${count(counted.slots, "slot")} of ${name} would run.`, ...leftOutText(counted.leftOut)]
      yield* print(counted, () => lines)
      if (given.dryRun || counted.slots === 0) return
      if (!(yield* Prompt.Confirm({ message: printable(`Start the backfill of ${name}?`) }))) return yield* exitAsFailed
    }
    const { name, made } = yield* Effect.scoped(
      Effect.gen(function* () {
        const { api, name, params } = yield* open(given.schedule)
        return { name, made: yield* api.backfill({ params, payload: range }) }
      }),
    )
    if (given.watching) return yield* watch(made)
    if (made.slots === 0)
      return yield* print(made, () => [`No slot of ${name} will run.`, ...leftOutText(made.leftOut)])
    return yield* print(made, () => [
      `${count(made.slots, "slot")} of ${name} will run, one at a time and in order.`,
      ...leftOutText(made.leftOut),
      ...(made.state === "paused"
        ? [`A pause or a switch holds it for now: cronqueue schedules why ${made.scheduleId}`]
        : []),
      `Follow it: cronqueue schedules backfills ${made.scheduleId} --watch`,
      `Cancel it: cronqueue schedules cancel-backfill ${made.scheduleId} ${made.id}`,
    ])
  }),
).pipe(Command.withDescription("Run a range of past slots, in order"))

export const backfills = Command.make(
  "backfills",
  { schedule, watching: toggleFlag("watch", "Follow the newest, and exit 1 if a slot fails or it is cancelled") },
  Effect.fnUntraced(function* (given) {
    const found = yield* Effect.scoped(
      Effect.flatMap(open(given.schedule), ({ api, params }) => api.backfills({ params })),
    )
    yield* given.watching && found[0] ? watch(found[0]) : print(found, () => backfillsText(found))
  }),
).pipe(Command.withDescription("Show how far a schedule's backfills have come"))

export const cancelBackfill = Command.make(
  "cancel-backfill",
  { schedule, id: Argument.optional(idArgument("The backfill's id. Default: all that are unfinished")) },
  Effect.fnUntraced(function* (given) {
    const { api, name, params } = yield* open(given.schedule)
    const ids = Option.isSome(given.id)
      ? [given.id.value]
      : (yield* api.backfills({ params })).filter(isBackfillUnfinished).map(({ id }) => id)
    // Newest first, or cancelling one would let the next one start.
    const stopped = yield* Effect.forEach(ids, (backfillId) =>
      api.cancelBackfill({ params: { ...params, backfillId } }),
    )
    yield* print(stopped, () => (stopped.length === 0 ? `${name} has no unfinished backfill.` : backfillsText(stopped)))
  }),
).pipe(Command.withDescription("Stop a backfill, and cancel its unfinished jobs"))
