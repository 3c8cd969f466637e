import { Duration, Effect, Result, Schema } from "effect"
import type { InvalidJob } from "../../../domain/errors.ts"
import { type JobRequest, WrittenPayload } from "../../../domain/job-request.ts"
import { Cronqueue } from "../../../services/cronqueue.ts"
import { publishedTypes } from "../../../services/queue/claim/job-types.ts"
import { suggest } from "../../../domain/suggest.ts"
import { InvalidRequest } from "../api/errors.ts"
import { NewJob } from "../api/jobs.ts"
import { describeIssues } from "../endpoint/issues.ts"
import { ListedJobs } from "../endpoint/listed-jobs.ts"

/** The types that this instance or any other has declared. */
export const knownTypes = Effect.gen(function* () {
  const { registry } = yield* Cronqueue
  return [...new Set([...(yield* publishedTypes), ...registry.types.keys()])].toSorted()
})

/** A mistyped name would wait for ever, so HTTP takes only the types that someone has declared. */
export const requireKnownTypes = Effect.fnUntraced(function* (jobs: ReadonlyArray<{ readonly type: string }>) {
  const { registry } = yield* Cronqueue
  if (jobs.every(({ type }) => registry.types.has(type))) return
  const known = yield* knownTypes
  const stranger = jobs.find(({ type }) => !known.includes(type))
  if (stranger === undefined) return
  const hint = known.length === 0 ? "Add a handler in cronqueue.yaml or with --app." : suggest(stranger.type, known)
  yield* new InvalidRequest({ message: `No instance or config file declares the job type "${stranger.type}". ${hint}` })
})

export const toRequest = ({ delaySeconds, maxWaitSeconds, ...job }: NewJob): JobRequest => ({
  ...job,
  payload: job.payload === undefined ? undefined : new WrittenPayload(job.payload),
  delay: delaySeconds === undefined ? undefined : Duration.seconds(delaySeconds),
  maxWait: maxWaitSeconds === undefined ? undefined : Duration.seconds(maxWaitSeconds),
  // Many clients keep ids as text, and a ref is never all digits.
  after: job.after?.map((parent) => (/^\d+$/.test(String(parent)) ? Number(parent) : parent)),
})

const decodeSlice = Schema.decodeUnknownEffect(Schema.toCodecJson(Schema.Array(NewJob)), { onExcessProperty: "error" })

/**
 * The jobs under `field` of an endpoint that has the `JobList` annotation. They are read a slice at a time, so that only
 * one slice is ever parsed in memory, and other requests are answered in between.
 */
export const readJobs = Effect.fnUntraced(function* (field: string, decodedAlready: ReadonlyArray<NewJob>) {
  const requests = decodedAlready.map(toRequest)
  for (const { offset, text } of yield* ListedJobs) {
    const json = yield* text
    const parsed = Result.try((): unknown => JSON.parse(json))
    if (Result.isFailure(parsed)) return yield* new InvalidRequest({ message: "body: Expected a valid JSON body" })
    const inBody = ([index, ...rest]: ReadonlyArray<string>) => [field, String(offset + Number(index)), ...rest]
    const jobs = yield* Effect.mapError(
      decodeSlice(parsed.success),
      (error) => new InvalidRequest({ message: describeIssues(error, inBody) }),
    )
    for (const job of jobs) requests.push(toRequest(job))
    yield* Effect.yieldNow
  }
  yield* requireKnownTypes(requests)
  return requests
})

/** Says which of many jobs was refused, counting from 1. */
export const asInvalidItem = ({ index, message }: InvalidJob) =>
  Effect.fail(new InvalidRequest({ message: index === undefined ? message : `Job ${index + 1}: ${message}` }))
