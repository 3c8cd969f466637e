import { Data, Duration, Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SlotOutcome } from "../domain/schedules/plan.ts"
import { countSlots, nextSlots } from "../domain/schedules/timing.ts"
import type { Cronqueue } from "../services/cronqueue.ts"
import { MaintenanceKind, StepKind } from "../services/host-step.ts"
import { Registry } from "../services/registry.ts"
import { scheduleFindings } from "../services/schedules/findings.ts"
import { SourceKind } from "../services/schedules/registered-source.ts"
import * as Schedules from "../services/schedules/schedules.ts"
import { TestEngine } from "../testing/index.ts"

const MAX_SLOTS = 100_000
const PROGRESS_STEPS = 20

/** From `from` up to, and not including, `to`. */
export interface Period {
  readonly from: Date
  readonly to: Date
}

export interface Simulation extends Period {
  readonly outages: ReadonlyArray<Period>
  readonly zone: string
  /** Where SQL sources are read. The throwaway database has none of the host's tables. */
  readonly hostDatabase?: Layer.Layer<SqlClient, unknown> | undefined
  readonly onProgress: (done: number, total: number) => Effect.Effect<void>
}

export interface SimulatedSlot {
  readonly schedule: string
  readonly slot: Date
  readonly outcome: SlotOutcome
  readonly zone: string
}

export class TooManySlots extends Data.TaggedError("TooManySlots")<{ readonly slots: number }> {
  override get message() {
    return `That time holds ${this.slots} slots, and a simulation may have ${MAX_SLOTS}. Choose a shorter one.`
  }
}

/** Each source is read once, as it is today, and the host's own steps do not run. */
const frozen = (hostDatabase: Simulation["hostDatabase"]) =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const registry = yield* Registry
      registry.all(StepKind).clear()
      registry.all(MaintenanceKind).clear()
      const sources = registry.all(SourceKind)
      for (const [name, source] of sources) {
        const { query } = source
        const list =
          query === undefined || hostDatabase === undefined
            ? source.list
            : Effect.provide(
                SqlClient.use((sql) => sql.unsafe(query)),
                hostDatabase,
              )
        sources.set(name, { ...source, isConstant: true, list: yield* Effect.cached(list) })
      }
    }),
  )

const slotsOf = Effect.fnUntraced(function* ({ id, name, timing }: Schedules.Info, to: Date) {
  const ledger = yield* Schedules.ledger(id, { limit: MAX_SLOTS, before: to })
  return ledger.flatMap(({ from, slots, outcome }) =>
    [from.getTime(), ...nextSlots(timing, from.getTime(), slots - 1, to.getTime() - 1)].map((slot): SimulatedSlot => ({
      schedule: name,
      slot: new Date(slot),
      outcome,
      zone: timing.zone,
    })),
  )
})

const play = Effect.fnUntraced(function* ({ from, to, outages, onProgress }: Simulation) {
  // Each stop is a millisecond early, so that a slot at the very start of a period belongs to that period.
  const [start, end] = [from.getTime() - 1, to.getTime() - 1]
  yield* TestEngine.settle
  const schedules = yield* Schedules.list()
  const slotsUntil = (time: number) => schedules.reduce((sum, { timing }) => sum + countSlots(timing, start, time), 0)
  const total = slotsUntil(end)
  if (total > MAX_SLOTS) return yield* new TooManySlots({ slots: total })

  let time = start
  const runUntil = Effect.fnUntraced(function* (until: number) {
    while (time < until) {
      time = Math.min(until, time + Math.ceil((end - start) / PROGRESS_STEPS))
      yield* TestEngine.advanceTo(new Date(time))
      yield* onProgress(slotsUntil(time), total)
    }
  })
  for (const outage of outages) {
    yield* runUntil(outage.from.getTime() - 1)
    yield* TestEngine.outage(Duration.millis(outage.to.getTime() - 1 - time))
    yield* TestEngine.settle
    time = outage.to.getTime() - 1
  }
  yield* runUntil(end)

  const slots = (yield* Effect.forEach(schedules, (schedule) => slotsOf(schedule, to))).flat()
  return {
    slots: slots.toSorted((a, b) => a.slot.getTime() - b.slot.getTime()),
    problems: (yield* scheduleFindings).problems.map(({ message }) => message),
  }
})

/**
 * Runs the real engine over an app's schedules, on a test clock and a throwaway database, and says what became of
 * each slot. No handler runs: every job succeeds at once. Outages must be in order and apart.
 */
export const simulate = <E, R>(app: Layer.Layer<never, E, R | Registry | Cronqueue>, simulation: Simulation) =>
  Effect.provide(
    play(simulation),
    TestEngine.layer(Layer.provideMerge(frozen(simulation.hostDatabase), app), {
      start: new Date(simulation.from.getTime() - 1),
      zone: simulation.zone,
      dryRun: true,
      retention: "36500 days",
    }),
  )
