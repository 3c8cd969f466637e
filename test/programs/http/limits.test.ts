import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Job, Jobs } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { call, startServer } from "../../support/api.ts"
import { anyDatabase } from "../../support/databases.ts"

const served = Effect.provide(TestEngine.layer(Job.declare(Job.make("work")), { database: anyDatabase }))

const post = Effect.map(
  startServer({ access: {} }),
  (url) => (path: string, body: string) =>
    Effect.map(call(`${url}/api/v1${path}`, { body }), ({ status, json }) => ({ status, ...json })),
)

const refusal = (status: number, message: string) => ({ status, message: expect.stringContaining(message) })

/** Long enough for several slices, with text that looks like the list's own punctuation. */
const manyJobs = Array.from({ length: 3000 }, (_, n) => ({ type: "work", payload: { n, text: 'ő"],\\'.repeat(20) } }))

it.effect("a body past a limit is refused with that limit, and nothing is stored", () =>
  Effect.gen(function* () {
    const send = yield* post
    const tooMany = `[${"{},".repeat(500_000)}{}]`
    expect(yield* send("/jobs/bulk", "[".repeat(11_000_000))).toMatchObject(refusal(400, "more than 128 levels"))
    expect(yield* send("/jobs/cancel", "[".repeat(129))).toMatchObject(refusal(400, "more than 128 levels"))
    expect(yield* send("/jobs/bulk", `{"jobs":${tooMany}}`)).toMatchObject(refusal(413, "limit of 500,000 jobs"))
    expect(yield* send("/batches", `{"name":"a","items":${tooMany}}`)).toMatchObject(refusal(413, "500,000 jobs"))
    expect(yield* send("/jobs/bulk", `{"other":${tooMany}}`)).toMatchObject(refusal(413, "1,000,000 values"))
    expect(yield* send("/jobs/bulk", `{"jobs":[${tooMany}]}`)).toMatchObject(refusal(413, "1,000,000 values"))
    expect(yield* send("/jobs", '{"type":"work","payload":1e999999}')).toMatchObject(refusal(400, "exponent over 1000"))
    const longNumbers = `{"type":"work","payload":[${"1e1000,".repeat(1000)}0]}`.padEnd(140_000)
    const growing = `{"jobs":[${Array(5).fill(longNumbers).join()}]}`
    expect(yield* send("/jobs/bulk", growing)).toMatchObject(refusal(400, "over 4 MB longer"))
    // One job fewer is within the limit, and is read.
    expect(yield* send("/jobs/bulk", `{"jobs":[${tooMany.slice(4)}}`)).toMatchObject(refusal(400, "jobs.0.type"))
    expect((yield* Jobs.list()).items).toEqual([])
  }).pipe(served),
)

it.effect("a long list is stored whole and in order, however it is laid out", () =>
  Effect.gen(function* () {
    const send = yield* post
    const { jobs } = yield* send("/jobs/bulk", `\uFEFF${JSON.stringify({ jobs: manyJobs }, null, 2)}`)
    expect(jobs).toHaveLength(3000)
    for (const n of [0, 1500, 2999]) expect((yield* Jobs.get(jobs[n].id)).payload).toEqual(manyJobs[n]?.payload)

    const followUp = { type: "work", payload: { items: [1] } }
    const batch = JSON.stringify({ followUp, items: manyJobs, name: "items" })
    expect(yield* send("/batches", batch)).toMatchObject({ status: 200, name: "items", total: 3000 })
    expect((yield* send("/jobs/bulk", '{"j\\u006fbs":[{"type":"work"}]}')).jobs).toHaveLength(1)
    expect((yield* send("/jobs/bulk", '{"jobs":[ ]}')).jobs).toEqual([])
  }).pipe(served),
)

it.effect("a fault late in a long list names its job, and nothing is stored", () =>
  Effect.gen(function* () {
    const send = yield* post
    const endingWith = (last: string) => send("/jobs/bulk", `{"jobs":${JSON.stringify(manyJobs).slice(0, -1)},${last}`)
    expect(yield* endingWith('{"type":"work","tennant":"a"}]}')).toMatchObject(refusal(400, "jobs.3000.tennant"))
    expect(yield* endingWith('{"type":"work","payload":"\\u0000"}]}')).toMatchObject(refusal(400, "Job 3001: "))
    expect(yield* endingWith('{"type":"wrok"}]}')).toMatchObject(refusal(400, 'Did you mean "work"?'))
    for (const broken of ["]}", '{"type":"work"}', '{"type":"work"}}}', '{"type":"work"}]} x', "01]}"]) {
      expect(yield* endingWith(broken)).toMatchObject(refusal(400, "valid JSON"))
    }
    expect((yield* Jobs.list()).items).toEqual([])
  }).pipe(served),
)

it.effect("a page of jobs ends early once its payloads pass 4 MB, and the next goes on from there", () =>
  Effect.gen(function* () {
    const payloads = ["small", ...Array<string>(6).fill("x".repeat(1_000_000)), "small"]
    yield* Jobs.enqueueMany(payloads.map((payload) => ({ type: "work", payload })))
    const url = yield* startServer({ access: {} })
    const page = (query: string) =>
      Effect.map(call(`${url}/api/v1/jobs?${query}`), ({ json }) => [json.items.length, json.nextCursor])
    expect(yield* page("limit=1000")).toEqual([6, "3"])
    expect(yield* page("cursor=3")).toEqual([2, null])
    expect(yield* page("brief=true")).toEqual([8, null])
  }).pipe(served),
)

it.effect("a page of jobs gives a long payload back whole, with every digit", () =>
  Effect.gen(function* () {
    const note = 'ő", $&\\u0000json'.repeat(200)
    yield* (yield* post)("/jobs", `{"type":"work","payload":[${JSON.stringify(note)},1234567890123456789,1.50]}`)
    const url = yield* startServer({ access: {} })
    const { text, json } = yield* call(`${url}/api/v1/jobs`)
    expect(json.items[0].payload[0]).toBe(note)
    expect(text).toMatch(/1234567890123456789,1\.50\]/)
  }).pipe(served),
)
