import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { asInvalid, asNotFound, audit, implement, InvalidRequest, rowsForPage, toPage } from "../../../http.ts"
import { type Cronqueue, type InvalidJob, Rights } from "../../../index.ts"
import { companyId, companyIdOf } from "../companies/company-id.ts"
import { saying } from "../shared/words.ts"
import { addDocument } from "./add.ts"
import { DocumentsApi } from "./api.ts"
import { type DecisionRefused, forgetDecisions, matchDocument, moveDocument, rejectInvoice } from "./decisions.ts"
import { pagePicture } from "./page-picture.ts"
import { backfillText, readAgain } from "./read-again.ts"
import {
  documentFile,
  type DocumentNotFound,
  getDocument,
  getDocumentWithText,
  listDocuments,
  removeDocument,
} from "./store.ts"

export const emptyFile = (name: string) =>
  new InvalidRequest(saying({ en: `${name} is empty.`, hu: `A fájl üres: ${name}` }))

// What has no company is for administrators alone, and could be routed to a company that is not hers.
const needsCompany = saying({ en: "Choose the document's company.", hu: "Válassza ki, melyik cégé a dokumentum." })

type Change = Effect.Effect<
  unknown,
  DecisionRefused | DocumentNotFound | InvalidJob | SqlError,
  Cronqueue | SqlClient.SqlClient
>

/** Makes a change, records who made it, and answers with the document as it then is. */
const changing = (id: number, action: string, change: Change, details?: object) =>
  SqlClient.SqlClient.use((sql) => sql.withTransaction(Effect.andThen(change, getDocument(id)))).pipe(
    Effect.tap(audit(action, `document ${id}`, details)),
    Effect.catchTag("DocumentNotFound", asNotFound),
    Effect.catchTag(["DecisionRefused", "InvalidJob"], asInvalid),
  )

export const documentsApi = implement(DocumentsApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    const company = yield* companyIdOf(query.company)
    const before = query.cursor === undefined ? undefined : Number(query.cursor)
    const rows = yield* listDocuments({ ...query, company, before, limit: rowsForPage(query) })
    return toPage(rows, query, (last) => last.id)
  }),
  add: Effect.fnUntraced(function* ({ query, payload }) {
    if (payload.length === 0) return yield* emptyFile(query.name)
    const company = (yield* companyIdOf(query.company)) ?? null
    if (!(yield* Rights.allows(company))) return yield* new InvalidRequest(needsCompany)
    const added = yield* addDocument({ company, name: query.name, content: payload }).pipe(
      Effect.catchTag("InvalidJob", asInvalid),
    )
    if (!added.duplicate) yield* audit("document.add", `document ${added.id}`, { name: query.name, company })
    return added
  }),
  backfill: Effect.fnUntraced(function* ({ payload }) {
    const started = yield* backfillText(yield* companyIdOf(payload.company), payload.all ?? false).pipe(
      Effect.catchTag("InvalidJob", asInvalid),
    )
    if (started.batchId !== null) yield* audit("document.backfill", `batch ${started.batchId}`)
    return started
  }),
  get: ({ params }) => getDocumentWithText(params.id).pipe(Effect.catchTag("DocumentNotFound", asNotFound)),
  content: ({ params }) =>
    documentFile(params.id).pipe(
      Effect.map((file) => file.content),
      Effect.catchTag("DocumentNotFound", asNotFound),
    ),
  page: ({ params }) => pagePicture(params.id, params.page).pipe(Effect.catchTag("DocumentNotFound", asNotFound)),
  read: ({ params: { id } }) => changing(id, "document.read", readAgain(id)),
  move: ({ params: { id }, payload }) =>
    Effect.flatMap(companyId(payload.company), (company) => changing(id, "document.move", moveDocument(id, company))),
  match: ({ params: { id }, payload }) => changing(id, "document.match", matchDocument(id, payload.invoices), payload),
  reject: ({ params: { id, invoice } }) => changing(id, "document.reject", rejectInvoice(id, invoice), { invoice }),
  undecide: ({ params: { id } }) => changing(id, "document.undecide", forgetDecisions(id)),
  remove: ({ params }) =>
    removeDocument(params.id).pipe(
      Effect.catchTag("DocumentNotFound", asNotFound),
      Effect.andThen(audit("document.remove", `document ${params.id}`)),
    ),
})
