import { Cause, Predicate, Schema, SchemaIssue } from "effect"
import { isSqlError } from "effect/sql/SqlError"
import { sqlStateOf } from "../../services/database/errors.ts"
import { explainFailure } from "../../services/database/explain.ts"
import { printable } from "./kit/output.ts"

export const oneLine = (text: string) => text.replaceAll(/\s*\n\s*/g, " ").trim()

/** The API's client checks a request before it sends it. The field at fault is named as its flag or argument is. */
const refusedValue = ({ issue }: Schema.SchemaError): string => {
  const [{ path = [], message } = { message: "" }] = SchemaIssue.makeFormatterStandardSchemaV1()(issue).issues
  const field = path.findLast(Predicate.isString) ?? "value"
  return `Invalid ${field}. ${oneLine(message).replace(/\.?$/, ".")}`
}

const messageOf = (error: unknown): string => {
  if (Schema.isSchemaError(error)) return refusedValue(error)
  if (isSqlError(error) && sqlStateOf(error) !== undefined) return oneLine(explainFailure(error))
  if (!Predicate.hasProperty(error, "message")) return String(error)
  const message = String(error.message) || (Predicate.hasProperty(error, "_tag") ? String(error._tag) : "It failed.")
  if (Predicate.isTagged(error, "ConfigError")) return oneLine(message)
  if (!Predicate.isTagged(error, "SqlError") && !Predicate.isTagged(error, "HttpClientError")) return message
  // These two say only which operation failed. The reason is at the end of their chain.
  let root: unknown = error
  while (Predicate.hasProperty(root, "cause") && root.cause instanceof Error) root = root.cause
  const subject = Predicate.isTagged(error, "SqlError") ? "The database" : "The process that holds the data folder"
  return `${subject} did not complete the request: ${oneLine(root instanceof Error ? root.message : message)}`
}

/** Why a command failed. The stack is added only where `CRONQUEUE_DEBUG` is set. */
export const failureMessage = (cause: Cause.Cause<unknown>): string =>
  process.env["CRONQUEUE_DEBUG"] ? Cause.pretty(cause) : messageOf(Cause.squash(cause))

export const complain = (message: string): void => {
  process.stderr.write(`cronqueue: ${printable(message)}\n`)
}
