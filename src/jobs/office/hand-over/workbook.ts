import { Array, Stream } from "effect"
import type { VatRow } from "../invoices/api.ts"
import { pagesWithParts } from "../invoices/invoices.ts"
import {
  columnsFor,
  invoiceColumns,
  invoiceLineColumns,
  type InvoiceRow,
  lineRowsOf,
  word,
} from "../invoices/sheet-columns.ts"
import type { Language } from "../shared/words.ts"
import { percent } from "../invoices/decimal.ts"
import { groupsUpTo } from "../shared/groups.ts"
import type { Contents } from "./contents.ts"
import type { HandedDocument } from "./documents.ts"
import { documentName, xmlName } from "./names.ts"
import { sheet, xlsx } from "./xlsx.ts"

const texts = {
  en: {
    sheets: { vat: "VAT", invoices: "Invoices", lines: "Lines", documents: "Documents" },
    total: "total",
    period: (from = "the first", to = "the last") => `Invoices delivered from ${from} to ${to}`,
    notDownloaded: "Left out of the figures, as not downloaded yet",
    annulled: "Left out of the figures, as annulled",
    toReread: "Not yet read again after an upgrade, so their VAT may be missing",
    flagged: "Flagged",
    caveat: "This is a check against the books, not a tax return.",
  },
  hu: {
    sheets: { vat: "Áfa", invoices: "Számlák", lines: "Tételek", documents: "Dokumentumok" },
    total: "összesen",
    period: (from = "kezdettől", to = "végig") => `Teljesítés: ${from} – ${to}`,
    notDownloaded: "Még nincs letöltve, ezért az összegekből hiányzik",
    annulled: "Érvénytelenített, ezért az összegekből hiányzik",
    toReread: "A frissítés óta még nincs újraolvasva, az áfája hiányozhat",
    flagged: "Jelzéssel",
    caveat: "Ez a könyvelés ellenőrzésére való, nem adóbevallás.",
  },
}

/** A row of figures, or a remark under them. */
type VatLine = Partial<VatRow> & { readonly remark?: string }

const vatColumn = columnsFor<VatLine>()
const vatColumns = [
  vatColumn.text("direction", "Irány", ({ direction, remark }, language) => remark ?? word(direction, language)),
  vatColumn.text("rate", "Áfakulcs", ({ rate }, language) =>
    rate?.replace(/\S+/g, (part) => (/^[\d.]+$/.test(part) ? percent(part) : (word(part, language) ?? part))),
  ),
  vatColumn.amount("net_huf", "Nettó (Ft)", ({ netHuf }) => netHuf),
  vatColumn.amount("vat_huf", "Áfa (Ft)", ({ vatHuf }) => vatHuf),
  vatColumn.amount("gross_huf", "Bruttó (Ft)", ({ grossHuf }) => grossHuf),
  vatColumn.number("invoices", "Számlák", ({ invoices }) => invoices),
]

const vatLines = ({ company, period, vat }: Contents, language: Language): ReadonlyArray<VatLine> => {
  const text = texts[language]
  const remarks = [
    `${company.name} (${company.taxNumber})`,
    text.period(period.from, period.to),
    ...(["notDownloaded", "annulled", "toReread"] as const)
      .filter((count) => vat[count] > 0)
      .map((count) => `${text[count]}: ${vat[count]}`),
    ...vat.flagged.map(({ flag, invoices }) => `${text.flagged} (${word(flag, language)}): ${invoices}`),
    text.caveat,
  ]
  return [
    ...vat.totals.flatMap((total) => [
      ...vat.rows.filter(({ direction }) => direction === total.direction),
      { ...total, rate: text.total },
      {},
    ]),
    ...remarks.map((remark) => ({ remark })),
  ]
}

const xmlColumn = columnsFor<InvoiceRow>().text("file", "Fájl", ({ invoice }, language) =>
  invoice.downloaded ? xmlName(invoice, language) : null,
)

const documentColumn = columnsFor<HandedDocument>()
const documentColumns = [
  documentColumn.text("name", "Név", ({ name }) => name),
  documentColumn.date("arrived", "Érkezett", ({ arrived }) => arrived),
  documentColumn.text("invoices", "Számlák", ({ invoices }) => invoices),
  documentColumn.text("file", "Fájl", documentName),
]

/** Under half of what a sheet can hold, which leaves room for the rows that show a difference. */
const linesPerSheet = 500_000

/** The VAT summary, the invoices, their lines and the documents. `onRead` is told of each page of invoices, twice over. */
export const workbookOf = (contents: Contents, language: Language, onRead: (invoices: number) => void) => {
  const { invoiceIds, lineCounts, documents, at } = contents
  const names = texts[language].sheets
  const groups = groupsUpTo(invoiceIds, linesPerSheet, (_, index) => (lineCounts[index] ?? 0) + 1)
  const invoiceSheets = (groups.length > 0 ? groups : [[]]).flatMap((ids, index) => {
    const suffix = index === 0 ? "" : ` ${index + 1}`
    const pages = Stream.map(pagesWithParts(ids), (page) => {
      onRead(page.length)
      return page
    })
    const invoices = Stream.map(pages, (page) => page.map((invoice) => ({ invoice })))
    const lines = Stream.map(pages, (page) => page.flatMap((invoice) => lineRowsOf(invoice, language)))
    return [
      sheet(names.invoices + suffix, [...invoiceColumns, xmlColumn], invoices, language),
      sheet(names.lines + suffix, invoiceLineColumns, lines, language),
    ]
  })
  return xlsx(
    [
      sheet(names.vat, vatColumns, Stream.succeed(vatLines(contents, language)), language),
      ...invoiceSheets,
      sheet(names.documents, documentColumns, Stream.fromIterable(Array.chunksOf(documents, 1000)), language),
    ],
    at,
  )
}
