import { Effect } from "effect"
import { callWithEvents, Cronqueue } from "../cronqueue.ts"
import { clockWentBack, slotsAhead } from "./views/clock.ts"

/** See clock.sql. */
export const mendFutureStamps = Cronqueue.use(({ sql }) =>
  Effect.asVoid(callWithEvents(sql`cronqueue.mend_future_stamps()::text`)),
)

/** What status has to say when the database's clock has been ahead. It is a problem only while schedules wait for it. */
export const clockFindings = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const [found] = yield* sql<{ schedules: number; lastSlot: Date | null; lastRun: Date | null }>`
    select count(*)::int as schedules, max(last_slot) as "lastSlot",
      (select max(minute) from cronqueue.minute_total where minute > cronqueue.future()) as "lastRun"
    from cronqueue.schedule
    where last_slot > (select cronqueue.future()) and active and paused_at is null and retired_at is null`
  const { schedules, lastSlot, lastRun } = found!
  return {
    problems: lastSlot === null ? [] : [slotsAhead(schedules, lastSlot)],
    warnings: lastSlot === null && lastRun !== null ? [clockWentBack(lastRun)] : [],
  }
})
