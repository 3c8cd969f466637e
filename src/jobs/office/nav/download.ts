import { Effect } from "effect"
import { SqlClient, type Statement } from "effect/sql"
import { Engine, Hook, Notifications, type Run } from "../../../index.ts"
import { CompanyNotReady, openCredentials } from "../companies/credentials.ts"
import { NavClient } from "./client/client.ts"
import { contentColumns, lineColumns, partnerColumns, vatTotalColumns } from "../invoices/columns.ts"
import type { InvoiceContent } from "../invoices/invoice.ts"
import { readInvoice } from "../invoices/invoice-xml.ts"
import { attempts, downloadErrors } from "./jobs.ts"
import { applyLabelRules } from "./labels.ts"
import type { FindPending, Pending } from "./pending.ts"
import { recoveryDelayMs } from "./recovery.ts"

const storedEvent = "invoice.stored"

/** After this many recoveries, a fault of the invoice's own is only recorded. They span about a day and a half. */
const recoveriesBeforeGivingUp = 7
/** A fault of NAV or of the company is the sync's to report, unless it holds up one invoice for this many recoveries. */
const recoveriesBeforeTelling = 4

/** Not where another run has stored the invoice, or a digest has brought a newer report since it was read. */
const stillPending = (sql: SqlClient.SqlClient, { id, revision }: Pending) =>
  sql`id = ${id}::bigint and downloaded_at is null and cardinality(transaction_ids) = ${revision}`

const keepXml = (sql: SqlClient.SqlClient, invoices: Statement.Fragment, xml: Uint8Array) =>
  sql`insert into office.invoice_xml select id, ${xml}::bytea from ${invoices}
    on conflict (invoice_id) do update set xml = excluded.xml`

const store = Effect.fnUntraced(function* (invoice: Pending, content: InvoiceContent, xml: Uint8Array) {
  const sql = yield* SqlClient.SqlClient
  const { lines, partners, vatTotals, ...facts } = content
  const insertParts = (table: string, columns: typeof lineColumns, rows: ReadonlyArray<object>) => sql`
    insert into office.${sql.literal(table)} (invoice_id, ${columns.names(sql)})
    select stored.id, ${columns.given(sql)}
    from stored, jsonb_to_recordset(${JSON.stringify(rows)}::jsonb) as given (${columns.record(sql)})`
  const [stored] = yield* sql<{ hasLabelRules: boolean }>`
    with stored as (
      update office.invoice set
        (${contentColumns.names(sql)}) = (
          select ${contentColumns.given(sql)}
          from jsonb_to_record(${JSON.stringify(facts)}::jsonb) as given (${contentColumns.record(sql)})),
        line_count = ${lines.length}, downloaded_at = cronqueue.now(), download_error = null, recover_at = null
      where ${stillPending(sql, invoice)} returning id),
      original as (${keepXml(sql, sql`stored`, xml)}),
      lines as (${insertParts("invoice_line", lineColumns, lines)}),
      partners as (${insertParts("invoice_partner", partnerColumns, partners)}),
      totals as (${insertParts("invoice_vat_total", vatTotalColumns, vatTotals)})
    select exists (select from office.label_rule where company_id = ${invoice.companyId}) as "hasLabelRules" from stored`
  if (stored === undefined) return
  // Asked afresh, because the company's first rule may have come while NAV was answering.
  const [labelled] = stored.hasLabelRules ? yield* applyLabelRules(sql, sql`i.id = ${invoice.id}::bigint`) : []
  const { id, companyId, direction, number, supplierTaxNumber, batchIndex, operation, revision } = invoice
  const identity = { id, companyId, direction, number, supplierTaxNumber, batchIndex, operation, revision }
  // The lines stay out: they can exceed a payload's limit.
  const payload = { ...identity, ...facts, partners, labels: labelled?.labels ?? [], lineCount: lines.length }
  yield* Hook.emit(storedEvent, [{ payload, tenant: companyId }])
})

interface DownloadError {
  readonly _tag: keyof typeof downloadErrors
  readonly message: string
  readonly localized?: { readonly en: string; readonly hu: string }
}

/** After a job's last attempt: records why, sets the back-off, and tells the company's users if that is news. */
const noteFailure = Effect.fnUntraced(function* (invoice: Pending, error: DownloadError) {
  const sql = yield* SqlClient.SqlClient
  const now = yield* Engine.now
  const ownFault = error._tag.startsWith("Invoice")
  const companyWide = error._tag === "NavUnavailable" || error._tag === "NavAccessDenied" || error._tag === "VaultError"
  const tell = invoice.toldError !== error._tag && (!companyWide || invoice.recoveries >= recoveriesBeforeTelling)
  const givenUp = ownFault && invoice.recoveries >= recoveriesBeforeGivingUp
  const recoverAt = givenUp ? null : new Date(now.getTime() + recoveryDelayMs(invoice.recoveries))
  yield* sql`
    update office.invoice
    set download_error = ${error.message}, told_error = ${tell ? error._tag : invoice.toldError}, recover_at = ${recoverAt}
    where ${stillPending(sql, invoice)}`
  if (!tell) return
  yield* Notifications.send({
    kind: "invoice.not_downloaded",
    level: "error",
    tenant: invoice.companyId,
    title: {
      en: `${invoice.companyName}: invoice ${invoice.number} was not downloaded`,
      hu: `${invoice.companyName}: a(z) ${invoice.number} számlát nem sikerült letölteni`,
    },
    message: error.localized ?? error.message,
    data: { invoiceId: invoice.id },
    // One cause can hit a thousand invoices: it is told at most once a day.
    once: { topic: `nav_invoice_data/${invoice.companyId}/${error._tag}`, cause: now.toISOString().slice(0, 10) },
  })
})

/** Downloads and stores one invoice. Running it again changes nothing. */
export const downloadInvoice = Effect.fnUntraced(function* (run: Run, invoiceId: number, findPending: FindPending) {
  const sql = yield* SqlClient.SqlClient
  const client = yield* NavClient
  const invoice = yield* findPending(invoiceId)
  if (invoice === undefined) return yield* run.skip("The invoice is already downloaded, or is gone.")
  const { sealed } = invoice
  if (sealed === null) return yield* new CompanyNotReady({ company: invoice.companyId })

  yield* Effect.gen(function* () {
    const xml = yield* client.invoiceXml(yield* openCredentials(invoice.taxNumber, sealed), invoice)
    const content = yield* readInvoice(xml, invoice).pipe(
      // A person can still read what this program cannot.
      Effect.tapError(() => keepXml(sql, sql`office.invoice where ${stillPending(sql, invoice)}`, xml)),
    )
    // With no labels to give and no host to tell, it is one statement and needs no transaction.
    const oneStatement = !invoice.hasLabelRules && !(yield* Hook.isBound(storedEvent))
    yield* oneStatement ? store(invoice, content, xml) : sql.withTransaction(store(invoice, content, xml))
  }).pipe(
    Effect.tapError((error) =>
      run.attempt >= attempts[downloadErrors[error._tag]]
        ? sql.withTransaction(noteFailure(invoice, error))
        : Effect.void,
    ),
  )
})
