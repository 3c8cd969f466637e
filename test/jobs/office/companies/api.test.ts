import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Jobs, Switches, Users } from "../../../../src/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { company, enrol, stranger } from "../nav/office.ts"
import { query } from "../support/back-office.ts"
import { administrator, apiAs } from "../support/callers.ts"
import { withWholeOffice } from "../support/whole-office.ts"

const csv = (...lines: ReadonlyArray<string>) => Buffer.from(lines.join("\n"))
const refusal = <A, E extends { readonly _tag: string; readonly message: string }>(call: Effect.Effect<A, E>) =>
  Effect.map(Effect.flip(call), ({ _tag, message }) => `${_tag}: ${message}`)

const [first, second] = [company(1), company(2)]
const ofFirst = { params: { company: first.taxNumber } }
const ofSecond = { params: { company: second.taxNumber } }

describe("the office's list", () => {
  it.effect("is previewed without a change, and then stored as previewed, with credentials that NAV accepts", () =>
    withWholeOffice(function* ({ nav }) {
      const { companies } = yield* apiAs(administrator)
      yield* enrol(nav, { ...first, group: "Bea" })
      nav.addTaxpayer(second)
      const payload = csv(
        "Cégnév;Adószám;Technikai felhasználó;Jelszó;Aláírókulcs;Csoport",
        `Új Név Kft.;${first.taxNumber};;;;Anna`,
        `${second.name};${second.taxNumber};${second.login};${second.password};${second.signKey};BEA`,
        "Rövid Bt.;123;;;;",
      )
      const preview = yield* companies.upload({ query: { preview: true }, payload })
      expect(preview).toMatchObject({ created: 1, updated: 1, problems: [{ line: 4 }] })
      expect(preview.changes[0]?.fields).toEqual([
        { field: "name", from: first.name, to: "Új Név Kft." },
        { field: "group", from: "Bea", to: "Anna" },
      ])
      expect(preview.warnings).toContainEqual(
        expect.objectContaining({ line: 3, message: expect.stringContaining('"BEA" is not the same group as "Bea"') }),
      )
      expect(JSON.stringify(preview)).not.toContain(second.password)
      expect(yield* companies.names()).toEqual([{ id: first.taxNumber, name: first.name }])

      expect(yield* companies.upload({ query: {}, payload })).toEqual(preview)
      expect([yield* companies.test(ofFirst), yield* companies.test(ofSecond)]).toMatchObject([
        { ok: true },
        { ok: true },
      ])
      expect(yield* companies.upload({ query: {}, payload })).toMatchObject({ unchanged: 2, changes: [] })
    }),
  )

  it.effect("is sorted as Hungarians sort, paged, searched without accents and grouped", () =>
    withWholeOffice(function* () {
      const { companies } = yield* apiAs(administrator)
      const sorted = ["Abigél Bt.", "Árvíz Kft.", "Cukor Kft.", "Csaba Bt.", "Oszlop Zrt.", "Őrség Kft.", "Zala Kft."]
      const rows = sorted.map((name, index) => `${name};${20_000_000 - index};${index < 2 ? "Éva" : "Feri"}`)
      yield* companies.upload({ query: {}, payload: csv("Cégnév;Adószám;Csoport", ...rows.toReversed()) })
      const page = yield* companies.list({ query: { limit: 4 } })
      const rest = yield* companies.list({ query: { limit: 4, cursor: page.nextCursor ?? undefined } })
      expect([...page.items, ...rest.items].map(({ name }) => name)).toEqual(sorted)
      expect((yield* companies.list({ query: { search: "KFT orseg" } })).items).toMatchObject([{ name: "Őrség Kft." }])
      expect((yield* companies.list({ query: { group: "Éva" } })).items).toHaveLength(2)
      expect(yield* companies.groups()).toMatchObject([
        { name: "Éva", companies: 2 },
        { name: "Feri", companies: 5 },
      ])
    }),
  )
})

