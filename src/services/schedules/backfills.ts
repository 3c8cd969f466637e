import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidSchedule, ScheduleNotFound } from "../../domain/schedules/errors.ts"
import { type BACKFILL_STATES, isBackfillUnfinished } from "../../domain/schedules/plan.ts"
import { countSlots, nextSlot, nextSlots, type Timing } from "../../domain/schedules/timing.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { cancelJobs } from "../queue/finish/cancel.ts"
import { neededAmong } from "./backfill-slots.ts"
import { changing, loadRunnable, refuse } from "./changing.ts"
import { get, type ScheduleInfo, type ScheduleRef } from "./views.ts"

const MAX_SLOTS = 10_000
const CLOSED_SHOWN = 20

/** Past slots from `from` to `to`, both included. */
export interface BackfillRange {
  readonly from: Date
  readonly to: Date
  /** Runs the slots that have succeeded too. Default false. */
  readonly rerun?: boolean | undefined
}

/** How many slots a backfill runs. */
export interface BackfillCount {
  readonly slots: number
  /** Slots in the range that do not run, because they have succeeded or have a job that is unfinished. */
  readonly leftOut: number
}

/** A backfill, and how far it has come. */
export interface Backfill extends BackfillCount {
  readonly id: number
  readonly scheduleId: number
  /** `paused` while a pause or a switch holds it, and `waiting` while another job of its schedule goes first. */
  readonly state: (typeof BACKFILL_STATES)[number]
  readonly from: Date
  readonly to: Date
  readonly rerun: boolean
  /** Slots whose jobs have ended. */
  readonly done: number
  /** Those of `done` in which a job failed. */
  readonly failed: number
  readonly requestedBy: string | null
  readonly requestedAt: Date
}

type Refusal = ScheduleNotFound | InvalidSchedule | SqlError

interface Row extends Omit<Backfill, "slots" | "from"> {
  readonly slots: number | null
  readonly from: Date | null
  readonly started: number
  readonly timing: Timing
  readonly previous: Date
}

/** 0.1.0 stored neither where a backfill began nor its count, so what is left of one stands in for them. */
const toBackfill = ({ slots, from, started, timing, previous, ...row }: Row): Backfill => ({
  ...row,
  from: from ?? new Date(Math.min(row.to.getTime(), nextSlot(timing, previous.getTime()))),
  slots: Math.max(started, slots ?? started + countSlots(timing, previous.getTime(), row.to.getTime())),
})

/** A schedule's open backfills and its latest closed ones, or only the one with `id`. */
export const backfillsOf = Effect.fnUntraced(function* (scheduleId: number, id?: number) {
  const { sql } = yield* Cronqueue
  const ofSchedule = sql`select * from cronqueue.backfill_request where schedule_id = ${scheduleId}`
  const wanted =
    id === undefined
      ? sql`${ofSchedule} and closed_at is null
            union all (${ofSchedule} and closed_at is not null order by id desc limit ${CLOSED_SHOWN})`
      : sql`${ofSchedule} and id = ${id}::bigint`
  const rows = yield* sql<Row>`
    select b.id::float8, s.id::float8 as "scheduleId",
      case when cancelled then 'cancelled'
           when closed_at is not null and jobs.unfinished = 0 then 'finished'
           when s.paused_at is not null or s.held or cronqueue.pause_holding(s.type, s.tenant) is not null or exists (
             select from cronqueue.switch where enabled = (name = 'maintenance')
               and name in ('master', 'maintenance', (select switch from cronqueue.job_type where name = s.type))) then 'paused'
           when jobs.unfinished > 0 then 'running' else 'waiting' end as state,
      first_slot as "from", until as "to", rerun, slots, left_out as "leftOut",
      (started - jobs.unfinished)::int as done, jobs.failed::int, requested_by as "requestedBy",
      requested_at as "requestedAt", started, b.timing, previous_slot as previous
    from (${wanted}) b join cronqueue.schedule s on s.id = b.schedule_id,
      lateral (select count(*) filter (where unfinished) as unfinished, count(*) filter (where failed and not unfinished) as failed
               from (select bool_or(not cronqueue.is_final(state)) as unfinished, bool_or(state = 'failed') as failed
                     from cronqueue.unsuccessful_jobs(s.id, first_job_id, last_job_id) where is_backfill group by slot) slots) jobs
    order by b.id desc`
  return rows.map(toBackfill)
})

