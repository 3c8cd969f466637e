import { withSheetXml, workbookOf } from "../../test/jobs/office/support/workbook.ts"

export const MiB = 2 ** 20

/** `item` as often as fits in `bytes`, with commas between and the given text around. */
export const filled = (before: string, item: string, after: string, bytes: number) => {
  const count = Math.floor((bytes - Buffer.byteLength(before + after) + 1) / (Buffer.byteLength(item) + 1))
  return before + `${item},`.repeat(count - 1) + item + after
}

export const times = (count: number, item: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => item(index))

/** The payload that takes the most memory once it is parsed. */
export const densePayload = filled("[", "{}", "]", MiB - 100)

/** A payload in which every number has to be carried digit by digit. */
export const exactPayload = filled("[", "1.0", "]", MiB - 100)

/** A payload of 7 KB that is stored as 1 MB. */
export const growingPayload = filled("[", "1e1000", "]", 7000)

/** Jobs with a tenant, a key and text that is not Latin-1, of about `bytes` each. */
export const fullJobs = (count: number, bytes: number, keyPrefix: string) =>
  times(count, (index) => {
    const head = `{"type":"work","tenant":"t${index % 1000}","key":"${keyPrefix}${index}","payload":{"note":"ő`
    return `${head.padEnd(bytes - 5, "x")}"}}`
  })

export const companiesFile = (characters: number) =>
  ["name,tax_number", ...times(Math.floor((characters - 15) / 11), (index) => `a,${10_000_000 + index}`)]
    .join("\n")
    .padEnd(characters, "\n")

/** A workbook whose rows are full of numbers, with no header. `lastCell` is the address of one more. */
export const workbookOfNumbers = async (rows: number, lastCell = `A${rows + 1}`) => {
  const cells = (row: number) => ["A", "B", "C"].map((column) => `<c r="${column}${row}"><v>1</v></c>`).join("")
  const filledRows = times(rows, (index) => `<row r="${index + 1}">${cells(index + 1)}</row>`).join("")
  const lastRow = `<row r="${lastCell.replace(/\D+/, "")}"><c r="${lastCell}"><v>1</v></c></row>`
  return withSheetXml(await workbookOf({ List: [["a"]] }), (xml) =>
    xml.replace(/<sheetData>.*<\/sheetData>/s, () => `<sheetData>${filledRows}${lastRow}</sheetData>`),
  )
}

export const pluginManifest = JSON.stringify({
  id: "large",
  name: "Large",
  description: "As large as a plugin may be",
  version: "1.0.0",
  author: "cronqueue",
  entry: "dist/index.js",
  icon: "Box",
  permissions: [],
})
