import { Effect } from "effect"
import { planQueued } from "../../domain/schedules/plan.ts"
import { nextSlot, type Timing } from "../../domain/schedules/timing.ts"
import { Cronqueue } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import { type LedgerRow, writeLedger } from "./ledger.ts"
import { liveJobs, type LoadedSchedule, offReason } from "./load.ts"
import { ledgerRows, type PlannedRun, startRuns, tenantsOf } from "./runs.ts"

/** The ids of the schedules that have slots waiting for their turn. */
export const withBacklog = `
  select schedule_id from cronqueue.ledger where outcome = 'queued' union all select schedule_id from cronqueue.backfill`

/** Takes the next slot of each schedule's oldest backfill. */
const takeBackfills = Effect.fnUntraced(function* (schedules: ReadonlyArray<LoadedSchedule>) {
  if (schedules.length === 0) return []
  const { sql } = yield* Cronqueue
  const pending = yield* sql<{
    id: number
    scheduleId: number
    timing: Timing
    previous: Date
    until: Date
    by: string | null
  }>`
    select distinct on (schedule_id) id::float8, schedule_id::float8 as "scheduleId", timing,
      previous_slot as previous, until, requested_by as by
    from cronqueue.backfill b where schedule_id = any(${numbers(schedules.map(({ id }) => id))})
    order by schedule_id, b.id`
  const runs: Array<PlannedRun> = []
  for (const { id, scheduleId, timing, previous, until, by } of pending) {
    const schedule = schedules.find((candidate) => candidate.id === scheduleId)
    if (schedule === undefined) continue
    const slot = nextSlot(timing, previous.getTime())
    const tenants = yield* tenantsOf(schedule)
    runs.push({ schedule, slot, tenants, manual: { by: by ?? undefined }, backfillAfter: previous.getTime() })
    yield* tenants.length === 0 || nextSlot(timing, slot) > until.getTime()
      ? sql`delete from cronqueue.backfill where id = ${id}`
      : sql`update cronqueue.backfill set previous_slot = ${new Date(slot)} where id = ${id}`
  }
  return runs
})

/**
 * Gives each of these schedules that has no unfinished job its next waiting slot: a queued one, or else a backfill's.
 * A slot becomes a job only now, so that it runs in order and its window starts where the one before really ended.
 * The caller holds their locks, in a transaction.
 */
export const releaseSchedules = Effect.fnUntraced(function* (schedules: ReadonlyArray<LoadedSchedule>, now: number) {
  const turns = []
  const unoccupied: Array<LoadedSchedule> = []
  for (const schedule of schedules.filter((candidate) => liveJobs(candidate).length === 0)) {
    let run: PlannedRun | undefined
    for (const entry of schedule.queued) {
      const spans = planQueued(entry, { timing: entry.timing, off: offReason(schedule), expiry: schedule.expiry }, now)
      const slot = spans.find((span) => span.outcome === "ran")?.first
      if (slot !== undefined) run = { schedule, slot, tenants: yield* tenantsOf(schedule) }
      turns.push({ entry, spans, run })
      if (run !== undefined) break
    }
    if (run === undefined) unoccupied.push(schedule)
  }
  const jobIds = yield* startRuns([...turns.flatMap(({ run }) => run ?? []), ...(yield* takeBackfills(unoccupied))])
  yield* writeLedger(
    turns.flatMap(({ entry, spans, run }) => ledgerRows(entry.scheduleId, entry.timing, spans, run, jobIds)),
    turns.map(({ entry }): LedgerRow => entry),
  )
})
