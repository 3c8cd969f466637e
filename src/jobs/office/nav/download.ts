import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Engine, Hook, Notifications, type Run } from "../../../index.ts"
import { CompanyNotReady, openCredentials } from "../companies/credentials.ts"
import { electronicHashOf, NavClient } from "./client/client.ts"
import { readerVersion, readInvoice } from "../invoices/invoice-xml.ts"
import { followNewInvoices } from "../matching/follow-invoices.ts"
import { attempts, downloadErrors } from "./jobs.ts"
import type { FindPending, Pending } from "./pending.ts"
import { recoveryDelayMs } from "./recovery.ts"
import { keepXml, stillPending, storedEvent, storeInvoice } from "./store-invoice.ts"

/** After this many recoveries, a fault of the invoice's own is only recorded. They span about a day and a half. */
const recoveriesBeforeGivingUp = 7
/** A fault of NAV or of the company is the sync's to report, unless it holds up one invoice for this many recoveries. */
const recoveriesBeforeTelling = 4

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
    set download_error = ${error.message}, told_error = ${tell ? error._tag : invoice.toldError}, recover_at = ${recoverAt},
      download_error_localized = ${error.localized ? JSON.stringify(error.localized) : null}::jsonb, read_version = ${readerVersion}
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
  if (invoice === undefined)
    return yield* run.skip({
      en: "The invoice is already downloaded, or is gone.",
      hu: "A számlát már letöltöttük, vagy azóta törölték.",
    })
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
    const hash = electronicHashOf(xml)
    const store = storeInvoice(invoice, content, xml, hash)
    yield* oneStatement ? store : sql.withTransaction(store)
    // Papers were looked for by its number when the digest listed it. Its hash is known only now.
    if (hash !== undefined) yield* followNewInvoices
  }).pipe(
    Effect.tapError((error) =>
      run.attempt >= attempts[downloadErrors[error._tag]]
        ? sql.withTransaction(noteFailure(invoice, error))
        : Effect.void,
    ),
  )
})
