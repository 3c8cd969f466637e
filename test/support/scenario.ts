import { Effect, type Layer } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Cronqueue, Registry } from "../../src/index.ts"
import { TestEngine, type TestEngineOptions, type TestKit } from "../../src/testing/index.ts"

export const start = new Date("2026-01-05T00:00:00Z")

/** Whole seconds since the simulated start. */
export const secondsAt = (time: Date) => (time.getTime() - start.getTime()) / 1000

/** Gives a function that runs a test's body against an app, on this database. */
export const scenarioOn =
  (database: Layer.Layer<SqlClient>) =>
  <A>(
    app: Layer.Layer<A, unknown, Registry | Cronqueue | SqlClient>,
    body: () => Generator<Effect.Effect<unknown, unknown, NoInfer<A> | TestKit | Cronqueue | SqlClient>, void, never>,
    options: TestEngineOptions<Registry | Cronqueue> = {},
  ) =>
    Effect.provide(Effect.gen(body), TestEngine.layer(app, { database, start, ...options }))
