import { describe, expect, it } from "@effect/vitest"
import { Effect, Logger, Stream } from "effect"
import { SqlClient } from "effect/sql"
import Papa from "papaparse"
import { Batches, Groups, Notifications, Switches } from "../../../../src/index.ts"
import { NavInvoiceSync } from "../../../../src/jobs/office/index.ts"
import { findCompany, forgetCredentials, listCompanies } from "../../../../src/jobs/office/companies/companies.ts"
import { importCompanies } from "../../../../src/jobs/office/companies/import.ts"
import { listInvoices } from "../../../../src/jobs/office/invoices/invoices.ts"
import { startManualSync } from "../../../../src/jobs/office/nav/manual-sync.ts"
import { hashPassword } from "../../../../src/jobs/office/nav/client/protocol.ts"
import { logChains, navStatus } from "../../../../src/jobs/office/nav/status.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { exportInvoices } from "../invoices/support.ts"
import { company, csvOf, daysAgo, enrol, stranger, withOffice } from "./office.ts"
import { fixture } from "./samples.ts"

const [first, second] = [company(1), company(2)]

describe("importing companies", () => {
  it.effect("updates rather than duplicates, keeps what a row leaves out, and stores no secret in clear", () =>
    withOffice({}, function* () {
      const sql = yield* SqlClient.SqlClient
      const file = csvOf([{ ...first, id: "one", interval: "30", group: "north" }, second])
      expect(yield* importCompanies(file)).toMatchObject({ created: 2, problems: [] })
      expect(yield* importCompanies(file)).toMatchObject({ created: 0, updated: 0, unchanged: 2 })
      expect(yield* importCompanies("name,tax_number,group\nRenamed Kft.,10000001-2-41,south")).toMatchObject({
        updated: 1,
      })
      expect(yield* findCompany("10000001241")).toMatchObject({
        id: "one",
        name: "Renamed Kft.",
        intervalMinutes: 30,
        hasCredentials: true,
      })
      expect([yield* Groups.members("north"), yield* Groups.members("south")]).toEqual([[], ["one"]])

      const clash = yield* importCompanies("name,tax_number,id\nA,10000001,two\nB,10000003,one\nC,10000004,")
      expect(clash).toMatchObject({
        created: 1,
        problems: [{ line: 2 }, { line: 3, message: 'the id "one" belongs to tax number 10000001' }],
      })
      expect(yield* listCompanies()).toHaveLength(3)

      const stored = JSON.stringify(yield* sql`select * from office.company`)
      for (const secret of [first.login, first.password, hashPassword(first.password), first.signKey])
        expect(stored).not.toContain(secret)
      expect(yield* forgetCredentials("one")).toMatchObject({ hasCredentials: false })
    }),
  )
})

