import { spawnSync } from "node:child_process"
import { ConfigProvider, Effect, Layer } from "effect"
import { HttpServer } from "effect/http"
import type { SqlClient } from "effect/sql"
import { ApiClient, Http } from "../../../../src/http.ts"
import {
  DocumentsApi,
  InvoicesApi,
  NavSimulator,
  officePack,
  type SimulatedInvoice,
} from "../../../../src/jobs/office/index.ts"
import { paperOf, type PaperOptions } from "../../../../src/jobs/office/simulators/paper.ts"
import { pdfOf } from "../../../../src/jobs/office/simulators/pdf.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { anyDatabase } from "../../../support/databases.ts"
import { company, enrol, start } from "../nav/office.ts"

export const hasOcr =
  String(spawnSync("tesseract", ["--list-langs"]).stdout).includes("hun") && spawnSync("pdftoppm", ["-v"]).status === 0
// CI has to run the real one, so there its absence fails the tests.
export const skipsOcr = !hasOcr && !process.env["CI"]
if (skipsOcr) console.warn("Skipping OCR: it needs Debian's tesseract-ocr-hun and poppler-utils.")

export const alfa = { ...company(1), name: "Alfa Kft.", taxNumber: "12892312" }
export const beta = { ...company(2), name: "Béta Zrt.", taxNumber: "10773381" }
export const supplier = { name: "Szállító Kft.", taxNumber: "91000002" }

export const toAlfa = (number: string, more: Partial<SimulatedInvoice> = {}) => ({
  number,
  supplier,
  customer: alfa,
  ...more,
})
export const printed = (invoice: SimulatedInvoice, options?: PaperOptions) =>
  pdfOf({ texts: paperOf(invoice, options) })

/** The same text as an XML file, which is read without starting a thread. */
export const asXml = (invoice: SimulatedInvoice, options?: PaperOptions) =>
  Buffer.from(
    `<paper>${paperOf(invoice, options)
      .map(({ text }) => `<line>${text}</line>`)
      .join("")}</paper>`,
  )

export const documents = ApiClient.for(DocumentsApi)
export const invoices = ApiClient.for(InvoicesApi)

/** Stores a file, and lets the engine do all that follows. */
export const upload = Effect.fnUntraced(function* (name: string, payload: Uint8Array, company?: string) {
  const { id } = yield* (yield* documents).add({ query: { name, company }, payload })
  yield* TestEngine.settle
  return id
})

export const show = (id: number) => Effect.flatMap(documents, (api) => api.get({ params: { id } }))

export const synced = TestEngine.advance("16 minutes")

/** A request to the real server. The header `x-tenant` makes its caller a bookkeeper of that company. */
export const request = Effect.fnUntraced(function* (path: string, init: RequestInit = {}) {
  const base = yield* HttpServer.HttpServer.useSync(({ address }) => HttpServer.formatAddress(address))
  const response = yield* Effect.promise(() => fetch(`${base}/api/v1${path}`, init))
  return { status: response.status, headers: response.headers, body: yield* Effect.promise(() => response.text()) }
})

interface Options {
  readonly database?: Layer.Layer<SqlClient.SqlClient, unknown>
  readonly variables?: Readonly<Record<string, string>>
}

const officeOn = (nav: NavSimulator, { database = anyDatabase, variables }: Options) => {
  const settings = ConfigProvider.fromUnknown({
    NAV_BASE_URL: nav.url,
    NAV_M2M_BASE_URL: "http://127.0.0.1:1",
    MNB_URL: "http://127.0.0.1:1",
    NAV_REQUESTS_PER_SECOND: "off",
    CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
    ...variables,
  })
  const server = Http.serve({
    port: 0,
    packs: [officePack],
    access: {
      authenticate: ({ headers: { "x-tenant": tenant } }) =>
        Effect.succeed(tenant === undefined ? undefined : { name: "Bea", role: "operator", tenants: [tenant] }),
    },
  })
  return Layer.merge(Http.inProcess({ packs: [officePack] }), server).pipe(
    Layer.provideMerge(TestEngine.layer(officePack.layer, { database, start })),
    Layer.provide(ConfigProvider.layer(settings)),
  )
}

/** Runs a test on the whole pack, with Alfa and Béta enrolled at a NAV simulator. */
export const withPapers = <Step extends Effect.Effect<unknown, unknown, unknown>>(
  options: Options,
  test: (nav: NavSimulator) => Generator<Step, void, never>,
) =>
  Effect.flatMap(NavSimulator.start(), (nav) =>
    Effect.all([nav.followClock, enrol(nav, alfa, beta), Effect.gen(() => test(nav))]).pipe(
      Effect.provide(officeOn(nav, options)),
    ),
  )
