import { promisify } from "node:util"
import { gunzip } from "node:zlib"
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import { Clock, Context, Duration, Effect, Layer, Predicate, Redacted, Result, String } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { readReply, type Reply } from "../../shared/reply.ts"
import { child, children, parseXml, textAt, type XmlNode } from "../../shared/xml.ts"
import { type InvoiceHeader, readInvoiceHeader } from "./digest.ts"
import {
  errorOfCode,
  InvoiceNotAtNav,
  InvoiceReportedTwice,
  InvoiceUnreadable,
  type NavError,
  NavRequestRefused,
  NavUnavailable,
  NavUnexpectedReply,
} from "./errors.ts"
import type { NavCredentials } from "./protocol.ts"
import {
  digestOperation,
  type DigestQuery,
  invoiceOperation,
  type InvoiceQuery,
  type Operation,
  signedRequest,
} from "./requests.ts"
import { NavSettings } from "./settings.ts"
import { asIndex, isTrue } from "./xml-values.ts"

/** `NavClient.invoiceXml` gives only bytes, and apps can replace it, so the hash that comes with them is kept here. */
const electronicHashes = new WeakMap<Uint8Array, string>()

/** The hash of the electronic invoice, in lower-case hex, where NAV gave one beside this answer of `invoiceXml`. */
export const electronicHashOf = (xml: Uint8Array): string | undefined => electronicHashes.get(xml)

/** One page of NAV's digest. */
export interface DigestPage {
  readonly headers: ReadonlyArray<InvoiceHeader>
  /** Rows that name no invoice. */
  readonly unreadable: number
  /** How many pages the query has: 0 where nothing matches. */
  readonly pages: number
}

const megabyte = 1024 * 1024
// NAV's own cap on an unpacked invoice. Base64 adds a third to it.
const maxInvoiceBytes = 15 * megabyte
const maxReplyBytes = { QueryInvoiceDigest: 2 * megabyte, QueryInvoiceData: 22 * megabyte }

const retryAfterOf = (reply: Reply) => {
  const seconds = asIndex(reply.headers["retry-after"] ?? null)
  return seconds === null ? undefined : Duration.seconds(Math.min(seconds, 3600))
}

/** NAV's message, without any secret that it quotes from the request. */
const detailOf = (result: XmlNode | undefined, user: NavCredentials) =>
  textAt(result, "message")?.replaceAll(Redacted.value(user.passwordHash), "…").slice(0, 300) ?? null

const unpack = (number: string, packed: Uint8Array) =>
  Effect.tryPromise({
    try: () => promisify(gunzip)(packed, { maxOutputLength: maxInvoiceBytes }),
    catch: (error) =>
      new InvoiceUnreadable({
        number,
        reason:
          Predicate.hasProperty(error, "code") && error.code === "ERR_BUFFER_TOO_LARGE"
            ? `it unpacks to more than ${maxInvoiceBytes / megabyte} MB`
            : "its compressed data is damaged",
      }),
  })

