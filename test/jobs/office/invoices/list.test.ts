import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { invoiceOrders } from "../../../../src/jobs/office/invoices/api.ts"
import { listInvoices } from "../../../../src/jobs/office/invoices/invoices.ts"
import { limitToMember, vatGroupOf } from "../../../../src/jobs/office/invoices/vat-group.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { company, enrol, stranger, withOffice } from "../nav/office.ts"
import { fixture } from "../nav/samples.ts"
import { exportedRows, exportInvoices, numbersOf, synced } from "./support.ts"

const own = { ...company(1), taxNumber: "11111111" }

/** In the order of a Hungarian telephone book. */
const names = [
  "Abony Kft.",
  "Ádám Bt.",
  "alma Kft.",
  "Cukor Zrt.",
  "Csaba Kft.",
  "Ózd Kft.",
  "Ördög Bt.",
  "Zúg Kft.",
  "Zsák Bt.",
]

describeOnBoth("the list of invoices", (database) => {
  it.effect("sorts and pages in each order, filters, and exports exactly what it lists", () =>
    withOffice({ database }, function* (nav) {
      yield* enrol(nav, own)
      for (const index of [4, 0, 8, 2, 6, 1, 7, 3, 5]) {
        nav.report({
          number: `SZ-2026/00${index}`,
          supplier: { name: names[index]!, taxNumber: `2000000${index}` },
          customer: own,
          deliveryDate: `2026-02-1${index % 3}`,
          lines: [{ description: "Áru", unitPrice: String(10 ** index) }],
        })
      }
      for (const name of ["simplified", "batch"] as const) yield* nav.reportXml(fixture(name))
      yield* synced

      const received = { direction: "INBOUND" } as const
      const partners = (yield* listInvoices({ ...received, sort: "partner" })).map(({ supplierName }) => supplierName)
      expect(partners).toEqual(names)
      expect(yield* numbersOf({ ...received, sort: "gross", limit: 2 })).toEqual(["SZ-2026/008", "SZ-2026/007"])
      for (const sort of invoiceOrders) {
        for (const order of ["asc", "desc"] as const) {
          const all = yield* listInvoices({ sort, order })
          expect(yield* listInvoices({ sort, order, before: all[4]!.id, limit: 4 }), sort).toEqual(all.slice(5, 9))
        }
      }

      expect(yield* numbersOf({ search: "ORDOG bt" })).toEqual(["SZ-2026/006"])
      expect(yield* numbersOf({ search: "6/003" })).toEqual(["SZ-2026/003"])
      expect(yield* numbersOf({ search: "%" })).toEqual([])
      expect(yield* numbersOf({ partner: "20000005-2-41" })).toEqual(["SZ-2026/005"])
      expect(yield* numbersOf({ ...received, search: "ugyfel" })).toHaveLength(9)
      expect(yield* numbersOf({ ...received, partner: "ugyfel" })).toEqual([])
      expect(yield* numbersOf({ kind: "simplified" })).toEqual(["00123"])
      expect(yield* numbersOf({ kind: "modification" })).toEqual(["M-1", "M-1"])
      expect(yield* numbersOf({ kind: "normal" })).toHaveLength(9)

      const chosen = {
        partner: "kft",
        by: "delivery",
        from: "2026-02-11",
        to: "2026-02-12",
        sort: "number",
        order: "desc",
      } as const
      const listed = ["SZ-2026/007", "SZ-2026/005", "SZ-2026/004", "SZ-2026/002"]
      expect(yield* numbersOf(chosen)).toEqual(listed)
      expect(yield* exportedRows({ ...chosen, language: "hu" })).toMatchObject(
        listed.map((number) => ({ Számlaszám: number, Irány: "bejövő", Letöltve: "igen" })),
      )
    }),
  )

  it.effect("finds a rare word far down a long list by the index, and follows a changed name", () =>
    withOffice({ database, manual: true }, function* (nav) {
      const sql = yield* SqlClient.SqlClient
      yield* enrol(nav, own)
      yield* sql`
        insert into office.invoice (company_id, direction, supplier_tax_number, number, transaction_ids, supplier_name)
        select ${own.taxNumber}, 'INBOUND', '20000000', 'N' || n, '{}', case when n <= 3 then 'Dióhéj' else 'Kft.' end
        from generate_series(1, 3100) as n`
      expect(yield* numbersOf({ search: "diohej", limit: 2 })).toEqual(["N3", "N2"])
      expect(yield* numbersOf({ search: "n2 HÉJ" })).toEqual(["N2"])
      expect(yield* numbersOf({ search: "kft", limit: 2 })).toEqual(["N3100", "N3099"])
      expect(yield* numbersOf({ partner: "kft" })).toHaveLength(3097)
      yield* sql`update office.invoice set supplier_name = 'Mogyoró' where number = 'N1'`
      expect([yield* numbersOf({ partner: "mogyoro" }), yield* numbersOf({ partner: "dio" })]).toEqual([
        ["N1"],
        ["N3", "N2"],
      ])
    }),
  )
})

