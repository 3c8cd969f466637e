import { strFromU8, strToU8, unzipSync, zipSync } from "fflate"
import writeXlsx from "write-excel-file/node"

type Rows = ReadonlyArray<ReadonlyArray<string | number | boolean | Date | null>>

/** An .xlsx file with these sheets, in which numbers, dates and flags are stored as such. */
export const workbookOf = (sheets: Readonly<Record<string, Rows>>): Promise<Buffer> =>
  writeXlsx(
    Object.entries(sheets).map(([sheet, rows]) => ({
      sheet,
      data: rows.map((row) => [...row]),
      dateFormat: "yyyy.mm.dd.",
    })),
  ).toBuffer()

/** The workbook with its first sheet's XML changed, for what the writer cannot make. */
export const withSheetXml = (workbook: Uint8Array, change: (xml: string) => string) => {
  const parts = unzipSync(workbook)
  const name = "xl/worksheets/sheet1.xml"
  return zipSync({ ...parts, [name]: strToU8(change(strFromU8(parts[name]!))) })
}
