import { describe, expect, it } from "@effect/vitest"
import { Effect, Predicate } from "effect"
import { ApiClient } from "../../src/http.ts"
import { Batches, Jobs, Schedules, Switches } from "../../src/index.ts"
import { InvoicesApi, TaxApi } from "../../src/jobs/office/index.ts"
import { Plugins } from "../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { describeOnBothEmpty } from "../support/databases.ts"
import { company, engineOn, type Outside, read, startOutside, storyEnd, supplier, Work } from "./app.ts"
import { releases, stepHashes } from "./releases.ts"

const carryOn = Effect.fnUntraced(function* ({ nav, m2m, passwords, sent }: Outside) {
  const { items: before } = yield* Jobs.list({ limit: 200 })
  const waiting = before.filter(({ state }) => ["scheduled", "ready", "running"].includes(state))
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
  expect((yield* Batches.list()).map(({ name, state }) => `${name} ${state}`)).toEqual([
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

const withRoomForFacts = (reason: { readonly facts: object }) => ({
  ...reason,
  facts: expect.objectContaining(reason.facts),
})

/** A later release may know more reasons why something waits, and more facts, but has to give all those that were given then. */
const withRoomForReasons = (answer: unknown): unknown => {
  if (!Predicate.isObject(answer)) return answer
  const { why, reasons } = answer
  if (Array.isArray(reasons)) return { ...answer, reasons: expect.arrayContaining(reasons.map(withRoomForFacts)) }
  return why === undefined ? answer : { ...answer, why: withRoomForReasons(why) }
}

describe.each(releases())("a database of $version", ({ answers, steps, restore }) => {
  it("was made by migration steps that have not been edited since", () => {
    expect(stepHashes(), "A released step never changes. Append a new one.").toMatchObject(steps)
  })

  describeOnBothEmpty("is migrated", (database) => {
    it.effect("and gives every answer that it gave then, and its waiting work runs", () =>
      Effect.gen(function* () {
        yield* restore
        const outside = yield* startOutside
        yield* Effect.gen(function* () {
          for (const [path, answer] of Object.entries(answers)) {
            expect({ [path]: yield* read(path) }).toMatchObject({ [path]: withRoomForReasons(answer) })
          }
          yield* carryOn(outside)
        }).pipe(Effect.provide(engineOn(outside, { start: storyEnd, manual: true })))
      }).pipe(Effect.provide(database)),
    )
  })
})
