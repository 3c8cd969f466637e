import { type Duration, Effect } from "effect"
import { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "./cronqueue.ts"
import { interval } from "./database/values.ts"

/** Removes one bite of old rows, and says whether there may be more. */
export type Pruner = Effect.Effect<boolean, SqlError, Cronqueue>

/** Rows to a statement: few enough that none holds up the engine's other work. */
export const bite = 5000

/** The database's time, this long ago. */
export const ago = (age: Duration.Input): Statement.Fragment =>
  Statement.fragment([Statement.literal("(cronqueue.now() - "), ...interval(age).segments, Statement.literal(")")])

/** A walk through a table whose ids roughly follow the time at which its rows were created. */
export interface Sweep {
  /** Its position is stored under this name. */
  readonly name: string
  /** The walk ends where rows were created at or after this time. */
  readonly before: Statement.Fragment
  /** Selects `id` and `created_at` of the rows after an id, in the order of their ids. */
  readonly rowsAfter: (id: Statement.Fragment) => Statement.Fragment
  /** Deletes what is due among the rows that match a condition on `id`. It may spare any of them. */
  readonly remove: (inBite: Statement.Fragment) => Effect.Effect<unknown, SqlError>
}

interface Bite {
  /** Null where the walk begins at the front. */
  readonly afterId: number | null
  /** Of the rows that are old enough. Null where there is none. */
  readonly lastId: number | null
  readonly isFull: boolean
}

/**
 * Takes the next bite of a sweep.
 *
 * A search for old rows that began at the front each time would pass again over all that earlier bites had spared, and
 * over the dead rows that they left. So the position is stored, and a bite costs the same in a table of any size.
 * An hour after the walk has caught up it goes back to the front, for the spared rows that have become due.
 */
export const sweepOnce = Effect.fnUntraced(function* ({ name, before, rowsAfter, remove }: Sweep) {
  const { sql } = yield* Cronqueue
  const rows = yield* sql<Bite>`
    with place as (
      select after_id from cronqueue.sweep where name = ${name} and (restart_at is null or restart_at > cronqueue.now()))
    select (select after_id::float8 from place) as "afterId",
      (max(id) filter (where created_at < ${before}))::float8 as "lastId", count(*) = ${bite} as "isFull"
    from (${rowsAfter(sql`coalesce((select after_id from place), 0)`)} limit ${bite}) bite`
  const { afterId, lastId, isFull } = rows[0]!
  if (lastId !== null) yield* remove(sql`id > ${afterId ?? 0}::bigint and id <= ${lastId}::bigint`)

  const hasMore = isFull && lastId !== null
  // A walk that ends within its first bite has no position worth storing.
  if (afterId === null && !hasMore) return false
  yield* sql`
    insert into cronqueue.sweep as s (name, after_id) values (${name}, ${lastId ?? afterId}::bigint)
    on conflict (name) do update set after_id = excluded.after_id, restart_at = case
      when ${afterId === null}::boolean then null
      when ${hasMore}::boolean then s.restart_at
      else coalesce(s.restart_at, cronqueue.now() + interval '1 hour') end`
  return hasMore
})

/** Prunes a table that has `id` and `created_at`. A row goes when the time in its column `agedBy` is past retention. */
export const sweepTable = (table: string, { agedBy }: { readonly agedBy: string }): Pruner =>
  Cronqueue.use(({ sql, settings }) => {
    const rows = sql.literal(table)
    const before = ago(settings.retention)
    return sweepOnce({
      name: table,
      before,
      rowsAfter: (id) => sql`select id, created_at from ${rows} where id > ${id} order by id`,
      remove: (inBite) => sql`
        delete from ${rows} where ${inBite} and id in (
          select id from ${rows} where ${inBite} and ${sql(agedBy)} < ${before} for update skip locked)`,
    })
  })
