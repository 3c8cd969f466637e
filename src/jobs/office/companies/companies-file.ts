import { Data, Redacted, Result } from "effect"
import Papa from "papaparse"
import { type CellReader, readFlag, readMinutes, readMoment } from "./cells.ts"
import type { LineNote } from "./api.ts"
import { parseTaxNumber, passesCheckDigit } from "./tax-number.ts"

/** The file as a whole cannot be imported. */
export class CompaniesFileInvalid extends Data.TaggedError("CompaniesFileInvalid")<{ readonly message: string }> {}

/** A company as one row gives it. What is undefined keeps its stored value, or takes the default. */
export interface CompanyRow {
  readonly line: number
  readonly name: string
  readonly taxNumber: string
  readonly id: string | undefined
  readonly user:
    | { readonly login: string; readonly password: Redacted.Redacted; readonly signKey: Redacted.Redacted }
    | undefined
  readonly digest: boolean | undefined
  readonly active: boolean | undefined
  readonly intervalMinutes: number | undefined
  readonly syncFrom: Date | undefined
  /** Null takes the company out of its group. */
  readonly group: string | null | undefined
}

const columns = {
  name: ["nev", "cegnev"],
  tax_number: ["adoszam"],
  nav_login: [],
  nav_password: [],
  nav_sign_key: [],
  id: [],
  digest: [],
  interval: [],
  sync_from: [],
  group: ["csoport"],
  active: ["aktiv"],
}
type Column = keyof typeof columns

const simplify = (title: string) =>
  title
    .normalize("NFD")
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
const columnByTitle = new Map(
  Object.entries(columns).flatMap(([column, aliases]) =>
    [column, ...aliases].map((title) => [simplify(title), column]),
  ),
)
const columnOf = (title: string) => columnByTitle.get(simplify(title))

interface Row {
  readonly line: number
  readonly cells: ReadonlyArray<string>
  readonly brokenQuotes: boolean
}

const maxCharacters = 1_000_000
const delimiters = [",", ";", "\t", "|"]

/** The parser takes a quotation mark after a space, as in `a, "b"`, for part of the value. */
const withoutSpaceBeforeQuotes = (text: string, delimiter: string) =>
  text.replace(new RegExp(`(?<=^|[${delimiter}]) *("[^"]*(?:""[^"]*)*")`, "gm"), "$1")

const splitRows = (file: string, delimiter: string): ReadonlyArray<Row> => {
  const text = withoutSpaceBeforeQuotes(file, delimiter)
  const rows: Array<Row> = []
  let line = 1
  let start = 0
  Papa.parse<Array<string>>(text, {
    delimiter,
    newline: "\n",
    step: ({ data, errors, meta }) => {
      const cells = data.map((cell) => cell.trim())
      if (cells.some((cell) => cell !== "")) rows.push({ line, cells, brokenQuotes: errors.length > 0 })
      line += text.slice(start, meta.cursor).split("\n").length - 1
      start = meta.cursor
    },
  })
  return rows
}

const isHeader = ({ cells }: Row) => ["name", "tax_number"].every((column) => cells.map(columnOf).includes(column))

const readTaxNumber: CellReader<string> = (text) =>
  Result.fromNullishOr(parseTaxNumber(text), () => "must be 8 digits, or 11 as in 12892312-2-41")

const readLogin: CellReader<string> = (text) =>
  /^[a-zA-Z0-9]{6,15}$/.test(text)
    ? Result.succeed(text)
    : Result.fail("must be the technical user's name: 6 to 15 letters and digits")

const readText =
  (limit: number): CellReader<string> =>
  (text) =>
    text.length <= limit
      ? Result.succeed(text.normalize().replace(/[\s\p{Cc}]+/gu, " "))
      : Result.fail(`is longer than ${limit} characters`)

/** An id can never change, so `1002` must not slip in as `1,002`, `1002.0` or `1.002E+03`. */
const readId: CellReader<string> = (text) =>
  /^(\d+[.,]0+|\d{1,3}([.,\s]\d{3})+|\d[.,]?\d*E[+-]\d+)$/i.test(text)
    ? Result.fail("is a number that the spreadsheet has reformatted. Format the column as text")
    : readText(200)(text)

/** How many columns there are, and where each known one stands. */
interface Header {
  readonly width: number
  readonly places: ReadonlyMap<string | undefined, number>
}

