import { type Duration, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../../cronqueue.ts"
import { interval, numbers } from "../../database/values.ts"

/** Small enough that no statement holds up the engine's other work. */
const bite = 5000

/**
 * Removes one bite of what is past retention, and says whether there is more. Ids follow creation, so old runs are
 * found at the start of the primary key, and finishing a job has one index fewer to keep.
 */
export const pruneOnce = Effect.gen(function* () {
  const { sql, settings } = yield* Cronqueue
  const before = sql`cronqueue.now() - ${interval(settings.retention)}`
  const [row] = yield* sql<{ more: boolean }>`
    with runs as (
      delete from cronqueue.history where ctid = any(array(
        select ctid from cronqueue.history h
        where id < coalesce((select id from cronqueue.history where created_at >= ${before} order by id limit 1), ${Number.MAX_SAFE_INTEGER})
          and finished_at < ${before}
          and (batch_id is null or not exists (select from cronqueue.batch b where b.id = h.batch_id and b.finished_at is null))
        order by id limit ${bite} for update skip locked)) returning 1),
    notes as (
      delete from cronqueue.notification where id = any(array(
        select id from cronqueue.notification where created_at < ${before} limit ${bite} for update skip locked)) returning 1),
    totals as (
      delete from cronqueue.minute_total where ctid = any(array(
        select ctid from cronqueue.minute_total where minute < ${before} limit ${bite} for update skip locked)) returning 1),
    mail as (
      delete from cronqueue.outbox where id = any(array(
        select id from cronqueue.outbox where changed_at < ${before} limit ${bite} for update skip locked)) returning 1),
    rates as (
      delete from cronqueue.rate where ctid = any(array(
        select ctid from cronqueue.rate where key <> '' and next_at < cronqueue.now() - interval '1 hour'
        limit ${bite} for update skip locked)) returning 1),
    batches as (delete from cronqueue.batch where finished_at < ${before}),
    actions as (delete from cronqueue.audit where at < ${before})
    select greatest((select count(*) from runs), (select count(*) from notes), (select count(*) from totals),
      (select count(*) from mail), (select count(*) from rates)) = ${bite} as more`
  return row?.more === true
})

/** Which finished runs to delete ahead of the retention period. */
export type RunSelection =
  | { readonly scheduleIds: ReadonlyArray<number> }
  | { readonly type: string; readonly olderThan: Duration.Input }

/** Deletes runs from history, with their logs. */
export const deleteRuns = (which: RunSelection): Effect.Effect<void, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(
      "scheduleIds" in which
        ? sql`delete from cronqueue.history where schedule_id = any(${numbers(which.scheduleIds)})`
        : sql`delete from cronqueue.history
            where type = ${which.type} and finished_at < cronqueue.now() - ${interval(which.olderThan)}`,
    ),
  )
