import { Context, Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { SchemaMismatch } from "../../domain/errors.ts"
import { locks } from "./schema/common.ts"

/** One change to a schema. Its version is its place in the list, from 1. */
export interface Migration {
  readonly name: string
  /** Any number of statements. */
  readonly sql: string
  /** Set it when builds that do not know this step cannot work after it. They then refuse to start. */
  readonly breaksOlderBuilds?: boolean | undefined
}

/** A schema and its migrations, recorded in `<schema>.migration`. Only ever append to `steps`. */
export interface MigrationSet {
  readonly name: string
  readonly schema: string
  readonly steps: ReadonlyArray<Migration>
}

/** Whether `layer` applies migrations or only checks for them. The engine sets it for its app. */
export const AutoMigrate = Context.Reference<boolean>("cronqueue/AutoMigrate", { defaultValue: () => true })

const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`
const quoteText = (text: string) => `'${text.replaceAll("'", "''")}'`

/**
 * The script that brings a database of any earlier version up to date. It is one statement, so it is atomic,
 * and it takes a lock, so any number of instances can run it at once.
 */
export const print = ({ schema, steps }: MigrationSet): string => {
  const table = `${quoteName(schema)}.migration`
  const applyStep = ({ name, sql, breaksOlderBuilds }: Migration, index: number) => `
  if not exists (select from ${table} where version = ${index + 1}) then
    execute $step$${sql}$step$;
    insert into ${table} (version, name, minimum_version)
    values (${index + 1}, ${quoteText(name)}, ${breaksOlderBuilds ? index + 1 : 1});
  end if;`
  return `do $migrate$ begin
  perform pg_advisory_xact_lock(${locks.migration}, 0);
  if not exists (select from pg_namespace where nspname = ${quoteText(schema)}) then
    create schema if not exists ${quoteName(schema)};
  end if;
  create table if not exists ${table} (
    version int primary key, name text not null, minimum_version int not null,
    applied_at timestamptz not null default now());${steps.map(applyStep).join("")}
end $migrate$;`
}

const versionOf = Effect.fnUntraced(function* ({ schema, steps }: MigrationSet) {
  const sql = yield* SqlClient
  const table = `${quoteName(schema)}.migration`
  const [present] = yield* sql`select 1 where to_regclass(${table}) is not null`
  if (present === undefined) return 0
  const [row] = yield* sql.unsafe<{ version: number | null; minimum: number | null }>(
    `select max(version) as version, max(minimum_version) as minimum from ${table}`,
  ).withoutTransform
  const minimum = row?.minimum ?? 0
  if (minimum > steps.length) {
    return yield* new SchemaMismatch({ schema, needed: minimum, found: steps.length, behind: "build" })
  }
  return row?.version ?? 0
})

/** Applies what is missing, and gives the names of the steps that were. */
export const run = Effect.fnUntraced(function* (
  set: MigrationSet,
): Effect.fn.Return<ReadonlyArray<string>, SqlError | SchemaMismatch, SqlClient> {
  const missing = set.steps.slice(yield* versionOf(set))
  if (missing.length > 0) yield* SqlClient.use((sql) => sql.unsafe(print(set)).unprepared)
  return missing.map((step) => step.name)
})

export const ensure = Effect.fnUntraced(function* (set: MigrationSet) {
  if (yield* AutoMigrate) return yield* Effect.asVoid(run(set))
  const found = yield* versionOf(set)
  if (found < set.steps.length) {
    return yield* new SchemaMismatch({ schema: set.schema, needed: set.steps.length, found, behind: "database" })
  }
})

/** Migrates at start-up or, in an engine with `migrate: false`, refuses to start until someone has. */
export const layer = (set: MigrationSet): Layer.Layer<never, SqlError | SchemaMismatch, SqlClient> =>
  Layer.effectDiscard(ensure(set))
