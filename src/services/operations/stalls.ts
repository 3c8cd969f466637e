import { Effect, Equal } from "effect"
import { scheduleName } from "../../domain/schedules/entry.ts"
import { Cronqueue } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import * as Source from "../schedules/source.ts"
import { Simulation } from "../settings.ts"
import type { Session } from "./database-findings.ts"
import {
  type Holdings,
  patienceMs,
  patienceWithPassesMs,
  readHoldings,
  readOverdueSlots,
  readWaitingTypes,
  type WaitingType,
} from "./due-work.ts"
import { type Fleet, readFleet } from "./fleet.ts"
import { plannedAfresh } from "./planner.ts"
import { jobsAbandoned, jobsStalled, outcomesStuck, slotsOverdue } from "./stall-text.ts"
import { earliest } from "./views/finding.ts"
import type { WorkerInfo } from "./views/overview.ts"
import type { Reason } from "./views/why.ts"
import { readTroubles } from "./worker-trouble.ts"

// Finds work that is due, that nothing is meant to hold, and that is not moving. It judges by what has become of the
// jobs and slots, not by the health of the parts, so it also finds stalls whose cause nobody has thought of.

/** Long enough for an instance that hears no notifications to poll and claim. */
const secondLookAfter = "2 seconds"

const msSince = (time: Date, { now }: Fleet) => now.getTime() - time.getTime()

const isServing = (worker: WorkerInfo) => worker.mode === "serve" && !worker.suspect

const patienceOf = (workers: ReadonlyArray<WorkerInfo>, fleet: Fleet) =>
  fleet.passesCome && !workers.some(isServing) ? patienceWithPassesMs : patienceMs

/** How long work has waited with the engine switched on. */
const waitedMs = (since: Date, fleet: Fleet) =>
  Math.min(msSince(since, fleet), fleet.pass.switchedAt === null ? Infinity : msSince(fleet.pass.switchedAt, fleet))

const movedLately = ({ type, movedAt }: WaitingType, fleet: Fleet) =>
  movedAt !== null && msSince(movedAt, fleet) <= patienceOf(fleet.workersFor(type), fleet)

/** Whether the type's jobs are simply in line: all that could run them is taken up with other jobs. */
const isInLine = (
  waiting: WaitingType,
  all: ReadonlyArray<WaitingType>,
  holdings: ReadonlyArray<Holdings>,
  fleet: Fleet,
) => {
  // Quick jobs keep a worker busy without ever filling its slots, and between two claims it may own none of them.
  const floods = all.filter(
    (other) => other !== waiting && other.isCrowded && !other.hasLimits && movedLately(other, fleet),
  )
  const isFlooded = (worker: WorkerInfo, held: Holdings | undefined) =>
    floods.some(({ type }) => {
      if (!worker.types.includes(type)) return false
      // If every worker of the flood could also run the waiting type, it does not matter which of them moves it.
      return type in (held?.byType ?? {}) || fleet.workersFor(type).every(({ types }) => types.includes(waiting.type))
    })
  const isBusy = (worker: WorkerInfo) => {
    const held = holdings.find(({ workerId }) => workerId === worker.id)
    if (isFlooded(worker, held)) return true
    if (held === undefined) return false
    const ofType = held.byType[waiting.type] ?? 0
    return held.jobs >= worker.concurrency || held.runsOneAlone || ofType >= (waiting.perInstance ?? Infinity)
  }
  const workers = fleet.workersFor(waiting.type).filter(isServing)
  return workers.length > 0 ? workers.every(isBusy) : fleet.passesAreFull
}

const suspectTypes = (all: ReadonlyArray<WaitingType>, holdings: ReadonlyArray<Holdings>, fleet: Fleet) =>
  all.filter((waiting) => {
    const { type, since, rateFreeAt, isCrowded, hasLimits } = waiting
    const patience = patienceOf(fleet.workersFor(type), fleet)
    if (waitedMs(since, fleet) <= patience || fleet.lacksHandler(type)) return false
    if (rateFreeAt !== null && msSince(rateFreeAt, fleet) <= patience) return false
    // With few jobs and no limit, any claim takes them all. So there, that others move is no excuse for those left behind.
    if ((isCrowded || hasLimits) && movedLately(waiting, fleet)) return false
    return !isInLine(waiting, all, holdings, fleet)
  })

/** The jobs of workers that are gone, and that should have been rescued by now. */
const abandoned = (holdings: ReadonlyArray<Holdings>, fleet: Fleet) =>
  holdings.flatMap((held) => {
    const worker = fleet.workers.find(({ id }) => id === held.workerId)
    if (worker?.suspect === false) return []
    const since = worker?.seenAt ?? held.lastStartedAt
    const patience = Math.max(patienceOf(fleet.workers, fleet), 2 * (held.leaseMs ?? 0))
    return msSince(since, fleet) > patience ? [{ ...held, since }] : []
  })

