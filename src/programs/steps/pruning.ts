import { Duration, Effect } from "effect"
import { pruneBatches } from "../../services/batches/prune.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import { pruneRates } from "../../services/limits/prune.ts"
import { pruneNotifications, pruneOutbox } from "../../services/notifications/prune.ts"
import { pruneAudit } from "../../services/operations/prune.ts"
import { pruneDependencies } from "../../services/order/prune.ts"
import { prepareHistory } from "../../services/queue/history/prune.ts"
import type { Pruner } from "../../services/sweep.ts"
import { pruneExecutions } from "../../services/workflows/prune.ts"
import type { EngineStep } from "./step.ts"

/** Of each table. The step then pauses, so that a long backlog of pruning leaves the database time for jobs. */
const bitesAtOnce = 10

const otherPruners = [pruneNotifications, pruneOutbox, pruneBatches, pruneExecutions, pruneAudit, pruneRates]

/** Says whether there is still more. */
const takeBites = (pruner: Pruner) => Effect.repeat(pruner, { while: (more) => more, times: bitesAtOnce - 1 })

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
    const haveMore = yield* Effect.forEach([pruneDependencies, ...(yield* prepareHistory), ...otherPruners], takeBites)
    if (haveMore.includes(true)) return Duration.seconds(1)
    yield* vacuumEmbedded
    return undefined
  }),
}
