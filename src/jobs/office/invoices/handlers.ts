import { Effect, Stream } from "effect"
import type { SqlClient } from "effect/sql"
import { asInvalid, asNotFound, audit, implement, rowsForPage, toPage } from "../../../http.ts"
import { companyId } from "../companies/company-id.ts"
import { InvoicesApi } from "./api.ts"
import { csvOf } from "./csv.ts"
import { getInvoice, getInvoiceXml, listInvoices, markAnnulled } from "./invoices.ts"
import { selectInvoiceIds } from "./select.ts"
import { limitToMember, vatGroupOf } from "./vat-group.ts"
import { vatByRate } from "./vat.ts"

export const invoicesApi = implement(InvoicesApi, {
  list: ({ query }) =>
    listInvoices({
      ...query,
      before: query.cursor === undefined ? undefined : Number(query.cursor),
      limit: rowsForPage(query),
    }).pipe(
      Effect.map((rows) => toPage(rows, query, (last) => last.id)),
      Effect.catchTag("CompanyNotFound", asNotFound),
    ),
  export: Effect.fnUntraced(function* ({ query }) {
    // Chosen first: once the file has begun, an error can only cut it off.
    const ids = yield* selectInvoiceIds(query).pipe(Effect.catchTag("CompanyNotFound", asNotFound))
    const context = yield* Effect.context<SqlClient.SqlClient>()
    return csvOf(ids, query).pipe(Stream.encodeText, Stream.provideContext(context))
  }),
  vat: ({ query: { company, from, to } }) =>
    vatByRate(company, { from, to }).pipe(
      Effect.map((summary) => ({ ...summary, from, to })),
      Effect.catchTags({ CompanyNotFound: asNotFound, PeriodReversed: asInvalid }),
    ),
  get: ({ params }) => getInvoice(params.id).pipe(Effect.catchTag("InvoiceNotFound", asNotFound)),
  xml: ({ params }) => getInvoiceXml(params.id).pipe(Effect.catchTag("InvoiceNotFound", asNotFound)),
  annul: ({ params, payload: { annulled } }) =>
    markAnnulled(params.id, annulled).pipe(
      Effect.tap(({ companyId, number }) =>
        audit(annulled ? "invoice.annul" : "invoice.restore", companyId, { number, invoiceId: params.id }),
      ),
      Effect.catchTag("InvoiceNotFound", asNotFound),
    ),
  vatGroup: ({ params }) => vatGroupOf(params.company).pipe(Effect.catchTag("CompanyNotFound", asNotFound)),
  limitToMember: Effect.fnUntraced(function* ({ params, payload }) {
    const company = yield* companyId(params.company)
    const group = yield* limitToMember(company, payload.limitedTo).pipe(
      Effect.catchTags({ CompanyNotFound: asNotFound, NotAMember: asInvalid }),
    )
    yield* audit("company.vat_group", company, { limitedTo: group.limitedTo, removed: group.removed })
    return group
  }),
})
