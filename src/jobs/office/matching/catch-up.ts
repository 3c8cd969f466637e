import { Effect } from "effect"
import { Jobs, Step } from "../../../index.ts"
import type { Document } from "../documents/api.ts"
import { headBytes, kindOf, mailTypeOf, unknownType } from "../documents/file-kind.ts"
import { DocMatch, type DocumentRef, optionsFor, readRequest } from "../documents/jobs.ts"
import { officeSql } from "../shared/sql.ts"
import { followNewInvoices } from "./follow-invoices.ts"

const documentsAtOnce = 1000
const mostBitesOfInvoices = 10

const matchOnce = (document: DocumentRef) => DocMatch.request({ documentId: document.id }, optionsFor(document))

interface Earlier extends Pick<Document, "id" | "company" | "name" | "contentType" | "textState"> {
  readonly wasRead: boolean
  readonly head: Uint8Array | null
}

/** What 0.1.0 stored has never been matched, and its scans, pictures and archives have never been opened. */
const takeUpEarlierDocuments = Effect.gen(function* () {
  const sql = yield* officeSql
  const rows = yield* sql<Earlier>`
    select id::float8, company_id as company, name, content_type as "contentType", text_state as "textState",
      note is not null or files is not null as "wasRead",
      case when content_type = ${unknownType} then substring(content from 1 for ${headBytes}::integer) end as head
    from office.document d where matched_at is null and text_state <> 'pending'
    order by d.id desc limit ${documentsAtOnce}`
  if (rows.length === 0) return
  const documents = rows.map(({ head, wasRead, ...document }) => {
    const contentType = (head && mailTypeOf(document.name, head)) ?? document.contentType
    const hasNoText = document.textState === "scanned" || document.textState === "none"
    return {
      ...document,
      contentType,
      toRead: hasNoText && !wasRead && kindOf({ ...document, contentType }) !== "other",
    }
  })
  const toRead = documents.filter(({ toRead }) => toRead).map(({ id, contentType }) => ({ id, type: contentType }))
  yield* sql.withTransaction(
    Effect.andThen(
      sql`update office.document d set text_state = 'pending', content_type = given.type
        from jsonb_to_recordset(${JSON.stringify(toRead)}::jsonb) as given (id bigint, type text) where d.id = given.id`,
      Jobs.enqueueMany(documents.map((document) => (document.toRead ? readRequest(document) : matchOnce(document)))),
    ),
  )
})

/** A paper can arrive before its company has been added. */
const routeToNewCompanies = Effect.gen(function* () {
  const sql = yield* officeSql
  const documents = yield* sql<DocumentRef>`
    select distinct d.id::float8, d.company_id as company
    from office.document d join office.document_clue clue on clue.document_id = d.id, unnest(clue.tax_numbers) as named
    join office.company c on c.tax_number = named
    where d.company_id is null and d.copy_of is null and d.needs_invoice and c.imported_at > d.matched_at`
  if (documents.length > 0) yield* Jobs.enqueueMany(documents.map(matchOnce))
})

/** Queues the matching that nothing else has: a sync follows its own invoices at once, unless it is cut off. */
export const catchUpLayer = Step.make(
  "Papers to match",
  { every: "pass" },
  Effect.gen(function* () {
    yield* Effect.repeat(followNewInvoices, { while: (more) => more, times: mostBitesOfInvoices })
    yield* takeUpEarlierDocuments
    yield* routeToNewCompanies
  }),
)
