import { Data, Effect } from "effect"
import type { Statement } from "effect/sql"
import { Rights } from "../../../index.ts"
import { officeSql } from "../shared/sql.ts"
import type { Document, DocumentFilter, MatchState } from "./api.ts"

/** No document has this id. */
export class DocumentNotFound extends Data.TaggedError("DocumentNotFound")<{ readonly id: number }> {
  override get message() {
    return `There is no document ${this.id}. List them with: cronqueue documents list`
  }
  readonly localized = { en: "There is no such document.", hu: "Nincs ilyen dokumentum." }
}

// The document is `d` in every fragment here.
const hasSuggestion =
  "exists (select from office.document_match m where m.document_id = d.id and m.state = 'suggested')"
const needsInvoice = "(d.needs_invoice and d.copy_of is null and coalesce(d.files, 0) = 0)"

/** The condition for a document that still lacks its invoice. The index `document_lacking_invoice` repeats it. */
export const lacksInvoice = `${needsInvoice} and not d.has_invoice`

const matchConditions: Record<MatchState | "missing", string> = {
  matched: "d.has_invoice",
  missing: lacksInvoice,
  suggested: `${lacksInvoice} and ${hasSuggestion}`,
  unmatched: `${lacksInvoice} and not ${hasSuggestion}`,
  notNeeded: `not ${needsInvoice} and not d.has_invoice`,
}

// The match state is read from the list of invoices, which costs less than three more subqueries.
const columns = `d.id::float8, company_id as company, name, content_type as "contentType", bytes, sha256, mail,
  stored_at as "storedAt", text_state as "textState", pages, ocr, note, parent_id::float8 as parent, files,
  copy_of::float8 as "copyOf", coalesce(linked.invoices, '[]') as invoices,
  case when linked.matched then 'matched' when not ${needsInvoice} then 'notNeeded'
    when linked.suggested then 'suggested' else 'unmatched' end as match`

const linkedInvoices = `lateral (
  select bool_or(m.state = 'matched') as matched, bool_or(m.state = 'suggested') as suggested,
    json_agg(json_build_object('id', i.id, 'state', m.state, 'reason', m.reason, 'company', i.company_id, 'number', i.number,
      'partner', case i.direction when 'INBOUND' then i.supplier_name else i.customer_name end) order by i.id) as invoices
  from office.document_match m join office.invoice i on i.id = m.invoice_id where m.document_id = d.id) as linked`

/** How many of the newest documents a search reads before it turns to the index. */
const glance = 1000

/**
 * The condition that `d` has every word of a search, for a page of `limit` documents among those that pass `where`.
 *
 * As with invoices, the index finds a rare word at once, but for a common one it gives most of the table. So a search first
 * glances at the newest documents, where a common word fills the page.
 */
const searchCondition = Effect.fnUntraced(function* (search: string, where: Statement.Fragment, limit: number) {
  const sql = yield* officeSql
  const words = search.normalize().match(/\S+/g) ?? []
  // Folding a text is slow, so matching keeps the result.
  const text = sql`coalesce(clue.words, office.folded(concat_ws(' ', d.name, d.text)))`
  const exact = sql.and(words.map((word) => sql`strpos(${text}, (select office.folded(${word}))) > 0`))
  if (words.every((word) => word.length < 3)) return exact

  const [top] = yield* sql<{ isEnough: boolean }>`
    with newest as (select d.id from office.document d where ${where} order by d.id desc limit ${glance})
    select (select count(*) from newest) < ${glance} or (
      select count(*) from (
        select from office.document d left join office.document_clue clue on clue.document_id = d.id
        where d.id = any(array(table newest)) and ${exact} limit ${limit}) as found) >= ${limit} as "isEnough"`
    .unprepared
  if (top?.isEnough) return exact

  // A document that has never been matched may have no clues yet.
  return sql`${exact} and d.id = any(array(
    select document_id from office.document_clue
    where office.word_trigrams(words) @> office.word_trigrams(office.folded(${words.join(" ")}))
    union all select id from office.document where matched_at is null))`
})

/** `before` is the id of the last document on the page before. */
export const listDocuments = Effect.fnUntraced(function* (
  filter: DocumentFilter & { readonly before?: number | undefined; readonly limit: number },
) {
  const sql = yield* officeSql
  const { company, textState, search = "", match, invoice, parent, noCompany, before, limit } = filter
  const conditions = [
    yield* Rights.filter("d.company_id"),
    company !== undefined && sql`d.company_id = ${company}`,
    noCompany === true && sql`d.company_id is null`,
    textState !== undefined && sql`d.text_state = ${textState}`,
    match !== undefined && sql`${sql.literal(matchConditions[match])}`,
    invoice !== undefined &&
      sql`d.id in (select document_id from office.document_match where invoice_id = ${invoice}::bigint and state <> 'rejected')`,
    parent !== undefined && sql`d.parent_id = ${parent}::bigint`,
    before !== undefined && sql`d.id < ${before}::bigint`,
  ].filter((condition) => condition !== false)
  const where = sql.and(conditions)
  const hasWords = yield* searchCondition(search, where, limit)
  return yield* sql<Document>`
    select ${sql.literal(columns)}
    from (
      select d.* from office.document d left join office.document_clue clue on clue.document_id = d.id
      where ${where} and ${hasWords} order by d.id desc limit ${limit}) as d,
      ${sql.literal(linkedInvoices)}
    order by d.id desc`.unprepared
})

/** Runs a statement on one document within the caller's rights. Its text ends where the condition goes. */
const one = Effect.fnUntraced(function* <Row extends object>(id: number, start: string, end = "") {
  const sql = yield* officeSql
  const [row] = yield* sql<Row>`
    ${sql.literal(start)} where d.id = ${id}::bigint and ${yield* Rights.filter("d.company_id")} ${sql.literal(end)}`
  return row ?? (yield* new DocumentNotFound({ id }))
})

export const getDocument = (id: number) =>
  one<Document>(id, `select ${columns} from office.document d, ${linkedInvoices}`)

export const getDocumentWithText = (id: number) =>
  one<Document & { text: string | null }>(id, `select ${columns}, text from office.document d, ${linkedInvoices}`)

/** Keeps people and the matching job from deciding about a document at the same time. It needs a transaction. */
export const lockDocument = (id: number) =>
  Effect.andThen(one(id, "select 1 from office.document d", "for no key update"), getDocument(id))

export interface DocumentFile extends Pick<Document, "id" | "company" | "name" | "contentType" | "mail" | "pages"> {
  /** The outermost archive or message around it, or else its own id. */
  readonly root: number
  readonly depth: number
  readonly content: Uint8Array
}

export const documentFile = (id: number) =>
  one<DocumentFile>(
    id,
    `select id::float8, company_id as company, name, content_type as "contentType", mail, pages,
      coalesce(root_id, id)::float8 as root, depth, content from office.document d`,
  )

export const removeDocument = (id: number) => one(id, "delete from office.document d", "returning 1")
