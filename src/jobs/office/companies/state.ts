import { Effect } from "effect"
import { Rights, Schedules, Source } from "../../../index.ts"
import { compareNames } from "../shared/names.ts"
import { officeSql } from "../shared/sql.ts"
import { type CompanyGroup, type CompanyState, troubledStates } from "./views.ts"
import { navSourceName } from "./companies.ts"
import { type CompanyHealth, companyHealth } from "./health.ts"

const chainsOf = (tenant?: string) =>
  Effect.map(
    Schedules.list({ source: navSourceName, tenant }),
    (schedules) => new Map(schedules.map((schedule) => [schedule.key, schedule])),
  )

/** The live sync schedules, by company. */
export const chainsByCompany = chainsOf()

/** Adds to each company its schedule and its numbers of invoices. */
export const withSyncState = Effect.fnUntraced(function* (companies: ReadonlyArray<CompanyHealth>) {
  const sql = yield* officeSql
  const chains = yield* chainsOf(companies.length === 1 ? companies[0]?.id : undefined)
  const rows = yield* sql<Pick<CompanyState, "id" | "invoices" | "notDownloaded">>`
    select c.id,
      (select count(*)::integer from office.invoice where company_id = c.id) as invoices,
      (select count(*)::integer from office.invoice where company_id = c.id and downloaded_at is null) as "notDownloaded"
    from jsonb_array_elements_text(${JSON.stringify(companies.map(({ id }) => id))}::jsonb) as c (id)`
  const counts = new Map(rows.map((row) => [row.id, row]))
  return companies.map((company): CompanyState => {
    const chain = chains.get(company.id)
    return {
      ...company,
      scheduleId: chain?.id ?? null,
      nextSyncAt: chain?.state === "active" ? chain.nextAt : null,
      lastJobId: chain?.lastJobId ?? null,
      ...(counts.get(company.id) ?? { invoices: 0, notDownloaded: 0 }),
    }
  })
})

/** The state of a company that is known to exist. */
export const stateOf = (id: string) =>
  companyHealth({ id }).pipe(
    Effect.flatMap(withSyncState),
    Effect.map(([state]) => state!),
  )

/** The groups that these companies are in, by name. */
export const groupsOf = (companies: ReadonlyArray<CompanyHealth>): ReadonlyArray<CompanyGroup> => {
  const groups = new Map<string, CompanyGroup>()
  for (const company of companies) {
    if (company.group === null) continue
    const { companies = 0, troubled = 0 } = groups.get(company.group) ?? {}
    groups.set(company.group, {
      name: company.group,
      companies: companies + 1,
      troubled: troubled + Number(troubledStates.includes(company.state)),
    })
  }
  return [...groups.values()].sort((a, b) => compareNames(a.name, b.name))
}

/** Syncs a company now, after a remedy, so that nobody has to wait for its next slot to see that it worked. */
export const syncSoon = (company: string) =>
  Source.sync(navSourceName).pipe(
    Effect.andThen(Schedules.runNow({ source: navSourceName, key: company })),
    // The source lists every company, whoever asks.
    Rights.unlimited,
    // It has no schedule, or a sync is under way. Either way the change itself has been stored.
    Effect.catchIf(
      (error) => error._tag !== "SqlError",
      () => Effect.void,
    ),
  )
