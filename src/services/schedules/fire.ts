import { Effect } from "effect"
import { DEFAULT_CATCH_UP_LIMIT, LATE, type LastJob, planDue } from "../../domain/schedules/plan.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json, numbers } from "../database/values.ts"
import { cancelJobs } from "../queue/finish/cancel.ts"
import { writeLedger } from "./ledger.ts"
import { liveJobs, type LoadedSchedule, offReason } from "./load.ts"
import { ledgerRows, type PlannedRun, startRuns, tenantsOf } from "./runs.ts"

const lastJobOf = (schedule: LoadedSchedule): LastJob =>
  (["waiting", "started", "incidental"] as const).find((kind) =>
    schedule.unfinished.some((job) => job.kind === kind),
  ) ?? "none"

const planSchedule = Effect.fnUntraced(function* (schedule: LoadedSchedule, nextAt: number, now: number) {
  const { catchUp = "once", catchUpLimit = DEFAULT_CATCH_UP_LIMIT, overlap = "skip", graceSeconds } = schedule.options
  const off = offReason(schedule)
  const everyone = off === undefined ? yield* tenantsOf(schedule) : []
  // One slow member of a group is skipped alone, and the others run.
  const busy = new Set(liveJobs(schedule).map((job) => job.tenant))
  const free = everyone.filter((tenant) => !busy.has(tenant))
  const runsInPart = overlap === "skip" && schedule.options.group !== undefined && free.length > 0
  const plan = planDue(
    {
      timing: schedule.timing,
      expiry: schedule.expiry,
      nextAt,
      off,
      catchUp,
      catchUpLimit,
      overlap,
      graceMs: graceSeconds === undefined ? LATE : graceSeconds * 1000,
      lastJob: runsInPart ? "none" : lastJobOf(schedule),
      hasExpiredJob: schedule.unfinished.some((job) => job.kind === "expired"),
      queued: schedule.queued.reduce((sum, span) => sum + span.slots, 0),
    },
    now,
  )
  const tenants = runsInPart ? free : everyone
  const slot = plan.spans.find((span) => span.outcome === "ran")?.first
  const run: PlannedRun | undefined =
    slot === undefined ? undefined : { schedule, slot, tenants, skipped: everyone.length - tenants.length }
  return { ...plan, schedule, run }
})

const cancelReplaced = Effect.fnUntraced(function* (runs: ReadonlyArray<PlannedRun>, made: ReadonlyArray<number>) {
  const replacing = runs.filter(
    ({ schedule }) => schedule.options.overlap === "replace" && liveJobs(schedule).length > 0,
  )
  if (replacing.length === 0) return
  const { sql } = yield* Cronqueue
  const old = yield* sql<{ id: number }>`
    select id::float8 from cronqueue.job
    where schedule_id = any(${numbers(replacing.map(({ schedule }) => schedule.id))})
      and id <> all(${numbers(made)}) and meta->'slot'->>'backfill' is null`
  yield* cancelJobs(
    old.map(({ id }) => id),
    "The schedule's next slot replaced it.",
  )
})

/** A tenant that has left a group has no further run to clear its failures, which would stand against the schedule. */
const forgiveFormerMembers = Effect.fnUntraced(function* ({ id, members }: LoadedSchedule) {
  if (members === undefined) return
  const { sql } = yield* Cronqueue
  yield* sql`
    update cronqueue.schedule_result set failures = 0
    where schedule_id = ${id} and failures > 0 and tenant not in (select jsonb_array_elements_text(${json(members)}))`
})

/**
 * Accounts for every due slot of these schedules: their jobs, their ledger entries and their next slots are written
 * together. The caller holds their locks, in a transaction.
 */
export const fireSchedules = Effect.fnUntraced(function* (schedules: ReadonlyArray<LoadedSchedule>, now: number) {
  const plans = []
  for (const schedule of schedules) {
    const { nextAt } = schedule
    if (nextAt !== null && nextAt <= now) plans.push(yield* planSchedule(schedule, nextAt, now))
  }
  if (plans.length === 0) return

  const { sql } = yield* Cronqueue
  const runs = plans.flatMap(({ run }) => run ?? [])
  const jobIds = yield* startRuns(runs)
  yield* writeLedger(
    plans.flatMap(({ schedule, spans, run }) => ledgerRows(schedule, schedule.timing, spans, run, jobIds)),
  )
  const moves = plans.map(({ schedule, nextAt, spans }) => ({
    id: schedule.id,
    next: nextAt,
    last: spans.at(-1)?.last,
  }))
  yield* sql`
    update cronqueue.schedule s
    set next_at = to_timestamp(move.next / 1000), last_slot = to_timestamp(move.last / 1000), error = null, retry_at = null
    from jsonb_to_recordset(${json(moves)}) as move(id bigint, next float8, last float8)
    where s.id = move.id`
  for (const { schedule } of runs) yield* forgiveFormerMembers(schedule)
  yield* cancelReplaced(runs, [...jobIds.values()].flat())
})
