import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Job, JobError, Jobs } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, secondsAt } from "../../support/scenario.ts"
import { makeSteps, statesOf, Step } from "./support.ts"

describeOnBoth("what follows a job or a batch", (database) => {
  const scenario = scenarioOn(database)

  it.effect("a job that fails for good enqueues its type's onFailure once, whose own failure enqueues nothing", () => {
    const Release = Job.make("release", { payload: Job.Failure, onFailure: "charge" })
    const Charge = Job.make("charge", { onFailure: Release })
    const fail = (kind: "transient" | "permanent") => () =>
      new JobError({ class: kind, code: "Declined", message: "No." })
    return scenario(Layer.merge(Charge.toLayer(fail("transient")), Release.toLayer(fail("permanent"))), function* () {
      const payload = { order: "x".repeat(3000) }
      const { id } = yield* Charge.enqueue(payload, { tenant: "acme" })
      yield* Jobs.cancel([(yield* Charge.enqueue({}, { delay: "1 day" })).id])
      yield* TestEngine.advance("10 minutes")
      expect((yield* TestEngine.enqueued()).slice(2)).toMatchObject([{ type: "release", tenant: "acme", parentId: id }])
      expect((yield* TestEngine.runs(Release)).map((run) => run.payload)).toEqual([
        {
          id,
          type: "charge",
          tenant: "acme",
          payload,
          attempts: 3,
          error: { class: "transient", tag: "Declined", message: "No." },
        },
      ])
    })
  })

  it.effect("a batch's follow-up learns its batch and how it ended", () => {
    const Done = Job.make("done")
    const done = Done.toLayer((_, run) => Effect.succeed(run.finishedBatch))
    return scenario(Layer.merge(makeSteps().app, done), function* () {
      const items = [Step.request({ name: "a" }), Step.request({ name: "b", ends: ["fail"] })]
      const { id } = yield* Batches.create({ name: "Import", items, followUp: Done.request({}, { sequence: "s" }) })
      yield* TestEngine.settle
      expect(yield* TestEngine.runs(Done)).toMatchObject([
        { result: { id, name: "Import", state: "failed", total: 2, completed: 1, failed: 1, skipped: 0, found: 0 } },
      ])
      const refused = yield* Effect.flip(Batches.create({ name: "Bad", followUp: Done.request({}, { after: [1] }) }))
      expect(refused.message).toContain('takes no "after"')
    })
  })
})

describeOnBoth("a job with a key", (database) => {
  const scenario = scenarioOn(database)

  it.effect("can be cancelled by its type, tenant and key, also while it runs", () =>
    scenario(makeSteps().app, function* () {
      const jobs = yield* Step.enqueueMany(
        [null, "acme"].map((tenant) => ({ payload: { name: "x", seconds: 60 }, key: "k", tenant })),
      )
      yield* TestEngine.settle
      expect(yield* Jobs.cancelByKey({ type: "step", key: "k", tenant: "acme" })).toBe(jobs[1]!.id)
      yield* TestEngine.settle
      expect(yield* statesOf(jobs)).toEqual(["running", "cancelled"])
      expect(yield* Jobs.cancelByKey({ type: "step", key: "k", tenant: "acme" })).toBeNull()
    }),
  )

  it.effect("that is replaced without a pause still runs after maxWait, counted afresh from each start", () =>
    scenario(makeSteps().app, function* () {
      const debounce = { key: "k", replace: true, delay: "10 seconds", maxWait: "30 seconds" } as const
      for (let second = 0; second < 80; second += 8) {
        yield* Step.enqueue({ name: `at ${second}`, seconds: 5 }, debounce)
        yield* TestEngine.advance("8 seconds")
      }
      yield* TestEngine.advance("1 minute")
      const runs = yield* TestEngine.runs(Step)
      expect(runs.map(({ startedAt, result }) => [secondsAt(startedAt), result])).toEqual([
        [30, "at 24"],
        [62, "at 56"],
        [82, "at 72"],
      ])
    }),
  )

  it.effect("can be debounced from SQL", () =>
    scenario(makeSteps().app, function* () {
      const sql = yield* SqlClient
      for (const name of ["old", "new"]) {
        yield* sql`select cronqueue.enqueue('step', jsonb_build_object('name', ${name}::text), key => 'k', replace => true,
          delay => '10 seconds', max_wait => '12 seconds')::text`
        yield* TestEngine.advance("6 seconds")
      }
      expect(yield* TestEngine.runs(Step)).toMatchObject([{ result: "new" }])
    }),
  )
})
