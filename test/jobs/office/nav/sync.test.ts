import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { Hook, Job, Jobs, Notifications, Switches } from "../../../../src/index.ts"
import { NavInvoiceData, NavInvoiceSync } from "../../../../src/jobs/office/index.ts"
import { addLabelRule, removeLabelRule } from "../../../../src/jobs/office/nav/labels.ts"
import { findCompany, switchCompany } from "../../../../src/jobs/office/companies/companies.ts"
import { getInvoice, getInvoiceXml, listInvoices } from "../../../../src/jobs/office/invoices/invoices.ts"
import { importCompanies } from "../../../../src/jobs/office/companies/import.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../../support/databases.ts"
import { company, csvOf, daysAgo, enrol, minutesIn, stranger, withOffice } from "./office.ts"
import { fixture } from "./samples.ts"

const [first, second] = [company(1), company(2)]
const received = (number: string) => ({ number, supplier: stranger, customer: first })
const numbers = Effect.map(listInvoices(), (invoices) =>
  invoices
    .filter(({ downloaded }) => downloaded)
    .map(({ number }) => number)
    .sort(),
)
const toldTo = (user: string) => Notifications.list({ user: `user-${user}`, limit: 1000 })

const BookInvoice = Job.make("book_invoice", { payload: Schema.Json })
const booking = Layer.merge(
  BookInvoice.toLayer(() => Effect.void),
  Hook.bind("invoice.stored", BookInvoice.name),
)

describeOnBoth("the invoice sync", (database) => {
  it.effect(
    "stores every page of both directions, with lines, partners, labels and the XML, and tells the host once",
    () =>
      withOffice({ database, host: booking }, function* (nav) {
        const builder = { ...company(3), taxNumber: "11111111" }
        yield* enrol(nav, first, builder)
        yield* addLabelRule({ company: "11111111-2-08", label: "books", text: "KÖNYV" })
        // Paging is the same on both databases, so only the quicker one gets a second page.
        const many = database === anyDatabase ? 101 : 2
        for (let i = 0; i < many; i++) nav.report(received(`IN-${i}`), { compressed: i % 2 === 0 })
        nav.report({ number: "IN-0", supplier: { name: "Same number Kft.", taxNumber: "88888888" }, customer: first })
        nav.report({ number: "IN-0", supplier: first, customer: stranger, lines: [] })
        for (const name of ["simplified", "batch", "foreign"] as const) yield* nav.reportXml(fixture(name))
        yield* TestEngine.advance("26 minutes")

        expect(yield* listInvoices({ company: first.taxNumber, downloaded: true })).toHaveLength(many + 2)
        expect(yield* listInvoices({ company: first.taxNumber, direction: "OUTBOUND" })).toMatchObject([
          { downloaded: true, lineCount: 0 },
        ])
        expect(
          (yield* listInvoices({ number: "M-1" })).map(({ batchIndex, originalNumber, gross }) => [
            batchIndex,
            originalNumber,
            gross,
          ]),
        ).toEqual([
          [2, "A-2", "-127.00"],
          [1, "A-1", "0.00"],
        ])
        const [foreign] = yield* listInvoices({ search: "beispiel" })
        expect(yield* getInvoice(foreign!.id)).toMatchObject({
          issueDate: "2026-02-28",
          net: "9007199254740993.01",
          lines: [{ quantity: "0.0000000001", unitPrice: "123456789012.0123456789" }],
          partners: [{ role: "supplier", bankAccount: "117730161111101800000000" }, { foreignTaxId: "DE123456789" }],
          vatTotals: [{ vatCase: "KBAET" }],
        })
        expect(new TextDecoder().decode(yield* getInvoiceXml(foreign!.id))).toBe(fixture("foreign"))
        expect(yield* listInvoices({ label: "books" })).toMatchObject([{ number: "00123" }])

        const booked = yield* TestEngine.runs(BookInvoice)
        expect(booked).toHaveLength(many + 6)
        expect(booked.map(({ payload }) => payload)).toContainEqual(
          expect.objectContaining({ number: "00123", gross: "0.30", labels: ["books"] }),
        )
        expect(yield* TestEngine.runs(NavInvoiceData)).toHaveLength(many + 6)
        // Two syncs ran, and the one that found nothing was silent.
        expect(yield* toldTo(first.taxNumber)).toMatchObject([
          { message: { en: expect.stringContaining(`${many + 2} new invoices`) } },
        ])
      }),
  )

  it.effect("downloads a number again when it is reported anew, and settles on one that is listed twice", () =>
    withOffice({ database }, function* (nav) {
      yield* enrol(nav, first)
      nav.report(received("R"))
      yield* TestEngine.advance("11 minutes")
      nav.annul(stranger.taxNumber, "R")
      nav.report({
        ...received("R"),
        lines: [
          { description: "New", unitPrice: "1" },
          { description: "Newer", unitPrice: "2" },
        ],
      })
      for (let i = 0; i < 2; i++) nav.report(received("twice"))
      yield* TestEngine.advance("15 minutes")
      const [revised] = yield* listInvoices({ number: "R" })
      expect(yield* getInvoice(revised!.id)).toMatchObject({
        net: "3",
        lines: [{ description: "New" }, { description: "Newer" }],
      })
      yield* TestEngine.advance("15 minutes")
      expect(yield* listInvoices()).toMatchObject([
        { number: "twice", downloadError: expect.stringContaining("twice") },
        { number: "R" },
      ])
      expect(nav.requests.filter(({ invoiceNumber }) => invoiceNumber === "R")).toHaveLength(2)

      // A second report with no annulment cannot be had, and must not cost the XML of the first.
      nav.report(received("R"))
      yield* TestEngine.advance("15 minutes")
      expect((yield* getInvoice(revised!.id)).downloadError).toContain("twice")
      expect(new TextDecoder().decode(yield* getInvoiceXml(revised!.id))).toContain("Newer")
    }),
  )
})

