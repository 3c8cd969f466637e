import { Duration, Effect } from "effect"
import { Cronqueue } from "../../services/cronqueue.ts"
import { pruneOnce } from "../../services/queue/history/prune.ts"
import type { EngineStep } from "./step.ts"

const bitesAtOnce = 10

/** The embedded database has no autovacuum. Its own statistics say when the queue has collected enough dead rows. */
const vacuumEmbedded = Effect.gen(function* () {
  const { sql, embedded, settings } = yield* Cronqueue
  if (!embedded || !settings.polls) return
  const tables = yield* sql<{ name: string }>`
    select relid::regclass::text as name from pg_stat_user_tables where n_dead_tup > 1000 + n_live_tup / 5`
  for (const { name } of tables) yield* sql.unsafe(`vacuum (analyze) ${name}`)
})

export const pruning: EngineStep = {
  name: "pruning",
  wakeOn: [],
  run: Effect.gen(function* () {
    for (let bites = 1; yield* pruneOnce; bites++) if (bites === bitesAtOnce) return Duration.seconds(1)
    yield* vacuumEmbedded
    return undefined
  }),
}
