import { Array, Data, Effect, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { Rights } from "../../../index.ts"
import { groupsUpTo } from "../shared/groups.ts"
import { contentColumns, lineColumns, partnerColumns, vatTotalColumns } from "./columns.ts"
import type {
  Invoice,
  InvoiceDetail,
  InvoiceLine,
  InvoicePartner,
  InvoiceVatTotal,
  InvoiceWithParts,
} from "./invoice.ts"
import { type Selection, selectInvoiceIds } from "./select.ts"

/** No invoice has this id, or its XML has not been downloaded. */
export class InvoiceNotFound extends Data.TaggedError("InvoiceNotFound")<{
  readonly message: string
  readonly localized: { readonly en: string; readonly hu: string }
}> {}

const noInvoice = (id: number) =>
  new InvoiceNotFound({
    message: `There is no invoice ${id}. See: cronqueue invoices list`,
    localized: { en: "There is no such invoice.", hu: "Nincs ilyen számla." },
  })

const noXml = (id: number) => {
  const message = `No XML has been downloaded for an invoice ${id}.`
  return new InvoiceNotFound({
    message,
    localized: { en: message, hu: "Ennek a számlának még nincs letöltve az XML-je." },
  })
}

/** For `= any(…::text::bigint[])`. The two drivers pass an array of numbers differently. */
export const idList = (ids: ReadonlyArray<number>) => `{${ids.join()}}`

/** In the order of `ids`. */
const invoicesWithIds = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const sql = yield* SqlClient.SqlClient
  return yield* sql<Invoice>`
    select id::float8, company_id as "companyId", direction, number, supplier_tax_number as "supplierTaxNumber",
      nullif(batch_index, 0) as "batchIndex", operation, ${contentColumns.select(sql)}, to_jsonb(labels) as labels,
      reported_at as "reportedAt", downloaded_at is not null as downloaded, line_count as "lineCount",
      download_error as "downloadError",
      case when download_error is not null then download_error_localized end as "localizedDownloadError",
      annulled_at as "annulledAt"
    from unnest(${idList(ids)}::text::bigint[]) with ordinality as wanted (id, place) join office.invoice i using (id)
    where ${yield* Rights.filter("i.company_id")} order by place`
})

/** Stored invoices, by default the last found first. */
export const listInvoices = (selection: Selection = {}) => Effect.flatMap(selectInvoiceIds(selection), invoicesWithIds)

const withParts = Effect.fnUntraced(function* (invoices: ReadonlyArray<Invoice>) {
  const sql = yield* SqlClient.SqlClient
  const ids = idList(invoices.map(({ id }) => id))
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
  return invoices.map((invoice): InvoiceWithParts => ({
    ...invoice,
    partners: partners.get(invoice.id) ?? [],
    lines: lines.get(invoice.id) ?? [],
    vatTotals: vatTotals.get(invoice.id) ?? [],
  }))
})

const pageSize = 200
const linesAtOnce = 2000

/** These invoices, a page at a time. */
export const invoicePages = (ids: ReadonlyArray<number>) =>
  Stream.mapEffect(Stream.fromIterable(Array.chunksOf(ids, pageSize), { chunkSize: 1 }), invoicesWithIds)

/** These invoices with their partners, lines and totals, in pages that are shorter where invoices have many lines. */
export const pagesWithParts = (ids: ReadonlyArray<number>) =>
  invoicePages(ids).pipe(
    Stream.flatMap((page) =>
      Stream.fromIterable(
        groupsUpTo(page, linesAtOnce, ({ lineCount }) => lineCount),
        { chunkSize: 1 },
      ),
    ),
    Stream.mapEffect(withParts),
  )

/** The original and all that modify it, as far as the company has them. Empty for an invoice that stands alone. */
const chainOf = Effect.fnUntraced(function* (invoice: Invoice) {
  const sql = yield* SqlClient.SqlClient
  const original = invoice.originalNumber ?? invoice.number
  const links = yield* sql<{ id: number }>`
    select id::float8 from office.invoice
    where company_id = ${invoice.companyId} and direction = ${invoice.direction}
      and supplier_tax_number = ${invoice.supplierTaxNumber}
      and (original_number = ${original} or (number = ${original} and original_number is null))
    order by original_number is not null, modification_index, issue_date, id`
  return links.length > 1 || invoice.originalNumber !== null ? yield* invoicesWithIds(links.map(({ id }) => id)) : []
})

/** One invoice, with everything that was read from it. */
export const getInvoice = Effect.fnUntraced(function* (id: number) {
  const [invoice] = yield* Effect.flatMap(invoicesWithIds([id]), withParts)
  if (invoice === undefined) return yield* noInvoice(id)
  const detail: InvoiceDetail = { ...invoice, chain: yield* chainOf(invoice) }
  return detail
})

/** The invoice as it was reported to NAV, byte for byte. */
export const getInvoiceXml = Effect.fnUntraced(function* (id: number) {
  const sql = yield* SqlClient.SqlClient
  const [row] = yield* sql<{ xml: Uint8Array }>`
    select xml from office.invoice_xml join office.invoice i on i.id = invoice_id
    where invoice_id = ${id}::bigint and ${yield* Rights.filter("i.company_id")}`
  return row?.xml ?? (yield* noXml(id))
})

/**
 * Marks an invoice as annulled, or takes the mark off.
 * NAV annuls a whole report, so the mark covers every invoice of a document that modifies several.
 */
export const markAnnulled = Effect.fnUntraced(function* (id: number, annulled: boolean) {
  const sql = yield* SqlClient.SqlClient
  const invoice = yield* getInvoice(id)
  yield* sql`
    update office.invoice
    set annulled_at = case when ${annulled} then cronqueue.now() end
    where number = ${invoice.number} and supplier_tax_number = ${invoice.supplierTaxNumber}
      and company_id = ${invoice.companyId} and direction = ${invoice.direction}
      and (annulled_at is null) = ${annulled}`
  return yield* getInvoice(id)
})
