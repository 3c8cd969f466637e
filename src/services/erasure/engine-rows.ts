import { Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { settleBatches } from "../batches/settle.ts"
import { callWithEvents, Cronqueue, transaction } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import { deleteSchedules } from "../schedules/store.ts"
import { bite } from "../sweep.ts"
import { plainTables, workTables } from "./engine-tables.ts"
import { blankAuditLines, deleteRows, rowsAtOnce } from "./rows.ts"

/** Acts on the ids that a query gives, a transaction at a time, until it gives none. */
const untilNoneLeft = (
  ids: Statement.Fragment,
  act: (ids: ReadonlyArray<number>) => Effect.Effect<unknown, SqlError, Cronqueue>,
  atOnce = rowsAtOnce,
) =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    while (true) {
      const found = yield* sql<{ id: number }>`select id::float8 from (${ids} limit ${atOnce}) found(id)`
      if (found.length === 0) return
      yield* transaction(act(found.map(({ id }) => id)))
    }
  })

const cancelJobs = Effect.fnUntraced(function* (tenant: string) {
  const { sql } = yield* Cronqueue
  let after: number | null = 0
  while (after !== null) {
    const call: Statement.Fragment = sql`cronqueue.cancel_jobs_of_tenant(${tenant}::text, ${after}::bigint, ${bite}::int)`
    after = (yield* transaction(callWithEvents<number | null>(call))).result
  }
})

/** Ends all that could make more of the tenant's data. Says whether its jobs have stopped: a running one takes a moment. */
export const stopWork = Effect.fnUntraced(function* (tenant: string) {
  const { sql } = yield* Cronqueue
  const forEach = (ids: ReadonlyArray<number>, call: Statement.Fragment) =>
    callWithEvents(sql`(select count(${call}::text) from unnest(${numbers(ids)}) id)`)
  yield* blankAuditLines(workTables, tenant)
  yield* sql`delete from cronqueue.group_member where tenant = ${tenant}`
  yield* untilNoneLeft(sql`select id from cronqueue.schedule where tenant = ${tenant}`, deleteSchedules)
  yield* untilNoneLeft(
    sql`select seq from cronqueue.execution where tenant = ${tenant} and finished_at is null and exit is null`,
    (ids) => forEach(ids, sql`cronqueue.cancel_execution(id, 'without compensation')`),
  )
  yield* sql`update cronqueue.batch set meta = meta - 'notify' where tenant = ${tenant} and meta ? 'notify'`
  yield* untilNoneLeft(
    sql`select id from cronqueue.batch where tenant = ${tenant} and state in ('open', 'running')`,
    (ids) => forEach(ids, sql`cronqueue.cancel_batch(id)`),
  )
  yield* cancelJobs(tenant)
  yield* settleBatches
  const running = yield* sql`
    select 1 from cronqueue.job where state = 'running'
      and (tenant = ${tenant} or batch_id in (select id from cronqueue.batch where tenant = ${tenant})) limit 1`
  // A run that ended meanwhile may have left jobs to follow it.
  return running.length === 0 && (yield* Effect.as(cancelJobs(tenant), true))
})

/** Deletes all that the engine holds of a tenant whose work has stopped. */
export const eraseEngineRows = Effect.fnUntraced(function* (tenant: string, name: string | null) {
  const { sql } = yield* Cronqueue
  const eraseRuns = (ids: ReadonlyArray<number>) => sql`select cronqueue.erase_runs(${numbers(ids)})::text`
  yield* untilNoneLeft(sql`select id from cronqueue.history where tenant = ${tenant} and tenant <> ''`, eraseRuns, bite)
  // An item with no tenant of its own belongs to its batch's.
  yield* untilNoneLeft(
    sql`select id from cronqueue.history
      where batch_id = any(array(select id from cronqueue.batch where tenant = ${tenant})) and tenant = ''`,
    eraseRuns,
    bite,
  )
  yield* untilNoneLeft(
    sql`select seq from cronqueue.execution where tenant = ${tenant} and tenant <> ''`,
    (ids) => sql`
      with steps as (delete from cronqueue.execution_step where execution = any(${numbers(ids)}))
      delete from cronqueue.execution where seq = any(${numbers(ids)}) or same_as = any(${numbers(ids)})`,
  )
  yield* deleteRows(plainTables, tenant)
  yield* transaction(sql`select cronqueue.erase_mentions(${tenant}::text, ${name}::text)::text`)
})