it.effect("a report with no transaction id is told from an earlier one by its time", () =>
  withOffice(
    {
      client: (real) => ({
        ...real,
        digestPage: (...query) =>
          Effect.map(real.digestPage(...query), (page) => ({
            ...page,
            headers: page.headers.map((header) => ({ ...header, transactionId: null })),
          })),
      }),
    },
    function* (nav) {
      yield* enrol(nav, first)
      nav.report(received("R"))
      yield* TestEngine.advance("11 minutes")
      nav.annul(stranger.taxNumber, "R")
      nav.report({ ...received("R"), lines: [] })
      yield* TestEngine.advance("30 minutes")
      expect(yield* listInvoices()).toMatchObject([{ downloaded: true, lineCount: 0 }])
      expect(yield* TestEngine.runs(NavInvoiceData)).toHaveLength(2)
    },
  ),
)

describe("the chains", () => {
  it.effect("only an active company with credentials and its digest on has one, from the next quarter-hour", () =>
    withOffice({}, function* (nav) {
      const without = { login: "", password: "", signKey: "" }
      yield* enrol(
        nav,
        first,
        { ...second, interval: "1 hour" },
        { ...company(3), digest: "no" },
        { ...company(4), active: "no" },
        { ...company(5), ...without },
      )
      const slotsOf = (tenant: string) =>
        Effect.map(TestEngine.runs(NavInvoiceSync), (runs) =>
          runs.filter((run) => run.tenant === tenant).map((run) => run.startedAt),
        )
      yield* TestEngine.advance("26 minutes")
      expect(new Set(nav.requests.map(({ taxNumber }) => taxNumber))).toEqual(
        new Set([first.taxNumber, second.taxNumber]),
      )
      expect(yield* slotsOf(first.taxNumber)).toEqual([minutesIn(10), minutesIn(25)])
      expect(yield* slotsOf(second.taxNumber)).toEqual([minutesIn(10)])

      yield* switchCompany(first.taxNumber, { digest: false })
      yield* TestEngine.advance("1 hour")
      expect(yield* slotsOf(first.taxNumber)).toHaveLength(2)
      expect((yield* slotsOf(second.taxNumber)).length).toBeGreaterThan(1)
    }),
  )

  it.effect("nav_sync off stops every request, and nothing is lost when it is back on", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, first)
      yield* Switches.set("nav_sync", false)
      nav.report(received("A"), { at: minutesIn(30) })
      yield* TestEngine.advance("3 hours")
      expect(nav.requests).toEqual([])
      yield* Switches.set("nav_sync", true)
      yield* TestEngine.advance("15 minutes")
      expect(yield* numbers).toEqual(["A"])
    }),
  )
})

