import { Data, Effect, Predicate } from "effect"
import { SqlClient, type SqlError } from "effect/sql"
import { messageOf } from "../../../index.ts"
import { PackageRefused } from "../shared/errors.ts"
import type { Migration, Package } from "../package/check.ts"
import { authTablesOf, createAuthTables } from "./auth-tables.ts"
import { createAbsent, timestamps } from "./create-absent.ts"
import { openRunDatabase } from "./open.ts"
import { runOutsideTransaction } from "./outside-transaction.ts"

/** A checked id holds only `a-z`, `0-9` and `-`, so this name needs no quoting. */
export const schemaOf = (pluginId: string) => `app__${pluginId.replaceAll("-", "_")}`

const ownTables = {
  kv_store: `key varchar(255) primary key, value jsonb not null, ${timestamps}`,
  migrations: "id serial primary key, filename varchar(255) not null unique, applied_at timestamptz default now()",
}

/** Creates the tables that a plugin takes for granted, and gives its migrations that have not run yet. */
const prepare = Effect.fnUntraced(function* (pkg: Package) {
  const { manifest, migrations } = pkg
  const sql = yield* SqlClient.SqlClient
  yield* createAuthTables(authTablesOf(pkg))
  if (!manifest.permissions.includes("database")) return { isNew: false, pending: [] }
  const schema = schemaOf(manifest.id)
  const { isNew } = yield* createAbsent(schema, ownTables)
  const applied = yield* sql.unsafe<{ filename: string }>(`select filename from ${schema}.migrations`)
  return { isNew, pending: migrations.filter((file) => !applied.some(({ filename }) => filename === file.filename)) }
})

const searchPath = (schema: string) => `${schema}, auth, public`

const failed = ({ filename }: Migration, cause: unknown) =>
  PackageRefused.at(`migrations/${filename}`, `failed: ${messageOf(cause)}`)

class NeedsOwnTransaction extends Data.TaggedError("NeedsOwnTransaction") {}

/** Whether an error is of `create index concurrently`, an enum value that is not yet committed, or a file's own COMMIT. */
const cannotShareTransaction = (cause: unknown) => {
  const { code, routine } = Predicate.isObject(cause) ? cause : {}
  // 0A000 is any unsupported feature. Only those that EXECUTE itself refuses can work outside it.
  return code === "25001" || code === "55P04" || (code === "0A000" && routine === "exec_stmt_dynexecute")
}

const migrateInTransaction = Effect.fnUntraced(function* (pkg: Package) {
  const sql = yield* SqlClient.SqlClient
  const schema = schemaOf(pkg.manifest.id)
  const { pending } = yield* prepare(pkg)
  for (const file of pending) {
    const explain = ({
      reason: { cause },
    }: SqlError.SqlError): Effect.Effect<never, NeedsOwnTransaction | PackageRefused> =>
      cannotShareTransaction(cause) ? Effect.fail(new NeedsOwnTransaction()) : Effect.fail(failed(file, cause))
    // EXECUTE takes many statements, and refuses any that would end the transaction. The reset keeps a file's SET local.
    yield* sql`select set_config('cronqueue.plugin_migration', ${file.sql}, true)`.pipe(
      Effect.andThen(
        sql.unsafe(`do $$ declare
            before jsonb := (select jsonb_object_agg(name, setting) from pg_settings where context in ('user', 'superuser'));
            role_before text := current_setting('role');
          begin
            set local search_path to ${searchPath(schema)};
            execute current_setting('cronqueue.plugin_migration');
            set constraints all immediate;
            perform pg_catalog.set_config('role', role_before, false);
            perform pg_catalog.set_config(name, before ->> name, false) from pg_settings where setting <> before ->> name;
          end $$`),
      ),
      Effect.catchTag("SqlError", explain),
    )
    yield* sql.unsafe(`insert into ${schema}.migrations (filename) values ($1)`, [file.filename])
  }
  return pending.map(({ filename }) => filename)
})

export const dropSchema = (pluginId: string) =>
  SqlClient.SqlClient.use((sql) => sql.unsafe(`drop schema if exists ${schemaOf(pluginId)} cascade`))

/** As Racona does it: a failure keeps the earlier files' work, unless this was the first install. */
const migrateFileByFile = Effect.fnUntraced(function* (pkg: Package) {
  const sql = yield* SqlClient.SqlClient
  const schema = schemaOf(pkg.manifest.id)
  const { isNew, pending } = yield* sql.withTransaction(prepare(pkg))
  const apply = Effect.fnUntraced(function* (file: Migration) {
    const { db } = yield* openRunDatabase
    const send = async () => {
      const client = await db.connect()
      await runOutsideTransaction(client, file.sql, searchPath(schema))
      await client.query(`insert into ${schema}.migrations (filename) values ($1)`, [file.filename])
      // The file may have left its own BEGIN open.
      await client.query("commit")
      client.release()
    }
    yield* Effect.tryPromise({ try: send, catch: (cause) => failed(file, cause) })
    return file.filename
  }, Effect.scoped)
  return yield* Effect.forEach(pending, apply).pipe(
    Effect.tapError(() => (isNew ? dropSchema(pkg.manifest.id) : Effect.void)),
  )
})

/**
 * Brings a plugin's schema up to date, and gives the names of the migrations that ran.
 *
 * `first`, the migrations and `last` share one transaction, so a failure changes nothing. Only
 * migrations that cannot run inside a transaction are committed one by one.
 */
export const migrate = Effect.fnUntraced(function* <E, R>(
  pkg: Package,
  around: { readonly first: Effect.Effect<void, E, R>; readonly last: Effect.Effect<void, E, R> },
) {
  const sql = yield* SqlClient.SqlClient
  const between = <E2, R2>(migrations: Effect.Effect<Array<string>, E2, R2>) =>
    sql.withTransaction(Effect.andThen(around.first, Effect.tap(migrations, around.last)))
  return yield* between(migrateInTransaction(pkg)).pipe(
    Effect.catchIf(
      (error) => error instanceof NeedsOwnTransaction,
      () => Effect.flatMap(migrateFileByFile(pkg), (applied) => between(Effect.succeed(applied))),
    ),
  )
})
