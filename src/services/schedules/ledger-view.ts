import { Effect, Struct } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { SlotCause } from "../../domain/schedules/causes.ts"
import type { InvalidSchedule, ScheduleNotFound } from "../../domain/schedules/errors.ts"
import { OVERDUE, type SlotOutcome } from "../../domain/schedules/plan.ts"
import type { Text } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import type { JobState } from "../operations/views/jobs.ts"
import { jobsOfEntry } from "./ledger.ts"
import { get, type ScheduleRef } from "./views.ts"

/** Neighbouring slots with one outcome. */
export interface LedgerEntry {
  readonly from: Date
  readonly to: Date
  readonly slots: number
  readonly outcome: SlotOutcome
  /** For a group, the job that fared worst: one that failed, else one that is unfinished or ended otherwise. */
  readonly jobId: number | null
  /** Null once the job has been pruned. */
  readonly jobState: JobState | null
  readonly jobError: string | null
  readonly localizedJobError: Text | null
  readonly note: string | null
  /** A backfill ran the slot. */
  readonly backfilled: boolean
  /** How long after the slot its job started, or has waited so far. Null up to 90 seconds, and for a backfill. */
  readonly lateSeconds: number | null
  /** What kept the slots from running, or from running on time, where the outcome alone does not say. */
  readonly cause: SlotCause | null
  /** For a group: how many members got a job, how many of those failed, and how many were skipped for overlap. */
  readonly members: { readonly jobs: number; readonly failed: number; readonly skipped: number } | null
}

/** The latest entries of each of these schedules' ledgers, newest first. */
export const ledgersOf = (ids: ReadonlyArray<number>, limit: number, before?: Date) =>
  Cronqueue.use(
    ({ sql }) => sql<LedgerEntry & { readonly scheduleId: number }>`
      select wanted::float8 as "scheduleId", first_slot as "from", last_slot as "to", slots::float8, l.outcome,
        shown.id::float8 as "jobId", note, run.details->'error'->>'message' as "jobError",
        run.details->'error'->'localized' as "localizedJobError",
        coalesce(job.state::text, run.outcome) as "jobState", backfilled, late.seconds as "lateSeconds",
        case when l.outcome <> 'ran' or late.seconds is not null or (members->>'skipped')::int > 0 then cause end as cause,
        (members - 'lastJobId') || jsonb_build_object('failed', coalesce(worst.failed, 0)) as members
      from unnest(${numbers(ids)}) as wanted
        cross join lateral (
          select * from cronqueue.ledger
          where schedule_id = wanted and first_slot < coalesce(${before ?? null}::timestamptz, 'infinity')
          order by first_slot desc limit ${limit}) l
        left join lateral (
          select id, count(*) filter (where state = 'failed') over () as failed
          from ${sql.literal(jobsOfEntry)} and l.members is not null
          order by state <> 'failed', cronqueue.is_final(state), id limit 1) worst on true
        cross join lateral (select coalesce(worst.id, l.job_id) as id) shown
        left join lateral (select state, started_at from cronqueue.job where id = shown.id offset 0) job on true
        left join lateral (select * from cronqueue.history where id = shown.id order by run desc limit 1) run on true
        -- A group's members start one after another, so there it is the making of their jobs that can be late.
        cross join lateral (
          select coalesce(case when members is null then coalesce(
            (select min(started_at) from cronqueue.history where id = shown.id), job.started_at,
            case when job.state is not null then cronqueue.now() end) end, made_at) as at offset 0) began
        cross join lateral (
          select case when l.outcome = 'ran' and not backfilled and began.at > first_slot + cronqueue.ms(${OVERDUE}::int)
            then round(extract(epoch from began.at - first_slot))::float8 end as seconds) late
      order by wanted, first_slot desc`,
  )

/** What became of a schedule's slots, newest first: 50 entries unless `limit` says otherwise. */
export const ledger = Effect.fnUntraced(function* (
  ref: ScheduleRef,
  { limit = 50, before }: { readonly limit?: number | undefined; readonly before?: Date | undefined } = {},
): Effect.fn.Return<ReadonlyArray<LedgerEntry>, ScheduleNotFound | InvalidSchedule | SqlError, Cronqueue> {
  const entries = yield* ledgersOf([(yield* get(ref)).id], limit, before)
  return entries.map((entry) => Struct.omit(entry, ["scheduleId"]))
})
