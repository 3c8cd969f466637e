import { Data, Effect } from "effect"
import { SqlClient } from "effect/sql"
import { findCompany } from "../companies/companies.ts"
import { parseTaxNumber } from "../companies/tax-number.ts"
import { contains } from "../shared/search.ts"
import type { InvoiceFilter } from "./api.ts"
import { contentColumns, lineColumns, partnerColumns, vatTotalColumns } from "./columns.ts"
import type { Invoice, InvoiceDetail, InvoiceLine, InvoicePartner, InvoiceVatTotal } from "./invoice.ts"

/** No invoice has this id, or its XML has not been downloaded. */
export class InvoiceNotFound extends Data.TaggedError("InvoiceNotFound")<{ readonly message: string }> {}

const invoiceColumns = (sql: SqlClient.SqlClient) => sql`
  id::float8, company_id as "companyId", direction, number, supplier_tax_number as "supplierTaxNumber",
  nullif(batch_index, 0) as "batchIndex", operation, ${contentColumns.select(sql)}, to_jsonb(labels) as labels,
  reported_at as "reportedAt", downloaded_at is not null as downloaded, line_count as "lineCount",
  download_error as "downloadError"`

/** Stored invoices, the last found first. `before` is the id of the last one on the page before. */
export const listInvoices = Effect.fnUntraced(function* (
  filter: InvoiceFilter & { readonly before?: number | undefined; readonly limit?: number | undefined } = {},
) {
  const sql = yield* SqlClient.SqlClient
  const { company, direction, number, search, label, from, to, downloaded, before, limit } = filter
  const searched = sql`concat_ws(' ', number, supplier_name, supplier_tax_number, customer_name, customer_tax_number)`
  const conditions = [
    company !== undefined && sql`company_id = ${(yield* findCompany(company)).id}`,
    direction !== undefined && sql`direction = ${direction}`,
    number !== undefined && sql`number = ${number}`,
    search !== undefined &&
      sql.or([search, parseTaxNumber(search) ?? search].map((part) => contains(sql, searched, part))),
    label !== undefined && sql`${label}::text = any(labels)`,
    from !== undefined && sql`issue_date >= ${from}::text::date`,
    to !== undefined && sql`issue_date <= ${to}::text::date`,
    downloaded !== undefined && (downloaded ? sql`downloaded_at is not null` : sql`downloaded_at is null`),
    before !== undefined && sql`id < ${before}::bigint`,
  ]
  return yield* sql<Invoice>`
    select ${invoiceColumns(sql)} from office.invoice
    where ${sql.and(conditions.filter((condition) => condition !== false))}
    order by invoice.id desc limit ${limit ?? null}::integer`
})

/** Adds to each invoice its partners, lines and totals by VAT rate. */
export const withDetails = Effect.fnUntraced(function* (invoices: ReadonlyArray<Invoice>) {
  const sql = yield* SqlClient.SqlClient
  const ids = `{${invoices.map(({ id }) => id).join()}}`
  const partsOf = <Part>(table: string, columns: typeof lineColumns, order: string) =>
    sql<{ id: number; parts: ReadonlyArray<Part> }>`
      select invoice_id::float8 as id, json_agg(part order by part.${sql.literal(order)}) as parts
      from office.${sql.literal(table)}, lateral (select ${columns.select(sql)}) as part
      where invoice_id = any(${ids}::text::bigint[]) group by invoice_id`.pipe(
      Effect.map((rows) => new Map(rows.map(({ id, parts }) => [id, parts]))),
    )
  const partners = yield* partsOf<InvoicePartner>("invoice_partner", partnerColumns, "role <> 'supplier', part.role")
  const lines = yield* partsOf<InvoiceLine>("invoice_line", lineColumns, "position")
  const vatTotals = yield* partsOf<InvoiceVatTotal>("invoice_vat_total", vatTotalColumns, "position")
  return invoices.map((invoice): InvoiceDetail => ({
    ...invoice,
    partners: partners.get(invoice.id) ?? [],
    lines: lines.get(invoice.id) ?? [],
    vatTotals: vatTotals.get(invoice.id) ?? [],
  }))
})

/** One invoice, with everything that was read from it. */
export const getInvoice = Effect.fnUntraced(function* (id: number) {
  const sql = yield* SqlClient.SqlClient
  const rows = yield* sql<Invoice>`select ${invoiceColumns(sql)} from office.invoice where id = ${id}::bigint`
  const [invoice] = yield* withDetails(rows)
  return invoice ?? (yield* new InvoiceNotFound({ message: `There is no invoice ${id}. See: cronqueue invoices list` }))
})

/** The invoice as it was reported to NAV, byte for byte. */
export const getInvoiceXml = Effect.fnUntraced(function* (id: number) {
  const sql = yield* SqlClient.SqlClient
  const [row] = yield* sql<{ xml: Uint8Array }>`select xml from office.invoice_xml where invoice_id = ${id}::bigint`
  return row?.xml ?? (yield* new InvoiceNotFound({ message: `No XML has been downloaded for an invoice ${id}.` }))
})
