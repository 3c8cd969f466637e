import { setTimeout as pause } from "node:timers/promises"
import { Clock, Effect, Option } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { type Direction, directions, hashPassword, longestWindowMs, requestSignature } from "../nav/client/protocol.ts"
import { asIndex } from "../nav/client/xml-values.ts"
import { serveOnLoopback } from "../shared/loopback.ts"
import { child, parseXml, textAt, type XmlNode } from "../shared/xml.ts"
import { type DigestFacts, factsOf, factsOfXml, type SimulatedInvoice, xmlOf } from "./nav-invoices.ts"
import {
  type Answer,
  digestAnswer,
  type Envelope,
  errorAnswer,
  exceptionAnswer,
  invoiceAnswer,
  type Report,
} from "./nav-replies.ts"

/** A company's technical user, as registered with the simulator. */
export interface SimulatedTaxpayer {
  readonly taxNumber: string
  readonly login: string
  readonly password: string
  readonly signKey: string
  /** The tax number of the VAT group that it belongs to. It then gets the whole group's invoices. */
  readonly vatGroup?: string
}

/** A request that reached the simulator. */
export interface NavRequest {
  readonly operation: "queryInvoiceDigest" | "queryInvoiceData"
  readonly at: Date
  readonly taxNumber: string
  readonly direction: Direction
  /** Of a digest query. */
  readonly window?: { readonly from: Date; readonly to: Date; readonly page: number }
  /** Of a data query. */
  readonly invoiceNumber?: string
}

/** A way to answer badly. `delayMs` is real time, because a test clock stands still while a request is open. */
export type NavFault =
  | "down"
  | "html"
  | "cut-off"
  | "entities"
  | "oversized"
  | { readonly errorCode: string; readonly status?: number }
  | { readonly status: number; readonly body: string; readonly headers?: Readonly<Record<string, string>> }
  | { readonly delayMs: number }

/** How an invoice was reported. */
export interface ReportOptions {
  /** NAV's insertion time. Default: now. A later one takes effect when the clock gets there. */
  readonly at?: Date
  /** When the digest begins to list it, for a report that shows up late. */
  readonly visibleAt?: Date
  readonly operation?: "CREATE" | "MODIFY" | "STORNO"
  readonly compressed?: boolean
  /** The electronic invoice's SHA-256 or SHA3-512, in hex. */
  readonly electronicHash?: string
  /** Handed out in place of the invoice's XML, to make it unreadable. */
  readonly data?: string | Uint8Array
}

/** How to start the simulator. */
export interface NavSimulatorOptions {
  readonly port?: number
  /** Requests beyond this many in one second get HTTP 429. Default: no limit. */
  readonly requestsPerSecond?: number
  /** Sees the text of each request and of its reply. */
  readonly onExchange?: (request: string, reply: string) => void
}

const basePath = "/invoiceService/v3"
const dayMs = 86_400_000

const describe = (path: string, root: XmlNode, now: number): NavRequest | undefined => {
  const query = child(root, "invoiceNumberQuery") ?? root
  const direction = directions.find((name) => name === textAt(query, "invoiceDirection"))
  if (direction === undefined) return undefined
  const common = { at: new Date(now), taxNumber: textAt(root, "user", "taxNumber") ?? "", direction }
  if (path === "queryInvoiceData" && root.name === "QueryInvoiceDataRequest") {
    return { ...common, operation: path, invoiceNumber: child(query, "invoiceNumber")?.text ?? "" }
  }
  const span = child(root, "invoiceQueryParams", "mandatoryQueryParams", "insDate")
  const from = new Date(textAt(span, "dateTimeFrom") ?? "")
  const to = new Date(textAt(span, "dateTimeTo") ?? "")
  const page = asIndex(textAt(root, "page"))
  return path === "queryInvoiceDigest" &&
    root.name === "QueryInvoiceDigestRequest" &&
    page &&
    !Number.isNaN(+from + +to)
    ? { ...common, operation: path, window: { from, to, page } }
    : undefined
}

const spoil = (fault: NavFault | undefined, envelope: Envelope, answer: () => Answer): Answer => {
  switch (fault) {
    case undefined:
      return answer()
    case "down":
      return errorAnswer(envelope, "MAINTENANCE_MODE")
    case "html":
      return {
        status: 200,
        contentType: "text/html",
        body: "<!DOCTYPE html><html><body>Karbantartás<br></body></html>",
      }
    case "cut-off":
      return { status: 200, body: answer().body.slice(0, -40) }
    case "entities":
      return { status: 200, body: answer().body.replace("?>", '?><!DOCTYPE r [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>') }
    case "oversized":
      return { status: 200, body: answer().body + " ".repeat(24 * 1024 * 1024) }
    default:
      if ("errorCode" in fault) return errorAnswer(envelope, fault.errorCode, fault.status)
      return "body" in fault ? fault : answer()
  }
}

