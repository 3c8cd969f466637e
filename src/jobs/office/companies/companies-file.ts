import { Effect, Result } from "effect"
import { saying, type Words } from "../shared/words.ts"
import type { LineNote } from "./views.ts"
import { type Column, columns, findColumns, hasColumn } from "./columns.ts"
import { type CompanyRow, readCompanyRow } from "./company-row.ts"
import { readCsv } from "./csv.ts"
import { type CompaniesFileInvalid, invalidFile, type Sheet, type SheetRow } from "./sheet.ts"
import { readWorkbook } from "./workbook.ts"

/** The rows that can be imported, and what is wrong with the others. */
export interface CompaniesFile {
  readonly rows: ReadonlyArray<CompanyRow>
  readonly problems: ReadonlyArray<LineNote>
  readonly warnings: ReadonlyArray<LineNote>
}

export const noteOn = (line: number, words: Words): LineNote => ({ line, ...saying(words) })

// A file that is past one of these is not a list of companies, and a note on each of its faults would fill the memory.
const mostBadRows = 10_000
/** As many as a spreadsheet can have. */
const mostColumns = 16_384

const isHeader = ({ cells }: SheetRow) => cells.length > 1 && hasColumn(cells, "tax_number") && hasColumn(cells, "name")

const quotable = (text = "") => text.replace(/\s+/g, " ").slice(0, 50)

const readRow = (row: SheetRow, header: SheetRow, placeOf: (column: Column) => number | undefined) => {
  if (row.brokenQuotes) {
    return Result.fail({
      en: "a quotation mark is not closed, so this row and any that it runs into cannot be read",
      hu: "egy idézőjel nincs lezárva, ezért ez a sor és az utána következők nem olvashatók",
    })
  }
  if (row.cells.slice(header.cells.length).some((cell) => cell !== "")) {
    return Result.fail({
      en: "it has more cells than the header. Put quotation marks around a value that holds the separator",
      hu: "több cellája van, mint a fejlécnek. Tegye idézőjelbe azt az értéket, amelyben elválasztójel van",
    })
  }
  return readCompanyRow({
    line: row.line,
    text: (column) => {
      const place = placeOf(column)
      return place === undefined ? undefined : (row.cells[place] ?? "")
    },
    title: (column) => {
      const title = quotable(header.cells[placeOf(column) ?? -1])
      return title === "" ? { en: column, hu: columns[column].label.hu } : { en: title, hu: title }
    },
  })
}

const tooWide = ({ line }: SheetRow) =>
  invalidFile(
    `The header on line ${line} has more than ${mostColumns.toLocaleString("en")} columns. Delete those that are not needed.`,
    `A fejlécben (${line}. sor) több mint ${mostColumns.toLocaleString("hu")} oszlop van. Törölje a feleslegeseket.`,
  )

const tooManyBadRows = ({ line, localized }: LineNote) =>
  invalidFile(
    `The file has more than ${mostBadRows.toLocaleString("en")} bad rows, so nothing was imported. The first is line ${line}: ${localized.en}.`,
    `A fájlban több mint ${mostBadRows.toLocaleString("hu")} hibás sor van, ezért semmi nem került be. Az első (${line}. sor): ${localized.hu}.`,
  )

const readTable = (
  header: SheetRow,
  body: ReadonlyArray<SheetRow>,
): Result.Result<CompaniesFile, CompaniesFileInvalid> => {
  if (header.cells.length > mostColumns) return Result.fail(tooWide(header))
  const places = findColumns(header.cells)
  for (const [column, found] of places) {
    if (found.length === 1) continue
    const titles = found.map((place) => quotable(header.cells[place])).join(", ")
    return Result.fail(
      invalidFile(
        `The header on line ${header.line} has the column ${column} twice (${titles}). Rename or delete one.`,
        `A fejlécben (${header.line}. sor) kétszer szerepel ez az oszlop: ${columns[column].label.hu} (${titles}). Nevezze át vagy törölje az egyiket.`,
      ),
    )
  }
  const known = new Set([...places.values()].flat())
  const warnings = header.cells
    .filter((title, place) => title !== "" && !known.has(place))
    .map((title) =>
      noteOn(header.line, {
        en: `the column "${quotable(title)}" is not known, and was ignored`,
        hu: `ismeretlen oszlop, kimarad: „${quotable(title)}”`,
      }),
    )

  const rows = new Map<string, CompanyRow>()
  const problems: Array<LineNote> = []
  // Pasting two sheets together repeats the header.
  const headerText = header.cells.join()
  for (const row of body) {
    if (problems.length > mostBadRows) break
    if (row.cells.join() === headerText) continue
    const result = readRow(row, header, (column) => places.get(column)?.[0])
    if (Result.isFailure(result)) {
      problems.push(noteOn(row.line, result.failure))
      continue
    }
    const { taxNumber } = result.success
    const first = rows.get(taxNumber)?.line
    if (first === undefined) {
      rows.set(taxNumber, result.success)
      continue
    }
    problems.push(
      noteOn(row.line, {
        en: `tax number ${taxNumber} is already on line ${first}`,
        hu: `ez az adószám (${taxNumber}) már szerepel: ${first}. sor`,
      }),
    )
  }
  if (problems.length > mostBadRows) return Result.fail(tooManyBadRows(problems[0]!))
  return Result.succeed({ rows: [...rows.values()], problems, warnings })
}

