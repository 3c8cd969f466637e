import { randomBytes } from "node:crypto"
import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import readWorkbook from "read-excel-file/node"
import { fromBufferPromise } from "yauzl"
import { addDocument } from "../../../../src/jobs/office/documents/add.ts"
import { matchDocument } from "../../../../src/jobs/office/documents/decisions.ts"
import { archiveOf } from "../../../../src/jobs/office/hand-over/archive.ts"
import { contentsOf } from "../../../../src/jobs/office/hand-over/contents.ts"
import { handOverLayer, prepare, preparedFile, preparedFor } from "../../../../src/jobs/office/hand-over/prepared.ts"
import { zip } from "../../../../src/jobs/office/hand-over/zip.ts"
import { listInvoices, markAnnulled } from "../../../../src/jobs/office/invoices/invoices.ts"
import type { Period } from "../../../../src/jobs/office/invoices/vat.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { synced } from "../invoices/support.ts"
import { company, enrol, start, stranger, withOffice } from "../nav/office.ts"
import { fixture } from "../nav/samples.ts"
import { bytesOf, unzip } from "./unzip.ts"

const own = { ...company(1), taxNumber: "11111111" }
const other = company(2)
const february = { from: "2026-02-01", to: "2026-02-28" }

const handOver = Effect.fnUntraced(function* (period: Period, language: "en" | "hu" = "en") {
  const files = yield* unzip(yield* bytesOf(archiveOf(yield* contentsOf(own.taxNumber, period), language)))
  const workbook = [...files.values()][0]!
  const sheets = yield* Effect.promise(() => readWorkbook(workbook))
  const rowsOf = (name: string) => {
    const [header = [], ...rows] = sheets.find(({ sheet }) => sheet === name)!.data
    return rows.map((row) => Object.fromEntries(row.map((value, index) => [header[index], value])))
  }
  const names = [...files.keys()].map((name) => name.replace(/_[\da-f]{8}\.xml$/, ".xml")).toSorted()
  return { files, names, workbook, rowsOf }
})

