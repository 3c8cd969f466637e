import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Batches, Jobs, Tenants } from "../../src/index.ts"
import { reportTrouble } from "../../src/services/operations/worker-trouble.ts"
import { Echo } from "./app.ts"

/** Adds a partition to history, which the engine does by itself only after 50,000 jobs. */
export const addPartition = (width: number) =>
  SqlClient.SqlClient.use((sql) => sql`select cronqueue.add_partition(${width}::bigint)::text`)

/** Leaves what a running engine would deal with at once, so it needs an engine that is not running. */
export const leaveChores = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient

  // A strict transaction leaves the release of its blocked jobs to the Janitor.
  const { items: succeeded } = yield* Jobs.list({ type: "work", state: "succeeded", limit: 1 })
  yield* sql.withTransaction(
    Effect.andThen(
      sql`set transaction isolation level repeatable read`,
      Echo.enqueue("not reviewed yet", { after: succeeded.map(({ id }) => id) }),
    ),
  )

  yield* Tenants.setName("umbrella", "Umbrella Kft.")
  yield* Effect.flip(Tenants.erase("umbrella"))

  const batch = yield* Batches.create({ name: "Open", open: true })
  yield* Echo.enqueue("not counted yet", { batch: batch.id })

  // The first partition's runs are young, so they move to the default partition.
  yield* sql`select cronqueue.drop_partition(name, '-infinity')::text from cronqueue.history_partitions() where first_id = 0`

  // These take thousands of rows or a fault at the right instant, so they are written as the engine would have.
  yield* reportTrouble(1, { unattendedIds: [], forMs: 0, error: "An actor restarted." })
  yield* sql`insert into cronqueue.sweep (name, after_id) values ('cronqueue.audit', 1)`
  yield* sql`insert into cronqueue.postponed_change (name, until) values ('drop', cronqueue.now() + interval '1 hour')`
  yield* sql`insert into office.invoice_news select id from office.invoice`
})