describeOnBoth("a company's state", (database) => {
  it.effect("follows its latest evidence, and names the cause", () =>
    withWholeOffice(function* ({ nav }) {
      const { companies } = yield* apiAs(administrator)
      const state = companies.get(ofFirst)
      nav.addTaxpayer(first)
      expect((yield* companies.add({ payload: { ...first, intervalMinutes: 5 } })).company.state).toBe("waiting")
      yield* TestEngine.settle
      expect(yield* state).toMatchObject({ state: "current", cause: null })

      nav.addTaxpayer({ ...first, password: "changed at NAV" })
      yield* TestEngine.advance("11 minutes")
      const refused = yield* state
      expect(refused).toMatchObject({ state: "refused", cause: { hu: expect.stringContaining("jelszavát") } })
      expect(yield* Jobs.get(refused.failure?.jobId ?? 0)).toMatchObject({ state: "failed" })

      const typed = { taxNumber: first.taxNumber, password: "changed at NAV" }
      expect(yield* companies.tryCredentials({ payload: typed })).toMatchObject({ ok: true })
      expect((yield* state).state).toBe("refused")
      yield* companies.edit({ ...ofFirst, payload: { password: typed.password } })
      yield* TestEngine.settle
      expect(yield* state).toMatchObject({ state: "current", failure: null })

      nav.misbehave("down")
      expect(yield* companies.test(ofFirst)).toMatchObject({ ok: false })
      expect(yield* state).toMatchObject({ state: "failing", cause: { hu: expect.stringContaining("nem érhető el") } })
      nav.misbehave()
      yield* companies.test(ofFirst)
      expect((yield* state).state).toBe("current")

      yield* Switches.set("nav_sync", false)
      expect(yield* state).toMatchObject({ state: "stopped", cause: { en: expect.stringContaining("switched off") } })
    }, database),
  )
})

it.effect("a form with a fault stores nothing, and says which field it is", () =>
  withWholeOffice(function* ({ nav }) {
    const { companies } = yield* apiAs(administrator)
    yield* enrol(nav, first)
    const add = (form: object) =>
      refusal(companies.add({ payload: { name: "Új Kft.", taxNumber: "12892312", ...form } }))
    expect(yield* add({ taxNumber: "1289" })).toContain("Tax number must be 8 digits")
    expect(yield* add({ password: "secret" })).toContain("signing key are all needed")
    expect(yield* add({ taxNumber: `${first.taxNumber}-2-41` })).toBe(
      `Conflict: ${first.name} has this tax number already.`,
    )
    expect(yield* companies.names()).toHaveLength(1)
  }),
)

it.effect("a bookkeeper sees and changes her own companies, and no others", () =>
  withWholeOffice(function* ({ nav, m2m }) {
    yield* enrol(nav, { ...first, group: "Bea" }, { ...second, group: "Anna" })
    const owner = yield* apiAs(administrator)
    for (const { taxNumber } of [first, second]) m2m.setTaxpayer(taxNumber, { owed: "1000" })
    yield* owner.tax.addApiKey({ payload: m2m.addApiKey("owner") })
    yield* owner.tax.check({ payload: {} })
    const { rule } = yield* owner.labels.add({ payload: { company: second.taxNumber, label: "a", text: "a" } })
    yield* TestEngine.settle

    const bea = { name: "bea", role: "operator", groups: ["Bea"] } as const
    const { companies, tax, today, labels } = yield* apiAs(bea)
    const seen = JSON.stringify([
      yield* companies.list({ query: {} }),
      yield* companies.names(),
      yield* companies.groups(),
      yield* tax.list({ query: {} }),
      yield* today.get({ query: {} }),
      yield* today.get({ query: { group: "Anna" } }),
      yield* labels.list({ query: {} }),
    ])
    expect(seen).toContain(first.name)
    expect(seen).not.toMatch(new RegExp(`${second.name}|${second.taxNumber}|Anna`))
    expect(yield* tax.check({ payload: {} })).toMatchObject({ companies: 1 })
    expect([
      yield* refusal(companies.edit({ ...ofSecond, payload: { name: "Enyém" } })),
      yield* refusal(companies.test(ofSecond)),
      yield* refusal(tax.history(ofSecond)),
      yield* refusal(labels.remove({ params: { id: rule.id } })),
    ]).toEqual(Array(4).fill(expect.stringMatching(/^NotFound/)))
    expect(yield* refusal(labels.add({ payload: { company: "*", label: "a", text: "a" } }))).toContain("administrator")

    const payload = csv(
      "name;tax_number;nav_login;nav_password;nav_sign_key;group;id",
      `Elvett;${second.taxNumber};;;;Bea;`,
      `${first.name};${first.taxNumber};;;;Anna;`,
      "Jelszavas;12892312;technical9;secret;key;Bea;",
      "Más azonosító;10773381;;;;Bea;acme",
      "Új ügyfél;90000009;;;;Bea;",
    )
    const { created, problems } = yield* companies.upload({ query: {}, payload })
    expect(created).toBe(1)
    expect(problems.map(({ message }) => message)).toEqual([
      expect.stringContaining("no rights to"),
      expect.stringContaining("a group of your own"),
      expect.stringContaining("need the feature navapi"),
      expect.stringContaining("only an administrator may choose"),
    ])

    const trusted = yield* apiAs({ ...bea, features: ["navapi"] })
    expect(yield* trusted.companies.upload({ query: {}, payload })).toMatchObject({ created: 1, unchanged: 1 })
    expect(yield* trusted.tax.listUsers()).toEqual([])
    expect(yield* refusal(trusted.tax.removeUser({ params: { name: "owner" } }))).toMatch(/^NotFound/)
  }),
)

