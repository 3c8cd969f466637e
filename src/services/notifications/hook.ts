import { Effect, Layer } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { insertJobs } from "../queue/enqueue/enqueue.ts"
import { HookKind, Registry } from "../registry.ts"

/** Hands each occurrence of an event, such as `notification.created`, to the host as a job of this type. */
export const bind = (event: string, type: string): Layer.Layer<never, never, Registry> =>
  Layer.effectDiscard(Registry.use((registry) => registry.add(HookKind, event, type)))

/** Enqueues the bound job for each occurrence, in the open transaction. Does nothing for an unbound event. */
export const emit = Effect.fnUntraced(function* (
  event: string,
  occurrences: ReadonlyArray<{ readonly payload: unknown; readonly tenant?: string | null | undefined }>,
) {
  const type = (yield* Cronqueue).registry.all(HookKind).get(event)
  if (type !== undefined) yield* insertJobs(occurrences.map(({ payload, tenant }) => ({ type, payload, tenant })))
})

/** Whether the host has bound a job type to this event. */
export const isBound = (event: string): Effect.Effect<boolean, never, Cronqueue> =>
  Cronqueue.useSync(({ registry }) => registry.all(HookKind).has(event))
