import { Data, Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Rights, Source } from "../../../index.ts"
import { contains } from "../shared/search.ts"
import type { Company } from "./api.ts"
import { parseTaxNumber } from "./tax-number.ts"

/** No company has this id or tax number. */
export class CompanyNotFound extends Data.TaggedError("CompanyNotFound")<{ readonly company: string }> {
  override get message() {
    return `No company has the id or tax number "${this.company}". See: cronqueue companies list`
  }
}

/** The source that gives each company its invoice sync. */
export const navSourceName = "nav"

export const companyColumns = (sql: SqlClient.SqlClient) => sql`
  id, name, tax_number as "taxNumber", group_name as "group", active, digest,
  nav_credentials is not null as "hasCredentials", interval_minutes as "intervalMinutes",
  sync_from as "syncFrom", sync_error as "syncError"`

export interface CompanyFilter {
  readonly group?: string | undefined
  /** Part of the name, id or tax number. */
  readonly search?: string | undefined
  /** The id of the last company of the page before. */
  readonly after?: string | undefined
  readonly limit?: number | undefined
}

/** Companies by name. */
export const listCompanies = Effect.fnUntraced(function* ({ group, search, after, limit }: CompanyFilter = {}) {
  const sql = yield* SqlClient.SqlClient
  return yield* sql<Company>`
      select ${companyColumns(sql)} from office.company
      where ${sql.and([
        yield* Rights.filter("id"),
        ...(group === undefined ? [] : [sql`group_name = ${group}`]),
        ...(search === undefined
          ? []
          : [contains(sql, sql`concat_ws(' ', name, id, tax_number)`, parseTaxNumber(search) ?? search)]),
        ...(after === undefined ? [] : [sql`(name, id) > (select name, id from office.company where id = ${after})`]),
      ])}
      order by name, id limit ${limit ?? null}::integer`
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
    set active = coalesce(${to.active ?? null}::boolean, active), digest = coalesce(${to.digest ?? null}::boolean, digest)
    where id = ${id}`
  yield* Source.refresh(navSourceName)
  return yield* findCompany(id)
})

/** Erases a company's NAV credentials, which ends its sync. Its invoices stay. */
export const forgetCredentials = Effect.fnUntraced(function* (company: string) {
  const sql = yield* SqlClient.SqlClient
  const { id } = yield* findCompany(company)
  yield* sql`update office.company set nav_credentials = null, sync_error = null where id = ${id}`
  yield* Source.refresh(navSourceName)
  return yield* findCompany(id)
})
