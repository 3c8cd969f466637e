import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { Effect } from "effect"
import { DatabaseUnreachable } from "../../domain/errors.ts"

/** PGlite's PostgreSQL. Users' folders open with this major version alone, so changing it takes a way to convert them. */
const embeddedMajor = "18"

/** Refuses a folder of another major version, on which PGlite would stop without saying why. */
export const checkFolderFormat = Effect.fnUntraced(function* (dataDir: string) {
  const file = join(dataDir, "database", "PG_VERSION")
  const found = yield* Effect.orElseSucceed(
    Effect.tryPromise(() => readFile(file, "utf8")),
    () => embeddedMajor,
  )
  if (found.trim() === embeddedMajor) return
  return yield* new DatabaseUnreachable({
    place: dataDir,
    problem: `it was made by PostgreSQL ${found.trim()}, and this cronqueue has PostgreSQL ${embeddedMajor} inside`,
    remedy: "Open it with the cronqueue that made it, which can also move it to a server: cronqueue move-to-postgres",
  })
})
