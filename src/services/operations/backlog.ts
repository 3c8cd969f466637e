import { Effect, Struct } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { readyIn, shownState } from "./job-rows.ts"
import { plannedAfresh } from "./planner.ts"
import { roundEstimate, sampleOf } from "./sample.ts"
import type { TenantBacklog } from "./views/overview.ts"

export type Tally = Omit<TenantBacklog, "tenant" | "paused"> & { readonly name: string }

/** About this many waiting jobs are counted one by one. */
const countedExactly = 50_000
const tenantsShown = 20

/** Which waiting jobs are too many to count: the ready and blocked ones of these types, and perhaps the scheduled ones. */
const findCrowds = Effect.fnUntraced(function* (sample: Effect.Success<ReturnType<typeof sampleOf>>) {
  const { sql } = yield* Cronqueue
  const crowds = { types: [] as Array<string>, scheduled: false }
  if (sample.weight === 1) return crowds
  const groups = yield* sql<{ type: string | null; jobs: number }>`
    select case when state = 'ready' then type end as type, count(*)::float8 as jobs
    from ${sample.rows} sampled where state <> 'running' group by 1 order by 2`
  let counted = 0
  for (const { type, jobs } of groups) {
    counted += jobs * sample.weight
    if (counted <= countedExactly) continue
    if (type === null) crowds.scheduled = true
    else crowds.types.push(type)
  }
  return crowds
})

/** The ready jobs of one index, type by type. `secondColumn` is the one that follows the type in that index. */
const readyOutsideCrowds = (sql: SqlClient, condition: string, secondColumn: string) => {
  const jobs = sql.literal(`from cronqueue.job where ${condition}`)
  return sql`(
    with recursive present(name) as (
      select min(type) ${jobs}
      union all
      select (select min(type) ${jobs} and type > name) from present where name is not null
    )
    select j.*, 1::float8 as weight from present, lateral (
      select type, tenant, ${sql.literal(shownState)} as state, run_at ${jobs} and type = name
      order by ${sql.literal(secondColumn)} limit ${countedExactly * 4}
    ) j where name <> all ((table crowd)::text[]))`
}

/** The unfinished jobs of each type, and of the tenants that have the most or are paused. */
export const readBacklog = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const sample = yield* sampleOf("job")
  const crowds = yield* findCrowds(sample)
  const sampled = crowds.scheduled || crowds.types.length > 0
  const rows = yield* sql<Tally & { byType: boolean }>`
    with crowd as (
      select array(select jsonb_array_elements_text(${json(crowds.types)})) as types
    ), counted as (
      -- The limits are never reached. They keep the planner on the indexes, whatever its statistics say.
      ${readyOutsideCrowds(sql, readyIn.claimable, "band")}
      union all
      ${readyOutsideCrowds(sql, readyIn.held, "hold")}
      union all
      ${readyOutsideCrowds(sql, readyIn.rescued, "rescues")}
      union all
      (select type, tenant, state::text, run_at, 1 from cronqueue.job
       where state = 'scheduled' order by run_at limit ${crowds.scheduled ? 0 : countedExactly * 4})
      union all
      (select type, tenant, state::text, run_at, 1 from cronqueue.job where state = 'running' order by worker_id limit 100000)
      union all
      select type, tenant, ${sql.literal(shownState)}, run_at, ${sample.weight}::float8 from ${sample.rows} sampled
      where ${sampled}::boolean and (
        state = 'ready' and type = any ((table crowd)::text[]) or state = 'scheduled' and ${crowds.scheduled}::boolean)
    ), tally as (
      select grouping(type) = 0 as "byType", coalesce(type, tenant) as name, sum(weight) as jobs,
        coalesce(sum(weight) filter (where state = 'blocked'), 0) as blocked,
        coalesce(sum(weight) filter (where state = 'scheduled'), 0) as scheduled,
        coalesce(sum(weight) filter (where state = 'ready'), 0) as ready,
        count(*) filter (where state = 'running')::int as running,
        min(run_at) filter (where state = 'ready') as oldest,
        max(weight) > 1 as approximate
      from counted group by grouping sets (type, tenant)
    )
    select "byType", name, blocked, scheduled, ready, running, approximate,
      case when oldest is not null then greatest(0, extract(epoch from cronqueue.now() - oldest) * 1000)::float8 end as "oldestWaitMs"
    from tally
    where "byType"
      or name in (select name from tally where not "byType" and name <> '' order by jobs desc, name limit ${tenantsShown})
      or name in (select name from cronqueue.pause where kind = 'tenant')
    order by jobs desc, name`
  const round = (count: number) => (Number.isInteger(count) ? count : roundEstimate(count))
  const tallies = (ofTypes: boolean): Array<Tally> =>
    rows
      .filter((row) => row.byType === ofTypes)
      .map((row) => ({
        ...Struct.omit(row, ["byType"]),
        blocked: round(row.blocked),
        scheduled: round(row.scheduled),
        ready: round(row.ready),
      }))
  return {
    types: tallies(true),
    tenants: tallies(false),
    approximate: { ready: crowds.types.length > 0, scheduled: crowds.scheduled },
  }
}).pipe(plannedAfresh)
export type Backlog = Effect.Success<typeof readBacklog>
