import { Effect } from "effect"
import { Command } from "effect/cli"
import { print as scriptOf } from "../../services/database/migrations.ts"
import { toggleFlag } from "./kit/flags.ts"
import { Host } from "./kit/host.ts"
import { print } from "./kit/output.ts"

export const migrate = Command.make(
  "migrate",
  { printOnly: toggleFlag("print", "Print the SQL, which suits a database of any version, and open no database") },
  Effect.fnUntraced(function* ({ printOnly }) {
    const host = yield* Host
    if (printOnly) {
      const sql = (yield* host.migrations).map(scriptOf).join("\n\n")
      return yield* print({ sql }, () => sql)
    }
    const applied = yield* host.migrate
    yield* print({ applied }, () => [
      ...applied.map(({ schema, step }) => `Applied ${schema}: ${step}`),
      "The database is up to date.",
    ])
  }),
).pipe(
  Command.withDescription("Create or update the tables. Every command does so too, unless CRONQUEUE_MIGRATE=false."),
)
