import { Effect } from "effect"
import { InvalidSetting } from "../../domain/errors.ts"
import { misspelt } from "../../domain/suggest.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { collectionOf, HookKind, type Registrations } from "../registry.ts"
import { hookEvent } from "./store.ts"

export const EventKind = collectionOf<true>("event")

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
