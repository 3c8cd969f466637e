import { Effect } from "effect"
import { setTimeout } from "node:timers/promises"
import { CompaniesFileInvalid, invalidFile, type Sheet } from "./sheet.ts"

/** The reader holds up the process while it parses: about a second for this much, which is over 100,000 filled cells. */
const maxUnpackedMegabytes = 8
const maxCells = 2_000_000

const tooLarge = () =>
  invalidFile(
    `The workbook unpacks to over ${maxUnpackedMegabytes} MB, or spans over ${maxCells} cells. Copy the list into a new workbook.`,
    `A munkafüzet kicsomagolva több mint ${maxUnpackedMegabytes} MB, vagy több mint ${maxCells} cellára terjed ki. Másolja a listát egy új munkafüzetbe.`,
  )

const unreadable = () =>
  invalidFile(
    "The file cannot be read as an .xlsx workbook. Open it in the spreadsheet, and save it again as .xlsx.",
    "A fájl nem olvasható .xlsx munkafüzetként. Nyissa meg a táblázatkezelőben, és mentse újra .xlsx formátumban.",
  )

const columnNumber = (letters: string) =>
  letters.split("").reduce((sum, letter) => sum * 26 + parseInt(letter, 36) - 9, 0)

/**
 * How many cells the reader would make of a worksheet's XML. It fills the whole rectangle up to the last value, so one
 * stray character in the bottom right corner of a small file would take more memory than the server has.
 */
const cellsSpanned = (xml: string) => {
  let [rows, filledRows, filledColumns] = [0, 0, 0]
  for (const [tag, name] of xml.matchAll(/<(?:\w+:)?(row|c)\s[^<>]*>/g)) {
    const [, address = "1"] = /\sr\s*=\s*["']([^"']*)/.exec(tag) ?? []
    const [, letters = "", row = Infinity] = /^([A-Z]*)(\d+)$/.exec(address) ?? []
    rows = Math.max(rows, Number(row))
    // A cell that closes itself has a format and no value.
    if (name === "row" || tag.endsWith("/>")) continue
    filledRows = Math.max(filledRows, rows)
    filledColumns = Math.max(filledColumns, columnNumber(letters))
  }
  return rows + filledRows * filledColumns
}

const errorType = /\st=(["'])e\1/

/** The reader gives a cell such as #N/A as empty, which would take a company out of its group without a word. */
const withErrorsAsText = (xml: string) =>
  errorType.test(xml) ? xml.replace(/<(?:\w+:)?c\s[^<>]*>/g, (tag) => tag.replace(errorType, ' t="str"')) : xml

/** The workbook with nothing compressed, once its size is known to be within the limits. */
const unpackWithinLimits = async (bytes: Uint8Array) => {
  const { strFromU8, strToU8, unzipSync, zipSync } = await import("fflate")
  let unpacked = 0
  const parts = unzipSync(bytes, {
    filter: ({ name, originalSize }) => {
      if (!/\.(xml|rels)$/.test(name)) return false
      unpacked += originalSize
      if (unpacked > maxUnpackedMegabytes * 2 ** 20) throw tooLarge()
      return true
    },
  })
  const texts = Object.entries(parts).map(([name, part]) => [name, strFromU8(part)] as const)
  if (texts.reduce((sum, [, xml]) => sum + cellsSpanned(xml), 0) > maxCells) throw tooLarge()
  return zipSync(Object.fromEntries(texts.map(([name, xml]) => [name, strToU8(withErrorsAsText(xml))])), { level: 0 })
}

/** A date cell has no zone, and the reader gives it as if it were UTC. Here it becomes what the cell shows. */
const asText = (value: unknown): string => {
  if (value instanceof Date) return value.toJSON()?.replace(/(T00:00:00)?\.\d+Z$/, "") ?? "?"
  return ["string", "number", "boolean"].includes(typeof value) ? String(value).trim() : ""
}

/** The worksheets of an .xlsx file, with every cell as text. A formula gives the value that was saved with it. */
export const readWorkbook = (bytes: Uint8Array): Effect.Effect<ReadonlyArray<Sheet>, CompaniesFileInvalid> =>
  Effect.tryPromise({
    try: async () => {
      const { default: readXlsx } = await import("read-excel-file/universal")
      const unpacked = await unpackWithinLimits(bytes)
      // Other requests get their turn between the two long stretches of work.
      await setTimeout(1)
      const sheets = await readXlsx(unpacked)
      return sheets.map(({ sheet, data }) => ({
        name: sheet,
        rows: data
          .map((values, index) => ({ line: index + 1, cells: values.map(asText) }))
          .filter(({ cells }) => cells.some((cell) => cell !== "")),
      }))
    },
    catch: (error) => (error instanceof CompaniesFileInvalid ? error : unreadable()),
  })
