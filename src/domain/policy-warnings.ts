// Faults in a job type's options that the compiler catches, but plain JavaScript and values from the environment let
// through. Programs that have them ran on 0.1.0, so they are warned of, and not refused as those in setting-checks.ts are.
import { Duration, Formatter, Option, Predicate, Schedule } from "effect"
import type { JobDefinition } from "./job-definition.ts"
import { suggest } from "./suggest.ts"

export const defaultTimeoutMs = 600_000

const shown = (value: unknown) => Formatter.format(value)

/** What is wrong with a timeout and what follows from that, as the end of a sentence. */
export const timeoutProblem = (timeout: Duration.Input | undefined): string | undefined => {
  const duration = Duration.fromInput(timeout ?? defaultTimeoutMs)
  if (Option.exists(duration, Duration.isPositive)) return undefined
  const consequence = Option.isNone(duration)
    ? `${defaultTimeoutMs / 1000} seconds are used`
    : "a run that waits for anything times out"
  return `is ${shown(timeout)}, so ${consequence}. Give a duration above zero, such as "30 seconds".`
}

/** For an option that is an object with these fields. */
const fieldsProblem = (given: unknown, fields: ReadonlyArray<string>, example: string): string | undefined => {
  if (given === undefined || given === null) return undefined
  if (!Predicate.isObject(given)) return `is ${shown(given)}, which is ignored. Give ${example}.`
  const stranger = Object.keys(given).find((field) => !fields.includes(field))
  return stranger && `has "${stranger}", which is ignored. ${suggest(stranger, fields)}`
}

/** A sentence for each option that will not do what it seems to say. */
export const policyWarnings = ({ name, options }: JobDefinition): ReadonlyArray<string> => {
  const { attempts, concurrency, rate, dependency, retry } = options
  const { timeout } = options as { readonly timeout?: Duration.Input | (() => unknown) }
  const problems = {
    timeout: typeof timeout === "function" ? undefined : timeoutProblem(timeout),
    attempts: fieldsProblem(attempts, ["permanent", "transient", "other"], "limits by class, such as { other: 3 }"),
    concurrency:
      typeof concurrency === "number"
        ? undefined
        : fieldsProblem(concurrency, ["total", "perTenant", "perKey", "perInstance"], "a number"),
    rate:
      rate && rate.limit === undefined
        ? 'has no limit, so its jobs cannot start. Give one, as in { limit: 10, per: "1 second" }.'
        : undefined,
    dependency:
      typeof dependency === "string"
        ? undefined
        : fieldsProblem(dependency, ["name", "failures", "probeEvery"], "its name"),
    retry:
      !retry || Schedule.isSchedule(retry)
        ? undefined
        : `is ${shown(retry)}. Give a Schedule, such as Schedule.spaced("30 seconds").`,
  }
  return Object.entries(problems).flatMap(([option, problem]) =>
    problem === undefined ? [] : [`The ${option} of the job type "${name}" ${problem}`],
  )
}
