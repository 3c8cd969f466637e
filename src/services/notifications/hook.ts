import { Effect, Layer } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { insertJobs } from "../queue/enqueue/enqueue.ts"
import { HookKind, Registry } from "../registry.ts"
import { EventKind } from "./hook-upkeep.ts"

/** Hands each occurrence of an event, such as `notification.created`, to the host as a job of this type. */
export const bind = (event: string, type: string): Layer.Layer<never, never, Registry> =>
  Layer.effectDiscard(Registry.use((registry) => registry.add(HookKind, event, type)))

/** Names an event that the app emits. A binding whose name is a slip for it is then refused at start. */
export const declare = (event: string): Layer.Layer<never, never, Registry> =>
  Layer.effectDiscard(Registry.use((registry) => Effect.sync(() => registry.all(EventKind).set(event, true))))

/** This instance's own binding, or else the one that another has published. */
const boundType = Effect.fnUntraced(function* (event: string) {
  const { sql, registry } = yield* Cronqueue
  const own = registry.all(HookKind).get(event)
  return own ?? (yield* sql<{ type: string }>`select type from cronqueue.hook where event = ${event}`)[0]?.type
})

/** Enqueues the bound job for each occurrence, in the open transaction. Does nothing for an unbound event. */
export const emit = Effect.fnUntraced(function* (
  event: string,
  occurrences: ReadonlyArray<{ readonly payload: unknown; readonly tenant?: string | null | undefined }>,
) {
  const type = yield* boundType(event)
  if (type !== undefined) yield* insertJobs(occurrences.map(({ payload, tenant }) => ({ type, payload, tenant })))
})

/** Whether the host has bound a job type to this event, on any instance. */
export const isBound = (event: string): Effect.Effect<boolean, never, Cronqueue> =>
  Effect.map(Effect.orDie(boundType(event)), (type) => type !== undefined)
