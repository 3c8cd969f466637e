import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { DuplicateName, InvalidSetting, SchemaMismatch } from "../domain/errors.ts"
import { policyWarnings } from "../domain/policy-warnings.ts"
import { checkPolicy } from "../domain/setting-checks.ts"
import { makeBus } from "../services/bus.ts"
import { Cronqueue, type EngineParts } from "../services/cronqueue.ts"
import { engineClient, requireWorkable } from "../services/database/engine-client.ts"
import { AutoMigrate, ensure } from "../services/database/migrations.ts"
import { pgliteOf } from "../services/database/pglite.ts"
import { skipIfOnlyReading } from "../services/database/read-only.ts"
import { mistypedEvents, publishHooks } from "../services/notifications/hook-upkeep.ts"
import { publishTypes } from "../services/queue/claim/job-types.ts"
import { Registrations, Registry } from "../services/registry.ts"
import { engine as engineSchema } from "../services/schema/engine.ts"
import { type EngineOptions, makeSettings } from "../services/settings.ts"

/** What can keep an engine from starting. */
export type StartError = SqlError | SchemaMismatch | InvalidSetting | DuplicateName

/** An engine around an app: it gives what the app gives, and needs a database and whatever else the app needs. */
export type EngineLayer<A, E, R> = Layer.Layer<
  A | Cronqueue,
  E | StartError,
  Exclude<R, Registry | Cronqueue> | SqlClient
>

const makeParts = Effect.fnUntraced(function* (options: EngineOptions, mode: EngineParts["mode"], client?: SqlClient) {
  const settings = yield* makeSettings(options)
  const host = yield* SqlClient
  const sql = client ?? (yield* engineClient(host))
  if (mode === "serve") yield* requireWorkable(sql)
  yield* Effect.provideService(ensure(engineSchema), SqlClient, sql)
  return {
    sql,
    bus: yield* makeBus,
    settings,
    registry: new Registrations(),
    embedded: pgliteOf(host) !== undefined,
    mode,
  }
})

const seal = Effect.gen(function* () {
  const { registry } = yield* Cronqueue
  registry.seal(yield* Effect.context<never>())
  const [fault] = [
    ...registry.duplicates,
    ...[...registry.types.values()].flatMap((type) => checkPolicy(type) ?? []),
    ...mistypedEvents(registry),
  ]
  if (fault !== undefined) return yield* fault
  for (const warning of [...registry.types.values()].flatMap(policyWarnings)) yield* Effect.logWarning(warning)
  yield* skipIfOnlyReading(Effect.andThen(publishTypes, publishHooks("starting")))
})

/** Migrates, builds the app, and publishes its types. Starts nothing. `client` is an `engineClient`, if there is one yet. */
export const assemble = <A, E, R>(
  app: Layer.Layer<A, E, R>,
  options: EngineOptions,
  mode: EngineParts["mode"],
  client?: SqlClient,
): EngineLayer<A, E, R> => {
  const registry = Layer.effect(
    Registry,
    Effect.map(Cronqueue, (engine) => engine.registry),
  )
  const assembled = Layer.effectDiscard(seal).pipe(
    Layer.provideMerge(Layer.provide(app, registry)),
    Layer.provideMerge(Layer.effect(Cronqueue, makeParts(options, mode, client))),
    Layer.provide(Layer.succeed(AutoMigrate, options.migrate ?? true)),
  )
  // The compiler cannot see that two exclusions from a generic type make one.
  return assembled as EngineLayer<A, E, R>
}
