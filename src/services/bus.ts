import { randomUUID } from "node:crypto"
import { Effect, PubSub, type Scope, Stream } from "effect"
import type { BusEvent, EventTag } from "../domain/events.ts"

/** A subscriber that falls this far behind makes the streams miss events, and stalls no one. */
const backlog = 8192

export interface Bus {
  /** Tells this instance's own notifications from the others'. */
  readonly origin: string
  readonly publish: (event: BusEvent) => Effect.Effect<void>
  readonly publishUnsafe: (event: BusEvent) => void
  /** Calls back at once for each event with one of the tags: how an actor's mailbox is filled. */
  readonly watch: <Tag extends EventTag>(
    tags: ReadonlyArray<Tag>,
    onEvent: (event: Extract<BusEvent, { _tag: Tag }>) => void,
  ) => Effect.Effect<void, never, Scope.Scope>
  readonly stream: Stream.Stream<BusEvent>
  /** Events about single runs are built only when someone would see them. */
  readonly isObserved: (tag: EventTag) => boolean
}

export const makeBus: Effect.Effect<Bus, never, Scope.Scope> = Effect.gen(function* () {
  const pubsub = yield* Effect.acquireRelease(PubSub.dropping<BusEvent>(backlog), PubSub.shutdown)
  const watchers = new Map<EventTag, Set<(event: BusEvent) => void>>()
  let subscribers = 0

  const publishUnsafe = (event: BusEvent) => {
    watchers.get(event._tag)?.forEach((onEvent) => onEvent(event))
    if (subscribers > 0) PubSub.publishUnsafe(pubsub, event)
  }

  const watch: Bus["watch"] = (tags, onEvent) => {
    const watcher = (event: BusEvent) => onEvent(event as Parameters<typeof onEvent>[0])
    return Effect.acquireRelease(
      Effect.sync(() => tags.forEach((tag) => watchers.set(tag, (watchers.get(tag) ?? new Set()).add(watcher)))),
      () => Effect.sync(() => tags.forEach((tag) => watchers.get(tag)?.delete(watcher))),
    )
  }

  const counted = Effect.acquireRelease(
    Effect.sync(() => subscribers++),
    () => Effect.sync(() => subscribers--),
  )

  return {
    origin: randomUUID().slice(0, 13),
    publish: (event) => Effect.sync(() => publishUnsafe(event)),
    publishUnsafe,
    watch,
    stream: Stream.unwrap(Effect.as(counted, Stream.fromPubSub(pubsub))),
    isObserved: (tag) => subscribers > 0 || (watchers.get(tag)?.size ?? 0) > 0,
  }
})
