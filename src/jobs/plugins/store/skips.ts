import { Effect } from "effect"
import { plainSql } from "./plugins.ts"

/** Neighbouring slots that were too late to run. */
export interface Skip {
  readonly from: Date
  readonly to: Date
  readonly slots: number
}

/** Stores those of a job's skips that are new or have grown, unless they are past retention. */
export const saveSkips = Effect.fnUntraced(function* (
  plugin: string,
  job: string,
  skips: ReadonlyArray<Skip>,
  retentionDays: number,
) {
  const sql = yield* plainSql
  yield* sql`
    insert into cronqueue_plugins.skip as known (plugin, job, first_slot, last_slot, slots)
    select p.id, ${job}, s."from", s."to", s.slots
    from json_to_recordset(${JSON.stringify(skips)}::text::json) as s("from" timestamptz, "to" timestamptz, slots bigint)
      join cronqueue_plugins.plugin p on p.id = ${plugin}
    where s."to" >= cronqueue.now() - make_interval(days => ${retentionDays}::int)
    on conflict (plugin, job, first_slot) do update set last_slot = excluded.last_slot, slots = excluded.slots
      where excluded.slots > known.slots`
})

/** A job's skips, newest first. */
export const storedSkips = (plugin: string, job: string, limit: number) =>
  Effect.flatMap(
    plainSql,
    (sql) => sql<Skip>`
      select first_slot as "from", last_slot as "to", slots::float8 from cronqueue_plugins.skip
      where plugin = ${plugin} and job = ${job} order by first_slot desc limit ${limit}`,
  )

export const pruneSkips = Effect.fnUntraced(function* (days: number) {
  const sql = yield* plainSql
  yield* sql`delete from cronqueue_plugins.skip where last_slot < cronqueue.now() - make_interval(days => ${days}::int)`
})
