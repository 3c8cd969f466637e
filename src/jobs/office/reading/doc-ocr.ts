import { Effect, Layer } from "effect"
import type { Run } from "../../../index.ts"
import { kindOf, ocrTypes } from "../documents/file-kind.ts"
import { DocOcr, minutesFor } from "../documents/jobs.ts"
import { drawPage, programFolder, runProgram } from "../documents/programs.ts"
import { type DocumentFile, getDocumentWithText } from "../documents/store.ts"
import { closedPicture, damaged, firstPagesOnly, noTextFound, ocrMissing, pictureTooLarge } from "./notes.ts"
import { broken, type Reading, readingHandler } from "./reading.ts"

const maxPages = 30

const tesseractOptions = [
  ["-l", "hun+eng"],
  // Finds which way is up first. A phone records that in a tag which Tesseract does not read.
  ["--psm", "1"],
  // Sauvola's method, which copes with a shadow across a photo.
  ["-c", "thresholding_method=2"],
].flat()

/** Only pictures may come here: Tesseract takes any other input for a list of files to open. */
const recognise = (folder: string, picture: Uint8Array) =>
  Effect.map(runProgram(folder, "tesseract", ["stdin", "stdout", ...tesseractOptions], picture), String)

const recognisePages = (folder: string, { content, pages }: DocumentFile, run: Run) => {
  const total = Math.min(pages ?? 1, maxPages)
  return Effect.forEach(
    Array.from({ length: total }, (_, done) => done),
    (done) =>
      Effect.sync(() => run.progress({ done, total })).pipe(
        Effect.andThen(drawPage(folder, content, done + 1, "reading")),
        Effect.flatMap((picture) => recognise(folder, picture)),
      ),
  ).pipe(Effect.map((texts) => texts.join("\n")))
}

const read = Effect.fnUntraced(function* (folder: string, file: DocumentFile, run: Run) {
  const isPdf = kindOf(file) === "pdf"
  if (!isPdf && !ocrTypes.includes(file.contentType)) return { state: "scanned", note: closedPicture } satisfies Reading
  const pages = file.pages ?? 1
  const found = yield* (isPdf ? recognisePages(folder, file, run) : recognise(folder, file.content)).pipe(
    Effect.map((text): Reading => {
      const lines = text.split(/[\n\f]/).filter((line) => line.trim() !== "")
      const note = pages > maxPages ? firstPagesOnly(maxPages) : undefined
      return lines.length === 0
        ? { state: "scanned", ocr: true, note: noTextFound }
        : { state: "extracted", ocr: true, text: lines.join("\n"), note }
    }),
    Effect.catchTags({
      ProgramMissing: () => Effect.succeed<Reading>({ state: "scanned", note: ocrMissing }),
      ProgramFailed: ({ outOfMemory }) => Effect.succeed(broken(outOfMemory ? pictureTooLarge : damaged)),
    }),
  )
  // A PDF may have come here with a text layer, which stays unless OCR has found more.
  const own = yield* getDocumentWithText(file.id).pipe(
    Effect.map(({ text, ocr }) => (ocr ? "" : (text ?? ""))),
    Effect.catchTag("DocumentNotFound", () => Effect.succeed("")),
  )
  const keepsOwn = own !== "" && !/\d/.test(found.text ?? "")
  return { ...(keepsOwn ? { state: "extracted", text: own } : found), pages } satisfies Reading
})

export const DocOcrLive = Layer.unwrap(
  Effect.map(Effect.orDie(programFolder), (folder) =>
    DocOcr.toLayer(
      readingHandler(minutesFor.ocr, (file, run) => read(folder, file, run)),
      { fallback: true },
    ),
  ),
)
