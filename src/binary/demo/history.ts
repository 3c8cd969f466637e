import { Effect, Layer, Redacted } from "effect"
import { SqlClient } from "effect/sql"
import { Migrations } from "../../index.ts"
import { TestEngine } from "../../testing/index.ts"
import { rememberRealClock } from "../../testing/simulated-time.ts"
import { dayOf, everyCompany } from "../../jobs/office/companies/cells.ts"
import { importCompanies } from "../../jobs/office/companies/import.ts"
import { migrations } from "../../jobs/office/migrations.ts"
import { NavClient } from "../../jobs/office/nav/client/client.ts"
import { addLabelRule } from "../../jobs/office/nav/labels.ts"
import { navJobs } from "../../jobs/office/nav/layer.ts"
import { startManualSync } from "../../jobs/office/nav/manual-sync.ts"
import { NavSettings } from "../../jobs/office/nav/client/settings.ts"
import { Vault } from "../../jobs/office/shared/vault.ts"
import type { NavSimulator } from "../../jobs/office/simulators/nav.ts"
import { clients, clientsCsv, reportBetween, someInvoice } from "./cast.ts"
import { reportLastMonth } from "./last-month.ts"
import { addPeople, byOwner } from "./people.ts"

export const dayMs = 86_400_000
const invoiceEveryMs = 15_000

/** From when until when, in milliseconds since the epoch. */
interface Period {
  readonly start: number
  readonly now: number
}

const story = Effect.fnUntraced(function* (nav: NavSimulator, { start, now }: Period) {
  const at = (share: number) => new Date(start + share * (now - start))
  const daysAgo = (days: number) => dayOf(new Date(now - days * dayMs))
  yield* nav.followClock
  clients.forEach(nav.addTaxpayer)
  yield* importCompanies(clientsCsv)
  yield* addPeople
  yield* reportBetween(nav, Math.round((now - start) / invoiceEveryMs), start, now)
  yield* reportBetween(nav, 10, now - 12 * dayMs, now - 2 * dayMs)
  reportLastMonth(nav, at(0))
  nav.report(yield* someInvoice, { at: at(0.1), data: "<InvoiceData><invoiceNumber>" })

  const days = { from: daysAgo(12), to: daysAgo(2) }
  yield* Effect.andThen(startManualSync(days), byOwner("nav.sync", "all companies", days))
  yield* TestEngine.advanceTo(at(0.35))
  nav.misbehave("down")
  yield* TestEngine.advanceTo(at(0.55))
  nav.misbehave()
  yield* TestEngine.advanceTo(at(0.75))
  nav.addTaxpayer({ ...clients[1], password: "changed at NAV" })
  yield* TestEngine.advanceTo(at(1))
  yield* TestEngine.stop
  yield* addLabelRule({ company: everyCompany, label: "utilities", partner: "Energia" })
  for (const { taxNumber: company } of clients.filter(({ group }) => group === "retail")) {
    yield* addLabelRule({ company, label: "shipping", text: "fuvar" })
  }
})

/** Lives through a period on a test clock: a batch, a NAV outage, a changed password, a broken invoice. */
export const makeHistory = Effect.fnUntraced(function* (nav: NavSimulator, encryptionKey: string, period: Period) {
  const sql = yield* SqlClient.SqlClient
  yield* Migrations.run(Migrations.engine)
  // The test engine replaces the database's clock, and the demo goes on in real time.
  const restoreClock = yield* rememberRealClock(sql)
  const app = navJobs.pipe(
    Layer.provideMerge(NavClient.layer),
    Layer.provideMerge([
      NavSettings.layerOf({ baseUrl: nav.url, requestsPerSecond: "off" }),
      Vault.layerKey(Redacted.make(encryptionKey)),
      Migrations.layer(migrations),
    ]),
  )
  const database = Layer.succeed(SqlClient.SqlClient, sql)
  const engine = TestEngine.layer(app, { database, name: "demo", start: new Date(period.start) })
  yield* Effect.provide(story(nav, period), engine, { local: true })
  yield* restoreClock
  yield* nav.followClock
})
