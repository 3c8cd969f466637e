import { resolve } from "node:path"
import { Config, Effect, Layer, Option, Redacted } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { DatabaseUnreachable, DataFolderInUse } from "../../domain/errors.ts"
import { type ConnectionSettings, connectionOf } from "./connection.ts"
import { embedded, folderOf } from "./embedded.ts"
import { pgliteOf } from "./pglite.ts"
import { isPostgres, postgres } from "./postgres.ts"

export { embedded, postgres }

/** PostgreSQL at `DATABASE_URL` or, where that is unset, the embedded database in `CRONQUEUE_DATA_DIR`. */
export const layer: Layer.Layer<SqlClient, DatabaseUnreachable | DataFolderInUse> = Layer.unwrap(
  Effect.gen(function* () {
    const url = yield* Config.option(Config.Redacted("DATABASE_URL"))
    if (Option.isSome(url) && Redacted.value(url.value) !== "") return postgres(url.value)
    const dataDir = yield* Config.withDefault(Config.String("CRONQUEUE_DATA_DIR"), ".cronqueue")
    if ((yield* Config.withDefault(Config.String("NODE_ENV"), "")) !== "production") return embedded({ dataDir })
    // A deployment that has lost its DATABASE_URL would otherwise keep its jobs on a disk that may not outlive it.
    const warning =
      `DATABASE_URL is not set, so jobs are kept in the embedded database in ${resolve(dataDir)}. ` +
      "Set DATABASE_URL to use PostgreSQL, or make sure that this folder outlives a deploy."
    return Layer.tap(embedded({ dataDir }), () => Effect.logWarning(warning))
  }).pipe(Effect.orDie),
)

/** Which database a `SqlClient` talks to. */
export type DatabaseLocation =
  | { readonly _tag: "Postgres"; readonly connection: ConnectionSettings }
  | {
      readonly _tag: "Embedded"
      /** The open PGlite. It has no type here, because PGlite's declarations do not compile without Emscripten's. */
      readonly pglite: unknown
      readonly dataDir?: string | undefined
    }

/** For code that needs a connection of its own kind, or the data folder. */
export const location: Effect.Effect<DatabaseLocation, never, SqlClient> = Effect.gen(function* () {
  const sql = yield* SqlClient
  if (isPostgres(sql)) return { _tag: "Postgres", connection: yield* connectionOf(sql) }
  const pglite = pgliteOf(sql)
  if (pglite === undefined) return yield* Effect.die(`cronqueue needs PostgreSQL or PGlite, not "${sql.driver}".`)
  return { _tag: "Embedded", pglite, dataDir: folderOf(pglite) }
})
