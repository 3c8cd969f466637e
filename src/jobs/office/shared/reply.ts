import { ByteSize, Data, Duration, Effect, Predicate, Stream } from "effect"
import {
  FetchHttpClient,
  type Headers,
  type HttpClient,
  type HttpClientError,
  type HttpClientRequest,
} from "effect/http"

/** A whole HTTP reply, whatever its status. */
export interface Reply {
  readonly status: number
  readonly headers: Headers.Headers
  readonly body: Uint8Array
}

/** No whole reply came. It keeps nothing of the request, which may hold credentials. */
export class NoReply extends Data.TaggedError("NoReply")<{
  readonly service: string
  readonly timedOut: boolean
  readonly reason: string
}> {
  override get message() {
    return `${this.service} did not answer: ${this.reason}.`
  }
}

/** The reply was abandoned at the size limit. */
export class ReplyTooLarge extends Data.TaggedError("ReplyTooLarge")<{
  readonly service: string
  readonly maxBytes: number
}> {
  override get message() {
    return `${this.service} sent a reply of more than ${this.maxBytes} bytes, so it was not read.`
  }
}

/** The innermost system code, such as ECONNREFUSED. Messages are avoided: they can quote a signed address. */
const systemCode = (error: unknown): string | undefined =>
  (Predicate.hasProperty(error, "cause") ? systemCode(error.cause) : undefined) ??
  (Predicate.hasProperty(error, "code") && typeof error.code === "string" ? error.code : undefined)

/** Sends a request and reads its reply within a time and a size, counted after any content encoding is undone. */
export const readReply = (
  client: HttpClient.HttpClient,
  request: HttpClientRequest.HttpClientRequest,
  options: { readonly service: string; readonly maxBytes: number; readonly timeout: Duration.Input },
): Effect.Effect<Reply, NoReply | ReplyTooLarge> => {
  const { service, maxBytes, timeout } = options
  return client.execute(request).pipe(
    Effect.flatMap((response) =>
      response.stream.pipe(
        Stream.catchIf(
          (error) => error.reason._tag === "EmptyBodyError",
          () => Stream.empty,
        ),
        Stream.limitBytes<HttpClientError.HttpClientError | ReplyTooLarge, never>(ByteSize.bytes(maxBytes), () =>
          Stream.fail(new ReplyTooLarge({ service, maxBytes })),
        ),
        Stream.mkUint8Array,
        Effect.map((body) => ({ status: response.status, headers: response.headers, body })),
      ),
    ),
    // Following a redirect would hand the credentials in the body to another address.
    Effect.provideService(FetchHttpClient.RequestInit, { redirect: "manual" }),
    Effect.catchTag("HttpClientError", (error) => {
      const code = systemCode(error.reason)
      return new NoReply({ service, timedOut: false, reason: `the connection failed${code ? ` (${code})` : ""}` })
    }),
    Effect.timeoutOrElse({
      duration: timeout,
      orElse: () =>
        new NoReply({ service, timedOut: true, reason: `no reply within ${Duration.toSeconds(timeout)} s` }),
    }),
  )
}
