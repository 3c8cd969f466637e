import { Duration, Option } from "effect"
import { InvalidSetting } from "./errors.ts"
import { concurrencyOf, failureTypeOf, type JobDefinition } from "./job-definition.ts"
import { nameProblem, priorityProblem } from "./job-request.ts"
import { suggest } from "./suggest.ts"

export const countProblem = (count: number | undefined): string | undefined =>
  count === undefined || (Number.isInteger(count) && count >= 1 && count < 2 ** 31)
    ? undefined
    : `must be a whole number of 1 or more, not ${count}.`

export const durationProblem = (duration: Duration.Input | undefined): string | undefined =>
  duration === undefined || Option.exists(Duration.fromInput(duration), (parsed) => Duration.toMillis(parsed) > 0)
    ? undefined
    : `must be a duration above zero, such as "30 seconds".`

const keepProblem = (duration: Duration.Input | undefined): string | undefined =>
  duration === undefined ||
  (!Number.isNaN(duration) && Option.exists(Duration.fromInput(duration), (parsed) => Duration.toMillis(parsed) >= 0))
    ? undefined
    : `must be 0 or a duration, such as "1 hour".`

/** The first of the named settings that has a problem. */
export const firstInvalid = (
  problems: Readonly<Record<string, string | undefined>>,
  owner: string,
): InvalidSetting | undefined => {
  for (const [setting, problem] of Object.entries(problems)) {
    if (problem !== undefined) return new InvalidSetting({ setting: `The ${setting} of ${owner}`, problem })
  }
  return undefined
}

const mostJobsInCall = 10_000
/** Jobs that wait for a call belong to their worker, and no other can run them. */
const longestCallWait = Duration.minutes(10)

export const checkCallSize = (name: string, size: number, wait: Duration.Input): InvalidSetting | undefined =>
  firstInvalid(
    {
      size:
        countProblem(size) ?? (size > mostJobsInCall ? `must be at most ${mostJobsInCall}, not ${size}.` : undefined),
      wait:
        keepProblem(wait) ??
        (Duration.toMillis(wait) > Duration.toMillis(longestCallWait)
          ? "must be at most 10 minutes. To gather for longer, give the jobs one `runAt`."
          : undefined),
    },
    `the handler of "${name}"`,
  )

/** With a field that no payload has, all jobs would count under one key. */
const limitKeyProblem = ({ options, payloadCodec }: JobDefinition): string | undefined => {
  const { limitKey } = options
  if (limitKey === undefined) {
    const needsKey = concurrencyOf(options).perKey !== undefined || options.rate?.by === "key"
    return needsKey ? "must name the payload field to count by." : undefined
  }
  const fields = payloadCodec?.fields()
  if (fields === undefined || fields.includes(limitKey)) return undefined
  return `is "${limitKey}", and its payload has no such field. ${suggest(limitKey, [...new Set(fields)])}`
}

export const checkPolicy = (definition: JobDefinition): InvalidSetting | undefined => {
  const { name, options: policy } = definition
  const concurrency = concurrencyOf(policy)
  const dependency = typeof policy.dependency === "object" ? policy.dependency : undefined
  return firstInvalid(
    {
      name: nameProblem(name),
      priority: priorityProblem(policy.priority),
      attempts: Object.values(policy.attempts ?? {})
        .map((count) => (count === Infinity ? undefined : countProblem(count)))
        .find(Boolean),
      concurrency: [concurrency.total, concurrency.perTenant, concurrency.perKey, concurrency.perInstance]
        .map(countProblem)
        .find(Boolean),
      limitKey: limitKeyProblem(definition),
      onFailure: nameProblem(failureTypeOf(policy)),
      keepSuccesses: keepProblem(policy.keepSuccesses),
      "rate.limit": countProblem(policy.rate?.limit),
      "rate.per": policy.rate ? durationProblem(policy.rate.per ?? 0) : undefined,
      "dependency.failures": countProblem(dependency?.failures),
      "dependency.probeEvery": durationProblem(dependency?.probeEvery),
    },
    `the job type "${name}"`,
  )
}
