import { Duration, Effect, Result } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { type JobDidNotSucceed, JobError, type JobNotFound } from "../../domain/errors.ts"
import { messageOf } from "../../domain/failure.ts"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { boundedJson, type JobRequest } from "../../domain/job-request.ts"
import { unmarkNumbers } from "../../domain/json/exact.ts"
import { limits } from "../../domain/limits.ts"
import type { LogLevel, Progress, RunDetails } from "../../domain/outcome.ts"
import type { Text } from "../../domain/text.ts"
import { abandonable, Cronqueue, endIfFrozen } from "../../services/cronqueue.ts"
import { refusedCode, sqlStateOf } from "../../services/database/errors.ts"
import type { Run, RunInProgress } from "../../services/handler.ts"
import { parentEnds, parentResults } from "../../services/order/parents.ts"
import { RunFenced } from "../../services/queue/enqueue/add.ts"
import type { ClaimedJob } from "../../services/queue/claim/claimed-job.ts"
import { prepareJobs } from "../../services/queue/enqueue/prepare.ts"
import { storeEndings } from "../../services/queue/finish/finish.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import { storeCheckpoint } from "../../services/queue/lease/running.ts"
import { startWaitingSlots } from "../../services/schedules/freed.ts"
import type { BoundHandler } from "./bound-handlers.ts"
import { RunNotes } from "./run-notes.ts"
import type { Surroundings } from "./surroundings.ts"

export type StopReason = "timeout" | "cancel" | "shutdown" | "leaseLost"

/** Learns how long a job's run took, once its slot is free. */
export type OnEnd = (job: ClaimedJob, runMs: number) => void

/** What a run is waiting for: a fiber, a Promise, or a call that it shares. */
export interface Interruptible {
  interruptUnsafe(): void
}

/** What a run tells `Runs`. */
export interface RunOwner extends Surroundings {
  /** It has progress or log lines to show. */
  readonly hasNews: (run: ActiveRun) => void
  readonly timesOutAt: (time: number) => void
}

/** Unwinds a handler that has chosen how its run ends. */
export class ChosenEnd {
  readonly outcome: "snoozed" | "skipped"
  readonly detail: { readonly waitMs?: number; readonly reason?: Text }

  constructor(outcome: ChosenEnd["outcome"], detail: ChosenEnd["detail"]) {
    this.outcome = outcome
    this.detail = detail
  }
}

const fatal = (message: string) => Effect.die(new JobError({ class: "permanent", message }))

/** The engine's own database trouble inside a handler is worth another attempt. */
const databaseTrouble = (cause: unknown) =>
  Effect.die(new JobError({ class: "transient", code: "SqlError", message: messageOf(cause), cause }))

const boundedResult = (value: unknown): readonly [details: Pick<RunDetails, "result" | "resultCut">, bytes: number] => {
  try {
    const json = JSON.stringify(value)
    if (json === undefined) return [{}, 0]
    const bytes = Buffer.byteLength(unmarkNumbers(json))
    return bytes > limits.resultBytes ? [{ resultCut: true }, 0] : [{ result: JSON.parse(json) }, bytes]
  } catch {
    return [{ resultCut: true }, 0]
  }
}

const longestSnoozeMs = Duration.toMillis("36500 days")

/** One attempt, from its start to its ending. Most of its state stays unallocated unless the handler uses it. */
export class ActiveRun implements Run, RunInProgress {
  readonly job: ClaimedJob
  readonly handler: BoundHandler
  readonly startedAt: number
  readonly onEnd: OnEnd
  readonly #owner: RunOwner
  /** Where `RunList` keeps it. */
  place = 0
  stopReason: StopReason | undefined
  /** The ending that `commit` has stored. */
  committed: Ending | undefined
  returned = false
  /** Known once the payload has been decoded. */
  timeoutMs: number | undefined
  /** Time spent waiting for a rate, which does not count against the timeout. */
  #extensionMs = 0
  #hasLeftBatch = false
  #awaited: Interruptible | undefined
  notes: RunNotes | undefined
  #followUps: Array<JobRequest> | undefined
  #controller: AbortController | undefined

  constructor(job: ClaimedJob, handler: BoundHandler, owner: RunOwner, startedAt: number, onEnd: OnEnd) {
    this.job = job
    this.handler = handler
    this.#owner = owner
    this.startedAt = startedAt
    this.onEnd = onEnd
  }

