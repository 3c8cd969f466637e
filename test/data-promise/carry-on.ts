import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { ApiClient, Http } from "../../src/http.ts"
import { Batches, Jobs, Schedules, Switches, Tenants } from "../../src/index.ts"
import { DocumentsApi, InvoicesApi, officePack, TaxApi } from "../../src/jobs/office/index.ts"
import { Plugins } from "../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { Workflows } from "../../src/workflow.ts"
import { bookkeeper, company, Echo, type Outside, Post, read, supplier, Work } from "./app.ts"
import type { Release } from "./releases.ts"

const queueAndPacksCarryOn = Effect.fnUntraced(function* ({ nav, m2m, passwords, sent }: Outside) {
  const { items: before } = yield* Jobs.list({ limit: 200 })
  const waiting = before.filter(
    ({ type, state }) =>
      ["call", "crawl", "resume", "work"].includes(type) && ["scheduled", "ready", "running"].includes(state),
  )
  expect(waiting.map(({ type }) => type).toSorted()).toEqual(["call", "crawl", "resume", "work", "work", "work"])
  expect(yield* Work.enqueue({}, { key: "later" })).toMatchObject({ duplicate: true })
  expect((yield* Work.enqueue({})).id).toBeGreaterThan(Math.max(...before.map(({ id }) => id)))

  yield* Switches.resume({ tenant: "initech" })
  yield* Switches.set("email", true)
  nav.report({ number: "MIN-2", supplier, customer: company })
  yield* TestEngine.tick()
  yield* TestEngine.advance("70 minutes")
  for (let pass = 0; pass < 2; pass++) yield* TestEngine.tick()

  const ended = yield* Effect.forEach(waiting, ({ id }) => Jobs.get(id))
  expect(ended.map(({ state }) => state)).toEqual(waiting.map(() => "succeeded"))
  expect(ended.find(({ type }) => type === "resume")?.result).toEqual({ page: 7 })
  expect((yield* Batches.list()).slice(-2).map(({ name, state }) => `${name} ${state}`)).toEqual([
    "Unfinished succeeded",
    "Finished failed",
  ])
  const work = yield* TestEngine.runs(Work)
  expect(work.filter(({ tenant }) => tenant === "initech")).toHaveLength(5)
  expect(work.map(({ payload }) => payload)).toContainEqual({ followUp: true })
  expect(yield* Schedules.get("paused")).toMatchObject({ state: "paused", lastRunAt: null })
  expect((yield* Plugins.runs("archive", "keep"))[0]).toMatchObject({ summary: "%PDF-1.7 kept", data: { visit: 2 } })

  // Each of these needs a stored credential. The new M2M simulator knows no user, but is asked.
  expect(passwords).toEqual(new Set(["imap-password", "smtp-password"]))
  expect(sent).toContain("Still to be sent")
  const invoicesApi = yield* ApiClient.for(InvoicesApi)
  const invoices = yield* invoicesApi.list({ query: {} })
  expect(invoices.items).toMatchObject(["MIN-2", "MIN-1"].map((number) => ({ number, labels: ["utilities"] })))
  const year = { company: company.taxNumber, from: "2026-01-01", to: "2026-12-31" }
  expect(yield* invoicesApi.vat({ query: year })).toMatchObject({
    toReread: 0,
    rows: [{ rate: "0.27", invoices: 2 }],
  })
  expect((yield* invoicesApi.list({ query: { search: "min-1" } })).items).toHaveLength(1)
  yield* Effect.flip((yield* ApiClient.for(TaxApi)).testUser({ params: { name: "accountant" } }))
  expect(m2m.requests).toHaveLength(1)
})

const orderCarriesOn = Effect.gen(function* () {
  expect(yield* TestEngine.runs(Echo)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ payload: "not reviewed yet", outcome: "succeeded" }),
      expect.objectContaining({ payload: expect.objectContaining({ type: "post", payload: "refused" }) }),
    ]),
  )
  const [refused, behind] = yield* TestEngine.enqueued(Post)
  expect([refused?.state, behind?.state]).toEqual(["failed", "blocked"])
  expect(yield* Jobs.resumeSequence(refused!.id)).toBe(true)
  yield* TestEngine.tick()
  expect((yield* TestEngine.runs(Echo)).map(({ result }) => result)).toContainEqual({
    payload: "large ".repeat(400),
    parents: ["behind"],
  })
})

