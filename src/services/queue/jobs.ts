import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob } from "../../domain/errors.ts"
import type { Enqueued, JobRequest } from "../../domain/job-request.ts"
import type { Cronqueue } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import { insertJobs } from "./enqueue/enqueue.ts"
import { retryJobs } from "./finish/retry.ts"

/**
 * Enqueues a job by its type's name. The payload is checked against the type's Schema where this instance knows the
 * type. A type that no instance handles waits.
 */
export const enqueue = (request: JobRequest): Effect.Effect<Enqueued, InvalidJob | SqlError, Cronqueue> =>
  Effect.map(insertJobs([request]), (enqueued) => enqueued[0]!)

/** `enqueue` for any mix of types, all or nothing. The results are in the order of the requests. */
export const enqueueMany: (
  requests: ReadonlyArray<JobRequest>,
) => Effect.Effect<ReadonlyArray<Enqueued>, InvalidJob | SqlError, Cronqueue> = insertJobs

/**
 * Runs failed, cancelled, skipped or expired jobs again, under their old ids. Gives the ids that it could.
 * The dependants that were skipped because of them come back too.
 */
export const retry = (ids: ReadonlyArray<number>): Effect.Effect<ReadonlyArray<number>, SqlError, Cronqueue> =>
  retryJobs(numbers(ids))
