import { describe, expect, it } from "@effect/vitest"
import { Context, Data, Effect, Fiber, Layer, Schema, Stream, Tracer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { type Cronqueue, Engine, Job, Jobs, type Registry } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { anyDatabase } from "../support/databases.ts"
import { asShipped, describeCore, scenarioOn, secondsAt, waitLong } from "../support/scenario.ts"

const Work = Job.make("work", { errors: { SqlError: "transient", InvalidJob: "permanent" } })
const Next = Job.make("next")

const ledger = Layer.effectDiscard(SqlClient.use((sql) => sql`create table ledger (attempt int)`))
const ledgerRows = SqlClient.use((sql) => sql`select attempt from ledger`)

describeCore("a handler", (database) => {
  const scenario = scenarioOn(database)

  it.effect.skipIf(database === asShipped)(
    "can snooze with no attempt used, and its next run gets its checkpoint",
    () =>
      scenario(
        Work.toLayer((_, run) =>
          Effect.gen(function* () {
            const page = Number(run.checkpoint ?? 0)
            if (page === 4) return page
            yield* run.saveCheckpoint(page + 1)
            return yield* run.snooze("1 hour")
          }),
        ),
        function* () {
          yield* Work.enqueue({})
          yield* TestEngine.advance("1 day")
          const runs = yield* TestEngine.runs()
          expect(runs.map((run) => [secondsAt(run.startedAt) / 3600, run.attempt])).toEqual(
            [0, 1, 2, 3, 4].map((hour) => [hour, 1]),
          )
          expect(runs.at(-1)).toMatchObject({ outcome: "succeeded", result: 4 })
        },
      ),
  )

  it.effect("shows its progress and log while it runs", () =>
    scenario(
      Work.toLayer((_, { log, progress }) =>
        Effect.gen(function* () {
          log("Reading.")
          yield* Effect.logWarning("Slow", "today.")
          progress({ done: 3, total: 10 })
          yield* Effect.sleep("1 minute")
        }),
      ),
      function* () {
        const { id } = yield* Work.enqueue({})
        yield* TestEngine.advance("2 seconds")
        expect(yield* Jobs.get(id)).toMatchObject({ state: "running", progress: { done: 3, total: 10 } })
        yield* TestEngine.advance("1 minute")
        expect((yield* TestEngine.runs())[0]?.logs).toMatchObject([
          { level: "info", message: "Reading." },
          { level: "warn", message: "Slow today." },
        ])
      },
    ),
  )

  it.effect("has its log and its result cut at their limits, and marked as cut", () =>
    scenario(
      Work.toLayer(async (_, { log }) => {
        for (let line = 0; line < 250; line++) log("x".repeat(2000))
        return "y".repeat(1024 * 1024)
      }),
      function* () {
        const { id } = yield* Work.enqueue({})
        yield* TestEngine.settle
        const [run] = yield* TestEngine.runs()
        expect(run).toMatchObject({ outcome: "succeeded", resultCut: true })
        expect(run?.logs?.map((line) => line.message)).toEqual([
          ...Array.from({ length: 200 }, () => `${"x".repeat(1000)}…`),
          "50 more lines were cut.",
        ])
        expect((yield* Effect.flip(Work.await(id))).message).toMatch(/too large/)
      },
    ),
  )

  it.effect("commits its writes and its completion together, so a failed attempt leaves nothing behind", () =>
    scenario(
      Layer.merge(
        ledger,
        Work.toLayer((_, run) =>
          run.commit(
            Effect.gen(function* () {
              const sql = yield* SqlClient
              yield* sql`insert into ledger values (${run.attempt})`
              yield* Next.enqueue(run.attempt)
              if (run.attempt === 1) yield* sql`select 1 / 0`
              return "booked"
            }),
          ),
        ),
      ),
      function* () {
        const { id } = yield* Work.enqueue({})
        yield* waitLong(database)
        expect(yield* ledgerRows).toEqual([{ attempt: 2 }])
        expect(yield* TestEngine.runs(Work)).toMatchObject([
          { outcome: "retried" },
          { outcome: "succeeded", result: "booked" },
        ])
        expect(yield* TestEngine.enqueued(Next)).toMatchObject([{ payload: 2, parentId: id }])
      },
    ),
  )

  it.effect("that no longer owns its job cannot commit, enqueue, save a checkpoint or finish it", () =>
    scenario(
      Layer.merge(
        ledger,
        Work.toLayer((step, run) =>
          Effect.andThen(
            Effect.sleep("1 minute"),
            Effect.suspend((): Effect.Effect<unknown, never, SqlClient | Cronqueue> => {
              if (step === "commit")
                return run.commit(Effect.orDie(SqlClient.use((sql) => sql`insert into ledger values (1)`)))
              if (step === "enqueue") return Effect.orDie(Next.enqueue({}))
              if (step === "checkpoint") return run.saveCheckpoint("late")
              return Effect.sync(() => run.followUp(Next.request({})))
            }),
          ),
        ),
      ),
      function* () {
        const sql = yield* SqlClient
        yield* Work.enqueueMany(["commit", "enqueue", "checkpoint", "finish"].map((payload) => ({ payload })))
        yield* TestEngine.settle
        // What another worker's claim would have done.
        yield* sql`update cronqueue.job set run = run + 1`
        yield* TestEngine.advance("2 minutes")
        expect(yield* ledgerRows).toEqual([])
        expect(yield* TestEngine.runs()).toEqual([])
        expect(yield* sql`select type, state::text, checkpoint from cronqueue.job`).toEqual(
          Array.from({ length: 4 }, () => ({ type: "work", state: "running", checkpoint: null })),
        )
      },
    ),
  )

  it.effect("enqueues follow-ups with its success and never with its failure", () =>
    scenario(
      Work.toLayer(async (_, run) => {
        run.followUp(Next.request(run.attempt))
        if (run.attempt === 1) throw new Error("Not yet.")
      }),
      function* () {
        const { id } = yield* Work.enqueue({})
        yield* waitLong(database)
        expect(yield* TestEngine.enqueued(Next)).toMatchObject([{ payload: 2, parentId: id }])
      },
    ),
  )

  it.effect("whose outcome the database refuses fails alone", () =>
    scenario(
      Work.toLayer(async (payload, run) =>
        payload === "bad" ? run.followUp(Next.request({}, { batch: 404 })) : undefined,
      ),
      function* () {
        yield* Work.enqueueMany(["good", "bad", "good"].map((payload) => ({ payload })))
        yield* TestEngine.settle
        expect(yield* TestEngine.runs()).toMatchObject([
          { outcome: "succeeded" },
          { outcome: "failed", error: { message: expect.stringContaining("batch 404") } },
          { outcome: "succeeded" },
        ])
      },
    ),
  )

  it.effect("is interrupted by a cancel, and a waiting job is cancelled without running", () => {
    let aborted = false
    return scenario(
      Work.toLayer((_, { signal }) => (signal.addEventListener("abort", () => (aborted = true)), Effect.never)),
      function* () {
        const running = yield* Work.enqueue({})
        const waiting = yield* Work.enqueue({}, { delay: "1 hour" })
        yield* TestEngine.settle
        expect((yield* Jobs.cancel([running.id, waiting.id, 404])).toSorted((a, b) => a - b)).toEqual([
          running.id,
          waiting.id,
        ])
        yield* waitLong(database)
        expect(aborted).toBe(true)
        expect(yield* TestEngine.enqueued()).toMatchObject([
          { state: "cancelled" },
          { state: "cancelled", attempts: 0 },
        ])
        expect(yield* Effect.flip(Work.await(running.id))).toMatchObject({
          _tag: "JobDidNotSucceed",
          state: "cancelled",
        })
      },
      { instances: 2 },
    )
  })
})

class Mailer extends Context.Service<Mailer, { readonly send: (to: string) => Effect.Effect<void> }>()("Mailer") {}
class SmtpDown extends Data.TaggedError("SmtpDown") {}

describe("an app", () => {
  const scenario = scenarioOn(anyDatabase)
  const Send = Job.make("send", { payload: Schema.Struct({ to: Schema.String }) })
  const SendLive = Send.toLayer(({ to }) => Mailer.use((mailer) => mailer.send(to)))

  it.effect("runs with a fake in place of a handler's service", () => {
    const sent: Array<string> = []
    const fakeMailer = Layer.succeed(Mailer, { send: (to) => Effect.sync(() => void sent.push(to)) })
    return scenario(Layer.provide(SendLive, fakeMailer), function* () {
      yield* Send.enqueue({ to: "anna@example.com" })
      yield* TestEngine.settle
      expect(sent).toEqual(["anna@example.com"])
    })
  })

  it.effect("runs with a fake in place of a handler", () =>
    scenario(
      Work.toLayer(() => Effect.succeed("real")),
      function* () {
        yield* Work.enqueue({})
        yield* TestEngine.settle
        expect(yield* TestEngine.runs()).toMatchObject([{ result: "fake" }])
      },
      { fakes: Work.toLayer(() => Effect.succeed("fake")) },
    ),
  )

  it.effect("does not start with two handlers of one name, or with an impossible limit", () =>
    Effect.gen(function* () {
      const startError = (app: Layer.Layer<never, never, Registry>) => Effect.flip(scenario(app, function* () {}))
      const twice = Layer.merge(
        Work.toLayer(() => Effect.void),
        Work.toLayer(() => Effect.void),
      )
      expect(yield* startError(twice)).toMatchObject({
        _tag: "DuplicateName",
        message: expect.stringContaining('"work"'),
      })
      expect(yield* startError(Job.make("none", { concurrency: 0 }).toLayer(() => Effect.void))).toMatchObject({
        message: 'The concurrency of the job type "none" must be a whole number of 1 or more, not 0.',
      })
    }),
  )

  it.effect("can subscribe to events, which leave out wake-ups, and a subscriber that never reads stalls nothing", () =>
    scenario(
      Work.toLayer(() => Effect.void),
      function* () {
        const seen = yield* Effect.forkChild(Stream.runCollect(Stream.take(Engine.events, 2)))
        yield* Effect.forkChild(Stream.runForEach(Engine.events, () => Effect.never))
        yield* TestEngine.settle
        const { id } = yield* Work.enqueue({}, { tenant: "acme" })
        expect(yield* Fiber.join(seen)).toMatchObject([
          { _tag: "RunStarted", id, type: "work", tenant: "acme", attempt: 1 },
          { _tag: "RunEnded", id, outcome: "succeeded" },
        ])
        yield* Work.enqueueMany(Array.from({ length: 4500 }, () => ({ payload: {} })))
        yield* TestEngine.settle
        expect(yield* TestEngine.runs()).toHaveLength(4501)
      },
      { concurrency: 500 },
    ),
  )

  it.effect("links a run's span to the span that enqueued it", () => {
    const spans: Array<Tracer.Span> = []
    const tracer = Tracer.make({ span: (options) => (spans.push(new Tracer.NativeSpan(options)), spans.at(-1)!) })
    return scenario(
      Work.toLayer(() => Effect.void),
      function* () {
        yield* Effect.withSpan(Work.enqueue({}), "checkout")
        yield* TestEngine.settle
        const named = (name: string) => spans.find((span) => span.name === name)
        expect(named("run work")?.links.map((link) => link.span.spanId)).toEqual([named("checkout")?.spanId])
      },
    ).pipe(Effect.withTracer(tracer))
  })
})

// These are checked by the compiler, which the linter runs on the tests.
// @ts-expect-error SmtpDown has no class in the type's errors
Job.make("incomplete", { errors: { Other: "other" } }).toLayer(() => Effect.fail(new SmtpDown()))
// @ts-expect-error the payload does not fit the Schema
Job.make("typed", { payload: Schema.String }).request(5)
