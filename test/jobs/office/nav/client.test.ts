import { spawnSync } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Context, Duration, Effect, Layer, Redacted } from "effect"
import { NavClient } from "../../../../src/jobs/office/nav/client/client.ts"
import { hashPassword, requestSignature } from "../../../../src/jobs/office/nav/client/protocol.ts"
import { type NavOptions, NavSettings } from "../../../../src/jobs/office/nav/client/settings.ts"
import { type NavFault, NavSimulator } from "../../../../src/jobs/office/simulators/nav.ts"
import { fixture, hasNavFiles, navFiles, samplesIn } from "./samples.ts"

const taxpayer = { taxNumber: "11111111", login: "technical1", password: "jelszó", signKey: "sign-key" }
const user = {
  ...taxpayer,
  passwordHash: Redacted.make(hashPassword(taxpayer.password)),
  signKey: Redacted.make(taxpayer.signKey),
}
const own = { name: "Saját Kft.", taxNumber: "11111111" }
const other = { name: "Másik <&> Kft.", taxNumber: "22222222" }
const lastHour = (page = 1) =>
  ({ direction: "OUTBOUND", from: new Date(Date.now() - 3_600_000), to: new Date(), page }) as const
const issued = (number: string, batchIndex: number | null = null) =>
  ({ direction: "OUTBOUND", number, supplierTaxNumber: own.taxNumber, batchIndex }) as const

const setUp = Effect.fnUntraced(function* (options: Partial<NavOptions> = {}) {
  const exchanges: Array<readonly [request: string, reply: string]> = []
  const nav = yield* NavSimulator.start({ onExchange: (...texts) => exchanges.push(texts) })
  nav.addTaxpayer(taxpayer)
  const settings = NavSettings.layerOf({ baseUrl: `${nav.url}/`, ...options })
  const client = Context.get(yield* Layer.build(Layer.provide(NavClient.layer, settings)), NavClient)
  return { nav, client, exchanges }
})

