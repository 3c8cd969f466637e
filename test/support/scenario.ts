import { describe } from "@effect/vitest"
import { Effect, Layer, Schedule } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Cronqueue, Registry } from "../../src/index.ts"
import { TestEngine, type TestEngineOptions, type TestKit } from "../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "./databases.ts"

export const start = new Date("2026-01-05T00:00:00Z")

/** Whole seconds since the simulated start. */
export const secondsAt = (time: Date) => (time.getTime() - start.getTime()) / 1000

export const times = <A>(count: number, make: (index: number) => A) =>
  Array.from({ length: count }, (_, index) => make(index))

/** For tests in real time: waits until a condition holds. */
export const until = <E, R>(condition: Effect.Effect<boolean, E, R>) =>
  Effect.repeat(condition, { until: (met) => met, schedule: Schedule.spaced("20 millis") })

/** `anyDatabase`, on which scenarios run the engine as it ships: it fetches ahead, gathers outcomes, renews and polls. */
export const asShipped: Layer.Layer<SqlClient> = Layer.suspend(() => anyDatabase)

/** Lets a long time pass, after which nothing more should happen. Polls cost by the minute, so with them it is shorter. */
export const waitLong = (database: Layer.Layer<SqlClient>) =>
  TestEngine.advance(database === asShipped ? "4 minutes" : "1 day")

/** `describeOnBoth`, and once more with the engine as it ships. For the queue's own suites. */
export const describeCore = (name: string, tests: (database: Layer.Layer<SqlClient>) => void): void => {
  describeOnBoth(name, tests)
  describe(`${name} (as it ships)`, () => tests(asShipped))
}

/** Gives a function that runs a test's body against an app, on this database. */
export const scenarioOn =
  (database: Layer.Layer<SqlClient>) =>
  <A>(
    app: Layer.Layer<A, unknown, Registry | Cronqueue | SqlClient>,
    body: () => Generator<Effect.Effect<unknown, unknown, NoInfer<A> | TestKit | Cronqueue | SqlClient>, void, never>,
    options: TestEngineOptions<Registry | Cronqueue> = {},
  ) =>
    Effect.provide(
      Effect.gen(body),
      TestEngine.layer(app, { database, start, polls: database === asShipped, ...options }),
    )
