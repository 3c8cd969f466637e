import { Effect } from "effect"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { type Entry, RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { InvalidSchedule, ScheduleBusy, ScheduleNotFound } from "../../domain/schedules/errors.ts"
import { slotFromEnd } from "../../domain/schedules/slots.ts"
import { countSlots } from "../../domain/schedules/timing.ts"
import { announce, Cronqueue, transaction } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import type { JobType } from "../queue/job.ts"
import { liveJobs, loadSchedules } from "./load.ts"
import { prepareEntry } from "./prepare.ts"
import { startRuns, tenantsOf } from "./runs.ts"
import { lockSchedules, passOverDueSlots, retireSchedules, saveEntries } from "./store.ts"
import { get, type ScheduleInfo, type ScheduleRef } from "./views.ts"

export { get, ledger, list } from "./views.ts"
export type { LedgerEntry, ScheduleInfo as Info } from "./views.ts"
export { why } from "./why.ts"

const MAX_BACKFILL = 10_000
const LONGEST_GAP_MS = 30 * 366 * 86_400_000

const refuse = (field: string, message: string) => new InvalidSchedule({ field, message })

/** Runs with the schedule locked, so that no slot of it fires meanwhile. */
const changing = <A, E>(ref: ScheduleRef, change: (schedule: ScheduleInfo) => Effect.Effect<A, E, Cronqueue>) =>
  transaction(
    Effect.gen(function* () {
      const { id } = yield* get(ref)
      yield* lockSchedules([id])
      const result = yield* change(yield* get(id))
      yield* announce({ _tag: "SchedulesChanged" })
      return result
    }),
  )

const loadRunnable = Effect.fnUntraced(function* ({ id, name, state }: ScheduleInfo) {
  if (state === "retired") return yield* refuse("schedule", `Cannot run "${name}": its source no longer lists it.`)
  const { schedules, now } = yield* loadSchedules([id])
  return schedules[0] ? { schedule: schedules[0], now } : yield* new ScheduleNotFound({ schedule: name })
})

/** Turns a schedule off until `resume`, whatever its source says. A job that it has already made still runs. */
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
        yield* passOverDueSlots([id], { switchedOff: true })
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

/** Runs the past slots from `from` to `to`, both included, one at a time and in order. They never expire. */
export const backfill = (
  ref: ScheduleRef,
  { from, to, by }: { readonly from: Date; readonly to: Date; readonly by?: string | undefined },
) =>
  changing(
    ref,
    Effect.fnUntraced(function* (info) {
      const { sql } = yield* Cronqueue
      const { schedule, now } = yield* loadRunnable(info)
      if (schedule.options.backfill === false) {
        return yield* refuse("schedule", `"${info.name}" does not allow backfills. Run it now instead.`)
      }
      const [before, until] = [from.getTime() - 1, Math.min(to.getTime(), now)]
      if (!(before >= -1 && before < until)) {
        return yield* refuse("from", "A backfill must start in the past, after 1970, and not after its end.")
      }
      const slots = countSlots(info.timing, before, until)
      if (slots === 0) return yield* refuse("from", `"${info.name}" has no past slot in that range. Widen it.`)
      if (slots > MAX_BACKFILL) {
        return yield* refuse("to", `That range has ${slots} slots, and a backfill may have ${MAX_BACKFILL}. Split it.`)
      }
      const previous = new Date(slotFromEnd(info.timing, before - LONGEST_GAP_MS, before))
      yield* sql`
        insert into cronqueue.backfill (schedule_id, timing, previous_slot, until, requested_by)
        values (${info.id}, ${json(info.timing)}, ${previous}, ${new Date(until)}, ${by ?? null})`
      return { slots }
    }),
  )

/** Makes or changes a schedule from a row that TypeScript cannot check, as `Source.untyped` takes them. */
export const setUntyped = (row: unknown, definition?: JobDefinition) =>
  transaction(
    Effect.gen(function* () {
      const { sql } = yield* Cronqueue
      const entry = yield* prepareEntry(row, {
        rules: { type: definition?.name },
        definition,
        holdsWhileInactive: false,
      })
      // Two callers that make the same key at once take turns.
      yield* sql`select pg_advisory_xact_lock(hashtext('cronqueue.schedule'), hashtext(${entry.key}))::text`
      yield* saveEntries({ name: RUNTIME_SOURCE, revision: "" }, [entry])
      yield* announce({ _tag: "SchedulesChanged" })
      return yield* get({ source: RUNTIME_SOURCE, key: entry.key })
    }),
  )

/** Makes a schedule that belongs to no source, or changes the one with this key. It joins the open transaction. */
export const set = <Payload, Result, Tag extends string>(
  job: JobType<Payload, Result, Tag>,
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
