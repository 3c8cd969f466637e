import { Result } from "effect"
import { JobError } from "../../domain/errors.ts"
import { parseForJavaScript } from "../../domain/job-request.ts"
import { parseExact } from "../../domain/json/exact.ts"
import { PayloadText } from "../../services/queue/claim/claimed-job.ts"
import type { ActiveRun } from "./active-run.ts"

/** A run's payload. Throws where a handler in JavaScript would get another number than the one that was enqueued. */
export const payloadOf = ({ job, handler }: ActiveRun): unknown => {
  const payload = job.takePayload()
  if (!(payload instanceof PayloadText)) return payload
  if (handler.definition.options.exactNumbers) return parseExact(payload.json)
  return Result.getOrThrowWith(
    parseForJavaScript(payload.json),
    (problem) => new JobError({ class: "permanent", code: "InvalidPayload", message: `The payload ${problem}` }),
  )
}
