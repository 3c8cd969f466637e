import { ByteSize, Clock, Duration, Effect, Predicate, Result, Stream } from "effect"
import { Headers, HttpClient, HttpClientRequest, type HttpClientResponse } from "effect/http"
import { createHash } from "node:crypto"
import { unescape } from "node:querystring"
import { JobError } from "../../index.ts"
import { webhookHeaders } from "./signature.ts"

/** An address to call. */
export interface Address {
  readonly url: string
  readonly secret?: string | undefined
  readonly headers?: Readonly<Record<string, string>> | undefined
}

/** Names an address's breaker. Only its host is shown, because a path or a query may hold a secret. */
export const addressName = (url: string): string => {
  const { host, origin, pathname } = new URL(url)
  return `${host}#${createHash("sha256")
    .update(origin + pathname)
    .digest("hex")
    .slice(0, 6)}`
}

const longestRetryAfter = Duration.days(1)

const systemCode = (error: unknown): string | undefined =>
  (Predicate.hasProperty(error, "cause") ? systemCode(error.cause) : undefined) ??
  (Predicate.hasProperty(error, "code") && typeof error.code === "string" ? error.code : undefined)

const signedRequest = ({ url, secret, headers = {} }: Address, id: string, body: string | undefined) => {
  const target = new URL(url)
  const { username, password } = target
  Object.assign(target, { username: "", password: "" })
  const bare = HttpClientRequest.make(body === undefined ? "GET" : "POST")(target.href, {
    headers: { accept: "application/json", "user-agent": "cronqueue" },
  })
  return bare.pipe(
    (request) =>
      username === "" ? request : HttpClientRequest.basicAuth(request, unescape(username), unescape(password)),
    (request) => (body === undefined ? request : HttpClientRequest.bodyText(request, body, "application/json")),
    HttpClientRequest.setHeaders(headers),
    HttpClientRequest.setHeaders(webhookHeaders({ id, body: body ?? "", secret })),
  )
}

/** Once the status has come the call has had its effect, so a body that is too long or breaks off is not an error. */
const readBody = (response: HttpClientResponse.HttpClientResponse, maxBytes: number) =>
  Effect.suspend(() => {
    let whole = true
    const giveUp = (): Stream.Stream<Uint8Array> => {
      whole = false
      return Stream.empty
    }
    return response.stream.pipe(
      Stream.catch(giveUp),
      Stream.limitBytes(ByteSize.bytes(maxBytes), giveUp),
      Stream.decodeText(),
      Stream.mkString,
      Effect.map((text) => ({ text, whole })),
    )
  })

const refusal = (
  host: string,
  { status, headers }: HttpClientResponse.HttpClientResponse,
  text: string,
  now: number,
) => {
  const transient = status === 408 || status === 429 || status >= 500
  const retryAfter = Result.getOrUndefined(Headers.parseRetryAfter(headers["retry-after"] ?? ""))
  const excerpt = text.replaceAll(/\s+/g, " ").trim().slice(0, 300)
  const detail = status >= 300 && status < 400 ? "redirects are not followed, so configure the final address" : excerpt
  return new JobError({
    class: transient ? "transient" : "permanent",
    code: `Http${status}`,
    message: `${host} answered ${status}${detail === "" ? "." : `: ${detail}`}`,
    retryAfter: retryAfter && Duration.min(Headers.retryAfterDelay(retryAfter, now), longestRetryAfter),
  })
}

/** Sends a signed POST of `body`, or a GET without one, and gives the body of a 2xx reply. */
export const callAddress = Effect.fnUntraced(
  function* (address: Address, call: { readonly id: string; readonly body?: string; readonly maxBytes: number }) {
    const { host } = new URL(address.url)
    const response = yield* HttpClient.execute(signedRequest(address, call.id, call.body)).pipe(
      Effect.mapError((error) => {
        const message = `${host} did not answer (${systemCode(error.reason) ?? "the connection failed"}).`
        return new JobError({ class: "transient", code: "NoReply", message })
      }),
    )
    const succeeded = response.status >= 200 && response.status < 300
    const body = yield* readBody(response, succeeded ? call.maxBytes : 2 ** 16)
    return succeeded ? body : yield* refusal(host, response, body.text, yield* Clock.currentTimeMillis)
  },
  // The client's span would record the whole address.
  Effect.provideService(HttpClient.TracerDisabledWhen, () => true),
)
