import { Effect } from "effect"
import { planQueued } from "../../domain/schedules/plan.ts"
import { backfillsReady, continueBackfills } from "./backfill-slots.ts"
import { type LedgerRow, writeLedger } from "./ledger.ts"
import { liveJobs, type LoadedSchedule, offReason } from "./load.ts"
import { ledgerRows, type PlannedRun, startRuns, tenantsOf } from "./runs.ts"

/** The ids of the schedules that have slots waiting for their turn. */
export const withBacklog = `
  select schedule_id from cronqueue.ledger where outcome = 'queued' union all select schedule_id from ${backfillsReady}`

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
      turns.push({ schedule, entry, spans, run })
      if (run !== undefined) break
    }
    if (run === undefined) unoccupied.push(schedule)
  }
  const jobIds = yield* startRuns(turns.flatMap(({ run }) => run ?? []))
  yield* writeLedger(
    turns.flatMap(({ schedule, entry, spans, run }) => ledgerRows(schedule, entry.timing, spans, run, jobIds)),
    turns.map(({ entry }): LedgerRow => entry),
  )
  yield* continueBackfills(unoccupied)
})