describe("a manual sync", () => {
  it.effect("of up to seven Budapest days runs at once, even with the digest off", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, { ...first, digest: "off" }, second)
      const edges = {
        before: "01-31T22:59:59.999",
        first: "01-31T23:00:00",
        last: "02-07T22:59:59.999",
        after: "02-07T23:00:00",
      }
      for (const [number, time] of Object.entries(edges))
        nav.report({ number, supplier: second, customer: first }, { at: new Date(`2026-${time}Z`) })
      expect(yield* startManualSync({ company: "10000001-2-41", from: "2026-02-01", to: "2026.02.07." })).toMatchObject(
        { batchId: null, companies: 1 },
      )
      yield* TestEngine.settle
      expect(yield* listInvoices()).toMatchObject(
        ["last", "first"].map((number) => ({ number, companyId: first.taxNumber, downloaded: true })),
      )
    }),
  )

  it.effect("of a longer window is a batch by company and window, with its downloads and one summary", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, first, second)
      for (const days of [5, 40, 75])
        nav.report({ number: `D${days}`, supplier: first, customer: second }, { at: daysAgo(days) })
      const { batchId } = yield* startManualSync({ from: daysAgo(80).toISOString(), to: "2027-01-01" })
      yield* TestEngine.settle
      // Two companies in three windows, and each invoice once for each of them.
      expect(yield* Batches.get(batchId!)).toMatchObject({ total: 12, completed: 12, failed: 0, found: 6 })
      expect(yield* listInvoices({ downloaded: true })).toHaveLength(6)
      expect(yield* Notifications.list()).toMatchObject([{ message: { en: expect.stringContaining("Found: 6") } }])
    }),
  )

  it.effect("tries the window's failed downloads again, even those that were given up, and no others", () =>
    withOffice({}, function* (nav) {
      const sql = yield* SqlClient.SqlClient
      const sync = (days: number) =>
        Effect.andThen(
          startManualSync({ from: daysAgo(days).toISOString(), to: daysAgo(0).toISOString() }),
          TestEngine.settle,
        )
      yield* enrol(nav, first)
      nav.report({ number: "earlier", supplier: stranger, customer: first }, { at: daysAgo(3) })
      for (const number of ["good", "bad"]) nav.report({ number, supplier: stranger, customer: first })
      nav.misbehave(({ invoiceNumber = "good" }) =>
        invoiceNumber === "good" ? undefined : { errorCode: "MULTIPLE_QUERY_RESULT_FOUND" },
      )
      yield* sync(4)
      yield* sql`update office.invoice set recover_at = null`
      nav.misbehave()
      const asked = nav.requests.length
      yield* sync(1)
      expect(nav.requests.slice(asked).flatMap(({ invoiceNumber }) => invoiceNumber ?? [])).toEqual(["bad"])
      expect(yield* listInvoices({ downloaded: false })).toMatchObject([{ number: "earlier" }])
    }),
  )

  it.effect("that cannot work is refused with the reason", () =>
    withOffice({}, function* (nav) {
      const refusal = (from: string, to: string, company?: string) =>
        Effect.map(Effect.flip(startManualSync({ from, to, company })), ({ message }) => message)
      expect(yield* refusal("2026-02-01", "2026-02-02")).toContain("no active company")
      yield* enrol(nav, first)
      expect(yield* refusal("2026-02-02", "2026-02-01")).toContain("must not be after")
      expect(yield* refusal("2027-02-01", "2027-02-02")).toContain("in the future")
      expect(yield* refusal("01/02/2026", "2026-02-03")).toContain("day first or month first")
      expect(yield* refusal("2026-02-01", "2026-02-02", "nobody")).toContain(
        'No company has the id or tax number "nobody"',
      )
      yield* Switches.set("nav_sync", false)
      expect(yield* refusal("2026-02-01", "2026-02-02")).toContain("switched off")
      expect(yield* TestEngine.runs(NavInvoiceSync)).toEqual([])
    }),
  )
})

it.effect("the export opens in Hungarian Excel, and no cell becomes a formula", () =>
  withOffice({}, function* (nav) {
    const own = { ...first, taxNumber: "11111111" }
    yield* enrol(nav, own)
    const hostile = { ...stranger, name: '=HYPERLINK("x";"y")' }
    nav.report({
      number: "-1+2",
      supplier: hostile,
      customer: own,
      lines: [{ description: "@SUM(A1);+1", unitPrice: "-1234.5" }],
    })
    yield* nav.reportXml(fixture("simplified"))
    yield* TestEngine.advance("11 minutes")
    const rowsOf = (csv: string) =>
      Papa.parse<Record<string, string>>(csv, { delimiter: ";", header: true, skipEmptyLines: true }).data

    const csv = yield* Stream.mkString(exportInvoices())
    expect(csv).toMatch(/^\uFEFFcompany;direction;.*\r\n/)
    expect(rowsOf(csv)).toMatchObject([
      {
        number: "00123",
        supplier_name: "Kőműves & Társa Bt.",
        supplier_bank_account: "11773016-11111018-00000000",
        gross: "0,30",
      },
      { number: "'-1+2", supplier_name: `'${hostile.name}`, net: "-1234,5" },
    ])
    const lines = rowsOf(yield* Stream.mkString(exportInvoices({ lines: true })))
    expect(lines.map(({ description }) => description)).toEqual(["Tégla", "Könyv", "'@SUM(A1);+1"])
  }),
)

it.effect("status and the hourly line give each chain's state, and warn when the rate is too low", () =>
  withOffice({ requestsPerSecond: 0.02 }, function* (nav) {
    yield* enrol(nav, first, { ...second, digest: "off" })
    yield* TestEngine.advance("12 minutes")
    const status = yield* navStatus
    expect(status.lines).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^10000001 .*has credentials, digest on, every 15 min, seeded/),
        expect.stringMatching(/^10000002 .*digest off, every 15 min, not seeded/),
        expect.stringMatching(/nav_invoice_sync 10000001 succeeded/),
      ]),
    )
    expect(status.warnings).toEqual([])

    yield* importCompanies(csvOf([{ ...first, interval: "1" }]))
    expect((yield* navStatus).warnings).toMatchObject([
      { en: expect.stringContaining("need 0.0333 NAV requests a second") },
    ])
    const logged: Array<unknown> = []
    yield* Effect.provide(logChains, Logger.layer([Logger.make(({ message }) => logged.push(message))]))
    expect(logged.flat()).toEqual([
      expect.stringContaining("1 of 2 companies to sync, 1 seeded"),
      expect.stringContaining("Lengthen"),
    ])
  }),
)
