import { Duration, Effect, Formatter, type Layer } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidSetting } from "../../domain/errors.ts"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { durationProblem, firstInvalid } from "../../domain/setting-checks.ts"
import { nameProblem } from "../../domain/job-request.ts"
import { CALENDAR_PREFIX } from "../../domain/schedules/calendar-rows.ts"
import { type Entry, fingerprint, RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { SourceFailed } from "../../domain/schedules/errors.ts"
import { announce, Cronqueue, transaction } from "../cronqueue.ts"
import type { JobType } from "../queue/job.ts"
import { registerEffect, type Registry } from "../registry.ts"
import type { EntryProblem } from "./prepare.ts"
import { queryRows } from "./query-rows.ts"
import { readSource } from "./read-source.ts"
import type { SyncReport } from "./reconcile.ts"
import { type CalendarSource, type RegisteredSource, SourceKind, type SourceScope } from "./registered-source.ts"
import { retireSchedules } from "./store.ts"

/** How a source is read. */
export interface SourceOptions {
  /** How often it is read, by one instance. Default 1 minute. `refresh` asks for a read in between. */
  readonly every?: Duration.Input | undefined
  /** A read that takes longer fails, and changes nothing. Default 30 seconds. */
  readonly timeout?: Duration.Input | undefined
  /**
   * Names this version of the code that makes the list. Change it when two versions that run side by side would list
   * different entries, or each undoes the other's. Arrays and SQL queries name their own.
   */
  readonly revision?: string | undefined
  /** Which seeding step of a pass reads it. Default: `global` for an array, otherwise `tenant`. */
  readonly scope?: SourceScope | undefined
  /** The slots of an inactive entry are passed over (`skip`, the default), or wait for its `catchUp`. */
  readonly whileInactive?: "skip" | "catchUp" | undefined
  /** An entry that is no longer listed is retired with its pause and ledger (default), or deleted with its runs. */
  readonly whenMissing?: "retire" | "delete" | undefined
  /** Fields for the entries that leave them out, such as `zone` or `catchUp`. */
  readonly defaults?: Readonly<Record<string, unknown>> | undefined
}

/** `SourceOptions` for rows that TypeScript cannot check. */
export interface UntypedSourceOptions extends SourceOptions {
  /** The job type of the rows that name none. */
  readonly type?: string | undefined
}

type Listing<Row, E, R> = ReadonlyArray<Row> | Effect.Effect<Iterable<Row>, E, R>

export const register = <E, R>(
  name: string,
  rows: Listing<unknown, E, R>,
  options: UntypedSourceOptions,
  definition?: JobDefinition,
  calendar?: CalendarSource,
): Layer.Layer<never, never, Registry | R> => {
  const { type, defaults, every = "1 minute", timeout = "30 seconds" } = options
  const invalid = firstInvalid(
    {
      name: name === RUNTIME_SOURCE ? "is kept for schedules made at run time. Choose another." : nameProblem(name),
      every: durationProblem(every),
      timeout: durationProblem(timeout),
    },
    `the source "${name}"`,
  )
  if (invalid !== undefined) throw invalid
  const isConstant = !Effect.isEffect(rows)
  return registerEffect(
    SourceKind,
    name,
    Effect.isEffect(rows) ? rows : Effect.succeed(rows),
    (list): RegisteredSource => ({
      name,
      list,
      isConstant,
      definition,
      calendar,
      rules: { type, defaults },
      revision: fingerprint(Formatter.formatJson([options.revision, type, defaults, isConstant ? rows : null])),
      scope: options.scope ?? (isConstant ? "global" : "tenant"),
      everyMs: Duration.toMillis(every),
      timeout: Duration.fromInputUnsafe(timeout),
      deletesMissing: options.whenMissing === "delete",
      holdsWhileInactive: options.whileInactive === "catchUp",
    }),
  )
}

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

/** How the last read of a source went. In a rolling deploy there is one for each revision. */
export interface SourceInfo {
  readonly name: string
  readonly revision: string
  /** This instance or a live worker declares it. Otherwise nothing reads it, and its slots do not fire. */
  readonly declared: boolean
  readonly readAt: Date | null
  readonly entries: number
  readonly error: string | null
  readonly failingSince: Date | null
  readonly badEntries: number
  /** The first 20 bad entries. */
  readonly problems: ReadonlyArray<EntryProblem>
}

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
