import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Outbox, Notifications, Recipients, Switches, Users } from "../../../../src/index.ts"
import { MorningMail } from "../../../../src/jobs/office/today/morning-mail.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { company, enrol } from "../nav/office.ts"
import { administrator, apiAs } from "../support/callers.ts"
import { withWholeOffice } from "../support/whole-office.ts"

const vatReturn = { form: "2665", name: "ÁFA", period: "2601", due: "2026-02-20" }

it.effect("Today and the morning mail give each reader what needs her, until it is settled", () =>
  withWholeOffice(function* ({ nav, m2m }) {
    const [small, large, unasked, well] = [company(1), company(2), company(3), company(4)]
    const { today, tax, companies } = yield* apiAs(administrator)
    yield* enrol(nav, small, large, unasked, well)
    yield* Recipients.save({ id: "anna", email: "anna@office.test", locale: "hu", tenants: [large.taxNumber] })
    yield* Recipients.save({ id: "bea", email: "bea@office.test", locale: "en", tenants: [unasked.taxNumber] })
    yield* Recipients.save({ id: "cili", email: "cili@office.test", tenants: [well.taxNumber] })
    m2m.setTaxpayer(small.taxNumber, { owed: "9000" })
    m2m.setTaxpayer(large.taxNumber, { owed: "1250000", missingReturns: [vatReturn] })
    m2m.setTaxpayer(well.taxNumber, { overpaid: "500" })
    nav.addTaxpayer({ ...unasked, password: "changed at NAV" })
    yield* tax.addApiKey({ payload: m2m.addApiKey("owner") })
    yield* companies.test({ params: { company: unasked.taxNumber } })

    const askNav = Effect.andThen(tax.check({ payload: {} }), TestEngine.settle)
    const morningMails = MorningMail.enqueue({}).pipe(
      Effect.andThen(TestEngine.settle),
      Effect.andThen(Outbox.list()),
      Effect.map((mails) => mails.filter(({ subject }) => /^(Today|Mai teendők)/.test(subject))),
      Effect.map((mails) => mails.toSorted((a, b) => a.to.join().localeCompare(b.to.join()))),
    )
    yield* askNav
    expect((yield* today.get({ query: {} })).sections).toMatchObject([
      {
        kind: "debts",
        items: [
          { name: large.name, amount: "1250000", page: `/tax/${large.taxNumber}` },
          { name: small.name, amount: "9000" },
        ],
      },
      { kind: "missingReturns", items: [{ name: large.name }] },
      { kind: "failedTaxQueries", items: [{ name: unasked.name }] },
      { kind: "refusedCredentials", items: [{ name: unasked.name, page: `/companies/${unasked.taxNumber}` }] },
    ])
    expect((yield* today.get({ query: { limit: 1 } })).sections[0]).toMatchObject({ total: 2, items: [{}] })

    const mails = yield* morningMails
    expect(mails).toMatchObject([
      { to: ["anna@office.test"], subject: "Mai teendők, 2026-03-02: 2 tétel", tenants: [large.taxNumber] },
      { to: ["bea@office.test"], subject: "Today, 2026-03-02: 2 things need you" },
    ])
    expect(mails[0]?.text).toContain(`${large.name}: Tartozás az adószámlán, 1\u00a0250\u00a0000 Ft`)
    expect(mails[0]?.text).toContain("https://iroda.test/#/today")
    expect(mails[0]?.text).not.toContain(small.name)

    for (const { taxNumber } of [small, large]) m2m.setTaxpayer(taxNumber, { owed: "0" })
    yield* companies.switch({ params: { company: unasked.taxNumber }, payload: { active: false } })
    yield* askNav
    expect(yield* today.get({ query: {} })).toEqual({ companies: 3, sections: [] })
    expect(yield* morningMails).toHaveLength(mails.length)
  }),
)

