import { Effect, Equal, Struct } from "effect"
import { nextSlot, type Timing, withCalendarDays } from "../../domain/schedules/timing.ts"
import { callWithEvents, Cronqueue, now } from "../cronqueue.ts"
import { json, numbers } from "../database/values.ts"
import { deleteRuns } from "../queue/history/delete-runs.ts"
import { cancelJobs } from "../queue/finish/cancel.ts"
import { lockCalendars } from "./calendar-store.ts"
import { fireSchedules } from "./fire.ts"
import { type LoadedSchedule, loadSchedules } from "./load.ts"
import type { PreparedEntry } from "./prepare.ts"

/** Waits for the schedules' locks, which last until the transaction ends. */
export const lockSchedules = (ids: ReadonlyArray<number>) =>
  Cronqueue.use(
    ({ sql }) => sql`select 1 from cronqueue.schedule where id = any(${numbers(ids)}) order by id for no key update`,
  )

/** Enters the due slots of schedules that are off in the ledger, so that no later change can bring them back. */
export const passOverDueSlots = Effect.fnUntraced(function* (
  ids: ReadonlyArray<number>,
  off?: { readonly active: false },
) {
  const loaded = yield* loadSchedules(ids)
  yield* fireSchedules(
    loaded.schedules.map((schedule) => ({ ...schedule, ...off })),
    loaded.now,
  ).pipe(
    // A schedule that is off makes no job and looks up no group.
    Effect.catchTag(["InvalidJob", "LookupFailed"], Effect.die),
  )
})

interface Stored {
  readonly id: number
  readonly key: string
  readonly timing: Timing
  readonly active: boolean
  readonly held: boolean
  readonly nextAt: Date | null
  readonly lastSlot: Date | null
}

const firstSlot = (timing: Timing, { options: { firstWithinSeconds } }: PreparedEntry, after: number) => {
  const own = nextSlot(timing, after)
  if (firstWithinSeconds === undefined || own === Infinity) return own
  return Math.min(own, nextSlot({ ...Struct.pick(timing, ["zone", "from"]), everySeconds: firstWithinSeconds }, after))
}

