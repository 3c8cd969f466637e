import { Data, Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidJob } from "../../../domain/errors.ts"
import { messageOf } from "../../../domain/failure.ts"
import type { Enqueued } from "../../../domain/job-request.ts"
import { Cronqueue, transaction } from "../../cronqueue.ts"
import { refusedCode, sqlStateOf } from "../../database/errors.ts"
import { json, jsonText, parsed } from "../../database/values.ts"
import type { RunInProgress } from "../../handler.ts"
import { describeCalls, inCalls, inParts, isGraph } from "./calls.ts"
import type { PreparedJob } from "./prepare.ts"

/** A defect inside a handler whose job has gone to someone else. Its outcome is never stored. */
export class RunFenced extends Data.TaggedError("RunFenced")<{ readonly id: number }> {
  override get message() {
    return `This run no longer owns job ${this.id}, so its write was refused. Let the handler end.`
  }
}

/** Calls an SQL function that stores jobs, and gives their ids, negated for duplicates. */
const store = Effect.fnUntraced(function* (
  call: Statement.Fragment,
  refuse: (problem: string) => InvalidJob,
  owner: RunInProgress | undefined,
) {
  const { sql } = yield* Cronqueue
  const rows = yield* sql`
    select to_json(${call})::text
    ${
      owner === undefined
        ? sql.literal("")
        : sql`from cronqueue.job where id = ${owner.id} and worker_id = ${owner.fence.workerId} and run = ${owner.fence.run}`
    }`.values.pipe(Effect.mapError((error) => (sqlStateOf(error) === refusedCode ? refuse(messageOf(error)) : error)))
  if (owner !== undefined && rows.length === 0) return yield* Effect.die(new RunFenced({ id: owner.id }))
  return parsed<Array<number>>(rows)
})

/** The database names the parent that it does not know, which tells whose request it has refused. */
const refusalOf = (jobs: ReadonlyArray<PreparedJob>, problem: string, type: string) => {
  const parent = Number(/after job (\d+)/.exec(problem)?.[1])
  const index = jobs.findIndex(({ options }) => options?.after?.includes(parent))
  return new InvalidJob({
    type: jobs[index]?.type ?? type,
    problem,
    index: index >= 0 && jobs.length > 1 ? index : undefined,
  })
}

/** A job or a batch that these name may be refused, after some of them have been inserted. */
export const mayBeRefused = ({ options }: PreparedJob): boolean => (options?.batch ?? options?.after) !== undefined

const toEnqueued = (id: number): Enqueued => ({ id: Math.abs(id), duplicate: id < 0 })

const addByType = Effect.fnUntraced(function* (all: ReadonlyArray<PreparedJob>, owner: RunInProgress | undefined) {
  const { sql, bus, settings } = yield* Cronqueue
  const calls = inCalls(all, settings.zone)
  const enqueued = Array.from<Enqueued>({ length: all.length })
  const addAll = Effect.forEach(
    calls,
    ({ type, defaults, jobs, places }) => {
      const call = sql`cronqueue.add_jobs(${type}, ${json(defaults)},
        ${jsonText(`[${jobs.map((job) => job.payload).join(",")}]`)},
        ${jobs.some((job) => job.tenant !== "") ? jobs.map((job) => job.tenant) : null}::text[],
        ${json(jobs.some((job) => job.options !== undefined) ? jobs.map((job) => job.options ?? {}) : undefined)},
        ${bus.origin})`
      return Effect.map(
        store(call, (problem) => refusalOf(all, problem, type), owner),
        (ids) => ids.forEach((id, index) => (enqueued[places[index]!] = toEnqueued(id))),
      )
    },
    { discard: true },
  )
  // The savepoint keeps a refusal from spoiling the caller's transaction.
  yield* calls.length > 1 || all.some(mayBeRefused) ? transaction(addAll) : addAll
  return enqueued
})

const addGraph = Effect.fnUntraced(function* (all: ReadonlyArray<PreparedJob>, owner: RunInProgress | undefined) {
  const { sql, bus, settings } = yield* Cronqueue
  const ids = yield* Effect.forEach(inParts(all), (jobs) =>
    store(
      sql`cronqueue.add_graph(${json(describeCalls(jobs, settings.zone))}, ${bus.origin})`,
      (problem) => refusalOf(all, problem, jobs[0]!.type),
      owner,
    ),
  )
  return ids.flat().map(toEnqueued)
}, transaction)

/** Stores prepared jobs, all or nothing. With an `owner`, only while that run still owns its job. */
export const addJobs = Effect.fnUntraced(function* (
  jobs: ReadonlyArray<PreparedJob>,
  owner?: RunInProgress,
): Effect.fn.Return<Array<Enqueued>, InvalidJob | SqlError, Cronqueue> {
  if (jobs.length === 0) return []
  const { sql, bus } = yield* Cronqueue
  const enqueued = yield* isGraph(jobs) ? addGraph(jobs, owner) : addByType(jobs, owner)
  yield* sql.afterCommit(bus.publish({ _tag: "JobsAvailable" }))
  return enqueued
})
