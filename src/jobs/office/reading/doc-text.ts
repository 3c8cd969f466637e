import { Effect } from "effect"
import { kindOf } from "../documents/file-kind.ts"
import { DocText, minutesFor } from "../documents/jobs.ts"
import { decodeXml } from "../shared/xml.ts"
import { damaged, locked, pdfDamaged } from "./notes.ts"
import { type PdfContent, PdfText } from "./pdf-text.ts"
import { broken, type Reading, readingHandler } from "./reading.ts"

const fromPdf = (found: PdfContent): Reading => {
  if (found.state === "encrypted") return { state: "encrypted", note: locked }
  // A scanning app leaves a text layer of its own name. No invoice is without a digit.
  const needsOcr = found.state === "scanned" || !/\d/.test(found.text)
  return { ...found, state: needsOcr ? "pending" : "extracted", needsOcr }
}

const readPdf = (content: Uint8Array) =>
  PdfText.use((pdf) => pdf.extract(content)).pipe(
    Effect.match({ onSuccess: fromPdf, onFailure: ({ reason }) => broken(pdfDamaged(reason)) }),
  )

const maxXmlBytes = 15 * 1024 ** 2

/** An electronic invoice may be XML of any schema. Its values, one to a line, are enough to search and to match. */
const readXml = (content: Uint8Array): Effect.Effect<Reading> =>
  content.length > maxXmlBytes
    ? Effect.succeed({ state: "none" })
    : Effect.match(decodeXml(content), {
        onFailure: () => broken(damaged),
        onSuccess: (xml) => {
          const values = xml.replace(/<!\[CDATA\[|\]\]>/g, "").split(/<[^<>]*>/)
          const lines = values.map((value) => value.trim()).filter((value) => value !== "")
          return { state: "extracted", text: lines.join("\n") }
        },
      })

export const DocTextLive = DocText.toLayer(
  readingHandler(minutesFor.text, (file) => (kindOf(file) === "xml" ? readXml(file.content) : readPdf(file.content))),
  { fallback: true },
)
