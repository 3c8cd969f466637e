import type { MigrationSet } from "../database/migrations.ts"
import { textFile } from "../database/text-file.ts"

const manifest: { version: string } = JSON.parse(textFile(import.meta.url, "../../../package.json"))

/** In the order in which they are installed. A type, a view or an `sql` function has to come before those that name it. */
const functions: ReadonlyArray<string> = [
  textFile(import.meta.url, "../database/basics.sql"),
  textFile(import.meta.url, "../events.sql"),
  textFile(import.meta.url, "../operations/clock.sql"),
  textFile(import.meta.url, "../queue/enqueue/columns.sql"),
  textFile(import.meta.url, "../queue/enqueue/enqueue.sql"),
  textFile(import.meta.url, "../queue/enqueue/graph.sql"),
  textFile(import.meta.url, "../queue/enqueue/replace.sql"),
  textFile(import.meta.url, "../queue/enqueue/public.sql"),
  textFile(import.meta.url, "../queue/claim/state.sql"),
  textFile(import.meta.url, "../queue/claim/claim.sql"),
  textFile(import.meta.url, "../queue/claim/turns.sql"),
  textFile(import.meta.url, "../queue/claim/rescued.sql"),
  textFile(import.meta.url, "../queue/claim/floors.sql"),
  textFile(import.meta.url, "../queue/finish/ending.sql"),
  textFile(import.meta.url, "../queue/finish/finish.sql"),
  textFile(import.meta.url, "../queue/finish/cancel.sql"),
  textFile(import.meta.url, "../queue/finish/retry.sql"),
  textFile(import.meta.url, "../queue/finish/set-aside.sql"),
  textFile(import.meta.url, "../queue/lease/lease.sql"),
  textFile(import.meta.url, "../queue/lease/rescue.sql"),
  textFile(import.meta.url, "../queue/history/large-payloads.sql"),
  textFile(import.meta.url, "../queue/history/partitions.sql"),
  textFile(import.meta.url, "../limits/rates.sql"),
  textFile(import.meta.url, "../limits/type-limits.sql"),
  textFile(import.meta.url, "../limits/holds.sql"),
  textFile(import.meta.url, "../limits/reviews.sql"),
  textFile(import.meta.url, "../limits/breakers.sql"),
  textFile(import.meta.url, "../notifications/store.sql"),
  textFile(import.meta.url, "../notifications/job-notices.sql"),
  textFile(import.meta.url, "../batches/batches.sql"),
  textFile(import.meta.url, "../batches/finish-batch.sql"),
  textFile(import.meta.url, "../schedules/slot-jobs.sql"),
  textFile(import.meta.url, "../schedules/outcomes.sql"),
  textFile(import.meta.url, "../workflows/executions.sql"),
  textFile(import.meta.url, "../workflows/controls.sql"),
  textFile(import.meta.url, "../workflows/journal.sql"),
  textFile(import.meta.url, "../operations/readiness.sql"),
  textFile(import.meta.url, "../queue/enqueue/grants.sql"),
  textFile(import.meta.url, "../order/blocked.sql"),
  textFile(import.meta.url, "../order/dependencies.sql"),
  textFile(import.meta.url, "../order/sequences.sql"),
  textFile(import.meta.url, "../order/reviews.sql"),
  textFile(import.meta.url, "../order/changes.sql"),
  textFile(import.meta.url, "../order/pruning.sql"),
  textFile(import.meta.url, "../order/on-failure.sql"),
  textFile(import.meta.url, "consequences.sql"),
  textFile(import.meta.url, "legacy.sql"),
]

/** The engine's own schema. */
export const engine: MigrationSet = {
  name: "cronqueue",
  schema: "cronqueue",
  steps: [
    { name: "queue", sql: textFile(import.meta.url, "../database/migrations/001-queue.sql") },
    { name: "holds", sql: textFile(import.meta.url, "../database/migrations/002-holds.sql"), breaksOlderBuilds: true },
    {
      name: "history",
      sql: textFile(import.meta.url, "../database/migrations/003-history.sql"),
      breaksOlderBuilds: true,
    },
    {
      name: "backfills",
      sql: textFile(import.meta.url, "../database/migrations/004-backfills.sql"),
      breaksOlderBuilds: true,
    },
    { name: "workflows", sql: textFile(import.meta.url, "../database/migrations/005-workflows.sql") },
    { name: "problems", sql: textFile(import.meta.url, "../database/migrations/006-problems.sql") },
    { name: "order", sql: textFile(import.meta.url, "../database/migrations/007-order.sql") },
  ],
  functions: { version: manifest.version, sql: functions.join("\n") },
}
