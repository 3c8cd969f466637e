import { Effect, Stream } from "effect"
import type { Run } from "../../../index.ts"
import { invoicePages } from "../invoices/invoices.ts"
import { withKeptXml } from "../invoices/kept-xml.ts"
import type { Language } from "../shared/words.ts"
import type { Contents } from "./contents.ts"
import { contentOf } from "./documents.ts"
import { documentName, workbookName, xmlName } from "./names.ts"
import { workbookOf } from "./workbook.ts"
import { zip } from "./zip.ts"

type Advance = (steps: number) => void

const xmlFiles = ({ invoiceIds }: Contents, language: Language, advance: Advance) => {
  const batchesWritten = new Set<string>()
  return invoicePages(invoiceIds).pipe(
    Stream.flatMap((page) => {
      advance(page.length)
      return withKeptXml(page)
    }),
    Stream.map(({ invoice, xml }) => ({ invoice, name: xmlName(invoice, language), content: Stream.succeed(xml) })),
    // The invoices of a batch share one XML. A program that was given it twice would book it twice.
    Stream.filter(({ invoice, name }) => {
      if (batchesWritten.has(name)) return false
      if (invoice.batchIndex !== null) batchesWritten.add(name)
      return true
    }),
  )
}

const documentFiles = ({ documents }: Contents, language: Language, advance: Advance) =>
  Stream.flatMap(Stream.fromIterable(documents), (document) => {
    advance(1)
    const name = documentName(document, language)
    return Stream.fromIterableEffect(Effect.map(contentOf(document), (content) => (content ? [{ name, content }] : [])))
  })

/** The ZIP of a hand-over. It holds a page of invoices or a slice of a document in memory at a time, and no transaction open. */
export const archiveOf = (contents: Contents, language: Language = "en", progress?: Run["progress"]) =>
  Stream.suspend(() => {
    // Each invoice is read for its row, for its lines and for its XML.
    const total = 3 * contents.invoiceIds.length + contents.documents.length
    let done = 0
    const advance: Advance = (steps) => {
      done += steps
      progress?.({ done, total })
    }
    const workbook = { name: workbookName[language], content: workbookOf(contents, language, advance) }
    const files = Stream.concat(xmlFiles(contents, language, advance), documentFiles(contents, language, advance))
    return zip(Stream.concat(Stream.succeed(workbook), files), contents.at)
  })
