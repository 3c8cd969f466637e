// What a person says about a document. Each of these needs a transaction.
import { Data, Effect } from "effect"
import { Jobs, Rights } from "../../../index.ts"
import { officeSql } from "../shared/sql.ts"
import { type Saying, saying } from "../shared/words.ts"
import { type DocumentRef, matchRequest } from "./jobs.ts"
import { lockDocument } from "./store.ts"

/** The decision cannot stand. Nothing was changed. */
export class DecisionRefused extends Data.TaggedError("DecisionRefused")<Saying> {}

const refused = (en: string, hu: string) => new DecisionRefused(saying({ en, hu }))

/** Moves a document with the files that came out of it. What was decided about its old company's invoices is dropped. */
export const moveDocument = Effect.fnUntraced(function* (id: number, company: string) {
  const sql = yield* officeSql
  const document = yield* lockDocument(id)
  if (document.company === company) return
  const moved = yield* sql<DocumentRef>`
    with recursive family as (
      select ${id}::bigint as id
      union select child.id from office.document child join family on child.parent_id = family.id
      where child.company_id is not distinct from ${document.company}::text),
    moved as (
      update office.document d set company_id = ${company}, copy_of = null
      where id in (table family)
        and not exists (select from office.document where coalesce(company_id, '') = ${company} and sha256 = d.sha256)
      returning id),
    dropped as (delete from office.document_match where document_id in (table moved))
    select id::float8, ${company}::text as company from moved`
  if (!moved.some((row) => row.id === id)) {
    return yield* refused(
      `That company has the same file already. Delete this copy of ${document.name}.`,
      `Annál a cégnél már megvan ugyanez a fájl. Ezt a példányt (${document.name}) törölheti.`,
    )
  }
  yield* Jobs.enqueueMany(moved.map(matchRequest))
})

const findInvoices = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const sql = yield* officeSql
  const invoices = yield* sql<{ id: number; company: string }>`
    select id::float8, company_id as company from office.invoice
    where id = any(${`{${ids.join()}}`}::text::bigint[]) and ${yield* Rights.filter("company_id")}`
  const unknown = ids.find((id) => !invoices.some((invoice) => invoice.id === id))
  return unknown === undefined ? invoices : yield* refused(`There is no invoice ${unknown}.`, "Nincs ilyen számla.")
})

const otherCompany = () =>
  refused(
    "The invoice is another company's. Move the document to that company first.",
    "A számla másik cégé. Előbb helyezze át a dokumentumot ahhoz a céghez.",
  )

const record = (id: number, invoices: ReadonlyArray<number>, state: "matched" | "rejected") =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      insert into office.document_match
      select distinct ${id}::bigint, unnest(${`{${invoices.join()}}`}::text::bigint[]), ${state}::text, 'person'
      on conflict (document_id, invoice_id) do update set state = excluded.state, reason = excluded.reason`,
  )

/** Matches a document to these invoices and no others. One that has no company goes to theirs. */
export const matchDocument = Effect.fnUntraced(function* (id: number, invoiceIds: ReadonlyArray<number>) {
  const sql = yield* officeSql
  const document = yield* lockDocument(id)
  const invoices = yield* findInvoices(invoiceIds)
  const company = document.company ?? invoices[0]?.company
  if (invoices.some((invoice) => invoice.company !== company)) return yield* otherCompany()
  if (company !== undefined) yield* moveDocument(id, company)
  // Suggestions stay beside a match, since one scan can hold several invoices.
  yield* sql`
    delete from office.document_match
    where document_id = ${id} and (state = 'matched' or (state = 'suggested' and ${invoices.length === 0}))`
  yield* record(id, invoiceIds, "matched")
  yield* sql`update office.document set needs_invoice = ${invoices.length > 0} where id = ${id}`
})

/** Rules one invoice out for good. The document can still be matched to another. */
export const rejectInvoice = Effect.fnUntraced(function* (id: number, invoiceId: number) {
  const document = yield* lockDocument(id)
  const [invoice] = yield* findInvoices([invoiceId])
  if (document.company !== null && invoice?.company !== document.company) return yield* otherCompany()
  yield* record(id, [invoiceId], "rejected")
  yield* Jobs.enqueue(matchRequest(document))
})

export const forgetDecisions = Effect.fnUntraced(function* (id: number) {
  const sql = yield* officeSql
  const document = yield* lockDocument(id)
  yield* sql`delete from office.document_match where document_id = ${id} and reason = 'person'`
  yield* sql`update office.document set needs_invoice = true where id = ${id}`
  yield* Jobs.enqueue(matchRequest(document))
})
