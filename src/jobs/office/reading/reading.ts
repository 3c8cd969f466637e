import { Effect } from "effect"
import { JobError, type Run } from "../../../index.ts"
import type { TextState } from "../documents/api.ts"
import { deleted, DocOcr, optionsFor } from "../documents/jobs.ts"
import { documentFile, type DocumentFile } from "../documents/store.ts"
import { matchByText } from "../matching/doc-match.ts"
import { officeSql } from "../shared/sql.ts"
import { inBoth, saying, type Words } from "../shared/words.ts"
import { tookTooLong } from "./notes.ts"

/** What came of reading or unpacking a document. */
export interface Reading {
  readonly state: TextState
  readonly text?: string | undefined
  readonly pages?: number | null | undefined
  readonly files?: number | undefined
  readonly ocr?: boolean | undefined
  readonly note?: Words | undefined
  /** Whether OCR comes next, in place of matching. */
  readonly needsOcr?: boolean | undefined
  /** Whether its job fails, which tells the company's users. */
  readonly failed?: boolean | undefined
}

export const broken = (note: Words): Reading => ({ state: "broken", note, failed: true })

const unreadable = ({ id, name }: DocumentFile, note: Words) =>
  new JobError({
    class: "permanent",
    code: "DocumentUnreadable",
    ...saying({
      en: `${name} (document ${id}) cannot be read. ${note.en}`,
      hu: `A dokumentum nem olvasható: ${name}. ${note.hu}`,
    }),
  })

const maxTextLength = 1_000_000

/** PostgreSQL stores neither NUL nor half a surrogate pair. */
const storable = (text: string) => text.slice(0, maxTextLength).replace(/[\0\p{Cs}]/gu, "")

const save = Effect.fnUntraced(function* (id: number, { state, text, pages, files, ocr, note }: Reading) {
  const sql = yield* officeSql
  yield* sql`
    update office.document
    set text_state = ${state}, text = ${text ? storable(text) : null}, pages = ${pages ?? null}, files = ${files ?? null},
      ocr = ${ocr ?? false}, note = ${note ? JSON.stringify(inBoth((language) => storable(note[language]))) : null}::jsonb
    where id = ${id}`
})

const goesOnToOcr = { en: "It is scanned, and goes on to OCR.", hu: "Szkennelt irat, szövegfelismerés következik." }

/** The handler of a job that reads a document. However that ends, the document gets a state and is matched. */
export const readingHandler = <E, R>(
  minutes: number,
  read: (file: DocumentFile, run: Run) => Effect.Effect<Reading, E, R>,
) =>
  Effect.fnUntraced(function* ({ documentId: id }: { readonly documentId: number }, run: Run) {
    const skip = () => run.skip(deleted)
    const file = yield* Effect.catchTag(documentFile(id), "DocumentNotFound", skip)
    const reading = yield* Effect.timeoutOrElse(read(file, run), {
      duration: `${minutes} minutes`,
      orElse: () => Effect.succeed(broken(tookTooLong(minutes))),
    })
    yield* save(id, reading)
    const { needsOcr, failed, note } = reading
    if (needsOcr) run.followUp(DocOcr.request({ documentId: id }, optionsFor(file)))
    const outcome = needsOcr
      ? goesOnToOcr
      : yield* Effect.catchTag(matchByText(id, file.content), "DocumentNotFound", skip)
    if (failed && note) return yield* unreadable(file, note)
    run.report({ summary: note ?? outcome })
  })
