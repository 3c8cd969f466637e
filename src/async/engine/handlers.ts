import { Effect } from "effect"
import type { ActiveRun } from "../../programs/worker/active-run.ts"
import { Cronqueue, endIfFrozen } from "../../services/cronqueue.ts"
import type { JobInCall as EngineJobInCall, Run as EngineRun } from "../../services/handler.ts"
import { RunFenced } from "../../services/queue/enqueue/add.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import { storeEndings } from "../../services/queue/finish/finish.ts"
import { startWaitingSlots } from "../../services/schedules/freed.ts"
import { JobError } from "../face/errors.ts"
import type { JobInCall, Run } from "../face/job.ts"
import { withPlainErrors } from "./errors.ts"
import { engineRequestOf, engineTypeOf } from "./job-types.ts"
import { within } from "./transaction.ts"

const storeSuccess = Effect.fnUntraced(function* (run: ActiveRun, result: unknown) {
  const { sql, embedded } = yield* Cronqueue
  const ending = yield* run.success(result)
  if (!embedded) yield* endIfFrozen(sql)
  const { accepted, freedSchedules } = yield* storeEndings([ending], ending.endedAt)
  return accepted.length === 0 ? yield* new RunFenced({ id: run.id }) : { ending, freedSchedules }
})

const stillOwnsItsJob = ({ engine: { sql }, id, fence }: ActiveRun) =>
  Effect.map(
    sql`select 1 from cronqueue.job where id = ${id} and worker_id = ${fence.workerId} and run = ${fence.run}`,
    (rows) => rows.length > 0,
  )

const notCommitted = () =>
  new JobError({
    class: "other",
    code: "NotCommitted",
    message:
      "The handler returned, but the transaction of its run.complete was not committed. Await it, and let its errors through.",
  })

/** Its members are getters, so that a handler can destructure them and a run that does not use them allocates nothing. */
class AsyncRun implements Run {
  readonly #run: ActiveRun
  /** A snooze or a skip, which stands whatever the handler goes on to do. */
  #chosenEnd: Effect.Effect<never> | undefined
  /** What `complete` has written, in a transaction that may yet roll back. */
  #completion: { readonly ending: Ending; readonly freedSchedules: ReadonlyArray<number> } | undefined

  constructor(run: EngineRun) {
    // The engine gives every handler an ActiveRun.
    this.#run = run as ActiveRun
  }

  static async call(handler: (payload: unknown, run: Run) => unknown, payload: unknown, engineRun: EngineRun) {
    const run = new AsyncRun(engineRun)
    let result: unknown
    try {
      result = await handler(payload, run)
    } catch (error) {
      if (run.#hasChosen) await run.#applyChoice()
      throw error
    }
    if (run.#hasChosen && (await run.#applyChoice()) === "rolled back") throw notCommitted()
    return result
  }

  get #hasChosen() {
    return this.#chosenEnd !== undefined || this.#completion !== undefined
  }

  async #applyChoice() {
    const run = this.#run
    if (this.#completion !== undefined && !(await run.promise(stillOwnsItsJob(run)))) {
      run.committed = this.#completion.ending
      await run.promise(startWaitingSlots(this.#completion.freedSchedules))
      return "committed"
    }
    return this.#chosenEnd === undefined ? "rolled back" : run.promise(this.#chosenEnd)
  }

  #choose(end: Effect.Effect<never>, outcome: string): never {
    this.#chosenEnd ??= end
    throw new Error(`The job is ${outcome}. This error only ends its handler, and need not be caught.`)
  }

  #promise<A>(effect: Effect.Effect<A, unknown, Cronqueue>) {
    return withPlainErrors(this.#run.promise(effect))
  }

  get id() {
    return this.#run.id
  }
  get tenant() {
    return this.#run.tenant
  }
  get attempt() {
    return this.#run.attempt
  }
  get user() {
    return this.#run.user
  }
  get batchId() {
    return this.#run.batchId
  }
  get scheduledFor() {
    return this.#run.scheduledFor
  }
  get window() {
    return this.#run.window
  }
  get checkpoint() {
    return this.#run.checkpoint
  }
  get signal() {
    return this.#run.signal
  }
  get log() {
    return this.#run.log
  }
  get progress() {
    return this.#run.progress
  }
  get report() {
    return this.#run.report
  }
  get saveCheckpoint(): Run["saveCheckpoint"] {
    return (value) => this.#promise(this.#run.saveCheckpoint(value))
  }
  get results(): Run["results"] {
    return (job) => this.#promise(this.#run.results<never>(engineTypeOf(job)))
  }
  get enqueue(): Run["enqueue"] {
    return async (job, payload, { tx, ...options } = {}) =>
      this.#promise(within(tx, engineTypeOf(job).enqueue(payload, options)))
  }
  get followUp(): Run["followUp"] {
    return (...requests) => this.#run.followUp(...requests.map(engineRequestOf))
  }
  get snooze(): Run["snooze"] {
    return (duration) => this.#choose(this.#run.snooze(duration), "snoozed")
  }
  get skip(): Run["skip"] {
    return (reason) => this.#choose(this.#run.skip(reason), "skipped")
  }
  get complete(): Run["complete"] {
    return async (tx, result) => {
      if (this.#chosenEnd !== undefined) this.#choose(this.#chosenEnd, "snoozed or skipped already")
      // Without a transaction the job would finish by itself, which is not what the caller counts on.
      this.#completion = await this.#promise(within(tx ?? {}, storeSuccess(this.#run, result)))
      return result
    }
  }
}

export const engineHandlerOf =
  (handler: (payload: unknown, run: Run) => unknown) =>
  (payload: unknown, run: EngineRun): Promise<unknown> =>
    AsyncRun.call(handler, payload, run)

export const engineHandlerOfMany =
  (handler: (jobs: ReadonlyArray<JobInCall>) => unknown) =>
  async (jobs: ReadonlyArray<EngineJobInCall<unknown, unknown, never>>): Promise<void> => {
    await handler(
      jobs.map(({ payload, run, succeed, fail }) => ({
        payload,
        run: new AsyncRun(run),
        succeed,
        fail: (error) => fail(error as never),
      })),
    )
  }
