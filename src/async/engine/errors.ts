import { Predicate } from "effect"
import { isSqlError } from "effect/sql/SqlError"
import { JobDidNotSucceed } from "../../domain/errors.ts"
import { messageOf } from "../../domain/failure.ts"
import { QueueError } from "../face/errors.ts"
import { Misfit } from "./validation.ts"

/** The engine's tagged errors become plain ones. A `JobError` keeps its class, and what the user's code threw stays as it is. */
const plainError = (error: unknown): unknown => {
  if (typeof error === "string") return new Error(error)
  if (!Predicate.hasProperty(error, "_tag") || error._tag === "JobError") return error
  const [code, message] = [String(error._tag), messageOf(error)]
  if (isSqlError(error)) return new QueueError(code, message, { cause: error.reason.cause })
  if (error instanceof JobDidNotSucceed) {
    const tag = error.details.error?.tag
    return new QueueError(code, message, { outcome: { state: error.state, code: tag === "Defect" ? undefined : tag } })
  }
  const cause = Predicate.hasProperty(error, "cause") ? error.cause : undefined
  return new QueueError(code, message, { issues: cause instanceof Misfit ? cause.issues : undefined })
}

/** Made after an `await`, the plain error has the caller's own stack. */
export const withPlainErrors = async <A>(promise: Promise<A>): Promise<A> => {
  try {
    return await promise
  } catch (error) {
    throw plainError(error)
  }
}