const workflowsCarryOn = Effect.gen(function* () {
  const { items } = yield* Workflows.list({ workflow: "Order" })
  expect(items.map(({ state }) => state)).toEqual(["waiting", "succeeded"])
  yield* Workflows.signal(items[0]!.id, "shipped", "T-2")
  yield* TestEngine.tick()
  expect(yield* Effect.forEach(items, ({ id }) => Workflows.get(id))).toMatchObject([
    { result: "reserved then, delivered now, T-2" },
    { result: "reserved then, delivered now, T-1" },
  ])
})

const choresAreDone = Effect.gen(function* () {
  const [open] = yield* Batches.list({ state: "open" })
  expect(yield* Batches.close(open!.id)).toMatchObject({ state: "succeeded", total: 1, completed: 1 })
  expect(yield* Tenants.holdings("umbrella")).toMatchObject({ held: [] })
})

const calendarStillCounts = Effect.gen(function* () {
  // Its first Tuesday is a day off.
  expect((yield* Schedules.get("on-working-days")).nextAt).toEqual(new Date("2026-03-04T09:00:00Z"))
})

const alertIsEnded = Effect.fnUntraced(function* ({ alerts }: Outside) {
  yield* TestEngine.advance("2 minutes")
  yield* TestEngine.tick()
  const isHalt = ({ code }: { readonly code: string }) => code === "sequences_halted"
  expect(alerts.flatMap(({ problems }) => problems).filter(isHalt), "People had been told").toEqual([])
  expect(alerts.flatMap(({ recovered }) => recovered).filter(isHalt)).toHaveLength(1)
})

const papersAreKept = Effect.gen(function* () {
  const { items } = yield* (yield* ApiClient.for(DocumentsApi)).list({ query: {} })
  expect(items.find(({ name }) => name === "MIN-1.pdf")).toMatchObject({
    match: "matched",
    invoices: [{ number: "MIN-1" }],
  })
  expect(yield* read(`/companies/${company.taxNumber}/hand-over.zip`)).toMatch(/^PK[^]*MIN-1/)
})

const secretsStillOpen = Effect.fnUntraced(function* (_: Outside, release: Release) {
  const { session, token, passwordLink, uploadLink } = release.secrets()
  const handle = yield* Http.webHandler({ packs: [officePack], dashboard: false })
  const statusOf = (path: string, request: RequestInit) =>
    Effect.promise(async () => (await handle(new Request(`http://localhost/api/v1${path}`, request))).status)
  const post = (body: object) => ({
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  })
  const statuses = yield* Effect.all({
    stranger: statusOf("/jobs", {}),
    session: statusOf("/jobs", { headers: { cookie: `cronqueue_session=${session}` } }),
    token: statusOf("/jobs", { headers: { authorization: `Bearer ${token}` } }),
    uploadLink: statusOf("/hand-in", { headers: { authorization: `Bearer ${uploadLink}` } }),
    passwordLink: statusOf("/password-link/check", post({ secret: passwordLink })),
    password: statusOf("/session", post(bookkeeper)),
  })
  expect(statuses).toEqual({
    stranger: 401,
    session: 200,
    token: 200,
    uploadLink: 200,
    passwordLink: 200,
    password: 204,
  })
})

/** In order: the first lets over an hour pass. `since` is the first release whose recording has what they look for. */
const checks = [
  { since: "0.1.0", check: queueAndPacksCarryOn },
  {
    since: "0.2.0",
    check: () => Effect.all([orderCarriesOn, workflowsCarryOn, choresAreDone, calendarStillCounts, papersAreKept]),
  },
  { since: "0.2.0", check: alertIsEnded },
  { since: "0.2.0", check: secretsStillOpen },
]

/** Goes on from where the story ended in a release's database, and checks that all that waited there happens. */
export const carryOn = Effect.fnUntraced(function* (outside: Outside, release: Release) {
  for (const { since, check } of checks) {
    if (release.version.localeCompare(since, "en", { numeric: true }) >= 0) yield* check(outside, release)
  }
})
