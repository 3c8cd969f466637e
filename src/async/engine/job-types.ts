import { Effect, Schedule } from "effect"
import type { JobDefinition, JobPolicy } from "../../domain/job-definition.ts"
import type { JobRequest as EngineRequest } from "../../domain/job-request.ts"
import { type AttemptLimits, defaultAttempts, type RetrySchedule, withLimits } from "../../domain/retry.ts"
import { type JobType, typeOf } from "../../services/queue/job.ts"
import type { JobOptions } from "../face/job.ts"
import type { Definition, JobRequest, Retries } from "../face/options.ts"
import { codecOf } from "./validation.ts"

export const attemptsOf = ({ attempts }: Retries): AttemptLimits =>
  withLimits(defaultAttempts, typeof attempts === "number" ? { transient: attempts, other: attempts } : attempts)

export const backoffOf = ({ backoff }: Retries): RetrySchedule | undefined =>
  backoff && Schedule.modifyDelay(Schedule.forever, ({ attempt }) => Effect.sync(() => backoff(attempt)))

export const policyOf = ({ options }: Definition): JobPolicy => {
  const { payload: _payload, result: _result, onFailure, ...policy }: JobOptions = options
  return {
    ...policy,
    attempts: attemptsOf(policy),
    retry: backoffOf(policy),
    onFailure: typeof onFailure === "object" ? onFailure.type : onFailure,
  }
}

const made = new WeakMap<Definition, JobType>()

/** The engine's own job type for a job or a workflow. */
export const engineTypeOf = (job: Definition): JobType => {
  const known = made.get(job)
  if (known !== undefined) return known
  if (typeof job?.type !== "string") {
    throw new TypeError("Expected what job() or workflow() of cronqueue/async has returned, and not a name.")
  }
  const { payload, result, timeout }: JobOptions = job.options
  const definition: JobDefinition = {
    name: job.type,
    options: policyOf(job),
    payloadCodec: codecOf(payload),
    resultCodec: codecOf(result),
  }
  const type: JobType = typeOf(definition, timeout)
  made.set(job, type)
  return type
}

export const engineRequestOf = ({ job, payload, options }: JobRequest): EngineRequest =>
  engineTypeOf(job).request(payload, options)
