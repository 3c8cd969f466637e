import { Effect, Latch } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { JobDidNotSucceed, JobNotFound } from "../../../domain/errors.ts"
import type { JobDefinition } from "../../../domain/job-definition.ts"
import { type FinalOutcome, isFinal, type RunDetails } from "../../../domain/outcome.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { parsed } from "../../database/values.ts"

/** How a job ended. */
export interface JobEnd {
  readonly state: FinalOutcome
  readonly details: RunDetails
}

/** The decoded result of a job that has ended. */
export const resultOf = (
  type: JobDefinition,
  id: number,
  { state, details }: JobEnd,
): Effect.Effect<unknown, JobDidNotSucceed> => {
  const { resultCodec } = type
  const noResult = () => new JobDidNotSucceed({ id, state, details })
  if (state !== "succeeded" || details.resultCut) return Effect.fail(noResult())
  if (resultCodec === undefined) return Effect.succeed(details.result)
  return Effect.mapError(resultCodec.decode(details.result ?? null), noResult)
}

const longestPollMs = 1000

/** Waits until a job has ended: at once if it runs here, and by polling if it runs elsewhere. */
export const awaitJob = (id: number): Effect.Effect<JobEnd, JobNotFound | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql, bus } = yield* Cronqueue
    const ended = Latch.makeUnsafe()
    yield* bus.watch(["RunEnded"], (event) => event.id === id && ended.openUnsafe())
    for (let pollMs = 20; ; pollMs = Math.min(pollMs * 2, longestPollMs)) {
      ended.closeUnsafe()
      const job = parsed<{ state: string; details: RunDetails } | null>(
        yield* sql`
          select coalesce(
            (select '{"state":"unfinished"}' from cronqueue.job where id = ${id}),
            (select json_build_object('state', outcome, 'details', coalesce(details, '{}'))::text
              from cronqueue.history where id = ${id} order by run desc limit 1),
            'null')`.values,
      )
      if (job !== null && isFinal(job.state)) return { state: job.state, details: job.details }
      // A job that has left the queue has ended. If history has only earlier runs of it, its end was not kept.
      if (job?.state !== "unfinished") return yield* new JobNotFound({ id })
      yield* Effect.timeoutOption(ended.await, pollMs)
    }
  }).pipe(Effect.scoped)
