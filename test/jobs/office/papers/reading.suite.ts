import { crc32, deflateSync } from "node:zlib"
import { expect, it } from "@effect/vitest"
import { Array, Effect, Layer } from "effect"
import { mailOf, tnefOf, zipOf } from "../../../../bench/papers/forms.ts"
import { Migrations } from "../../../../src/index.ts"
import { addDocument } from "../../../../src/jobs/office/documents/add.ts"
import { getDocument } from "../../../../src/jobs/office/documents/store.ts"
import { officePack, PdfText } from "../../../../src/jobs/office/index.ts"
import { readingLayer } from "../../../../src/jobs/office/reading/layer.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { anyDatabase } from "../../../support/databases.ts"
import { told } from "../support/back-office.ts"
import { makePdf } from "../support/pdf.ts"
import { alfa, beta, documents, printed, request, show, skipsOcr, toAlfa, upload, withPapers } from "./support.ts"

const zip = (files: Parameters<typeof zipOf>[0]) => Effect.promise(() => zipOf(files))
const text = (content: string) => Buffer.from(content)

const inside = (parent: number) =>
  Effect.flatMap(documents, (api) => api.list({ query: { parent } })).pipe(Effect.map(({ items }) => items))

/** Changes a field of the first entry in an archive's directory. */
const patched = (archive: Buffer, change: (entry: Buffer) => void) => {
  const copy = Buffer.from(archive)
  change(copy.subarray(copy.indexOf("PK\x01\x02")))
  return copy
}
const [flagsAt, checksumAt, sizeAt, nameAt] = [8, 16, 24, 46]

it.effect("archives and messages are opened into documents, and what cannot be is kept and reported", () =>
  withPapers({}, function* () {
    const winmail = tnefOf("árvíztűrő.txt", text("deep"))
    const month = yield* zip({
      "a/one.txt": text("one"),
      "__MACOSX/._one.txt": text("x"),
      "b.eml": mailOf("winmail.dat", winmail),
    })
    const outer = yield* upload("month.zip", month, alfa.taxNumber)
    expect(yield* show(outer)).toMatchObject({ files: 2, textState: "none", match: "notNeeded" })
    yield* (yield* documents).move({ params: { id: outer }, payload: { company: beta.taxNumber } })
    const { items } = yield* (yield* documents).list({ query: { company: beta.taxNumber } })
    expect(items.map(({ name }) => name)).toEqual(["árvíztűrő.txt", "winmail.dat", "b.eml", "one.txt", "month.zip"])

    const pasted = (bytes: number) =>
      text(mailOf("a.png", Buffer.alloc(bytes), "image/png").toString().replace("attachment;", "inline;"))
    expect(yield* inside(yield* upload("logo.eml", pasted(20_000)))).toHaveLength(0)
    expect(yield* inside(yield* upload("photo.eml", pasted(21_000)))).toHaveLength(1)

    const pair = yield* zip({ "first.txt": text("first"), "second.txt": text("second") })
    const fromWindows = patched(pair, (entry) => {
      entry.writeUInt16LE(0, flagsAt)
      entry.set([0xb5, 0x8b, 0xfb], nameAt)
    })
    expect((yield* inside(yield* upload("windows.zip", fromWindows))).map(({ name }) => name)).toContain("Áőűst.txt")

    let nested = text("core")
    for (let level = 0; level < 6; level++) nested = yield* zip({ [`level-${level}.zip`]: nested })
    const many = Object.fromEntries(Array.makeBy(1001, (index) => [`${index}.txt`, text("x")]))
    const faults = [
      [patched(pair, (entry) => entry.writeUInt16LE(0x801, flagsAt)), "encrypted", 1, "first.txt (needs a password)"],
      [patched(pair, (entry) => entry.writeUInt32LE(1, checksumAt)), "broken", 1, "first.txt (damaged)"],
      [patched(pair, (entry) => entry.writeUInt32LE(2, sizeAt)), "broken", 1, "first.txt (damaged)"],
      [patched(pair, (entry) => entry.writeUInt32LE(60e6, sizeAt)), "broken", 1, "first.txt (over 50 MB)"],
      [patched(pair, (entry) => entry.writeUInt32LE(4e9, sizeAt)), "broken", null, "limit of 1000 files or 250 MB"],
      [yield* zip(many), "broken", null, "limit of 1000 files or 250 MB"],
      [pair.subarray(0, 70), "broken", null, "The file is damaged"],
      [winmail.subarray(0, 60), "broken", null, "The file is damaged"],
      [text(`MIME-Version: 1.0${"\n".repeat(2_000_001)}`), "broken", null, "The file is damaged"],
      [text("Rar!\x1a\x07\x00 and more"), "none", null, "Only ZIP archives"],
    ] as const
    for (const [content, textState, files, note] of faults) {
      expect(yield* show(yield* upload("bad.zip", content, alfa.taxNumber))).toMatchObject({
        textState,
        files,
        note: { en: expect.stringContaining(note) },
      })
    }
    yield* upload("nested.zip", nested, alfa.taxNumber)
    yield* TestEngine.advance("1 minute")
    expect(yield* told()).toContainEqual(expect.stringMatching(/level-2\.zip.*inside 4 other archives/))
  }),
)

