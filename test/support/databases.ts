import { randomUUID } from "node:crypto"
import { PgliteClient } from "@effect/sql-pglite"
import { describe } from "@effect/vitest"
import { PGlite } from "@electric-sql/pglite"
import { Effect, Layer, type Scope } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Database } from "../../src/index.ts"
import { dumpFile, readDump } from "../../src/services/database/embedded.ts"

const serverUrl = process.env["TEST_DATABASE_URL"]

export const hasPostgres = Boolean(serverUrl)

/** On a runtime of its own, so that the test's clock has no say in it. */
const onServer = (statement: string) =>
  Effect.promise(() =>
    SqlClient.use((sql) => sql.unsafe(statement)).pipe(
      Effect.provide(Database.postgres(serverUrl ?? "")),
      Effect.runPromise,
    ),
  )

/** The address of a new, empty database, which is dropped when the Scope closes. */
export const freshPostgresUrl: Effect.Effect<string, never, Scope.Scope> = Effect.gen(function* () {
  const name = `test_${randomUUID().replaceAll("-", "")}`
  yield* Effect.acquireRelease(onServer(`create database ${name}`), () =>
    onServer(`drop database ${name} with (force)`),
  )
  const url = new URL(serverUrl ?? "")
  url.pathname = name
  return url.href
})

export const postgres: Layer.Layer<SqlClient> = Layer.unwrap(
  Effect.map(freshPostgresUrl, (url) => Layer.orDie(Database.postgres(url))),
)

// Opening one costs over a second, so a test file empties and reuses them.
const spare: Array<PGlite> = []

const emptied = async () => {
  const pglite = spare.pop() ?? (await PGlite.create({ loadDataDir: await readDump(dumpFile()) }))
  await pglite.exec("rollback")
  await pglite.exec("discard all")
  await pglite.exec(`
    do $$ declare name text; begin
      for name in select nspname from pg_namespace where nspname !~ '^(pg_|information_schema)' loop
        execute format('drop schema %I cascade', name);
      end loop;
    end $$;
    create schema public;
    set time zone 'UTC'`)
  await pglite.exec("vacuum")
  return pglite
}

export const embedded: Layer.Layer<SqlClient> = Layer.unwrap(
  Effect.map(
    Effect.acquireRelease(Effect.promise(emptied), (pglite) => Effect.sync(() => spare.push(pglite))),
    (liveClient) => Layer.orDie(PgliteClient.layer({ liveClient })),
  ),
)

/** The quicker of the two that this machine has, for tests of logic above the SQL. */
export const anyDatabase = hasPostgres ? postgres : embedded

/** Runs the same tests on the embedded database and on PostgreSQL. Each use of `database` is empty. */
export const describeOnBoth = (name: string, tests: (database: Layer.Layer<SqlClient>) => void): void => {
  describe(`${name} (embedded)`, () => tests(embedded))
  describe.skipIf(!hasPostgres)(`${name} (PostgreSQL)`, () => tests(postgres))
}
