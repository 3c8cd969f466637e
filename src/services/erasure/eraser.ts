import { Effect, Layer } from "effect"
import type { Text } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"
import { collectionOf, Registry } from "../registry.ts"

/** A table in the engine's database whose rows each belong to one tenant. */
export interface TenantTable {
  /** With its schema, as it is written in SQL. */
  readonly table: string
  /** The column that holds the tenant, as it is written in SQL. */
  readonly column: string
  /** What people call its rows, when they are asked whether to erase them. */
  readonly title?: Text | undefined
  /** An SQL expression for the `target` that the audit log has for a row, such as `'document ' || id`. */
  readonly auditTarget?: string | undefined
}

/** A pack's or an app's part of erasing a tenant. */
export interface Eraser<R = never> {
  /** Emptied of the tenant's rows in this order, so list a table before those that it refers to. */
  readonly tables?: ReadonlyArray<TenantTable> | undefined
  /** For anything else, such as files. It runs before `tables`, and again after a crash, so it must be safe to repeat. */
  readonly erase?: ((tenant: string) => Effect.Effect<unknown, unknown, R>) | undefined
  /** The sources that stop listing a tenant once this has run, so that nobody is warned of them. */
  readonly sources?: ReadonlyArray<string> | undefined
}

const EraserKind = collectionOf<Eraser>("eraser")

/** Adds a part to `erase`. It runs once the tenant's jobs have stopped. */
export const eraser = <R = never>(name: string, part: Eraser<R>): Layer.Layer<never, never, Registry | R> =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const context = yield* Effect.context<R>()
      const erase = (tenant: string) => Effect.provideContext(part.erase?.(tenant) ?? Effect.void, context)
      yield* (yield* Registry).add(EraserKind, name, { ...part, erase })
    }),
  )

export const ownErasers = Cronqueue.useSync(({ registry }) => registry.all(EraserKind))

/** Tells other instances of this one's erasers. One that no instance has declared for a week is taken to be gone. */
export const publishErasers = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const names = [...(yield* ownErasers).keys()]
  yield* sql`
    with lapsed as (
      delete from cronqueue.eraser where declared_at < cronqueue.now() - interval '7 days' and name <> all(${names}::text[])
      returning name),
    excused as (
      update cronqueue.erasure set pending = array(select unnest(pending) except select name from lapsed)
      where exists (select from lapsed))
    insert into cronqueue.eraser select name, cronqueue.now() from unnest(${names}::text[]) name
    where name not in (select name from cronqueue.eraser where declared_at > cronqueue.now() - interval '1 hour')
    order by name
    on conflict (name) do update set declared_at = excluded.declared_at`
})
