import { Array as Arr, Effect } from "effect"
import type { SlotCause } from "../../domain/schedules/causes.ts"
import type { ScheduleOptions } from "../../domain/schedules/entry.ts"
import type { DueSchedule, Expiry, LastJob } from "../../domain/schedules/plan.ts"
import type { Timing } from "../../domain/schedules/timing.ts"
import { parseExact } from "../../domain/json/exact.ts"
import { Cronqueue } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import { ledgerColumns, type LedgerRow } from "./ledger.ts"

/** One of a schedule's unfinished jobs for each tenant and kind. */
export interface UnfinishedJob {
  readonly scheduleId: number
  readonly id: number
  readonly tenant: string
  readonly kind: Exclude<LastJob, "none"> | "expired"
  /** The pause that holds it. */
  readonly pause: SlotCause | null
}

interface Row {
  readonly id: number
  readonly source: string
  readonly key: string
  readonly type: string
  readonly tenant: string
  readonly timing: Timing
  readonly payload: unknown
  readonly options: ScheduleOptions
  readonly nextAt: number | null
  readonly active: boolean
  readonly switchedOff: SlotCause | null
  /** The pause that would hold a job of it. */
  readonly pause: SlotCause | null
  /** An error has kept its due slot from firing. */
  readonly failing: boolean
  readonly expiry: Expiry
}

interface Success {
  readonly scheduleId: number
  readonly tenant: string
  readonly slot: string
}

/** A time in which slots could not fire: those of one schedule or, with a null `scheduleId`, of all. */
interface Standstill {
  readonly scheduleId: number | null
  readonly code: SlotCause["code"]
  readonly since: number
  readonly until: number
}

/** A schedule with all that decides what becomes of its slots. */
export interface LoadedSchedule extends Row {
  readonly unfinished: ReadonlyArray<UnfinishedJob>
  readonly queued: ReadonlyArray<LedgerRow>
  readonly standstills: ReadonlyArray<Standstill>
  /** Of its group, where they have been looked up already. */
  readonly members?: ReadonlyArray<string>
  /** The last slot that succeeded, by tenant. */
  readonly succeeded: ReadonlyMap<string, string>
}

export const offReason = (schedule: LoadedSchedule): DueSchedule["off"] =>
  !schedule.active ? "inactive" : schedule.switchedOff ? "switched_off" : undefined

/** Its unfinished jobs that may yet run. */
export const liveJobs = (schedule: LoadedSchedule) => schedule.unfinished.filter((job) => job.kind !== "expired")

const bySchedule = <A extends { readonly scheduleId: number | null }>(rows: ReadonlyArray<A> | null) => {
  const groups = Arr.groupBy(rows ?? [], (row) => String(row.scheduleId))
  return (id: number | null): ReadonlyArray<A> => groups[String(id)] ?? []
}

/**
 * Reads schedules, and the time. Lock them in an earlier statement: one that takes a lock sees the other tables as
 * they were before it had it.
 */
export const loadSchedules = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const { sql } = yield* Cronqueue
  const [found] = yield* sql<{
    now: Date
    rows: Array<Row> | null
    jobs: Array<UnfinishedJob> | null
    queued: Array<LedgerRow> | null
    successes: Array<Success> | null
    standstills: Array<Standstill> | null
  }>`
    select cronqueue.now() as now,
      (select json_agg(r) from (
        select s.id, s.source, s.key, s.type, s.tenant, s.timing, s.payload::text, s.options,
          extract(epoch from s.next_at)::float8 * 1000 as "nextAt", s.active and s.retired_at is null as active,
          case when s.paused_at is not null then json_build_object('code', 'schedule_paused', 'name', null)
               when not w.enabled then json_build_object('code', 'switch_off', 'name', w.name) end as "switchedOff",
          cronqueue.pause_holding(s.type, s.tenant) as pause, s.error is not null as failing,
          coalesce(t.expiry, 'keep') as expiry
        from cronqueue.schedule s
        left join cronqueue.job_type t on t.name = s.type
        left join cronqueue.switch w on w.name = t.switch
        where s.id = any(${numbers(ids)}) order by s.next_at, s.id) r) as rows,
      (select json_agg(r) from (
        select j.schedule_id as "scheduleId", j.tenant, min(j.id) as id,
          case when j.state <> 'running' and j.expires_at <= cronqueue.now() then 'expired'
               when j.meta->'slot'->>'backfill' is not null or j.cancel_requested then 'incidental'
               when j.state <> 'running' then case when j.attempts = 0 then 'waiting' else 'started' end
               when w.id is null or w.suspect_at is not null
                 or w.seen_at < cronqueue.now() - cronqueue.ms(w.lease_ms / 2) then 'incidental'
               else 'started' end as kind,
          case when bool_and(j.state <> 'running') then cronqueue.pause_holding(min(j.type), j.tenant) end as pause
        from cronqueue.job j left join cronqueue.worker w on w.id = j.worker_id
        where j.schedule_id = any(${numbers(ids)}) group by 1, 2, 4) r) as jobs,
      (select json_agg(r) from (
        select ${sql.literal(ledgerColumns)} from cronqueue.ledger l
        where l.schedule_id = any(${numbers(ids)}) and l.outcome = 'queued' order by l.first_slot) r) as queued,
      (select json_agg(r) from (
        select schedule_id as "scheduleId", tenant, succeeded_slot as slot from cronqueue.schedule_result
        where schedule_id = any(${numbers(ids)}) and succeeded_slot is not null) r) as successes,
      (select json_agg(r) from (
        select schedule_id as "scheduleId", cause as code, extract(epoch from since)::float8 * 1000 as since,
          extract(epoch from until)::float8 * 1000 as until
        from cronqueue.standstill
        where (schedule_id is null or schedule_id = any(${numbers(ids)}))
          and until >= (select min(next_at) from cronqueue.schedule where id = any(${numbers(ids)}))) r) as standstills`
  if (found === undefined) return yield* Effect.die("A select without a table gave no row")

  const [jobsOf, queuedOf, successesOf, standstillsOf] = [
    bySchedule(found.jobs),
    bySchedule(found.queued),
    bySchedule(found.successes),
    bySchedule(found.standstills),
  ]
  const schedules = (found.rows ?? []).map((row): LoadedSchedule => ({
    ...row,
    payload: parseExact(String(row.payload)),
    unfinished: jobsOf(row.id),
    queued: queuedOf(row.id),
    standstills: [...standstillsOf(null), ...standstillsOf(row.id)],
    succeeded: new Map(successesOf(row.id).map(({ tenant, slot }) => [tenant, new Date(slot).toISOString()])),
  }))
  return { now: found.now.getTime(), schedules }
})
