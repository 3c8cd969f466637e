import { Effect, type Layer, Schedule } from "effect"
import type { JobPolicy } from "../domain/job-definition.ts"
import {
  type AttemptLimits,
  defaultAttempts,
  defaultBackoff,
  type FailedAttempt,
  type RetrySchedule,
  waitAfter,
  withLimits,
} from "../domain/retry.ts"
import { replaceable } from "./replaceable.ts"

const policy = replaceable("RetryPolicy", { schedule: defaultBackoff, attempts: defaultAttempts })

/** The retry policy of job types that bring none of their own. */
export const RetryPolicy = {
  layer: (options: {
    /** The waits. Default: exponential from 30 seconds, capped at 600. */
    readonly schedule?: RetrySchedule | undefined
    /** Attempts in all. Default: permanent 1, transient 3, other 2. */
    readonly attempts?: Partial<AttemptLimits> | undefined
    /** Varies each wait by up to a fifth, so that jobs that failed together do not return together. */
    readonly jitter?: boolean | undefined
  }): Layer.Layer<never> => {
    const schedule = options.schedule ?? defaultBackoff
    return policy.layer(() => ({
      schedule: options.jitter ? Schedule.jittered(schedule) : schedule,
      attempts: withLimits(defaultAttempts, options.attempts),
    }))
  },
}

const untilTheScheduleEnds: AttemptLimits = { permanent: 1, transient: Infinity, other: Infinity }

/** The wait in milliseconds before a job's next attempt, or undefined when it has had its last. */
export const retryWait = (type: JobPolicy, attempt: number, failure: FailedAttempt) =>
  Effect.flatMap(policy.current, ({ schedule, attempts }) =>
    waitAfter(
      attempt,
      failure,
      withLimits(type.retry === undefined ? attempts : untilTheScheduleEnds, type.attempts),
      type.retry ?? schedule,
    ),
  )
