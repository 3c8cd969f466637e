import { ConfigProvider, Effect, Layer } from "effect"
import type { SqlClient } from "effect/sql"
import { importCompanies } from "../../src/jobs/office/companies/import.ts"
import { addDocument } from "../../src/jobs/office/documents/add.ts"
import type { Document } from "../../src/jobs/office/documents/api.ts"
import { listDocuments } from "../../src/jobs/office/documents/store.ts"
import { NavSimulator, officePack } from "../../src/jobs/office/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { clientOf, clients, makeSet, type Paper } from "./set.ts"

const outcomeOf = ({ invoice }: Paper, document: Document | undefined) => {
  const matched = document?.invoices.filter(({ state }) => state === "matched") ?? []
  if (matched.length === 0) return document?.match === "suggested" ? "suggested" : "unmatched"
  if (invoice === undefined) return "wrong"
  const client = clientOf(invoice)
  const partner = client === invoice.supplier ? invoice.customer : invoice.supplier
  const isRight = matched.every(
    (found) => found.number === invoice.number && found.partner === partner.name && found.company === client.taxNumber,
  )
  return isRight ? "right" : "wrong"
}

/** The paper itself, inside whatever archives and messages it came in. */
const innermost = (all: ReadonlyArray<Document>, outer: Document | undefined): Document | undefined => {
  const inner = all.find(({ parent }) => parent === outer?.id)
  return inner ? innermost(all, inner) : outer
}

interface Options {
  readonly seed?: string | undefined
  readonly database?: Layer.Layer<SqlClient.SqlClient, unknown>
}

/** Gives a set to the office, with half of the invoices before the papers and half after, and says what became of each. */
export const scorePapers = Effect.fnUntraced(function* (size: number, { seed = "papers", database }: Options = {}) {
  const { invoices, papers } = yield* Effect.promise(() => makeSet(size, seed))
  const nav = yield* NavSimulator.start()
  const settings = ConfigProvider.fromUnknown({
    NAV_BASE_URL: nav.url,
    NAV_M2M_BASE_URL: nav.url,
    MNB_URL: nav.url,
    NAV_REQUESTS_PER_SECOND: "off",
    CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
  })
  const sync = (half: number) =>
    Effect.suspend(() => {
      for (const invoice of invoices.filter((_, index) => index % 2 === half)) nav.report(invoice)
      return TestEngine.advance("16 minutes")
    })
  return yield* Effect.gen(function* () {
    yield* nav.followClock
    clients.forEach(nav.addTaxpayer)
    const rows = clients.map((client) => Object.values(client).join())
    yield* importCompanies(["name,tax_number,nav_login,nav_password,nav_sign_key", ...rows].join("\n"))
    yield* sync(0)
    const added = yield* Effect.forEach(papers, addDocument)
    yield* TestEngine.settle
    yield* sync(1)

    const all = yield* listDocuments({ limit: 10 * size })
    return papers.map((paper, index) => {
      const document = innermost(
        all,
        all.find(({ id }) => id === added[index]?.id),
      )
      return {
        name: paper.name,
        form: paper.form,
        isDecoy: !paper.invoice,
        outcome: outcomeOf(paper, document),
        document,
      }
    })
  }).pipe(
    Effect.provide(TestEngine.layer(Layer.provide(officePack.layer, ConfigProvider.layer(settings)), { database })),
  )
})
