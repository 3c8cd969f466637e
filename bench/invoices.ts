import { buffer } from "node:stream/consumers"
import { fromBufferPromise } from "yauzl"
import type { Figures, Scenario, Trial } from "./scenario.ts"
import { built } from "./support/built.ts"
import { query } from "./support/database.ts"
import { firstCompany, loadInvoices } from "./support/invoices.ts"
import { importCompanies, officeEnv, serve } from "./support/serve.ts"
import { median } from "./support/statistics.ts"
import { now } from "./support/time.ts"

async function office(trial: Trial, companies: number, invoices: number) {
  const url = await trial.database()
  const rows = Array.from({ length: companies }, (_, n) => `Ügyfél ${n} Kft.,${firstCompany + n}`)
  await importCompanies(officeEnv(url), ["name,tax_number", ...rows])
  await loadInvoices(url, companies, invoices)
  return url
}

async function get(address: string) {
  const response = await fetch(address)
  if (!response.ok) throw new Error(`${address} answered ${response.status}: ${await response.text()}`)
  return response
}

const searches = {
  "a common word": "search=kft",
  "a word in a fifth of them": "search=diohej",
  "one supplier": "partner=c4ca42",
  "a tax number": "search=20007919",
  "an invoice's number": "search=2026/4321",
  "two words": "search=korosi+ugyfel+77",
  "nothing found": "search=sehol",
  "a month, by amount": "by=delivery&from=2026-03-01&to=2026-03-31&sort=gross",
  "a word, by partner": "search=napsugar&sort=partner",
  "two letters, nothing found": "search=qq",
}

const search: Scenario = {
  name: "invoice-search",
  title: "Searching 1,000,000 invoices",
  method:
    "The first page of a search across 2,000 companies, through `serve`: the median of three. " +
    "Then twelve searches are sent at once, and `/readyz` is asked until they have ended.",
  rounds: 1,
  optional: true,
  async measure(trial) {
    const url = await office(trial, 2000, trial.size(1_000_000))
    await query(url, "vacuum analyze office.invoice, office.invoice_search")
    const { origin } = await serve(trial, officeEnv(url))
    const timed = async (path: string) => {
      const start = now()
      await (await get(origin + path)).text()
      return now() - start
    }

    const figures: Figures = {}
    const paths = Object.entries(searches).map(([label, filter]) => [label, `/api/v1/invoices?${filter}`] as const)
    for (const [label, path] of paths)
      figures[`${label} (ms)`] = median([await timed(path), await timed(path), await timed(path)])

    const flood = { ended: false }
    const twelve = Promise.all([...paths, ...paths].slice(0, 12).map(([, path]) => timed(path)))
    void twelve.finally(() => (flood.ended = true))
    const probes = []
    while (!flood.ended) probes.push(await timed("/readyz"))
    return {
      ...figures,
      "slowest of twelve at once (ms)": Math.max(...(await twelve)),
      "slowest /readyz meanwhile (ms)": Math.max(...probes),
    }
  },
}

async function addContents(url: string) {
  const { NavSimulator } = await built<typeof import("../src/jobs/office/index.ts")>("jobs/office/index.js")
  const party = { name: "Beszállító Zrt.", taxNumber: "99999999" }
  const lines = ["Papír", "Festékpatron", "Szállítás"].map((description) => ({ description, unitPrice: "1234.56" }))
  const xml = NavSimulator.xmlOf({ number: "NUMBER", supplier: party, customer: party, lines }, "2026-01-01")
  await Promise.all([
    query(
      url,
      "insert into office.invoice_xml select id, convert_to(replace($1, 'NUMBER', number), 'UTF8') from office.invoice",
      [xml],
    ),
    query(
      url,
      `set session_replication_role = replica;
       insert into office.invoice_line (invoice_id, position, description, vat_rate, net, vat, gross, net_huf, vat_huf, gross_huf)
       select id, n, 'Tétel ' || n, 0.27, net / 3, vat / 3, gross / 3, net / 3, vat / 3, gross / 3
       from office.invoice, generate_series(1, 3) n;
       insert into office.invoice_vat_total (invoice_id, position, vat_rate, net, vat, gross, net_huf, vat_huf, gross_huf)
       select id, 1, 0.27, net, vat, gross, net, vat, gross from office.invoice`,
    ),
  ])
  await query(url, "analyze")
}

const handOver: Scenario = {
  name: "hand-over",
  title: "A hand-over of 100,000 invoices",
  method:
    "One company's ZIP is downloaded from `serve`, with default settings. Each invoice has three lines, and there are no documents. " +
    "Memory is the peak of the whole process since it started.",
  rounds: 1,
  optional: true,
  async measure(trial) {
    const invoices = trial.size(100_000)
    const url = await office(trial, 1, invoices)
    await addContents(url)
    const { origin, peakMegabytes } = await serve(trial, officeEnv(url))
    const before = peakMegabytes()

    const start = now()
    const bytes = await buffer((await get(`${origin}/api/v1/companies/${firstCompany}/export.zip`)).body!)
    const seconds = (now() - start) / 1000
    const { entryCount } = await fromBufferPromise(bytes)
    if (entryCount !== invoices + 1) throw new Error(`${invoices} invoices and a workbook gave ${entryCount} files.`)
    return {
      "time (s)": seconds,
      "size of the ZIP (MB)": bytes.length / 2 ** 20,
      "memory of serve before (MB)": before,
      "peak memory of serve (MB)": peakMegabytes(),
    }
  },
}

export const invoices = [search, handOver]
