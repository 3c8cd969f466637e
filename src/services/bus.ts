import { randomUUID } from "node:crypto"
import { type Cause, Effect, Queue, type Scope, Stream } from "effect"
import type { BusEvent, EventTag } from "../domain/events.ts"

/** A subscriber that falls this far behind misses events. Each has a queue of its own, so the others miss none. */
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
  const watchers = new Map<EventTag, Set<(event: BusEvent) => void>>()
  const subscribers = new Set<Queue.Queue<BusEvent, Cause.Done>>()
  yield* Effect.addFinalizer(() => Effect.forEach(subscribers, Queue.end))

  const publishUnsafe = (event: BusEvent) => {
    watchers.get(event._tag)?.forEach((onEvent) => onEvent(event))
    for (const queue of subscribers) Queue.offerUnsafe(queue, event)
  }

  const watch: Bus["watch"] = (tags, onEvent) => {
    const watcher = (event: BusEvent) => onEvent(event as Parameters<typeof onEvent>[0])
    return Effect.acquireRelease(
      Effect.sync(() => tags.forEach((tag) => watchers.set(tag, (watchers.get(tag) ?? new Set()).add(watcher)))),
      () => Effect.sync(() => tags.forEach((tag) => watchers.get(tag)?.delete(watcher))),
    )
  }

  const subscription = Effect.acquireRelease(
    Effect.tap(Queue.dropping<BusEvent, Cause.Done>(backlog), (queue) => Effect.sync(() => subscribers.add(queue))),
    (queue) => Effect.sync(() => subscribers.delete(queue)),
  )

  return {
    origin: randomUUID().slice(0, 13),
    publish: (event) => Effect.sync(() => publishUnsafe(event)),
    publishUnsafe,
    watch,
    stream: Stream.unwrap(Effect.map(subscription, Stream.fromQueue)),
    isObserved: (tag) => subscribers.size > 0 || (watchers.get(tag)?.size ?? 0) > 0,
  }
})
