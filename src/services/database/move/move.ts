import { randomUUID } from "node:crypto"
import { existsSync } from "node:fs"
import { join } from "node:path"
import type { PGlite } from "@electric-sql/pglite"
import { Context, Data, Effect, Layer, type Redacted } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { messageOf } from "../../../domain/failure.ts"
import { embedded } from "../embedded.ts"
import { pgliteOf } from "../pglite.ts"
import { postgres } from "../postgres.ts"
import { locks } from "../locks.ts"
import { definitionsOf } from "./definitions.ts"
import { copyRows, plainText, usersSchema } from "./rows.ts"

/** The move did not happen, and both databases are as they were. */
export class MoveFailed extends Data.TaggedError("MoveFailed")<{ readonly problem: string; readonly remedy: string }> {
  override get message() {
    return `Nothing was moved: ${this.problem}. ${this.remedy}`
  }
}

const open = <E>(database: Layer.Layer<SqlClient, E>) =>
  Effect.map(Layer.build(database), (context) => Context.get(context, SqlClient))

/** What a database has that another could not also have: its schemas, and its tables in `public`. */
const claimsOf = (sql: SqlClient) =>
  sql
    .unsafe<{ name: string }>(
      `select 'schema ' || n.nspname as name from pg_namespace n where ${usersSchema} and n.nspname <> 'public'
       union all
       select 'table public.' || relname from pg_class c join pg_namespace n on n.oid = c.relnamespace
       where n.nspname = 'public' and relkind in ('r', 'p') order by 1`,
    )
    .pipe(Effect.map((rows) => rows.map(({ name }) => name)))

const requireRoom = Effect.fnUntraced(function* (from: SqlClient, to: SqlClient) {
  const wanted = yield* claimsOf(from)
  const taken = (yield* claimsOf(to)).filter((name) => wanted.includes(name))
  if (taken.length === 0) return
  return yield* new MoveFailed({
    problem: `the PostgreSQL database is in use, as it has the ${taken.join(", the ")}`,
    remedy: "Move to a new database, before any other cronqueue command opens it.",
  })
})

/** The driver sends one statement at a time, and EXECUTE takes many. */
const runScript = (sql: SqlClient, script: string) => {
  const tag = randomUUID().replaceAll("-", "")
  return sql.unsafe(`do $do${tag}$ begin execute $sql${tag}$${script}$sql${tag}$; end $do${tag}$`)
}

const copyEverything = Effect.fnUntraced(function* (from: SqlClient, to: SqlClient) {
  // An instance that starts meanwhile waits here, and then finds its tables made.
  yield* to`select pg_advisory_xact_lock(${locks.migration}::int, 0)::text`
  yield* requireRoom(from, to)
  const { beforeRows, afterRows } = yield* Effect.tryPromise({
    try: () => definitionsOf(pgliteOf(from) as PGlite),
    catch: (cause) => new MoveFailed({ problem: messageOf(cause), remedy: "Restore the folder from a backup." }),
  })
  yield* runScript(to, beforeRows)
  const tables = yield* from.withTransaction(
    Effect.andThen(Effect.all([from.unsafe(plainText), to.unsafe(plainText)]), copyRows(from, to)),
  )
  yield* runScript(to, afterRows)
  // A killed process leaves its worker behind. The folder's lock stood in for its lease, which would never lapse.
  yield* runScript(
    to,
    "do $$ begin if to_regclass('cronqueue.worker') is not null then delete from cronqueue.worker; end if; end $$",
  )
  // Behind PgBouncer the connection outlives the command, and with it the settings of pg_dump's SQL.
  yield* to`reset all`
  return [...new Set(tables.map(({ schema }) => schema))].map((schema) => {
    const own = tables.filter((table) => table.schema === schema)
    return { schema, tables: own.length, rows: own.reduce((sum, { rows }) => sum + rows, 0) }
  })
})

/** Copies all that an embedded database holds into PostgreSQL, in one transaction. It only reads the former. */
export const copyDatabase = (from: SqlClient, to: SqlClient) =>
  copyEverything(from, to).pipe(
    Effect.catchTag(
      "SqlError",
      ({ reason }) =>
        new MoveFailed({
          problem: `the database said: ${messageOf(reason.cause)}`,
          remedy: "Put that right, and run the command again.",
        }),
    ),
    to.withTransaction,
  )

/** `copyDatabase`, from a data folder that nothing else is using. */
export const moveToPostgres = Effect.fnUntraced(function* (dataDir: string, url: Redacted.Redacted) {
  if (!existsSync(join(dataDir, "database"))) {
    return yield* new MoveFailed({
      problem: `there is no embedded database in ${dataDir}`,
      remedy: "Set CRONQUEUE_DATA_DIR to its folder.",
    })
  }
  const to = yield* open(postgres(url, { maxConnections: 1 }))
  const from = yield* Effect.catchTag(
    open(embedded({ dataDir })),
    "DataFolderInUse",
    () => new MoveFailed({ problem: `another process is using ${dataDir}`, remedy: "Stop it first." }),
  )
  return yield* copyDatabase(from, to)
}, Effect.scoped)
