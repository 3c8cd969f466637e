import { Effect } from "effect"
import { asInvalid, asNotFound, audit, implement, InvalidRequest, rowsForPage, toPage } from "../../../http.ts"
import { companyIdOf } from "../companies/company-id.ts"
import { DocumentsApi } from "./api.ts"
import { addDocument, backfillText } from "./doc-text.ts"
import { documentFile, getDocument, listDocuments, removeDocument } from "./store.ts"

export const documentsApi = implement(DocumentsApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    const company = yield* companyIdOf(query.company)
    const before = query.cursor === undefined ? undefined : Number(query.cursor)
    const rows = yield* listDocuments({ ...query, company, before, limit: rowsForPage(query) })
    return toPage(rows, query, (last) => last.id)
  }),
  add: Effect.fnUntraced(function* ({ query, payload }) {
    if (payload.length === 0) return yield* new InvalidRequest({ message: `${query.name} is empty.` })
    const company = (yield* companyIdOf(query.company)) ?? null
    const added = yield* addDocument({ company, name: query.name, content: payload }).pipe(
      Effect.catchTag("InvalidJob", asInvalid),
    )
    if (!added.duplicate) yield* audit("document.add", `document ${added.id}`, { name: query.name })
    return added
  }),
  backfill: Effect.fnUntraced(function* ({ payload }) {
    const started = yield* backfillText(yield* companyIdOf(payload.company), payload.all ?? false).pipe(
      Effect.catchTag("InvalidJob", asInvalid),
    )
    if (started.batchId !== null) yield* audit("document.backfill", `batch ${started.batchId}`)
    return started
  }),
  get: ({ params }) => getDocument(params.id).pipe(Effect.catchTag("DocumentNotFound", asNotFound)),
  content: ({ params }) =>
    documentFile(params.id).pipe(
      Effect.map((file) => file.content),
      Effect.catchTag("DocumentNotFound", asNotFound),
    ),
  remove: ({ params }) =>
    removeDocument(params.id).pipe(
      Effect.catchTag("DocumentNotFound", asNotFound),
      Effect.andThen(audit("document.remove", `document ${params.id}`)),
    ),
})
