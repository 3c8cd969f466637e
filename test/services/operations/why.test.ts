import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Job, JobError, Jobs, Switches } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"

const Mail = Job.make("mail", { switch: "email" })
const Fails = Job.make("fails", { payload: Schema.Literals(["permanent", "transient"]) })
const Naps = Job.make("naps")
const Hangs = Job.make("hangs")
const Limited = Job.make("limited", {
  payload: Schema.Struct({ account: Schema.String }),
  limitKey: "account",
  concurrency: { total: 3, perTenant: 2, perKey: 1 },
})
const Rated = Job.make("rated", { rate: { limit: 1, per: "1 minute", name: "api", by: "tenant" } })
const Remote = Job.make("remote", { dependency: { name: "bank", failures: 1 } })
const Nightly = Job.make("nightly", { expiry: "drop" })

const app = Layer.mergeAll(
  Mail.toLayer(() => Effect.void),
  Fails.toLayer((kind) => Effect.fail(new JobError({ class: kind, message: "It broke." }))),
  Naps.toLayer((_, run) => run.snooze("1 hour")),
  Hangs.toLayer(() => Effect.never),
  Limited.toLayer(() => Effect.never),
  Rated.toLayer(() => Effect.void),
  Remote.toLayer(() => Effect.fail(new JobError({ class: "transient", message: "The bank is down." }))),
  Nightly.toLayer(() => Effect.void),
)

const start = "2027-03-01T08:00:00.000Z"
const engine = (options: { database?: typeof anyDatabase; concurrency?: number; manual?: boolean } = {}) =>
  Effect.provide(TestEngine.layer(app, { database: anyDatabase, start, shutdownGrace: 0, ...options }))

const why = <E, R>(enqueue: Effect.Effect<{ readonly id: number }, E, R>) =>
  Effect.gen(function* () {
    const { id } = yield* enqueue
    yield* TestEngine.settle
    return (yield* Jobs.why(id)).reasons
  })

describeOnBoth("why", (database) => {
  it.effect("names the limit that holds a job", () =>
    Effect.gen(function* () {
      const limited = (account: string, tenant: string) => why(Limited.enqueue({ account }, { tenant }))
      expect(yield* limited("1", "a")).toMatchObject([{ code: "running" }])
      expect(yield* limited("1", "a")).toMatchObject([
        { code: "concurrency", facts: { scope: "key", limit: 1, running: 1 } },
      ])
      yield* limited("2", "a")
      expect(yield* limited("3", "a")).toMatchObject([{ code: "concurrency", facts: { scope: "tenant", limit: 2 } }])
      yield* limited("4", "b")
      expect(yield* limited("5", "c")).toMatchObject([{ code: "concurrency", facts: { scope: "type", limit: 3 } }])

      yield* why(Rated.enqueue(null, { tenant: "a" }))
      expect(yield* why(Rated.enqueue(null, { tenant: "a" }))).toMatchObject([
        { code: "rate", facts: { name: "api", at: "2027-03-01T08:01:00.000Z" } },
      ])
      yield* why(Remote.enqueue(null))
      expect(yield* why(Remote.enqueue(null))).toMatchObject([
        { code: "breaker_open", message: expect.stringContaining("The bank is down.") },
      ])
    }).pipe(engine({ database })),
  )
})

it.effect("why lists every switch and pause that holds a job, each with its remedy", () =>
  Effect.gen(function* () {
    yield* Effect.all([Switches.set("master", false), Switches.set("maintenance", true), Switches.set("email", false)])
    yield* Effect.all([Switches.pause({ type: "mail" }), Switches.pause({ tenant: "acme" })])
    const reasons = yield* why(Mail.enqueue(null, { tenant: "acme" }))
    expect(reasons.map(({ code }) => code)).toEqual([
      "master_off",
      "maintenance",
      "switch_off",
      "type_paused",
      "tenant_paused",
    ])
    expect(reasons[2]?.remedy).toBe("Run `cronqueue switch email on`.")
    expect((yield* why(Hangs.enqueue(null, { delay: "1 hour" }))).map(({ code }) => code)).toEqual([
      "scheduled",
      "master_off",
      "maintenance",
    ])
  }).pipe(engine()),
)

it.effect("why says when a job is next due, or how it ended", () =>
  Effect.gen(function* () {
    expect(yield* why(Fails.enqueue("transient"))).toMatchObject([
      { code: "retrying", facts: { at: "2027-03-01T08:00:30.000Z", attempts: 1, error: "It broke." } },
    ])
    expect(yield* why(Naps.enqueue(null))).toMatchObject([
      { code: "snoozed", facts: { at: "2027-03-01T09:00:00.000Z" } },
    ])
    expect(yield* why(Mail.enqueue(null))).toMatchObject([{ code: "succeeded", remedy: null }])
    expect(yield* why(Fails.enqueue("permanent"))).toMatchObject([
      { message: "It failed at 2027-03-01T08:00:00Z after 1 attempt: It broke." },
    ])
    expect(yield* why(Mail.enqueue(null, { user: "7", feature: "pro" }))).toMatchObject([
      { code: "not_entitled", facts: { user: "7", feature: "pro" } },
    ])
    const cancelled = Effect.tap(Mail.enqueue(null, { delay: "1 hour" }), ({ id }) => Jobs.cancel([id]))
    expect(yield* why(cancelled)).toMatchObject([
      { code: "cancelled", message: "It was cancelled at 2027-03-01T08:00:00Z." },
    ])
    const missed = Effect.tap(Nightly.enqueue(null, { delay: "1 hour" }), TestEngine.outage("2 days"))
    expect(yield* why(missed)).toMatchObject([{ code: "expired" }])
  }).pipe(engine()),
)

it.effect("why tells a type that nobody handles from workers that are busy", () =>
  Effect.gen(function* () {
    const stray = Effect.map(Jobs.enqueueMany([{ type: "from-the-next-release" }]), ([job]) => job!)
    expect(yield* why(stray)).toMatchObject([{ code: "no_handler" }])
    yield* why(Hangs.enqueue(null))
    yield* TestEngine.advance("1 minute")
    expect(yield* why(Mail.enqueue(null))).toMatchObject([{ code: "workers_busy", facts: { slots: 1 } }])
  }).pipe(engine({ concurrency: 1 })),
)

it.effect("on a host with only a crontab, why tells the wait for the next pass from a crontab that has stopped", () =>
  Effect.gen(function* () {
    expect(yield* why(Mail.enqueue(null))).toMatchObject([{ code: "no_engine" }])
    yield* TestEngine.tick()
    expect(yield* why(Mail.enqueue(null))).toMatchObject([{ code: "next_pass", facts: { at: start } }])
    expect(yield* why(Effect.map(Jobs.enqueueMany([{ type: "stray" }]), ([job]) => job!))).toMatchObject([
      { code: "no_handler" },
    ])
    yield* TestEngine.advance("4 minutes")
    expect(yield* why(Mail.enqueue(null))).toMatchObject([{ code: "no_engine" }])
  }).pipe(engine({ manual: true })),
)