it.effect("the CSV begins with the columns that it had in 0.1.0", () =>
  withOffice({ manual: true }, function* () {
    const identity =
      "\uFEFFcompany;direction;number;batch_index;operation;original_number;issue_date;delivery_date;payment_date;" +
      "payment_method;supplier_name;supplier_tax_number;supplier_bank_account;customer_name;customer_tax_number;" +
      "customer_bank_account;labels;downloaded;currency;exchange_rate;"
    const amounts = "net;vat;gross;net_huf;vat_huf;gross_huf;"
    const line = "line;description;quantity;unit;unit_price;vat_rate;vat_case;"
    expect(yield* Stream.mkString(exportInvoices())).toMatch(new RegExp(`^${identity}${amounts}`))
    expect(yield* Stream.mkString(exportInvoices({ lines: true }))).toMatch(new RegExp(`^${identity}${line}${amounts}`))
  }),
)

it.effect("a member of a VAT group keeps the member fields, and can be limited to its own invoices", () =>
  withOffice({}, function* (nav) {
    const group = (groupMember?: string) => ({
      name: "Csoport",
      taxNumber: "17000000",
      ...(groupMember && { groupMember }),
    })
    const [mine, theirs] = [own.taxNumber, "22222222"]
    yield* enrol(nav, own)
    nav.addTaxpayer({ ...own, vatGroup: "17000000" })
    nav.report({ number: "mine", supplier: group(mine), customer: stranger })
    nav.report({ number: "theirs", supplier: group(theirs), customer: stranger })
    nav.report({ number: "to them", supplier: stranger, customer: group(theirs) }, { data: "<" })
    nav.report({ number: "to nobody", supplier: stranger, customer: group() })
    yield* synced
    // This one was never read, so its member is the digest's.
    expect(yield* listInvoices({ number: "to them" })).toMatchObject([{ customerGroupMember: theirs }])
    expect((yield* vatGroupOf(mine)).members).toEqual([
      { taxNumber: mine, invoices: 1 },
      { taxNumber: theirs, invoices: 2 },
    ])

    expect((yield* Effect.flip(limitToMember(mine, "33333333"))).message).toContain(`They name: ${mine}, ${theirs}`)
    expect(yield* limitToMember(mine, "11111111-4-41")).toMatchObject({ limitedTo: mine, removed: 2 })
    nav.report({ number: "theirs again", supplier: group(theirs), customer: stranger })
    yield* TestEngine.advance("15 minutes")
    expect(yield* numbersOf({ sort: "number" })).toEqual(["mine", "to nobody"])

    yield* limitToMember(mine, null)
    yield* TestEngine.advance("15 minutes")
    expect(yield* numbersOf({})).toHaveLength(5)
  }),
)
