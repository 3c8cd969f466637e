import type { SqlClient } from "effect/sql"

type Sql = SqlClient.SqlClient

/** Ready jobs are in three indexes. A query that is to use them has to ask each by its own condition. */
export const readyIn = {
  claimable: "state = 'ready' and hold is null and rescues = 0",
  rescued: "state = 'ready' and hold is null and rescues > 0",
  held: "hold is not null",
} as const

/** The state that users see of a row of `job`. A blocked job is stored as a ready one with a hold. */
export const shownState = "case when hold = 'blocked' then 'blocked' else state::text end"

/**
 * Whether the history row `h` gives its job's state: nothing has followed it.
 * `offset 0` keeps these as index probes. As joins they could be planned to read a whole table.
 */
export const isLastWord = (sql: Sql) => sql`(
  not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run offset 0)
  and not exists (select from cronqueue.job again where again.id = h.id offset 0))`

/** The details of the last run of the unfinished job `j`. */
const lastRun = (sql: Sql) => sql`(select details from cronqueue.history where id = j.id order by run desc limit 1)`

/** The columns that an unfinished job `j` and a finished one `h` have in common. */
export const unfinishedColumns = (sql: Sql) => sql`
  j.id, j.type, j.tenant, ${sql.literal(shownState)} as state, j.attempts, j.run_at, j.payload, j.unique_key, j.priority, j.created_at,
  j.started_at, null::timestamptz as finished_at, j.batch_id, j.schedule_id, j.parent_id, j.meta,
  case when j.run > 0 then ${lastRun(sql)} end as details`

export const finishedColumns = (sql: Sql) => sql`
  h.id, h.type, h.tenant, h.outcome as state, h.attempts, h.run_at, h.payload, h.unique_key, h.priority, h.created_at,
  h.started_at, h.finished_at, h.batch_id, h.schedule_id, h.parent_id, h.meta, h.details`

/** Makes a `JobSummary` of those columns, with its payload as text. */
export const summaryColumns = (sql: Sql, brief = false) => sql`
  id::float8, type, nullif(tenant, '') as tenant, state, attempts, run_at as "runAt",
  ${brief ? sql`case when pg_column_size(payload) <= 1024 and length(payload::text) <= 1024 then payload end` : sql`cronqueue.payload_of(id, payload)`}::text as payload,
  details->'error'->>'message' as error, details->'error'->'localized' as "localizedError",
  case when finished_at is not null then details->'summary' end as summary,
  unique_key as key, priority, created_at as "createdAt", started_at as "startedAt", finished_at as "finishedAt",
  (meta->'slot'->>'scheduledFor')::timestamptz as "scheduledFor", meta->'slot'->>'trigger' as trigger,
  meta->'slot'->>'triggeredBy' as "triggeredBy", meta->'slot'->'backfill' is not null as backfill,
  batch_id::float8 as "batchId", schedule_id::float8 as "scheduleId", parent_id::float8 as "parentId"`
