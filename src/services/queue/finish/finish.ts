import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob } from "../../../domain/errors.ts"
import { type EndedJob, isFinal } from "../../../domain/outcome.ts"
import { announce, Cronqueue, transaction } from "../../cronqueue.ts"
import { json, numbers, parsed } from "../../database/values.ts"
import { CurrentRun } from "../../handler.ts"
import type { Registrations } from "../../registry.ts"
import { applyBreakers } from "../../limits/breakers.ts"
import { addJobs } from "../enqueue/add.ts"
import { drawConsequences } from "../consequences.ts"
import type { Report } from "./ending.ts"
import { cancelIfRetired, cancelJobs } from "./cancel.ts"

const longestAgo = 2 ** 31 - 1

/** A success that causes nothing else needs one statement and no transaction. */
const standsAlone = ({ job, outcome, details, followUps }: Report, registry: Registrations) => {
  if (outcome !== "succeeded" || followUps !== undefined || details?.found) return false
  if (job.batchId !== null || job.scheduleId !== null || job.meta.notify !== undefined) return false
  const options = registry.types.get(job.type)?.options
  return options?.dependency === undefined && options?.notify?.failure !== "oncePerCause"
}

const finish = Effect.fnUntraced(function* (reports: ReadonlyArray<Report>, now: number) {
  const { sql } = yield* Cronqueue
  const sorted = reports.toSorted((a, b) => a.job.id - b.job.id)
  const described: Record<number, object> = {}
  for (const { job, outcome, details } of sorted) {
    if (outcome !== "succeeded" || details !== undefined) described[job.id] = { outcome, details }
  }
  const ints = (of: (report: Report) => number) => numbers(sorted.map(of), "int")
  const ago = (time: number) => Math.min(longestAgo, Math.round(now - time))
  const [moved, revived] = parsed<[Array<number>, Array<number>]>(
    yield* sql`select cronqueue.finish(${sorted[0]!.job.workerId}::int, ${numbers(sorted.map(({ job }) => job.id))},
      ${ints(({ job }) => job.run)}, ${ints(({ startedAt }) => ago(startedAt))}, ${ints(({ endedAt }) => ago(endedAt))},
      ${json(described)})`.values,
  )
  if (revived.length > 0) yield* announce({ _tag: "JobsAvailable" })
  return { moved: only(reports, moved), revived: new Set(revived) }
})

const only = (reports: ReadonlyArray<Report>, ids: ReadonlyArray<number>) => {
  if (ids.length === reports.length) return reports
  const wanted = new Set(ids)
  return reports.filter(({ job }) => wanted.has(job.id))
}

/** Puts runs back in line, and gives the ids of those that the worker still owned. */
export const requeueRuns = Effect.fnUntraced(function* (
  workerId: number,
  runs: ReadonlyArray<{ readonly id: number; readonly run: number }>,
) {
  const { sql } = yield* Cronqueue
  const [moved, cancelled] = parsed<[Array<number>, Array<number>]>(
    yield* sql`select cronqueue.requeue(${workerId}::int, ${json(runs)})`.values,
  )
  if (cancelled.length > 0) yield* cancelJobs(cancelled)
  yield* announce({ _tag: "JobsAvailable" })
  return moved
})

const requeue = (reports: ReadonlyArray<Report>, now: number) => {
  const runs = reports.map(({ job: { id, run }, outcome, waitMs, startedAt, endedAt, details }) => ({
    id,
    run,
    outcome,
    waitMs,
    started: now - startedAt,
    ended: now - endedAt,
    details,
  }))
  return Effect.map(requeueRuns(reports[0]!.job.workerId, runs), (moved) => only(reports, moved))
}

const ends = ({ outcome }: Report) => outcome !== undefined && isFinal(outcome)

const endedJob = ({ job, outcome, details = {} }: Report): Array<EndedJob> => {
  if (outcome === undefined || !isFinal(outcome)) return []
  const { id, type, tenant, batchId, scheduleId, meta } = job
  return [{ id, type, tenant, outcome, batchId, scheduleId, meta, details }]
}

const recordWithConsequences = Effect.fnUntraced(function* (given: ReadonlyArray<Report>, now: number) {
  const reports = yield* applyBreakers(given)
  const ending = reports.filter(ends)
  const continuing = reports.filter((report) => !ends(report))
  const requeued = continuing.length === 0 ? [] : yield* requeue(continuing, now)
  yield* cancelIfRetired(requeued.flatMap(({ job }) => (job.scheduleId === null ? [] : job.id)))
  if (ending.length === 0) return requeued

  const { moved, revived } = yield* finish(ending, now)
  // Before the counts, so that a batch cannot finish ahead of the jobs that its last item adds.
  yield* addJobs(moved.flatMap((report) => report.followUps ?? []))
  yield* drawConsequences(moved.filter(({ job }) => !revived.has(job.id)).flatMap(endedJob))
  return [...requeued, ...moved]
})

/**
 * Stores one worker's reports, no two about the same job, together with all that they cause.
 * Gives those that were accepted, so doing it twice or after losing the lease changes nothing.
 */
export const recordReports = Effect.fnUntraced(function* (
  reports: ReadonlyArray<Report>,
  now: number,
): Effect.fn.Return<ReadonlyArray<Report>, SqlError | InvalidJob, Cronqueue> {
  const { registry } = yield* Cronqueue
  if (reports.every((report) => standsAlone(report, registry))) return (yield* finish(reports, now)).moved
  return yield* Effect.provideService(transaction(recordWithConsequences(reports, now)), CurrentRun, undefined)
})
