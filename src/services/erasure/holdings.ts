import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import type { Text } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"
import * as Groups from "../people/groups.ts"
import { prepareEntries } from "../schedules/prepare.ts"
import { listRows } from "../schedules/read-source.ts"
import { type RegisteredSource, sourcesIn } from "../schedules/registered-source.ts"
import { plainTables, workTables } from "./engine-tables.ts"
import { ownErasers } from "./eraser.ts"
import { countRows } from "./rows.ts"

/** What is held of a tenant, and what would bring it back after an erasure. */
export interface Holdings {
  readonly tenant: string
  /** The tables that have rows of it. */
  readonly held: ReadonlyArray<{ readonly table: string; readonly title: Text | null; readonly rows: number }>
  /** The sources that list it. They make its schedules again, unless it is taken out of them. */
  readonly sources: ReadonlyArray<string>
  /** The host's own groups that have it as a member, and that a schedule is aimed at. */
  readonly groups: ReadonlyArray<string>
}

const listsTenant = (source: RegisteredSource, tenant: string) =>
  listRows(source).pipe(
    Effect.flatMap((rows) => prepareEntries(rows, source)),
    Effect.map(({ entries }) => [...entries.values()].some((entry) => entry.tenant === tenant)),
  )

/** Reads the sources that this instance has. For the others, and for one that fails, it goes by their last read. */
const sourcesListing = Effect.fnUntraced(function* (tenant: string) {
  const { sql, registry } = yield* Cronqueue
  const erased = new Set([RUNTIME_SOURCE, ...[...(yield* ownErasers).values()].flatMap(({ sources = [] }) => sources)])
  const stored = yield* sql<{ source: string }>`
    select distinct source from cronqueue.schedule where tenant = ${tenant} and retired_at is null`
  const listing = new Set(stored.map(({ source }) => source))
  yield* Effect.forEach(
    sourcesIn(registry).filter(({ name }) => !erased.has(name)),
    (source) =>
      listsTenant(source, tenant).pipe(
        Effect.map((lists) => (lists ? listing.add(source.name) : listing.delete(source.name))),
        Effect.ignoreCause,
      ),
    { concurrency: 8, discard: true },
  )
  return [...listing].filter((name) => !erased.has(name)).toSorted()
})

const hostGroupsListing = Effect.fnUntraced(function* (tenant: string) {
  const { sql } = yield* Cronqueue
  const aimedAt = yield* sql<{ name: string }>`
    select options->>'group' as name from cronqueue.schedule where options ? 'group' and retired_at is null
    except select group_name from cronqueue.group_member where tenant = ${tenant} order by 1`
  return yield* Effect.filter(
    aimedAt.map(({ name }) => name),
    (group) =>
      Effect.match(Groups.members(group), { onSuccess: (all) => all.includes(tenant), onFailure: () => false }),
  )
})

/** Says what `erase` would remove, and changes nothing. */
export const holdings = Effect.fnUntraced(function* (tenant: string): Effect.fn.Return<Holdings, SqlError, Cronqueue> {
  // The engine's tables mark what belongs to no tenant with empty text.
  if (tenant === "") return { tenant, held: [], sources: [], groups: [] }
  const ofErasers = [...(yield* ownErasers).values()].flatMap(({ tables = [] }) => tables)
  const counted = yield* Effect.forEach([...ofErasers, ...workTables, ...plainTables], (table) =>
    Effect.map(countRows(table, tenant), (rows) => ({ table: table.table, title: table.title ?? null, rows })),
  )
  return {
    tenant,
    held: counted.filter(({ rows }) => rows > 0),
    sources: yield* sourcesListing(tenant),
    groups: yield* hostGroupsListing(tenant),
  }
})
