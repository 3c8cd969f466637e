import { Cause, Effect } from "effect"
import { describeError, retryAfterOf } from "../../domain/failure.ts"
import type { RunError } from "../../domain/outcome.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import type { Report } from "../../services/queue/finish/ending.ts"
import { interruptedError } from "../../services/queue/lease/rescue.ts"
import { cancelReason } from "../../services/queue/finish/cancel.ts"
import { retryWait } from "../../services/retry-policy.ts"
import { type ActiveRun, RunEnding } from "./active-run.ts"

const interruptions = {
  shutdown: "Its instance was shutting down.",
  leaseLost: "Its worker could not renew its lease.",
}

const failedAttempt = (run: ActiveRun, error: RunError, atLeastMs: number) =>
  Effect.map(retryWait(run.handler.definition.options, run.attempt, error), (waitMs) =>
    waitMs === undefined
      ? run.end("failed", { error }, { waitMs: atLeastMs })
      : run.end("retried", { error }, { waitMs: Math.min(Math.max(waitMs, atLeastMs), 2 ** 42) }),
  )

/** Decides what becomes of a run whose handler did not return. */
export const judge = (
  run: ActiveRun,
  cause: Cause.Cause<unknown>,
  timeoutMs: number,
): Effect.Effect<Report, never, Cronqueue> =>
  Effect.suspend(() => {
    const { options } = run.handler.definition
    switch (run.stopReason) {
      case "cancel":
        return Effect.succeed(run.end("cancelled", { reason: cancelReason }))
      case "shutdown":
      case "leaseLost":
        return Effect.succeed(
          options.atMostOnce
            ? run.end("failed", { error: interruptedError })
            : run.end("interrupted", { reason: interruptions[run.stopReason] }),
        )
      case "timeout": {
        const message = `It did not finish within ${timeoutMs / 1000} s. Raise the type's timeout, or split the work.`
        return failedAttempt(run, { class: "other", tag: "Timeout", message }, 0)
      }
      case undefined:
    }
    const error = Cause.squash(cause)
    if (error instanceof RunEnding) {
      const { waitMs, reason } = error.detail
      return Effect.succeed(run.end(error.outcome, reason === undefined ? undefined : { reason }, { waitMs }))
    }
    // Only failures have classes: a mapped error that became a defect is a defect.
    const classes = Cause.hasFails(cause) ? (options.errors ?? {}) : {}
    return failedAttempt(run, describeError(error, classes), retryAfterOf(error))
  }).pipe(
    // An error whose getters throw, or a retry Schedule that dies, must not keep the job running for ever.
    Effect.catchCause((defect) =>
      Effect.succeed(run.end("failed", { error: describeError(Cause.squash(defect), {}) })),
    ),
  )
