import { Context, Data, Duration, Effect, Layer, Scope, Stream } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { Connection } from "effect/sql/SqlConnection"
import { TestClock } from "effect/testing"
import type { DatabaseUnreachable } from "../../domain/errors.ts"
import type { SlotOutcome } from "../../domain/schedules/plan.ts"
import { countSlots, nextSlots } from "../../domain/schedules/timing.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import { MaintenanceKind, StepKind } from "../../services/host-step.ts"
import * as Groups from "../../services/people/groups.ts"
import { publishTypes } from "../../services/queue/claim/job-types.ts"
import * as Job from "../../services/queue/job.ts"
import { Registry } from "../../services/registry.ts"
import { scheduleFindings } from "../../services/schedules/findings.ts"
import { listRows } from "../../services/schedules/read-source.ts"
import { SourceKind } from "../../services/schedules/registered-source.ts"
import * as Schedules from "../../services/schedules/schedules.ts"
import type { ScheduleInfo } from "../../services/schedules/views.ts"
import { TestEngine } from "../../testing/index.ts"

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
  /** Where sources' queries go. The throwaway database has none of the host's tables. */
  readonly hostDatabase?: Layer.Layer<SqlClient, DatabaseUnreachable> | undefined
  readonly onProgress: (done: number, total: number) => Effect.Effect<void>
}

export interface SimulatedSlot {
  readonly schedule: string
  readonly slot: Date
  readonly outcome: SlotOutcome
  readonly lateSeconds: number | null
  readonly zone: string
}

class TooManySlots extends Data.TaggedError("TooManySlots")<{ readonly slots: number }> {
  override get message() {
    return `That time holds ${this.slots} slots, and a simulation may have ${MAX_SLOTS}. Choose a shorter one.`
  }
}

/** Sends an Effect's queries, through whatever service it makes them, to the host's database, and lets none write. */
const onHostDatabase = Effect.fnUntraced(function* <A, E>(
  effect: Effect.Effect<A, E>,
  throwaway: SqlClient,
  hostDatabase: Layer.Layer<SqlClient, DatabaseUnreachable>,
) {
  // Opened by the first query, since a command or an address needs no database.
  const opened = yield* Effect.gen(function* () {
    const connection = yield* Context.get(yield* Effect.orDie(Layer.build(hostDatabase)), SqlClient).reserve
    return yield* Effect.as(connection.executeUnprepared("begin read only", [], undefined), connection)
  }).pipe(Scope.provide(yield* Effect.scope), Effect.cached)
  const connection: Connection = {
    execute: (...args) => Effect.flatMap(opened, (host) => host.execute(...args)),
    executeRaw: (...args) => Effect.flatMap(opened, (host) => host.executeRaw(...args)),
    executeValues: (...args) => Effect.flatMap(opened, (host) => host.executeValues(...args)),
    executeValuesUnprepared: (...args) => Effect.flatMap(opened, (host) => host.executeValuesUnprepared(...args)),
    executeUnprepared: (...args) => Effect.flatMap(opened, (host) => host.executeUnprepared(...args)),
    executeStream: (...args) => Stream.unwrap(Effect.map(opened, (host) => host.executeStream(...args))),
  }
  return yield* Effect.provideService(effect, throwaway.transactionService, [connection, 0])
}, Effect.scoped)

/** Each source is read once, as it is today, and the host's own steps do not run. */
const frozen = (hostDatabase: Simulation["hostDatabase"]) =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const { registry, sql } = yield* Cronqueue
      const clock = yield* TestClock.testClockWith(Effect.succeed)
      registry.all(StepKind).clear()
      registry.all(MaintenanceKind).clear()
      const sources = registry.all(SourceKind)
      for (const [name, source] of sources) {
        const list = hostDatabase === undefined ? source.list : onHostDatabase(source.list, sql, hostDatabase)
        // The test clock stands still while a program or an address hangs.
        const inRealTime = clock.withLive(listRows({ ...source, list }))
        sources.set(name, { ...source, isConstant: true, list: yield* Effect.cached(inRealTime) })
      }
    }),
  )

/** The throwaway database knows no group, and who is in one makes no difference to its slots. */
const anyGroup = Groups.layer(() => Effect.succeed(["member"]))

/** A type that is handled elsewhere gets a handler here, or its first job would overlap every later slot. */
const handleAll = Effect.fnUntraced(function* (types: ReadonlyArray<string>) {
  const { registry } = yield* Cronqueue
  const unhandled = new Set(types.filter((type) => !registry.handlers.has(type)))
  if (unhandled.size === 0) return
  yield* TestEngine.stop
  for (const type of unhandled) {
    const job = Job.make(type)
    yield* Effect.provideService(Effect.scoped(Layer.build(job.toLayer(() => Effect.void))), Registry, registry)
    if (!registry.types.has(type)) registry.types.set(type, job)
  }
  yield* publishTypes
  yield* TestEngine.start
})

const slotsOf = Effect.fnUntraced(function* ({ id, name, timing }: ScheduleInfo, to: Date) {
  const ledger = yield* Schedules.ledger(id, { limit: MAX_SLOTS, before: to })
  return ledger.flatMap(({ from, slots, outcome, lateSeconds }) =>
    [from.getTime(), ...nextSlots(timing, from.getTime(), slots - 1, to.getTime() - 1)].map((slot): SimulatedSlot => ({
      schedule: name,
      slot: new Date(slot),
      outcome,
      lateSeconds,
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
  yield* handleAll(schedules.map(({ type }) => type))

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
    TestEngine.layer(Layer.provideMerge(Layer.merge(frozen(simulation.hostDatabase), anyGroup), app), {
      start: new Date(simulation.from.getTime() - 1),
      zone: simulation.zone,
      dryRun: true,
      retention: "36500 days",
    }),
  )
