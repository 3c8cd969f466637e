import { setTimeout as pause } from "node:timers/promises"
import { Effect, Exit, Scope } from "effect"
import type { Scenario, Trial } from "./scenario.ts"
import { built } from "./support/built.ts"
import { queryNumber } from "./support/database.ts"
import { importCompanies, officeEnv, serve } from "./support/serve.ts"

const companyCount = 20
const supplier = { name: "Beszállító Zrt.", taxNumber: "99999999", bankAccount: "11773016-11111018" }
const lines = ["Papír", "Festékpatron", "Szállítás"].map((description) => ({
  description,
  quantity: "3",
  unitPrice: "1234.56",
}))

/** Has the binary's `serve` sync and download that many invoices from a simulator in this process. */
async function syncAndDownload(trial: Trial, invoices: number) {
  const { NavSimulator } = await built<typeof import("../src/jobs/office/index.ts")>("jobs/office/index.js")
  const scope = Scope.makeUnsafe()
  trial.defer(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const nav = await Effect.runPromise(Scope.provide(NavSimulator.start(), scope))

  const companies = Array.from({ length: companyCount }, (_, index) => ({
    name: `Ügyfél ${index} Kft.`,
    taxNumber: String(10_000_000 + index),
    login: `technical${index}`,
    password: "password",
    signKey: "sign-key",
  }))
  companies.forEach(nav.addTaxpayer)
  const from = new Date(Date.now() - 86_400_000)
  for (let i = 0; i < invoices; i++) {
    const at = new Date(from.getTime() + (i / invoices) * 80_000_000)
    const invoice = { number: `B-${i}`, supplier, customer: companies[i % companyCount]!, lines }
    // Written ahead, because the simulator shares the processor with what is measured.
    nav.report(invoice, { at, data: Buffer.from(NavSimulator.xmlOf(invoice, at.toISOString().slice(0, 10))) })
  }

  const url = await trial.database()
  const env = officeEnv(url, nav.url)
  const rows = companies.map((company) => `${Object.values(company).join()},no`)
  await importCompanies(env, ["name,tax_number,nav_login,nav_password,nav_sign_key,digest", ...rows])
  const { origin, peakMegabytes } = await serve(trial, env)

  const started = performance.now()
  const reply = await fetch(`${origin}/api/v1/nav/sync`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ from, to: new Date() }),
  })
  if (!reply.ok) throw new Error(await reply.text())
  // Asking the simulator is free, so the database is polled only near the end.
  for (let asked = 0, quietSince = performance.now(); ; await pause(100)) {
    if (nav.requests.length > asked) [asked, quietSince] = [nav.requests.length, performance.now()]
    if (asked >= invoices && (await queryNumber(url, "select count(*) from office.invoice_xml")) === invoices) break
    if (performance.now() - quietSince > 60_000) throw new Error(`The sync stalled after ${asked} requests.`)
  }
  const seconds = (performance.now() - started) / 1000

  const stored = await queryNumber(url, "select count(*) from office.invoice_line")
  const downloads = nav.requests.filter(({ operation }) => operation === "queryInvoiceData").length
  if (stored !== invoices * lines.length || downloads !== invoices) {
    throw new Error(`${invoices} invoices gave ${downloads} downloads and ${stored} lines.`)
  }
  return { "synced and downloaded (invoices/s)": invoices / seconds, "peak memory of serve (MB)": peakMegabytes() }
}

const scenario = (name: string, invoices: number): Scenario => ({
  name,
  title: `NAV: ${invoices.toLocaleString("en")} invoices`,
  method: `One \`serve\` with default settings and no rate limit syncs ${companyCount} companies from the simulator, which runs on the same machine. Each invoice has three lines, and its XML is written ahead. Timed from the request for a manual sync until the last invoice is stored.`,
  rounds: 1,
  optional: true,
  measure: (trial) => syncAndDownload(trial, trial.size(invoices)),
})

export const nav = [scenario("nav", 10_000), scenario("nav-memory", 100_000)]
