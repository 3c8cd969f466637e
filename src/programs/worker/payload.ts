import { Result } from "effect"
import { JobError } from "../../domain/errors.ts"
import { parseForJavaScript } from "../../domain/job-request.ts"
import { parseExact } from "../../domain/json/exact.ts"
import type { ActiveRun } from "./active-run.ts"

/** A run's payload. Throws where a handler in JavaScript would get another number than the one that was enqueued. */
export const payloadOf = ({ job: { payload, payloadText }, handler }: ActiveRun): unknown => {
  if (payloadText === undefined) return payload
  if (handler.definition.options.exactNumbers) return parseExact(payloadText)
  return Result.getOrThrowWith(
    parseForJavaScript(payloadText),
    (problem) => new JobError({ class: "permanent", code: "InvalidPayload", message: `The payload ${problem}` }),
  )
}
