import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { Effect, Redacted } from "effect"
import { Argument, Command } from "effect/cli"
import { MoveFailed, moveToPostgres as move } from "../../services/database/move/move.ts"
import { CommandFailed } from "./kit/errors.ts"
import { readTextFile } from "./kit/files.ts"
import { textArgument } from "./kit/flags.ts"
import { print, table } from "./kit/output.ts"

const givenKey = () => process.env["CRONQUEUE_ENCRYPTION_KEY"]

/** The embedded database's own key is all that its folder holds besides, and PostgreSQL has no place for it. */
const requireKey = Effect.fnUntraced(function* (keyFile: string) {
  if (!existsSync(keyFile) || (yield* readTextFile(keyFile, 1)).trim() === givenKey()) return
  return yield* new MoveFailed({
    problem: `stored credentials are encrypted with the key in ${keyFile}, which stays behind`,
    remedy:
      "Set CRONQUEUE_ENCRYPTION_KEY to that file's content, now and for every later command." +
      (givenKey() ? " If they have all been entered again under the key that is set, rename the file." : ""),
  })
})

export const moveToPostgres = Command.make(
  "move-to-postgres",
  { url: textArgument("url", "The PostgreSQL database; default DATABASE_URL").pipe(Argument.withDefault(undefined)) },
  Effect.fnUntraced(function* ({ url = process.env["DATABASE_URL"] }) {
    if (!url) return yield* new CommandFailed({ message: "Set DATABASE_URL to the PostgreSQL database to move to." })
    const dataDir = resolve(process.env["CRONQUEUE_DATA_DIR"] || ".cronqueue")
    yield* requireKey(join(dataDir, "encryption.key"))
    const schemas = yield* move(dataDir, Redacted.make(url))
    yield* print({ schemas }, () => [
      table(schemas, { schema: (row) => row.schema, tables: (row) => row.tables, rows: (row) => row.rows }),
      "",
      `Moved. From now on every cronqueue command needs this DATABASE_URL${givenKey() ? " and this CRONQUEUE_ENCRYPTION_KEY" : ""}.`,
      `Without DATABASE_URL, the embedded database in ${dataDir} would run the same jobs again.`,
    ])
  }),
).pipe(
  Command.withDescription(
    "Copy the embedded database in CRONQUEUE_DATA_DIR to PostgreSQL, all or nothing, and leave it as it is.",
  ),
)
