import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { ApiClient, Http } from "../../../src/http.ts"
import { SchedulesApi } from "../../../src/programs/http/api/schedules.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { makeWorld, short, start } from "../../services/schedules/support.ts"
import { describeOnBoth } from "../../support/databases.ts"

describeOnBoth("the schedules API", (database) => {
  it.effect("makes, finds, pages, runs and removes schedules, and words each refusal", () => {
    const world = makeWorld([
      { key: "Árvíz", tenant: "acme", every: "15 minutes", description: { hu: "Tükörfúrógép" } },
    ])
    return Effect.gen(function* () {
      const api = yield* ApiClient.for(SchedulesApi)
      const refusal = <A, E>(call: Effect.Effect<A, E>) => Effect.flip(call)
      const made = yield* api.set({ payload: { key: "own", type: "task", cron: "0 7 * * mon" } })
      expect(made).toMatchObject({ name: "own", source: "runtime", words: { en: "At 07:00, only on Monday" } })
      for (const [payload, said] of [
        [{ key: "x", type: "tsak", cron: "@daily" }, "tsak"],
        [{ key: "x", type: "task", cron: "@daily", timezone: "UTC" }, 'Unknown field "timezone"'],
        [{ key: "x", type: "task", cron: "@daily", payload: { note: "\0" } }, "NUL"],
      ] as const) {
        expect(yield* refusal(api.set({ payload }))).toMatchObject({
          _tag: "InvalidRequest",
          message: expect.stringContaining(said),
        })
      }

      yield* TestEngine.advance("10 minutes")
      const first = yield* api.list({ query: { limit: 1, ledger: 5 } })
      expect(first.items).toMatchObject([
        { name: "work/Árvíz", lastOutcome: "succeeded", ledger: [{ jobState: "succeeded" }] },
      ])
      expect(yield* api.list({ query: { cursor: first.nextCursor! } })).toMatchObject({
        items: [{ id: made.id }],
        nextCursor: null,
      })
      expect((yield* api.list({ query: { search: "ACM" } })).items).toHaveLength(1)
      expect((yield* api.list({ query: { search: "%" } })).items).toEqual([])

      const params = { id: (yield* api.find({ query: { name: "Árvíz" } })).id }
      expect((yield* api.get({ params, query: {} })).upcoming.slice(0, 2).map(short)).toEqual(["11 10:30", "11 10:45"])
      yield* api.run({ params })
      yield* TestEngine.settle
      expect(world.runs.at(-1)).toMatchObject({ trigger: "manual", by: "anna" })

      expect(yield* refusal(api.remove({ params }))).toMatchObject({ _tag: "InvalidRequest" })
      expect(yield* api.remove({ params: { id: made.id } })).toMatchObject({ state: "retired" })
      expect(yield* refusal(api.pause({ params: { id: 999 } }))).toMatchObject({ _tag: "NotFound" })
      expect(yield* refusal(api.refresh({ params: { name: "nope" } }))).toMatchObject({ _tag: "NotFound" })
      expect(yield* refusal(api.forget({ params: { name: "work" } }))).toMatchObject({ _tag: "Conflict" })
    }).pipe(
      Effect.provide(
        Layer.provideMerge(
          Http.inProcess({ actor: "anna" }),
          TestEngine.layer(Layer.merge(world.handler, world.source), { database, start }),
        ),
      ),
    )
  })
})