  get id() {
    return this.job.id
  }
  get type() {
    return this.job.type
  }
  get tenant() {
    return this.job.tenant
  }
  get attempt() {
    return this.job.attempt
  }
  get user() {
    return this.job.meta.user ?? null
  }
  get batchId() {
    return this.#hasLeftBatch ? null : this.job.batchId
  }
  get scheduleId() {
    return this.job.scheduleId
  }
  get scheduledFor() {
    return new Date(this.job.meta.slot?.scheduledFor ?? this.job.runAt)
  }
  get trigger() {
    return this.job.meta.slot?.trigger ?? null
  }
  get triggeredBy() {
    return this.job.meta.slot?.triggeredBy ?? null
  }
  get window() {
    const { slot } = this.job.meta
    return slot === undefined
      ? null
      : { from: slot.windowFrom ? new Date(slot.windowFrom) : null, to: this.scheduledFor }
  }
  get checkpoint() {
    return this.job.checkpoint
  }
  get finishedBatch() {
    return this.job.meta.finishedBatch ?? null
  }
  get fence() {
    return this.job
  }
  get engine() {
    return this.#owner.engine
  }
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.stopReason !== undefined) this.#controller.abort()
    return this.#controller.signal
  }

  // Getters, so that a handler can destructure them and a run that does not use them allocates nothing.

  get log() {
    return (message: string, level: LogLevel = "info") => {
      const wasKept = (this.notes ??= new RunNotes()).log(message, level, this.handler.clock.currentTimeMillisUnsafe())
      if (wasKept) this.#owner.hasNews(this)
    }
  }

  get progress() {
    return (progress: Progress) => {
      this.notes ??= new RunNotes()
      this.notes.setProgress(progress)
      this.#owner.hasNews(this)
    }
  }

  get report() {
    return (report: Parameters<Run["report"]>[0]) => (this.notes ??= new RunNotes()).report(report)
  }

  get after() {
    return this.#readParents(parentEnds(this.id, this.handler.definition))
  }

  get results() {
    // The type's own codec has decoded them.
    return <A>(type: JobDefinition) =>
      this.#readParents(parentResults(this.id, type)) as Effect.Effect<ReadonlyArray<A>>
  }

  #readParents<A>(read: Effect.Effect<ReadonlyArray<A>, SqlError | JobNotFound | JobDidNotSucceed, Cronqueue>) {
    if (this.job.meta.after === undefined) return Effect.succeed([])
    return read.pipe(
      Effect.provideService(Cronqueue, this.#owner.host),
      Effect.catch((error) => (error._tag === "SqlError" ? databaseTrouble(error) : fatal(error.message))),
    )
  }

  get followUp() {
    return (...requests: ReadonlyArray<JobRequest>) => {
      this.#followUps ??= []
      for (const request of requests) this.#followUps.push(request)
    }
  }

  get saveCheckpoint() {
    return (value: unknown): Effect.Effect<void> =>
      Result.match(boundedJson(value), {
        onFailure: (problem) => fatal(`The checkpoint ${problem}`),
        onSuccess: (json) =>
          storeCheckpoint(this.job, json).pipe(
            Effect.provideService(Cronqueue, this.#owner.host),
            Effect.catch(databaseTrouble),
            Effect.flatMap((owned) => (owned ? Effect.void : Effect.die(new RunFenced({ id: this.id })))),
          ),
      })
  }

  get snooze() {
    return (duration: Duration.Input) =>
      Effect.die(new ChosenEnd("snoozed", { waitMs: Math.min(Duration.toMillis(duration), longestSnoozeMs) }))
  }

  get skip() {
    return (reason: Text) => Effect.die(new ChosenEnd("skipped", { reason }))
  }

  get commit() {
    return <E, R>(writes: Effect.Effect<unknown, E, R>): Effect.Effect<unknown, E, R> => {
      const { host } = this.#owner
      const finish = (ending: Ending) =>
        (host.embedded ? Effect.void : endIfFrozen(host.sql)).pipe(
          Effect.andThen(storeEndings([ending], this.#owner.now())),
          Effect.tap(({ freedSchedules }) => startWaitingSlots(freedSchedules)),
          Effect.provideService(Cronqueue, host),
          Effect.catchIf(
            (error) => sqlStateOf(error) === refusedCode,
            (error) => fatal(`A follow-up cannot be enqueued: ${messageOf(error)}`),
          ),
          Effect.flatMap(({ accepted }) =>
            accepted.length === 0
              ? Effect.die(new RunFenced({ id: this.id }))
              : host.sql.afterCommit(Effect.sync(() => void (this.committed = ending))),
          ),
        )
      return writes.pipe(
        Effect.mapError((error) => ({ _tag: "Writes" as const, error })),
        Effect.tap((value) => Effect.flatMap(this.success(value), finish)),
        host.sql.withTransaction,
        abandonable,
        Effect.catch((failure) => (failure._tag === "Writes" ? Effect.fail(failure.error) : databaseTrouble(failure))),
      )
    }
  }

  get promise() {
    return <A, E>(effect: Effect.Effect<A, E, Cronqueue>): Promise<A> =>
      Effect.runPromiseWith(this.handler.contextFor(this))(effect, { signal: this.signal })
  }

  get timesOutAt(): number {
    return this.stopReason === undefined ? this.startedAt + (this.timeoutMs ?? Infinity) + this.#extensionMs : Infinity
  }

  extendTimeout(milliseconds: number): void {
    this.#extensionMs += milliseconds
  }

  leaveBatch(): void {
    this.#hasLeftBatch = true
  }

  startTimeout(payload: unknown): void {
    this.timeoutMs = this.handler.timeoutMs(payload)
    this.#owner.timesOutAt(this.timesOutAt)
  }

  callHandler(payload: unknown): ReturnType<BoundHandler["handle"]> {
    this.startTimeout(payload)
    return this.handler.handle(payload, this)
  }

  handlerEnded(): void {
    this.returned = this.stopReason === undefined
  }

  /** Says what to interrupt when the run is stopped. */
  waitsFor(awaited: Interruptible | undefined): void {
    this.#awaited = awaited
    if (this.stopReason !== undefined) awaited?.interruptUnsafe()
  }

  stop(reason: StopReason): void {
    if (this.stopReason !== undefined) return
    this.stopReason = reason
    // Before the signal, so that a handler which rejects on abort is not taken for one that failed.
    this.#awaited?.interruptUnsafe()
    this.#controller?.abort()
  }

  /** The ending of this run, with whatever the handler logged and reported. */
  end(
    outcome: Ending["outcome"],
    details?: RunDetails,
    more?: Pick<Ending, "waitMs" | "retryAfterMs" | "followUps" | "resultBytes">,
  ): Ending {
    const { job, startedAt } = this
    const endedAt = this.#owner.now()
    const noted = this.notes?.forHistory
    if (details === undefined && noted === undefined) {
      return more === undefined ? { job, outcome, startedAt, endedAt } : { job, outcome, startedAt, endedAt, ...more }
    }
    return { job, outcome, startedAt, endedAt, details: { ...noted, ...details }, ...more }
  }

  /** The ending of a handler that returned `value`. Unless it has follow-ups, that is usually known at once. */
  success(value: unknown): Effect.Effect<Ending> {
    const { resultCodec } = this.handler.definition
    if (this.committed !== undefined) return Effect.succeed(this.committed)
    if (value === undefined && resultCodec === undefined && this.#followUps === undefined) {
      return Effect.succeed(this.end("succeeded"))
    }
    return this.#successWith(value)
  }

  #successWith(value: unknown): Effect.Effect<Ending> {
    const { resultCodec } = this.handler.definition
    const encoded =
      resultCodec === undefined
        ? Effect.succeed(value)
        : Effect.catchEager(resultCodec.encode(value), (error) =>
            fatal(`The result does not fit its Schema. ${error.message}`),
          )
    const prepared =
      this.#followUps === undefined
        ? Effect.undefined
        : Effect.catch(prepareJobs(this.#followUps, this.engine.registry, { parent: this }), (error) =>
            fatal(error.message),
          )
    return Effect.flatMapEager(encoded, (result) =>
      Effect.mapEager(prepared, (followUps) => {
        const [details, resultBytes] = boundedResult(result)
        return this.end("succeeded", details, { followUps, resultBytes })
      }),
    )
  }
}
