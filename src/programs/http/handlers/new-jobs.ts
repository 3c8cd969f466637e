import { Duration, Effect } from "effect"
import type { InvalidJob } from "../../../domain/errors.ts"
import type { JobRequest } from "../../../domain/job-request.ts"
import { Cronqueue } from "../../../services/cronqueue.ts"
import { publishedTypes } from "../../../services/queue/claim/job-types.ts"
import { suggest } from "../../../domain/suggest.ts"
import { InvalidRequest } from "../api/errors.ts"
import type { NewJob } from "../api/jobs.ts"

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

export const toRequest = ({ delaySeconds, ...job }: NewJob): JobRequest => ({
  ...job,
  delay: delaySeconds === undefined ? undefined : Duration.seconds(delaySeconds),
})

/** Says which of many jobs was refused, counting from 1. */
export const asInvalidItem = ({ index, message }: InvalidJob) =>
  Effect.fail(new InvalidRequest({ message: index === undefined ? message : `Job ${index + 1}: ${message}` }))