describe("the cursor", () => {
  it.effect("starts a day before the import, catches a late report, and goes back when sync_from does", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, first)
      nav.report(received("old"), { at: daysAgo(80) })
      nav.report(received("two days"), { at: daysAgo(2) })
      nav.report(received("yesterday"), { at: daysAgo(0.9) })
      nav.report(received("late"), { at: minutesIn(9), visibleAt: minutesIn(30) })
      yield* TestEngine.advance("41 minutes")
      expect(yield* numbers).toEqual(["late", "yesterday"])
      expect(nav.requests.findLast(({ window }) => window)?.window).toMatchObject({
        from: minutesIn(-5),
        to: minutesIn(40),
      })

      yield* importCompanies(csvOf([{ ...first, sync_from: daysAgo(100).toISOString() }]))
      yield* TestEngine.advance("15 minutes")
      expect(yield* numbers).toEqual(["late", "old", "two days", "yesterday"])
    }),
  )

  it.effect("halves a window on which NAV times out", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, { ...first, sync_from: daysAgo(20).toISOString() })
      for (const days of [19, 10, 1]) nav.report(received(`D${days}`), { at: daysAgo(days) })
      nav.misbehave(({ window }) =>
        window && +window.to - +window.from > 6 * 86_400_000 ? { status: 504, body: "" } : undefined,
      )
      yield* TestEngine.advance("11 minutes")
      expect(yield* numbers).toEqual(["D1", "D10", "D19"])
      expect(yield* TestEngine.runs(NavInvoiceSync)).toMatchObject([{ outcome: "succeeded" }])
    }),
  )

  it.effect("stays put, with none of the page stored, when its downloads cannot be enqueued", () =>
    withOffice({}, function* (nav) {
      const sql = yield* SqlClient.SqlClient
      yield* enrol(nav, first)
      nav.report(received("A"), { at: daysAgo(0.5) })
      yield* sql`alter table cronqueue.job add constraint refuse check (type <> 'nav_invoice_data')`
      yield* TestEngine.advance("12 minutes")
      expect(yield* listInvoices()).toEqual([])
      yield* sql`alter table cronqueue.job drop constraint refuse`
      yield* TestEngine.advance("15 minutes")
      expect(yield* numbers).toEqual(["A"])
    }),
  )
})

