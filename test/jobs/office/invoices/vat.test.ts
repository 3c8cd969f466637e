import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { getInvoice, listInvoices, markAnnulled } from "../../../../src/jobs/office/invoices/invoices.ts"
import { vatByRate } from "../../../../src/jobs/office/invoices/vat.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { company, enrol, stranger, withOffice } from "../nav/office.ts"
import { fixture, hasNavFiles, samplesIn } from "../nav/samples.ts"
import { exportedRows, filler, invoiceXml, numbersOf, synced, taxed } from "./support.ts"

const own = { ...company(1), taxNumber: "11111111" }
const february = { from: "2026-02-01", to: "2026-02-28" }

const figures = (company: string, period: { from: string; to: string }) =>
  Effect.map(vatByRate(company, period), ({ rows }) =>
    rows.map(({ direction, rate, netHuf, vatHuf }) => `${direction} ${rate} ${netHuf} ${vatHuf}`),
  )

describeOnBoth("VAT by rate", (database) => {
  it.effect("has a row for each rate and case, in forints, and the exported lines add up to each", () =>
    withOffice({ database }, function* (nav) {
      yield* enrol(nav, own)
      const invoices = [
        // Line by line this rounds to 3 × 27, and the invoice says 82.
        invoiceXml("no line VAT", [{ rate: taxed.percent("0.2700"), lines: [101, 101, 101], vat: 82 }], {
          detail: "<cashAccountingIndicator>true</cashAccountingIndicator>",
        }),
        invoiceXml("simplified", [
          { rate: taxed.content("0.2126"), lines: [12_000, 350, 350] },
          { rate: taxed.content("0.0476"), lines: [1050] },
          { rate: taxed.exempt, lines: [500] },
        ]),
        invoiceXml("euro", [{ rate: taxed.percent("0.18"), lines: [100], vat: 18 }], {
          euro: 400,
          detail: "<periodicalSettlement>true</periodicalSettlement>",
        }),
        invoiceXml("no VAT", [
          { rate: taxed.reverse, lines: [7000], vat: 0 },
          { rate: taxed.outOfScope, lines: [9000], vat: 0 },
        ]).replace("<invoiceNetAmountHUF>16000", "<invoiceNetAmountHUF>16500"),
        fixture("batch"),
      ]
      for (const xml of invoices) yield* nav.reportXml(xml)
      nav.report({ number: "received", supplier: stranger, customer: own, deliveryDate: "2026-02-01" })
      nav.report({ number: "lost", supplier: stranger, customer: own, deliveryDate: "2026-02-02" }, { data: "<" })
      yield* synced

      expect(yield* figures(own.taxNumber, february)).toEqual([
        // 303 + 10,000 - 100, and 82 + 2,700 - 27
        "OUTBOUND 0.27 10203.00 2755.00",
        "OUTBOUND 0.18 40000.00 7200.00",
        "OUTBOUND 0.05 1000.00 50.00",
        "OUTBOUND ATK 9000.00 0.00",
        "OUTBOUND REVERSE_CHARGE 7000.00 0.00",
        "OUTBOUND TAM 500.00 0.00",
        "INBOUND 0.27 10000.00 2700.00",
      ])
      const summary = yield* vatByRate(own.taxNumber, february)
      expect(summary.rows.flatMap(({ treatment }) => treatment ?? [])).toEqual([
        "outOfScope",
        "reverseCharge",
        "exempt",
      ])
      expect(summary).toMatchObject({
        totals: [
          { direction: "OUTBOUND", netHuf: "67703.00", vatHuf: "10005.00", invoices: 6 },
          { direction: "INBOUND", grossHuf: "12700.00", invoices: 1 },
        ],
        balanceHuf: "7305.00",
        notDownloaded: 1,
        flagged: ["cashAccounting", "periodicSettlement", "totalsDiffer"].map((flag) => ({ flag, invoices: 1 })),
      })

      const lines = yield* exportedRows({ lines: true })
      for (const { direction, rate, netHuf, vatHuf, invoices } of summary.rows) {
        const atRate = lines.filter(
          (line) =>
            line["direction"] === direction && (line["vat_case"] || String(filler([line["vat_rate"]]) / 100)) === rate,
        )
        const sums = ["net_huf", "vat_huf"].map((column) => filler(atRate.map((line) => line[column])))
        expect(sums, rate).toEqual([filler([netHuf]), filler([vatHuf])])
        expect(yield* listInvoices({ ...february, by: "delivery", direction, rate }), rate).toHaveLength(invoices)
      }
      expect(lines.filter(({ number }) => number === "no line VAT").map(({ vat }) => vat)).toEqual([
        "28,00",
        "27,00",
        "27,00",
      ])
      expect(lines.find(({ number }) => number === "simplified")).toMatchObject({
        category: "SIMPLIFIED",
        vat_rate: "0,27",
        vat_content: "0,2126",
        derived: "yes",
      })
    }),
  )
})

it.effect("an invoice delivered on 30 November and issued on 3 December is in November", () =>
  withOffice({}, function* (nav) {
    yield* enrol(nav, { ...own, sync_from: "2025-12-01" })
    nav.report(
      { number: "late", supplier: own, customer: stranger, deliveryDate: "2025-11-30" },
      { at: new Date("2025-12-03T10:00:00Z") },
    )
    yield* synced
    const [november, december] = [
      { from: "2025-11-01", to: "2025-11-30" },
      { from: "2025-12-01", to: "2025-12-31" },
    ] as const
    expect(yield* figures(own.taxNumber, november)).toEqual(["OUTBOUND 0.27 10000.00 2700.00"])
    expect(yield* figures(own.taxNumber, december)).toEqual([])
    expect([yield* numbersOf(november), yield* numbersOf(december)]).toEqual([[], ["late"]])
    expect(yield* numbersOf({ ...november, by: "delivery" })).toEqual(["late"])
    expect((yield* Effect.flip(vatByRate(own.taxNumber, { from: "2025-12-01", to: "2025-11-01" }))).message).toContain(
      "Swap",
    )
  }),
)