const look = Effect.fnUntraced(function* (fleet: Fleet) {
  const isOn = fleet.isOn("master") !== false && !fleet.isOn("maintenance")
  const sources = (yield* Source.list)
    .filter(({ declared, error }) => declared && error === null)
    .map(({ name }) => name)
  const holdings = yield* readHoldings
  const troubles = yield* readTroubles
  const slots = isOn ? yield* readOverdueSlots(sources) : []
  return {
    types: isOn ? suspectTypes(yield* readWaitingTypes, holdings, fleet) : [],
    abandoned: isOn ? abandoned(holdings, fleet) : [],
    unattended: troubles.flatMap(({ workerId, unattendedIds: ids, unattendedSince: since }) =>
      since !== null && ids.length > 0 && msSince(since, fleet) > patienceMs ? [{ workerId, ids, since }] : [],
    ),
    slots: slots.filter(({ since }) => waitedMs(since, fleet) > patienceOf(fleet.workers, fleet)),
    troubles,
    fleet,
  }
}, plannedAfresh)
type Look = Effect.Success<ReturnType<typeof look>>

/** What is in both looks, and has not changed between them. */
const unchanged = <A>(before: ReadonlyArray<A>, after: ReadonlyArray<A>, marks: (item: A) => ReadonlyArray<unknown>) =>
  after.filter((item) => before.some((earlier) => Equal.equals(marks(earlier), marks(item))))

/** Jobs that have grown old between the looks do not count as a change. One that has left does. */
const stoodStill = (before: WaitingType, after: WaitingType) =>
  before.isCrowded || before.hasLimits
    ? after.ended <= before.ended && after.since <= before.since
    : before.ids.every((id) => after.ids.includes(id))

const confirmed = (before: Look, after: Look): Look => ({
  ...after,
  types: after.types.filter((now) =>
    before.types.some((earlier) => earlier.type === now.type && stoodStill(earlier, now)),
  ),
  abandoned: unchanged(before.abandoned, after.abandoned, ({ workerId }) => [workerId]),
  slots: unchanged(before.slots, after.slots, ({ source, key, since }) => [source, key, since]),
})

/** The session whose open transaction has locked one of these jobs. */
const findLocker = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const { sql, embedded } = yield* Cronqueue
  if (embedded) return undefined
  const [session] = yield* sql<Session>`
    select a.pid, a.usename::text as "user" from cronqueue.job j join pg_stat_activity a on a.backend_xid = j.xmax
    where j.id = any(${numbers(ids)}) limit 1`
  return session
})

const describe = Effect.fnUntraced(function* ({ types, abandoned, unattended, slots, troubles, fleet }: Look) {
  const nameOf = (workerId: number) => fleet.workers.find(({ id }) => id === workerId)?.name ?? String(workerId)
  const complaint = troubles.flatMap(({ workerId, error }) =>
    error === null ? [] : { worker: nameOf(workerId), error },
  )[0]
  const problems: Array<Reason> = []

  const stalled = earliest(types)
  if (stalled !== undefined) {
    const locker = yield* findLocker(types.flatMap(({ ids }) => ids))
    const hasWorker = fleet.passesCome || fleet.workersFor(stalled.type).length > 0
    const names = types.map(({ type }) => type)
    problems.push(
      jobsStalled({ types: names, since: stalled.since, jobId: stalled.ids[0], locker, hasWorker, complaint }),
    )
  }
  const stuck = earliest(unattended)
  if (stuck !== undefined) {
    const locker = yield* findLocker(stuck.ids)
    problems.push(
      outcomesStuck({ worker: nameOf(stuck.workerId), since: stuck.since, jobId: stuck.ids[0], locker, complaint }),
    )
  }
  const left = earliest(abandoned)
  if (left !== undefined) {
    const jobs = abandoned.reduce((sum, held) => sum + held.jobs, 0)
    problems.push(
      jobsAbandoned({ jobs, since: left.since, jobId: left.firstId, locker: yield* findLocker([left.firstId]) }),
    )
  }
  const slot = earliest(slots)
  if (slot !== undefined) {
    const schedules = slots.reduce((sum, overdue) => sum + overdue.schedules, 0)
    problems.push(slotsOverdue({ name: scheduleName(slot), schedules, since: slot.since, complaint }))
  }
  return problems
})

/** The problems that say that work stands still. With no heartbeat there are none, since that problem says it all. */
export const stallProblems = Effect.fnUntraced(function* (fleet: Fleet) {
  if (!fleet.beating) return []
  const first = yield* look(fleet)
  if (first.types.length + first.abandoned.length + first.slots.length === 0) return yield* describe(first)
  // An old job may have come free this very moment, by a resume or a commit. A healthy engine is about to take it.
  // A simulated engine is idle whenever a test asks, and its time would not move while we waited.
  if ((yield* Simulation) === undefined) yield* Effect.sleep(secondLookAfter)
  return yield* describe(confirmed(first, yield* look(yield* readFleet)))
})
