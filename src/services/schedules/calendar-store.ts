import { Effect } from "effect"
import { InvalidSchedule } from "../../domain/schedules/errors.ts"
import { slotFromEnd } from "../../domain/schedules/slots.ts"
import { nextSlot, type Timing, withCalendarDays } from "../../domain/schedules/timing.ts"
import { dayOf } from "../../domain/schedules/wall-rule.ts"
import { keepingFiredDay } from "../../domain/schedules/working-days.ts"
import { SECOND, zoneNamed } from "../../domain/schedules/zone.ts"
import { suggest } from "../../domain/suggest.ts"
import { announce, Cronqueue, now } from "../cronqueue.ts"
import { json } from "../database/values.ts"

const CHUNK = 2000

const byName = (rows: ReadonlyArray<{ name: string; days: string }>): ReadonlyMap<string, string> =>
  new Map(rows.map(({ name, days }) => [name, days]))

/** Every calendar's packed days. */
export const readCalendars = Cronqueue.use(({ sql }) =>
  Effect.map(sql<{ name: string; days: string }>`select name, days from cronqueue.calendar order by name`, byName),
)

/** The same for these calendars, none of which can change until the transaction ends. */
export const lockCalendars = Effect.fnUntraced(function* (names: ReadonlyArray<string>) {
  if (names.length === 0) return byName([])
  const { sql } = yield* Cronqueue
  return byName(
    yield* sql<{ name: string; days: string }>`
      select name, days from cronqueue.calendar
      where name in (select jsonb_array_elements_text(${json([...new Set(names)])})) order by name for share`,
  )
})

/** Says why a timing cannot be used with the calendars that there are. */
export const calendarProblem = (
  timing: Timing,
  calendars: ReadonlyMap<string, string>,
): InvalidSchedule | undefined => {
  if (timing.calendar === undefined) return undefined
  const { name } = timing.calendar
  const days = calendars.get(name)
  const hint =
    calendars.size > 0 ? suggest(name, [...calendars.keys()]) : "Declare it in cronqueue.yaml or with Calendar.make."
  if (days === undefined) {
    return new InvalidSchedule({ field: "calendar", message: `No calendar named "${name}" has been read. ${hint}` })
  }
  if (nextSlot(withCalendarDays(timing, days), 0) < Infinity) return undefined
  const message = `It never fires, because none of its slots falls on a working day of "${name}" that it may use.`
  return new InvalidSchedule({ field: "calendar", message })
}

interface Follower {
  readonly id: number
  readonly timing: Timing
  readonly nextAt: Date | null
  readonly lastSlot: Date | null
  readonly createdAt: Date
}

/** A schedule's timing and next slot under an edited calendar. No slot is lost by the edit, and none repeats. */
const follow = ({ id, timing: old, nextAt, lastSlot, createdAt }: Follower, days: string, time: number) => {
  const fired = lastSlot && lastSlot.getTime() - (old.shiftSeconds ?? 0) * SECOND
  const timing = withCalendarDays(
    old,
    fired === null || old.calendar === undefined
      ? days
      : keepingFiredDay(old.calendar, days, dayOf(fired + zoneNamed(old.zone).offsetAt(fired))),
  )
  const accountedFor = Math.max(lastSlot?.getTime() ?? 0, createdAt.getTime())
  const beforePending = Math.min(time, (nextAt?.getTime() ?? Infinity) - 1)
  // The edit may move the coming slot to a day that has passed. It is then due, and catch-up decides.
  const canMove = old.calendar?.onDayOff !== "skip" || old.calendar.workingDay !== undefined
  const previous = canMove ? slotFromEnd(old, accountedFor, beforePending) : beforePending
  const after = previous > beforePending ? accountedFor : Math.max(accountedFor, previous)
  return { id, timing, next: nextSlot(timing, after) }
}

/** Stores a calendar's days, and moves the schedules that follow it. Says how many. Call it in a transaction. */
export const saveCalendar = Effect.fnUntraced(function* (name: string, days: string) {
  const { sql } = yield* Cronqueue
  const written = yield* sql`
    insert into cronqueue.calendar as c (name, days) values (${name}, ${days})
    on conflict (name) do update set days = excluded.days where c.days <> excluded.days
    returning 1`
  if (written.length === 0) return 0

  const time = (yield* now).getTime()
  let moved = 0
  for (let afterId: number | undefined = 0; afterId !== undefined;) {
    const followers: ReadonlyArray<Follower> = yield* sql<Follower>`
      select id::float8, timing, case when isfinite(next_at) then next_at end as "nextAt", last_slot as "lastSlot",
        created_at as "createdAt"
      from cronqueue.schedule s where s.id > ${afterId} and timing #>> '{calendar,name}' = ${name} and retired_at is null
      order by s.id limit ${CHUNK} for no key update`
    yield* sql`
      update cronqueue.schedule s set timing = move.timing, next_at = to_timestamp(move.next / 1000)
      from jsonb_to_recordset(${json(followers.map((follower) => follow(follower, days, time)))})
        as move(id bigint, timing jsonb, next float8)
      where s.id = move.id`
    moved += followers.length
    afterId = followers[CHUNK - 1]?.id
  }
  yield* announce({ _tag: "SchedulesChanged" })
  return moved
})
