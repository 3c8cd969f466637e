import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { Job, JobError, type JobQuery, Jobs, Switches } from "../../../src/index.ts"
import { readOverview } from "../../../src/services/operations/overview.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth, hasPostgres, postgres } from "../../support/databases.ts"

const Child = Job.make("child")
const Sync = Job.make("sync", { payload: Schema.String, result: Schema.Number })
const app = Layer.merge(
  Child.toLayer(() => Effect.void),
  Sync.toLayer((payload, run) =>
    Effect.gen(function* () {
      run.log(`attempt ${run.attempt}`)
      if (payload === "hang") {
        run.progress({ done: 1, total: 4 })
        return yield* Effect.never
      }
      if (payload === "broken") return yield* new JobError({ class: "permanent", message: "Árvíz a szerverteremben" })
      if (payload === "flaky" && run.attempt === 1) return yield* new JobError({ class: "transient", message: "Busy." })
      run.followUp(Child.request(null))
      run.report({ summary: "Done", found: 3 })
      return 42
    }),
  ),
)

const allIds = Effect.fnUntraced(function* (query: JobQuery) {
  const ids: Array<number> = []
  let cursor: string | undefined
  do {
    const page = yield* Jobs.list({ ...query, cursor })
    ids.push(...page.items.map(({ id }) => id))
    cursor = page.nextCursor ?? undefined
  } while (cursor !== undefined)
  return ids
})

describeOnBoth("reading jobs", (database) => {
  it.effect("each job is listed once, in its latest state, and shown with every attempt", () =>
    Effect.gen(function* () {
      const add = (payload: string, tenant?: string) => Effect.map(Sync.enqueue(payload, { tenant }), ({ id }) => id)
      const [flaky, broken, hung] = [yield* add("flaky", "a"), yield* add("broken", "b"), yield* add("hang", "a")]
      const { id: later } = yield* Sync.enqueue("x".repeat(5000), { delay: "1 day" })
      yield* TestEngine.settle
      expect((yield* Jobs.list()).items).toMatchObject([
        { id: later, state: "scheduled", tenant: null, attempts: 0 },
        { id: hung, state: "running", payload: "hang" },
        { id: broken, state: "failed", error: "Árvíz a szerverteremben" },
        { id: flaky, state: "scheduled", error: "Busy.", attempts: 1 },
      ])
      expect((yield* Jobs.list({ brief: true, limit: 2 })).items).toMatchObject([
        { payload: null },
        { payload: "hang" },
      ])

      yield* TestEngine.advance("30 seconds")
      const [child] = yield* allIds({ parent: flaky })
      expect(yield* allIds({ limit: 2 })).toEqual([child, later, hung, broken, flaky])
      expect(yield* allIds({ tenant: "a", type: "sync", limit: 1 })).toEqual([hung, flaky])
      expect(yield* allIds({ search: "SZERVER" })).toEqual([broken])
      expect(yield* allIds({ search: "Árvíz" })).toEqual([broken])
      expect(yield* allIds({ search: "%" })).toEqual([])
      expect(yield* Jobs.get(flaky)).toMatchObject({
        state: "succeeded",
        result: 42,
        summary: "Done",
        found: 3,
        runs: [
          {
            attempt: 1,
            outcome: "retried",
            error: { class: "transient", message: "Busy." },
            logs: [{ message: "attempt 1" }],
          },
          { attempt: 2, outcome: "succeeded", error: null, logs: [{ message: "attempt 2" }] },
        ],
      })
      expect(yield* Jobs.get(hung)).toMatchObject({
        progress: { done: 1, total: 4 },
        logs: [{ message: "attempt 1" }],
        runs: [],
      })

      yield* Switches.pause({ type: "sync" })
      yield* Jobs.retry([broken])
      expect(yield* allIds({ state: "failed" })).toEqual([])
      expect(yield* allIds({ state: "ready", tenant: "b" })).toEqual([broken])
      expect((yield* Effect.flip(Jobs.get(999)))._tag).toBe("JobNotFound")
    }).pipe(Effect.provide(TestEngine.layer(app, { database, shutdownGrace: 0 }))),
  )
})

it.effect.skipIf(!hasPostgres)(
  "behind a large backlog, rare jobs are still found and counted exactly, and the rest are estimated",
  () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      const { id: rare } = yield* Child.enqueue("needle", { tenant: "rare" })
      yield* sql`
      insert into cronqueue.job (created_at, run_at, state, priority, type, tenant, payload)
      select cronqueue.now(), cronqueue.now(), 'ready', n % 2, 'sync', 'big', to_jsonb(repeat('x', 60)) from generate_series(1, 70000) n`

      expect(yield* allIds({ tenant: "rare" })).toEqual([rare])
      expect(yield* allIds({ type: "child" })).toEqual([rare])
      const firstPage = yield* Jobs.list({ search: "needle" })
      expect(firstPage).toEqual({ items: [], nextCursor: expect.any(String) })
      expect(yield* allIds({ search: "needle" })).toEqual([rare])

      const { types, approximate } = yield* readOverview
      expect(approximate).toEqual(["ready"])
      expect(types).toMatchObject([
        { type: "sync", approximate: true },
        { type: "child", ready: 1, approximate: false },
      ])
      expect(Math.abs(types[0]!.ready / 70_000 - 1)).toBeLessThan(0.05)
    }).pipe(Effect.provide(TestEngine.layer(app, { database: postgres, manual: true }))),
)
