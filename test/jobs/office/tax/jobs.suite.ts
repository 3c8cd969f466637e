import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Engine, Notifications, Outbox, Recipients } from "../../../../src/index.ts"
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
      yield* Recipients.save({ id: "anna", email: "anna@office.test", locale: "hu", tenants: [alfa] })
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

it.effect("a company that NAV refuses is listed first with the cause, until a query succeeds", () =>
  withNav(
    Effect.fnUntraced(function* (nav) {
      const tax = yield* api.tax
      nav.setTaxpayer(alfa, { owed: "1000" })
      nav.setTaxpayer(beta, { resultCode: "NINCS_JOGOSULTSAG", resultMessage: "Nincs képviselet" })
      yield* tax.addUser({ payload: nav.addUser("accountant") })
      yield* TestEngine.advance("2 hours")
      const [first, second] = yield* tax.list({ query: {} })
      expect([first?.name, second?.name]).toEqual(["Béta Zrt.", "Alfa Kft."])
      expect(first?.failures.map(({ kind }) => kind)).toEqual(["account", "debt", "missing_returns"])
      expect(first?.failures[0]?.text.hu).toContain("nem képviseli ezt az adózót")
      expect(JSON.stringify((yield* Engine.status).warnings)).toContain(
        "Béta Zrt.: NAV M2M says that the user does not represent",
      )
      expect((yield* tax.calls({ query: {} })).items).toContainEqual(
        expect.objectContaining({ taxNumber: beta, messageId: expect.any(String), resultMessage: "Nincs képviselet" }),
      )

      nav.setTaxpayer(beta, {})
      yield* tax.check({ payload: { company: beta } })
      yield* TestEngine.settle
      expect(yield* tax.list({ query: {} })).toMatchObject([{ company: alfa }, { company: beta, failures: [] }])
    }),
  ),
)

it.effect("a debt is a warning with the company's name and the amount, also by mail, and its end is told", () =>
  withNav(
    Effect.fnUntraced(function* (nav) {
      nav.setTaxpayer(alfa, { owed: "1250000" })
      yield* (yield* api.tax).addUser({ payload: nav.addUser("accountant") })
      yield* TestEngine.advance("2 days")
      const title = { en: "Alfa Kft. owes 1,250,000 HUF", hu: "Alfa Kft.: 1\u00a0250\u00a0000 Ft adótartozás" }
      expect(yield* Notifications.list({ user: "anna" })).toMatchObject([{ level: "warning", title }])
      expect(yield* Outbox.list({})).toMatchObject([{ to: ["anna@office.test"], subject: title.hu }])

      for (const owed of ["0", "1250000"]) {
        nav.setTaxpayer(alfa, { owed })
        yield* TestEngine.advance("1 day")
      }
      expect((yield* Notifications.list({ user: "anna" })).map(({ level }) => level)).toEqual([
        "warning",
        "success",
        "warning",
      ])
    }),
  ),
)

it.effect("the API key is taken in one piece, as NAV gives it", () =>
  withNav(
    Effect.fnUntraced(function* (nav) {
      const tax = yield* api.tax
      const { clientId, clientSecret, apiKey: whole } = nav.addApiKey("accountant")
      const [username, password, , nonce] = whole.split("-")
      const add = (apiKey: string) => tax.addApiKey({ payload: { clientId, clientSecret, apiKey } })
      const { message } = yield* Effect.flip(add([username, password, nonce].join("-")))
      expect(message).toContain("four parts")
      expect(message).not.toContain(password)
      expect(yield* add(` ${whole}\n`)).toMatchObject({
        name: username,
        activated: true,
      })
    }),
  ),
)

it.effect("a check that has nobody to ask through names the real cause", () =>
  withNav(
    Effect.fnUntraced(function* (nav) {
      const [tax, companies] = [yield* api.tax, yield* api.companies]
      const refusal = Effect.map(Effect.flip(tax.check({ payload: { company: beta } })), ({ message }) => message)
      expect(yield* refusal).toContain("There is no NAV M2M user yet")
      yield* tax.addUser({ payload: nav.addUser("accountant") })
      yield* companies.forget({ params: { company: beta } })
      expect(yield* refusal).toContain("Béta Zrt. has no Online Számla credentials")
      yield* tax.setUser({ params: { name: "accountant" }, payload: { companies: [alfa] } })
      expect(yield* refusal).toContain("No NAV M2M user represents Béta Zrt.")
      yield* tax.setUser({ params: { name: "accountant" }, payload: { companies: [beta] } })
      expect(yield* tax.check({ payload: { company: beta } })).toMatchObject({ companies: 1 })
      yield* companies.switch({ params: { company: beta }, payload: { active: false } })
      expect(yield* refusal).toContain("Béta Zrt. is inactive")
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
