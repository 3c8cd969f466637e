import { describe, expect, it } from "@effect/vitest"
import { Redacted, Result } from "effect"
import { readCompaniesFile } from "../../../../src/jobs/office/companies/companies-file.ts"

const read = (text: string) => Result.getOrThrow(readCompaniesFile(text))
const refusal = (text: string) => Result.getOrThrow(Result.flip(readCompaniesFile(text))).message
const companiesIn = (text: string) =>
  read(text).rows.map(({ user, ...row }) => ({
    ...row,
    line: undefined,
    password: user?.password && Redacted.value(user.password),
  }))

const header = "name,tax_number,nav_login,nav_password,nav_sign_key,digest,interval,sync_from"
const row = "Őrség Kft.,12892312-2-41,technical1,secret,key,no,60,2026-01-31"
const clean = `${header}\n${row}\n`

describe("the companies file", () => {
  it("gives each column's value", () => {
    expect(companiesIn(clean)).toEqual([
      {
        name: "Őrség Kft.",
        taxNumber: "12892312",
        password: "secret",
        digest: false,
        intervalMinutes: 60,
        syncFrom: new Date("2026-01-30T23:00:00Z"),
      },
    ])
  })

  it.each(
    Object.entries({
      semicolons: clean.replaceAll(",", ";"),
      tabs: clean.replaceAll(",", "\t"),
      "a byte-order mark and CRLF": `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
      "another letter case and spaces in the header": `${header.toUpperCase().replaceAll("_", " ")}\n${row}`,
      "Hungarian titles": clean.replace("name,tax_number", "Cégnév,Adószám"),
      "every title in Hungarian": `Cégnév,Adószám,Technikai felhasználó,Jelszó,Aláírókulcs,Szinkron,Gyakoriság,Szinkron kezdete\n${row}`,
      "the titles of NAV's own site": `Ügyfél neve,Adószám,NAV technikai felhasználó neve,Jelszó (NAV),XML aláírókulcs,digest,interval,sync_from\n${row}`,
      "titles in plain English": `Company,Tax no.,Technical user,Password,Signing key,Scheduled sync,Interval (minutes),Sync from\n${row}`,
      "a tax number with decimals": clean.replace("12892312-2-41", "12892312241.00"),
      "a tax number in thousands": clean.replace("12892312-2-41", '"12,892,312,241"'),
      "a tax number with an exponent and every digit": clean.replace("12892312-2-41", "1.2892312241E+10"),
      "a title and empty rows": `Ügyfelek; 2026, január\n\n${header}\n,,,,,,,\n\n${row}\n\n`,
      "Excel's separator line": `sep=;\n${clean.replaceAll(",", ";")}`,
      "quoted cells": clean.replace(/[^,\n]+/g, '"$&"'),
      "a space between each separator and a quoted cell": clean.replace(/[^,\n]+/g, ' "$&"'),
      "a repeated header": `${clean}${header}`,
      "a tax number without dashes": clean.replace("12892312-2-41", "12892312241"),
      "an EU tax number": clean.replace("12892312-2-41", "HU 12892312"),
      "Hungarian words and dates": clean.replace("no,60,2026-01-31", "HAMIS,1 óra,2026. 01. 31."),
      "a day-first date that is not ambiguous": clean.replace("2026-01-31", "31/01/2026"),
      "an instant": clean.replace("2026-01-31", "2026-01-30T23:00:00.000Z"),
    }),
  )("gives the same with %s", (_, text) => {
    expect(companiesIn(text)).toEqual(companiesIn(clean))
    expect(read(text)).toMatchObject({ problems: [], warnings: [] })
  })

  it("reports each bad row with its line and cause, keeps the good ones, and quotes no password", () => {
    const { rows, problems } = read(
      [
        "Title",
        header,
        '"Two\nlines",11111111,technical1,secret,key',
        "Rounded,1.28923E+10,technical1,secret,key",
        ",22222222,technical1,,key",
        "Comma, Kft.,33333333,technical1,secret,key,yes,15,2026-01-31",
        "Dates,44444444,technical1,secret,key,secret,0,01/02/2026",
        "Again,11111111-2-41",
        "Leap,55555555,,,,,,2026-02-29",
        "Good,66666666",
      ].join("\n"),
    )
    expect(rows.map(({ line, name }) => [line, name])).toEqual([
      [3, "Two lines"],
      [11, "Good"],
    ])
    expect(problems.map(({ line, message }) => `${line}: ${message}`)).toEqual([
      expect.stringMatching(/^5: tax_number is a number that the spreadsheet has rounded/),
      "6: name is empty; nav_password is empty",
      expect.stringMatching(/^7: it has more cells than the header/),
      expect.stringMatching(/^8: digest must be yes or no; interval must be .*could be day first or month first/),
      "9: tax number 11111111 is already on line 3",
      '10: sync_from "2026-02-29" is not a day in the calendar',
    ])
    expect(JSON.stringify(problems)).not.toContain("secret")
  })

  it("keeps the spaces, separators and quotation marks inside a quoted cell", () => {
    expect(read('tax_number, name\n12892312, "Kis, ""Nagy"", "" Bt."').rows).toMatchObject([
      { name: 'Kis, "Nagy", " Bt.' },
    ])
  })

  it.each(["1002.0", "1 002", "1,002", "1.002E+03"])("refuses the id %s, which a spreadsheet made of 1002", (id) => {
    expect(read(`name;tax_number;id\nA;12892312;${id}\nB;10773381;1002`)).toMatchObject({
      rows: [{ id: "1002" }],
      problems: [{ line: 2, message: expect.stringContaining("Format the column as text") }],
    })
  })

  it("refuses a column of x marks, whose empty cells would be read as yes", () => {
    expect(read("name,tax_number,active\nA,12892312,x").problems).toMatchObject([
      { line: 2, message: "active must be yes or no" },
    ])
  })

  it("takes the more exact of two titles, and refuses two that are equally likely", () => {
    const titles = "Név;Cégnév;Adószám;Technikai felhasználó;Jelszó;Technikai jelszó;Aláírókulcs"
    const file = `${titles}\nKiss Anna;Őrség Kft.;12892312;technical1;other;secret;key`
    expect(companiesIn(file)).toMatchObject([{ name: "Őrség Kft.", password: "secret" }])
    expect(read(file).warnings.map(({ localized }) => localized.hu)).toEqual([
      "ismeretlen oszlop, kimarad: „Név”",
      "ismeretlen oszlop, kimarad: „Jelszó”",
    ])
    expect(refusal(file.replace("Technikai jelszó", "NAV jelszó"))).toContain("nav_password twice (Jelszó, NAV jelszó)")
  })

  it("does not drop credentials in silence when one of their columns is not known", () => {
    const { rows, problems } = read(
      "Cégnév;Adószám;Technikai felhasználó;Jelszó;Kulcs\nA;12892312;technical1;secret;key",
    )
    expect(rows).toEqual([])
    expect(problems).toMatchObject([{ line: 2, localized: { hu: "Aláírókulcs: nincs ilyen oszlop" } }])
  })

  it("warns of a mistyped column", () => {
    expect(read("name,tax_number,sync_form\nA,12892313,2026-01-01").warnings).toMatchObject([
      { line: 1, message: expect.stringContaining('"sync_form" is not known') },
    ])
  })

  it("refuses a file with no header, a doubled column, binary content or too much text", () => {
    expect(refusal(row)).toContain("no header row")
    expect(refusal("")).toContain("no header row")
    expect(refusal("name,tax_number,Name")).toContain("name twice")
    expect(refusal("PK\u0003\u0004\0")).toContain("Save it from the spreadsheet as CSV")
    expect(refusal(clean.repeat(10_000))).toContain("Split it")
    expect(refusal(`name,tax_number${"\na".repeat(10_001)}`)).toMatch(/10,000 bad rows.* line 2: tax_number is empty/)
    expect(refusal(`name,tax_number${",".repeat(16_383)}`)).toContain("more than 16,384 columns")
  })
})
