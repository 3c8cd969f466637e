import { Duration, Effect } from "effect"
import type { SqlClient, Statement } from "effect/sql"
import { Cronqueue } from "../../cronqueue.ts"
import { ago, bite, type Pruner, sweepOnce } from "../../sweep.ts"
import { addPartitionAhead, dropExpiredPartitions, partitionPeriod, readPartitioning } from "./partitions.ts"

/** Large payloads take far longer to delete than runs do. */
const payloadsInABite = 1000

/**
 * Whether the run `h` may go. `is true` keeps the planner from the index on `finished_at`, which knows only ranges of
 * pages, and would have each bite read every page that holds an old run.
 * An unfinished batch keeps its items, a dependant its parents, and a halted sequence the job that halted it.
 */
const isDue = (sql: SqlClient.SqlClient, before: Statement.Fragment) => sql`
  (h.finished_at < ${before}) is true
  and (h.batch_id is null or not exists (select from cronqueue.batch b where b.id = h.batch_id and b.finished_at is null offset 0))
  and not exists (select from cronqueue.dependency where is_open and parent_id = h.id offset 0)
  and (h.outcome <> 'failed' or not exists (
    select from cronqueue.sequence_turn where tenant = h.tenant and sequence = h.meta ->> 'sequence' and job_id = h.id offset 0))`

const sweepRuns = (table: "cronqueue.history" | "cronqueue.history_default", age: Duration.Duration): Pruner =>
  Cronqueue.use(({ sql }) => {
    const runs = sql.literal(table)
    const before = ago(age)
    return sweepOnce({
      name: table,
      before,
      rowsAfter: (id) => sql`select id, created_at from ${runs} where id > ${id} order by id`,
      remove: (inBite) => sql`
        with gone as (
          delete from ${runs} where ${inBite} and (id, run) in (
            select id, run from ${runs} h where ${inBite} and ${isDue(sql, before)} for update skip locked)
          returning id)
        select cronqueue.release_payloads(array(select id from gone))::text`,
    })
  })

/** A success takes the job's earlier runs with it. Left behind, the last of those would pass for the job's state. */
const sweepSuccesses = (type: string, keepMs: number): Pruner =>
  Cronqueue.use(({ sql }) => {
    const before = ago(keepMs)
    return sweepOnce({
      name: `successes of ${type}`,
      before,
      // Only the index on type and id can serve this form. With `type =`, the planner may walk all types by id.
      rowsAfter: (id) => sql`
        select id, created_at from cronqueue.history where (type, id) > (${type}, ${id}) and type <= ${type} order by type, id`,
      remove: (inBite) => sql`
        with success as (
          select id as job_id, run as last_run from cronqueue.history h
          where type = ${type} and ${inBite} and outcome = 'succeeded' and ${isDue(sql, before)} for update skip locked),
        gone as (
          delete from cronqueue.history using success
          where type = ${type} and ${inBite} and id = job_id and run <= last_run returning id)
        select cronqueue.release_payloads(array(select id from gone))::text`,
    })
  })

const successPruners = Effect.gen(function* () {
  const { sql, settings } = yield* Cronqueue
  const types = yield* sql<{ name: string; keepMs: number }>`
    select name, keep_successes_ms as "keepMs" from cronqueue.job_type
    where keep_successes_ms < ${Duration.toMillis(settings.retention)}::float8`
  return types.map(({ name, keepMs }) => sweepSuccesses(name, keepMs))
})

const pruneDroppedPayloads: Pruner = Cronqueue.use(({ sql }) =>
  Effect.map(
    sql<{ more: boolean }>`select cronqueue.release_dropped_payloads(${payloadsInABite}::int) as more`,
    ([row]) => row?.more === true,
  ),
)

const pruneTotals: Pruner = Cronqueue.use(({ sql, settings }) =>
  Effect.map(
    sql`delete from cronqueue.minute_total where ctid = any(array(
      select ctid from cronqueue.minute_total where minute < ${ago(settings.retention)}
      order by minute limit ${bite} for update skip locked)) returning 1`,
    (rows) => rows.length === bite,
  ),
)

/**
 * A partition normally goes whole, one period after its first run is due. Rows are deleted from it only when they are
 * two periods overdue: it took longer to fill than expected, has many runs that must stay, or cannot be locked.
 */
const partitionPruners = (retention: Duration.Duration): ReadonlyArray<Pruner> => {
  const overdue = Duration.sum(retention, Duration.times(partitionPeriod(retention), 2))
  return [sweepRuns("cronqueue.history_default", retention), sweepRuns("cronqueue.history", overdue)]
}

/** Adds and drops partitions as needed, and gives the pruners for what is left to delete row by row. */
export const prepareHistory = Effect.gen(function* () {
  const { retention } = (yield* Cronqueue).settings
  const { mayChange, hasPartitions, lastId } = yield* readPartitioning
  if (mayChange) yield* addPartitionAhead(lastId)
  if (mayChange && hasPartitions) yield* dropExpiredPartitions
  const runPruners =
    mayChange && hasPartitions ? partitionPruners(retention) : [sweepRuns("cronqueue.history", retention)]
  return [...runPruners, ...(yield* successPruners), pruneDroppedPayloads, pruneTotals]
})
