import type { Duration, Enqueueable, Enqueued, EnqueueOptions, JobRequest, Policy, Retries } from "./options.ts"
import { type CallSize, type Part, partOf } from "./part.ts"
import type { StandardSchema } from "./standard-schema.ts"
import type { InTransaction, Transaction } from "./transaction.ts"
import type { Progress } from "./views.ts"

/** What defines a job type. */
export interface JobOptions<Input = unknown, Payload = Input, Returned = unknown, Result = Returned>
  extends Policy, Retries {
  /** Checks the payload's JSON at enqueue, and again before the handler, which gets its output. Default: any JSON. */
  readonly payload?: StandardSchema<Input, Payload> | undefined
  /** The same for what the handler returns, and `result` gives. */
  readonly result?: StandardSchema<Returned, Result> | undefined
  /** For one attempt. Default 600 seconds. */
  readonly timeout?: Duration | ((payload: NoInfer<Payload>) => Duration) | undefined
  /** A run that a crash cuts off fails, and is not repeated. Errors are still retried. */
  readonly atMostOnce?: boolean | undefined
  /** With false, the dashboard, the API and batches do not retry its finished jobs. Default true. */
  readonly retryByHand?: boolean | undefined
  /** What becomes of a job that was due before today and has not started. Default `keep`: it runs. */
  readonly expiry?: "keep" | "drop" | "replace" | undefined
  /** An outside service. After `failures` transient errors in a row, its jobs wait while one at a time tests it. */
  readonly dependency?:
    | string
    | { readonly name: string; readonly failures?: number | undefined; readonly probeEvery?: Duration | undefined }
    | undefined
  /** How long a job that succeeded stays in history, where that is less than `retention`. */
  readonly keepSuccesses?: Duration | undefined
}

/** One attempt at a job, as its handler sees it. */
export interface Run<Returned = unknown> {
  /** The job's id, the same on every attempt. */
  readonly id: number
  readonly tenant: string | null
  /** From 1. A snooze, a shutdown or a crash does not raise it. */
  readonly attempt: number
  readonly user: string | null
  readonly batchId: number | null
  /** The slot that the job stands for or, without a schedule, when this attempt fell due. */
  readonly scheduledFor: Date
  /** What a schedule's job has to cover: from the last slot that succeeded, if any did, to this one. */
  readonly window: { readonly from: Date | null; readonly to: Date } | null
  /** What an earlier attempt saved, or undefined. */
  readonly checkpoint: unknown
  /** Aborts at a timeout, a cancel, a shutdown or the loss of the lease. */
  readonly signal: AbortSignal

  readonly log: (message: string, level?: "debug" | "info" | "warn" | "error") => void
  /** Shown on the dashboard and by `watch`, within a second. */
  readonly progress: (progress: Progress) => void
  /** Says what the run did. A `found` above zero notifies the tenant's users, and counts in the batch. */
  readonly report: (report: { readonly summary?: string | undefined; readonly found?: number | undefined }) => void
  /** Stores a JSON value for the next attempt. */
  readonly saveCheckpoint: (value: unknown) => Promise<void>
  /** The results of the jobs of this type that are in this job's `after`, and succeeded. */
  readonly results: <Result>(job: Enqueueable<never, Result>) => Promise<ReadonlyArray<Result>>
  /** Enqueues a job at once. It joins this job's batch, and is refused if this run has lost its job. */
  readonly enqueue: <Input>(
    job: Enqueueable<Input>,
    payload: NoInfer<Input>,
    options?: EnqueueOptions & InTransaction,
  ) => Promise<Enqueued>
  /** Enqueues jobs together with this run's success, and not at all if it fails. */
  readonly followUp: (...requests: ReadonlyArray<JobRequest>) => void
  /** Throws, and the job runs again later with no attempt used. That holds even if the handler catches it. */
  readonly snooze: (duration: Duration) => never
  /** Throws, and the job ends as `skipped`. That holds even if the handler catches it. */
  readonly skip: (reason: string) => never
  /**
   * Finishes the job inside your transaction, so that its writes happen exactly once. Make it the transaction's last
   * statement. It gives `result` back, and throws if this run has lost its job, which must roll the transaction back.
   */
  readonly complete: (
    tx: Transaction,
    ...result: undefined extends Returned ? [Returned?] : [Returned]
  ) => Promise<Returned>
}

/** One of the jobs that a handler of `handleMany` is given. Unless it is given an outcome here, it ends as the call does. */
export interface JobInCall<Payload = unknown, Returned = unknown> {
  readonly payload: Payload
  readonly run: Omit<Run, "snooze" | "skip" | "complete">
  readonly succeed: (result: Returned) => void
  readonly fail: (error: unknown) => void
}

/** A kind of work. It is enqueued with an `Input`, and its handler gets a `Payload`: they differ if the schema transforms. */
export interface Job<Input = unknown, Payload = Input, Returned = unknown, Result = Returned> extends Enqueueable<
  Input,
  Result
> {
  /** Gives it a handler, for `work`. */
  readonly handle: (handler: (payload: Payload, run: Run<Returned>) => PromiseLike<Returned> | Returned) => Part
  /** Gives it a handler that takes up to `size` jobs in one call. Each keeps its own outcome and retries. */
  readonly handleMany: (
    call: CallSize,
    handler: (jobs: ReadonlyArray<JobInCall<Payload, Returned>>) => PromiseLike<void>,
  ) => Part
}

/** Defines a job type. The name is stored with each job, so keep it stable. */
export const job = <Input = unknown, Payload = Input, Returned = unknown, Result = Returned>(
  name: string,
  options: JobOptions<Input, Payload, Returned, Result> = {},
): Job<Input, Payload, Returned, Result> => {
  const self: Job<Input, Payload, Returned, Result> = {
    type: name,
    options,
    request: (payload, more) => ({ job: self, payload, options: more }),
    handle: (handler) => partOf({ kind: "handler", of: self, handler }),
    handleMany: (call, handler) => partOf({ kind: "handlerOfMany", of: self, handler, call }),
  }
  return self
}