it.effect("a company that a bookkeeper adds is hers until it leaves her group, and she is told of a pause", () =>
  withWholeOffice(function* ({ nav }) {
    yield* Users.add("bea", { role: "operator", groups: ["Bea"], features: ["navapi"] })
    const [owner, bea] = [yield* apiAs(administrator), yield* apiAs("bea")]
    for (const client of [first, second]) nav.addTaxpayer(client)
    expect(yield* bea.companies.add({ payload: { ...first, group: "Bea" } })).toMatchObject({
      company: { group: "Bea" },
    })
    yield* bea.companies.add({ payload: second })
    expect(yield* bea.companies.names()).toHaveLength(2)
    yield* owner.companies.edit({ ...ofFirst, payload: { group: "Anna" } })
    yield* Switches.pause({ type: "nav_invoice_sync" })
    expect((yield* bea.companies.list({ query: {} })).items).toMatchObject([
      { name: second.name, state: "stopped", cause: { en: expect.stringContaining("paused for every company") } },
    ])
  }),
)

it.effect("a label rule for all companies reaches stored invoices, and companies that come later", () =>
  withWholeOffice(function* ({ nav }) {
    const { companies, labels, invoices } = yield* apiAs(administrator)
    const addWithInvoice = (customer: typeof first) => {
      nav.addTaxpayer(customer)
      nav.report({ number: `SZ-${customer.taxNumber}`, supplier: stranger, customer })
      return Effect.andThen(companies.add({ payload: customer }), TestEngine.advance("1 minute"))
    }
    const labelled = Effect.map(invoices.list({ query: { label: "rezsi" } }), ({ items }) => items.length)
    yield* addWithInvoice(first)
    const added = yield* labels.add({ payload: { company: "*", label: "rezsi", partner: "beszállító" } })
    expect(added.relabelled).toBe(1)
    yield* addWithInvoice(second)
    expect(yield* labelled).toBe(2)
    expect(yield* labels.list({ query: { company: second.taxNumber } })).toMatchObject([{ companyId: "*" }])
    yield* labels.remove({ params: { id: added.rule.id } })
    expect(yield* labelled).toBe(0)
  }),
)

it.effect("a rule that concerns thousands of invoices is applied by a job, to the last of them", () =>
  withWholeOffice(function* ({ nav }) {
    const { labels } = yield* apiAs(administrator)
    yield* enrol(nav, { ...first, digest: "no" })
    yield* query(`
      with invoices as (
        insert into office.invoice (company_id, direction, supplier_tax_number, number, transaction_ids, downloaded_at)
        select '${first.taxNumber}', 'INBOUND', '99999999', n, '{t}', now() from generate_series(1, 2001) n returning id)
      insert into office.invoice_partner (invoice_id, role, tax_number) select id, 'supplier', '99999999' from invoices`)
    const payload = { company: first.taxNumber, label: "rezsi", partner: "99999999" }
    expect(yield* labels.add({ payload })).toMatchObject({ queued: true, relabelled: 0 })
    yield* TestEngine.settle
    expect(yield* query("select count(*)::integer from office.invoice where labels = '{rezsi}'")).toEqual([
      { count: 2001 },
    ])
  }),
)
