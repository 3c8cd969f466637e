import { Effect, Predicate } from "effect"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { type Entry, RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { ScheduleBusy } from "../../domain/schedules/errors.ts"
import { announce, Cronqueue, transaction } from "../cronqueue.ts"
import type { JobType } from "../queue/job.ts"
import { readCalendars } from "./calendar-store.ts"
import { changing, loadRunnable, refuse } from "./changing.ts"
import { liveJobs } from "./load.ts"
import { type PreparedEntry, prepareEntry } from "./prepare.ts"
import { readSources } from "./read-source.ts"
import { sourcesIn } from "./registered-source.ts"
import { startRuns, tenantsOf } from "./runs.ts"
import { passOverDueSlots, retireSchedules, saveEntries } from "./store.ts"
import { get, type ScheduleRef } from "./views.ts"

export { backfill, backfills, cancelBackfill, countBackfill } from "./backfills.ts"
export { ledger, type LedgerEntry } from "./ledger-view.ts"
export { get, list, type ScheduleInfo as Info } from "./views.ts"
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

/** An app may set a schedule as it first starts, before the engine has read the calendar that the schedule names. */
const readCalendarIfNew = Effect.fnUntraced(function* (row: unknown) {
  const name = Predicate.hasProperty(row, "calendar") ? row.calendar : undefined
  if (typeof name !== "string" || (yield* readCalendars).has(name)) return
  const declared = sourcesIn((yield* Cronqueue).registry).filter(({ calendar }) => calendar?.name === name)
  yield* readSources(declared, true)
})

/** The same key for other tenants is nearly always meant as a second schedule, so it must not replace the first. */
const refuseTakenKey = Effect.fnUntraced(function* ({ key, tenant, options: { group = "" } }: PreparedEntry) {
  const { sql } = yield* Cronqueue
  const [owner] = yield* sql<{ type: string; tenant: string; group: string }>`
    select type, tenant, coalesce(options->>'group', '') as "group" from cronqueue.schedule
    where source = ${RUNTIME_SOURCE} and key = ${key} and retired_at is null`
  if (owner === undefined || (owner.tenant === tenant && owner.group === group)) return
  const whose = owner.tenant ? `the tenant "${owner.tenant}"` : owner.group ? `the group "${owner.group}"` : "no tenant"
  yield* refuse(
    "key",
    `The key "${key}" belongs to a schedule of "${owner.type}" for ${whose}, which this one would replace. ` +
      `Give this one a key of its own, such as "${key}:${tenant || group || "global"}", or remove the other first.`,
  )
})

const save = (row: unknown, definition?: JobDefinition) =>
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
      yield* refuseTakenKey(entry)
      yield* saveEntries({ name: RUNTIME_SOURCE, revision: "" }, [entry])
      yield* announce({ _tag: "SchedulesChanged" })
      return yield* get({ source: RUNTIME_SOURCE, key: entry.key })
    }),
  )

/** Makes or changes a schedule from a row that TypeScript cannot check, as `Source.untyped` takes them. */
export const setUntyped = (row: unknown, definition?: JobDefinition) =>
  Effect.andThen(readCalendarIfNew(row), save(row, definition))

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
