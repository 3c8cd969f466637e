import { Result } from "effect"
import Papa from "papaparse"
import { type CompaniesFileInvalid, invalidFile, type Sheet, type SheetRow } from "./sheet.ts"

const maxCharacters = 1_000_000
/** Each separator is tried on this many rows only, since splitting a long file four times takes seconds. */
const rowsWithHeader = 10_000
const delimiters = [",", ";", "\t", "|"]

/** The parser takes a quotation mark after a space, as in `a, "b"`, for part of the value. */
const withoutSpaceBeforeQuotes = (text: string, delimiter: string) =>
  text.replace(new RegExp(`(?<=^|[${delimiter}]) *("[^"]*(?:""[^"]*)*")`, "gm"), "$1")

const lineBreaksIn = (cell: string) => (cell.includes("\n") ? cell.split("\n").length - 1 : 0)

const splitRows = (file: string, delimiter: string, mostRows?: number): ReadonlyArray<SheetRow> => {
  const text = withoutSpaceBeforeQuotes(file, delimiter)
  const { data, errors } = Papa.parse<Array<string>>(text, { delimiter, newline: "\n", preview: mostRows })
  const broken = new Set(errors.map(({ row }) => row))
  const rows: Array<SheetRow> = []
  let line = 1
  data.forEach((values, index) => {
    const cells = values.map((cell) => cell.trim())
    if (cells.some((cell) => cell !== "")) rows.push({ line, cells, brokenQuotes: broken.has(index) })
    line += values.reduce((lines, cell) => lines + lineBreaksIn(cell), 1)
  })
  return rows
}

/** The file as the first separator that gives it a header splits it, or no sheet if none does. */
export const readCsv = (
  file: string,
  isHeader: (row: SheetRow) => boolean,
): Result.Result<ReadonlyArray<Sheet>, CompaniesFileInvalid> => {
  if (file.length > maxCharacters) {
    return Result.fail(
      invalidFile(
        `The file has more than ${maxCharacters} characters. Split it.`,
        `A fájl több mint ${maxCharacters} karakter. Bontsa részekre.`,
      ),
    )
  }
  if (file.includes("\0")) {
    return Result.fail(
      invalidFile(
        "The file is not CSV text. Save it from the spreadsheet as CSV (UTF-8) or as .xlsx.",
        "A fájl nem CSV. Mentse a táblázatkezelőből .xlsx vagy CSV (UTF-8) formátumban.",
      ),
    )
  }
  const text = file.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n")
  const delimiter = delimiters.find((each) => splitRows(text, each, rowsWithHeader).some(isHeader))
  return Result.succeed(delimiter === undefined ? [] : [{ rows: splitRows(text, delimiter) }])
}
