import { Effect } from "effect"
import { isFinal } from "../../domain/outcome.ts"
import { tick } from "../../programs/tick.ts"
import * as Batches from "../../services/batches/batches.ts"
import { type Cronqueue, now } from "../../services/cronqueue.ts"
import { pgliteOf } from "../../services/database/pglite.ts"
import { getJob } from "../../services/operations/job-detail.ts"
import { cancelJobs } from "../../services/queue/finish/cancel.ts"
import * as Jobs from "../../services/queue/jobs.ts"
import * as Schedules from "../../services/schedules/schedules.ts"
import { refresh } from "../../services/schedules/source.ts"
import * as Controls from "../../services/workflows/controls.ts"
import { get as getExecution } from "../../services/workflows/read.ts"
import type { Definition } from "../face/options.ts"
import type { Queue, Waiting } from "../face/queue.ts"
import type { ExecutionInfo, JobInfo } from "../face/views.ts"
import type { Startable } from "../face/workflow.ts"
import { EmbeddedSocket } from "./embedded-socket.ts"
import * as Executions from "./executions.ts"
import { nodeHandlerOf, webHandlerOf } from "./http.ts"
import { engineRequestOf, engineTypeOf } from "./job-types.ts"
import type { Session } from "./session.ts"
import { within } from "./transaction.ts"

/** Runs an Effect that waits for the engine. A test's queue moves time meanwhile. */
export type Waiter<Services> = <A, E>(
  effect: Effect.Effect<A, E, Cronqueue>,
) => Effect.Effect<A, E, Services | Cronqueue>

const watchEvery = "250 millis"

const wasPossible = <E extends { readonly _tag: string }, R>(action: Effect.Effect<void, E, R>) =>
  Effect.catchIf(
    Effect.as(action, true),
    ({ _tag }) => _tag === "WrongExecutionState",
    () => Effect.succeed(false),
  )

/** The engine's own actions pass over an id that no job has. */
const changedJob = <E>(id: number, action: Effect.Effect<ReadonlyArray<number>, E, Cronqueue>) =>
  Effect.map(Effect.andThen(getJob(id), action), (ids) => ids.includes(id))

const resultOf = (job: Definition, id: number | string) => {
  if (typeof id === "number") return engineTypeOf(job).await(id)
  if ("signals" in job) return Executions.result(job as Startable, id)
  throw new TypeError(`A job's id is a number, and this is ${typeof id}. Convert one from an address with Number().`)
}

const poolConfigOf = ({ sql }: Pick<Session, "sql">, url: string | undefined): Queue["poolConfig"] => {
  const pglite = pgliteOf(sql)
  if (pglite === undefined) return { connectionString: url! }
  const config = { user: "postgres", ssl: false, max: 1, stream: () => new EmbeddedSocket(sql, pglite) }
  return config
}

/** All of a queue but `work`, in which a test's differs. */
export const queueOn = <Services>(
  session: Session<Services>,
  url: string | undefined,
  waiter: Waiter<Services>,
): Omit<Queue, "work"> => {
  const wait = <A>(effect: () => Effect.Effect<A, unknown, Cronqueue>, options?: Waiting) =>
    session.run(() => waiter(session.untilStopped(effect(), options?.signal)))

  function get(job: number): Promise<JobInfo>
  function get(execution: string): Promise<ExecutionInfo>
  function get(id: number | string) {
    return session.run<JobInfo | ExecutionInfo>(() => (typeof id === "number" ? getJob(id) : getExecution(id)))
  }

  return {
    tick: () => wait(() => tick()),
    close: () => session.close(),

    enqueue: (job, payload, { tx, ...options } = {}) =>
      session.run(() => within(tx, engineTypeOf(job).enqueue(payload, options))),
    enqueueMany: (requests, { tx } = {}) =>
      session.run(() => within(tx, Jobs.enqueueMany(requests.map(engineRequestOf)))),
    enqueueBatch: (name, items, { tx, followUp, ...options } = {}) =>
      session.run(() => {
        const batch = {
          ...options,
          name,
          items: items.map(engineRequestOf),
          followUp: followUp && engineRequestOf(followUp),
        }
        return Effect.map(within(tx, Batches.create(batch)), ({ id }) => ({ id }))
      }),

    start: (workflow, payload, { tx, tenant = null } = {}) =>
      session.run(() => within(tx, Executions.start(workflow, payload, tenant))),
    signal: (workflow, id, name, value, { tx } = {}) =>
      session.run(() => within(tx, Executions.signal(workflow, id, name, value))),

    // The definition's own schema has checked the result.
    result: (job: Definition, id: number | string, options?: Waiting) =>
      wait(() => resultOf(job, id), options) as Promise<never>,
    get,
    async *watch(id, options) {
      let shown: string | undefined
      while (true) {
        const job = await get(id)
        const showing = JSON.stringify([job.state, job.attempts, job.progress])
        if (showing !== shown) yield job
        if (isFinal(job.state)) return
        shown = showing
        await wait(() => Effect.sleep(watchEvery), options)
      }
    },
    cancel: (id) =>
      session.run(() => (typeof id === "number" ? changedJob(id, cancelJobs([id])) : wasPossible(Controls.cancel(id)))),
    retry: (id) =>
      session.run(() => (typeof id === "number" ? changedJob(id, Jobs.retry([id])) : wasPossible(Controls.retry(id)))),
    schedules: {
      set: (job, entry) => session.run(() => Schedules.set(engineTypeOf(job), entry)),
      remove: (schedule) => session.run(() => Schedules.remove(schedule)),
      get: (schedule) => session.run(() => Schedules.get(schedule)),
      pause: (schedule) => session.run(() => Schedules.pause(schedule)),
      resume: (schedule) => session.run(() => Schedules.resume(schedule)),
      runNow: (schedule) => session.run(() => Schedules.runNow(schedule)),
      refresh: (source) => session.run(() => refresh(source)),
    },

    nodeHandler: (options = {}) => nodeHandlerOf(session, options),
    webHandler: (options = {}) => webHandlerOf(session, options),
    poolConfig: poolConfigOf(session, url),
    now: () => session.run(() => now),
  }
}
