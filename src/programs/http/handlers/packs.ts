import { Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Cronqueue } from "../../../services/cronqueue.ts"
import { Mount } from "../endpoint/mount.ts"

/** The names of the packs that nobody has set up. The dashboard must open without a database, so then there are none. */
export const unusedPacks = Effect.gen(function* () {
  const { packs } = yield* Mount
  const { sql } = yield* Cronqueue
  const unused = yield* Effect.filter(packs, ({ isSetUp = Effect.succeed(true) }) =>
    isSetUp.pipe(
      Effect.provideService(SqlClient, sql),
      Effect.timeout("2 seconds"),
      Effect.match({ onSuccess: (yes) => !yes, onFailure: () => false }),
    ),
  )
  return unused.map(({ name }) => name)
})
