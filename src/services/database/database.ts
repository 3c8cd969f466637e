import { resolve } from "node:path"
import { Config, Effect, Layer, Option, Redacted } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { DatabaseUnreachable, DataFolderInUse } from "../../domain/errors.ts"
import { embedded } from "./embedded.ts"
import { postgres } from "./postgres.ts"

export { location } from "./location.ts"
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
