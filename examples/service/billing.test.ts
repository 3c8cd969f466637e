import { expect, it } from "@effect/vitest"
import { Batches } from "cronqueue"
import { TestEngine } from "cronqueue/testing"
import { Effect, Layer } from "effect"
import { announce, Billing, Mailer, NoSuchMailbox, SendMail, signUp } from "./billing.ts"

const FakeMailer = Layer.succeed(Mailer, {
  send: (to) => (to === "gone@example.com" ? Effect.fail(new NoSuchMailbox()) : Effect.void),
})

const Test = TestEngine.layer(Billing.pipe(Layer.provide(FakeMailer)), { start: "2027-01-15" })

it.effect("a customer gets one welcome, a statement each month, and announcements", () =>
  Effect.gen(function* () {
    yield* signUp("a@example.com")
    yield* Effect.flip(signUp("a@example.com")) // refused, and its job is rolled back with it
    yield* TestEngine.advanceTo("2027-03-15")

    const runs = yield* TestEngine.runs(SendMail)
    expect(runs.map(({ startedAt, payload }) => [startedAt.toISOString(), payload.subject])).toEqual([
      ["2027-01-15T00:00:00.000Z", "Welcome"],
      ["2027-02-01T06:00:00.000Z", "Your statement"],
      ["2027-03-01T06:00:00.000Z", "Your statement"],
    ])

    yield* signUp("gone@example.com")
    const { id } = yield* announce("New prices")
    yield* TestEngine.settle
    expect(yield* Batches.get(id)).toMatchObject({ total: 2, completed: 1, failed: 1 })
  }).pipe(Effect.provide(Test)),
)
