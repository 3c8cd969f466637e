import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Job, Jobs, Notifications, Recipients, Source, Step } from "../../src/index.ts"
import { type ActorName, TestEngine } from "../../src/testing/index.ts"
import { anyDatabase, describeOnBoth, hasPostgres, postgres } from "../support/databases.ts"
import { scenarioOn, secondsAt } from "../support/scenario.ts"

const Work = Job.make("work")
const sleeps = Work.toLayer((seconds) => Effect.sleep(Number(seconds) * 1000))

const timeline = Effect.map(TestEngine.runs(), (runs) =>
  runs.map((run) => [secondsAt(run.finishedAt), run.outcome, run.attempt]),
)

describeOnBoth("after a crash", (database) => {
  const scenario = scenarioOn(database)

  it.effect("the job runs again with no attempt used, and the lost run shows in its history", () =>
    scenario(sleeps, function* () {
      yield* Work.enqueue(10)
      yield* TestEngine.advance("4 seconds")
      yield* TestEngine.crash()
      yield* TestEngine.advance("1 minute")
      expect(yield* timeline).toEqual([
        [4, "lost", 1],
        [14, "succeeded", 1],
      ])
    }),
  )

  it.effect("an at-most-once job fails as Interrupted, and so it does after a shutdown", () =>
    scenario(
      Job.make("work", { atMostOnce: true }).toLayer(() => Effect.never),
      function* () {
        for (const cutOff of [TestEngine.crash(), TestEngine.outage("1 minute")]) {
          yield* Work.enqueue({})
          yield* TestEngine.settle
          yield* cutOff
        }
        yield* TestEngine.advance("1 hour")
        const interrupted = { outcome: "failed", error: { tag: "Interrupted" } }
        expect(yield* TestEngine.runs()).toMatchObject([interrupted, interrupted])
      },
    ),
  )

  it.effect("a job that keeps killing its worker fails after five rescues, and its neighbours succeed", () => {
    const running = new Set<unknown>()
    const company: Array<number> = []
    return scenario(
      Work.toLayer((name) =>
        Effect.acquireUseRelease(
          Effect.sync(() => running.add(name)),
          () => Effect.sleep("10 seconds"),
          () => Effect.sync(() => running.delete(name)),
        ),
      ),
      function* () {
        yield* Work.enqueueMany(["before", "killer", "after"].map((payload) => ({ payload })))
        for (let second = 0; second < 40; second++) {
          yield* TestEngine.advance("1 second")
          if (!running.has("killer")) continue
          company.push(running.size)
          yield* TestEngine.crash()
        }
        expect(company).toEqual([3, 3, 1, 1, 1, 1])
        expect((yield* TestEngine.enqueued()).map((job) => job.state)).toEqual(["succeeded", "failed", "succeeded"])
      },
    )
  })

  it.effect("a job that was cancelled while its worker was dying is not run again", () =>
    scenario(
      Work.toLayer(() => Effect.uninterruptible(Effect.sleep("1 minute"))),
      function* () {
        const { id } = yield* Work.enqueue({})
        yield* TestEngine.settle
        yield* Jobs.cancel([id])
        yield* TestEngine.crash()
        yield* TestEngine.advance("1 hour")
        expect(yield* timeline).toEqual([[0, "cancelled", 1]])
      },
    ),
  )

  it.effect("a shutdown lets short jobs finish, requeues long ones with no attempt used, and claims nothing new", () =>
    scenario(
      sleeps,
      function* () {
        yield* Work.enqueueMany([2, 500, 1].map((payload) => ({ payload })))
        yield* TestEngine.settle
        yield* TestEngine.stop
        expect(yield* timeline).toEqual([
          [2, "succeeded", 1],
          [5, "interrupted", 1],
        ])
        expect(yield* TestEngine.enqueued()).toMatchObject([
          {},
          { state: "ready", attempts: 0 },
          { state: "ready", attempts: 0 },
        ])
      },
      { concurrency: 2, shutdownGrace: "5 seconds" },
    ),
  )
})

describe.skipIf(!hasPostgres)("with leases", () => {
  it.effect("a dead worker's job runs elsewhere within 30 seconds, and a live worker keeps a job for much longer", () =>
    scenarioOn(postgres)(
      sleeps,
      function* () {
        yield* Work.enqueueMany([100, 100].map((payload) => ({ payload })))
        yield* TestEngine.advance("7 seconds")
        yield* TestEngine.crash({ instance: 0 })
        yield* TestEngine.advance("3 minutes")
        const runs = yield* TestEngine.runs()
        expect(runs.map((run) => run.outcome).toSorted()).toEqual(["lost", "succeeded", "succeeded"])
        expect(secondsAt(runs.at(-1)!.startedAt)).toBe(25)
      },
      { polls: true, instances: 2, concurrency: 1 },
    ),
  )
})

describe("supervision", () => {
  const actors: ReadonlyArray<ActorName> = [
    "Dispatcher",
    "Recorder",
    "Reporter",
    "Heartbeat",
    "Scheduler",
    "Reconciler",
    "Janitor",
    "Courier",
    "HostSteps",
  ]
  const Minutely = Job.make("minutely")

  it.effect.each(actors)("the %s is killed again and again, restarts, and loses nothing", (actor) => {
    let steps = 0
    const app = Layer.mergeAll(
      Work.toLayer((_, run) =>
        Effect.andThen(
          Effect.sleep("1 second"),
          Effect.sync(() => run.report({ found: 1 })),
        ),
      ),
      Minutely.toLayer(() => Effect.void),
      Source.make("minutes", Minutely, Effect.succeed([{ key: "only", cron: "* * * * *", payload: {} }])),
      Step.make(
        "count",
        { every: "pass" },
        Effect.sync(() => steps++),
      ),
    )
    return scenarioOn(anyDatabase)(
      app,
      function* () {
        yield* Recipients.save({ id: "admin", administrator: true })
        yield* Work.enqueueMany(Array.from({ length: 12 }, () => ({ payload: {} })))
        for (let kill = 0; kill < 3; kill++) {
          yield* TestEngine.advance("950 millis")
          yield* TestEngine.killActor(actor)
        }
        yield* TestEngine.advanceTo("2026-01-05T00:01:30Z")
        yield* TestEngine.advanceTo("2026-01-05T00:02:30Z")
        expect((yield* TestEngine.runs(Work)).map((run) => run.outcome)).toEqual(
          Array.from({ length: 12 }, () => "succeeded"),
        )
        expect(yield* TestEngine.runs(Minutely)).toHaveLength(2)
        expect(yield* Notifications.list({ user: "admin" })).toHaveLength(12)
        expect(steps).toBe(3)
      },
      { concurrency: 4 },
    )
  })
})
