import type { PGliteInterface } from "@electric-sql/pglite"
import { Effect } from "effect"
import { Database } from "../../../index.ts"
import { onEmbedded } from "./embedded.ts"
import { onPostgres } from "./postgres.ts"
import type { RunDatabase } from "./run-database.ts"

/** Opens `ctx.db` for one run, on whichever database the engine uses. */
export const openRunDatabase = Effect.gen(function* () {
  const location = yield* Database.location
  const opened: RunDatabase = yield* location._tag === "Postgres"
    ? onPostgres(location.connection)
    : onEmbedded(location.pglite as PGliteInterface)
  return opened
})
