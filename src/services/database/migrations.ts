import { createHash } from "node:crypto"
import { Context, Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { SchemaMismatch } from "../../domain/errors.ts"
import { locks } from "./locks.ts"
import { pgliteOf } from "./pglite.ts"
import { readCommitted } from "./pool/session.ts"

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
  /**
   * Functions, views and triggers, as `create or replace` statements that you edit in place. They are installed after
   * the steps whenever their text has changed, unless the database has those of a higher `version`, such as "1.4.0".
   * So an older build that restarts during a deploy does not bring its old functions back.
   */
  readonly functions?: { readonly version: string; readonly sql: string } | undefined
}

type Functions = NonNullable<MigrationSet["functions"]>

/** Whether `layer` applies migrations or only checks for them. The engine sets it for its app. */
export const AutoMigrate = Context.Reference<boolean>("cronqueue/AutoMigrate", { defaultValue: () => true })

const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`
const quoteText = (text: string) => `'${text.replaceAll("'", "''")}'`

/** Every step's SQL, each run only if the database has not recorded it. */
const stepsScript = (table: string, steps: ReadonlyArray<Migration>) =>
  steps
    .map(
      ({ name, sql, breaksOlderBuilds }, index) => `
  if not exists (select from ${table} where version = ${index + 1}) then
    execute $step$${sql}$step$;
    insert into ${table} (version, name, minimum_version)
    values (${index + 1}, ${quoteText(name)}, ${breaksOlderBuilds ? index + 1 : 1});
  end if;`,
    )
    .join("")

const functionsTable = (schema: string) => `${quoteName(schema)}.installed_functions`

/** As SQL values. The version is an array of its numbers, so that 0.10.0 compares as higher than 0.9.0. */
const identityOf = ({ version, sql }: Functions) => ({
  version: `'{${version.split(/[-+]/)[0]?.match(/\d+/g)?.join(",") ?? ""}}'::numeric[]`,
  hash: quoteText(createHash("sha256").update(sql).digest("hex")),
})

/** Finds a row if the database has these very functions, or those of a later version. */
const currentFunctions = (schema: string, functions: Functions) => {
  const { version, hash } = identityOf(functions)
  return `select 1 from ${functionsTable(schema)} where (version = ${version} and hash = ${hash}) or version > ${version}`
}

const functionsScript = (schema: string, functions: Functions) => {
  const table = functionsTable(schema)
  const { version, hash } = identityOf(functions)
  return `
  create table if not exists ${table} (
    version numeric[] primary key, hash text not null, installed_at timestamptz not null default now());
  if not exists (${currentFunctions(schema, functions)}) then
    -- Replacing a view or a type locks it, and workers wait while we hold or ask for such a lock. So each try is short.
    declare
      v_lock_timeout constant text := current_setting('lock_timeout');
    begin
      perform set_config('lock_timeout', '200ms', true);
      for v_try in 1 .. 60 loop
        begin
          execute $functions$${functions.sql}$functions$;
          exit;
        exception when lock_not_available or deadlock_detected then
          if v_try = 60 then
            raise lock_not_available using message =
              'Another session keeps a table or view in use. Let its transaction or backup end, and migrate again.';
          end if;
          perform pg_sleep(0.8);
        end;
      end loop;
      perform set_config('lock_timeout', v_lock_timeout, true);
    end;
    delete from ${table};
    insert into ${table} (version, hash) values (${version}, ${hash});
  end if;`
}

/**
 * The script that brings a database of any earlier version up to date. It is one statement, so it is atomic,
 * and it takes a lock, so any number of instances can run it at once.
 */
export const print: ({ schema, steps }: MigrationSet) => string = ({ schema, steps, functions }) => {
  const table = `${quoteName(schema)}.migration`
  const changes = stepsScript(table, steps) + (functions === undefined ? "" : functionsScript(schema, functions))
  return `do $migrate$ begin
  perform pg_advisory_xact_lock(${locks.migration}, 0);
  if not exists (select from pg_namespace where nspname = ${quoteText(schema)}) then
    create schema if not exists ${quoteName(schema)};
  end if;
  create table if not exists ${table} (
    version int primary key, name text not null, minimum_version int not null,
    applied_at timestamptz not null default now());${changes}
end $migrate$;`
}

/** How many of the set's steps the database has recorded, and whether it has yet to get the set's functions. */
const stateOf = Effect.fnUntraced(function* ({ schema, steps, functions }: MigrationSet) {
  const sql = yield* SqlClient
  const table = `${quoteName(schema)}.migration`
  const [[hasSteps, hasFunctions] = []] = yield* sql`
    select to_regclass(${table}) is not null, to_regclass(${functionsTable(schema)}) is not null`.values
  if (!hasSteps) return { version: 0, lacksFunctions: functions !== undefined }

  const areCurrent =
    functions !== undefined && hasFunctions ? `exists (${currentFunctions(schema, functions)})` : "false"
  const [row] = yield* sql.unsafe<{ version: number | null; minimum: number | null; current: boolean }>(
    `select max(version) as version, max(minimum_version) as minimum, ${areCurrent} as current from ${table}`,
  ).withoutTransform
  const minimum = row?.minimum ?? 0
  if (minimum > steps.length) {
    return yield* new SchemaMismatch({ schema, needed: minimum, found: steps.length, behind: "build" })
  }
  return { version: row?.version ?? 0, lacksFunctions: functions !== undefined && row?.current !== true }
})

/**
 * Whatever the role's defaults are, the script has to see what another instance did while it waited for the lock,
 * and must not be cut short by a timeout that was meant for an application's queries.
 */
const apply = Effect.fnUntraced(function* (script: string) {
  const sql = yield* SqlClient
  const migrate = sql.unsafe(script).unprepared
  if (pgliteOf(sql) !== undefined) return yield* migrate
  const prepare = sql`
    select set_config('statement_timeout', '0', true), set_config('lock_timeout', '0', true),
      set_config('standard_conforming_strings', 'on', true),
      set_config('idle_in_transaction_session_timeout', '15s', true)`
  return yield* readCommitted(sql.withTransaction(Effect.andThen(prepare, migrate)))
})

/** Applies what is missing, and gives the names of the steps that were. */
export const run = Effect.fnUntraced(function* (
  set: MigrationSet,
): Effect.fn.Return<ReadonlyArray<string>, SqlError | SchemaMismatch, SqlClient> {
  const { version, lacksFunctions } = yield* stateOf(set)
  const missing = set.steps.slice(version)
  if (missing.length > 0 || lacksFunctions) yield* apply(print(set))
  return missing.map((step) => step.name)
})

export const ensure = Effect.fnUntraced(function* (set: MigrationSet) {
  if (yield* AutoMigrate) return yield* Effect.asVoid(run(set))
  const { version: found, lacksFunctions } = yield* stateOf(set)
  const behind = { schema: set.schema, needed: set.steps.length, found, behind: "database" } as const
  if (found < set.steps.length) return yield* new SchemaMismatch(behind)
  if (lacksFunctions) return yield* new SchemaMismatch({ ...behind, functions: true })
})

/** Migrates at start-up or, in an engine with `migrate: false`, refuses to start until someone has. */
export const layer = (set: MigrationSet): Layer.Layer<never, SqlError | SchemaMismatch, SqlClient> =>
  Layer.effectDiscard(ensure(set))
