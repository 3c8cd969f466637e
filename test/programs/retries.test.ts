import { expect, it } from "@effect/vitest"
import { Data, Effect, Layer, Schedule, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Job, JobError, Jobs, RetryPolicy } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { asShipped, describeCore, scenarioOn, secondsAt, waitLong } from "../support/scenario.ts"

class SmtpDown extends Data.TaggedError("SmtpDown")<{ readonly retryAfter?: "10 minutes" }> {}
class NoSuchMailbox extends Data.TaggedError("NoSuchMailbox")<{ readonly message: string }> {}
class Puzzling extends Data.TaggedError("Puzzling") {}

const errors = { SmtpDown: "transient", NoSuchMailbox: "permanent", Puzzling: "other" } as const
const Send = Job.make("send", { errors })

const timeline = Effect.map(TestEngine.runs(), (runs) => runs.map((run) => [secondsAt(run.startedAt), run.outcome]))

describeCore("retries", (database) => {
  const scenario = scenarioOn(database)
  const sendAndWait = Effect.andThen(Send.enqueue({}), waitLong(database))
  const overLongWaits = it.effect.skipIf(database === asShipped)

  it.effect("a transient error is tried at 0, 30 and 90 seconds, and then the job has failed", () =>
    scenario(
      Send.toLayer(() => Effect.fail(new SmtpDown({}))),
      function* () {
        yield* sendAndWait
        expect(yield* timeline).toEqual([
          [0, "retried"],
          [30, "retried"],
          [90, "failed"],
        ])
        expect(yield* TestEngine.enqueued(Send)).toMatchObject([{ state: "failed", attempts: 3 }])
      },
    ),
  )

  it.effect("a permanent error is tried once, and keeps its message apart from its cause", () =>
    scenario(
      Send.toLayer(() => Effect.fail(new NoSuchMailbox({ message: "No mailbox for anna." }))),
      function* () {
        yield* sendAndWait
        expect(yield* TestEngine.runs()).toMatchObject([
          {
            outcome: "failed",
            error: {
              class: "permanent",
              tag: "NoSuchMailbox",
              message: "No mailbox for anna.",
              cause: expect.stringContaining("    at "),
            },
          },
        ])
      },
    ),
  )

  const circular = Object.assign(new Error("socket hang up"), { request: {} })
  Object.assign(circular.request, { error: circular })
  circular.cause = circular

  it.effect.each([
    { kind: "an error of the class other", handler: () => Effect.fail(new Puzzling()), message: "Puzzling" },
    { kind: "a defect", handler: () => Effect.die(new SmtpDown({})), message: "SmtpDown" },
    { kind: "a thrown value", handler: () => Promise.reject(42), message: "42" },
    { kind: "an error that refers to itself", handler: () => Promise.reject(circular), message: "socket hang up" },
    {
      kind: "an error with a NUL",
      handler: () => Effect.die(new Error("bad\u0000byte\ud800")),
      message: "bad␀byte\ufffd",
    },
    {
      kind: "a handler that interrupts itself",
      handler: () => Effect.interrupt,
      message: expect.stringContaining("interrupted"),
    },
  ])("$kind is tried twice, with a readable message", ({ handler, message }) =>
    scenario(Send.toLayer<Puzzling>(handler), function* () {
      yield* sendAndWait
      expect(yield* TestEngine.runs()).toMatchObject([
        { outcome: "retried", error: { class: "other", message } },
        { outcome: "failed", error: { class: "other", message } },
      ])
    }),
  )

  overLongWaits("the wait doubles up to 600 seconds", () =>
    scenario(
      Job.make("send", { errors, attempts: { transient: 8 } }).toLayer(() => Effect.fail(new SmtpDown({}))),
      function* () {
        yield* sendAndWait
        const starts = (yield* TestEngine.runs()).map((run) => secondsAt(run.startedAt))
        expect(starts.slice(1).map((time, index) => time - starts[index]!)).toEqual([30, 60, 120, 240, 480, 600, 600])
      },
    ),
  )

  it.effect("the latest error's class decides, and an async handler's tagged errors are mapped too", () =>
    scenario(
      Send.toLayer(async (_, { attempt }) => {
        throw attempt === 1 ? new SmtpDown({}) : new NoSuchMailbox({ message: "Gone." })
      }),
      function* () {
        yield* sendAndWait
        expect((yield* TestEngine.runs()).map((run) => [run.outcome, run.error?.class])).toEqual([
          ["retried", "transient"],
          ["failed", "permanent"],
        ])
      },
    ),
  )

  overLongWaits("an error can ask for a longer wait, and the wait survives a restart", () =>
    scenario(
      Send.toLayer((_, { attempt }) =>
        attempt === 1 ? Effect.fail(new SmtpDown({ retryAfter: "10 minutes" })) : Effect.void,
      ),
      function* () {
        yield* Send.enqueue({})
        yield* TestEngine.advance("1 minute")
        yield* TestEngine.crash()
        yield* TestEngine.advance("1 hour")
        expect(yield* timeline).toEqual([
          [0, "retried"],
          [600, "succeeded"],
        ])
      },
    ),
  )

  it.effect("a timeout interrupts the handler, aborts its signal and counts as other", () => {
    const signals: Array<AbortSignal> = []
    return scenario(
      Job.make("send", { timeout: "10 seconds" }).toLayer((_, run) => (signals.push(run.signal), Effect.never)),
      function* () {
        yield* sendAndWait
        expect(
          (yield* TestEngine.runs()).map((run) => [secondsAt(run.finishedAt), run.error?.tag, run.outcome]),
        ).toEqual([
          [10, "Timeout", "retried"],
          [50, "Timeout", "failed"],
        ])
        expect(signals.map((signal) => signal.aborted)).toEqual([true, true])
      },
    )
  })

  it.effect("a stored payload that does not decode fails at once, without reaching the handler", () =>
    scenario(
      Job.make("send", { payload: Schema.Struct({ to: Schema.String }) }).toLayer(() => Effect.die("reached")),
      function* () {
        const sql = yield* SqlClient
        yield* sql`select cronqueue.enqueue(type => 'send', payload => '{"to": 5}')`
        yield* waitLong(database)
        expect(yield* TestEngine.runs()).toMatchObject([
          { outcome: "failed", error: { class: "permanent", tag: "InvalidPayload" } },
        ])
      },
    ),
  )

  it.effect("a type's own Schedule decides the waits and when to give up", () =>
    scenario(
      Job.make("send", { retry: Schedule.max([Schedule.spaced("5 seconds"), Schedule.recurs(3)]) }).toLayer(() =>
        Effect.fail(new JobError({ class: "transient", message: "Busy." })),
      ),
      function* () {
        yield* sendAndWait
        expect((yield* timeline).map(([time]) => time)).toEqual([0, 5, 10, 15])
      },
    ),
  )

  overLongWaits("a Layer replaces the retry policy, and jitter keeps each wait within a fifth", () =>
    scenario(
      Layer.mergeAll(
        // A limit that is left undefined is the policy's.
        Job.make("send", { errors, attempts: { transient: undefined } }).toLayer(() => Effect.fail(new SmtpDown({}))),
        RetryPolicy.layer({ schedule: Schedule.spaced("100 seconds"), attempts: { transient: 6 }, jitter: true }),
      ),
      function* () {
        yield* sendAndWait
        const starts = (yield* TestEngine.runs()).map((run) => secondsAt(run.startedAt))
        const waits = starts.slice(1).map((time, index) => time - starts[index]!)
        expect(waits).toHaveLength(5)
        expect(waits.every((wait) => wait >= 80 && wait <= 120.01)).toBe(true)
        expect(new Set(waits).size).toBeGreaterThan(1)
      },
    ),
  )

  it.effect("a failed job can be retried from history, under its old id and with fresh attempts", () => {
    let works = false
    return scenario(
      Send.toLayer(() => (works ? Effect.void : Effect.fail(new NoSuchMailbox({ message: "Gone." })))),
      function* () {
        const { id } = yield* Send.enqueue({ to: "anna" })
        yield* TestEngine.settle
        works = true
        expect(yield* Jobs.retry([id, id + 1])).toEqual([id])
        yield* TestEngine.settle
        expect(yield* TestEngine.runs()).toMatchObject([
          { id, attempt: 1, outcome: "failed" },
          { id, attempt: 1, outcome: "succeeded", payload: { to: "anna" } },
        ])
        expect(yield* Jobs.retry([id])).toEqual([])
      },
    )
  })
})
