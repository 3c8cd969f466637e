import type { Duration, ErrorClass } from "./options.ts"
import type { Issue } from "./standard-schema.ts"

/** Throw it from a handler or a step to say how it is retried. Any other error has the class `other`. */
export class JobError extends Error {
  /** The engine knows its own `JobError` by this tag. @internal */
  readonly _tag = "JobError"
  override readonly name = "JobError"
  readonly class: ErrorClass
  readonly code: string | undefined
  readonly retryAfter: Duration | undefined

  constructor(error: {
    readonly class: ErrorClass
    /** What went wrong and what an operator can do about it. */
    readonly message: string
    /** Names the kind of failure in history, and for whoever awaits the result. */
    readonly code?: string | undefined
    /** Wait at least this long before the next attempt. */
    readonly retryAfter?: Duration | undefined
    readonly cause?: unknown
  }) {
    super(error.message, { cause: error.cause })
    this.class = error.class
    this.code = error.code
    this.retryAfter = error.retryAfter
  }
}

/** What a call to the queue rejects with. */
export class QueueError extends Error {
  override readonly name = "QueueError"
  /** Such as `InvalidJob`, `JobNotFound`, `JobDidNotSucceed` or `SqlError`. The manual lists them. */
  readonly code: string
  /** What the validator found, where it refused a payload or a signal's value. */
  readonly issues: ReadonlyArray<Issue> | undefined
  /** How the job or execution ended, where it has no result. `code` is that of its `JobError`. */
  readonly outcome: { readonly state: string; readonly code: string | undefined } | undefined

  constructor(code: string, message: string, more: Partial<Pick<QueueError, "issues" | "outcome" | "cause">> = {}) {
    super(message, "cause" in more ? { cause: more.cause } : undefined)
    this.code = code
    this.issues = more.issues
    this.outcome = more.outcome
  }
}

/**
 * What a step or a child rejects with when it has failed for good. The error that was thrown is gone by the time of a
 * replay, so this has only what was stored of it: its message, its `code`, and its name as `errorName`.
 */
export class StepError extends Error {
  override readonly name = "StepError"
  readonly step: string
  readonly errorName: string
  readonly code: string | undefined

  constructor(
    step: string,
    error: { readonly name: string; readonly message: string; readonly code?: string | undefined },
  ) {
    super(error.message)
    this.step = step
    this.errorName = error.name
    this.code = error.code
  }
}
