import { Effect, type Layer, Schema } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import {
  type Cronqueue,
  type Entry,
  Job,
  type Registry,
  type ScheduleRef,
  Schedules,
  Source,
  type SourceOptions,
} from "../../../src/index.ts"

export const start = "2027-01-11T10:07:00Z"

export const Payload = Schema.Struct({
  note: Schema.optionalKey(Schema.String),
  minutes: Schema.optionalKey(Schema.Finite),
})
export type Work = Entry<typeof Payload.Type>

export type App = Layer.Layer<never, never, Registry | Cronqueue | SqlClient>

/** Day and time in UTC, for short expectations within one month. */
export const short = (time: Date | null | undefined) => time?.toISOString().slice(8, 16).replace("T", " ") ?? null

/** A source that a test edits, and a handler that notes each run and lasts as many minutes as its payload says. */
export const makeWorld = (
  entries: ReadonlyArray<Work>,
  {
    job = {},
    source = {},
  }: {
    job?: { expiry?: "keep" | "drop" | "replace"; switch?: string; keepSuccesses?: number }
    source?: SourceOptions
  } = {},
) => {
  const Task = Job.make("task", { payload: Payload, attempts: { other: 1 }, timeout: "30 days", ...job })
  const world = {
    Task,
    entries: entries as ReadonlyArray<Work> | Effect.Effect<never, unknown>,
    reads: 0,
    failing: false,
    failingTenant: undefined as string | undefined,
    runs: [] as Array<{
      slot: string | null
      from: string | null
      tenant: string | null
      note: string | undefined
      trigger: string | null
      by: string | null
      scheduleId: number | null
    }>,
    slots: () => world.runs.map(({ slot }) => slot),
    handler: Task.toLayer(({ note, minutes }, run) =>
      Effect.gen(function* () {
        const { tenant, trigger, triggeredBy: by, scheduleId } = run
        world.runs.push({
          slot: short(run.scheduledFor),
          from: short(run.window?.from),
          tenant,
          note,
          trigger,
          by,
          scheduleId,
        })
        if (minutes !== undefined) yield* Effect.sleep(minutes * 60_000)
        if (world.failing || tenant === world.failingTenant) yield* Effect.die(new Error("The printer is on fire"))
      }),
    ),
    source: Source.make(
      "work",
      Task,
      Effect.suspend((): Effect.Effect<ReadonlyArray<Work>, unknown> => {
        world.reads++
        return Effect.isEffect(world.entries) ? world.entries : Effect.succeed(world.entries)
      }),
      source,
    ),
  }
  return world
}

/** A schedule's ledger, oldest first, as `11 10:15 ran` or `11 10:30 missed x3`. */
export const ledgerOf = (ref: ScheduleRef) =>
  Effect.map(Schedules.ledger(ref, { limit: 1000 }), (entries) =>
    entries
      .toReversed()
      .map(
        ({ from, outcome, slots, backfilled }) =>
          `${short(from)} ${backfilled ? "backfilled" : outcome}${slots > 1 ? ` x${slots}` : ""}`,
      ),
  )

export const reasonsOf = (ref: ScheduleRef) =>
  Effect.map(Schedules.why(ref), ({ reasons }) => reasons.map(({ code }) => code))
