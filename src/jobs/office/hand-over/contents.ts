import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Engine } from "../../../index.ts"
import { findCompany } from "../companies/companies.ts"
import { idList } from "../invoices/invoices.ts"
import { selectInvoiceIds } from "../invoices/select.ts"
import { type Period, vatByRate } from "../invoices/vat.ts"

export interface HandedDocument {
  readonly id: number
  readonly name: string
  readonly arrived: string
}

const documentsOf = Effect.fnUntraced(function* (companyId: string, { from, to }: Period) {
  const sql = yield* SqlClient.SqlClient
  return yield* sql<HandedDocument>`
    select id::float8, name, to_char(day, 'YYYY-MM-DD') as arrived
    from office.document d, lateral (select (stored_at at time zone 'Europe/Budapest')::date as day) as arrival
    where company_id = ${companyId} and day between ${from ?? "-infinity"}::text::date and ${to ?? "infinity"}::text::date
    order by d.id`
})

const lineCountsOf = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const sql = yield* SqlClient.SqlClient
  const [row] = yield* sql<{ counts: ReadonlyArray<number> }>`
    select to_json(array(
      select line_count from unnest(${idList(ids)}::text::bigint[]) with ordinality as wanted (id, place)
      left join office.invoice using (id) order by place)) as counts`
  return row?.counts ?? []
})

/** What a hand-over will hold. It is chosen before the first byte is sent, while a refusal can still be given. */
export const contentsOf = Effect.fnUntraced(function* (given: string, { from, to }: Period) {
  const period = { from, to }
  const company = yield* findCompany(given)
  const vat = yield* vatByRate(company.id, period)
  const invoiceIds = yield* selectInvoiceIds({
    company: company.id,
    ...period,
    by: "delivery",
    sort: "delivery",
    order: "asc",
  })
  return {
    company,
    period,
    vat,
    invoiceIds,
    lineCounts: yield* lineCountsOf(invoiceIds),
    documents: yield* documentsOf(company.id, period),
    at: yield* Engine.now,
  }
})

export type Contents = Effect.Success<ReturnType<typeof contentsOf>>
