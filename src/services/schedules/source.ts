import { Effect, type Layer } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidSetting } from "../../domain/errors.ts"
import { CALENDAR_PREFIX } from "../../domain/schedules/calendar-rows.ts"
import { type Entry, RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { SourceFailed } from "../../domain/schedules/errors.ts"
import { announce, Cronqueue, transaction } from "../cronqueue.ts"
import type { JobType } from "../queue/job.ts"
import type { Registry } from "../registry.ts"
import { type Listing, register, type SourceOptions, type UntypedSourceOptions } from "./declare-source.ts"
import { queryRows } from "./query-rows.ts"
import { readSource } from "./read-source.ts"
import type { SyncReport } from "./reconcile.ts"
import { SourceKind } from "./registered-source.ts"
import { retireSchedules } from "./store.ts"
import type { SourceInfo } from "./views.ts"

/**
 * Says where the truth about a job type's schedules is. The engine keeps them equal to this list: a new entry is
 * seeded, a changed one takes effect from its next slot, and a missing one stops. A read that fails changes nothing.
 */
export const make = <Payload, Result, Tag extends string, E = never, R = never>(
  name: string,
  job: JobType<Payload, Result, Tag, unknown>,
  entries: Listing<Entry<NoInfer<Payload>>, E, R>,
  options: SourceOptions = {},
): Layer.Layer<never, never, Registry | R> => register(name, entries, { ...options, type: job.name }, job)

/** A source of rows from outside TypeScript. Each is checked on its own, has a JSON payload, and may name its `type`. */
export const untyped = <E = never, R = never>(
  name: string,
  rows: Listing<unknown, E, R>,
  options: UntypedSourceOptions = {},
): Layer.Layer<never, never, Registry | R> => register(name, rows, options)

/** A source whose rows are those of a query on the engine's database. Its columns are named as an entry's fields. */
export const sql = (
  name: string,
  query: string,
  options: UntypedSourceOptions = {},
): Layer.Layer<never, never, Registry | Cronqueue> => register(name, queryRows(query), { revision: query, ...options })

/** Asks the instances that declare a source to read it now. In a transaction, they do so once it commits. */
export const refresh = Effect.fnUntraced(function* (name: string): Effect.fn.Return<void, SqlError, Cronqueue> {
  const engine = yield* Cronqueue
  yield* engine.sql`update cronqueue.source set begun_at = null where name = ${name}`
  yield* announce({ _tag: "SourcesChanged", source: name })
})

/** Reads a source that this instance declares, and returns once its schedules match. */
export const sync = Effect.fnUntraced(function* (
  name: string,
): Effect.fn.Return<SyncReport, SourceFailed | SqlError, Cronqueue> {
  const source = (yield* Cronqueue).registry.all(SourceKind).get(name)
  if (source === undefined)
    return yield* new SourceFailed({ source: name, reason: "This instance does not declare it." })
  return (yield* readSource(source, true))!
})

/** Every source that has been read. */
export const list: Effect.Effect<ReadonlyArray<SourceInfo>, SqlError, Cronqueue> = Cronqueue.use(
  (engine) => engine.sql<SourceInfo>`
    select name, revision, read_at as "readAt", entries, error, failing_since as "failingSince",
      bad_entries as "badEntries", problems,
      name = any(${[...engine.registry.all(SourceKind).keys(), RUNTIME_SOURCE]})
        or exists (select from cronqueue.worker where sources->>s.name is not null) as declared
    from cronqueue.source s order by name, rank`,
)

/** Retires the schedules of a source that has been taken out of the code or the config, and gives their number. */
export const forget = Effect.fnUntraced(function* (
  name: string,
): Effect.fn.Return<number, InvalidSetting | SqlError, Cronqueue> {
  const engine = yield* Cronqueue
  const known = (yield* list).find((source) => source.name === name)
  if (known === undefined || known.declared) {
    const problem = known ? "is still declared. Take it out of the code or the config first." : "has never been read."
    return yield* new InvalidSetting({ setting: `The source ${JSON.stringify(name)}`, problem })
  }
  return yield* transaction(
    Effect.gen(function* () {
      const schedules = yield* engine.sql<{ id: number }>`
        with forgotten as (delete from cronqueue.source where name = ${name}),
          calendar as (delete from cronqueue.calendar where ${CALENDAR_PREFIX}::text || name = ${name})
        select id::float8 from cronqueue.schedule where source = ${name} and retired_at is null`
      yield* retireSchedules(
        schedules.map(({ id }) => id),
        "",
      )
      return schedules.length
    }),
  )
})
