import { randomUUID } from "node:crypto"
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Job, Jobs, type JobRequest, Reports } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"
import { makeSteps, Other, statesOf, Step, whyCodes } from "./support.ts"

describeOnBoth("a job with `after`", (database) => {
  const scenario = scenarioOn(database)

  it.effect("is blocked until all of its parents have succeeded, through their retries and a crash", () => {
    const { app, events } = makeSteps()
    return scenario(app, function* () {
      const a = yield* Step.enqueue({ name: "a", seconds: 5 })
      const b = yield* Step.enqueue({ name: "b", ends: ["retry"] })
      const join = yield* Other.enqueue({ name: "join" }, { after: [a.id, b.id] })
      yield* TestEngine.advance("1 second")
      yield* TestEngine.crash()
      yield* TestEngine.advance("28 seconds")
      expect(yield* Jobs.get(join.id)).toMatchObject({ state: "blocked", after: [a.id, b.id] })
      expect((yield* Jobs.why(join.id)).reasons).toMatchObject([
        { code: "after", message: `It is waiting for 1 of 2 jobs to succeed: ${b.id} (step).` },
      ])
      expect((yield* Jobs.list({ state: "blocked" })).items).toMatchObject([{ id: join.id }])
      expect((yield* Jobs.list({ state: "ready" })).items).toEqual([])

      yield* TestEngine.advance("2 seconds")
      expect(events.slice(-4)).toEqual(["b", "/b", "join", "/join"])
    })
  })

  it.effect("is settled as it is enqueued when its parents have ended, and keeps its own time", () =>
    scenario(
      makeSteps().app,
      function* () {
        const good = yield* Step.enqueue({ name: "good" })
        const bad = yield* Step.enqueue({ name: "bad", ends: ["fail"] })
        yield* TestEngine.tick()
        const jobs = yield* Step.enqueueMany([
          { payload: { name: "now" }, after: [good.id] },
          { payload: { name: "later" }, after: [good.id], delay: "1 hour" },
          { payload: { name: "never" }, after: [good.id, bad.id] },
          { payload: { name: "anyway" }, after: [bad.id], afterAnyEnd: true },
        ])
        expect(yield* statesOf(jobs)).toEqual(["ready", "scheduled", "skipped", "ready"])
      },
      { manual: true },
    ),
  )

  it.effect("is skipped with all that needs it when a parent fails, and comes back when that one is retried", () => {
    const { app, starts } = makeSteps()
    return scenario(app, function* () {
      const jobs = yield* Jobs.enqueueMany([
        Step.request({ name: "last" }, { after: ["left", "right", "root"] }),
        Step.request({ name: "root", ends: ["fail"] }, { ref: "root" }),
        Other.request({ name: "left", seconds: 2 }, { ref: "left", after: ["root"] }),
        Step.request({ name: "right", seconds: 1 }, { ref: "right", after: ["root"] }),
        Step.request({ name: "tidy" }, { after: ["right"], afterAnyEnd: true }),
      ])
      const [last, root] = jobs.map(({ id }) => id)
      yield* TestEngine.settle
      expect(yield* statesOf(jobs)).toEqual(["skipped", "failed", "skipped", "skipped", "succeeded"])
      expect((yield* Jobs.why(jobs[2]!.id)).reasons).toMatchObject([{ code: "parent_failed", facts: { job: root } }])
      expect(yield* Jobs.retry([last!])).toEqual([])

      expect(yield* Jobs.retry([root!])).toEqual([root])
      yield* TestEngine.advance("2 seconds")
      expect(yield* statesOf(jobs)).toEqual(times(5, () => "succeeded"))
      expect(starts()).toEqual(["root", "tidy", "root", "left", "right", "last"])
      expect((yield* Jobs.graph(root!)).jobs.map(({ after }) => after.length)).toEqual([3, 0, 1, 1, 1])
    })
  })

  it.effect("stays skipped until each of its failed parents has been retried", () =>
    scenario(makeSteps().app, function* () {
      const a = yield* Step.enqueue({ name: "a", ends: ["fail"] })
      const b = yield* Step.enqueue({ name: "b" }, { delay: "1 hour" })
      const join = yield* Step.enqueue({ name: "join" }, { after: [a.id, b.id] })
      const end = yield* Step.enqueue({ name: "end" }, { after: [join.id] })
      yield* Jobs.cancel([b.id])
      yield* TestEngine.settle
      yield* Jobs.retry([a.id])
      yield* TestEngine.settle
      expect(yield* statesOf([a, join, end])).toEqual(["succeeded", "skipped", "skipped"])
      expect((yield* Jobs.get(end.id)).runs).toHaveLength(1)
      yield* Jobs.retry([b.id])
      yield* TestEngine.settle
      expect(yield* statesOf([join, end])).toEqual(["succeeded", "succeeded"])
    }),
  )

  it.effect("that runs on any end waits again for a parent that is retried meanwhile", () => {
    const { app, events } = makeSteps()
    return scenario(app, function* () {
      const failed = yield* Step.enqueue({ name: "failed", seconds: 10, ends: ["fail"] })
      yield* TestEngine.advance("10 seconds")
      const slow = yield* Step.enqueue({ name: "slow", seconds: 5 })
      yield* Step.enqueue({ name: "tidy" }, { after: [failed.id, slow.id], afterAnyEnd: true })
      yield* Jobs.retry([failed.id])
      yield* TestEngine.advance("10 seconds")
      expect(events.slice(-4)).toEqual(["/slow", "/failed", "tidy", "/tidy"])
    })
  })

  it.effect("stays blocked when it is replaced, and waits for the job that already has a parent's key", () => {
    const { app, starts } = makeSteps()
    return scenario(app, function* () {
      const first = yield* Step.enqueue({ name: "first" }, { key: "parent", delay: "1 minute" })
      const [, child] = yield* Step.enqueueMany([
        { payload: { name: "second" }, key: "parent", ref: "parent" },
        { payload: { name: "old" }, key: "child", after: ["parent"] },
      ])
      yield* Step.enqueue({ name: "new" }, { key: "child", replace: true })
      yield* TestEngine.settle
      expect(yield* Jobs.get(child!.id)).toMatchObject({ state: "blocked", after: [first.id] })
      yield* TestEngine.advance("1 minute")
      expect(starts()).toEqual(["first", "new"])
    })
  })

  it.effect("counts in its batch as skipped, and a retry of the batch brings it back", () =>
    scenario(makeSteps().app, function* () {
      const items = [
        Step.request({ name: "a", ends: ["fail"] }, { ref: "a" }),
        Step.request({ name: "b" }, { after: ["a"] }),
      ]
      const { id } = yield* Batches.create({ name: "Import", items })
      yield* TestEngine.settle
      expect(yield* Batches.get(id)).toMatchObject({ state: "failed", failed: 1, skipped: 1 })
      yield* Batches.retry(id)
      yield* TestEngine.settle
      expect(yield* Batches.get(id)).toMatchObject({ state: "succeeded", completed: 2, skipped: 0 })
    }),
  )

  const Stamp = Job.make("stamp", { payload: Schema.Int, result: Schema.Date, keepSuccesses: 0 })
  const Join = Job.make("join")
  const FanOut = Job.make("fan_out", { payload: Schema.Int })
  const fanOut = Layer.mergeAll(
    Stamp.toLayer((day, run) => (day < 0 ? run.skip("No such day.") : Effect.succeed(new Date(day * 86_400_000)))),
    Join.toLayer(
      Effect.fnUntraced(function* (_, run) {
        const days = (yield* run.results(Stamp)).map((date) => date.getTime() / 86_400_000)
        return { days, states: (yield* run.after).map(({ state }) => state) }
      }),
    ),
    FanOut.toLayer((count, run) =>
      Effect.sync(() => {
        const refs = times(count, (day) => `day ${day}`)
        run.followUp(
          Join.request({}, { after: refs.toReversed() }),
          ...refs.map((ref, day) => Stamp.request(day, { ref })),
        )
      }),
    ),
  )

  it.effect("reads its parents' typed results in the order that it named them, in a graph of follow-ups", () =>
    scenario(fanOut, function* () {
      yield* FanOut.enqueue(120)
      yield* TestEngine.settle
      expect(yield* TestEngine.runs(Join)).toMatchObject([{ result: { days: times(120, (day) => 119 - day) } }])
    }),
  )

  it.effect("keeps its parents in history until it has succeeded", () =>
    scenario(
      fanOut,
      function* () {
        const [kept, , join] = yield* Jobs.enqueueMany([
          Stamp.request(3, { ref: "kept" }),
          Stamp.request(-1, { ref: "skipped" }),
          Join.request({}, { after: ["kept", "skipped"], afterAnyEnd: true, delay: "3 days" }),
        ])
        for (let day = 0; day < 4; day++) yield* Effect.andThen(TestEngine.tick(), TestEngine.advance("1 day"))
        expect(yield* Join.await(join!.id)).toEqual({ days: [3], states: ["succeeded", "skipped"] })

        for (let day = 0; day < 3; day++) yield* Effect.andThen(TestEngine.tick(), TestEngine.advance("1 day"))
        expect((yield* Effect.flip(Jobs.get(kept!.id)))._tag).toBe("JobNotFound")
        expect(yield* (yield* SqlClient)`select 1 from cronqueue.dependency`).toEqual([])
      },
      { manual: true, retention: "1 day" },
    ),
  )

  it.effect("is refused with a clear error, which stores nothing and leaves the caller's transaction usable", () =>
    scenario(makeSteps().app, function* () {
      const sql = yield* SqlClient
      const step = (options: Omit<JobRequest, "type">) => Step.request({ name: "x" }, options)
      const cases: ReadonlyArray<readonly [ReadonlyArray<JobRequest>, string]> = [
        [[step({}), step({ after: [999] })], "after job 999, and there is no such job"],
        [[step({ ref: "a" }), step({ after: ["b"] })], 'after "b", and no job of this call has that ref'],
        [[step({ ref: "a" }), step({ ref: "a", after: ["a"] })], 'its ref "a" is taken'],
        [[step({ ref: "a", after: ["a"] })], 'wait for itself: "a" after "a"'],
        [[step({ ref: "a", after: ["b"] }), step({ ref: "b", after: ["a"] })], '"a" after "b" after "a"'],
        [[step({ sequence: "s", after: ["b"] }), step({ sequence: "s", ref: "b" })], "before it in its sequence"],
        [[step({ key: "k", after: ["b"] }), step({ key: "k", ref: "b" })], "wait for itself"],
        [[step({ after: times(1001, (id) => id + 1) })], "names 1001 jobs, and the limit is 1000"],
        [times(10_001, (n) => step({ ref: `r${n}`, after: n > 0 ? ["r0"] : [] })), "the limit is 10000"],
        [[step({ after: [1.5] })], "must be a list of jobs' ids"],
        [[step({ sequence: "" })], "its sequence must be text"],
      ]
      yield* sql.withTransaction(
        Effect.gen(function* () {
          for (const [requests, words] of cases) {
            expect((yield* Effect.flip(Jobs.enqueueMany(requests))).message).toContain(words)
          }
          const { id } = yield* Step.enqueue({ name: "only" })
          const guess = yield* Effect.flip(Step.enqueue({ name: "itself" }, { after: [id + 1] }))
          expect(guess.message).toContain("there is no such job")
        }),
      )
      expect(yield* TestEngine.enqueued()).toHaveLength(1)
    }),
  )

  it.effect("can be enqueued from SQL", () => {
    const { app, starts } = makeSteps()
    return scenario(app, function* () {
      const sql = yield* SqlClient
      yield* sql`
        select cronqueue.enqueue('step', '{"name": "tidy"}', sequence => 's', after_any_end => true,
          after => array[cronqueue.enqueue('step', '{"name": "first", "seconds": 1, "ends": ["fail"]}')])::text`
      yield* sql`select cronqueue.enqueue('other', '{"name": "next"}', sequence => 's')::text`
      yield* TestEngine.advance("1 second")
      expect(starts()).toEqual(["first", "tidy", "next"])
      const unknown = yield* Effect.flip(sql`select cronqueue.enqueue('step', after => '{999}')::text`)
      expect(String(unknown.reason.cause)).toContain("there is no such job")
    })
  })

  it.effect("can be enqueued by a role that may only call the SQL function", () =>
    scenario(makeSteps().app, function* () {
      const sql = yield* SqlClient
      const role = `enqueuer_${randomUUID().slice(0, 8)}`
      const parent = yield* Step.enqueue({ name: "parent", seconds: 1 })
      yield* sql.unsafe(`do $$ begin create role ${role}; grant usage on schema cronqueue to ${role};
        grant execute on function cronqueue.enqueue to ${role}; end $$`)
      yield* sql.withTransaction(
        Effect.andThen(
          sql.unsafe(`set local role ${role}`),
          sql`select cronqueue.enqueue('step', '{"name": "child"}', sequence => 's', after => array[${parent.id}::bigint])::text`,
        ),
      )
      yield* sql.unsafe(`do $$ begin drop owned by ${role}; drop role ${role}; end $$`)
      yield* TestEngine.advance("1 second")
      expect((yield* TestEngine.runs()).map(({ result }) => result)).toEqual(["parent", "child"])
    }),
  )

  it.effect("is reported when its parent has been deleted by hand", () =>
    scenario(makeSteps().app, function* () {
      const parent = yield* Step.enqueue({ name: "parent" }, { delay: "1 day" })
      const { id } = yield* Step.enqueue({ name: "child" }, { after: [parent.id] })
      yield* TestEngine.advance("2 hours")
      expect(yield* Reports.integrity()).toEqual([])
      yield* (yield* SqlClient)`delete from cronqueue.job where id = ${parent.id}`
      expect(yield* whyCodes(id)).toEqual(["parent_gone"])
      expect(yield* Reports.integrity()).toMatchObject([{ check: "job_stranded", examples: [String(id)] }])
    }),
  )
})