/** Reads the first sheet that has a header, which may stand under a title. */
const readSheets = (sheets: ReadonlyArray<Sheet>): Result.Result<CompaniesFile, CompaniesFileInvalid> => {
  const sheet = sheets.find(({ rows }) => rows.some(isHeader))
  const [header, ...body] = sheet?.rows.slice(sheet.rows.findIndex(isHeader)) ?? []
  if (header === undefined) {
    return Result.fail(
      invalidFile(
        "The file has no header row with the columns name and tax_number. A full header is: name,tax_number,nav_login,nav_password,nav_sign_key",
        "A fájlban nincs fejléc Cégnév és Adószám oszloppal. A teljes fejléc: Cégnév; Adószám; Technikai felhasználó; Jelszó; Aláírókulcs",
      ),
    )
  }
  const passedOver = sheets
    .filter((other) => other !== sheet && other.name !== undefined && other.rows.some(isHeader))
    .map(({ name }) =>
      noteOn(header.line, {
        en: `only the sheet "${quotable(sheet?.name)}" was read, though "${quotable(name)}" has companies too`,
        hu: `csak ez a munkalap kerül be: „${quotable(sheet?.name)}”, pedig ezen is vannak cégek: „${quotable(name)}”`,
      }),
    )
  return Result.map(readTable(header, body), (file) => ({ ...file, warnings: [...passedOver, ...file.warnings] }))
}

/** Reads a companies CSV as spreadsheets save it: any common separator, a title above the header, empty rows. */
export const readCompaniesFile = (csv: string) => Result.flatMap(readCsv(csv, isHeader), readSheets)

const decode = (bytes: Uint8Array, encoding: string) =>
  Effect.try({
    try: () => new TextDecoder(encoding, { fatal: true }).decode(bytes),
    catch: (error) =>
      error instanceof RangeError
        ? invalidFile(
            `"${encoding}" is not an encoding. Try windows-1250, iso-8859-2 or utf-16le.`,
            `Nincs ilyen kódolás: ${encoding}.`,
          )
        : invalidFile(
            `The file is not ${encoding} text. Save it as .xlsx, or name its encoding. For Hungarian Excel's plain CSV that is windows-1250 (--encoding windows-1250).`,
            `A fájl kódolása nem ${encoding}. Mentse .xlsx formátumban, vagy válasszon másik kódolást. A magyar Excel CSV-fájljaié Windows-1250.`,
          ),
  })

const startsWith = (bytes: Uint8Array, signature: ReadonlyArray<number>) =>
  signature.every((byte, index) => bytes[index] === byte)

const zipSignature = [0x50, 0x4b, 0x03, 0x04]
/** Of Excel's old format, and of a new workbook that has a password. */
const compoundFileSignature = [0xd0, 0xcf, 0x11, 0xe0]

/** Reads an .xlsx workbook, or a CSV file in the given encoding. */
export const readCompaniesUpload = Effect.fnUntraced(function* (bytes: Uint8Array, encoding = "utf-8") {
  if (startsWith(bytes, compoundFileSignature)) {
    return yield* invalidFile(
      "The file is an old .xls workbook, or has a password. Save it as .xlsx, with no password.",
      "A fájl régi .xls munkafüzet, vagy jelszóval védett. Mentse .xlsx formátumban, jelszó nélkül.",
    )
  }
  return yield* Effect.fromResult(
    startsWith(bytes, zipSignature)
      ? readSheets(yield* readWorkbook(bytes))
      : readCompaniesFile(yield* decode(bytes, encoding)),
  )
})
