import { Stream } from "effect"
import Papa from "papaparse"
import { pagesWithParts } from "./invoices.ts"
import { type Column, invoiceColumns, invoiceLineColumns, type InvoiceRow, lineRowsOf } from "./sheet-columns.ts"
import type { Language } from "../shared/words.ts"

const cell = ({ type, read }: Column<InvoiceRow>, row: InvoiceRow, language: Language) => {
  const value = String(read(row, language) ?? "")
  if (type === "number" || type === "amount") return value.replace(".", ",")
  // A leading apostrophe keeps a spreadsheet from running the text as a formula.
  return /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? `'${value}` : value
}

const csv = (rows: Array<Array<string>>) => (rows.length === 0 ? "" : `${Papa.unparse(rows, { delimiter: ";" })}\r\n`)

interface CsvOptions {
  readonly lines?: boolean | undefined
  readonly language?: Language | undefined
}

/** These invoices, or their lines, as CSV for Hungarian Excel: a byte-order mark, semicolons and decimal commas. */
export const csvOf = (ids: ReadonlyArray<number>, { lines = false, language = "en" }: CsvOptions) => {
  const columns = lines ? invoiceLineColumns : invoiceColumns
  const pages = Stream.map(pagesWithParts(ids), (invoices) =>
    csv(
      invoices
        .flatMap((invoice) => (lines ? lineRowsOf(invoice, language) : [{ invoice }]))
        .map((row) => columns.map((column) => cell(column, row, language))),
    ),
  )
  return Stream.concat(Stream.make(`\uFEFF${csv([columns.map(({ header }) => header[language])])}`), pages)
}
