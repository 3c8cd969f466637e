import { Effect, Schema } from "effect"
import { Batches, Job } from "../../../index.ts"
import { officeSql } from "../shared/sql.ts"
import { PdfBroken, PdfText, pdfThreads } from "./pdf-text.ts"
import { documentFile, insertDocument, type NewDocument, pdfsToRead, saveText } from "./store.ts"

/** Extracts the text of one stored PDF. */
export const DocText = Job.make("doc_text", {
  payload: Schema.Struct({ documentId: Schema.Int }),
  errors: { PdfBroken: "permanent", SqlError: "transient" },
  priority: -20,
  expiry: "keep",
  timeout: "2 minutes",
  concurrency: { perInstance: pdfThreads },
})

const requestFor = (id: number, company: string | null) => ({ tenant: company ?? undefined, key: String(id) })

export const DocTextLive = DocText.toLayer(
  Effect.fnUntraced(function* ({ documentId }, run) {
    const { name, content } = yield* documentFile(documentId).pipe(
      Effect.catchTag("DocumentNotFound", () => run.skip(`Document ${documentId} has been deleted.`)),
    )
    const found = yield* PdfText.use((pdf) => pdf.extract(content)).pipe(
      Effect.mapError(({ reason }) => new PdfBroken({ reason, file: `${name} (document ${documentId})` })),
      Effect.tapError(() => saveText(documentId, { state: "broken" })),
    )
    yield* saveText(documentId, found)
    const summaries = {
      extracted: { en: `Read the text of ${name}.`, hu: `${name} szövege kinyerve.` },
      scanned: { en: `${name} is scanned: it has no text layer.`, hu: `${name} szkennelt: nincs szövegrétege.` },
      encrypted: { en: `${name} is encrypted: it needs a password.`, hu: `${name} titkosított: jelszó kell hozzá.` },
    }
    run.report({ summary: summaries[found.state] })
  }),
  { fallback: true },
)

/** Stores a file and, in the same transaction, queues the extraction of a new PDF's text. */
export const addDocument = Effect.fnUntraced(function* (document: NewDocument) {
  const sql = yield* officeSql
  return yield* sql.withTransaction(
    Effect.gen(function* () {
      const { id, duplicate, needsText } = yield* insertDocument(document)
      if (needsText) yield* DocText.enqueue({ documentId: id }, requestFor(id, document.company))
      return { id, duplicate }
    }),
  )
})

export const backfillText = Effect.fnUntraced(function* (company: string | undefined, all: boolean) {
  const pdfs = yield* pdfsToRead(company, all)
  if (pdfs.length === 0) return { documents: 0, batchId: null }
  const items = pdfs.map(({ id, company }) => DocText.request({ documentId: id }, requestFor(id, company)))
  const batch = yield* Batches.create({ name: "Document text backfill", tenant: company, items })
  return { documents: pdfs.length, batchId: batch.id }
})
