import { RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { Cronqueue } from "../cronqueue.ts"
import { interval } from "../database/values.ts"
import { readyIn } from "./job-rows.ts"

// The evidence from which stalls.ts judges. Each query costs by the number of types and workers, not by the backlog.

/** Work that has stood still for this long is a problem. It is well above the time that a rescue or a failover takes. */
export const patienceMs = 45_000
/** Under a crontab, work waits for the next pass, and a rescue takes two. */
export const patienceWithPassesMs = 180_000

const jobsSampled = 100

/** A type that nothing is meant to hold, and that has had due jobs for longer than the patience. */
export interface WaitingType {
  readonly type: string
  readonly since: Date
  /** Some of those jobs, always the same ones while none of them moves. */
  readonly ids: ReadonlyArray<number>
  /** Its due jobs are too many for one claim to be sure to take them all. */
  readonly isCrowded: boolean
  readonly hasLimits: boolean
  readonly perInstance: number | null
  /** When its shared rate next allows a start. */
  readonly rateFreeAt: Date | null
  /** The latest sign that one of its runs began or ended. */
  readonly movedAt: Date | null
  /** A count that grows with each of its runs that ends. */
  readonly ended: number
}

export const readWaitingTypes = Cronqueue.use(({ sql }) => {
  const isOld = sql`run_at < (table cutoff) and created_at < (table cutoff)
    and (expires_at is null or expires_at > cronqueue.now()) and tenant not in (table paused_tenant)`
  const oldIn = (index: string, secondColumn: string) => sql`(
    select id, greatest(run_at, created_at) as since from cronqueue.job
    where ${sql.literal(index)} and type = t.name and ${isOld} order by ${sql.literal(secondColumn)} limit ${jobsSampled})`
  return sql<WaitingType>`
    with cutoff as (select cronqueue.now() - ${interval(patienceMs)}),
    paused_tenant as (select name from cronqueue.pause where kind = 'tenant'),
    unpromoted as materialized (
      select type, id, greatest(run_at, created_at) as since from cronqueue.job
      where state = 'scheduled' and ${isOld} order by run_at limit ${jobsSampled * 10}),
    running as materialized (
      select type, count(*) filter (where limited) as limited, max(started_at) filter (where started_at < cronqueue.future()) as started_at
      from (select type, limited, started_at from cronqueue.job where state = 'running' order by worker_id limit 100000) j
      group by type),
    ended as materialized (
      select type, max(minute) as minute, sum(succeeded + failed + retried) as runs from cronqueue.minute_total
      where minute between cronqueue.now() - ${interval(patienceWithPassesMs + 60_000)} and cronqueue.now() group by type)
    select t.name as type, greatest(waiting.since, w.changed_at) as since, waiting.ids,
      exists (select from cronqueue.job where ${sql.literal(readyIn.claimable)} and type = t.name
        order by band offset ${jobsSampled}) as "isCrowded",
      num_nonnulls(t.rate_name, t.concurrency, t.concurrency_per_tenant, t.concurrency_per_key, t.concurrency_per_instance) > 0 as "hasLimits",
      t.concurrency_per_instance as "perInstance",
      (select next_at from cronqueue.rate where name = t.rate_name and key = '' and t.rate_by is null
        and next_at = cronqueue.next_grant(rate)) as "rateFreeAt",
      greatest(running.started_at, ended.minute) as "movedAt", coalesce(ended.runs, 0)::float8 as ended
    from cronqueue.job_type t
      left join cronqueue.switch w on w.name = t.switch
      left join running on running.type = t.name
      left join ended on ended.type = t.name,
      lateral (
        select min(since) as since, coalesce(jsonb_agg(id order by id) filter (where id is not null), '[]') as ids from (
          ${oldIn(readyIn.claimable, "band")}
          union all ${oldIn(readyIn.rescued, "rescues")}
          union all select id, since from unpromoted where type = t.name
          -- A review that is overdue means that held jobs may have had room since then.
          union all (select null, at from cronqueue.hold_review
            where type = t.name and at < (table cutoff) and hold not in (select cronqueue.tenant_hold(name) from paused_tenant)
              and cronqueue.has_held_jobs(type, hold)
            order by at limit 1)) due) waiting
    where waiting.since is not null and w.enabled is not false
      and t.name not in (select name from cronqueue.pause where kind = 'type')
      and not exists (select from cronqueue.breaker where name = t.dependency and opened_at is not null)
      and (running.limited >= t.concurrency) is not true
    order by t.name`
})

/** The running jobs that one worker owns. */
export interface Holdings {
  readonly workerId: number
  /** How many it has of each type. */
  readonly byType: Readonly<Record<string, number>>
  readonly jobs: number
  readonly firstId: number
  readonly lastStartedAt: Date
  /** One of them has killed workers before, so it has the worker to itself. */
  readonly runsOneAlone: boolean
  readonly leaseMs: number | null
}

export const readHoldings = Cronqueue.use(
  ({ sql }) => sql<Holdings>`
    select worker_id as "workerId", jsonb_object_agg(type, jobs) as "byType", sum(jobs)::int as jobs, min(first_id)::float8 as "firstId",
      max(started_at) as "lastStartedAt", bool_or(is_alone) as "runsOneAlone",
      (select lease_ms from cronqueue.worker where id = worker_id) as "leaseMs"
    from (
      select worker_id, type, count(*) as jobs, min(id) as first_id, max(started_at) as started_at,
        bool_or(cronqueue.stage_after_rescues(rescues) = 'alone') as is_alone
      from (select worker_id, type, id, started_at, rescues from cronqueue.job where state = 'running' order by worker_id limit 100000) j
      group by worker_id, type) owned
    group by worker_id`,
)

/** The longest overdue slot of a source. A schedule that cannot fire, or whose source cannot be read, has a problem of its own. */
export interface OverdueSlot {
  readonly source: string
  readonly key: string
  readonly since: Date
  /** How many of the source's schedules are overdue. */
  readonly schedules: number
}

/** Of these sources, and of the schedules that were made at run time. */
export const readOverdueSlots = (sources: ReadonlyArray<string>) =>
  Cronqueue.use(
    ({ sql }) => sql<OverdueSlot>`
      select name as source, overdue.* from unnest(${[...new Set([...sources, RUNTIME_SOURCE])]}::text[]) name, lateral (
        select key, next_at as since, count(*) over ()::int as schedules from cronqueue.schedule
        where source = name and next_at < cronqueue.now() - ${interval(patienceMs)} and isfinite(next_at) and not held
          and error is null and active and paused_at is null
        order by next_at, id limit 1) overdue`,
  )