const oneBackfill = Effect.fnUntraced(function* (schedule: ScheduleInfo, id: number) {
  const [found] = Number.isSafeInteger(id) ? yield* backfillsOf(schedule.id, id) : []
  return found ?? (yield* refuse("backfill", `"${schedule.name}" has no backfill ${id}. List its backfills.`))
})

const survey = Effect.fnUntraced(function* (info: ScheduleInfo, { from, to, rerun = false }: BackfillRange) {
  const { now } = yield* loadRunnable(info)
  if (!info.allowsBackfill) {
    return yield* refuse("schedule", `"${info.name}" does not allow backfills. Run it now instead.`)
  }
  const [before, until] = [from.getTime() - 1, Math.min(to.getTime(), now)]
  if (!(before >= -1 && before < until)) {
    return yield* refuse("from", "A backfill must start in the past, after 1970, and not after its end.")
  }
  const inRange = countSlots(info.timing, before, until)
  if (inRange > MAX_SLOTS) {
    return yield* refuse("to", `That range has ${inRange} slots, and a backfill may have ${MAX_SLOTS}. Split it.`)
  }
  const all = nextSlots(info.timing, before, inRange)
  const [first, last] = [all[0], all.at(-1)]
  if (first === undefined || last === undefined) {
    return yield* refuse("from", `"${info.name}" has no past slot in that range. Widen it.`)
  }
  const slots = rerun ? inRange : (yield* neededAmong(info.id, all)).length
  return { first, last, slots, leftOut: inRange - slots }
})

/** Says how many slots `backfill` would run, and starts nothing. */
export const countBackfill = Effect.fnUntraced(function* (
  ref: ScheduleRef,
  range: BackfillRange,
): Effect.fn.Return<BackfillCount, Refusal, Cronqueue> {
  const { slots, leftOut } = yield* survey(yield* get(ref), range)
  return { slots, leftOut }
})

/**
 * Runs the past slots from `from` to `to`, both included, one at a time and in order. They never expire. Those that
 * have succeeded are left out, unless `rerun` is set. A pause of the schedule holds the backfill.
 */
export const backfill = (
  ref: ScheduleRef,
  request: BackfillRange & { readonly by?: string | undefined },
): Effect.Effect<Backfill, Refusal, Cronqueue> =>
  changing(
    ref,
    Effect.fnUntraced(function* (info) {
      const { sql } = yield* Cronqueue
      const { first, last, slots, leftOut } = yield* survey(info, request)
      const made = yield* sql<{ id: number }>`
        insert into cronqueue.backfill_request
          (schedule_id, timing, previous_slot, first_slot, until, slots, left_out, rerun, requested_by, closed_at)
        values (${info.id}, ${json(info.timing)}, ${new Date(first - 1)}, ${new Date(first)}, ${new Date(last)}, ${slots},
          ${leftOut}, ${request.rerun ?? false}, ${request.by ?? null}, case when ${slots === 0} then cronqueue.now() end)
        returning id::float8`
      return yield* oneBackfill(info, made[0]!.id)
    }),
  )

/** A schedule's backfills, newest first: all that have slots left, and the latest 20 others. */
export const backfills = (ref: ScheduleRef): Effect.Effect<ReadonlyArray<Backfill>, Refusal, Cronqueue> =>
  Effect.flatMap(get(ref), ({ id }) => backfillsOf(id))

/** Stops a backfill, and cancels its unfinished jobs. Slots that have run stay in the ledger. */
export const cancelBackfill = (ref: ScheduleRef, id: number): Effect.Effect<Backfill, Refusal, Cronqueue> =>
  changing(
    ref,
    Effect.fnUntraced(function* (info) {
      const { sql } = yield* Cronqueue
      if (isBackfillUnfinished(yield* oneBackfill(info, id))) {
        const jobs = yield* sql<{ id: number }>`
          with b as (
            update cronqueue.backfill_request set cancelled = true, closed_at = cronqueue.now() where id = ${id}::bigint
            returning *)
          select j.id::float8 from b, cronqueue.unsuccessful_jobs(b.schedule_id, b.first_job_id, b.last_job_id) j
          where j.is_backfill and not cronqueue.is_final(j.state)`
        yield* cancelJobs(
          jobs.map((job) => job.id),
          "Its backfill was cancelled.",
        )
      }
      return yield* oneBackfill(info, id)
    }),
  )