it.effect("modifications are linked both ways and count with their signs, and an annulled invoice does not count", () =>
  withOffice({}, function* (nav) {
    yield* enrol(nav, own)
    const report = (number: string, unitPrice: string, index?: number, supplier = stranger) =>
      nav.report(
        {
          number,
          supplier,
          customer: own,
          deliveryDate: "2026-02-10",
          lines: [{ description: "Áru", unitPrice }],
          ...(index !== undefined && { modifies: { number: "A", index } }),
        },
        index === 2 ? { operation: "STORNO" } : {},
      )
    report("A/2", "-800", 2)
    report("A", "1000")
    report("A/1", "-200", 1)
    report("A", "5000", undefined, { name: "Másik Kft.", taxNumber: "88888888" })
    yield* synced
    expect(yield* figures(own.taxNumber, february)).toEqual(["INBOUND 0.27 5000.00 1350.00"])

    for (const { id } of yield* listInvoices({ partner: stranger.taxNumber })) {
      expect((yield* getInvoice(id)).chain.map(({ number }) => number)).toEqual(["A", "A/1", "A/2"])
    }
    const [other] = yield* listInvoices({ partner: "masik" })
    expect(yield* markAnnulled(other!.id, true)).toMatchObject({ annulledAt: expect.any(Date), chain: [] })
    expect(yield* vatByRate(own.taxNumber, february)).toMatchObject({
      annulled: 1,
      rows: [{ netHuf: "0.00", invoices: 3 }],
    })
    expect(filler((yield* exportedRows({})).map(({ vat }) => vat))).toBe(0)
    expect(yield* exportedRows({ annulled: true })).toMatchObject([{ number: "A", annulled: "yes" }])
    expect(yield* markAnnulled(other!.id, false)).toMatchObject({ annulledAt: null })

    // The supplier uses the number again, and that new report is not annulled.
    yield* markAnnulled(other!.id, true)
    nav.annul("88888888", "A")
    report("A", "3000", undefined, { name: "Másik Kft.", taxNumber: "88888888" })
    yield* TestEngine.advance("15 minutes")
    expect(yield* figures(own.taxNumber, february)).toEqual(["INBOUND 0.27 3000.00 810.00"])
  }),
)

it.effect("a line's discount is shown and exported", () =>
  withOffice({}, function* (nav) {
    yield* enrol(nav, own)
    const lines = [{ description: "Virsli", quantity: "1600", unitPrice: "3000", discount: "480000" }]
    nav.report({ number: "1", supplier: stranger, customer: own, lines })
    yield* synced
    expect(yield* exportedRows({ lines: true })).toMatchObject([{ discount: "480000", net: "4320000" }])
  }),
)

it.effect.skipIf(!hasNavFiles)(
  "each of NAV's samples sums to its own summary, and its exported lines add up to that",
  () =>
    withOffice({}, function* (nav) {
      const stated = (xml: string, name: string) =>
        filler([...xml.matchAll(new RegExp(`<${name}>([^<]*)<`, "g"))].map(([, amount]) => amount))
      // Each gets a number and a delivery date of its own, so that a period of one day holds it alone.
      const samples = samplesIn("invoices").map(({ name, xml }, index) => {
        const day = `2026-01-${String(index + 1).padStart(2, "0")}`
        const changed = xml
          .replace(/<!--.*?-->/gs, "")
          .replace(/(?<=<invoiceNumber>)[^<]+/, `S-${index}`)
          .replace(/(?<=<invoiceDeliveryDate>)[^<]+/, day)
          .replace(/(?<=taxpayerId>)\d+/, own.taxNumber)
        return { name, xml: changed, period: { from: day, to: day } }
      })
      yield* enrol(nav, own)
      for (const { xml } of samples) yield* nav.reportXml(xml)
      yield* synced

      const inconsistent = []
      for (const { name, xml, period } of samples) {
        const { rows, flagged } = yield* vatByRate(own.taxNumber, period)
        const sums = [filler(rows.map(({ netHuf }) => netHuf)), filler(rows.map(({ vatHuf }) => vatHuf))]
        expect(sums, name).toEqual([stated(xml, "vatRateNetAmountHUF"), stated(xml, "vatRateVatAmountHUF")])
        if (flagged.some(({ flag }) => flag === "totalsDiffer")) inconsistent.push(name)
        else expect(sums, name).toEqual([stated(xml, "invoiceNetAmountHUF"), stated(xml, "invoiceVatAmountHUF")])

        const lines = yield* exportedRows({ ...period, by: "delivery", lines: true })
        expect(
          ["net_huf", "vat_huf"].map((column) => filler(lines.map((line) => line[column]))),
          name,
        ).toEqual(sums)
        if (name.includes("engedmennyel")) expect(lines[1]).toMatchObject({ discount: "480000,00" })
      }
      // In these two, NAV's own VAT by rate does not add up to NAV's own total.
      expect(inconsistent).toEqual(["gyujtoszamla-1.xml", "termekdijas-szamla.xml"])
    }),
)
