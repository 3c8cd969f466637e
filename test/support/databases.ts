import { PgliteClient } from "@effect/sql-pglite"
import { describe } from "@effect/vitest"
import { Effect, Layer, type Scope } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import { Database, Migrations } from "../../src/index.ts"
import { createDatabase, discardDatabase, overSocket, templateOf, urlOf } from "./postgres-databases.ts"
import { openReusable, type ReusablePglite } from "./reusable-pglite.ts"

export const hasPostgres = Boolean(process.env["TEST_DATABASE_URL"])

const engineScript = Migrations.print(Migrations.engine)

const temporaryUrl = (create: () => Promise<string>) =>
  Effect.map(
    Effect.acquireRelease(Effect.promise(create), (name) => Effect.sync(() => discardDatabase(name))),
    urlOf,
  )

/** The address of a new, empty database, which is dropped when the Scope closes. */
export const freshPostgresUrl: Effect.Effect<string, never, Scope.Scope> = temporaryUrl(() => createDatabase())

let template: Promise<string> | undefined

/** The same, with the engine's schema already in it. */
export const migratedPostgresUrl: Effect.Effect<string, never, Scope.Scope> = temporaryUrl(async () =>
  createDatabase(await (template ??= templateOf(engineScript))),
)

const postgresAt = (address: typeof freshPostgresUrl): Layer.Layer<SqlClient> =>
  Layer.unwrap(Effect.map(address, (url) => Layer.orDie(Database.postgres(overSocket(url)))))

const spare: Array<ReusablePglite> = []

const embeddedAfter = (prepare: (database: ReusablePglite) => Promise<void>): Layer.Layer<SqlClient> => {
  const take = Effect.promise(async () => {
    const database = spare.pop() ?? (await openReusable())
    await prepare(database)
    return database
  })
  return Layer.unwrap(
    Effect.map(
      Effect.acquireRelease(take, (database) => Effect.sync(() => spare.push(database))),
      ({ pglite }) => Layer.orDie(PgliteClient.layer({ liveClient: pglite })),
    ),
  )
}

/** A PostgreSQL database as the engine's migrations leave it. */
export const postgres = postgresAt(migratedPostgresUrl)

/** An embedded database as the engine's migrations leave it. */
export const embedded = embeddedAfter((database) => database.makeMigrated(engineScript))

/** An embedded database with nothing in it. */
export const emptyEmbedded = embeddedAfter((database) => database.makeEmpty())

/** The quicker of the two that this machine has, for tests of logic above the SQL. */
export const anyDatabase = hasPostgres ? postgres : embedded

const describeOn =
  (inProcess: Layer.Layer<SqlClient>, onServer: Layer.Layer<SqlClient>) =>
  (name: string, tests: (database: Layer.Layer<SqlClient>) => void): void => {
    describe(`${name} (embedded)`, () => tests(inProcess))
    describe.skipIf(!hasPostgres)(`${name} (PostgreSQL)`, () => tests(onServer))
  }

/** Runs the same tests on the embedded database and on PostgreSQL. Each use of `database` is newly migrated. */
export const describeOnBoth = describeOn(embedded, postgres)

/** `describeOnBoth` on databases with no schema at all, for tests of migrating and restoring. */
export const describeOnBothEmpty = describeOn(emptyEmbedded, postgresAt(freshPostgresUrl))
