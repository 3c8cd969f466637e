import { createHash } from "node:crypto"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { scorePapers } from "../../../../bench/papers/score.ts"
import { zipOf } from "../../../../bench/papers/forms.ts"
import { Switches, Tenants } from "../../../../src/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../../support/databases.ts"
import { company, enrol } from "../nav/office.ts"
import { query } from "../support/back-office.ts"
import {
  alfa,
  asXml,
  beta,
  documents,
  invoices,
  request,
  show,
  skipsOcr,
  supplier,
  synced,
  toAlfa,
  upload,
  withPapers,
} from "./support.ts"

const linksOf = (id: number) =>
  Effect.map(show(id), ({ invoices }) => invoices.map(({ number, state, reason }) => `${number} ${state} ${reason}`))

const missing = Effect.gen(function* () {
  const bare = yield* (yield* invoices).list({ query: { document: false, sort: "number" } })
  const loose = yield* (yield* documents).list({ query: { match: "missing" } })
  return { invoices: bare.items.map(({ number }) => number), documents: loose.items.map(({ name }) => name) }
})

const idOf = (number: string) =>
  Effect.flatMap(invoices, (api) => api.list({ query: { number } })).pipe(Effect.map(({ items }) => items[0]!.id))

describeOnBoth("papers", (database) => {
  it.effect("find their invoices whichever arrives first, and a person's decision stands", () =>
    withPapers({ database }, function* (nav) {
      const api = yield* documents
      const early = yield* upload("early.xml", asXml(toAlfa("2027/1")), alfa.taxNumber)
      const both = yield* upload("both.xml", asXml(toAlfa("2027/2"), { remark: "és 2027/3" }), alfa.taxNumber)
      const contract = yield* upload("contract.txt", Buffer.from("Szerződés"), alfa.taxNumber)
      for (const number of ["2027/1", "2027/11", "2027/2"]) nav.report(toAlfa(number))
      nav.report(toAlfa("2027/1", { supplier: { name: "Másik Bt.", taxNumber: "91000019" } }))
      yield* synced
      const late = yield* upload("late.xml", asXml(toAlfa("2027/11")), alfa.taxNumber)
      expect((yield* show(early)).invoices).toMatchObject([
        { state: "matched", number: "2027/1", partner: supplier.name },
      ])
      expect(yield* linksOf(late)).toEqual(["2027/11 matched text"])
      expect(yield* missing).toEqual({ invoices: ["2027/1"], documents: ["contract.txt"] })

      // A second candidate undoes an automatic match.
      nav.report(toAlfa("2027/3"))
      yield* synced
      expect(yield* linksOf(both)).toEqual(["2027/2 suggested several", "2027/3 suggested several"])

      yield* api.match({ params: { id: both }, payload: { invoices: [yield* idOf("2027/3")] } })
      yield* api.reject({ params: { id: late, invoice: yield* idOf("2027/11") } })
      yield* api.match({ params: { id: contract }, payload: { invoices: [] } })
      yield* api.backfill({ payload: { all: true } })
      nav.report(toAlfa("2027/11"))
      yield* synced
      expect(yield* linksOf(both)).toEqual(["2027/2 suggested several", "2027/3 matched person"])
      expect(yield* missing).toEqual({ invoices: ["2027/1", "2027/11", "2027/2"], documents: ["late.xml"] })

      yield* api.undecide({ params: { id: late } })
      yield* TestEngine.settle
      expect(yield* linksOf(late)).toEqual(["2027/11 matched text"])
      expect((yield* api.list({ query: { search: "SZALLITO 2027/11" } })).items).toMatchObject([{ id: late }])
      expect((yield* api.list({ query: { invoice: yield* idOf("2027/11") } })).items).toMatchObject([{ id: late }])

      const signed = Buffer.from("an electronic invoice in a format of its own")
      const electronic = yield* upload("signed.bin", signed)
      const hash = createHash("sha3-512").update(signed).digest("hex")
      yield* query(
        `update office.invoice set electronic_hash = '${hash}', downloaded_at = downloaded_at where number = '2027/2'`,
      )
      yield* synced
      expect(yield* show(electronic)).toMatchObject({
        company: alfa.taxNumber,
        invoices: [{ number: "2027/2", reason: "hash" }],
      })
    }),
  )
})

