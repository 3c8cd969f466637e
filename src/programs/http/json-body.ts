import { Context, Effect, Result, Semaphore } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import type { HttpApiEndpoint } from "effect/http-api"
import { messageOf } from "../../domain/failure.ts"
import { type Growth, markNumbers, unmarkNumbers, writtenMarkKey } from "../../domain/json/exact.ts"
import { outlineJson, sliceText, textAroundList } from "../../domain/json-outline.ts"
import { limits } from "../../domain/limits.ts"
import { InvalidRequest, TooLarge } from "./api/errors.ts"
import { BodyLimit, ExactPayloads, JobList } from "./api/group.ts"
import { ListedJobs } from "./endpoint/listed-jobs.ts"
import { restoreVerbatim, writtenVerbatimKey } from "./endpoint/verbatim-json.ts"

type Endpoint = Pick<HttpApiEndpoint.Top, "annotations" | "payload">

const json = "application/json"
const isJson = (contentType = json) => contentType.split(";")[0]?.trim().toLowerCase() === json

/**
 * Lets only a few large bodies into memory at once. The others wait, and small ones never do.
 *
 * Parsed, a body takes many times its size, so a few that are each within their limit could fill the heap together.
 */
export const makeBodyTurns = () => {
  const [reading, largest, large] = [Semaphore.makeUnsafe(4), Semaphore.makeUnsafe(1), Semaphore.makeUnsafe(3)]
  const usual = BodyLimit.defaultValue()
  const inTurn =
    (semaphore: Semaphore.Semaphore | undefined) =>
    <A, E, R>(work: Effect.Effect<A, E, R>) =>
      semaphore?.withPermit(work) ?? work
  return {
    toRead: (bytes: number) => inTurn(bytes > usual ? reading : undefined),
    toParse: (bytes: number) => inTurn(bytes > usual ? largest : bytes > 256 * 1024 ? large : undefined),
  }
}

/** A number that JavaScript would alter is marked in a payload that is passed on. Elsewhere, one that is too long is refused. */
const withMarkedPayloads = (text: string, exactPayloads: boolean, growth?: Growth) =>
  Effect.try({
    try: () => markNumbers(text, { isExact: (key) => exactPayloads && key === "payload", tooLong: "refuse", growth }),
    catch: (error) => new InvalidRequest({ message: `The body ${messageOf(error)}` }),
  })

/** Checks a JSON body against the limits before anything parses it, and then runs the endpoint. */
export const withCheckedBody = Effect.fnUntraced(function* <A, E, R>(
  handle: Effect.Effect<A, E, R>,
  endpoint: Endpoint,
  turns: ReturnType<typeof makeBodyTurns>,
) {
  const request = yield* HttpServerRequest.HttpServerRequest
  if (!endpoint.payload.has(json) || !isJson(request.headers["content-type"])) return yield* handle
  const bytes = new Uint8Array(yield* Effect.orDie(request.arrayBuffer))
  const key = Context.get(endpoint.annotations, JobList)
  const outline = outlineJson(bytes, key === undefined ? key : { key, mostItems: limits.jobsInOneCall, items: "jobs" })
  if (Result.isFailure(outline)) {
    const { limit, message } = outline.failure
    return yield* new (limit === "depth" ? InvalidRequest : TooLarge)({ message: `The body ${message}` })
  }
  const exact = Context.get(endpoint.annotations, ExactPayloads)
  const growth = { characters: 0 }
  const slices = outline.success.slices.map((slice) => ({
    offset: slice.offset,
    text: Effect.suspend(() => withMarkedPayloads(sliceText(bytes, slice), exact, growth)),
  }))
  return yield* Effect.suspend(() => withMarkedPayloads(textAroundList(bytes, outline.success), exact)).pipe(
    Effect.flatMap((text) => {
      const rewritten: typeof request = Object.create(request, { text: { value: Effect.succeed(text) } })
      return Effect.provideService(handle, HttpServerRequest.HttpServerRequest, rewritten)
    }),
    Effect.provideService(ListedJobs, slices),
    turns.toParse(bytes.length),
  )
})

/** Writes the numbers of a JSON reply's payloads as they were given. */
export const withExactNumbers = (response: HttpServerResponse.HttpServerResponse) => {
  const { body } = response
  if (body._tag !== "Uint8Array" || !isJson(body.contentType)) return response
  const bytes = Buffer.from(body.body.buffer, body.body.byteOffset, body.body.byteLength)
  if (!bytes.includes(writtenMarkKey) && !bytes.includes(writtenVerbatimKey)) return response
  return HttpServerResponse.text(restoreVerbatim(unmarkNumbers(bytes.toString())), {
    status: response.status,
    contentType: json,
  })
}
