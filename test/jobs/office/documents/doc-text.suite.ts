import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Batches } from "../../../../src/index.ts"
import { DocText } from "../../../../src/jobs/office/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { addCompanies, alfa, api, backOffice, beta, query, told } from "../support/back-office.ts"
import { makePdf } from "../support/pdf.ts"

const upload = (name: string, payload: Uint8Array, company?: string) =>
  Effect.flatMap(api.documents, (documents) => documents.add({ query: { name, company }, payload }))

describeOnBoth("documents", (database) => {
  it.effect("are kept once for each company, byte for byte, and can be found by their text", () =>
    Effect.gen(function* () {
      yield* addCompanies
      const documents = yield* api.documents
      const pdf = makePdf(["SZÁMLA 2026/7"])
      const { id } = yield* upload("invoice.pdf", pdf, "12892312-2-41")
      expect(yield* upload("copy.pdf", pdf, alfa)).toEqual({ id, duplicate: true })
      const other = yield* upload("notes.txt", Buffer.from("számla"), beta)
      yield* TestEngine.advance("1 second")

      expect(yield* documents.get({ params: { id } })).toMatchObject({
        company: alfa,
        contentType: "application/pdf",
        textState: "extracted",
        text: "SZÁMLA 2026/7",
        pages: 1,
      })
      expect(Buffer.from(yield* documents.content({ params: { id } }))).toEqual(pdf)
      expect((yield* documents.list({ query: { search: "számla 2026" } })).items).toMatchObject([{ id }])
      expect((yield* documents.list({ query: { company: beta } })).items).toMatchObject([{ textState: "none" }])
      expect(yield* TestEngine.runs(DocText)).toHaveLength(1)

      yield* query("update office.document set text_state = 'pending', text = null where text is not null")
      const { batchId } = yield* documents.backfill({ payload: {} })
      yield* TestEngine.advance("1 second")
      expect(yield* Batches.get(batchId!)).toMatchObject({ total: 1, completed: 1 })
      expect((yield* documents.get({ params: { id } })).text).toBe("SZÁMLA 2026/7")

      yield* documents.remove({ params: { id: other.id } })
      expect((yield* Effect.flip(documents.get({ params: { id: other.id } })))._tag).toBe("NotFound")
    }).pipe(Effect.provide(backOffice({ database }))),
  )

  it.effect("are found by any part of a word from behind many newer ones, also before they have been read", () =>
    Effect.gen(function* () {
      const documents = yield* api.documents
      const read = yield* upload("a.pdf", makePdf(["Áramdíj 2026/7", "Hibátlan"]))
      yield* TestEngine.advance("1 second")
      const unread = yield* upload("áramdíj.pdf", makePdf(["Más"]))
      yield* query(`
        with added as (
          insert into office.document (name, content_type, bytes, sha256, text_state, content, matched_at)
          select 'levél', 'text/plain', 0, n, 'none', '', now() from generate_series(1, 1000) n returning id)
        insert into office.document_clue select id, 'level', '{}', '{}', '{}' from added`)
      const found = (search: string) =>
        Effect.map(documents.list({ query: { search, limit: 5 } }), ({ items }) => items.map(({ id }) => id))

      expect(yield* found("RAMDIJ")).toEqual([unread.id, read.id])
      expect(yield* found("hibát 26/7 ár")).toEqual([read.id])
      expect(yield* found("/7")).toEqual([read.id])
      expect(yield* found("levél")).toHaveLength(5)
      expect(yield* found("áramdíj levél")).toEqual([])
    }).pipe(Effect.provide(backOffice({ database }))),
  )
})

it.effect("a document of 20 MB comes back whole", () =>
  Effect.gen(function* () {
    const scan = Buffer.alloc(20e6, "scan")
    const { id } = yield* upload("scan.tiff", scan)
    expect(scan.equals(yield* (yield* api.documents).content({ params: { id } }))).toBe(true)
  }).pipe(Effect.provide(backOffice())),
)

it.effect("a scan and a locked PDF say so, and a broken one fails its own job alone", () =>
  Effect.gen(function* () {
    yield* upload("broken.pdf", Buffer.from("<html>Not found</html>"))
    yield* upload("scan.pdf", makePdf([""]))
    yield* upload("locked.pdf", makePdf(["Secret"], { encrypted: true }))
    yield* TestEngine.advance("10 minutes")
    const { items } = yield* (yield* api.documents).list({ query: {} })
    expect(items.map((document) => document.textState)).toEqual(["encrypted", "scanned", "broken"])
    expect((yield* TestEngine.runs(DocText)).map((run) => run.outcome).toSorted()).toEqual([
      "failed",
      "succeeded",
      "succeeded",
    ])
    expect(yield* told()).toEqual([expect.stringContaining("broken.pdf (document 1) cannot be read")])
    expect((yield* Effect.flip(upload("empty.pdf", new Uint8Array())))._tag).toBe("InvalidRequest")
    expect((yield* Effect.flip(upload("a.pdf", makePdf(["x"]), "nobody"))).message).toContain("No company")
  }).pipe(Effect.provide(backOffice())),
)
