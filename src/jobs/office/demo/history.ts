import { Effect, type Layer } from "effect"
import { SqlClient } from "effect/sql"
import { Migrations, Recipients, Schedules, Switches } from "../../../index.ts"
import { TestEngine } from "../../../testing/index.ts"
import { dayOf } from "../companies/cells.ts"
import { importCompanies } from "../companies/import.ts"
import { addLabelRule } from "../nav/labels.ts"
import { startManualSync } from "../nav/manual-sync.ts"
import type { office } from "../pack.ts"
import type { M2mSimulator } from "../simulators/m2m.ts"
import type { MnbSimulator } from "../simulators/mnb.ts"
import type { NavSimulator } from "../simulators/nav.ts"
import { activateTaxUser, saveTaxUser } from "../tax/users.ts"
import { clients, clientsCsv, reportBetween, someInvoice } from "./cast.ts"

export interface Simulators {
  readonly nav: NavSimulator
  readonly m2m: Effect.Success<ReturnType<typeof M2mSimulator.start>>
  readonly mnb: Effect.Success<ReturnType<typeof MnbSimulator.start>>
}

const hourMs = 3_600_000
export const dayMs = 24 * hourMs
const historyHours = 4

const setUp = Effect.fnUntraced(function* ({ nav, m2m, mnb }: Simulators, now: number) {
  for (const [index, client] of clients.entries()) {
    nav.addTaxpayer(client)
    m2m.setTaxpayer(
      client.taxNumber,
      index === 2 ? { owed: "412500", arrears: "38000" } : { overpaid: `${index * 1200}` },
    )
  }
  for (let ago = 1; ago <= 10; ago++)
    mnb.publish(dayOf(new Date(now - ago * dayMs)), { EUR: `39${ago % 4}.25`, USD: `33${ago % 3}.80` })
  yield* importCompanies(clientsCsv)
  yield* Recipients.save({ id: "accountant", administrator: true, tenants: clients.map(({ taxNumber }) => taxNumber) })
  for (const { taxNumber: company } of clients) {
    yield* addLabelRule({ company, label: "utilities", partner: "Energia" })
    yield* addLabelRule({ company, label: "shipping", text: "fuvar" })
  }
  yield* saveTaxUser(m2m.addUser("accountant"), null)
  yield* activateTaxUser("accountant")
  yield* Switches.set("rates", true)
})

/** The daily jobs may have no slot in so short a history. */
const runDailyJobs = Effect.forEach(["fxrate_sync", "taxaccount", "nav_tax_debt", "integrity_check"], (type) =>
  Effect.flatMap(
    Schedules.list({ type }),
    Effect.forEach(({ id }) => Schedules.runNow(id, { by: "accountant" })),
  ),
)

const story = Effect.fnUntraced(function* (simulators: Simulators, now: number) {
  const { nav, m2m } = simulators
  const hoursAgo = (hours: number) => new Date(now - hours * hourMs)
  const until = (hours: number) => TestEngine.advanceTo(hoursAgo(hours))
  yield* Effect.all([nav.followClock, m2m.followClock])
  yield* setUp(simulators, now)
  yield* reportBetween(nav, 120, hoursAgo(historyHours).getTime(), now)
  yield* reportBetween(nav, 20, now - 12 * dayMs, now - 2 * dayMs)
  nav.report(yield* someInvoice, { at: hoursAgo(1.2), data: "<InvoiceData><invoiceNumber>" })

  yield* until(3.6)
  yield* runDailyJobs
  yield* startManualSync({ from: dayOf(hoursAgo(12 * 24)), to: dayOf(hoursAgo(24)) })
  yield* until(2.75)
  nav.misbehave("down")
  yield* until(2)
  nav.misbehave()
  yield* until(1)
  nav.addTaxpayer({ ...clients[5], password: "changed at NAV" })
  yield* until(0)
  yield* TestEngine.stop
})

/** Lives through the last few hours on a test clock: a batch, a NAV outage, a changed password, a broken invoice. */
export const makeHistory = Effect.fnUntraced(function* <E>(
  simulators: Simulators,
  app: Layer.Layer<Layer.Success<typeof office.layer>, E, Layer.Services<typeof office.layer>>,
  database: Layer.Layer<SqlClient.SqlClient>,
  now: number,
) {
  const sql = yield* SqlClient.SqlClient
  yield* Migrations.run(Migrations.engine)
  // The test engine replaces the database's clock, and the demo goes on in real time.
  const realClock = yield* sql<{ source: string }>`select pg_get_functiondef('cronqueue.now'::regproc) as source`
  const engine = TestEngine.layer(app, { database, name: "demo", start: new Date(now - historyHours * hourMs) })
  yield* Effect.provide(story(simulators, now), engine, { local: true })
  yield* Effect.forEach(realClock, ({ source }) => sql.unsafe(source))
  yield* Effect.all([simulators.nav.followClock, simulators.m2m.followClock])
})