describe("the NAV client", () => {
  it("signs a request as NAV specifies", () => {
    expect(
      requestSignature("RID005176453519", new Date("2019-09-11T11:24:30.037Z"), "ac-ac3a-7f661bff7d342N43CYX4U9FG"),
    ).toBe(
      "A3C2FE7C2068350B1B56B535ED1A4F8CA6C84AD5F19893556FFBD7B4655C79FBAC2A4BE271121174288B99BE2EDF5128028A67ACA1D0E883336362BF14E0BB39",
    )
  })

  it.skipIf(!hasNavFiles)("gives the signature of each of NAV's sample queries", () => {
    const queries = samplesIn("requests").filter(({ name }) => !name.startsWith("manage"))
    expect(queries.length).toBeGreaterThan(5)
    for (const { xml } of queries) {
      const field = (name: string) => new RegExp(`[<:]${name}\\b[^>]*>([^<]+)<`).exec(xml)?.[1] ?? ""
      expect(requestSignature(field("requestId"), new Date(field("timestamp")), field("signKey"))).toBe(
        field("requestSignature"),
      )
    }
  })

  const canValidate = hasNavFiles && spawnSync("xmllint", ["--version"]).status === 0
  it.live.skipIf(!canValidate)(
    "sends requests, and gets from the simulator replies, that are valid by NAV's schemas",
    () =>
      Effect.gen(function* () {
        const { nav, client, exchanges } = yield* setUp()
        nav.report(
          { number: "Á/1 <&>", supplier: { ...own, bankAccount: "11773016-11111018" }, customer: other },
          { compressed: true },
        )
        nav.report({ number: "B", supplier: other, customer: own, lines: [] })
        yield* nav.reportXml(fixture("batch"))
        yield* client.digestPage(user, lastHour())
        yield* client.digestPage(user, { ...lastHour(), direction: "INBOUND" })
        const invoices = [
          yield* client.invoiceXml(user, issued("Á/1 <&>")),
          yield* client.invoiceXml(user, issued("M-1", 2)),
          yield* client.invoiceXml(user, {
            direction: "INBOUND",
            number: "B",
            supplierTaxNumber: other.taxNumber,
            batchIndex: null,
          }),
        ]
        yield* Effect.flip(client.invoiceXml(user, issued("unknown")))
        yield* Effect.flip(client.digestPage({ ...user, login: "someoneelse" }, lastHour()))
        const exception = yield* Effect.promise(async () =>
          (await fetch(`${nav.url}/queryInvoiceData`, { method: "POST", body: "?" })).text(),
        )

        const folder = mkdtempSync(join(tmpdir(), "nav-"))
        yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(folder, { recursive: true })))
        const files = [
          ...exchanges.slice(0, -1).flat(),
          exception,
          ...invoices,
          fixture("simplified"),
          fixture("foreign"),
        ].map((content, index) => {
          writeFileSync(join(folder, `${index}.xml`), content)
          return join(folder, `${index}.xml`)
        })
        const { status, stderr } = spawnSync("xmllint", ["--noout", "--schema", `${navFiles}xsd/all.xsd`, ...files], {
          encoding: "utf8",
        })
        expect(stderr.split("\n").filter((line) => !/ validates$|^$|Skipping import/.test(line))).toEqual([])
        expect([status, files.length]).toEqual([0, 20])
      }),
  )

  it.live("reads a digest a hundred rows at a time", () =>
    Effect.gen(function* () {
      const { nav, client } = yield* setUp()
      for (let i = 0; i < 101; i++) nav.report({ number: `00${i}`, supplier: own, customer: other })
      const [first, second] = [yield* client.digestPage(user, lastHour(1)), yield* client.digestPage(user, lastHour(2))]
      expect([first.headers.length, first.pages]).toEqual([100, 2])
      expect(second.headers).toMatchObject([{ number: "00100", customerName: other.name, net: "10000", vat: "2700" }])
    }),
  )

  it.live("a digest row that names no invoice, or has a wrong date, does not hold back its page", () =>
    Effect.gen(function* () {
      const { nav, client, exchanges } = yield* setUp()
      for (const number of ["A", "B", "C"]) nav.report({ number, supplier: own, customer: other })
      yield* client.digestPage(user, lastHour())
      const body = exchanges[0]![1]
        .replace("<invoiceNumber>B</invoiceNumber>", "")
        .replace(/(?<=<invoiceIssueDate>)[^<]+/, "2026-02-30")
      nav.misbehave({ status: 200, body })
      expect(yield* client.digestPage(user, lastHour())).toMatchObject({
        unreadable: 1,
        headers: [{ number: "A", issueDate: null }, { number: "C" }],
      })
    }),
  )

  const faults: ReadonlyArray<readonly [NavFault, tag: string, message: RegExp]> = [
    [{ errorCode: "INVALID_SECURITY_USER" }, "NavAccessDenied", /login and password/],
    [{ errorCode: "FORBIDDEN" }, "NavAccessDenied", /may query invoices/],
    [{ errorCode: "NOT_REGISTERED_CUSTOMER", status: 200 }, "NavAccessDenied", /Register the company/],
    [{ errorCode: "INVALID_TIMESTAMP" }, "NavRequestRefused", /clock/],
    [{ errorCode: "INVALID_PASSWORD_HASH_CRYPTO" }, "NavRequestRefused", /CRYPTO/],
    [{ errorCode: "BAD_QUERY_PARAM_RANGE_EXCEEDED" }, "NavRequestRefused", /RANGE/],
    [{ errorCode: "NOT_ALLOWED_EXCEPTION" }, "NavRequestRefused", /NOT_ALLOWED/],
    [{ status: 404, body: "" }, "NavRequestRefused", /NAV_BASE_URL/],
    ["down", "NavUnavailable", /MAINTENANCE_MODE/],
    [{ errorCode: "OPERATION_FAILED" }, "NavUnavailable", /OPERATION_FAILED/],
    [{ status: 502, body: "<html>Bad Gateway" }, "NavUnavailable", /HTTP 502/],
    [{ errorCode: "REQUEST_ID_NOT_UNIQUE" }, "NavUnexpectedReply", /NOT_UNIQUE/],
    [{ errorCode: "A_NEW_CODE", status: 500 }, "NavUnexpectedReply", /A_NEW_CODE/],
    [{ status: 307, body: "", headers: { location: "/elsewhere" } }, "NavUnexpectedReply", /HTTP 307/],
    [{ status: 200, body: "<other/>" }, "NavUnexpectedReply", /not a successful/],
    [{ status: 200, body: "" }, "NavUnexpectedReply", /cut-off/],
    ["html", "NavUnexpectedReply", /an HTML page/],
    ["cut-off", "NavUnexpectedReply", /cut-off/],
    ["entities", "NavUnexpectedReply", /DOCTYPE/],
    ["oversized", "NavUnexpectedReply", /larger than 2 MB/],
  ]
  it.live.each(faults.map(([fault, tag, message]) => ({ fault, tag, message })))(
    "takes $fault for $tag",
    ({ fault, tag, message }) =>
      Effect.gen(function* () {
        const { nav, client } = yield* setUp()
        nav.misbehave(fault)
        const error = yield* Effect.flip(client.digestPage(user, lastHour()))
        expect([error._tag, error.message]).toEqual([tag, expect.stringMatching(message)])
      }),
  )

  it.live("waits as long as Retry-After asks, and gives up on a slow NAV", () =>
    Effect.gen(function* () {
      const { nav, client } = yield* setUp()
      nav.misbehave({ status: 429, body: "", headers: { "retry-after": "120" } })
      expect(yield* Effect.flip(client.digestPage(user, lastHour()))).toMatchObject({
        retryAfter: Duration.seconds(120),
      })
      const impatient = yield* setUp({ timeout: "30 millis" })
      impatient.nav.misbehave({ delayMs: 60_000 })
      expect(yield* Effect.flip(impatient.client.digestPage(user, lastHour()))).toMatchObject({
        _tag: "NavUnavailable",
        timedOut: true,
      })
    }),
  )

  it.live("keeps the password's hash out of an error that quotes it", () =>
    Effect.gen(function* () {
      const { nav, client } = yield* setUp()
      const body = `<GeneralExceptionResponse><errorCode>INVALID_REQUEST</errorCode><message>Bad ${hashPassword(taxpayer.password)}</message></GeneralExceptionResponse>`
      nav.misbehave({ status: 400, body })
      expect((yield* Effect.flip(client.digestPage(user, lastHour()))).message).toContain("(INVALID_REQUEST: Bad …)")
    }),
  )

  it.live("says why one invoice cannot be had: a gzip bomb, two reports, or none", () =>
    Effect.gen(function* () {
      const { nav, client } = yield* setUp()
      nav.report(
        { number: "bomb", supplier: own, customer: other },
        { compressed: true, data: new Uint8Array(16 * 1024 * 1024) },
      )
      for (let i = 0; i < 2; i++) nav.report({ number: "twice", supplier: own, customer: other })
      const errors = yield* Effect.forEach(["bomb", "twice", "none"], (number) =>
        Effect.flip(client.invoiceXml(user, issued(number))),
      )
      expect(errors.map(({ _tag }) => _tag)).toEqual(["InvoiceUnreadable", "InvoiceReportedTwice", "InvoiceNotAtNav"])
      expect(errors[0]?.message).toContain("unpacks to more than 15 MB")
    }),
  )

  it.effect.each(["0", "-1", "fast", "1,5"])("refuses %s as NAV_REQUESTS_PER_SECOND", (rate) =>
    Effect.gen(function* () {
      const environment = ConfigProvider.layer(ConfigProvider.fromEnv({ env: { NAV_REQUESTS_PER_SECOND: rate } }))
      const error = yield* Effect.flip(Layer.build(Layer.provide(NavSettings.layer, environment)))
      expect(error.message).toContain('NAV_REQUESTS_PER_SECOND must be a number above 0, or "off"')
    }),
  )
})

describe("the NAV simulator", () => {
  it.live("refuses a wrong password, a wrong signing key, a reused request id and too long a window", () =>
    Effect.gen(function* () {
      const { nav, client, exchanges } = yield* setUp()
      yield* client.digestPage(user, lastHour())
      const replay = yield* Effect.promise(async () =>
        (await fetch(`${nav.url}/queryInvoiceDigest`, { method: "POST", body: exchanges[0]![0] })).text(),
      )
      expect(replay).toContain("REQUEST_ID_NOT_UNIQUE")
      const errors = yield* Effect.forEach(
        [
          client.digestPage({ ...user, passwordHash: Redacted.make(hashPassword("wrong")) }, lastHour()),
          client.digestPage({ ...user, signKey: Redacted.make("wrong") }, lastHour()),
          client.digestPage(user, { ...lastHour(), from: new Date(Date.now() - 36 * 86_400_000) }),
        ],
        Effect.flip,
      )
      expect(errors).toMatchObject(
        ["INVALID_SECURITY_USER", "INVALID_REQUEST_SIGNATURE", "BAD_QUERY_PARAM_RANGE_EXCEEDED"].map((code) => ({
          code,
        })),
      )
    }),
  )
})
