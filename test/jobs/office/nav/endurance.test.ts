import { expect, it } from "@effect/vitest"
import { Array, Effect, Layer, Schema } from "effect"
import { Batches, Hook, Job, Notifications, Schedules } from "../../../../src/index.ts"
import { NavInvoiceSync } from "../../../../src/jobs/office/index.ts"
import { listInvoices } from "../../../../src/jobs/office/invoices/invoices.ts"
import { startManualSync } from "../../../../src/jobs/office/nav/manual-sync.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { company, daysAgo, enrol, minutesIn, stranger, withOffice } from "./office.ts"

/** `NAV_ENDURANCE=full` runs these at full size, which takes minutes. Otherwise they are scaled down. */
const full = process.env.NAV_ENDURANCE === "full"
const timeout = full ? 1_800_000 : undefined

const BookInvoice = Job.make("book_invoice", {
  payload: Schema.Struct({ companyId: Schema.String, number: Schema.String }),
})
const host = Layer.merge(
  BookInvoice.toLayer(() => Effect.void),
  Hook.bind("invoice.stored", BookInvoice.name),
)

it.effect(
  "50 companies get each invoice once through three days of outages, a crash and a wrong password",
  () => {
    let frozen = false
    return withOffice(
      {
        host,
        // The first time, the process freezes with a second page fetched and not yet stored.
        client: (real) => ({
          ...real,
          digestPage: (user, query) =>
            Effect.tap(real.digestPage(user, query), () =>
              query.page === 2 && !frozen && (frozen = true) ? Effect.never : Effect.void,
            ),
        }),
      },
      function* (nav) {
        const hours = (count: number) => minutesIn(count * 60)
        const companies = Array.makeBy(50, (index) => ({ ...company(index), interval: full ? "15" : "12 hours" }))
        const [lockedOut, quiet, busy] = companies
        yield* enrol(nav, ...companies)
        nav.addTaxpayer({ ...lockedOut!, password: "another" })

        const expected: Array<string> = []
        const report = (own: (typeof companies)[number], at: Date, issued = expected.length % 2 === 1) => {
          const number = `N-${expected.length}-${at.getTime()}`
          nav.report(
            issued ? { number, supplier: own, customer: stranger } : { number, supplier: stranger, customer: own },
            { at },
          )
          if (own !== lockedOut) expected.push(`${own.taxNumber} ${number}`)
        }
        for (const [index, own] of companies.entries()) {
          // Before, in and after each outage.
          const times = [1, 12, 30, 60].filter((_, turn) => full || turn === index % 4)
          if (own !== quiet) for (const hour of times) report(own, hours(hour + index / 20))
        }
        for (let i = 0; i < 101; i++) report(busy!, minutesIn(1), false)

        yield* TestEngine.advanceTo(minutesIn(10.5))
        expect(frozen).toBe(true)
        yield* TestEngine.crash()
        yield* TestEngine.advanceTo(hours(10))
        nav.misbehave("down")
        yield* TestEngine.advanceTo(hours(16))
        nav.misbehave()
        yield* TestEngine.advanceTo(hours(24))
        yield* TestEngine.outage("1 day")
        yield* TestEngine.advanceTo(hours(72))

        const named = ({ companyId, number }: { companyId: string; number: string }) => `${companyId} ${number}`
        expected.sort()
        expect((yield* listInvoices({ downloaded: true })).map(named).sort()).toEqual(expected)
        expect((yield* TestEngine.runs(BookInvoice)).map(({ payload }) => named(payload)).sort()).toEqual(expected)
        const toldTo = ({ taxNumber }: { taxNumber: string }) =>
          Notifications.list({ user: `user-${taxNumber}`, limit: 1000 })
        expect(yield* toldTo(lockedOut!)).toMatchObject([
          { message: { en: expect.stringContaining("INVALID_SECURITY_USER") } },
        ])
        expect(yield* toldTo(quiet!)).toEqual([])
        for (const own of companies.slice(1))
          expect((yield* toldTo(own)).filter(({ level }) => level === "error")).toEqual([])
      },
    )
  },
  timeout,
)

// Either way the digests need two thirds of the rate.
const crowd = full ? 300 : 30

it.effect(
  `${crowd} companies at ${crowd / 300} requests a second miss no quarter-hour while a long batch runs`,
  () =>
    withOffice({ requestsPerSecond: crowd / 300 }, function* (nav) {
      const quarters = full ? 3 : 2
      const companies = Array.makeBy(crowd, company)
      yield* enrol(nav, ...companies)
      for (const customer of companies)
        nav.report({ number: `old ${customer.taxNumber}`, supplier: stranger, customer }, { at: daysAgo(190) })
      yield* TestEngine.advance("9 minutes")
      const { batchId } = yield* startManualSync({ from: daysAgo(200).toISOString(), to: daysAgo(2).toISOString() })
      const doneByQuarter: Array<number> = []
      for (let quarter = 1; quarter <= quarters; quarter++) {
        yield* TestEngine.advanceTo(minutesIn(10 + quarter * 15 - 0.1))
        const runs = (yield* TestEngine.runs(NavInvoiceSync)).filter(({ outcome }) => outcome === "succeeded")
        expect(runs).toHaveLength(crowd * quarter)
        doneByQuarter.push((yield* Batches.get(batchId!)).completed)
      }
      const [schedule] = yield* Schedules.list({ source: "nav", tenant: companies.at(-1)!.taxNumber })
      expect(new Set((yield* Schedules.ledger(schedule!.id)).map(({ outcome }) => outcome))).toEqual(new Set(["ran"]))
      // The batch gets what is left of the rate, and is still at work.
      expect(doneByQuarter[1]! - doneByQuarter[0]!).toBeGreaterThan(crowd / 3)
      expect((yield* Batches.get(batchId!)).state).toBe("running")
      const times = nav.requests.map(({ at }) => at.getTime())
      expect(Math.min(...times.slice(1).map((time, index) => time - times[index]!))).toBeGreaterThanOrEqual(
        300_000 / crowd,
      )
    }),
  timeout,
)

it.effect.runIf(full)(
  "passes alone, one a minute, sync 300 companies within each quarter-hour and download with the rest of the rate",
  () =>
    withOffice({ requestsPerSecond: 1, manual: true }, function* (nav) {
      const companies = Array.makeBy(300, company)
      yield* enrol(nav, ...companies)
      for (const customer of companies) {
        for (const number of ["A", "B"])
          nav.report({ number: number + customer.taxNumber, supplier: stranger, customer })
      }
      for (let minute = 9; minute < 40; minute++) {
        yield* TestEngine.advanceTo(minutesIn(minute))
        yield* TestEngine.tick()
      }
      expect((yield* TestEngine.runs(NavInvoiceSync)).filter(({ outcome }) => outcome === "succeeded")).toHaveLength(
        600,
      )
      // The capacity that the manual gives.
      const requests = nav.requests.filter(({ at }) => at >= minutesIn(25)).length
      expect(requests).toBeGreaterThanOrEqual(720)
    }),
  timeout,
)
