import { randomBytes } from "node:crypto"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { type Cronqueue, type Enqueued, JobError, Jobs, type JobType, type Registry } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { Workflows } from "../../src/workflow.ts"
import { embedded } from "../support/databases.ts"
import { exported } from "./load.ts"

type App = Layer.Layer<never, never, Registry | Cronqueue | SqlClient>
type Enqueue<Args extends Array<unknown>> = (...args: Args) => Effect.Effect<Enqueued, unknown, Cronqueue>

const recipe = <A>(name: string) => exported<A>("docs/recipes.md", name)
const simulated = (app: App) => Effect.provide(TestEngine.layer(app, { database: embedded }))
const doingNothing = (name: string) => recipe<JobType>(name).toLayer(() => Effect.void)
const broken = new JobError({ class: "permanent", message: "It is broken." })

const secondsAfterMidnight = ({ startedAt }: { startedAt: Date }) =>
  Math.round((startedAt.getTime() % 86_400_000) / 1000)

describe("the recipes", () => {
  it.effect("debounce runs the newest edit once a minute, and again after the last", () =>
    Effect.gen(function* () {
      for (let version = 1; version <= 10; version++) {
        yield* recipe<Enqueue<[string, number]>>("onEdit")("a", version)
        yield* TestEngine.advance("7 seconds")
      }
      yield* TestEngine.advance("1 minute")
      const runs = yield* TestEngine.runs()
      expect(runs).toMatchObject([{ payload: { version: 9 } }, { payload: { version: 10 } }])
      expect(runs.map(secondsAfterMidnight)).toEqual([60, 73])
    }).pipe(simulated(doingNothing("Reindex"))),
  )

  it.effect("throttle spaces one customer's messages, and not another's", () =>
    Effect.gen(function* () {
      for (const customer of ["a", "a", "a", "b"]) yield* recipe<Enqueue<[string, string]>>("text")(customer, "Hello")
      yield* TestEngine.advance("1 minute")
      expect((yield* TestEngine.runs()).map(secondsAfterMidnight)).toEqual([0, 0, 10, 20])
    }).pipe(simulated(doingNothing("SendSms"))),
  )

  it.effect("FIFO keeps later entries behind a retry", () =>
    Effect.gen(function* () {
      for (const amount of [1, 2, 3]) yield* recipe<Enqueue<[string, number]>>("post")("a", amount)
      yield* TestEngine.advance("2 minutes")
      expect((yield* TestEngine.runs()).map(({ payload }) => payload)).toEqual(
        [1, 2, 2, 3].map((amount) => ({ amount })),
      )
    }).pipe(
      simulated(
        recipe<JobType<{ amount: number }>>("PostEntry").toLayer(({ amount }, { attempt }) =>
          amount === 2 && attempt === 1 ? Effect.die("Once") : Effect.void,
        ),
      ),
    ),
  )

  it.effect("a dead letter is kept with its payload and its error", () => {
    const Deliver = recipe<JobType>("Deliver")
    return Effect.gen(function* () {
      const sql = yield* SqlClient
      yield* sql`create table dead_letter (id int, payload text, error text)`
      const { id } = yield* Deliver.enqueue({ to: "a" })
      yield* TestEngine.advance("1 second")
      expect(yield* sql`select * from dead_letter`).toEqual([{ id, payload: '{"to":"a"}', error: "It is broken." }])
    }).pipe(
      simulated(
        Layer.merge(
          Deliver.toLayer(() => Effect.fail(broken)),
          recipe<App>("KeepDeadLetterLive"),
        ),
      ),
    )
  })

  it.effect("the saga cancels the flight when there is no room", () =>
    Effect.gen(function* () {
      const { id } = yield* Workflows.start("Trip", { tripId: "t", nights: 20 })
      yield* TestEngine.advance("1 second")
      expect(yield* Workflows.get(id)).toMatchObject({
        state: "failed",
        steps: [{ name: "book flight" }, { name: "book hotel" }, { name: "cancel flight" }],
      })
    }).pipe(simulated(recipe<App>("TripLive"))),
  )

  it.effect("the fan-out picks the lowest price of the suppliers that answered", () => {
    const quoting = recipe<JobType<string, number>>("Quote").toLayer((supplier) =>
      supplier === "x" ? Effect.fail(broken) : Effect.succeed(supplier.length),
    )
    return Effect.gen(function* () {
      yield* recipe<Enqueue<[Array<string>]>>("compare")(["north", "x", "west"])
      yield* TestEngine.advance("1 second")
      expect(yield* TestEngine.runs(recipe<JobType>("PickLowest"))).toMatchObject([{ result: 4 }])
    }).pipe(simulated(Layer.merge(quoting, recipe<App>("PickLowestLive"))))
  })

  it.effect("a handler gets the current shape of an earlier payload", () => {
    const Invite = recipe<JobType>("Invite")
    return Effect.gen(function* () {
      yield* SqlClient.use((sql) => sql`select cronqueue.enqueue('invite', '{"to": "a"}')`)
      yield* Invite.enqueue({ recipients: ["b", "c"] })
      yield* TestEngine.advance("1 second")
      expect(yield* TestEngine.runs()).toMatchObject([
        { result: { recipients: ["a"] } },
        { result: { recipients: ["b", "c"] } },
      ])
    }).pipe(simulated(Invite.toLayer(Effect.succeed)))
  })

  it.effect("an encrypted field reaches the handler, is not stored in plain, and needs its key", () => {
    const makePayout = recipe<(key: Buffer) => JobType<{ amount: number; iban: string }>>("makePayout")
    const Payout = makePayout(randomBytes(32))
    return Effect.gen(function* () {
      const { id } = yield* Payout.enqueue({ amount: 5, iban: "HU42 1177" })
      const withOtherKey = yield* makePayout(randomBytes(32)).enqueue({ amount: 5, iban: "HU42 1177" })
      expect(yield* TestEngine.run(Payout.await(id))).toBe(true)
      expect(JSON.stringify(yield* Jobs.get(id))).not.toContain("HU42 1177")
      expect(yield* TestEngine.run(Jobs.await(withOtherKey.id))).toMatchObject({ state: "failed" })
    }).pipe(simulated(Payout.toLayer(({ iban }) => Effect.succeed(iban === "HU42 1177"))))
  })
})
