import { Effect } from "effect"
import type { JobParams } from "../shared/contract.ts"
import type { KeptResult } from "../code/limits.ts"
import type { PluginRun } from "../shared/views.ts"
import { plainSql } from "./plugins.ts"

/** What changes while a job runs. */
export interface RunState {
  readonly status: "running" | "success" | "failed" | "timeout"
  readonly result?: KeptResult | null
  readonly error?: string
  readonly logs?: PluginRun["logs"]
}

/** Opens a run's record. Gives its start, or nothing where this job has been run before. */
export const startRun = Effect.fnUntraced(function* (run: {
  readonly id: number
  readonly plugin: string
  readonly job: string
  readonly trigger: JobParams["trigger"]
  readonly triggeredBy: number | null
  /** Null for a manual run, which counts as due at its start. */
  readonly slot: Date | null
}) {
  const sql = yield* plainSql
  const [started] = yield* sql<{ scheduledFor: Date }>`
    insert into cronqueue_plugins.run (id, plugin, job, trigger, triggered_by, scheduled_for, started_at)
    values (${run.id}::bigint, ${run.plugin}, ${run.job}, ${run.trigger}, ${run.triggeredBy}::bigint,
      coalesce(${run.slot}::timestamptz, cronqueue.now()), cronqueue.now())
    on conflict (id) do nothing
    returning scheduled_for as "scheduledFor"`
  return started
})

/** A run keeps the first ending that it is given. After a timeout its log may still grow. */
export const saveRun = Effect.fnUntraced(function* (id: number, { status, result, error, logs }: RunState) {
  const sql = yield* plainSql
  const json = (value: unknown) =>
    sql`${value === undefined || value === null ? null : JSON.stringify(value)}::text::json`
  yield* sql`
    update cronqueue_plugins.run
    set status = ${status}, result = ${json(result)}, error = ${json(error)}, logs = coalesce(${json(logs)}, logs),
      finished_at = case when ${status}::text <> 'running' then coalesce(finished_at, cronqueue.now()) end
    where id = ${id}::bigint and status in ('running', ${status})`
})

export const runningIds = Effect.flatMap(
  plainSql,
  (sql) => sql<{ id: number }>`select id::float8 from cronqueue_plugins.run where status = 'running'`,
)

type Row = Omit<PluginRun, "summary" | "data" | "truncated"> & { readonly result: KeptResult | null }

/** A job's runs, newest first. */
export const storedRuns = Effect.fnUntraced(function* (
  plugin: string,
  job: string,
  filter: { limit: number; id?: number },
) {
  const sql = yield* plainSql
  const rows = yield* sql<Row>`
    select id::float8, status, trigger, triggered_by::float8 as "triggeredBy", scheduled_for as "scheduledFor",
      started_at as "startedAt", finished_at as "finishedAt", result, error, logs
    from cronqueue_plugins.run r
    where plugin = ${plugin} and job = ${job} and id = coalesce(${filter.id ?? null}::bigint, id)
    order by r.id desc limit ${filter.limit}`
  return rows.map(({ result, ...run }): PluginRun => ({
    ...run,
    summary: result?.summary ?? null,
    data: result?.data ?? null,
    truncated: result?.truncated ?? false,
  }))
})

export const pruneRuns = Effect.fnUntraced(function* (days: number) {
  const sql = yield* plainSql
  yield* sql`delete from cronqueue_plugins.run where started_at < cronqueue.now() - make_interval(days => ${days}::int)`
})
