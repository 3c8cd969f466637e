import { Data, Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Rights, Source } from "../../../index.ts"
import { compareNames, hasWordsOf } from "../shared/names.ts"
import type { Company } from "./views.ts"
import { parseTaxNumber } from "./tax-number.ts"

/** No company has this id or tax number. */
export class CompanyNotFound extends Data.TaggedError("CompanyNotFound")<{ readonly company: string }> {
  get localized() {
    return {
      en: `No company has the id or tax number "${this.company}".`,
      hu: `Nincs ilyen azonosítójú vagy adószámú cég: ${this.company}.`,
    }
  }
  override get message() {
    return `${this.localized.en} See: cronqueue companies list`
  }
}

/** The source that gives each company its invoice sync. */
export const navSourceName = "nav"

/** The switch that stops every request to Online Számla. */
export const navSwitch = "nav_sync"

export const companyColumns = (sql: SqlClient.SqlClient) => sql`
  id, name, tax_number as "taxNumber", group_name as "group", active, digest,
  nav_credentials is not null as "hasCredentials", interval_minutes as "intervalMinutes",
  sync_from as "syncFrom", sync_error as "syncError"`

export interface CompanyFilter {
  readonly group?: string | undefined
  /** Words in the name, id or tax number. */
  readonly search?: string | undefined
}

/** Those of the companies that match, by name. An office has few enough to search and sort them here. */
export const chooseCompanies = <A extends Pick<Company, "id" | "name" | "taxNumber" | "group">>(
  companies: ReadonlyArray<A>,
  { group, search }: CompanyFilter,
) => {
  const matches = search === undefined ? undefined : hasWordsOf(parseTaxNumber(search) ?? search)
  return companies
    .filter((company) => group === undefined || company.group === group)
    .filter(({ name, id, taxNumber }) => matches?.(`${name} ${id} ${taxNumber}`) ?? true)
    .sort((a, b) => compareNames(a.name, b.name) || compareNames(a.taxNumber, b.taxNumber))
}

/** Companies by name. */
export const listCompanies = Effect.fnUntraced(function* (filter: CompanyFilter = {}) {
  const sql = yield* SqlClient.SqlClient
  const all = yield* sql<Company>`select ${companyColumns(sql)} from office.company where ${yield* Rights.filter("id")}`
  return chooseCompanies(all, filter)
})

/** The company with this id, or else with this tax number in any spelling. */
export const findCompany = Effect.fnUntraced(function* (company: string) {
  const sql = yield* SqlClient.SqlClient
  const [found] = yield* sql<Company>`
    select ${companyColumns(sql)} from office.company
    where (id = ${company} or tax_number = ${parseTaxNumber(company) ?? ""}) and ${yield* Rights.filter("id")}
    order by id = ${company} desc limit 1`
  return found ?? (yield* new CompanyNotFound({ company }))
})

/** Turns a company, or only its scheduled sync, on or off. */
export const switchCompany = Effect.fnUntraced(function* (
  company: string,
  to: { readonly active?: boolean | undefined; readonly digest?: boolean | undefined },
) {
  const sql = yield* SqlClient.SqlClient
  const { id } = yield* findCompany(company)
  yield* sql`
    update office.company
    set active = coalesce(${to.active ?? null}::boolean, active), digest = coalesce(${to.digest ?? null}::boolean, digest),
      ready_at = case when active and digest then ready_at else cronqueue.now() end
    where id = ${id}`
  yield* Source.refresh(navSourceName)
  return yield* findCompany(id)
})

/** Erases a company's NAV credentials, which ends its sync. Its invoices stay. */
export const forgetCredentials = Effect.fnUntraced(function* (company: string) {
  const sql = yield* SqlClient.SqlClient
  const { id } = yield* findCompany(company)
  yield* sql`update office.company set nav_credentials = null, sync_error = null, sync_failure = null where id = ${id}`
  yield* Source.refresh(navSourceName)
  return yield* findCompany(id)
})
