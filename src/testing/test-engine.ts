import { Clock, Context, type Duration, Effect, Layer, Scheduler } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { TestClock } from "effect/testing"
import type { InvalidSetting, PassFailed } from "../domain/errors.ts"
import type { ActorName } from "../programs/actors/supervise.ts"
import { assemble, type StartError } from "../programs/assemble.ts"
import { type PassSummary, tick as pass, type TickOptions } from "../programs/tick.ts"
import type { Cronqueue } from "../services/cronqueue.ts"
import { embedded } from "../services/database/embedded.ts"
import * as Migrations from "../services/database/migrations.ts"
import { engine as engineSchema } from "../services/schema/engine.ts"
import { Faking } from "../services/handler.ts"
import type { Registry } from "../services/registry.ts"
import { type EngineOptions, Simulation } from "../services/settings.ts"
import { makeKit, SetTime, TestKit } from "./kit.ts"
import { replaceDatabaseClock } from "./simulated-time.ts"

/** How a simulated engine is set up. History is kept for ever unless `retention` says otherwise. */
export interface TestEngineOptions<FakesNeed = never> extends EngineOptions {
  /** The time at which the test begins. Default 2026-01-05T00:00:00Z, a Monday. */
  readonly start?: Date | string | undefined
  /** Default: a new embedded database in memory. Its clock is replaced, so never give it one that you keep. */
  readonly database?: Layer.Layer<SqlClient, unknown> | undefined
  /** Handlers that run in place of the app's own. */
  readonly fakes?: Layer.Layer<never, never, FakesNeed> | undefined
  /** Every job succeeds at once, and no handler runs. */
  readonly dryRun?: boolean | undefined
  /** Jobs run only during `TestEngine.tick`. */
  readonly manual?: boolean | undefined
  /** How many workers run the app. They share its services. Default 1. */
  readonly instances?: number | undefined
  /** Renew leases and poll as production does. A test then costs by the simulated minute rather than by the job. */
  readonly polls?: boolean | undefined
}

/** A pool's own timers must not be simulated, even where the test runner has provided a TestClock. */
const realTime = Layer.mergeAll(
  Layer.succeed(Clock.Clock, Context.get(Context.empty(), Clock.Clock)),
  Layer.succeed(Scheduler.Scheduler, Context.get(Context.empty(), Scheduler.Scheduler)),
)

const millisOf = (time: Date | string) => {
  const millis = new Date(time).getTime()
  return Number.isNaN(millis)
    ? Effect.die(new RangeError(`"${String(time)}" is not a time. Write it as 2026-01-05T09:00:00Z.`))
    : Effect.succeed(millis)
}

const simulatedTime = (start: Date | string) =>
  Layer.effect(
    SetTime,
    Effect.gen(function* () {
      yield* Migrations.run(engineSchema)
      const setTime = yield* replaceDatabaseClock(yield* SqlClient, yield* TestClock.testClockWith(Effect.succeed))
      yield* setTime(yield* millisOf(start))
      return setTime
    }),
  ).pipe(Layer.provideMerge(Layer.fresh(TestClock.layer())))

/**
 * The real engine, on a throwaway database and a TestClock. It also provides that database's `SqlClient`,
 * to the app and to the test, and whatever the app provides.
 */
export const layer = <A, E, R, FakesNeed = never>(
  app: Layer.Layer<A, E, R>,
  options: TestEngineOptions<FakesNeed> = {},
): Layer.Layer<
  A | TestKit | Cronqueue | SqlClient,
  E | StartError,
  Exclude<R | Exclude<FakesNeed, A>, Registry | Cronqueue | SqlClient>
> => {
  const { start = "2026-01-05T00:00:00Z", polls = false, dryRun = false, manual = false, instances = 1 } = options
  const fakes = Layer.provide(options.fakes ?? Layer.empty, Layer.succeed(Faking, true))
  const engineOptions = { name: "test", retention: "36500 days", ...options } satisfies EngineOptions
  const simulated = Layer.effect(TestKit, makeKit(manual ? 0 : instances)).pipe(
    Layer.provideMerge(assemble(Layer.provideMerge(fakes, app), engineOptions, manual ? "manual" : "serve")),
    Layer.provideMerge(simulatedTime(start)),
    Layer.provideMerge(Layer.succeed(Simulation, { polls, dryRun })),
    Layer.provideMerge(Layer.provide(Layer.orDie(options.database ?? embedded()), realTime)),
  )
  // The compiler cannot see that several exclusions from a generic type make one.
  return simulated as Layer.Layer<A | TestKit | Cronqueue | SqlClient, E | StartError>
}

type Control<A = void, E = never> = Effect.Effect<A, E, TestKit>

/** Lets the engine do all that it can without time moving. */
export const settle: Control = TestKit.use((kit) => kit.settle)

/** Re-reads the sources, moves time from timer to timer, and returns when the engine is idle. */
export const advance = (duration: Duration.Input): Control => TestKit.use((kit) => kit.advance(duration))

/** `advance`, to an instant. Time never moves back. */
export const advanceTo = (time: Date | string): Control =>
  TestKit.use((kit) => Effect.flatMap(millisOf(time), kit.advanceTo))

/** Shuts the engine down as SIGTERM does. Time moves for as long as the grace period takes. */
export const stop: Control = TestKit.use((kit) => kit.stop)

/** Starts the engine again after `stop`. */
export const start: Control = TestKit.use((kit) => kit.start)

/** Shuts the engine down, and starts it again this much later. */
export const outage = (duration: Duration.Input): Control => TestKit.use((kit) => kit.outage(duration))

/** Kills every instance, or one, as SIGKILL does: nothing is stored or given back. Then starts it again. */
export const crash = (
  options: { readonly downFor?: Duration.Input | undefined; readonly instance?: number | undefined } = {},
): Control => TestKit.use((kit) => kit.crash(options.instance, options.downFor ?? 0))

/** Kills one actor in every instance. Its supervisor restarts it once time moves. */
export const killActor = (name: ActorName): Control => TestKit.use((kit) => kit.killActor(name))

/** Runs an Effect that waits on the engine or the clock, such as `await`, and moves time for as long as it takes. */
export const run = <A, E>(effect: Effect.Effect<A, E, Cronqueue>): Control<A, E> =>
  TestKit.use((kit) => kit.run(effect))

/** Runs one pass to its end. */
export const tick = (options?: TickOptions): Control<PassSummary, PassFailed | InvalidSetting> => run(pass(options))
