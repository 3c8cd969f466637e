import { Data, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidJob } from "../../../domain/errors.ts"
import { messageOf } from "../../../domain/failure.ts"
import type { JobDefinition } from "../../../domain/job-definition.ts"
import type { Enqueued } from "../../../domain/job-request.ts"
import { Cronqueue, transaction } from "../../cronqueue.ts"
import { refusedCode, sqlStateOf } from "../../database/errors.ts"
import { json, jsonText, parsed } from "../../database/values.ts"
import type { RunInProgress } from "../../handler.ts"
import type { PreparedJob } from "./prepare.ts"

/** A defect inside a handler whose job has gone to someone else. Its outcome is never stored. */
export class RunFenced extends Data.TaggedError("RunFenced")<{ readonly id: number }> {
  override get message() {
    return `This run no longer owns job ${this.id}, so its write was refused. Let the handler end.`
  }
}

const mostJobs = 5000
const mostCharacters = 8_000_000

/** The jobs of one call of `cronqueue.store_jobs`, and where each stood in the list that they came from. */
interface Call {
  readonly type: string
  readonly defaults: ReturnType<typeof defaultsOf> | undefined
  readonly jobs: Array<PreparedJob>
  readonly places: Array<number>
  characters: number
}

const defaultsOf = ({ options }: JobDefinition, zone: string) => ({
  priority: options.priority ?? 0,
  expiryZone: (options.expiry ?? "keep") === "keep" ? undefined : zone,
  limitKey: options.limitKey,
})

/** Splits jobs into calls, each of a single type and a bounded size. */
export const inCalls = (jobs: ReadonlyArray<PreparedJob>, zone: string): ReadonlyArray<Call> => {
  const calls: Array<Call> = []
  const open = new Map<string, Call>()
  // A few jobs keep their order across types, which is the order that they will run in.
  const keepOrder = jobs.length <= 100
  jobs.forEach((job, place) => {
    const { type, definition } = job
    let call = open.get(type)
    if (call === undefined || call.jobs.length >= mostJobs || call.characters > mostCharacters) {
      if (keepOrder) open.clear()
      call = { type, defaults: definition && defaultsOf(definition, zone), jobs: [], places: [], characters: 0 }
      open.set(type, call)
      calls.push(call)
    }
    call.jobs.push(job)
    call.places.push(place)
    call.characters += job.payload.length
  })
  return calls
}

const addOfOneType = Effect.fnUntraced(function* ({ type, defaults, jobs }: Call, owner: RunInProgress | undefined) {
  const { sql, bus } = yield* Cronqueue
  const rows = yield* sql`
    select to_json(cronqueue.add_jobs(${type}, ${json(defaults)},
      ${jsonText(`[${jobs.map((job) => job.payload).join(",")}]`)},
      ${jobs.some((job) => job.tenant !== "") ? jobs.map((job) => job.tenant) : null}::text[],
      ${json(jobs.some((job) => job.options !== undefined) ? jobs.map((job) => job.options ?? {}) : undefined)},
      ${bus.origin}))::text
    ${
      owner === undefined
        ? sql.literal("")
        : sql`from cronqueue.job where id = ${owner.id} and worker_id = ${owner.fence.workerId} and run = ${owner.fence.run}`
    }`.values.pipe(
    Effect.mapError((error) =>
      sqlStateOf(error) === refusedCode ? new InvalidJob({ type, problem: messageOf(error) }) : error,
    ),
  )
  if (owner !== undefined && rows.length === 0) return yield* Effect.die(new RunFenced({ id: owner.id }))
  return parsed<Array<number>>(rows)
})

/** Stores prepared jobs, all or nothing. With an `owner`, only while that run still owns its job. */
export const addJobs = Effect.fnUntraced(function* (
  jobs: ReadonlyArray<PreparedJob>,
  owner?: RunInProgress,
): Effect.fn.Return<Array<Enqueued>, InvalidJob | SqlError, Cronqueue> {
  if (jobs.length === 0) return []
  const { sql, bus, settings } = yield* Cronqueue
  const calls = inCalls(jobs, settings.zone)
  const enqueued = Array.from<Enqueued>({ length: jobs.length })
  const addAll = Effect.forEach(
    calls,
    (call) =>
      Effect.map(addOfOneType(call, owner), (ids) =>
        ids.forEach((id, index) => (enqueued[call.places[index]!] = { id: Math.abs(id), duplicate: id < 0 })),
      ),
    { discard: true },
  )
  // A batch can refuse its items, and the savepoint keeps that refusal from spoiling the caller's transaction.
  const needsTransaction = calls.length > 1 || jobs.some((job) => job.options?.batch !== undefined)
  yield* needsTransaction ? transaction(addAll) : addAll
  yield* sql.afterCommit(bus.publish({ _tag: "JobsAvailable" }))
  return enqueued
})
