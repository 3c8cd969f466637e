import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { readCompaniesUpload } from "../../../../src/jobs/office/companies/companies-file.ts"
import { withSheetXml, workbookOf } from "../support/workbook.ts"

const read = (bytes: Uint8Array, encoding?: string) => Effect.runPromise(readCompaniesUpload(bytes, encoding))
const refusal = (bytes: Uint8Array, encoding?: string) =>
  Effect.runPromise(Effect.flip(readCompaniesUpload(bytes, encoding))).then(({ message }) => message)

const header = ["Cégnév", "Adószám", "Csoport"]
const short = () => workbookOf({ Ügyfelek: [header, ["Őrség Kft.", "12892312", "Bea"]] })

describe("the office's list as a workbook", () => {
  it("is found behind a cover sheet and a title, with numbers, dates and flags as Excel stores them", async () => {
    const { rows, problems, warnings } = await read(
      await workbookOf({
        Borító: [["Minta Könyvelőiroda"]],
        Ügyfelek: [
          ["Ügyfelek, 2026"],
          [null],
          [null, "Cégnév", "Adószám", "Aktív", "Szinkron kezdete"],
          [null, "Őrség Kft.", 12892312241, false, new Date("2026-07-31")],
          [null],
          [null, "Rövid Bt.", 123],
        ],
        Régi: [header, ["Megszűnt Kft.", 10773381]],
      }),
    )
    expect(rows).toMatchObject([
      { line: 4, name: "Őrség Kft.", taxNumber: "12892312", active: false, syncFrom: new Date("2026-07-30T22:00Z") },
    ])
    expect(problems).toMatchObject([{ line: 6, message: expect.stringContaining("Adószám must be 8 digits") }])
    expect(warnings).toMatchObject([{ message: expect.stringContaining('"Régi" has companies too') }])
  })

  it("does not take a formula that failed for an empty cell or a value", async () => {
    const failed = withSheetXml(await short(), (xml) =>
      xml.replace(/<c r="C2".*?<\/c>/, '<c r="C2" t="e"><f>VLOOKUP(B2,X:Y,2,0)</f><v>#N/A</v></c>'),
    )
    expect(await read(failed)).toMatchObject({
      rows: [],
      problems: [{ line: 2, message: "Csoport holds the spreadsheet's error #N/A" }],
    })
    const savedAsCsv = Buffer.from(`${header.join(";")}\nŐrség Kft.;12892312;#HIÁNYZIK`)
    expect((await read(savedAsCsv)).problems).toMatchObject([
      { localized: { hu: "Csoport: hibás képlet (#HIÁNYZIK)" } },
    ])
  })

  it("is refused with the cause where it is damaged, in the old format, or too large once it is opened", async () => {
    const workbook = await short()
    const strayCell = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    expect(await refusal(workbook.subarray(0, 200))).toContain("cannot be read as an .xlsx workbook")
    expect(await refusal(Uint8Array.of(0xd0, 0xcf, 0x11, 0xe0, 0))).toContain("old .xls workbook, or has a password")
    expect(await refusal(withSheetXml(workbook, (xml) => xml.replace("</sheetData>", strayCell)))).toContain("cells")
    expect(await refusal(withSheetXml(workbook, (xml) => xml + " ".repeat(8 * 2 ** 20)))).toContain("over 8 MB")
  })
})

it("Hungarian Excel's plain CSV is read once its encoding is named, and never as broken letters", async () => {
  // In Windows-1250, the byte that is Õ in Latin-1 is Ő.
  const bytes = Buffer.from("Cégnév;Adószám\nÕrség Kft.;12892312", "latin1")
  expect(await refusal(bytes)).toContain("windows-1250")
  expect((await read(bytes, "windows-1250")).rows).toMatchObject([{ name: "Őrség Kft." }])
  expect(await refusal(bytes, "hungarian")).toContain("is not an encoding")
})