const make = Effect.gen(function* () {
  const settings = yield* NavSettings
  const http = (yield* HttpClient.HttpClient).pipe(
    // Trace headers are for our own services, not for NAV.
    HttpClient.transformResponse(Effect.provideService(HttpClient.TracerPropagationEnabled, false)),
  )
  const baseUrl = settings.baseUrl.replace(/\/+$/, "")

  const send = Effect.fnUntraced(
    function* (operation: Operation, user: NavCredentials) {
      const body = signedRequest(operation, user, settings, new Date(yield* Clock.currentTimeMillis))
      const request = HttpClientRequest.post(`${baseUrl}/${String.uncapitalize(operation.name)}`).pipe(
        HttpClientRequest.accept("application/xml"),
        HttpClientRequest.bodyText(body, "application/xml"),
      )
      const limits = { service: "NAV", maxBytes: maxReplyBytes[operation.name], timeout: settings.timeout }
      return yield* readReply(http, request, limits)
    },
    Effect.catchTags({
      NoReply: ({ reason, timedOut }) => new NavUnavailable({ reason, timedOut }),
      ReplyTooLarge: ({ maxBytes }) => new NavUnexpectedReply({ reason: `larger than ${maxBytes / megabyte} MB` }),
    }),
  )

  /** The root of a successful reply. `ownError` may claim an error code that concerns this operation alone. */
  const call = Effect.fnUntraced(function* <E = never>(
    operation: Operation,
    user: NavCredentials,
    ownError?: (code: string) => E | undefined,
  ) {
    const reply = yield* send(operation, user)
    const parsed = yield* Effect.result(parseXml(reply.body))
    const root = Result.getOrUndefined(parsed)
    // A GeneralExceptionResponse has the result's fields directly under its root.
    const result = child(root, "result") ?? root
    const code = textAt(result, "errorCode")?.slice(0, 50)
    if (code !== undefined) {
      const refusal = { code, detail: detailOf(result, user) }
      return yield* Effect.fail(ownError?.(code) ?? errorOfCode(refusal, retryAfterOf(reply)))
    }
    const status = `HTTP ${reply.status}`
    if (reply.status === 429 || reply.status >= 500) {
      return yield* new NavUnavailable({
        reason: status,
        timedOut: reply.status === 504,
        retryAfter: retryAfterOf(reply),
      })
    }
    if (reply.status === 404) return yield* new NavRequestRefused({ code: status, detail: null })
    if (reply.status !== 200) return yield* new NavUnexpectedReply({ reason: `${status} with no error code` })
    if (Result.isFailure(parsed)) return yield* new NavUnexpectedReply({ reason: parsed.failure.reason })
    if (parsed.success.name !== `${operation.name}Response` || textAt(result, "funcCode") !== "OK") {
      return yield* new NavUnexpectedReply({ reason: `not a successful ${operation.name}Response` })
    }
    return parsed.success
  })

  return NavClient.of({
    digestPage: Effect.fnUntraced(function* (user, query) {
      const result = child(yield* call(digestOperation(query), user), "invoiceDigestResult")
      const pages = asIndex(textAt(result, "availablePage"))
      if (pages === null || (pages >= query.page && asIndex(textAt(result, "currentPage")) !== query.page)) {
        return yield* new NavUnexpectedReply({ reason: `not page ${query.page} of the digest` })
      }
      const rows = children(result, "invoiceDigest")
      const headers = rows.map(readInvoiceHeader).filter((header) => header !== undefined)
      return { headers, unreadable: rows.length - headers.length, pages }
    }),

    invoiceXml: Effect.fnUntraced(function* (user, query) {
      const { number } = query
      const root = yield* call(invoiceOperation(query), user, (code) =>
        code === "MULTIPLE_QUERY_RESULT_FOUND" ? new InvoiceReportedTwice({ number }) : undefined,
      )
      const result = child(root, "invoiceDataResult")
      if (result === undefined) return yield* new InvoiceNotAtNav({ number })
      const data = Buffer.from(textAt(result, "invoiceData") ?? "", "base64")
      const xml = isTrue(textAt(result, "compressedContentIndicator")) ? yield* unpack(number, data) : data
      const hash = textAt(result, "electronicInvoiceHash") ?? ""
      if (/^[\da-f]{1,512}$/i.test(hash)) electronicHashes.set(xml, hash.toLowerCase())
      return xml
    }),
  })
})

// `fetch` costs a download noticeably more processor time and memory. An idle connection is dropped before NAV would.
const nodeHttp = Layer.provide(
  NodeHttpClient.layerNodeHttpNoAgent,
  NodeHttpClient.layerAgentOptions({ keepAlive: true, timeout: 4000 }),
)

/** NAV Online Számla 3.0. Each method makes one request; the jobs keep to the rate. */
export class NavClient extends Context.Service<
  NavClient,
  {
    readonly digestPage: (user: NavCredentials, query: DigestQuery) => Effect.Effect<DigestPage, NavError>
    /** The invoice as it was reported, unpacked. */
    readonly invoiceXml: (
      user: NavCredentials,
      query: InvoiceQuery,
    ) => Effect.Effect<Uint8Array, NavError | InvoiceReportedTwice | InvoiceNotAtNav | InvoiceUnreadable>
  }
>()("cronqueue/office/NavClient") {
  /** The real client, on an `HttpClient` of your own, such as one that goes through a proxy. */
  static readonly layerWithHttp = Layer.effect(NavClient, make)

  /** The real client. It needs `NavSettings`. */
  static readonly layer = Layer.provide(NavClient.layerWithHttp, nodeHttp)
}
