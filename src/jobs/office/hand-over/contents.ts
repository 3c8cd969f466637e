import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Engine } from "../../../index.ts"
import { findCompany } from "../companies/companies.ts"
import { idList } from "../invoices/invoices.ts"
import { selectInvoiceIds } from "../invoices/select.ts"
import { type Period, vatByRate } from "../invoices/vat.ts"
import { documentsOf } from "./documents.ts"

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
