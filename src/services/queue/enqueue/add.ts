import { Data, Effect, Predicate } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidJob } from "../../../domain/errors.ts"
import { messageOf } from "../../../domain/failure.ts"
import type { JobDefinition } from "../../../domain/job-definition.ts"
import type { Enqueued } from "../../../domain/job-request.ts"
import { Cronqueue, transaction } from "../../cronqueue.ts"
import { json, jsonText, parsed } from "../../database/values.ts"
import type { RunInProgress } from "../../handler.ts"
import type { PreparedJob } from "./prepare.ts"

/** A defect inside a handler whose job has gone to someone else. Its outcome is never stored. */
export class RunFenced extends Data.TaggedError("RunFenced")<{ readonly id: number }> {
  override get message() {
    return `This run no longer owns job ${this.id}, so its write was refused. Let the handler end.`
  }
}

export const sqlStateOf = ({ reason: { cause } }: SqlError): string | undefined =>
  Predicate.hasProperty(cause, "code") && typeof cause.code === "string" ? cause.code : undefined

/** What the SQL raises for a job that it cannot accept. The message is fit to show. */
const refusedCode = "CQ001"

const mostJobs = 5000
const mostCharacters = 8_000_000

/** Splits jobs into one statement's worth each: a single type, and a bounded size. */
const statementsFor = (jobs: ReadonlyArray<PreparedJob>): Array<Array<number>> => {
  const statements: Array<Array<number>> = []
  const open = new Map<string, { places: Array<number>; characters: number }>()
  // A few jobs keep their order across types, which is the order that they will run in.
  const keepOrder = jobs.length <= 100
  jobs.forEach((job, place) => {
    let statement = open.get(job.type)
    if (statement === undefined || statement.places.length >= mostJobs || statement.characters > mostCharacters) {
      if (keepOrder) open.clear()
      open.set(job.type, (statement = { places: [], characters: 0 }))
      statements.push(statement.places)
    }
    statement.places.push(place)
    statement.characters += job.payload.length
  })
  return statements
}

const defaultsOf = ({ options }: JobDefinition, zone: string) => ({
  priority: options.priority ?? 0,
  expiryZone: (options.expiry ?? "keep") === "keep" ? undefined : zone,
  limitKey: options.limitKey,
})

const addOfOneType = Effect.fnUntraced(function* (jobs: ReadonlyArray<PreparedJob>, owner: RunInProgress | undefined) {
  const { sql, bus, settings } = yield* Cronqueue
  const { type, definition } = jobs[0]!
  const rows = yield* sql`
    select to_json(cronqueue.add_jobs(${type}, ${json(definition && defaultsOf(definition, settings.zone))},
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
  const { sql, bus } = yield* Cronqueue
  const statements = statementsFor(jobs)
  const enqueued = Array.from<Enqueued>({ length: jobs.length })
  const addAll = Effect.forEach(
    statements,
    (places) =>
      Effect.map(
        addOfOneType(
          places.map((place) => jobs[place]!),
          owner,
        ),
        (ids) => ids.forEach((id, index) => (enqueued[places[index]!] = { id: Math.abs(id), duplicate: id < 0 })),
      ),
    { discard: true },
  )
  // A batch can refuse its items, and the savepoint keeps that refusal from spoiling the caller's transaction.
  const needsTransaction = statements.length > 1 || jobs.some((job) => job.options?.batch !== undefined)
  yield* needsTransaction ? transaction(addAll) : addAll
  yield* sql.afterCommit(bus.publish({ _tag: "JobsAvailable" }))
  return enqueued
})
