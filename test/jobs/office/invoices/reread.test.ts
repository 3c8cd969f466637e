import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Switches } from "../../../../src/index.ts"
import { readInvoice } from "../../../../src/jobs/office/invoices/invoice-xml.ts"
import { getInvoice, getInvoiceXml, listInvoices } from "../../../../src/jobs/office/invoices/invoices.ts"
import { vatByRate } from "../../../../src/jobs/office/invoices/vat.ts"
import { InvoiceReread } from "../../../../src/jobs/office/nav/reread.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { company, enrol, stranger, withOffice } from "../nav/office.ts"
import { invoiceXml, synced, taxed } from "./support.ts"

const own = { ...company(1), taxNumber: "11111111" }
const simplified = (number: string) => invoiceXml(number, [{ rate: taxed.content("0.2126"), lines: [12_700] }])
const declaring = (encoding: string, number = "1") => simplified(number).replace("UTF-8", encoding)

/** In ISO-8859-2 and windows-1250, ő and ű have the bytes that õ and û have in Latin-1. */
const inLatin2 = (text: string) => Buffer.from(text.replace("ő", "õ").replace("ű", "û"), "latin1")

const read = (xml: Uint8Array) => readInvoice(xml, { number: "1", batchIndex: null })

it.effect.each([
  ...["ISO-8859-2", "iso8859_2", "ISO 8859-2", "8859-2", "Latin-2", "windows-1250", "Win1250", "CP-1250"].map(
    (name) => [name, inLatin2(declaring(name))] as const,
  ),
  ["utf8", Buffer.from(declaring("utf8"))],
  ["UTF-16", Buffer.from(`\uFEFF${declaring("UTF-16")}`, "utf16le")],
  ["UTF-16, though it is UTF-8", Buffer.from(declaring("utf-16"))],
  ["ISO-8859-2, after UTF-8's byte-order mark", Buffer.from(`\uFEFF${declaring("ISO-8859-2")}`)],
] as const)("reads an invoice that is declared as %s", ([, bytes]) =>
  Effect.map(read(bytes), ({ supplierName }) => expect(supplierName).toBe("Kőműves Bt.")),
)

it.effect("says so where an encoding is unknown, or the bytes are not in it", () =>
  Effect.gen(function* () {
    expect((yield* Effect.flip(read(inLatin2(declaring("CWI-2"))))).message).toContain("unknown encoding (cwi2)")
    expect((yield* Effect.flip(read(inLatin2(declaring("UTF-8"))))).message).toContain("its bytes are not utf-8")
  }),
)

it.effect("an invoice in ISO-8859-2 is stored with its hash, and keeps its bytes", () =>
  withOffice({}, function* (nav) {
    const sql = yield* SqlClient.SqlClient
    const data = inLatin2(declaring("ISO-8859-2"))
    yield* enrol(nav, own)
    yield* nav.reportXml(simplified("1"), { data, electronicHash: "AB".repeat(32) })
    yield* synced
    const [invoice] = yield* listInvoices()
    expect(invoice).toMatchObject({ downloaded: true, supplierName: "Kőműves Bt." })
    expect(Buffer.from(yield* getInvoiceXml(invoice!.id))).toEqual(data)
    expect(yield* sql`select electronic_hash as hash from office.invoice`.values).toEqual([["ab".repeat(32)]])
    expect(yield* TestEngine.runs(InvoiceReread)).toEqual([])
  }),
)

it.effect("what 0.1.0 stored or could not read is read again from its XML, with no call to NAV", () =>
  withOffice({}, function* (nav) {
    const sql = yield* SqlClient.SqlClient
    yield* enrol(nav, own)
    for (const number of ["old", "revised"]) yield* nav.reportXml(simplified(number))
    yield* nav.reportXml(simplified("latin"), { data: inLatin2(declaring("ISO-8859-2", "latin")) })
    nav.report({ number: "broken", supplier: own, customer: stranger, deliveryDate: "2026-02-27" }, { data: "<" })
    yield* synced
    yield* Switches.set("nav_sync", false)
    const [old] = yield* listInvoices({ number: "old" })
    const whole = yield* getInvoice(old!.id)

    // Put back what 0.1.0 would have stored.
    const noAmounts = sql.literal("net = null, vat = null, net_huf = null, vat_huf = null")
    yield* sql`update office.invoice set read_version = 0, ${noAmounts}`
    for (const table of ["office.invoice_line", "office.invoice_vat_total"].map((name) => sql.literal(name))) {
      yield* sql`update ${table} set vat_rate = vat_content, vat_content = null, ${noAmounts}`
    }
    yield* sql`
      update office.invoice set downloaded_at = null, download_error = 'it is cut-off or malformed XML' where number = 'latin'`
    yield* sql`
      update office.invoice set downloaded_at = null, download_error = 'reported twice', transaction_ids = '{a,b}'
      where number = 'revised'`
    for (const table of ["invoice_line", "invoice_vat_total", "invoice_partner"]) {
      yield* sql`
        delete from office.${sql.literal(table)} where invoice_id in (select id from office.invoice where downloaded_at is null)`
    }
    const february = { from: "2026-02-01", to: "2026-02-28" }
    expect(yield* vatByRate(own.taxNumber, february)).toMatchObject({ rows: [], toReread: 1, notDownloaded: 3 })

    const asked = nav.requests.length
    yield* TestEngine.advance("5 minutes")
    expect(yield* getInvoice(old!.id)).toEqual(whole)
    expect(yield* vatByRate(own.taxNumber, february)).toMatchObject({
      rows: [{ rate: "0.27", netHuf: "20000.00", vatHuf: "5400.00" }],
      toReread: 0,
    })
    // The XML that "revised" has is that of its earlier report.
    expect((yield* listInvoices({ downloaded: false, sort: "number" })).map(({ number }) => number)).toEqual([
      "broken",
      "revised",
    ])
    expect(nav.requests).toHaveLength(asked)
    expect(yield* TestEngine.runs(InvoiceReread)).toHaveLength(1)
  }),
)
