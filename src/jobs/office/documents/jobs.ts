import { Schema } from "effect"
import { Job } from "../../../index.ts"
import { type FileKind, kindOf } from "./file-kind.ts"

/** How many PDFs an instance reads at once. */
export const pdfThreads = 2

/** How long a file may take. Its job has a minute more, in which to record that it took too long. */
export const minutesFor = { text: 2, ocr: 10, unpacking: 5 }

const common = { payload: Schema.Struct({ documentId: Schema.Int }), expiry: "keep" } as const
const errors = { SqlError: "transient" } as const

/** Extracts the text of one stored PDF or XML file. */
export const DocText = Job.make("doc_text", {
  title: { en: "Reading a document", hu: "Dokumentum beolvasása" },
  ...common,
  errors: { ...errors, PdfBroken: "permanent" },
  priority: -20,
  timeout: `${minutesFor.text + 1} minutes`,
  concurrency: { perInstance: pdfThreads },
})

/** Recognises the text of one scan or photo. */
export const DocOcr = Job.make("doc_ocr", {
  title: { en: "Recognising a scan", hu: "Szövegfelismerés" },
  ...common,
  errors,
  priority: -30,
  timeout: `${minutesFor.ocr + 1} minutes`,
  concurrency: { perInstance: 2 },
})

/** Stores the files of one ZIP archive, message or winmail.dat as documents. */
export const DocUnpack = Job.make("doc_unpack", {
  title: { en: "Unpacking a document", hu: "Dokumentum kicsomagolása" },
  ...common,
  errors: { ...errors, InvalidJob: "permanent" },
  priority: -20,
  timeout: `${minutesFor.unpacking + 1} minutes`,
  concurrency: { perInstance: 1 },
})

/** Looks for one document's invoice, and for its company if it has none. The jobs above end by doing the same. */
export const DocMatch = Job.make("doc_match", {
  title: { en: "Matching a document", hu: "Dokumentum párosítása" },
  ...common,
  errors,
  priority: -15,
  concurrency: { perInstance: 2 },
})

export const deleted = { en: "The document has been deleted.", hu: "A dokumentumot törölték." }

export interface DocumentRef {
  readonly id: number
  readonly company: string | null
}

export const optionsFor = ({ id, company }: DocumentRef) => ({ tenant: company ?? undefined, key: String(id) })

/** A run that has begun may have read too early. `replace` gives it another. */
export const matchRequest = (document: DocumentRef) =>
  DocMatch.request({ documentId: document.id }, { ...optionsFor(document), replace: true })

const firstJobs = {
  pdf: DocText,
  xml: DocText,
  picture: DocOcr,
  container: DocUnpack,
  // It may still be an electronic invoice, which is known by its hash.
  other: DocMatch,
} satisfies Record<FileKind, unknown>

/** The job with which work on a document begins. Whichever job is the last also matches it. */
export const readRequest = (document: DocumentRef & { readonly name: string; readonly contentType: string }) =>
  firstJobs[kindOf(document)].request({ documentId: document.id }, optionsFor(document))
