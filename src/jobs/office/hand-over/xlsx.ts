// Writes the least of an .xlsx file that spreadsheets need, as a stream. Text is written into its cell, so there is no
// table of strings to hold in memory, and no cell can be a formula.
import { Stream } from "effect"
import type { Column } from "../invoices/sheet-columns.ts"
import type { Language } from "../shared/words.ts"
import { element, renderXml } from "../shared/xml.ts"
import { zip, type ZipEntry } from "./zip.ts"

export interface Sheet<E = never, R = never> {
  readonly name: string
  readonly xml: Stream.Stream<string, E, R>
}

const schemas = "http://schemas.openxmlformats.org"
const spreadsheet = `${schemas}/spreadsheetml/2006/main`
const relationships = `${schemas}/officeDocument/2006/relationships`

/** Places in `cellXfs` below. The formats 14, 4 and 49 are built in: the reader's own date, #,##0.00 and text. */
const styles = { number: 0, date: 1, amount: 2, text: 3, header: 4 }
const styleSheet = `<styleSheet xmlns="${spreadsheet}">
<fonts><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>
<cellXfs><xf/>${[14, 4, 49].map((format) => `<xf numFmtId="${format}" applyNumberFormat="1"/>`).join("")}<xf fontId="1" applyFont="1"/></cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`

const longestText = 32_767

/** Excel reads `_x0041_` as A. That spelling is also the only one for the characters that XML forbids. */
const escaped = (text: string) =>
  text
    .slice(0, longestText)
    .replace(/_(?=x[\da-f]{4}_)|(?![\t\n])[\p{Cc}\uFFFE\uFFFF]/giu, (character) => {
      return `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`
    })
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")

const textCell = (address: string, text: string, style = styles.text) =>
  `<c r="${address}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${escaped(text)}</t></is></c>`

/** Spreadsheets count days from the end of 1899, and disagree about those before March 1900. */
const dayNumber = (day: string) => (day >= "1900-03-01" ? (Date.parse(day) - Date.UTC(1899, 11, 30)) / 86_400_000 : NaN)

const cell = (address: string, type: Column<never>["type"], value: string) => {
  if (value === "") return ""
  const number = type === "text" ? NaN : type === "date" ? dayNumber(value) : Number(value)
  return Number.isNaN(number) ? textCell(address, value) : `<c r="${address}" s="${styles[type]}"><v>${number}</v></c>`
}

/** A to Z, then AA. */
const letters = (column: number): string =>
  (column < 26 ? "" : letters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26))

const widths = { number: 10, date: 13, amount: 17, text: 18 }

/** A table under a header that stays in view. `pages` gives its rows some at a time. */
export const sheet = <Row, E = never, R = never>(
  name: string,
  columns: ReadonlyArray<Column<Row>>,
  pages: Stream.Stream<ReadonlyArray<Row>, E, R>,
  language: Language,
): Sheet<E, R> => {
  const sizes = columns.map(({ type, header }, index) => {
    const width = Math.max(widths[type], header[language].length + 2)
    return `<col min="${index + 1}" max="${index + 1}" width="${width}" customWidth="1"/>`
  })
  const headers = columns.map(({ header }, index) => textCell(`${letters(index)}1`, header[language], styles.header))
  const head = `<worksheet xmlns="${spreadsheet}">
<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<cols>${sizes.join("")}</cols><sheetData><row r="1">${headers.join("")}</row>`
  const rowAt = (place: number, row: Row) => {
    const cells = columns.map(({ type, read }, index) =>
      cell(letters(index) + place, type, String(read(row, language) ?? "")),
    )
    return `<row r="${place}">${cells.join("")}</row>`
  }
  const rows = Stream.mapAccum(
    pages,
    () => 2,
    (first, page) => [first + page.length, [page.map((row, index) => rowAt(first + index, row)).join("")]],
  )
  const tail = "</sheetData></worksheet>"
  return { name, xml: Stream.succeed(head).pipe(Stream.concat(rows), Stream.concat(Stream.succeed(tail))) }
}

const links = (targets: ReadonlyArray<{ readonly kind: string; readonly path: string }>) =>
  element(
    "Relationships",
    targets.map(({ kind, path }, index) =>
      element("Relationship", [], { Id: `rId${index + 1}`, Type: `${relationships}/${kind}`, Target: path }),
    ),
    { xmlns: `${schemas}/package/2006/relationships` },
  )

const contentTypes = (parts: ReadonlyArray<{ readonly kind: string; readonly path: string }>) =>
  element(
    "Types",
    [
      element("Default", [], {
        Extension: "rels",
        ContentType: "application/vnd.openxmlformats-package.relationships+xml",
      }),
      ...parts.map(({ kind, path }) =>
        element("Override", [], {
          PartName: `/xl/${path}`,
          ContentType: `application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml`,
        }),
      ),
    ],
    { xmlns: `${schemas}/package/2006/content-types` },
  )

/** The bytes of a workbook with these sheets. */
export const xlsx = <E, R>(sheets: ReadonlyArray<Sheet<E, R>>, at: Date) => {
  const parts = [
    ...sheets.map(({ xml }, index) => ({ kind: "worksheet", path: `worksheets/sheet${index + 1}.xml`, xml })),
    { kind: "styles", path: "styles.xml", xml: Stream.succeed(styleSheet) },
  ]
  const tabs = sheets.map(({ name }, index) =>
    element("sheet", [], { name, sheetId: String(index + 1), "r:id": `rId${index + 1}` }),
  )
  const outline = {
    "[Content_Types].xml": contentTypes([{ kind: "sheet.main", path: "workbook.xml" }, ...parts]),
    "_rels/.rels": links([{ kind: "officeDocument", path: "xl/workbook.xml" }]),
    "xl/workbook.xml": element("workbook", [element("sheets", tabs)], { xmlns: spreadsheet, "xmlns:r": relationships }),
    "xl/_rels/workbook.xml.rels": links(parts),
  }
  const entries: ReadonlyArray<ZipEntry<E, R>> = [
    ...Object.entries(outline).map(([name, root]) => ({ name, content: Stream.succeed(Buffer.from(renderXml(root))) })),
    ...parts.map(({ path, xml }) => ({ name: `xl/${path}`, content: Stream.encodeText(xml) })),
  ]
  return zip(Stream.fromIterable(entries), at)
}
