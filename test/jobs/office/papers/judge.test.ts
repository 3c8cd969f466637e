import { Array } from "effect"
import { expect, it } from "vitest"
import { clientOf, planSet } from "../../../../bench/papers/set.ts"
import { cluesIn } from "../../../../src/jobs/office/matching/clues.ts"
import { type Candidate, judge } from "../../../../src/jobs/office/matching/judge.ts"

const parties = "Adószám: 91000002-2-41   Adószám: 12892312-2-41\n"

const invoice = (number: string, more: Partial<Candidate> = {}): Candidate => ({
  id: 1,
  company: "alfa",
  number,
  supplier: "91000002",
  modifies: null,
  ownSide: ["12892312"],
  otherSide: ["91000002"],
  partnerName: "Szállító Kft.",
  totals: ["127000"],
  hasHash: false,
  spellings: [],
  ...more,
})

const verdict = (text: string, candidates: ReadonlyArray<Candidate>, ocr = false) =>
  judge(
    { ...cluesIn(text), ocr },
    candidates.map((candidate, id) => ({ ...candidate, id })),
  )
    .map(({ id, state, reason }) => `${candidates[id]?.number} ${state === "matched" ? state : reason}`)
    .join()

it.each([
  ["2027/1", "Sorszám:2027/1."],
  ["2027/1", "No.2027 / 1, kelt"],
  ["E-ÁB-2027-15", "e–áb–2027–15 2027.01.05"],
  ["SZ 15/2027", "(SZ  15/2027)"],
  ["#A(15)", "Számla #A(15)"],
  ["12", "Számla sorszáma:\n12"],
  ["12", "Számla sorszáma  Kelt\n12  2027.01.05."],
  ["2027/1", "Számla és szállítólevél 2027/1\nDíjbekérő száma: D-5"],
])("the number %s is found in %j", (number, text) => {
  expect(verdict(parties + text, [invoice(number)])).toBe(`${number} matched`)
})

it.each([
  ["2027/1", "2027/11"],
  ["2027/1", "12027/1"],
  ["2027/1", "A-2027/1"],
  ["2027/1", "2027/1/B"],
  ["2027/1", "2027/1 /B"],
  ["2027/11", "2027/1 1 db"],
  ["2027/1", "2027.1.5."],
  ["12", "Számla sorszáma: 13\nFesték 12 db"],
])("the number %s is not taken for %j", (number, text) => {
  expect(verdict(parties + text, [invoice(number)])).toBe("")
})

it.each([
  "91000002-2-41",
  "91000002 - 2 - 41",
  "910 00002-2-41",
  "91000002241",
  "HU91000002",
  "hu 91000002",
  "91000002",
])("the tax number may be written %s", (taxNumber) =>
  expect(verdict(`${taxNumber}\n2027/1`, [invoice("2027/1")])).toBe("2027/1 matched"),
)

it("a number alone matches nothing: the parties have to agree", () => {
  expect(verdict("Bank: 91000002-11111018\n2027/1", [invoice("2027/1")])).toBe("2027/1 noTaxNumber")
  expect(verdict("91000019-2-41 12892312-2-41\n2027/1", [invoice("2027/1")])).toBe("")
  const toPerson = invoice("2027/1", { otherSide: [], partnerName: null })
  expect(verdict("12892312-2-41\n2027/1\n127 000 Ft", [toPerson])).toBe("2027/1 matched")
  expect(verdict(`${parties}2027/1\n127 000 Ft`, [toPerson])).toBe("")
})

it("of two numbers on a paper, the correction and the longer one win, and otherwise neither", () => {
  const correction = invoice("M-2", { modifies: "2027/1" })
  expect(verdict(`${parties}M-2\n2027/1`, [invoice("2027/1"), correction])).toBe("M-2 matched")
  expect(verdict(`${parties}AB 2027/1`, [invoice("2027/1"), invoice("AB 2027/1")])).toBe("AB 2027/1 matched")
  expect(verdict(`${parties}2027/2\nElőző számla: 2027/1`, [invoice("2027/1"), invoice("2027/2")])).toBe(
    "2027/2 matched",
  )
  expect(verdict(`${parties}2027/1\n2027/2`, [invoice("2027/1"), invoice("2027/2")])).toBe(
    "2027/1 several,2027/2 several",
  )
})

it.each([
  "Fizetési felszólítás\n2027/1",
  "Fizetési felszólítás Számla sorszáma: 2027/1",
  "SZTORNÓ SZÁMLA\n2027/1",
  "Eredeti számla sorszáma: 2027/1",
])("%j only mentions the invoice", (text) =>
  expect(verdict(parties + text, [invoice("2027/1")])).toBe("2027/1 mentioned"),
)

it("what OCR may have misread needs the invoice's total", () => {
  const misread = invoice("UV0007", { spellings: ["uvo007"] })
  expect(verdict(`${parties}UVO007\n127.000 Ft`, [misread], true)).toBe("UV0007 matched")
  expect(verdict(`${parties}UVO007\n127.000 Ft`, [misread])).toBe("UV0007 unsureNumber")
  expect(verdict(`${parties}UVO007\n99 000 Ft`, [misread], true)).toBe("")
  const neighbour = invoice("2027/18")
  expect(verdict(`${parties}2027/18\n99 000 Ft`, [neighbour], true)).toBe("2027/18 otherTotal")
})

it.each(["one", "two"])("the text of the synthetic set %s gives every right match and no wrong one", (seed) => {
  const { invoices, papers } = planSet(200, seed)
  const keyOf = (text: string) => text.toLowerCase().replace(/\W/g, "")
  for (const paper of papers) {
    // Columns that are nearly level run together, as they do in a PDF's text.
    const rows = Array.groupBy(paper.page.texts, ({ y }) => `row ${Math.floor(y / 12)}`)
    const text = Object.values(rows)
      .map((row) => row.map(({ text }) => text).join(" "))
      .join("\n")
    const clues = cluesIn(text)
    const spellings = Array.groupBy(
      clues.spans.map(({ spelling }) => spelling),
      keyOf,
    )
    const candidates = invoices.flatMap((known, id) => {
      const client = clientOf(known)
      const partner = client === known.supplier ? known.customer : known.supplier
      const net = known.lines!.reduce((sum, line) => sum + Number(line.quantity) * Number(line.unitPrice), 0)
      const found = spellings[keyOf(known.number)]
      const sides = { ownSide: [client.taxNumber], otherSide: [partner.taxNumber] }
      return found
        ? [
            invoice(known.number, {
              id,
              ...sides,
              supplier: known.supplier.taxNumber,
              totals: [String(net)],
              spellings: found,
            }),
          ]
        : []
    })
    const matched = judge({ ...clues, ocr: false }, candidates).filter(({ state }) => state === "matched")
    expect(
      matched.map(({ id }) => invoices[id]),
      text,
    ).toEqual(paper.invoice ? [paper.invoice] : [])
  }
})
