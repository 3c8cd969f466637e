import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { ApiClient, Http } from "../../../src/http.ts"
import { Groups, Job, JobError, Jobs, Rights, Schedules, Switches, Tenants } from "../../../src/index.ts"
import { JobsApi } from "../../../src/programs/http/api/jobs.ts"
import { TenantsApi } from "../../../src/programs/http/api/tenants.ts"
import { describeTenants, findTenants } from "../../../src/services/tenants/find.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"

const Work = Job.make("work")
const Refuse = Job.make("refuse")
const app = Layer.mergeAll(
  Work.toLayer(() => Effect.void),
  Refuse.toLayer(() => Effect.fail(new JobError({ class: "permanent", message: "No" }))),
)

describeOnBoth("finding", (database) => {
  const scenario = scenarioOn(database)

  it.effect("a search takes several words, ignores case, accents and JSON's spaces, and counts agree with it", () =>
    scenario(app, function* () {
      yield* Tenants.setName("c1", "Cobalt Kft.")
      const named = yield* Work.enqueue({ a: 1, b: [1, 2] }, { tenant: "c1" })
      const accented = yield* Work.enqueue({ customer: "DIÓHÉJ Őrző Bt.", share: "100%" })
      yield* Refuse.enqueueMany(times(3, () => ({ tenant: "c1", payload: {} })))
      yield* Schedules.set(Work, { key: "nightly", tenant: "c1", cron: "0 3 * * *" })
      yield* TestEngine.settle

      const idsFor = (search: string) =>
        Effect.map(Jobs.list({ search, type: "work" }), ({ items }) => items.map(({ id }) => id))
      for (const search of ['"a":1', '"a": 1', "[1,2]", "cobalt", "kft  COBALT"])
        expect(yield* idsFor(search), search).toEqual([named.id])
      for (const search of ["diohej", "orzo dióhéj", "Dióhéj".normalize("NFD"), "%"])
        expect(yield* idsFor(search), search).toEqual([accented.id])
      for (const search of ["cobalt diohej", "_", "\\"]) expect(yield* idsFor(search), search).toEqual([])
      expect(yield* Schedules.list({ search: "cobalt night" })).toHaveLength(1)

      const counted = Effect.flatMap(ApiClient.for(JobsApi), (api) => api.count({ query: { search: "cobalt" } }))
      expect(yield* Effect.provide(counted, Http.inProcess())).toMatchObject({
        counts: { failed: 3, succeeded: 1, ready: 0 },
        atLeast: [],
      })
    }),
  )

  it.effect("any tenant is found, idle ones too, in the order of their names and within the caller's rights", () =>
    scenario(app, function* () {
      yield* Work.enqueue({}, { tenant: "past" })
      yield* TestEngine.settle
      yield* Work.enqueue({}, { tenant: "waiting", delay: "1 day" })
      yield* Switches.pause({ tenant: "held" })
      yield* Groups.add("all", ["member"])
      yield* Tenants.setName("z", "Ábel Bt.")
      yield* Tenants.setName("y", "Béla Bt.")

      yield* Effect.gen(function* () {
        const api = yield* ApiClient.for(TenantsApi)
        const first = yield* api.list({ query: { limit: 3 } })
        const rest = yield* api.list({ query: { cursor: first.nextCursor! } })
        const all = [...first.items, ...rest.items].map(({ tenant }) => tenant)
        expect(all).toEqual(["z", "y", "held", "member", "past", "waiting"])
        expect((yield* api.list({ query: { search: "bt abel" } })).items).toMatchObject([{ name: "Ábel Bt." }])
        expect((yield* api.list({ query: { tenant: ["held"] } })).items).toMatchObject([{ paused: true }])
      }).pipe(Effect.provide(Http.inProcess()))

      expect(yield* Rights.only(["y"])(findTenants({ limit: 9 }))).toMatchObject([{ tenant: "y" }])
      expect(yield* Rights.only(["y"])(describeTenants(["z"]))).toEqual([])
    }),
  )
})