const append = <K, V>(index: Map<K, Array<V>>, key: K, value: V) => {
  const values = index.get(key)
  if (values === undefined) index.set(key, [value])
  else values.push(value)
}

const start = Effect.fnUntraced(function* (options: NavSimulatorOptions = {}) {
  let clock = yield* Clock.Clock
  let faultOf: (request: NavRequest) => NavFault | undefined = () => undefined
  let transactions = 0
  let second = { start: 0, requests: 0 }
  const taxpayers = new Map<string, SimulatedTaxpayer>()
  const usedRequestIds = new Set<string>()
  const byParty = new Map<string, Array<Report>>()
  const byNumber = new Map<string, Array<Report>>()
  const annulled = new Set<Report>()
  const requests: Array<NavRequest> = []

  const store = (
    rows: (issueDate: string) => ReadonlyArray<DigestFacts>,
    xml: (issueDate: string) => string,
    how: ReportOptions,
  ) => {
    const insertedAt = how.at?.getTime() ?? clock.currentTimeMillisUnsafe()
    const issueDate = new Date(insertedAt).toISOString().slice(0, 10)
    const transactionId = `SIM${String(++transactions).padStart(13, "0")}`
    for (const facts of rows(issueDate)) {
      const report: Report = {
        ...facts,
        transactionId,
        insertedAt,
        visibleAt: how.visibleAt?.getTime() ?? insertedAt,
        operation: how.operation ?? (facts.originalNumber === null ? "CREATE" : "MODIFY"),
        compressed: how.compressed ?? false,
        electronicHash: how.electronicHash,
        xml: () => how.data ?? xml(issueDate),
      }
      append(byParty, `OUTBOUND ${facts.supplierTaxNumber}`, report)
      append(byParty, `INBOUND ${facts.customerTaxNumber}`, report)
      append(byNumber, `${facts.supplierTaxNumber} ${facts.number}`, report)
    }
  }

  /** The error code that NAV gives this request's header and user, if any. */
  const refusalOf = (root: XmlNode, { taxNumber }: NavRequest, { requestId, now }: Envelope) => {
    const timestamp = new Date(textAt(root, "header", "timestamp") ?? "")
    const taxpayer = taxpayers.get(taxNumber)
    const user = (name: string) => textAt(root, "user", name)
    if (!(Math.abs(timestamp.getTime() - now) <= dayMs)) return "INVALID_TIMESTAMP"
    if (textAt(root, "header", "requestVersion") !== "3.0") return "INVALID_REQUEST_VERSION"
    if (taxpayer === undefined) return "NOT_REGISTERED_CUSTOMER"
    if (user("login") !== taxpayer.login || user("passwordHash") !== hashPassword(taxpayer.password)) {
      return "INVALID_SECURITY_USER"
    }
    if (user("requestSignature") !== requestSignature(requestId, timestamp, taxpayer.signKey)) {
      return "INVALID_REQUEST_SIGNATURE"
    }
    if (usedRequestIds.has(`${taxNumber} ${requestId}`)) return "REQUEST_ID_NOT_UNIQUE"
    usedRequestIds.add(`${taxNumber} ${requestId}`)
    return undefined
  }

  const answerTo = (root: XmlNode, request: NavRequest, envelope: Envelope): Answer => {
    const refusal = refusalOf(root, request, envelope)
    if (refusal !== undefined) return errorAnswer(envelope, refusal)
    const { direction, window } = request
    const taxNumber = taxpayers.get(request.taxNumber)?.vatGroup ?? request.taxNumber
    const visible = (report: Report) => report.visibleAt <= envelope.now && !annulled.has(report)
    if (window !== undefined) {
      const [from, to] = [window.from.getTime(), window.to.getTime()]
      if (from > to) return errorAnswer(envelope, "BAD_QUERY_PARAM_OVERLAP")
      if (to - from > longestWindowMs) return errorAnswer(envelope, "BAD_QUERY_PARAM_RANGE_EXCEEDED")
      const listed = (report: Report) => report.insertedAt >= from && report.insertedAt <= to && visible(report)
      return digestAnswer(envelope, byParty.get(`${direction} ${taxNumber}`)?.filter(listed) ?? [], window.page)
    }
    const supplier = textAt(root, "invoiceNumberQuery", "supplierTaxNumber")
    if (direction === "INBOUND" && supplier === null) return errorAnswer(envelope, "BAD_QUERY_PARAM_SUPPLIER_EXPECTED")
    if (direction === "OUTBOUND" && supplier !== null)
      return errorAnswer(envelope, "BAD_QUERY_PARAM_SUPPLIER_NOT_EXPECTED")
    const batchIndex = asIndex(textAt(root, "invoiceNumberQuery", "batchIndex"))
    const found = (byNumber.get(`${supplier ?? taxNumber} ${request.invoiceNumber}`) ?? []).filter(
      (report) =>
        visible(report) &&
        report.batchIndex === batchIndex &&
        (supplier === null || report.customerTaxNumber === taxNumber),
    )
    return found.length > 1 ? errorAnswer(envelope, "MULTIPLE_QUERY_RESULT_FOUND") : invoiceAnswer(envelope, found[0])
  }

  const overRate = (now: number) => {
    if (Math.abs(now - second.start) >= 1000) second = { start: now, requests: 0 }
    return ++second.requests > (options.requestsPerSecond ?? Infinity)
  }

  const respond = Effect.fnUntraced(function* (path: string, text: string) {
    const now = clock.currentTimeMillisUnsafe()
    const root = Option.getOrUndefined(yield* Effect.option(parseXml(text)))
    const requestId = textAt(root, "header", "requestId") ?? ""
    const request = root && /^[+\w]{1,30}$/.test(requestId) ? describe(path, root, now) : undefined
    if (root === undefined || request === undefined) return exceptionAnswer
    requests.push(request)
    const fault = overRate(now) ? { status: 429, body: "" } : faultOf(request)
    if (typeof fault === "object" && "delayMs" in fault) {
      yield* Effect.promise((signal) => pause(fault.delayMs, undefined, { signal }))
    }
    return spoil(fault, { requestId, now }, () => answerTo(root, request, { requestId, now }))
  })

  const origin = yield* serveOnLoopback(
    Effect.gen(function* () {
      const request = yield* HttpServerRequest.HttpServerRequest
      const path = new RegExp(`^${basePath}/(queryInvoice(?:Digest|Data))$`).exec(request.url)?.[1]
      if (path === undefined || request.method !== "POST") return HttpServerResponse.empty({ status: 404 })
      const text = yield* request.text
      const { body, ...head } = yield* respond(path, text)
      options.onExchange?.(text, body)
      return HttpServerResponse.text(body, { contentType: "application/xml", ...head })
    }),
    options.port,
  )

  return {
    /** The value for `NAV_BASE_URL`. */
    url: origin + basePath,
    /** Every well-formed request so far. */
    requests: requests as ReadonlyArray<NavRequest>,
    /** Makes the simulator follow the caller's clock. Run it inside a test engine. */
    followClock: Clock.clockWith((current) => Effect.sync(() => void (clock = current))),
    /** Registers a company, or changes its technical user. */
    addTaxpayer: (taxpayer: SimulatedTaxpayer) => void taxpayers.set(taxpayer.taxNumber, taxpayer),
    /** Reports a made-up invoice: outbound for its supplier and inbound for its customer. */
    report: (invoice: SimulatedInvoice, how: ReportOptions = {}) =>
      store(
        (issueDate) => [factsOf(invoice, issueDate)],
        (issueDate) => xmlOf(invoice, issueDate),
        how,
      ),
    /** Reports an `InvoiceData` document. */
    reportXml: (xml: string, how: ReportOptions = {}) =>
      Effect.map(factsOfXml(xml), (rows) =>
        store(
          () => rows,
          () => xml,
          how,
        ),
      ),
    /** Withdraws every report of a number, which its supplier may then use again. */
    annul: (supplierTaxNumber: string, number: string) => {
      for (const report of byNumber.get(`${supplierTaxNumber} ${number}`) ?? []) annulled.add(report)
    },
    /** Picks a fault for each request from now on. With no argument it behaves again. */
    misbehave: (fault?: NavFault | typeof faultOf) =>
      void (faultOf = typeof fault === "function" ? fault : () => fault),
  }
})

/** A running simulator. */
export type NavSimulator = Effect.Success<ReturnType<typeof start>>

/** NAV Online Számla on loopback: it checks credentials, signatures and request ids, pages, and can misbehave. */
export const NavSimulator = {
  /** Serves until the scope closes. Start it outside a test engine, and run `followClock` inside. */
  start,
  /** The XML of a made-up invoice issued on a day such as 2026-01-31, to change or to prepare ahead. */
  xmlOf,
}
