import { Effect } from "effect"
import { SqlClient, type Statement } from "effect/sql"
import { Hook } from "../../../index.ts"
import { contentColumns, lineColumns, partnerColumns, vatTotalColumns } from "../invoices/columns.ts"
import { readerVersion } from "../invoices/invoice-xml.ts"
import type { InvoiceContent } from "../invoices/invoice.ts"
import { applyLabelRules } from "./labels.ts"
import type { Pending } from "./pending.ts"

export const storedEvent = "invoice.stored"

/** Not where a digest has brought a newer report since it was read. */
const sameRevision = (sql: SqlClient.SqlClient, { id, revision }: Pending) =>
  sql`id = ${id}::bigint and cardinality(transaction_ids) = ${revision}`

/** Nor where another run has stored the invoice. */
export const stillPending = (sql: SqlClient.SqlClient, invoice: Pending) =>
  sql`${sameRevision(sql, invoice)} and downloaded_at is null`

export const keepXml = (sql: SqlClient.SqlClient, invoices: Statement.Fragment, xml: Uint8Array) =>
  sql`insert into office.invoice_xml select id, ${xml}::bytea from ${invoices}
    on conflict (invoice_id) do update set xml = excluded.xml`

/** Deletes the lines, partners and totals of the invoices whose ids the query gives. */
export const deleteParts = (sql: SqlClient.SqlClient, ids: Statement.Fragment) => sql`
  with chosen as (${ids}),
    lines as (delete from office.invoice_line where invoice_id in (table chosen)),
    partners as (delete from office.invoice_partner where invoice_id in (table chosen))
  delete from office.invoice_vat_total where invoice_id in (table chosen)`

/** The `with` clause that writes an invoice's content. `stored` has its id, if it met the condition. */
const writeContent = (
  sql: SqlClient.SqlClient,
  { lines, partners, vatTotals, ...facts }: InvoiceContent,
  andSet: Statement.Fragment,
) => {
  const insertParts = (table: string, columns: typeof lineColumns, rows: ReadonlyArray<object>) => sql`
    insert into office.${sql.literal(table)} (invoice_id, ${columns.names(sql)})
    select stored.id, ${columns.given(sql)}
    from stored, jsonb_to_recordset(${JSON.stringify(rows)}::jsonb) as given (${columns.record(sql)})`
  return sql`
    with stored as (
      update office.invoice set
        (${contentColumns.names(sql)}) = (
          select ${contentColumns.given(sql)}
          from jsonb_to_record(${JSON.stringify(facts)}::jsonb) as given (${contentColumns.record(sql)})),
        line_count = ${lines.length}, read_version = ${readerVersion}${andSet} returning id),
      lines as (${insertParts("invoice_line", lineColumns, lines)}),
      partners as (${insertParts("invoice_partner", partnerColumns, partners)}),
      totals as (${insertParts("invoice_vat_total", vatTotalColumns, vatTotals)})`
}

/** Stores a downloaded invoice, labels it and tells the host. */
export const storeInvoice = Effect.fnUntraced(function* (
  invoice: Pending,
  content: InvoiceContent,
  xml: Uint8Array,
  electronicHash: string | null = null,
) {
  const sql = yield* SqlClient.SqlClient
  const downloaded = sql`, downloaded_at = cronqueue.now(), download_error = null, recover_at = null,
    electronic_hash = ${electronicHash} where ${stillPending(sql, invoice)}`
  const [stored] = yield* sql<{ hasLabelRules: boolean }>`
    ${writeContent(sql, content, downloaded)}, original as (${keepXml(sql, sql`stored`, xml)})
    select exists (select from office.label_rule where company_id = ${invoice.companyId} or company_id is null)
      as "hasLabelRules" from stored`
  if (stored === undefined) return
  // Asked afresh, because the company's first rule may have come while NAV was answering.
  const [labelled] = stored.hasLabelRules ? yield* applyLabelRules(sql, sql`i.id = ${invoice.id}::bigint`) : []
  const { id, companyId, direction, number, supplierTaxNumber, batchIndex, operation, revision } = invoice
  const identity = { id, companyId, direction, number, supplierTaxNumber, batchIndex, operation, revision }
  // The lines stay out: they can exceed a payload's limit.
  const { lines, vatTotals: _, ...header } = content
  const payload = { ...identity, ...header, labels: labelled?.labels ?? [], lineCount: lines.length }
  yield* Hook.emit(storedEvent, [{ payload, tenant: companyId }])
})

/** Replaces what was read from a stored invoice. The invoice is no news, so the host is not told. It needs a transaction. */
export const replaceContent = Effect.fnUntraced(function* (invoice: Pending, content: InvoiceContent) {
  const sql = yield* SqlClient.SqlClient
  const unchanged = sql`${sameRevision(sql, invoice)} and downloaded_at is not null`
  yield* deleteParts(sql, sql`select id from office.invoice where ${unchanged} for no key update`)
  yield* sql`${writeContent(sql, content, sql` where ${unchanged}`)} select 1`
})
