import { Duration, Option, Result } from "effect"
import { messageOf } from "../../domain/failure.ts"
import { defaultTimeoutMs, timeoutProblem } from "../../domain/policy-warnings.ts"

const inMs = (timeout: Duration.Input | undefined) =>
  Option.match(Duration.fromInput(timeout ?? defaultTimeoutMs), {
    onNone: () => defaultTimeoutMs,
    onSome: Duration.toMillis,
  })

/**
 * A run's timeout in milliseconds. One that is no duration, or a function of the payload that throws, gives the default.
 *
 * The engine warns of a bad fixed timeout as it starts. A function's fault shows only in a run, and `warn` is told of the first.
 */
export const timeoutOf = <Payload>(
  timeout: Duration.Input | ((payload: Payload) => Duration.Input) | undefined,
  warn: (problem: string) => void,
): ((payload: Payload) => number) => {
  if (typeof timeout !== "function") {
    const fixedMs = inMs(timeout)
    return () => fixedMs
  }
  let hasWarned = false
  return (payload) => {
    const given = Result.try(() => timeout(payload))
    const problem = Result.match(given, {
      onSuccess: timeoutProblem,
      onFailure: (error) => `threw an error, so ${defaultTimeoutMs / 1000} seconds are used: ${messageOf(error)}`,
    })
    if (problem !== undefined && !hasWarned) {
      hasWarned = true
      warn(problem)
    }
    return inMs(Result.getOrUndefined(given))
  }
}