/** The row's company, or every fault in it. */
const readRow = (row: Row, header: Header): Result.Result<CompanyRow, string> => {
  if (row.brokenQuotes)
    return Result.fail("a quotation mark is not closed, so this row and any that it runs into cannot be read")
  if (row.cells.slice(header.width).some((cell) => cell !== "")) {
    return Result.fail("it has more cells than the header. Put quotation marks around a value that holds the separator")
  }
  const faults: Array<string> = []
  const raw = (column: Column) => row.cells[header.places.get(column) ?? -1] ?? ""
  const optional = <A>(column: Column, read: CellReader<A>): A | undefined => {
    if (raw(column) === "") return undefined
    const value = read(raw(column))
    if (Result.isFailure(value)) faults.push(`${column} ${value.failure}`)
    return Result.getOrUndefined(value)
  }
  const required = <A>(column: Column, read: CellReader<A>): A | undefined => {
    if (raw(column) === "") faults.push(`${column} is empty`)
    return optional(column, read)
  }
  const secret = (text: string) => Result.succeed(Redacted.make(text))

  const name = required("name", readText(512))
  const taxNumber = required("tax_number", readTaxNumber)
  const credential = raw("nav_login") || raw("nav_password") || raw("nav_sign_key") ? required : optional
  const login = credential("nav_login", readLogin)
  const password = credential("nav_password", secret)
  const signKey = credential("nav_sign_key", secret)
  const settings = {
    id: optional("id", readId),
    digest: optional("digest", readFlag),
    active: optional("active", readFlag),
    intervalMinutes: optional("interval", readMinutes),
    syncFrom: optional("sync_from", readMoment)?.at,
    group: header.places.has("group") ? (optional("group", readText(200)) ?? null) : undefined,
  }
  if (name === undefined || taxNumber === undefined || faults.length > 0) return Result.fail(faults.join("; "))
  const user = login && password && signKey ? { login, password, signKey } : undefined
  return Result.succeed({ line: row.line, name, taxNumber, user, ...settings })
}

/** Reads a companies CSV as spreadsheets save it: any common separator, a title above the header, empty rows. */
export const readCompaniesFile = (
  file: string,
): Result.Result<
  { rows: ReadonlyArray<CompanyRow>; problems: ReadonlyArray<LineNote>; warnings: ReadonlyArray<LineNote> },
  CompaniesFileInvalid
> => {
  const refuse = (message: string) => Result.fail(new CompaniesFileInvalid({ message }))
  if (file.length > maxCharacters) return refuse(`The file has more than ${maxCharacters} characters. Split it.`)
  if (file.includes("\0")) return refuse("The file is not CSV text. Save it from the spreadsheet as CSV (UTF-8).")
  const text = file.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n")
  const table = delimiters.map((delimiter) => splitRows(text, delimiter)).find((rows) => rows.some(isHeader)) ?? []
  const [titles, ...body] = table.slice(table.findIndex(isHeader))
  if (titles === undefined) {
    return refuse(
      "The file has no header row with the columns name and tax_number. A full header is: name,tax_number,nav_login,nav_password,nav_sign_key",
    )
  }
  const named = titles.cells.map(columnOf)
  const header = { width: named.length, places: new Map(named.map((column, place) => [column, place])) }
  const repeated = named.find((column, place) => column !== undefined && header.places.get(column) !== place)
  if (repeated !== undefined) return refuse(`The header on line ${titles.line} has the column ${repeated} twice.`)

  const rows: Array<CompanyRow> = []
  const problems: Array<LineNote> = []
  const warnings = titles.cells
    .filter((title) => title !== "" && columnOf(title) === undefined)
    .map((title) => ({
      line: titles.line,
      message: `the column "${title.slice(0, 50)}" is not known, and was ignored`,
    }))
  const lineOfTaxNumber = new Map<string, number>()
  const headerText = titles.cells.join()
  // Pasting two sheets together repeats the header.
  for (const row of body.filter(({ cells }) => cells.join() !== headerText)) {
    const { line } = row
    const result = readRow(row, header)
    if (Result.isFailure(result)) {
      problems.push({ line, message: result.failure })
      continue
    }
    const { taxNumber } = result.success
    const first = lineOfTaxNumber.get(taxNumber)
    if (first !== undefined) {
      problems.push({ line, message: `tax number ${taxNumber} is already on line ${first}` })
      continue
    }
    if (!passesCheckDigit(taxNumber)) {
      warnings.push({ line, message: `tax number ${taxNumber} has a wrong check digit, so it may be mistyped` })
    }
    lineOfTaxNumber.set(taxNumber, line)
    rows.push(result.success)
  }
  return Result.succeed({ rows, problems, warnings })
}
