import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Job, Jobs, messageOf, Switches } from "../../../src/index.ts"
import { limits } from "../../../src/domain/limits.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { asShipped, describeCore, scenarioOn, secondsAt, waitLong } from "../../support/scenario.ts"

const Work = Job.make("work")
const works = Work.toLayer(() => Effect.void)

const nested = (levels: number): unknown => (levels === 0 ? 1 : [nested(levels - 1)])
const textOfBytes = (bytes: number) => "x".repeat(bytes - 2)
const refusal = <A, E extends { message: string }, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.map(Effect.flip(effect), messageOf)

describeCore("enqueueing", (database) => {
  const scenario = scenarioOn(database)

  it.effect("a Date and a large bigint reach the handler exactly, and its typed result reaches the caller", () => {
    const Add = Job.make("add", {
      payload: Schema.Struct({ on: Schema.Date, amount: Schema.BigInt }),
      result: Schema.Struct({ on: Schema.Date, total: Schema.BigInt }),
    })
    return scenario(
      Add.toLayer(({ on, amount }) => Effect.succeed({ on, total: amount + 2n })),
      function* () {
        const on = new Date("2026-03-29T01:00:00.123Z")
        const { id } = yield* Add.enqueue({ on, amount: 9007199254740993n })
        expect(yield* TestEngine.run(Add.await(id))).toEqual({ on, total: 9007199254740995n })
      },
    )
  })

  it.effect("payloads up to the limit arrive whole, and one byte more is refused with both sizes", () => {
    const seen: Array<unknown> = []
    return scenario(
      Work.toLayer((payload) => Effect.sync(() => void seen.push(payload))),
      function* () {
        const payloads = [
          textOfBytes(9000),
          textOfBytes(500_000),
          textOfBytes(limits.payloadBytes),
          nested(64),
          null,
          '"\\u0000',
        ]
        for (const payload of payloads) yield* Work.enqueue(payload)
        expect(yield* refusal(Work.enqueue(textOfBytes(limits.payloadBytes + 1)))).toMatch(
          /1048577 bytes and the limit is 1048576/,
        )
        yield* TestEngine.settle
        expect(seen).toEqual(payloads)
      },
    )
  })

  it.effect("bad input is refused with its cause, and one bad job keeps out the whole call", () =>
    scenario(Job.declare(Job.make("typed", { payload: Schema.Struct({ n: Schema.Int }) })), function* () {
      const circular: Record<string, unknown> = {}
      circular["self"] = circular
      expect(yield* refusal(Work.enqueue(nested(65)))).toMatch(/nested more than 64 levels/)
      expect(yield* refusal(Work.enqueue(circular))).toMatch(/nested more than 64 levels/)
      expect(yield* refusal(Work.enqueue({ n: 1n }))).toMatch(/not JSON/)
      expect(yield* refusal(Work.enqueue("a\u0000b"))).toMatch(/NUL/)
      expect(yield* refusal(Work.enqueue({}, { tenant: "t".repeat(201) }))).toMatch(/tenant has 201 characters/)
      expect(yield* refusal(Work.enqueue({}, { key: "\u0000" }))).toMatch(/key holds a NUL/)
      expect(yield* refusal(Work.enqueue({}, { priority: 1.5 }))).toMatch(/priority must be a whole number/)
      expect(yield* refusal(Work.enqueue({}, { at: new Date(Number.NaN) }))).toMatch(/time must be a date/)
      expect(yield* refusal(Work.enqueue({}, { notify: "a@b\nBcc: c@d" }))).toMatch(/one e-mail address/)
      expect(yield* refusal(Work.enqueue({}, { batch: 7 }))).toMatch(/batch 7 has finished or does not exist/)
      const mixed = Jobs.enqueueMany([{ type: "work" }, { type: "typed", payload: { n: "one" } }])
      expect(yield* Effect.flip(mixed)).toMatchObject({
        _tag: "InvalidJob",
        index: 1,
        message: expect.stringMatching(/Schema.*\["n"\]/),
      })
      expect(yield* TestEngine.enqueued()).toEqual([])
    }),
  )

  it.effect("a job enqueued in a transaction runs after its commit, and never after a rollback", () =>
    scenario(works, function* () {
      const sql = yield* SqlClient
      yield* Effect.flip(sql.withTransaction(Effect.andThen(Work.enqueue("rolled back"), Effect.fail("no"))))
      yield* Effect.flip(sql.withTransaction(Effect.andThen(sql`select cronqueue.enqueue('work')`, Effect.fail("no"))))
      yield* sql.withTransaction(Work.enqueue("committed"))
      yield* waitLong(database)
      expect((yield* TestEngine.runs()).map((run) => run.payload)).toEqual(["committed"])
    }),
  )

  it.effect("many callers at once, and a large mixed call, each get the ids of their own jobs", () =>
    scenario(Layer.empty, function* () {
      const singles = yield* Effect.forEach(
        Array.from({ length: 50 }, (_, n) => n),
        (n) => Work.enqueue(n, n % 3 === 0 ? { priority: 1, tenant: `"t,{${n}}\\` } : {}),
        { concurrency: "unbounded" },
      )
      const requests = Array.from({ length: 300 }, (_, n) => ({
        type: `type${n % 2}`,
        payload: 50 + n,
        key: n % 5 ? undefined : `k${300 - n}`,
      }))
      const ids = [...singles, ...(yield* Jobs.enqueueMany(requests))].map(({ id }) => id)
      const jobs = yield* TestEngine.enqueued()
      expect(ids.map((id) => jobs.find((job) => job.id === id)?.payload)).toEqual(ids.map((_, n) => n))
      expect(jobs.find((job) => job.payload === 3)?.tenant).toBe('"t,{3}\\')
    }),
  )

  it.effect.skipIf(database === asShipped)("a job delayed by 40 days runs on day 40", () =>
    scenario(works, function* () {
      yield* Work.enqueue({}, { delay: "40 days" })
      yield* TestEngine.advance("41 days")
      expect((yield* TestEngine.runs()).map((run) => secondsAt(run.startedAt))).toEqual([40 * 86_400])
    }),
  )

  it.effect("higher priorities run first, then the oldest, across types", () => {
    const order: Array<unknown> = []
    const note = (payload: unknown) => Effect.sync(() => void order.push(payload))
    const Urgent = Job.make("urgent", { priority: 5 })
    const Other = Job.make("other")
    return scenario(
      Layer.mergeAll(Work.toLayer(note), Other.toLayer(note), Urgent.toLayer(note)),
      function* () {
        const sql = yield* SqlClient
        yield* Switches.set("master", false)
        yield* Work.enqueue("last", { priority: -1 })
        yield* Jobs.enqueueMany([Work.request("a"), Other.request("b"), Work.request("c")])
        yield* sql`select cronqueue.enqueue(type => 'urgent', payload => '"by its type"')`
        yield* Work.enqueue("first", { priority: 9 })
        yield* Switches.set("master", true)
        yield* TestEngine.settle
        expect(order).toEqual(["first", "by its type", "a", "b", "c", "last"])
      },
      { concurrency: 1 },
    )
  })

  it.effect("a unique key allows one unfinished job for each type and tenant", () =>
    scenario(works, function* () {
      const later = { key: "k", delay: "1 minute" } as const
      const first = yield* Work.enqueue(1, later)
      expect(yield* Work.enqueue(2, later)).toEqual({ id: first.id, duplicate: true })
      const [other, again] = yield* Work.enqueueMany([3, 4].map((payload) => ({ payload, tenant: "acme", ...later })))
      expect(again).toEqual({ id: other!.id, duplicate: true })
      yield* TestEngine.advance("1 minute")
      expect(yield* Work.enqueue(5, { key: "k" })).toMatchObject({ duplicate: false })
      yield* TestEngine.settle
      expect((yield* TestEngine.runs()).map((run) => run.payload)).toEqual([1, 3, 5])
    }),
  )

  it.effect("with replace the newest payload always gets its run, even when the first is running or fails", () =>
    scenario(
      Work.toLayer((payload) =>
        Effect.andThen(Effect.sleep("10 seconds"), payload === "fails" ? Effect.die("no") : Effect.void),
      ),
      function* () {
        const debounce = (payload: string) => Work.enqueue(payload, { key: "k", replace: true, delay: "5 seconds" })
        const { id } = yield* debounce("dropped while waiting")
        yield* debounce("first")
        yield* TestEngine.advance("6 seconds")
        yield* debounce("dropped while running")
        expect(yield* debounce("fails")).toEqual({ id, duplicate: true })
        yield* TestEngine.advance("10 seconds")
        yield* debounce("newest")
        yield* waitLong(database)
        expect((yield* TestEngine.runs()).map((run) => [secondsAt(run.startedAt), run.outcome])).toEqual([
          [5, "succeeded"],
          [15, "retried"],
          [25, "succeeded"],
        ])
        expect(yield* TestEngine.enqueued()).toMatchObject([{ id, payload: "newest", state: "succeeded", attempts: 1 }])
      },
    ),
  )

  it.effect("SQL enqueues with every option, and refuses what is past a limit", () =>
    scenario(works, function* () {
      const sql = yield* SqlClient
      const enqueue = sql<{ id: number }>`
        select cronqueue.enqueue(type => 'work', payload => '{"n":1}', tenant => 'acme', key => 'k', priority => 3,
          run_at => cronqueue.now() + interval '1 minute', "user" => '7', notify => 'true')::float8 as id`
      expect(yield* enqueue).toEqual(yield* enqueue)
      const withPayload = (payload: unknown) =>
        sql`select cronqueue.enqueue('later', ${JSON.stringify(payload)}::jsonb)::text`
      yield* withPayload(nested(64))
      expect(yield* refusal(withPayload(nested(65)))).toMatch(/nested more than 64/)
      expect(yield* refusal(withPayload(textOfBytes(limits.payloadBytes + 1)))).toMatch(/1048577 bytes/)
      expect(yield* refusal(sql`select cronqueue.enqueue(repeat('t', 201))`)).toMatch(/200 characters/)
      yield* waitLong(database)
      expect((yield* TestEngine.runs()).map((run) => [run.tenant, run.payload, secondsAt(run.startedAt)])).toEqual([
        ["acme", { n: 1 }, 60],
      ])
    }),
  )

  it.effect("a type that no instance handles waits with its attempts intact, and why says so", () =>
    scenario(works, function* () {
      const [unknown] = yield* Jobs.enqueueMany([{ type: "from_newer_code" }, { type: "work" }])
      yield* waitLong(database)
      expect(yield* TestEngine.enqueued()).toMatchObject([{ state: "ready", attempts: 0 }, { state: "succeeded" }])
      expect(JSON.stringify(yield* Jobs.why(unknown!.id))).toMatch(/handler/)
    }),
  )
})
