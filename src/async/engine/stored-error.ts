import { Predicate, Schema } from "effect"
import { describeError, retryAfterOf } from "../../domain/failure.ts"
import { limits } from "../../domain/limits.ts"
import { cut } from "../../domain/text.ts"
import { StepError } from "../face/errors.ts"

/** What is kept of an error that a step or a workflow has thrown. Its other fields often hold credentials. */
export const StoredError = Schema.Struct({
  name: Schema.String,
  message: Schema.String,
  code: Schema.optionalKey(Schema.String),
  stack: Schema.String,
  class: Schema.Literals(["permanent", "transient", "other"]),
  retryAfterMs: Schema.Finite,
})
export type StoredError = typeof StoredError.Type

/** A workflow that lets a step's error through fails with the very same one, by which a retry knows what to run again. */
const origins = new WeakMap<object, StoredError>()

const textOf = (error: unknown, name: string) =>
  Predicate.hasProperty(error, name) && typeof error[name] === "string"
    ? cut(error[name], limits.nameLength)
    : undefined

export const storedErrorOf = (error: unknown): StoredError => {
  const origin = error instanceof StepError ? origins.get(error) : undefined
  if (origin !== undefined) return origin
  const described = describeError(error, {})
  const code = textOf(error, "code")
  return {
    name: textOf(error, "name") ?? "Error",
    message: described.message,
    ...(code !== undefined && { code }),
    stack: described.cause ?? "",
    class: described.class,
    retryAfterMs: retryAfterOf(error),
  }
}

export const isStoredError = Schema.is(StoredError)

export const stepErrorOf = (step: string, failure: unknown): StepError => {
  const stored = isStoredError(failure) ? failure : storedErrorOf(failure)
  const error = new StepError(step, stored)
  origins.set(error, stored)
  return error
}