describe("when something is wrong", () => {
  it.effect("a wrong password is told once, and the sync resumes when it is corrected", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, first, second)
      nav.addTaxpayer({ ...first, password: "changed at NAV" })
      nav.report(received("A"))
      yield* TestEngine.advance("1 hour")
      expect(yield* toldTo(first.taxNumber)).toMatchObject([
        { message: { en: expect.stringContaining("login and password"), hu: expect.stringContaining("jelszavát") } },
      ])
      expect(yield* toldTo(second.taxNumber)).toEqual([])
      expect((yield* findCompany(first.taxNumber)).syncError).toContain("INVALID_SECURITY_USER")

      yield* importCompanies(csvOf([{ ...first, password: "changed at NAV" }]))
      yield* TestEngine.advance("15 minutes")
      expect(yield* numbers).toEqual(["A"])
      expect((yield* findCompany(first.taxNumber)).syncError).toBeNull()
    }),
  )

  it.effect("each bad reply fails its own invoice with a plain message, and the company's others arrive", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, first)
      const faults = ["html", "cut-off", "entities", "oversized"] as const
      for (const number of [...faults, "good"]) nav.report(received(number))
      nav.report(received("bomb"), { compressed: true, data: new Uint8Array(16 * 1024 * 1024) })
      nav.report(received("garbled"), { data: "<InvoiceData>" })
      nav.misbehave(({ invoiceNumber }) => faults.find((fault) => fault === invoiceNumber))
      yield* TestEngine.advance("12 minutes")
      const invoices = yield* listInvoices()
      expect(Object.fromEntries(invoices.map(({ number, downloadError }) => [number, downloadError]))).toEqual({
        good: null,
        html: expect.stringContaining("an HTML page"),
        "cut-off": expect.stringContaining("cut-off"),
        entities: expect.stringContaining("entities"),
        oversized: expect.stringContaining("larger than 22 MB"),
        bomb: expect.stringContaining("more than 15 MB"),
        garbled: expect.stringContaining("cut-off"),
      })
      expect(yield* numbers).toEqual(["good"])
      expect(
        new TextDecoder().decode(yield* getInvoiceXml(invoices.find(({ number }) => number === "garbled")!.id)),
      ).toBe("<InvoiceData>")
    }),
  )

  it.effect("an invoice that keeps failing is tried ever more rarely, told of once, and at last left alone", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, { ...first, interval: "24 hours" })
      nav.report(received("garbled"), { data: "?" })
      // Jumps from one look of the recovery to the next, since each simulated minute has a price.
      yield* TestEngine.advance("11 minutes")
      for (const hours of [0.25, 0.5, 1, 2, 4, 8, 16, 48]) {
        const before = nav.requests.filter(({ invoiceNumber }) => invoiceNumber).length
        yield* TestEngine.outage(`${hours * 60 - 2} minutes`)
        expect(nav.requests.filter(({ invoiceNumber }) => invoiceNumber)).toHaveLength(before)
        yield* TestEngine.advance("2 minutes")
      }
      const tries = nav.requests.filter(({ invoiceNumber }) => invoiceNumber).map(({ at }) => at.getTime())
      expect(tries).toHaveLength(8)
      expect(tries[7]! - tries[6]!).toBeGreaterThanOrEqual(16 * 3_600_000)
      expect((yield* toldTo(first.taxNumber)).filter(({ level }) => level === "error")).toHaveLength(1)
    }),
  )

  it.effect("a download whose job is gone is enqueued again, and one that is only waiting is not", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, first)
      yield* Switches.pause({ type: NavInvoiceData.name })
      for (const number of ["A", "B"]) nav.report(received(number))
      yield* TestEngine.advance("20 minutes")
      const waiting = (yield* Jobs.list({ type: NavInvoiceData.name })).items
      expect(waiting).toHaveLength(2)
      yield* Jobs.cancel([waiting[0]!.id])
      yield* Switches.resume({ type: NavInvoiceData.name })
      yield* TestEngine.advance("2 minutes")
      expect(yield* numbers).toEqual(["A", "B"])
      expect((yield* Jobs.list({ type: NavInvoiceData.name })).items).toHaveLength(3)
    }),
  )
})

describe("label rules", () => {
  it.effect("match the other party or a line, in either letter case, and apply to stored invoices", () =>
    withOffice({}, function* (nav) {
      yield* enrol(nav, first, second)
      nav.report({ ...received("power"), lines: [{ description: "Áramdíj 100%", unitPrice: "5" }] })
      nav.report(received("other"))
      nav.report({
        number: "sold",
        supplier: first,
        customer: second,
        lines: [{ description: "Áram", unitPrice: "5" }],
      })
      yield* TestEngine.advance("11 minutes")
      const add = (rule: { label: string; partner?: string; text?: string }) =>
        addLabelRule({ company: first.taxNumber, ...rule })
      yield* add({ label: "by number", partner: "99999999-2-41" })
      yield* add({ label: "both", partner: "BESZÁLLÍTÓ", text: "áram" })
      yield* add({ label: "own name", partner: first.name })
      yield* add({ label: "wildcard", text: "_" })
      const { rule } = yield* add({ label: "removed", text: "a" })
      yield* removeLabelRule(rule.id)
      const labels = (yield* listInvoices()).map(({ companyId, number, labels }) => [`${companyId} ${number}`, labels])
      expect(Object.fromEntries(labels)).toEqual({
        "10000001 power": ["both", "by number"],
        "10000001 other": ["by number"],
        "10000001 sold": [],
        "10000002 sold": [],
      })
      expect((yield* Effect.flip(add({ label: "everything" }))).message).toContain("a partner or a text")
    }),
  )

  it.effect("reach an invoice whose download was under way when the first was added", () =>
    withOffice(
      {
        client: (real) => ({ ...real, invoiceXml: (...query) => Effect.delay(real.invoiceXml(...query), "1 minute") }),
      },
      function* (nav) {
        yield* enrol(nav, first)
        nav.report(received("A"))
        yield* TestEngine.advanceTo(minutesIn(10.5))
        yield* addLabelRule({ company: first.taxNumber, label: "late", partner: stranger.taxNumber })
        yield* TestEngine.advance("1 minute")
        expect(yield* listInvoices()).toMatchObject([{ labels: ["late"] }])
      },
    ),
  )
})