/** Makes or changes the schedules of these entries. Call it in a transaction. */
export const saveEntries = Effect.fnUntraced(function* (
  source: { readonly name: string; readonly revision: string },
  entries: ReadonlyArray<PreparedEntry>,
) {
  const { sql } = yield* Cronqueue
  const calendars = yield* lockCalendars(entries.flatMap(({ timing }) => timing.calendar?.name ?? []))
  const rows = yield* sql<Stored>`
    select s.id::float8, key, timing, active, held, next_at as "nextAt", last_slot as "lastSlot"
    from jsonb_array_elements_text(${json(entries.map(({ key }) => key))}) as wanted,
      lateral (select * from cronqueue.schedule where source = ${source.name} and key = wanted for no key update) s`
  const stored = new Map(rows.map((row) => [row.key, row]))
  const time = (yield* now).getTime()

  const settling = new Map<number, PreparedEntry>()
  const writes = entries.map((entry) => {
    const old = stored.get(entry.key)
    // A schedule's copy of its calendar is kept up by `saveCalendar`, so it is no part of the comparison.
    const keepsSlot =
      old?.nextAt != null && Equal.equals(withCalendarDays(old.timing, ""), withCalendarDays(entry.timing, ""))
    const days = entry.timing.calendar && calendars.get(entry.timing.calendar.name)
    const timing = keepsSlot ? old.timing : days === undefined ? entry.timing : withCalendarDays(entry.timing, days)
    if (old?.nextAt != null && old.nextAt.getTime() <= time) {
      const stopsIdling = !old.active && !old.held && (entry.active || entry.held)
      if (!keepsSlot || stopsIdling) settling.set(old.id, entry)
    }
    // After the clock has stepped back, the last slot is ahead of it.
    const after = Math.max(time, old?.lastSlot?.getTime() ?? 0)
    const next = keepsSlot ? null : old?.nextAt ? nextSlot(timing, after) : firstSlot(timing, entry, after)
    return { ...entry, timing, next }
  })
  const released = entries.flatMap(({ key, held }) =>
    stored.get(key)?.held && !held ? (stored.get(key)?.id ?? []) : [],
  )
  if (released.length > 0) {
    yield* sql`
      insert into cronqueue.standstill (schedule_id, cause, since, until)
      select id, 'source_inactive', next_at, cronqueue.now() from cronqueue.schedule
      where id = any(${numbers(released)}) and next_at <= cronqueue.now()`
  }
  if (settling.size > 0) {
    const { schedules } = yield* loadSchedules([...settling.keys()])
    const asChanged = schedules.map((old): LoadedSchedule => {
      const entry = settling.get(old.id)
      return { ...old, ...entry, timing: old.timing, active: old.active && entry?.active === true }
    })
    yield* fireSchedules(asChanged, time)
  }

  yield* sql`
    insert into cronqueue.schedule as s
      (source, key, revision, hash, type, tenant, timing, payload, options, active, held, next_at)
    select ${source.name}, key, ${source.revision}, hash, type, tenant, timing, coalesce(payload, 'null'), options,
      active, held, to_timestamp(next / 1000)
    from jsonb_to_recordset(${json(writes)}) as entry(key text, hash text, type text, tenant text, timing jsonb,
      payload jsonb, options jsonb, active boolean, held boolean, next float8)
    on conflict (source, key) do update
    set revision = excluded.revision, hash = excluded.hash, type = excluded.type, tenant = excluded.tenant,
      timing = excluded.timing, payload = excluded.payload, options = excluded.options, active = excluded.active,
      held = excluded.held,
      next_at = case when s.timing = excluded.timing then coalesce(excluded.next_at, s.next_at) else excluded.next_at end,
      retired_at = null, error = null, retry_at = null`
})

/** Stops schedules, with their waiting jobs. They keep their ledger and their pause. Call it in a transaction. */
export const retireSchedules = Effect.fnUntraced(function* (ids: ReadonlyArray<number>, revision: string) {
  const { sql } = yield* Cronqueue
  yield* lockSchedules(ids)
  yield* passOverDueSlots(ids, { active: false })
  yield* sql`
    with stopped as (
      update cronqueue.schedule
      set retired_at = cronqueue.now(), next_at = null, revision = ${revision}, error = null, retry_at = null
      where id = any(${numbers(ids)})
    ), unqueued as (
      update cronqueue.ledger set outcome = 'inactive' where schedule_id = any(${numbers(ids)}) and outcome = 'queued'
    )
    update cronqueue.backfill_request set cancelled = true, closed_at = cronqueue.now()
    where schedule_id = any(${numbers(ids)}) and closed_at is null`
  yield* callWithEvents(sql`cronqueue.cancel_waiting_jobs_of(${numbers(ids)})`)
})

/** Deletes schedules with their pause, their ledger and their runs. Call it in a transaction. */
export const deleteSchedules = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const { sql } = yield* Cronqueue
  yield* sql`delete from cronqueue.schedule where id = any(${numbers(ids)})`
  const unfinished = yield* sql<{ id: number }>`
    select id::float8 from cronqueue.job where schedule_id = any(${numbers(ids)})`
  yield* cancelJobs(
    unfinished.map(({ id }) => id),
    "Its schedule was removed.",
  )
  yield* forgetSlots(ids)
  yield* deleteRuns({ scheduleIds: ids })
})

/** Deletes what is kept about the slots of schedules that no longer exist. */
export const forgetSlots = (ids: ReadonlyArray<number>) =>
  Cronqueue.use(
    ({ sql }) => sql`
      with ledger as (delete from cronqueue.ledger where schedule_id = any(${numbers(ids)})),
        backfill as (delete from cronqueue.backfill_request where schedule_id = any(${numbers(ids)}))
      delete from cronqueue.schedule_result where schedule_id = any(${numbers(ids)})`,
  )