it.effect("one cause that holds many companies is one line, and a company with no users is the administrators'", () =>
  withWholeOffice(function* ({ nav }) {
    const { today, companies } = yield* apiAs(administrator)
    yield* Recipients.save({ id: "owner", email: "owner@office.test", locale: "en", administrator: true })
    yield* Switches.set("nav_sync", false)
    for (const client of [1, 2, 3, 4, 5, 6].map(company)) yield* companies.add({ payload: client })
    expect((yield* today.get({ query: {} })).sections).toMatchObject([
      { kind: "stopped", items: [{ company: null, companies: 6, page: "/companies?state=stopped" }] },
    ])
    yield* MorningMail.enqueue({})
    yield* TestEngine.settle
    expect(yield* Outbox.list()).toMatchObject([
      { to: ["owner@office.test"], text: expect.stringContaining("6 companies: The NAV sync is switched off") },
    ])
    expect(nav.requests).toEqual([])
  }),
)

it.effect("the administrators hear of a debt that only the client would, and it leaves Today with the M2M user", () =>
  withWholeOffice(function* ({ nav, m2m }) {
    const [unkept, kept] = [company(1), company(2)]
    const { today, tax } = yield* apiAs(administrator)
    yield* enrol(nav, unkept, kept)
    for (const { id } of yield* Recipients.list) yield* Recipients.remove(id)
    const [both, onlyKept] = [[unkept.taxNumber, kept.taxNumber], [kept.taxNumber]]
    yield* Users.add("owner", { role: "admin", email: "owner@office.test" })
    yield* Users.add("bea", { role: "operator", email: "bea@office.test", tenants: onlyKept })
    yield* Users.add("client", { role: "viewer", email: "client@office.test", tenants: both })
    for (const taxNumber of both) m2m.setTaxpayer(taxNumber, { owed: "9000" })
    yield* tax.addApiKey({ payload: m2m.addApiKey("accountant") })
    yield* Effect.andThen(tax.check({ payload: {} }), TestEngine.settle)
    yield* Effect.andThen(MorningMail.enqueue({}), TestEngine.settle)

    const mails = (yield* Outbox.list()).filter(({ subject }) => subject.startsWith("Today"))
    expect(Object.fromEntries(mails.map(({ to, tenants }) => [to.join(), tenants?.toSorted()]))).toEqual({
      "owner@office.test": [unkept.taxNumber],
      "bea@office.test": onlyKept,
      "client@office.test": both.toSorted(),
    })
    const debts = (yield* Notifications.list({ user: "owner" })).filter(({ kind }) => kind === "tax.debt")
    expect(debts).toMatchObject([{ tenant: unkept.taxNumber }])

    yield* tax.removeUser({ params: { name: "accountant" } })
    expect((yield* today.get({ query: {} })).sections).toEqual([])
    expect(yield* tax.list({ query: {} })).toMatchObject([{ account: { owed: "9000" } }, {}])
  }),
)

it.effect("a paper with no invoice is its bookkeeper's matter, and one with no company the administrators'", () =>
  withWholeOffice(function* ({ nav }) {
    const client = company(1)
    yield* enrol(nav, client)
    const owner = yield* apiAs(administrator)
    const bea = yield* apiAs({ name: "bea", role: "operator", tenants: [client.taxNumber] })
    const payload = Buffer.from("Szerződés")
    const { id } = yield* owner.documents.add({ query: { name: "a.txt", company: client.taxNumber }, payload })
    yield* owner.documents.add({ query: { name: "b.txt" }, payload })
    yield* TestEngine.settle

    const hers = { name: client.name, text: { en: "1 document with no invoice" } }
    expect((yield* bea.today.get({ query: {} })).sections).toMatchObject([{ kind: "unmatchedPapers", items: [hers] }])
    expect((yield* owner.today.get({ query: {} })).sections).toMatchObject([{ items: [{ company: null }, hers] }])
    yield* owner.documents.remove({ params: { id } })
    expect((yield* bea.today.get({ query: {} })).sections).toEqual([])
  }),
)
