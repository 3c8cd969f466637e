import { inspect } from "node:util"
import { Cause, Duration, Option, Predicate } from "effect"
import { limits } from "./limits.ts"
import type { RunError } from "./outcome.ts"
import type { ErrorClass } from "./retry.ts"
import { cut, type Text } from "./text.ts"

const causeLength = 8000

const field = (value: unknown, name: string): unknown => (Predicate.hasProperty(value, name) ? value[name] : undefined)

const textField = (value: unknown, name: string): string | undefined => {
  const found = field(value, name)
  return typeof found === "string" && found !== "" ? found : undefined
}

const isErrorClass = (value: unknown): value is ErrorClass =>
  value === "permanent" || value === "transient" || value === "other"

const isText = (value: unknown): value is Text =>
  Predicate.isString(value) || (Predicate.isObject(value) && Object.values(value).every(Predicate.isString))

/** One line about any thrown value. A database error's own text is more use than its wrapper's. */
export const messageOf = (error: unknown): string => {
  const driverError = Predicate.isTagged(error, "SqlError") ? field(field(error, "reason"), "cause") : undefined
  return (
    textField(driverError, "message") ??
    textField(driverError, "code") ??
    textField(error, "message") ??
    textField(error, "_tag") ??
    textField(error, "name") ??
    (typeof error === "string" ? error : inspect(error, { depth: 1, breakLength: Infinity }))
  )
}

export const messageOfCause = (cause: Cause.Cause<unknown>): string => messageOf(Cause.squash(cause))

/** Stacks only: an error's other fields often hold a whole request, with its credentials. */
const technicalCause = (error: unknown): string => {
  const chain = new Set<unknown>()
  for (let link = error; link !== undefined && !chain.has(link) && chain.size < 8; link = field(link, "cause")) {
    chain.add(link)
  }
  return [...chain].map((link) => textField(link, "stack") ?? messageOf(link)).join("\nCaused by: ")
}

const databaseFailed = "Az adatbázis nem hajtott végre egy műveletet. Ha megismétlődik, szóljon az üzemeltetőnek."

/** What is stored of a handler's failure. Errors that the job type does not map are `other`. */
export const describeError = (error: unknown, classes: Readonly<Record<string, ErrorClass>>): RunError => {
  const tag = textField(error, "_tag")
  const stated = tag === "JobError" ? field(error, "class") : tag === undefined ? undefined : classes[tag]
  const message = cut(messageOf(error), limits.lineLength)
  const localized = tag === "SqlError" ? { en: message, hu: databaseFailed } : field(error, "localized")
  return {
    class: isErrorClass(stated) ? stated : "other",
    tag: cut((tag === "JobError" ? textField(error, "code") : undefined) ?? tag ?? "Defect", limits.nameLength),
    message,
    cause: cut(technicalCause(error), causeLength),
    localized: isText(localized) ? localized : undefined,
  }
}

const longestRetryAfter = Duration.toMillis("30 days")

/** The wait in milliseconds that an error asks for, or 0. */
export const retryAfterOf = (error: unknown): number =>
  Option.match(Duration.fromInput((field(error, "retryAfter") ?? 0) as Duration.Input), {
    onNone: () => 0,
    onSome: (wait) => Math.min(Duration.toMillis(wait), longestRetryAfter),
  })
