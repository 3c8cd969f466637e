import { expect, it } from "@effect/vitest"
import { Clock, Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Job, JobError, Jobs, Switches } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase } from "../../support/databases.ts"
import { describeCore, scenarioOn, secondsAt, times } from "../../support/scenario.ts"

const Index = Job.make("index", { payload: Schema.Number, timeout: "1 minute" })
const Other = Job.make("other")
const numbers = (count: number) => times(count, (payload) => ({ payload }))
const states = Effect.map(TestEngine.enqueued(Index), (jobs) => jobs.map(({ state }) => state))

/** A handler that notes each call's payloads and the second at which it began. */
const recording = (options: Parameters<typeof Index.toLayerMany>[0], type = Index, lasts = 0) => {
  const calls: Array<{ at: number; payloads: Array<number> }> = []
  const layer = type.toLayerMany(options, (jobs) =>
    Effect.gen(function* () {
      calls.push({ at: secondsAt(new Date(yield* Clock.currentTimeMillis)), payloads: jobs.map((job) => job.payload) })
      if (lasts > 0) yield* Effect.sleep(lasts * 1000)
    }),
  )
  return { calls, layer, sizes: () => calls.map(({ at, payloads }) => [at, payloads.length]) }
}

describeCore("a handler that takes many jobs", (database) => {
  const scenario = scenarioOn(database)

  it.effect("gets full calls at once and in order, and the rest when the first of them has waited long enough", () => {
    const { calls, layer, sizes } = recording({ size: 100, wait: "5 seconds" })
    return scenario(layer, function* () {
      yield* Index.enqueueMany(numbers(230))
      yield* TestEngine.advance("3 seconds")
      yield* Index.enqueue(230)
      yield* TestEngine.advance("3 seconds")
      expect(sizes()).toEqual([
        [0, 100],
        [0, 100],
        [5, 31],
      ])
      expect(calls.flatMap(({ payloads }) => payloads)).toEqual(times(231, (n) => n))
      expect(new Set(yield* states)).toEqual(new Set(["succeeded"]))
    })
  })

  it.effect("uses one slot for a call, and none while it waits", () => {
    const { layer, sizes } = recording({ size: 50, wait: "5 seconds" }, Index, 20)
    return scenario(
      Layer.merge(
        layer,
        Other.toLayer(() => Effect.void),
      ),
      function* () {
        yield* Index.enqueueMany(numbers(60))
        yield* TestEngine.advance("1 second")
        const { id } = yield* Other.enqueue(null)
        yield* TestEngine.advance("1 second")
        expect(yield* Jobs.get(id)).toMatchObject({ state: "succeeded" })
        yield* TestEngine.advance("4 seconds")
        yield* Index.enqueueMany(numbers(50))
        yield* TestEngine.advance("1 minute")
        expect(sizes()).toEqual([
          [0, 50],
          [5, 10],
          [20, 50],
        ])
      },
      { concurrency: 2 },
    )
  })

  it.effect("gives each job its own outcome, and retries only those that need it", () => {
    const calls: Array<Array<number>> = []
    const handler = Index.toLayerMany({ size: 10 }, (jobs) =>
      Effect.gen(function* () {
        calls.push(jobs.map((job) => job.payload))
        if (calls.length > 1) return
        const [kept, refused, skipped, snoozed] = jobs
        kept!.succeed("kept")
        kept!.run.followUp(Other.request(null))
        refused!.fail(new JobError({ class: "permanent", message: "No." }))
        yield* skipped!.settle(skipped!.run.skip("gone"))
        yield* snoozed!.settle(snoozed!.run.snooze("2 minutes"))
        return yield* new JobError({ class: "transient", message: "The index is down." })
      }),
    )
    return scenario(handler, function* () {
      const jobs = yield* Jobs.enqueueMany(times(7, (n) => Index.request(n)))
      yield* TestEngine.advance("3 minutes")
      expect(calls).toEqual([[0, 1, 2, 3, 4, 5, 6], [4, 5, 6], [3]])
      expect(yield* states).toEqual(["succeeded", "failed", "skipped", ...times(4, () => "succeeded")])
      expect(yield* Jobs.get(jobs[0]!.id)).toMatchObject({ result: "kept" })
      expect(yield* TestEngine.enqueued(Other)).toHaveLength(1)
    })
  })

  it.effect("leaves a payload that does not fit out of an async handler's call", () => {
    const seen: Array<number> = []
    return scenario(
      Index.toLayerMany({ size: 10 }, async (jobs) => void seen.push(...jobs.map((job) => job.payload))),
      function* () {
        const sql = yield* SqlClient
        yield* sql`select cronqueue.enqueue('index', payload::jsonb)::text from unnest('{1,true,3}'::text[]) payload`
        yield* TestEngine.advance("10 seconds")
        expect(seen).toEqual([1, 3])
        expect(yield* states).toEqual(["succeeded", "failed", "succeeded"])
      },
    )
  })

  it.effect("goes on when one job is cancelled, and is interrupted when all have timed out", () => {
    const handler = Index.toLayerMany({ size: 3 }, (jobs) =>
      jobs[0]!.run.attempt > 1
        ? Effect.void
        : Effect.andThen(
            Effect.sync(() => jobs[0]!.succeed(null)),
            Effect.never,
          ),
    )
    return scenario(handler, function* () {
      const jobs = yield* Index.enqueueMany(numbers(3))
      yield* TestEngine.settle
      yield* Jobs.cancel([jobs[1]!.id])
      yield* TestEngine.advance("50 seconds")
      expect(yield* states).toEqual(["running", "running", "running"])
      yield* TestEngine.advance("15 seconds")
      expect(yield* states).toEqual(["succeeded", "cancelled", "scheduled"])
      yield* TestEngine.advance("1 minute")
      expect(yield* states).toEqual(["succeeded", "cancelled", "succeeded"])
    })
  })

  it.effect("loses no waiting job to a cancel of another, a shutdown or a crash", () => {
    const { calls, layer } = recording({ size: 10, wait: "30 seconds" })
    return scenario(layer, function* () {
      const jobs = yield* Index.enqueueMany(numbers(4))
      yield* TestEngine.settle
      yield* TestEngine.stop
      expect(yield* states).toEqual(times(4, () => "ready"))
      yield* TestEngine.start
      yield* TestEngine.crash()
      yield* TestEngine.advance("25 seconds")
      yield* Jobs.cancel([jobs[3]!.id])
      yield* TestEngine.advance("2 minutes")
      expect(calls.map(({ payloads }) => payloads)).toEqual([[0, 1, 2]])
      expect(yield* states).toEqual(["succeeded", "succeeded", "succeeded", "cancelled"])
    })
  })

  it.effect("counts each job towards its type's limits, and leaves out a paused tenant", () => {
    const Limited = Job.make("index", { payload: Schema.Number, concurrency: 40 })
    const { layer, sizes } = recording({ size: 100 }, Limited, 10)
    return scenario(layer, function* () {
      yield* Switches.pause({ tenant: "c" })
      yield* Limited.enqueueMany(times(90, (payload) => ({ payload, tenant: "abc"[payload % 3] })))
      yield* TestEngine.advance("1 minute")
      expect(sizes()).toEqual([
        [0, 40],
        [10, 20],
      ])
    })
  })

  it.effect("does not wait in a pass, and keeps to the pass's limit of jobs", () => {
    const { layer, sizes } = recording({ size: 40, wait: "5 minutes" })
    return scenario(layer, function* () {
      yield* TestEngine.stop
      yield* Index.enqueueMany(numbers(60))
      yield* TestEngine.tick({ maxJobs: 50 })
      yield* TestEngine.tick({ maxJobs: 50 })
      expect(sizes().map(([, size]) => size)).toEqual([40, 10, 10])
    })
  })
})

it.effect.each([
  [{ size: 0 }, 'The size of the handler of "index" must be a whole number of 1 or more'],
  [{ size: 10_001 }, "must be at most 10000"],
  [{ size: 5, wait: "11 minutes" }, "must be at most 10 minutes"],
] as const)("a call size of %j is refused at start", ([options, message]) =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(scenarioOn(anyDatabase)(recording(options).layer, function* () {}))
    expect(error).toMatchObject({ _tag: "InvalidSetting", message: expect.stringContaining(message) })
  }),
)
