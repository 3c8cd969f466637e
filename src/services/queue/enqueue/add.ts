import { Data, Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidJob } from "../../../domain/errors.ts"
import { messageOf } from "../../../domain/failure.ts"
import type { Enqueued } from "../../../domain/job-request.ts"
import { Cronqueue, type EngineParts, transaction } from "../../cronqueue.ts"
import { refusedCode, sqlStateOf } from "../../database/errors.ts"
import { selectValues } from "../../database/pool/shortcut.ts"
import { asJson, parsed } from "../../database/values.ts"
import type { RunInProgress } from "../../handler.ts"
import { type Call, describeCalls, inCalls, inParts, isGraph } from "./calls.ts"
import type { PreparedJob } from "./prepare.ts"

/** A defect inside a handler whose job has gone to someone else. Its outcome is never stored. */
export class RunFenced extends Data.TaggedError("RunFenced")<{ readonly id: number }> {
  override get message() {
    return `This run no longer owns job ${this.id}, so its write was refused. Let the handler end.`
  }
}

// A job waits while its statement is put together, so these are written out.
const addCall =
  "select to_json(cronqueue.add_jobs($1, $2::text::jsonb, $3::text::jsonb, $4::text[], $5::text::jsonb, $6))::text"
const addGraphCall = "select to_json(cronqueue.add_graph($1::text::jsonb, $2))::text"

/** Not prepared: a plan that was made for an empty queue would read the whole backlog to find the owner's row. */
const ifOwned = (sql: SqlClient, call: string, parameters: ReadonlyArray<unknown>, { id, fence }: RunInProgress) => {
  const last = parameters.length
  const fenced = `${call} from cronqueue.job where id = $${last + 1} and worker_id = $${last + 2} and run = $${last + 3}`
  return sql.unsafe(fenced, [...parameters, id, fence.workerId, fence.run]).values
}

/** Calls an SQL function that stores jobs, and gives their ids, negated for duplicates. */
const store = (
  { sql }: EngineParts,
  call: string,
  parameters: ReadonlyArray<unknown>,
  refuse: (problem: string) => InvalidJob,
  owner: RunInProgress | undefined,
): Effect.Effect<Array<number>, InvalidJob | SqlError> => {
  const statement = owner === undefined ? selectValues(sql, call, parameters) : ifOwned(sql, call, parameters, owner)
  return Effect.matchEffect(statement, {
    onFailure: (error) => Effect.fail(sqlStateOf(error) === refusedCode ? refuse(messageOf(error)) : error),
    onSuccess: (rows) =>
      owner !== undefined && rows.length === 0
        ? Effect.die(new RunFenced({ id: owner.id }))
        : Effect.succeed(parsed<Array<number>>(rows)),
  })
}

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

const addByType = (engine: EngineParts, all: ReadonlyArray<PreparedJob>, owner: RunInProgress | undefined) => {
  const calls = inCalls(all, engine.settings.zone)
  const enqueued: Array<Enqueued> = Array(all.length)
  const add = ({ type, defaults, jobs, places }: Call) => {
    const parameters = [
      type,
      asJson(defaults),
      `[${jobs.map((job) => job.payload).join(",")}]`,
      jobs.some((job) => job.tenant !== "") ? jobs.map((job) => job.tenant) : null,
      jobs.some((job) => job.options !== undefined) ? asJson(jobs.map((job) => job.options ?? {})) : null,
      engine.bus.origin,
    ]
    return Effect.map(
      store(engine, addCall, parameters, (problem) => refusalOf(all, problem, type), owner),
      (ids) => ids.forEach((id, index) => (enqueued[places[index]!] = toEnqueued(id))),
    )
  }
  // The savepoint keeps a refusal from spoiling the caller's transaction.
  const needsTransaction = calls.length > 1 || all.some(mayBeRefused)
  return Effect.as(needsTransaction ? transaction(Effect.forEach(calls, add)) : add(calls[0]!), enqueued)
}

const addGraph = (engine: EngineParts, all: ReadonlyArray<PreparedJob>, owner: RunInProgress | undefined) =>
  Effect.forEach(inParts(all), (jobs) => {
    const parameters = [asJson(describeCalls(jobs, engine.settings.zone)), engine.bus.origin]
    return store(engine, addGraphCall, parameters, (problem) => refusalOf(all, problem, jobs[0]!.type), owner)
  }).pipe(
    Effect.map((ids) => ids.flat().map(toEnqueued)),
    transaction,
  )

/** Stores prepared jobs, all or nothing. With an `owner`, only while that run still owns its job. */
export const addJobs = (
  jobs: ReadonlyArray<PreparedJob>,
  owner?: RunInProgress,
): Effect.Effect<Array<Enqueued>, InvalidJob | SqlError, Cronqueue> =>
  Cronqueue.use((engine) => {
    if (jobs.length === 0) return Effect.succeed([])
    const adding = isGraph(jobs) ? addGraph(engine, jobs, owner) : addByType(engine, jobs, owner)
    return Effect.tap(adding, () => engine.sql.afterCommit(engine.bus.publish({ _tag: "JobsAvailable" })))
  })