describeOnBoth("a hand-over", (database) => {
  it.effect("has the period's XML once each and a workbook that adds up, in which users' text stays text", () =>
    withOffice({ database }, function* (nav) {
      yield* enrol(nav, own, other)
      const supplier = { ...stranger, name: '=HYPERLINK("x")&<b>' }
      const received = (number: string, deliveryDate = "2026-02-10") => ({
        number,
        supplier,
        customer: own,
        deliveryDate,
      })
      for (const number of ["00123", "A/1", "a_1", "../../etc", "void"]) nav.report(received(number))
      nav.report(received("March", "2026-03-01"))
      nav.report(received("broken"), { data: "<" })
      nav.report({ ...received("theirs"), customer: other })
      yield* nav.reportXml(fixture("batch"))
      yield* synced
      yield* markAnnulled((yield* listInvoices({ number: "void" }))[0]!.id, true)
      const paper = Buffer.from("paper")
      const { id } = yield* addDocument({
        company: own.taxNumber,
        name: "..\\C:/=Szőlő _x0041_.pdf",
        content: paper,
      })
      yield* addDocument({ company: other.taxNumber, name: "theirs.pdf", content: paper })

      // All of them arrive in March.
      const late = yield* addDocument({ company: own.taxNumber, name: "late.pdf", content: Buffer.from("late") })
      yield* matchDocument(late.id, [(yield* listInvoices({ number: "00123" }))[0]!.id])

      const { files, names, workbook, rowsOf } = yield* handOver(february)
      expect(names).toEqual([
        "annulled/99999999_void.xml",
        `documents/${late.id}_late.pdf`,
        "invoices.xlsx",
        "issued/11111111_M-1.xml",
        "received/99999999_.._.._etc.xml",
        "received/99999999_00123.xml",
        "received/99999999_A_1.xml",
        "received/99999999_a_1.xml",
        "unread/99999999_broken.xml",
      ])
      expect(new Set([...files.keys()].map((name) => name.toLowerCase())).size).toBe(files.size)
      const batch = rowsOf("Invoices").filter(({ number }) => number === "M-1")
      expect(batch.map(({ file }) => files.get(file)?.toString())).toEqual([fixture("batch"), fixture("batch")])
      expect(rowsOf("Invoices").find(({ number }) => number === "00123")).toMatchObject({
        supplier_name: supplier.name,
        supplier_tax_number: "99999999",
        delivery_date: new Date("2026-02-10"),
        vat_huf: 2700,
      })
      expect(rowsOf("VAT")).toContainEqual(
        expect.objectContaining({ direction: "INBOUND", rate: "27%", vat_huf: 10_800 }),
      )
      expect(rowsOf("VAT").map(({ direction }) => direction)).toContain(
        "Left out of the figures, as not downloaded yet: 1",
      )
      expect(rowsOf("Lines").reduce((sum, line) => sum + line["vat_huf"], 0)).toBe(10_800 - 27)
      for (const part of (yield* unzip(workbook)).values()) expect(part.toString()).not.toMatch(/<f[ >]/)

      expect(rowsOf("Documents")).toMatchObject([{ name: "late.pdf", invoices: "00123" }])

      const march = yield* handOver({ from: "2026-03-01" }, "hu")
      const document = `dokumentumok/${id}_.._C___Szőlő _x0041_.pdf`
      expect(march.names.filter((name) => !name.endsWith(".xml"))).toEqual([document, "szamlak.xlsx"])
      expect(march.names).toContain("bejovo/99999999_March.xml")
      expect(march.files.get(document)).toEqual(paper)
      expect(march.rowsOf("Dokumentumok")).toMatchObject([{ Érkezett: new Date("2026-03-02") }])
      expect((yield* handOver({ to: "2020-01-01" })).names).toEqual(["invoices.xlsx"])
    }),
  )

  it.effect("can be left to a job, one at a time for a company, and is then kept for a week", () =>
    withOffice({ database, manual: true, host: handOverLayer }, function* (nav) {
      yield* enrol(nav, own)
      const content = randomBytes(2_500_000)
      const { id } = yield* addDocument({ company: own.taxNumber, name: "large.bin", content })
      const refusal = <A, E extends Error, R>(effect: Effect.Effect<A, E, R>) =>
        Effect.map(Effect.flip(effect), ({ message }) => message)

      expect(yield* refusal(prepare(own.taxNumber, { from: february.to, to: february.from }))).toContain("Swap")
      const { jobId } = yield* prepare(own.taxNumber, {})
      expect(yield* refusal(prepare(own.taxNumber, february))).toContain(`Job ${jobId} has not finished`)
      expect(yield* refusal(preparedFile(own.taxNumber))).toContain(`Job ${jobId} has not finished`)
      yield* TestEngine.tick()
      const bytes = yield* bytesOf(yield* preparedFile(own.taxNumber))
      expect(yield* preparedFor(own.taxNumber)).toMatchObject({ bytes: bytes.length })
      expect((yield* unzip(bytes)).get(`documents/${id}_large.bin`)?.equals(content)).toBe(true)

      const overtaken = yield* preparedFile(own.taxNumber)
      yield* prepare(own.taxNumber, february)
      expect(yield* refusal(bytesOf(overtaken))).toContain("Prepare it again")
      yield* TestEngine.advance("169 hours")
      yield* TestEngine.tick()
      expect(yield* preparedFor(own.taxNumber)).toBeNull()
    }),
  )
})

it.effect("a ZIP can have more files than its plain format counts", () =>
  Effect.gen(function* () {
    const entries = Stream.map(Stream.range(1, 66_000), (n) => ({ name: `${n}`, content: Stream.empty }))
    const bytes = yield* bytesOf(zip(entries, start))
    const archive = yield* Effect.promise(() => fromBufferPromise(bytes))
    expect(archive.entryCount).toBe(66_000)
    const first = yield* Effect.promise(() => archive.eachEntry()[Symbol.asyncIterator]().next())
    expect(first.value).toMatchObject({ fileName: "1" })
  }),
)
