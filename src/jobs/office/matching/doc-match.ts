import { Effect } from "effect"
import type { Document } from "../documents/api.ts"
import { deleted, DocMatch } from "../documents/jobs.ts"
import { getDocumentWithText, lockDocument } from "../documents/store.ts"
import { officeSql } from "../shared/sql.ts"
import type { Words } from "../shared/words.ts"
import { candidatesFor, companiesWith, saveClues } from "./candidates.ts"
import { type Clues, cluesIn } from "./clues.ts"
import { type Candidate, judge, type Verdict } from "./judge.ts"

/** Gives a document to a company. If that has the same bytes already, it stays where it is, as a copy. */
const route = Effect.fnUntraced(function* ({ id, sha256 }: Document, company: string) {
  const sql = yield* officeSql
  const [same] = yield* sql<{ id: number }>`
    select id::float8 from office.document where coalesce(company_id, '') = ${company} and sha256 = ${sha256}`
  if (same) {
    yield* sql`update office.document set copy_of = ${same.id}::bigint where id = ${id}`
    return false
  }
  yield* sql`update office.document set company_id = ${company} where id = ${id}`
  yield* sql`
    delete from office.document_match m using office.invoice i
    where m.document_id = ${id} and i.id = m.invoice_id and i.company_id <> ${company}`
  return true
})

/** Such an invoice comes from NAV once for each client. Which of the two is synced first says nothing about the paper. */
const isBetweenClients = ({ company, otherSide }: Candidate) =>
  Effect.map(companiesWith(otherSide), (clients) => clients.some((client) => client !== company))

const findVerdicts = Effect.fnUntraced(function* (document: Document, clues: Clues) {
  const companies = document.company === null ? yield* companiesWith(clues.taxNumbers) : [document.company]
  const candidates = yield* candidatesFor(document, clues, companies)
  const verdicts = judge({ ...clues, ocr: document.ocr }, candidates)
  if (document.company !== null) return verdicts
  const matched = verdicts.find(({ state }) => state === "matched")
  const invoice = candidates.find(({ id }) => id === matched?.id)
  if (invoice !== undefined && (yield* isBetweenClients(invoice))) {
    return verdicts.map((verdict): Verdict => ({ ...verdict, state: "suggested", reason: "twoClients" }))
  }
  const company = matched?.company ?? (companies.length === 1 ? companies[0] : undefined)
  if (company === undefined) return verdicts
  return (yield* route(document, company)) ? verdicts.filter((verdict) => verdict.company === company) : []
})

const isDecided = ({ match, invoices }: Document) =>
  match === "notNeeded" || invoices.some(({ state, reason }) => state === "matched" && reason === "person")

/** Replaces what earlier runs found, and leaves what a person has said. It needs a transaction. */
const decide = Effect.fnUntraced(function* (id: number, clues: Clues) {
  const sql = yield* officeSql
  const document = yield* lockDocument(id)
  yield* sql`update office.document set matched_at = cronqueue.now() where id = ${id}`
  if (isDecided(document)) return undefined
  const verdicts = yield* findVerdicts(document, clues)
  yield* sql`delete from office.document_match where document_id = ${id} and reason <> 'person'`
  yield* sql`
    insert into office.document_match
    select ${id}::bigint, id, state, reason
    from jsonb_to_recordset(${JSON.stringify(verdicts)}::jsonb) as verdict (id bigint, state text, reason text)`
  return verdicts
})

const outcomeOf = (verdicts: ReadonlyArray<Verdict> | undefined): Words => {
  if (verdicts === undefined) return { en: "There is nothing to match.", hu: "Nincs mit párosítani." }
  if (verdicts[0] === undefined) return { en: "It has no invoice yet.", hu: "Még nincs számlája." }
  return verdicts[0].state === "matched"
    ? { en: "It is matched to its invoice.", hu: "Párosítva a számlájával." }
    : { en: "A person has to choose its invoice.", hu: "Kézzel kell kiválasztani a számláját." }
}

/** Matches a document by the text that it has now, and says what came of it. `content` saves loading its bytes again. */
export const matchByText = Effect.fnUntraced(function* (id: number, content?: Uint8Array) {
  const sql = yield* officeSql
  let { text } = yield* getDocumentWithText(id)
  while (true) {
    const clues = cluesIn(text ?? "")
    // Committed before invoices are looked for. An invoice that is stored meanwhile then either is seen here, or sees these.
    yield* saveClues(id, clues, content)
    const outcome = outcomeOf(yield* sql.withTransaction(decide(id, clues)))
    // If another job has read it again meanwhile, this one may have overwritten that job's match.
    const latest = yield* getDocumentWithText(id)
    if (latest.text === text) return outcome
    text = latest.text
  }
})

export const DocMatchLive = DocMatch.toLayer(
  ({ documentId }, run) =>
    matchByText(documentId).pipe(
      Effect.map((summary) => run.report({ summary })),
      Effect.catchTag("DocumentNotFound", () => run.skip(deleted)),
    ),
  { fallback: true },
)
