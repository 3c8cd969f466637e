import { Effect } from "effect"
import { splitSpan } from "../../domain/schedules/plan.ts"
import { slotFromEnd } from "../../domain/schedules/slots.ts"
import { nextSlots, type Timing } from "../../domain/schedules/timing.ts"
import { DAY } from "../../domain/schedules/zone.ts"
import { Cronqueue } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import { jobsOfEntry, ledgerColumns, type LedgerRow, writeLedger } from "./ledger.ts"
import type { LoadedSchedule } from "./load.ts"
import { type PlannedRun, ranRow, startRuns, tenantsOf } from "./runs.ts"

/** How many slots are compared with the ledger at a time, in the search for the next one to run. */
const LOOK_AHEAD = 50
const LONGEST_GAP = 30 * 366 * DAY

/** The backfills that can take a turn, under the name `b`. One waits until the ledger has all the slots of its range. */
export const backfillsReady = `
  cronqueue.backfill_request b where closed_at is null and exists (
    select from cronqueue.schedule
    where id = b.schedule_id and paused_at is null and (next_at <= b.until) is not true offset 0)`

/** A slot that a backfill has to run. Of a group's slot that ran, only the members whose jobs did not succeed. */
export interface NeededSlot {
  readonly slot: number
  readonly only?: ReadonlyArray<string> | undefined
}

/** Those of these slots, which are in order, that have neither succeeded nor have a job that may yet succeed. */
export const neededAmong = Effect.fnUntraced(function* (scheduleId: number, slots: ReadonlyArray<number>) {
  const [first, last] = [slots[0], slots.at(-1)]
  if (first === undefined || last === undefined) return []
  const { sql } = yield* Cronqueue
  // History is kept for as long as the ledger, but for a schedule's newest entry. schedule_result speaks for that one.
  const ran = yield* sql<{ slot: number; isGroup: boolean; unsuccessful: Array<string> }>`
    select extract(epoch from l.first_slot)::float8 * 1000 as slot, l.members is not null as "isGroup",
      array(select tenant from ${sql.literal(jobsOfEntry)} and cronqueue.is_final(state)
            union
            select tenant from cronqueue.schedule_result r
            where l.members is null and r.schedule_id = l.schedule_id and r.job_id = l.job_id
              and r.outcome <> 'succeeded' and not exists (select from cronqueue.job where id = l.job_id)) as unsuccessful
    from cronqueue.ledger l
    where l.schedule_id = ${scheduleId} and l.first_slot between ${new Date(first)} and ${new Date(last)}
      and l.job_id is not null`
  const bySlot = new Map(ran.map((entry) => [entry.slot, entry]))
  return slots.flatMap((slot): Array<NeededSlot> => {
    const entry = bySlot.get(slot)
    if (entry === undefined) return [{ slot }]
    return entry.unsuccessful.length === 0 ? [] : [{ slot, only: entry.isGroup ? entry.unsuccessful : undefined }]
  })
})

interface OpenBackfill {
  readonly id: number
  readonly scheduleId: number
  readonly timing: Timing
  readonly previous: Date
  readonly until: Date
  readonly rerun: boolean
  readonly by: string | null
}

/** The backfill's next slot to run, and whether another may follow it. */
const nextNeeded = Effect.fnUntraced(function* (backfill: OpenBackfill, everyone: ReadonlyArray<string>) {
  const { scheduleId, timing, previous, until, rerun } = backfill
  const members = new Set(everyone)
  for (let after = previous.getTime(); members.size > 0;) {
    const slots = nextSlots(timing, after, LOOK_AHEAD, until.getTime())
    const needed = rerun ? slots.map((slot): NeededSlot => ({ slot })) : yield* neededAmong(scheduleId, slots)
    const [next, another] = needed
      .map(({ slot, only }) => ({ slot, tenants: only?.filter((tenant) => members.has(tenant)) ?? everyone }))
      .filter(({ tenants }) => tenants.length > 0)
    const lastOfFullList = slots[LOOK_AHEAD - 1]
    if (next !== undefined) return { ...next, isLast: another === undefined && lastOfFullList === undefined }
    if (lastOfFullList === undefined) break
    after = lastOfFullList
  }
  return undefined
})

/** Puts a backfilled slot into the ledger, in place of what was said of it before. */
const enterInLedger = Effect.fnUntraced(function* (row: LedgerRow) {
  const { sql } = yield* Cronqueue
  const [latest] = yield* sql<LedgerRow>`
    select ${sql.literal(ledgerColumns)} from cronqueue.ledger l
    where schedule_id = ${row.scheduleId} and first_slot <= ${new Date(row.first)} order by first_slot desc limit 1`
  if (latest === undefined || latest.last < row.first) return yield* writeLedger([row])
  const { before, after } = splitSpan(latest, latest.timing, row.first, row.first)
  return yield* writeLedger(
    [before, row, after].filter((part) => part !== undefined),
    [latest],
  )
})

const takeTurn = Effect.fnUntraced(function* (backfill: OpenBackfill, schedule: LoadedSchedule) {
  const { sql } = yield* Cronqueue
  const { id, timing, by } = backfill
  const next = yield* nextNeeded(backfill, yield* tenantsOf(schedule))
  if (next !== undefined) {
    const { slot, tenants } = next
    const slotBefore = Math.min(slot, slotFromEnd(timing, slot - LONGEST_GAP, slot - 1))
    const run: PlannedRun = {
      schedule,
      slot,
      tenants,
      manual: { by: by ?? undefined },
      backfill: { windowFrom: slotBefore < slot ? slotBefore : undefined },
    }
    const jobIds = (yield* startRuns([run])).get(schedule.id) ?? []
    const span = { outcome: "ran", first: slot, last: slot, slots: 1, scheduleId: schedule.id, timing } as const
    yield* enterInLedger(ranRow(span, run, jobIds))
    yield* sql`
      update cronqueue.backfill_request
      set previous_slot = ${new Date(slot)}, started = started + 1, last_job_id = ${jobIds.at(-1)}::bigint,
        first_job_id = coalesce(first_job_id, ${jobIds[0]}::bigint)
      where id = ${id}`
  }
  if (next === undefined || next.isLast) {
    // Slots that were counted may have succeeded since, by a retry or another backfill.
    yield* sql`
      update cronqueue.backfill_request
      set closed_at = cronqueue.now(), slots = started, left_out = greatest(0, left_out + slots - started)
      where id = ${id}`
  }
  return next !== undefined
})

/** Starts the next slot of each schedule's oldest backfill. The caller holds their locks, and has found them idle. */
export const continueBackfills = Effect.fnUntraced(function* (schedules: ReadonlyArray<LoadedSchedule>) {
  if (schedules.length === 0) return
  const { sql } = yield* Cronqueue
  const idle = new Map(schedules.map((schedule) => [schedule.id, schedule]))
  const open = yield* sql<OpenBackfill>`
    select id::float8, schedule_id::float8 as "scheduleId", timing, previous_slot as previous, until, rerun,
      requested_by as by
    from ${sql.literal(backfillsReady)} and schedule_id = any(${numbers([...idle.keys()])}) order by b.id`
  for (const backfill of open) {
    const schedule = idle.get(backfill.scheduleId)
    if (schedule !== undefined && (yield* takeTurn(backfill, schedule))) idle.delete(schedule.id)
  }
})
