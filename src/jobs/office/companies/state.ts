import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Schedules } from "../../../index.ts"
import type { Company, CompanyState } from "./api.ts"
import { navSourceName } from "./companies.ts"

const pageSize = 1000

/** The live sync schedules, by company. */
export const chainsByCompany = Effect.gen(function* () {
  const schedules = [...(yield* Schedules.list({ source: navSourceName, limit: pageSize }))]
  for (let seen = pageSize; schedules.length === seen; seen += pageSize) {
    schedules.push(...(yield* Schedules.list({ source: navSourceName, limit: pageSize, after: schedules.at(-1)?.id })))
  }
  return new Map(schedules.filter(({ state }) => state !== "retired").map((schedule) => [schedule.key, schedule]))
})

/** Adds to each company how far its sync has got. */
export const withSyncState = Effect.fnUntraced(function* (companies: ReadonlyArray<Company>) {
  const sql = yield* SqlClient.SqlClient
  const chains = yield* chainsByCompany
  const rows = yield* sql<Pick<CompanyState, "id" | "syncedTo" | "invoices" | "notDownloaded">>`
    select c.id,
      (select min(synced_to) from office.nav_cursor where company_id = c.id having count(*) = 2) as "syncedTo",
      (select count(*)::integer from office.invoice where company_id = c.id) as invoices,
      (select count(*)::integer from office.invoice where company_id = c.id and downloaded_at is null) as "notDownloaded"
    from jsonb_array_elements_text(${JSON.stringify(companies.map(({ id }) => id))}::jsonb) as c (id)`
  const progress = new Map(rows.map((row) => [row.id, row]))
  return companies.map((company): CompanyState => {
    const chain = chains.get(company.id)
    return {
      ...company,
      scheduleId: chain?.id ?? null,
      nextSyncAt: chain?.state === "active" ? chain.nextAt : null,
      lastJobId: chain?.lastJobId ?? null,
      ...(progress.get(company.id) ?? { syncedTo: null, invoices: 0, notDownloaded: 0 }),
    }
  })
})
