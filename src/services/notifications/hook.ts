import { Effect, Layer } from "effect"
import { InvalidSetting } from "../../domain/errors.ts"
import { misspelt } from "../../domain/suggest.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { insertJobs } from "../queue/enqueue/enqueue.ts"
import { collectionOf, HookKind, type Registrations, Registry } from "../registry.ts"
import { hookEvent } from "./store.ts"

const EventKind = collectionOf<true>("event")

/** Hands each occurrence of an event, such as `notification.created`, to the host as a job of this type. */
export const bind = (event: string, type: string): Layer.Layer<never, never, Registry> =>
  Layer.effectDiscard(Registry.use((registry) => registry.add(HookKind, event, type)))

/** Names an event that the app emits. A binding whose name is a slip for it is then refused at start. */
export const declare = (event: string): Layer.Layer<never, never, Registry> =>
  Layer.effectDiscard(Registry.use((registry) => Effect.sync(() => registry.all(EventKind).set(event, true))))

/** An app may emit events that it has not declared, so only a name that is nearly a known one counts as mistyped. */
export const mistypedEvents = (registry: Registrations): ReadonlyArray<InvalidSetting> => {
  const known = [hookEvent, ...registry.all(EventKind).keys()]
  return [...registry.all(HookKind).keys()].flatMap((event) => {
    const meant = known.includes(event) ? undefined : misspelt(event, known)
    if (meant === undefined) return []
    const problem = `is unknown. Did you mean "${meant}"? If it is an event of your own, name it with Hook.declare.`
    return new InvalidSetting({ setting: `The hook's event "${event}"`, problem })
  })
}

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

/** Tells the other instances of this one's bindings. With `renewing`, only of those that it last did an hour ago. */
export const publishHooks = Effect.fnUntraced(function* (how: "starting" | "renewing") {
  const { sql, registry } = yield* Cronqueue
  const bindings = Object.fromEntries(registry.all(HookKind))
  if (registry.all(HookKind).size === 0) return
  yield* sql`
    insert into cronqueue.hook as h (event, type, declared_at)
    select key, value, cronqueue.now() from jsonb_each_text(${json(bindings)}) order by key
    on conflict (event) do update set type = excluded.type, declared_at = excluded.declared_at
    where ${how === "starting"} or h.declared_at < excluded.declared_at - interval '1 hour'`
})

/**
 * An instance without a binding cannot tell whether it has been removed from the code or belongs to another service.
 * So a binding lapses when no instance has declared it for a week.
 */
export const forgetLapsedHooks = Cronqueue.use(({ sql }) =>
  Effect.asVoid(sql`delete from cronqueue.hook where declared_at < cronqueue.now() - interval '7 days'`),
)
