import { Context, type Duration, type Effect } from "effect"
import type { JobDefinition } from "../domain/job-definition.ts"
import type { JobRequest } from "../domain/job-request.ts"
import type { BatchEnd, FinalOutcome, LogLevel, Progress } from "../domain/outcome.ts"
import type { Text } from "../domain/text.ts"
import type { Cronqueue, EngineParts } from "./cronqueue.ts"

/** How a job ended that another was enqueued to run after. */
export interface ParentEnd {
  readonly id: number
  readonly type: string
  /** Null where history has kept nothing of it. */
  readonly state: FinalOutcome | null
  /** As JSON. */
  readonly result: unknown
  /** The message of the error that failed it. */
  readonly error: string | null
}

/** One attempt at a job, as its handler sees it. `Result` is the type of the job's result. */
export interface Run<Result = unknown> {
  /** The job's id, the same on every attempt. */
  readonly id: number
  readonly type: string
  readonly tenant: string | null
  /** From 1. A snooze, a shutdown or a crash does not raise it. */
  readonly attempt: number
  /** Who asked for the job. */
  readonly user: string | null
  readonly batchId: number | null
  readonly scheduleId: number | null
  /** The slot that the job stands for or, without a schedule, when this attempt fell due. */
  readonly scheduledFor: Date
  readonly trigger: "schedule" | "manual" | null
  readonly triggeredBy: string | null
  /** What a schedule's job has to cover: from the last slot that succeeded, if any did, to this one. */
  readonly window: { readonly from: Date | null; readonly to: Date } | null
  /** What an earlier attempt saved, or undefined. */
  readonly checkpoint: unknown
  /** For a batch's follow-up: that batch, and how it ended. */
  readonly finishedBatch: BatchEnd | null
  /** How the jobs in this job's `after` ended, in the order in which it named them. */
  readonly after: Effect.Effect<ReadonlyArray<ParentEnd>>
  /** The results of those of them that are of this type and succeeded. One that is lost fails the job. */
  readonly results: <A>(
    type: JobDefinition & { readonly await: (id: number) => Effect.Effect<A, unknown, Cronqueue> },
  ) => Effect.Effect<ReadonlyArray<A>>
  /** Aborts at a timeout, a cancel, a shutdown or the loss of the lease. */
  readonly signal: AbortSignal

  /** Adds a line to the run's log. `Effect.log` does so too. */
  readonly log: (message: string, level?: LogLevel) => void
  /** Shown while the job runs, within a second. */
  readonly progress: (progress: Progress) => void
  /** Says what the run did. A `found` above zero notifies the tenant's users, and counts in the batch. */
  readonly report: (report: { readonly summary?: Text | undefined; readonly found?: number | undefined }) => void
  /** Enqueues jobs in the same transaction as this run's success, and not at all if it fails. */
  readonly followUp: (...requests: ReadonlyArray<JobRequest>) => void
  /** Stores a JSON value for the next attempt, at once or with the open transaction. */
  readonly saveCheckpoint: (value: unknown) => Effect.Effect<void>
  /** Ends the run, and runs the job again later with no attempt used. */
  readonly snooze: (duration: Duration.Input) => Effect.Effect<never>
  /** Ends the job as `skipped`. */
  readonly skip: (reason: Text) => Effect.Effect<never>
  /**
   * Runs `writes` and finishes the job in one transaction of the host's `SqlClient`, so they happen exactly once.
   * Their value is the job's result. Make it the handler's last step.
   */
  readonly commit: <E, R>(writes: Effect.Effect<Result, E, R>) => Effect.Effect<Result, E, R>
  /** Runs an Effect from an async handler: `await run.promise(run.saveCheckpoint(page))`. */
  readonly promise: <A, E>(effect: Effect.Effect<A, E, Cronqueue>) => Promise<A>
}

/** One of the jobs that a handler of `toLayerMany` is given. Unless it is given an outcome here, it ends as the call does. */
export interface JobInCall<Payload = unknown, Result = unknown, Failure = unknown> {
  readonly payload: Payload
  readonly run: Run<Result>
  /** This job succeeds, even if the call goes on to fail. */
  readonly succeed: (result: Result) => void
  /** This job fails, and is retried by itself as its type says. */
  readonly fail: (error: Failure) => void
  /** Runs `work` as if it were this job's own handler. Its result, failure, snooze or skip is this job's outcome. */
  readonly settle: <R>(work: Effect.Effect<Result, Failure, R>) => Effect.Effect<void, never, R>
}

/** How many jobs a handler takes in one call, and how long the first waits for the rest. */
export interface CallSize {
  readonly size: number
  readonly waitMs: number
}

export const Precedence = { fallback: 0, normal: 1, fake: 2 } as const

export interface RegisteredHandler {
  readonly definition: JobDefinition
  readonly precedence: number
  /** The services that its Layer was built with. */
  readonly context: Context.Context<never>
  readonly timeoutMs: (payload: unknown) => number
  readonly many?: CallSize | undefined
  /** With `many`, it is given a list of `JobInCall` in place of the payload, and no run. */
  readonly handle: (payload: unknown, run?: Run) => Effect.Effect<unknown, unknown> | PromiseLike<unknown>
}

/** Set by the test kit around the Layers of fake handlers. */
export const Faking = Context.Reference<boolean>("cronqueue/Faking", { defaultValue: () => false })

/** What the library needs to know when a handler calls it. */
export interface RunInProgress extends Pick<Run, "id" | "tenant" | "batchId" | "log"> {
  readonly fence: { readonly workerId: number; readonly run: number }
  /** True once the handler has returned by itself: a fiber that outlives it is on its own. */
  readonly returned: boolean
  /** The engine on its own connections. */
  readonly engine: EngineParts
  extendTimeout(milliseconds: number): void
  /** The jobs that it enqueues from now on do not join its batch. */
  leaveBatch(): void
}

export const CurrentRun = Context.Reference<RunInProgress | undefined>("cronqueue/CurrentRun", {
  defaultValue: () => undefined,
})
