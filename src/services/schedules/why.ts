import { Effect } from "effect"
import { causeInWords, type SlotCause } from "../../domain/schedules/causes.ts"
import { isBackfillUnfinished, OVERDUE, type SlotOutcome } from "../../domain/schedules/plan.ts"
import { Cronqueue } from "../cronqueue.ts"
import { isInFuture, slotsAhead } from "../operations/views/clock.ts"
import { inMaintenance, masterOff, reason, startEngine, timeText } from "../operations/views/reasons.ts"
import type { Reason, Why } from "../operations/views/why.ts"
import * as Rights from "../rights.ts"
import { type Backfill, backfillsOf } from "./backfills.ts"
import { cannotFire, sourceFaults, sourceUndeclared } from "./findings.ts"
import { lateSchedules } from "./late.ts"
import { type LedgerEntry, ledgersOf } from "./ledger-view.ts"
import * as Source from "./source.ts"
import { get, type ScheduleInfo, type ScheduleRef, type SourceInfo } from "./views.ts"

const useBackfill = "A backfill runs past slots."

const notRun: Partial<Record<SlotOutcome, readonly [cause: string, remedy: string]>> = {
  missed: ["no instance was there to fire it in time", 'With catchUp: "all", every missed slot runs.'],
  overlap: ["the job before it was unfinished", "Make the job quicker, or choose another overlap."],
  expired: ["it had not started by the end of its day", 'With expiry: "keep", the job type runs however late.'],
  inactive: ["it was inactive", useBackfill],
  switched_off: ["it was switched off", useBackfill],
}

const fromLedger = (entry: LedgerEntry | undefined, { allowsBackfill }: ScheduleInfo): Array<Reason> => {
  if (entry === undefined) return []
  const { outcome, slots, cause } = entry
  const at = timeText(entry.to)
  if (outcome === "queued") {
    return [reason("slots_queued", `Slots that wait for the job before them: ${slots}.`, null, { slots })]
  }
  const usual = notRun[outcome]
  if (usual === undefined) return []
  // The usual remedies are about the schedule's own settings, which are not at fault where something else hindered it.
  const [words, remedy] = cause === null ? usual : [causeInWords(cause), useBackfill]
  const note = entry.note === null || cause !== null ? "" : ` ${entry.note}`
  return [
    reason(
      `slot_${outcome}`,
      `Its last slot, ${at}, did not run: ${words}.${note}`,
      remedy === useBackfill && !allowsBackfill ? null : remedy,
      { at, slots, ...(cause && { cause: cause.code, name: cause.name }) },
    ),
  ]
}

const fromState = ({ state, active, paused, source, error, id, name }: ScheduleInfo): Array<Reason | false> => [
  state === "retired" &&
    reason("schedule_retired", `The source "${source}" no longer lists it.`, "List its key there again.", { source }),
  paused &&
    reason("schedule_paused", "An operator has paused it.", `Run \`cronqueue schedules resume ${id}\`.`, { id }),
  !active &&
    reason("schedule_inactive", `The source "${source}" lists it as inactive.`, "Activate it there.", { source }),
  error !== null && cannotFire(name, error),
]

const fromSwitch = (name: string): Reason => {
  if (name === "master" || name === "maintenance") return name === "master" ? masterOff : inMaintenance
  return reason("switch_off", `The switch "${name}" is off.`, `Run \`cronqueue switch ${name} on\`.`, { name })
}

const fromPause = ({ code, name }: SlotCause): Reason =>
  code === "type_paused"
    ? reason(code, `The type "${name}" is paused.`, "Resume the type.", { type: name })
    : reason(code, `The tenant "${name}" is paused.`, "Resume the tenant.", { tenant: name })

const fromBackfill = ({ id, state, done, slots }: Backfill): Reason =>
  reason(
    state === "paused" ? "backfill_paused" : "backfill_running",
    `Its backfill ${id} has run ${done} of ${slots} slots${state === "paused" ? ", and is held" : ""}.`,
    "Cancel it if it is a mistake.",
    { backfillId: id, done, slots },
  )

const fromSource = ({ key }: ScheduleInfo, source: SourceInfo | undefined): Array<Reason | false> =>
  source === undefined
    ? []
    : [
        !source.declared && sourceUndeclared(source),
        ...sourceFaults({ ...source, problems: source.problems.filter((problem) => problem.key === key) }),
      ]

/** What a schedule is waiting for or why it did not run, and what would change that. */
export const why = Effect.fnUntraced(function* (ref: ScheduleRef) {
  const { sql } = yield* Cronqueue
  const schedule = yield* get(ref)
  const { id, type, nextAt, failures, lastJobId, state } = schedule
  const rows = yield* sql<{ now: Date; blocking: Array<string>; pauses: Array<SlotCause>; jobId: number | null }>`
    select cronqueue.now() as now,
      (select min(id)::float8 from cronqueue.job where schedule_id = ${id}) as "jobId",
      array(select name from cronqueue.switch where enabled = (name = 'maintenance') and (name in ('master', 'maintenance')
              or name = (select switch from cronqueue.job_type where name = ${type}))) as blocking,
      (select coalesce(jsonb_agg(pause), '[]') from (
        select distinct cronqueue.pause_holding(${type}, tenant) as pause
        from (select ${schedule.tenant ?? ""}::text as tenant union select tenant from cronqueue.job where schedule_id = ${id}) tenants
        order by 1 limit 10) found where pause is not null) as pauses`
  const { now, blocking, pauses, jobId } = rows[0]!
  // A source's faults can quote any of its rows.
  const sources = (yield* Rights.allows(null)) ? yield* Source.list : []
  const source = sources.findLast(({ name }) => name === schedule.source)
  const at = nextAt && timeText(nextAt)
  const isOverdue = nextAt !== null && now.getTime() - nextAt.getTime() > OVERDUE

  const obstacles = [
    ...fromState(schedule),
    ...blocking.map(fromSwitch),
    isInFuture(schedule.lastSlot, now) && slotsAhead(1, schedule.lastSlot),
    ...(state === "retired" ? [] : fromSource(schedule, source)),
  ].filter((found) => found !== false)
  const rest = [
    isOverdue &&
      obstacles.length === 0 &&
      reason("slot_overdue", `Its slot at ${at} is overdue: no engine is running.`, startEngine, { at }),
    jobId !== null &&
      reason("job_unfinished", `Its job ${jobId} is unfinished.`, `Run \`cronqueue why ${jobId}\`.`, { jobId }),
    ...fromLedger((yield* ledgersOf([id], 1))[0], schedule),
    ...(yield* backfillsOf(id)).filter(isBackfillUnfinished).map(fromBackfill),
    failures > 0 &&
      reason("runs_failing", `Failed runs in a row: ${failures}.`, `Run \`cronqueue jobs show ${lastJobId}\`.`, {
        failures,
        jobId: lastJobId,
      }),
    ...Object.values(yield* lateSchedules(id)).flat(),
    state === "active" &&
      at === null &&
      reason("schedule_ended", "Its timing has no further slot.", "Extend it, or remove the schedule."),
    state === "active" && at !== null && !isOverdue && reason("next_slot", `Its next slot is at ${at}.`, null, { at }),
  ].filter((found) => found !== false)
  const answer: Why = { state, reasons: [...obstacles, ...pauses.map(fromPause), ...rest] }
  return answer
})
