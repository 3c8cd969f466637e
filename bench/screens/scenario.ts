import { setTimeout as sleep } from "node:timers/promises"
import type { Figures, Scenario, Trial } from "../scenario.ts"
import { query, queryNumber } from "../support/database.ts"
import { firstCompany } from "../support/invoices.ts"
import { officeEnv, serve } from "../support/serve.ts"
import { median } from "../support/statistics.ts"
import { now } from "../support/time.ts"
import { loadOffice } from "./data.ts"
import { requestsByScreen } from "./visit.ts"

const adminToken = "a".repeat(32)

async function request(address: string, token: string, method = "GET", body?: unknown) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" }
  const response = await fetch(address, { method, headers, body: body === undefined ? null : JSON.stringify(body) })
  const text = await response.text()
  if (!response.ok) throw new Error(`${address} answered ${response.status}: ${text}`)
  return text
}

/** Serves the office with its schedules in place and its job types paused, since there is no NAV to call. */
export async function openOffice(trial: Trial, url: string) {
  await query(
    url,
    `insert into cronqueue.pause (kind, name) select 'type', unnest('{nav_invoice_sync,email_task}'::text[])
     on conflict do nothing`,
  )
  const { origin } = await serve(trial, { ...officeEnv(url), CRONQUEUE_ADMIN_TOKEN: adminToken })
  const unscheduled = "select (select count(*) from office.company) - (select count(*) from cronqueue.schedule)"
  while ((await queryNumber(url, unscheduled)) > 0) await sleep(500)

  const tokenOf = async (user: { name: string; role: string; groups?: string[] }): Promise<string> => {
    await request(`${origin}/api/v1/users`, adminToken, "POST", user)
    return JSON.parse(await request(`${origin}/api/v1/users/${user.name}/tokens`, adminToken, "POST", {})).token
  }
  const tokens = {
    bookkeeper: await tokenOf({ name: "bookkeeper0", role: "operator", groups: ["group0"] }),
    administrator: await tokenOf({ name: "owner", role: "admin" }),
  }
  return { origin, tokens }
}

/** The screens that the menu does not lead to directly, for a company that is the bookkeeper's. */
export async function innerScreens(url: string) {
  const company = String(firstCompany)
  const first = (table: string, column: string) =>
    queryNumber(url, `select min(id) from ${table} where ${column} = '${company}'`)
  return {
    "one company": `companies/${company}`,
    "companies, searched": "companies?search=ugyfel+12",
    "one company's tax": `tax/${company}`,
    "a company's month of invoices": `invoices?company=${company}&from=2026-03-01&to=2026-03-31`,
    "invoices, searched": "invoices?search=diohej",
    "invoices by partner": "invoices?sort=partner",
    "invoices with no paper": "invoices?document=false",
    "one invoice": `invoices/${await first("office.invoice", "company_id")}`,
    "a company's VAT for a year": `vat?company=${company}&from=2026-01-01&to=2026-12-31`,
    "documents with no invoice": "documents?match=missing",
    "documents, searched in vain": "documents?search=sehol",
    "one document": `documents/${await first("office.document", "company_id")}`,
    "one currency": "rates/EUR",
    "failed jobs": "jobs?state=failed",
    "one job": `jobs/${await first("cronqueue.history", "tenant")}`,
    "one schedule": `schedules/${await first("cronqueue.schedule", "tenant")}`,
  }
}

export const screens: Scenario = {
  name: "screens",
  title: "The office's screens with 2,000 companies and 1,000,000 invoices",
  method:
    "There are also 100,000 documents, 1 million finished jobs and 90,000 notifications. The bookkeeper has a sixth of " +
    "the companies. Chromium loads each screen once, to learn its requests. A screen's time is that of all of them " +
    "made together, the menu's included, and is the median of five. It leaves out drawing the page, and a paper's picture.",
  rounds: 1,
  optional: true,
  async measure(trial) {
    const url = await loadOffice(trial, { companies: trial.size(2000), invoices: trial.size(1_000_000) })
    const { origin, tokens } = await openOffice(trial, url)
    const labels = new Map(Object.entries(await innerScreens(url)).map(([label, screen]) => [screen, label]))

    const figures: Figures = {}
    for (const [role, token] of Object.entries(tokens)) {
      for (const [screen, addresses] of await requestsByScreen(origin, token, [...labels.keys()])) {
        const times = []
        for (let round = 0; round < 5; round++) {
          const start = now()
          await Promise.all(addresses.map((address) => request(address, token)))
          times.push(now() - start)
        }
        figures[`${role}: ${labels.get(screen) ?? screen} (ms)`] = median(times)
      }
    }
    return { "slowest screen (ms)": Math.max(...Object.values(figures)), ...figures }
  },
}
