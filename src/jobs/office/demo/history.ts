import { Effect, Layer, Redacted } from "effect"
import { SqlClient } from "effect/sql"
import { Migrations, Recipients } from "../../../index.ts"
import { TestEngine } from "../../../testing/index.ts"
import { dayOf } from "../companies/cells.ts"
import { importCompanies } from "../companies/import.ts"
import { migrations } from "../migrations.ts"
import { NavClient } from "../nav/client.ts"
import { addLabelRule } from "../nav/labels.ts"
import { navJobs } from "../nav/layer.ts"
import { startManualSync } from "../nav/manual-sync.ts"
import { NavSettings } from "../nav/settings.ts"
import { Vault } from "../shared/vault.ts"
import type { NavSimulator } from "../simulators/nav.ts"
import { clients, clientsCsv, reportBetween, someInvoice } from "./cast.ts"

const hourMs = 3_600_000
export const dayMs = 24 * hourMs
const historyHours = 3

const story = Effect.fnUntraced(function* (nav: NavSimulator, now: number) {
  const hoursAgo = (hours: number) => new Date(now - hours * hourMs)
  const until = (hours: number) => TestEngine.advanceTo(hoursAgo(hours))
  yield* nav.followClock
  clients.forEach(nav.addTaxpayer)
  yield* importCompanies(clientsCsv)
  yield* Recipients.save({ id: "accountant", administrator: true, tenants: clients.map(({ taxNumber }) => taxNumber) })
  yield* reportBetween(nav, 50, hoursAgo(historyHours).getTime(), now)
  yield* reportBetween(nav, 10, now - 12 * dayMs, now - 2 * dayMs)
  nav.report(yield* someInvoice, { at: hoursAgo(2.4), data: "<InvoiceData><invoiceNumber>" })

  yield* startManualSync({ from: dayOf(hoursAgo(12 * 24)), to: dayOf(hoursAgo(24)) })
  yield* until(2)
  nav.misbehave("down")
  yield* until(1.4)
  nav.misbehave()
  yield* until(0.8)
  nav.addTaxpayer({ ...clients[5], password: "changed at NAV" })
  yield* until(0)
  yield* TestEngine.stop
  for (const { taxNumber: company } of clients) {
    yield* addLabelRule({ company, label: "utilities", partner: "Energia" })
    yield* addLabelRule({ company, label: "shipping", text: "fuvar" })
  }
})

/** Lives through the last few hours on a test clock: a batch, a NAV outage, a changed password, a broken invoice. */
export const makeHistory = Effect.fnUntraced(function* (nav: NavSimulator, encryptionKey: string, now: number) {
  const sql = yield* SqlClient.SqlClient
  yield* Migrations.run(Migrations.engine)
  // The test engine replaces the database's clock, and the demo goes on in real time.
  const realClock = yield* sql<{ source: string }>`select pg_get_functiondef('cronqueue.now'::regproc) as source`
  const app = navJobs.pipe(
    Layer.provideMerge(NavClient.layer),
    Layer.provideMerge([
      NavSettings.layerOf({ baseUrl: nav.url, requestsPerSecond: "off" }),
      Vault.layerKey(Redacted.make(encryptionKey)),
      Migrations.layer(migrations),
    ]),
  )
  const database = Layer.succeed(SqlClient.SqlClient, sql)
  const engine = TestEngine.layer(app, { database, name: "demo", start: new Date(now - historyHours * hourMs) })
  yield* Effect.provide(story(nav, now), engine, { local: true })
  yield* Effect.forEach(realClock, ({ source }) => sql.unsafe(source))
  yield* nav.followClock
})
