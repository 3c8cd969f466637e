import { Cause, Exit, Result } from "effect"
import { messageOf } from "../../domain/failure.ts"
import { nestsTooDeep, tooDeep } from "../../domain/job-request.ts"
import { limits } from "../../domain/limits.ts"
import { cut } from "../../domain/text.ts"
import { workflowLimits } from "../../domain/workflows.ts"

type StoredReason =
  | { readonly _tag: "Fail"; readonly error: unknown }
  | { readonly _tag: "Die"; readonly defect: unknown }
  | { readonly _tag: "Interrupt" }

/** How a step or an execution ended, as it is stored. The form is our own, so that no release of Effect changes it. */
type StoredExit = { readonly value: unknown } | { readonly failure: ReadonlyArray<StoredReason> }

/** An exit whose value, errors and defects are already JSON. */
export type JsonExit = Exit.Exit<unknown, unknown>

const storedReason = (reason: Cause.Reason<unknown>): StoredReason => {
  if (reason._tag === "Fail") return { _tag: "Fail", error: reason.error }
  return reason._tag === "Die" ? { _tag: "Die", defect: reason.defect } : { _tag: "Interrupt" }
}

const revivedReason = (reason: StoredReason): Cause.Reason<unknown> => {
  if (reason._tag === "Fail") return Cause.makeFailReason(reason.error)
  return reason._tag === "Die" ? Cause.makeDieReason(reason.defect) : Cause.makeInterruptReason()
}

/** The text to store, or what is wrong with the value. */
export const writeExit = (exit: JsonExit): Result.Result<string, string> => {
  const stored: StoredExit = Exit.isSuccess(exit)
    ? { value: exit.value ?? null }
    : { failure: exit.cause.reasons.map(storedReason) }
  if (nestsTooDeep(stored, limits.payloadDepth + 1)) return Result.fail(tooDeep)
  const text = JSON.stringify(stored)
  const bytes = Buffer.byteLength(text)
  if (bytes <= workflowLimits.valueBytes) return Result.succeed(text)
  return Result.fail(
    `is ${bytes} bytes and the limit is ${workflowLimits.valueBytes}. Store the data elsewhere and pass its id.`,
  )
}

export const readExit = (text: string): JsonExit => {
  const stored: StoredExit = JSON.parse(text)
  return "failure" in stored
    ? Exit.failCause(Cause.fromReasons(stored.failure.map(revivedReason)))
    : Exit.succeed(stored.value)
}

/** One line about a failure. Many tagged errors have fields and no message, so those are shown whole. */
export const failureText = (cause: Cause.Cause<unknown>): string => {
  if (Cause.hasInterruptsOnly(cause)) return "It was cancelled."
  const error = Cause.squash(cause)
  if (typeof error !== "object" || error === null || "message" in error) return cut(messageOf(error), limits.lineLength)
  const { _tag, ...fields } = error as { readonly _tag?: unknown }
  const parts = [typeof _tag === "string" ? _tag : "", Object.keys(fields).length > 0 ? JSON.stringify(fields) : ""]
  return cut(parts.join(" ").trim(), limits.lineLength)
}
