import { Effect, Latch, Option } from "effect"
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

/** How a job has ended, or undefined while it is unfinished. With `expected`, a job of another type is not found. */
export const endOf = Effect.fnUntraced(function* (id: number, expected?: string) {
  const { sql } = yield* Cronqueue
  if (!Number.isSafeInteger(id)) return yield* new JobNotFound({ id })
  const job = parsed<{ type: string; state: string; details: RunDetails } | null>(
    yield* sql`
      select coalesce(
        (select json_build_object('type', type, 'state', 'unfinished')::text from cronqueue.job where id = ${id}),
        (select json_build_object('type', type, 'state', outcome, 'details', coalesce(details, '{}'))::text
          from cronqueue.history where id = ${id} order by run desc limit 1),
        'null')`.values,
  )
  if (job === null) return yield* new JobNotFound({ id })
  if (expected !== undefined && job.type !== expected) {
    return yield* new JobNotFound({ id, types: { expected, found: job.type } })
  }
  if (isFinal(job.state)) return { state: job.state, details: job.details } satisfies JobEnd
  // A job that has left the queue has ended. If history has only earlier runs of it, its end was not kept.
  return job.state === "unfinished" ? undefined : yield* new JobNotFound({ id })
})

const awaitEnd = (id: number, expected?: string): Effect.Effect<JobEnd, JobNotFound | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { bus } = yield* Cronqueue
    const ended = Latch.makeUnsafe()
    yield* bus.watch(["RunEnded"], (event) => event.id === id && ended.openUnsafe())
    for (let pollMs = 20; ; pollMs = Math.min(pollMs * 2, longestPollMs)) {
      ended.closeUnsafe()
      const end = yield* endOf(id, expected)
      if (end !== undefined) return end
      yield* Effect.timeoutOption(ended.await, pollMs)
    }
  }).pipe(Effect.scoped)

/** Waits until a job has ended: at once if it runs here, and by polling if it runs elsewhere. */
export const awaitJob = (id: number): Effect.Effect<JobEnd, JobNotFound | SqlError, Cronqueue> => awaitEnd(id)

/** Waits for a job of this type. Gives its result, or fails with its own error where the type has a Schema for that. */
export const awaitResult = Effect.fnUntraced(function* (type: JobDefinition, id: number) {
  const end = yield* awaitEnd(id, type.name)
  const { failure } = end.details
  if (failure !== undefined && type.errorCodec !== undefined) {
    const decoded = yield* Effect.option(type.errorCodec.decode(failure))
    if (Option.isSome(decoded)) return yield* Effect.fail(decoded.value)
  }
  return yield* resultOf(type, id, end)
})
