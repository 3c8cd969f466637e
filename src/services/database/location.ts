import { Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { connectionOf, type ConnectionSettings } from "./connection.ts"
import { folderOf } from "./embedded.ts"
import { pgliteOf } from "./pglite.ts"
import { isPostgres } from "./postgres.ts"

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
