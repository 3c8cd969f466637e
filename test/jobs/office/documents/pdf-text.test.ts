import { expect, layer } from "@effect/vitest"
import { Effect } from "effect"
import { PdfText } from "../../../../src/jobs/office/reading/pdf-text.ts"
import { makePdf } from "../support/pdf.ts"

const extract = (bytes: Uint8Array) => PdfText.use((pdf) => pdf.extract(bytes))

layer(PdfText.layer)("PDF text", (it) => {
  it.effect("comes from every page, with accents, and the caller's bytes stay whole", () =>
    Effect.gen(function* () {
      const bytes = makePdf(["Számla 2027/12", "Fizetési határidö"])
      expect(yield* extract(bytes)).toEqual({ state: "extracted", pages: 2, text: "Számla 2027/12\nFizetési határidö" })
      expect(bytes.subarray(0, 4).toString()).toBe("%PDF")
    }),
  )

  it.effect("a file that is cut off is called broken, with the remedy", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(extract(makePdf(["Lost"]).subarray(0, 60)))
      expect(error.message).toMatch(/^The PDF cannot be read \(.+\)\. Ask its sender for a new copy\.$/)
    }),
  )
})
