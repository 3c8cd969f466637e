import { Effect, Layer, Stream } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { type EngineEvent, isEngineEvent } from "../domain/events.ts"
import { Cronqueue } from "../services/cronqueue.ts"
import { engineClient } from "../services/database/engine-client.ts"
import { Precedence } from "../services/handler.ts"
import type { EngineOptions } from "../services/settings.ts"
import { assemble, type EngineLayer, type StartError } from "./assemble.ts"
import { serve } from "./serve.ts"
import { openClaimPool } from "./worker/connections.ts"

/**
 * Runs an app's handlers, sources and steps for as long as the Layer lives.
 * It builds the app first, starts last and stops first, so a handler's services outlive its runs.
 */
export const layer = <A, E, R>(app: Layer.Layer<A, E, R>, options: EngineOptions = {}): EngineLayer<A, E, R> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const sql = yield* SqlClient.use(engineClient)
      const claimPool = yield* openClaimPool(sql)
      return Layer.provideMerge(Layer.effectDiscard(serve(claimPool)), assemble(app, options, "serve", sql))
    }),
  )

/** Like `layer`, but jobs run only during `Engine.tick`. */
export const manual = <A, E, R>(app: Layer.Layer<A, E, R>, options: EngineOptions = {}): EngineLayer<A, E, R> =>
  assemble(app, options, "manual")

/** `client`, with options. */
export const clientWith = (options: EngineOptions): Layer.Layer<Cronqueue, StartError, SqlClient> =>
  assemble(Layer.empty, options, "client")

/** Enqueues and administers. It runs nothing, and needs no handlers. */
export const client: Layer.Layer<Cronqueue, StartError, SqlClient> = clientWith({})

/** This instance's events from now on. A subscriber that falls behind misses some, and slows nothing. */
export const events: Stream.Stream<EngineEvent, never, Cronqueue> = Stream.unwrap(
  Effect.map(Cronqueue, ({ bus }) => Stream.filter(bus.stream, isEngineEvent)),
)

/** Whether this instance has a handler for a type. With `fallback: false`, a fallback handler does not count. */
export const handles = (
  type: string,
  options?: { readonly fallback?: boolean | undefined },
): Effect.Effect<boolean, never, Cronqueue> =>
  Effect.map(Cronqueue, ({ registry }) => {
    const handler = registry.handlers.get(type)
    return handler !== undefined && (options?.fallback !== false || handler.precedence !== Precedence.fallback)
  })
