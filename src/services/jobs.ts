import type { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob } from "../domain/errors.ts"
import type { Enqueued, JobRequest } from "../domain/job-request.ts"
import { Cronqueue } from "./cronqueue.ts"
import { numbers } from "./database/values.ts"
import { insertJobs } from "./queue/insert.ts"
import { retryMatching } from "./queue/retry.ts"

export { getJob as get } from "./operations/job-detail.ts"
export { listJobs as list } from "./operations/job-list.ts"
export { whyJob as why } from "./operations/why.ts"
export { awaitJob as await } from "./queue/await.ts"
export { publishedTypes as types } from "./queue/job-types.ts"
export { deleteRuns } from "./queue/prune.ts"
export { cancelJobs as cancel } from "./queue/withdraw.ts"

/**
 * Enqueues jobs of any mix of types, all or nothing. A payload is checked against its type's Schema where this
 * instance knows the type. A type that no instance handles waits.
 */
export const enqueue: (
  requests: ReadonlyArray<JobRequest>,
) => Effect.Effect<ReadonlyArray<Enqueued>, InvalidJob | SqlError, Cronqueue> = insertJobs

/** Runs failed, cancelled, skipped or expired jobs again, under their old ids. Gives the ids that it could. */
export const retry = (ids: ReadonlyArray<number>): Effect.Effect<ReadonlyArray<number>, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) => retryMatching(sql`h.id = any(${numbers(ids)})`))
