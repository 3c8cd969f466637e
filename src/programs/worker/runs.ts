import { type Cause, Effect, Exit } from "effect"
import type { Cronqueue } from "../../services/cronqueue.ts"
import type { ClaimedJob } from "../../services/queue/claim/claimed-job.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import type { LiveState } from "../../services/queue/lease/running.ts"
import { ActiveRun, type OnEnd, type RunOwner, type StopReason } from "./active-run.ts"
import type { BoundHandler } from "./bound-handlers.ts"
import { callHandler, type OnExit } from "./call-handler.ts"
import { callForMany } from "./call-many.ts"
import { judge } from "./judge.ts"
import type { Outcomes } from "./outcomes.ts"
import { RunList } from "./run-list.ts"
import type { Surroundings } from "./surroundings.ts"
import { Watched } from "./watched.ts"

/** The handlers that are running. They belong to no actor, so any actor can die and restart without harming them. */
export class Runs extends Watched {
  readonly #owner: RunOwner
  readonly #handlers: ReadonlyMap<string, BoundHandler>
  readonly #outcomes: Outcomes
  readonly #fork: (effect: Effect.Effect<void, never, Cronqueue>) => unknown
  readonly #active = new RunList()
  /** How many runs need no slot, because they share a call with another. */
  #sharingSlots = 0
  /** Runs with progress or log lines that the database has not seen. */
  readonly #unshown = new Set<ActiveRun>()
  /** The run that someone has asked to cancel, by job. A retried or replaced job comes back under the same id. */
  #cancelled: ReadonlyMap<number, number> = new Map()
  /** No run times out before this. One timer for all of them costs far less than one for each. */
  #nextTimeoutAt = Infinity

  constructor(
    surroundings: Surroundings,
    handlers: ReadonlyMap<string, BoundHandler>,
    outcomes: Outcomes,
    fork: (effect: Effect.Effect<void, never, Cronqueue>) => unknown,
  ) {
    super()
    this.#handlers = handlers
    this.#outcomes = outcomes
    this.#fork = fork
    this.#owner = {
      ...surroundings,
      hasNews: (run) => {
        if (this.#unshown.has(run) || !this.#active.has(run)) return
        this.#unshown.add(run)
        this.changed()
      },
      timesOutAt: (time) => {
        if (time >= this.#nextTimeoutAt) return
        this.#nextTimeoutAt = time
        this.changed()
      },
    }
  }

  get size(): number {
    return this.#active.size
  }

  get slotsInUse(): number {
    return this.#active.size - this.#sharingSlots
  }

  get byBand(): ReadonlyArray<number> {
    return this.#active.byBand
  }

  get jobs(): ReadonlyArray<ClaimedJob> {
    return this.#active.all.map(({ job }) => job)
  }

  /** Those whose handlers have not been told to stop. */
  get attendedJobs(): ReadonlyArray<ClaimedJob> {
    return this.#active.all.filter((run) => run.stopReason === undefined).map(({ job }) => job)
  }

  get hasUnshown(): boolean {
    return this.#unshown.size > 0
  }

  get nextTimeoutAt(): number {
    return this.#nextTimeoutAt
  }

  isCancelled({ id, run }: ClaimedJob): boolean {
    return this.#cancelled.get(id) === run
  }

  /** Runs a job, and hands its ending to `Outcomes`. `onEnd` learns how long it took, once its slot is free. */
  start(job: ClaimedJob, now: number, onEnd: OnEnd): void {
    if (this.#handlers.get(job.type)!.many !== undefined) return this.startTogether([job], now, onEnd)
    callHandler(this.#begin(job, now, onEnd), this.#conclude)
  }

  /** The same for jobs that one call of their handler takes, in one slot. Each counts as having taken its share of the time. */
  startTogether(jobs: ReadonlyArray<ClaimedJob>, now: number, onEnd: OnEnd): void {
    this.#sharingSlots += jobs.length - 1
    let left = jobs.length
    const onEachEnd: OnEnd = (job, runMs) => {
      if (--left > 0) this.#sharingSlots--
      onEnd(job, runMs / jobs.length)
    }
    callForMany(
      jobs.map((job) => this.#begin(job, now, onEachEnd)),
      this.#conclude,
    )
  }

  /** Takes the runs that someone has asked to cancel, all of them each time. */
  cancel(requested: ReadonlyArray<readonly [id: number, run: number]>): void {
    this.#cancelled = new Map(requested)
    for (const run of this.#active.all) if (this.isCancelled(run.job)) run.stop("cancel")
  }

  stopAll(reason: StopReason): void {
    for (const run of this.#active.all) run.stop(reason)
  }

  stopThoseTimedOut(): void {
    const now = this.#owner.now()
    this.#nextTimeoutAt = Infinity
    for (const run of this.#active.all) {
      if (run.timesOutAt <= now) run.stop("timeout")
      else this.#nextTimeoutAt = Math.min(this.#nextTimeoutAt, run.timesOutAt)
    }
  }

  /** The progress and logs that have changed since the last call. */
  takeUnshown(): ReadonlyArray<LiveState> {
    const states = Array.from(this.#unshown, ({ job, notes }) => ({
      job,
      progress: notes?.progress,
      logs: notes?.logs,
    }))
    this.#unshown.clear()
    return states
  }

  #begin(job: ClaimedJob, now: number, onEnd: OnEnd): ActiveRun {
    const { bus } = this.#owner.engine
    const run = new ActiveRun(job, this.#handlers.get(job.type)!, this.#owner, now, onEnd)
    this.#active.add(run)
    if (bus.isObserved("RunStarted")) {
      bus.publishUnsafe({ _tag: "RunStarted", id: job.id, type: job.type, tenant: job.tenant, attempt: job.attempt })
    }
    return run
  }

  readonly #conclude: OnExit = (run, exit) => {
    run.handlerEnded()
    if (Exit.isSuccess(exit)) this.#leave(run, exit.value)
    else if (run.committed !== undefined) this.#leave(run, run.committed)
    else this.#leaveOnceJudged(run, exit.cause)
  }

  #leaveOnceJudged(run: ActiveRun, cause: Cause.Cause<unknown>): void {
    this.#fork(Effect.map(judge(run, cause), (ending) => this.#leave(run, ending)))
  }

  #leave(run: ActiveRun, ending: Ending): void {
    // In this order, so that whoever is woken never finds the job in neither place.
    if (run.committed === undefined) this.#outcomes.add(ending)
    else this.#outcomes.storedByHandler(ending)
    this.#active.delete(run)
    this.#unshown.delete(run)
    run.onEnd(run.job, ending.endedAt - ending.startedAt)
    this.changed()
  }
}
