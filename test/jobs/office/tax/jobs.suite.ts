import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Recipients } from "../../../../src/index.ts"
import { M2mSimulator, NavTaxDebt, TaxAccountCheck } from "../../../../src/jobs/office/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { addCompanies, alfa, api, backOffice, beta, query, scheduledTypes, told } from "../support/back-office.ts"

type Simulator = Effect.Success<ReturnType<typeof M2mSimulator.start>>

const withNav = <A, E, R>(
  body: (nav: Simulator) => Effect.Effect<A, E, R>,
  database?: NonNullable<Parameters<typeof backOffice>[0]>["database"],
) =>
  Effect.flatMap(M2mSimulator.start(), (nav) =>
    Effect.gen(function* () {
      yield* nav.followClock
      yield* addCompanies
      yield* Recipients.save({ id: "anna", tenants: [alfa] })
      yield* Recipients.save({ id: "bela", tenants: [beta] })
      nav.setTaxpayer(alfa, {})
      nav.setTaxpayer(beta, {})
      return yield* body(nav)
    }).pipe(Effect.provide(backOffice({ database, variables: { NAV_M2M_BASE_URL: nav.url } }))),
  )

const vatReturn = { form: "2565", name: "ÁFA", period: "2511", due: "2025-12-20" }

describeOnBoth("tax results", (database) => {
  it.effect("are stored each morning, and a company's users hear of changes only", () =>
    withNav(
      Effect.fnUntraced(function* (nav) {
        const tax = yield* api.tax
        nav.setTaxpayer(alfa, { owed: "125000.50", missingReturns: [vatReturn], arrears: "4000" })
        yield* tax.addUser({ payload: nav.addUser("accountant") })

        yield* TestEngine.advance("2 days")
        expect(yield* tax.list({ query: {} })).toMatchObject([
          {
            company: alfa,
            account: { owed: "125000.5", overpaid: "0" },
            missingReturns: [{ form: "2565", period: "2025-11", due: "2025-12-20" }],
            debt: { arrears: "4000", titles: [{ code: "001", arrears: "4000" }] },
          },
          { company: beta, account: { owed: "0" }, missingReturns: null, debt: null },
        ])
        expect(yield* told("anna")).toEqual([
          "Alfa Kft., tax account: owed 125,000.5 HUF, overpaid 0 HUF.",
          "Alfa Kft., missing returns: 2565 ÁFA (2025-11, due 2025-12-20).",
          "Alfa Kft., tax debt: arrears 4,000 HUF.",
        ])

        nav.setTaxpayer(alfa, { owed: "0", missingReturns: [], arrears: "4000.00" })
        yield* TestEngine.advance("1 day")
        expect((yield* told("anna")).slice(3)).toEqual(["Alfa Kft., tax account: owed 0 HUF, overpaid 0 HUF."])
        expect(yield* told("bela")).toEqual([])
        expect(yield* tax.history({ params: { company: alfa } })).toHaveLength(5)
        const runs = yield* TestEngine.runs(TaxAccountCheck)
        expect(runs[0]?.scheduledFor).toEqual(new Date("2026-01-12T04:00:00Z"))
        expect((yield* tax.calls({ query: { limit: 100 } })).items).toHaveLength(3 + 3 * 2 * 3)
      }),
      database,
    ),
  )
})

it.effect("one company that NAV refuses is told once, and does not stop the others", () =>
  withNav(
    Effect.fnUntraced(function* (nav) {
      nav.setTaxpayer(alfa, { resultCode: "NINCS_JOGOSULTSAG" })
      yield* (yield* api.tax).addUser({ payload: nav.addUser("accountant") })
      yield* TestEngine.advance("2 days")
      const debts = (yield* TestEngine.runs(NavTaxDebt)).filter((run) => run.tenant !== null)
      expect(debts.map((run) => `${run.tenant} ${run.outcome}`).toSorted()).toEqual(
        [`${alfa} failed`, `${alfa} failed`, `${beta} succeeded`, `${beta} succeeded`].toSorted(),
      )
      expect(yield* told("anna")).toEqual(Array(3).fill(expect.stringContaining("does not represent this taxpayer")))
    }),
  ),
)

it.effect("a set-up that an outage cut off can be finished, and entering the same key again keeps it working", () =>
  withNav(
    Effect.fnUntraced(function* (nav) {
      const tax = yield* api.tax
      const credentials = nav.addUser("accountant")
      nav.misbehave("down")
      expect((yield* Effect.flip(tax.addUser({ payload: credentials }))).message).toContain("tax users test")
      yield* TestEngine.advance("1 minute")
      expect(yield* scheduledTypes).not.toContain("taxaccount")

      nav.misbehave()
      yield* tax.testUser({ params: { name: "accountant" } })
      yield* tax.addUser({ payload: { ...credentials, companies: [beta] } })
      yield* tax.check({ payload: {} })
      yield* TestEngine.advance("1 minute")
      expect((yield* tax.list({ query: {} })).map((state) => state.company)).toEqual([beta])

      const visible = JSON.stringify([yield* query("select * from office.tax_user"), yield* tax.listUsers()])
      expect(visible).not.toContain(credentials.password)

      yield* tax.removeUser({ params: { name: "accountant" } })
      yield* TestEngine.advance("1 minute")
      expect(yield* scheduledTypes).toEqual(["integrity_check"])
      expect((yield* tax.calls({ query: {} })).items).toEqual([])
    }),
  ),
)