it.effect("a paper with no company goes to the one that it names, and stays where a person moves it", () =>
  withPapers({}, function* (nav) {
    const api = yield* documents
    const paper = asXml(toAlfa("2027/1"))
    const routed = yield* upload("routed.xml", paper)
    expect((yield* show(routed)).company).toBe(alfa.taxNumber)
    yield* api.move({ params: { id: routed }, payload: { company: beta.taxNumber } })
    expect(yield* api.add({ query: { name: "again.xml" }, payload: paper })).toEqual({ id: routed, duplicate: true })

    const known = yield* upload("known.xml", asXml(toAlfa("2027/2")), alfa.taxNumber)
    const copy = yield* upload("copy.xml", asXml(toAlfa("2027/2")))
    expect(yield* show(copy)).toMatchObject({ company: null, copyOf: known, match: "notNeeded" })
    const refusal = yield* Effect.flip(api.move({ params: { id: copy }, payload: { company: alfa.taxNumber } }))
    expect(refusal.message).toContain("has the same file already")

    const newcomer = { ...company(3), taxNumber: "90000009" }
    const waiting = yield* upload("waiting.xml", asXml(toAlfa("2027/3", { customer: newcomer })))
    const between = yield* upload("between.xml", asXml(toAlfa("B-1", { supplier: beta })))
    nav.report(toAlfa("2027/1"))
    nav.report(toAlfa("B-1", { supplier: beta }))
    yield* Switches.pause({ tenant: beta.taxNumber })
    yield* synced
    expect(yield* show(between)).toMatchObject({
      company: null,
      invoices: [{ company: alfa.taxNumber, state: "suggested", reason: "twoClients" }],
    })
    yield* Switches.resume({ tenant: beta.taxNumber })
    yield* enrol(nav, newcomer)
    yield* synced
    expect((yield* show(waiting)).company).toBe(newcomer.taxNumber)
    expect(yield* show(routed)).toMatchObject({ company: beta.taxNumber, match: "unmatched" })

    // Both clients have this invoice, so a person says whose paper it is.
    const { invoices: suggested, ...unsure } = yield* show(between)
    expect([unsure.match, suggested.length]).toEqual(["suggested", 2])
    const ofBeta = suggested.find(({ company }) => company === beta.taxNumber)!
    expect(yield* api.match({ params: { id: between }, payload: { invoices: [ofBeta.id] } })).toMatchObject({
      company: beta.taxNumber,
      invoices: [{ id: ofBeta.id, state: "matched" }],
    })

    const asBeta = (method: string, path: string, body?: object) =>
      request(path, {
        method,
        headers: { "x-tenant": beta.taxNumber, "content-type": "application/json" },
        ...(body && { body: JSON.stringify(body) }),
      })
    expect(JSON.parse((yield* asBeta("GET", "/documents")).body).items).toMatchObject([{ id: between }, { id: routed }])
    for (const id of [known, copy]) {
      const answers = yield* Effect.all([
        ...["", "/content", "/pages/1"].map((part) => asBeta("GET", `/documents/${id}${part}`)),
        ...["", "/decisions", `/invoices/${ofBeta.id}`].map((part) => asBeta("DELETE", `/documents/${id}${part}`)),
        asBeta("POST", `/documents/${id}/read`),
        asBeta("PUT", `/documents/${id}/company`, { company: beta.taxNumber }),
        asBeta("PUT", `/documents/${id}/invoices`, { invoices: [] }),
      ])
      expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([404]))
    }
    expect((yield* asBeta("PUT", `/documents/${routed}/company`, { company: alfa.taxNumber })).status).toBe(404)
    const foreign = yield* asBeta("PUT", `/documents/${routed}/invoices`, { invoices: [yield* idOf("2027/1")] })
    expect(foreign.body).toContain("There is no invoice")
  }),
)

it.effect("what 0.1.0 stored is opened and matched in the background, and erased with its company", () =>
  withPapers({}, function* (nav) {
    nav.report(toAlfa("2027/1"))
    nav.report(toAlfa("2027/2"))
    yield* synced
    const archive = yield* Effect.promise(() => zipOf({ "a.xml": asXml(toAlfa("2027/2")) }))
    yield* query(`
      insert into office.document (company_id, name, content_type, bytes, sha256, text_state, text, content) values
        ('${alfa.taxNumber}', 'old.pdf', 'application/pdf', 1, 'a', 'extracted', '2027/1 91000002-2-41', 'a'),
        (null, 'old.zip', 'application/zip', 1, 'b', 'none', null, '\\x${archive.toString("hex")}')`)
    expect((yield* missing).invoices).toHaveLength(2)
    yield* TestEngine.advance("2 minutes")
    expect(yield* missing).toEqual({ invoices: [], documents: [] })

    // The archive has no company, and still holds one of Alfa's papers.
    yield* TestEngine.run(Tenants.erase(alfa.taxNumber))
    expect(yield* query("select name from office.document")).toEqual([])
  }),
)

it.effect.skipIf(skipsOcr)("a slice of the synthetic set is matched in every form, by the real Tesseract", () =>
  Effect.gen(function* () {
    const results = yield* scorePapers(7, { database: anyDatabase })
    expect(results.map(({ form, isDecoy, outcome }) => [isDecoy ? "decoy" : form, outcome])).toEqual([
      ...["text PDF", "scan", "photo", "ZIP", "forwarded mail", "winmail.dat"].map((form) => [form, "right"]),
      ["decoy", "unmatched"],
    ])
    expect(results[2]?.document).toMatchObject({ ocr: true, textState: "extracted", contentType: "image/jpeg" })
  }),
)
