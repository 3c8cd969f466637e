import { Cause, Effect, Record, Result } from "effect"
import { describeError, retryAfterOf } from "../../domain/failure.ts"
import { boundedJson } from "../../domain/job-request.ts"
import type { RunError } from "../../domain/outcome.ts"
import { inEnglishAnd, inLocale, type Text } from "../../domain/text.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import { interruptedError } from "../../services/queue/lease/rescue.ts"
import { cancelReason } from "../../services/queue/finish/cancel.ts"
import { retryWait } from "../../services/retry-policy.ts"
import { type ActiveRun, ChosenEnd } from "./active-run.ts"
import { short } from "./run-notes.ts"

const interruptions = {
  shutdown: "Its instance was shutting down.",
  leaseLost: "Its worker could not renew its lease.",
}

const longestWaitMs = 2 ** 42

const reasonOf = (reason: Text) =>
  typeof reason === "string"
    ? { reason: short(reason) }
    : { reason: short(inLocale(reason, "en")), localizedReason: Record.map(reason, short) }

const failedAttempt = (run: ActiveRun, error: RunError, askedMs: number, failure?: unknown) =>
  Effect.map(retryWait(run.handler.definition.options, run.attempt, error), (waitMs) => {
    const retryAfterMs = askedMs > 0 ? askedMs : undefined
    return waitMs === undefined
      ? run.end("failed", { error, failure }, { retryAfterMs })
      : run.end("retried", { error }, { retryAfterMs, waitMs: Math.min(Math.max(waitMs, askedMs), longestWaitMs) })
  })

/** The error as JSON, if it is one that the type has declared and is small enough to keep. */
const declaredFailure = (run: ActiveRun, error: unknown): Effect.Effect<unknown> =>
  Effect.match(run.handler.definition.errorCodec?.encode(error) ?? Effect.undefined, {
    onSuccess: (json) => (Result.isSuccess(boundedJson(json)) ? json : undefined),
    onFailure: () => undefined,
  })

/** Decides what becomes of a run whose handler did not return. */
export const judge = (run: ActiveRun, cause: Cause.Cause<unknown>): Effect.Effect<Ending, never, Cronqueue> =>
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
        const seconds = run.timeoutMs! / 1000
        const message = `It did not finish within ${seconds} s. Raise the type's timeout, or split the work.`
        const words = inEnglishAnd(message, `Nem fejeződött be ${seconds} másodperc alatt.`)
        return failedAttempt(run, { class: "other", tag: "Timeout", ...words }, 0)
      }
      case undefined:
    }
    const error = Cause.squash(cause)
    if (error instanceof ChosenEnd) {
      const { waitMs, reason } = error.detail
      return Effect.succeed(run.end(error.outcome, reason === undefined ? undefined : reasonOf(reason), { waitMs }))
    }
    // Only failures have classes: a mapped error that became a defect is a defect.
    if (!Cause.hasFails(cause)) return failedAttempt(run, describeError(error, {}), retryAfterOf(error))
    return Effect.flatMap(declaredFailure(run, error), (failure) =>
      failedAttempt(run, describeError(error, options.errors ?? {}), retryAfterOf(error), failure),
    )
  }).pipe(
    // An error whose getters throw, or a retry Schedule that dies, must not keep the job running for ever.
    Effect.catchCause((defect) =>
      Effect.succeed(run.end("failed", { error: describeError(Cause.squash(defect), {}) })),
    ),
  )
