import { Effect } from "effect"
import { type Entry, RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { ScheduleBusy } from "../../domain/schedules/errors.ts"
import { Cronqueue } from "../cronqueue.ts"
import type { JobType } from "../queue/job.ts"
import { changing, loadRunnable, refuse } from "./changing.ts"
import { liveJobs } from "./load.ts"
import { startRuns, tenantsOf } from "./runs.ts"
import { setUntyped } from "./set.ts"
import { passOverDueSlots, retireSchedules } from "./store.ts"
import { get, type ScheduleRef } from "./views.ts"

export { backfill, backfills, cancelBackfill, countBackfill } from "./backfills.ts"
export { ledger } from "./ledger-view.ts"
export { get, list } from "./views.ts"
export { why } from "./why.ts"

/** Turns a schedule off until `resume`, whatever its source says, and holds its backfills. A job that it has already made still runs. */
export const pause = (ref: ScheduleRef) =>
  changing(
    ref,
    Effect.fnUntraced(function* ({ id }) {
      const { sql } = yield* Cronqueue
      yield* sql`update cronqueue.schedule set paused_at = coalesce(paused_at, cronqueue.now()) where id = ${id}`
      return yield* get(id)
    }),
  )

/** Turns a paused schedule on from its next slot, with no catch-up, and clears its count of failures. */
export const resume = (ref: ScheduleRef) =>
  changing(
    ref,
    Effect.fnUntraced(function* ({ id, paused }) {
      const { sql } = yield* Cronqueue
      if (paused) {
        yield* passOverDueSlots([id])
        yield* sql`
          with cleared as (update cronqueue.schedule_result set failures = 0 where schedule_id = ${id})
          update cronqueue.schedule set paused_at = null where id = ${id}`
      }
      return yield* get(id)
    }),
  )

/**
 * Makes a manual job (for a group, one for each member) and leaves the next slot alone. It works on a paused or
 * inactive schedule too, and is refused while a run is unfinished unless overlap is `allow`.
 */
export const runNow = (ref: ScheduleRef, { by }: { readonly by?: string | undefined } = {}) =>
  changing(
    ref,
    Effect.fnUntraced(function* (info) {
      const { schedule, now } = yield* loadRunnable(info)
      const [unfinished] = liveJobs(schedule)
      if (unfinished !== undefined && info.overlap !== "allow") {
        return yield* new ScheduleBusy({ schedule: info.name, jobId: unfinished.id })
      }
      const made = yield* startRuns([{ schedule, slot: now, tenants: yield* tenantsOf(schedule), manual: { by } }])
      return { jobIds: made.get(info.id) ?? [] }
    }),
  )

/**
 * Makes a schedule that belongs to no source, or changes the one with this key. It joins the open transaction.
 * A key that another tenant or group has is refused.
 */
export const set = <Payload, Result, Tag extends string>(
  job: JobType<Payload, Result, Tag, unknown>,
  entry: Entry<NoInfer<Payload>>,
) => setUntyped(entry, job)

/** Stops a schedule that `set` made, with its waiting jobs. A source's schedule is removed in its source. */
export const remove = (ref: ScheduleRef) =>
  changing(
    ref,
    Effect.fnUntraced(function* ({ id, name, source, state }) {
      if (source !== RUNTIME_SOURCE) {
        const remedy = "Remove it there, or pause it."
        return yield* refuse("schedule", `"${name}" would come back from its source "${source}". ${remedy}`)
      }
      if (state !== "retired") yield* retireSchedules([id], "")
      return yield* get(id)
    }),
  )