it.effect("without Tesseract a scan says what to install, and a text PDF is still read", () =>
  withPapers({ variables: { CRONQUEUE_OCR_DIR: import.meta.dirname } }, function* () {
    const scan = yield* upload("scan.pdf", makePdf([""]))
    expect(yield* show(scan)).toMatchObject({
      textState: "scanned",
      note: { en: expect.stringContaining("apt install tesseract-ocr tesseract-ocr-hun poppler-utils") },
    })
    expect(yield* show(yield* upload("letter.pdf", makePdf(["Kedves Anna"])))).toMatchObject({
      textState: "extracted",
      text: "Kedves Anna",
      note: null,
    })
    expect(yield* (yield* documents).backfill({ payload: {} })).toMatchObject({ documents: 1 })
  }),
)

it.effect("a file that takes too long says so at the limit, and others are read meanwhile", () => {
  const endless = Layer.succeed(PdfText, { extract: () => Effect.never })
  const app = Layer.provide(readingLayer, [endless, Migrations.layer(officePack.migrations)])
  return Effect.gen(function* () {
    const slow = yield* addDocument({ company: null, name: "slow.pdf", content: makePdf(["1"]) })
    const quick = yield* addDocument({ company: null, name: "quick.xml", content: text("<a>1</a>") })
    yield* TestEngine.advance("119 seconds")
    expect(yield* Effect.forEach([slow.id, quick.id], getDocument)).toMatchObject([
      { textState: "pending" },
      { textState: "extracted" },
    ])
    yield* TestEngine.advance("2 seconds")
    expect(yield* getDocument(slow.id)).toMatchObject({
      textState: "broken",
      note: { en: expect.stringContaining("limit of 2 minutes") },
    })
  }).pipe(Effect.provide(TestEngine.layer(app, { database: anyDatabase })))
})

/** A PNG that claims a size, and has almost no pixels. */
const pngClaiming = (side: number) => {
  const uint32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer).reverse()
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([text(type), data])
    return [uint32(data.length), body, uint32(crc32(body))]
  }
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    ...chunk("IHDR", Buffer.concat([uint32(side), uint32(side), Buffer.of(8, 6, 0, 0, 0)])),
    ...chunk("IDAT", deflateSync(Buffer.alloc(100))),
    ...chunk("IEND", Buffer.of()),
  ])
}

it.effect.skipIf(skipsOcr)(
  "a page is shown as a picture, a bad picture says so, and no upload is served as a page",
  () =>
    withPapers({}, function* () {
      const get = (path: string) => request(`/documents/${path}`, { headers: { "x-tenant": alfa.taxNumber } })
      const pdf = yield* upload("paper.pdf", printed(toAlfa("2027/1")), alfa.taxNumber)
      const page = yield* get(`${pdf}/pages/1`)
      expect([page.headers.get("content-type"), page.body.slice(6, 10)]).toEqual(["image/jpeg", "JFIF"])
      expect((yield* get(`${pdf}/pages/2`)).status).toBe(404)

      const huge = yield* upload("huge.png", pngClaiming(100_000), alfa.taxNumber)
      expect((yield* show(huge)).textState).toBe("broken")

      for (const name of ["page.html", "drawing.svg"]) {
        const id = yield* upload(name, text(`<svg id="${name}"><script>alert(1)</script></svg>`), alfa.taxNumber)
        expect(Object.fromEntries((yield* get(`${id}/content`)).headers)).toMatchObject({
          "content-type": "application/octet-stream",
          "x-content-type-options": "nosniff",
        })
      }
    }),
)
