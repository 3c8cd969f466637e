import { parseExact, stringifyExact } from "../../../src/domain/json/exact.ts"
import type { Localized } from "../i18n/catalog.ts"
import { type Query, queryString } from "../lib/address.ts"
import { credentials } from "./credentials.ts"
import type { Answer, Input, Route } from "./routes.ts"

/** The server answered with an error. */
export class ErrorReply extends Error {
  readonly status: number
  readonly localized: Localized | undefined
  constructor(status: number, message: string, localized?: Localized) {
    super(message)
    this.localized = localized
    this.status = status
  }
}

/** The server understood the request and said no. Asking again will not help. */
export class Refused extends ErrorReply {}

/** The server said that it, or its database, is in trouble. */
class ServerFault extends ErrorReply {}

/** The request got no answer, or only a part of one. */
export class NoAnswer extends Error {}

const unanswered = (cause: unknown) => Promise.reject(new NoAnswer("The server did not answer.", { cause }))

interface AnyInput {
  readonly params?: Readonly<Record<string, string | number>>
  readonly query?: Query
  readonly body?: unknown
}

async function failureOf(response: Response): Promise<Error> {
  // A proxy's error page is not JSON.
  const body: { message?: string; localized?: Localized } = await response.json().catch(() => ({}))
  const { message = `HTTP ${response.status}`, localized } = body
  return new (response.status < 500 ? Refused : ServerFault)(response.status, message, localized)
}

async function send(route: Route, input: unknown, signal?: AbortSignal, as = credentials.get()): Promise<Response> {
  const { params = {}, query = {}, body } = input as AnyInput
  const [method, template = ""] = route.split(" ")
  const path = template.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? ""))
  const isFile = body instanceof Uint8Array
  const response = await fetch(`api/v1${path}${queryString(query)}`, {
    method,
    signal,
    body: isFile ? body.slice() : body === undefined ? undefined : stringifyExact(body),
    headers: {
      ...(body !== undefined && { "content-type": isFile ? "application/octet-stream" : "application/json" }),
      ...(as.token && { authorization: `Bearer ${as.token}` }),
      ...(as.name && { "cronqueue-actor": encodeURIComponent(as.name) }),
    },
  }).catch(unanswered)
  if (!response.ok) throw await failureOf(response)
  return response
}

/** Calls the API that is mounted beside the page. */
export async function call<R extends Route>(
  route: R,
  input: Input<R>,
  signal?: AbortSignal,
  as = credentials.get(),
): Promise<Answer<R>> {
  const response = await send(route, input, signal, as)
  return response.status === 204
    ? (undefined as Answer<R>)
    : (parseExact(await response.text().catch(unanswered)) as Answer<R>)
}

/** An answer that is a file. */
export const fetchBlob = async <R extends Route>(route: R, input: Input<R>): Promise<Blob> =>
  (await send(route, input)).blob().catch(unanswered)

/** Saves an answer as a file. A plain link could not carry the token. */
export async function download<R extends Route>(route: R, input: Input<R>, fileName: string): Promise<void> {
  const href = URL.createObjectURL(await fetchBlob(route, input))
  Object.assign(document.createElement("a"), { href, download: fileName }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
