import { Effect, Result } from "effect"
import { RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { nextSlot, type Timing } from "../../domain/schedules/timing.ts"
import { announce, Cronqueue } from "../cronqueue.ts"
import { interval, json } from "../database/values.ts"
import { sourcesIn } from "./registered-source.ts"
import { forgetSlots } from "./store.ts"

const BITE = 5000

/**
 * Gives a next slot to each schedule that has lost its own or has one too far ahead, as after an edit by hand or a
 * change in a zone's rules. A deleted row comes back with the next read of its source.
 */
export const healSchedules = Effect.gen(function* () {
  const { sql, registry } = yield* Cronqueue
  const names = [RUNTIME_SOURCE, ...sourcesIn(registry).map(({ name }) => name)]
  const mine = sql`retired_at is null and source in (select jsonb_array_elements_text(${json(names)}))`
  // Many schedules share a timing and a next slot, so few are looked at.
  const suspects = yield* sql<{
    timing: Timing
    nextAt: string | null
    lastSlot: Date | null
    after: Date
    isLost: boolean
    nextMs: number
  }>`
    select timing, next_at::text as "nextAt", last_slot as "lastSlot", greatest(last_slot, cronqueue.now()) as after,
      next_at is null or not isfinite(next_at) or coalesce(next_at <= last_slot, false) as "isLost",
      extract(epoch from case when isfinite(next_at) then next_at end)::float8 * 1000 as "nextMs"
    from cronqueue.schedule where ${mine} group by timing, next_at, last_slot`
  let healed = 0
  for (const { timing, nextAt, lastSlot, after, isLost, nextMs } of suspects) {
    const next = Result.getOrUndefined(Result.try(() => nextSlot(timing, after.getTime())))
    // A timing that has ended has no next slot, and rightly so.
    if (next === undefined || next === Infinity || (!isLost && nextMs <= next)) continue
    const rows = yield* sql`
      update cronqueue.schedule set next_at = ${new Date(next)}
      where ${mine} and timing = ${json(timing)} and next_at is not distinct from ${nextAt}::text::timestamptz
        and last_slot is not distinct from ${lastSlot}::timestamptz
      returning 1`
    healed += rows.length
  }
  if (healed === 0) return
  yield* Effect.logWarning(`Schedules that had lost their next slot and were given one: ${healed}`)
  yield* announce({ _tag: "SchedulesChanged" })
})

/** Deletes one bite of old ledger entries and of long-retired schedules, and says whether there may be more. */
export const pruneSchedules = Effect.gen(function* () {
  const { sql, settings } = yield* Cronqueue
  const horizon = sql`cronqueue.now() - ${interval(settings.retention)}`
  // A schedule's newest entry stays, so that a yearly one still shows its last slot. An old slot that was backfilled
  // stays for as long as its job does.
  const entries = yield* sql`
    delete from cronqueue.ledger where ctid = any(array(
      select ctid from cronqueue.ledger l
      where last_slot < ${horizon} and outcome <> 'queued' and not (backfilled and made_at >= ${horizon})
        and exists (select from cronqueue.ledger where schedule_id = l.schedule_id and first_slot > l.first_slot)
      limit ${BITE} for update skip locked))
    returning 1`
  yield* sql`
    with backfills as (delete from cronqueue.backfill_request where closed_at < ${horizon})
    delete from cronqueue.standstill where until < ${horizon}`
  const retired = yield* sql<{ id: number }>`
    delete from cronqueue.schedule where id = any(array(
      select id from cronqueue.schedule where retired_at < ${horizon} and paused_at is null
      limit ${BITE} for update skip locked))
    returning id::float8`
  if (retired.length > 0) yield* forgetSlots(retired.map(({ id }) => id))
  return entries.length === BITE || retired.length === BITE
})
