import type { Text } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"

/** How the jobs of one type ended for one tenant. */
export interface Activity {
  readonly tenant: string | null
  readonly type: string
  /** The type's title, where it has one. */
  readonly title?: Text | null
  readonly succeeded: number
  readonly failed: number
  /** The sum of what the successful runs reported. */
  readonly found: number
}

/** Failed jobs of one type and tenant, with the latest one's id and message. */
export interface OpenFailure {
  readonly tenant: string | null
  readonly type: string
  /** The type's title, where it has one. */
  readonly title?: Text | null
  readonly count: number
  readonly jobId: number
  readonly message: string
  /** The message by locale, where the error had it so. */
  readonly localized?: Text | null
}

/** Totals by tenant and type of the jobs that ended after `from`, up to and including `to`. */
export const activity = ({ from, to }: { readonly from: Date; readonly to: Date }) =>
  Cronqueue.use(
    ({ sql }) => sql<Activity>`
      select nullif(tenant, '') as tenant, type, (select title from cronqueue.job_type where name = h.type) as title,
        (count(*) filter (where outcome = 'succeeded'))::float8 as succeeded,
        (count(*) filter (where outcome = 'failed'))::float8 as failed,
        coalesce(sum((details ->> 'found')::float8) filter (where outcome = 'succeeded'), 0) as found
      from cronqueue.history h
      where finished_at > ${from} and finished_at <= ${to} and outcome in ('succeeded', 'failed')
      group by h.tenant, type order by h.tenant, type`,
  )

/** Failures that nothing has made good: not retried, and no later job of the same schedule or key has succeeded. */
export const openFailures = Cronqueue.use(
  ({ sql }) => sql<OpenFailure>`
    with failed as materialized (
      select id, type, tenant, coalesce('schedule ' || schedule_id, 'key ' || unique_key) as chain, details
      from cronqueue.history h
      where outcome = 'failed'
        and not exists (select from cronqueue.job where id = h.id)
        and not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run)
    ), succeeded as (
      select type, tenant, coalesce('schedule ' || schedule_id, 'key ' || unique_key) as chain, max(id) as id
      from cronqueue.history
      where outcome = 'succeeded' and (type, tenant) in (select type, tenant from failed)
      group by 1, 2, 3
    )
    select nullif(f.tenant, '') as tenant, f.type, count(*)::float8 as count, max(f.id)::float8 as "jobId",
      (select title from cronqueue.job_type where name = f.type) as title,
      (array_agg(f.details #> '{error,localized}' order by f.id desc))[1] as localized,
      coalesce((array_agg(f.details #>> '{error,message}' order by f.id desc))[1], '') as message
    from failed f left join succeeded s using (type, tenant, chain)
    where s.id is null or s.id < f.id
    group by f.tenant, f.type order by f.tenant, f.type`,
)
