import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Logger, Option } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Budget, Engine, HandleExpired, Job, PassLock, Step, Switches } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { anyDatabase, describeOnBoth, hasPostgres, postgres } from "../support/databases.ts"
import { scenarioOn, secondsAt } from "../support/scenario.ts"

const Work = Job.make("work")
const sleeps = Work.toLayer((seconds) =>
  seconds === "fail" ? Effect.die("No.") : Effect.sleep(Number(seconds) * 1000),
)
const jobs = (count: number, payload: unknown) => Work.enqueueMany(Array.from({ length: count }, () => ({ payload })))
const manual = { manual: true }

const tickAfter = (seconds: number) => Effect.delay(Engine.tick(), seconds * 1000)

describeOnBoth("a pass", (database) => {
  const scenario = scenarioOn(database)

  it.effect("stops claiming after 45 seconds, lets running jobs finish, and leaves the rest for the next", () =>
    scenario(
      sleeps,
      function* () {
        yield* jobs(8, 10)
        expect(yield* TestEngine.tick()).toMatchObject({
          processed: 5,
          succeeded: 5,
          stoppedBy: "budget",
          durationMs: 50_000,
        })
        expect((yield* TestEngine.enqueued()).slice(5)).toMatchObject(
          Array.from({ length: 3 }, () => ({ state: "ready", attempts: 0 })),
        )
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 3, stoppedBy: "drained", durationMs: 30_000 })
      },
      { ...manual, concurrency: 1 },
    ),
  )

  it.effect("takes 200 jobs at most, counts each outcome, and returns at once when nothing is due", () =>
    scenario(
      sleeps,
      function* () {
        yield* jobs(2, "fail")
        yield* jobs(203, 0)
        expect(yield* TestEngine.tick()).toMatchObject({
          processed: 200,
          succeeded: 198,
          retried: 2,
          stoppedBy: "maxJobs",
        })
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 5, stoppedBy: "drained" })
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 0, durationMs: 0 })
        yield* TestEngine.advance("1 minute")
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 2, failed: 2 })
      },
      manual,
    ),
  )

  it.effect("locks a second one out while it claims, and not while it only waits for a long job", () =>
    scenario(
      sleeps,
      function* () {
        yield* jobs(1, 300)
        const passes = yield* TestEngine.run(
          Effect.all([tickAfter(0), tickAfter(30), tickAfter(60)], { concurrency: 3 }),
        )
        expect(passes.map((pass) => [pass.locked, pass.processed])).toEqual([
          [false, 1],
          [true, 0],
          [false, 0],
        ])
      },
      manual,
    ),
  )

  it.effect("prunes history after 30 days, but not that of an unfinished batch", () =>
    scenario(
      sleeps,
      function* () {
        yield* jobs(1, 0)
        yield* Batches.create({ name: "long", open: true, items: [Work.request(0)] })
        yield* TestEngine.tick()
        yield* TestEngine.advance("29 days")
        yield* jobs(1, 0)
        yield* TestEngine.tick()
        expect(yield* TestEngine.runs()).toHaveLength(3)
        yield* TestEngine.advance("2 days")
        yield* TestEngine.tick()
        expect((yield* TestEngine.runs()).map((run) => run.id)).toEqual([2, 3])
      },
      { ...manual, retention: "30 days" },
    ),
  )
})

describe("a pass", () => {
  const scenario = scenarioOn(anyDatabase)

  const logged = <A, E, R>(lines: Array<string>, effect: Effect.Effect<A, E, R>) =>
    Effect.provide(
      effect,
      Logger.layer([Logger.make(({ logLevel, message }) => lines.push(`${logLevel} ${String(message)}`))]),
    )

  it.effect("runs nothing with the master switch off, and only the maintenance step in maintenance mode", () => {
    const ran: Array<string> = []
    const note = (what: string) => Effect.sync(() => ran.push(what))
    return scenario(
      Layer.mergeAll(
        sleeps,
        Step.make("ordinary", { every: "pass" }, note("step")),
        Step.maintenance(Effect.andThen(note("maintenance"), Effect.never)),
      ),
      function* () {
        yield* Switches.set("master", false)
        yield* Switches.set("maintenance", true)
        yield* jobs(1, 0)
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 0, stoppedBy: "switchedOff" })
        yield* Switches.set("master", true)
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 0, stoppedBy: "maintenance", durationMs: 35_000 })
        yield* Switches.set("maintenance", false)
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 1 })
        expect(ran).toEqual(["maintenance", "step"])
      },
      manual,
    )
  })

  it.effect("goes on past a failing step, which shows in status until it works again", () => {
    let works = false
    const runs = { hourly: 0, daily: 0 }
    return scenario(
      Layer.mergeAll(
        sleeps,
        Step.make(
          "flaky",
          { every: "pass" },
          Effect.suspend(() => (works ? Effect.void : Effect.die("The disk is full."))),
        ),
        Step.make(
          "hourly",
          { every: "hour" },
          Effect.sync(() => runs.hourly++),
        ),
        Step.make(
          "daily",
          { every: "day" },
          Effect.sync(() => runs.daily++),
        ),
      ),
      function* () {
        yield* jobs(1, 0)
        expect(yield* TestEngine.tick()).toMatchObject({ succeeded: 1 })
        expect(JSON.stringify(yield* Engine.status)).toContain("The disk is full.")
        works = true
        for (let pass = 0; pass < 4; pass++) yield* Effect.andThen(TestEngine.advance("30 minutes"), TestEngine.tick())
        expect(JSON.stringify(yield* Engine.status)).not.toContain("The disk is full.")
        expect(runs).toEqual({ hourly: 3, daily: 1 })
      },
      manual,
    )
  })

  it.effect("that a defect ends writes one FATAL line naming the step, and frees the lock", () => {
    const lines: Array<string> = []
    let broken = true
    return logged(
      lines,
      scenario(
        HandleExpired.layer(() => (broken ? Effect.die("A bug.") : Effect.void)),
        function* () {
          expect(yield* Effect.flip(TestEngine.tick())).toMatchObject({ _tag: "PassFailed", step: "handleExpired" })
          broken = false
          yield* TestEngine.tick()
          expect(lines).toEqual([
            'Fatal The pass ended in the step "handleExpired": A bug.',
            "Info Pass: 0 processed, 0 succeeded, 0 retried, 0 failed, 0 skipped in 0.0 s. It stopped because nothing more was due.",
          ])
        },
        manual,
      ),
    )
  })

  it.effect("frees the lock when it is interrupted, and loses it after ten minutes whatever happens", () =>
    scenario(
      Step.make("stuck", { every: "day", timeout: "1 hour" }, Effect.never),
      function* () {
        const sql = yield* SqlClient
        const passes = Effect.gen(function* () {
          const stuck = yield* Effect.forkChild(Engine.tick())
          const locked = yield* Effect.forEach([599, 1], (seconds) =>
            Effect.map(tickAfter(seconds), (pass) => pass.locked),
          )
          yield* Fiber.interrupt(stuck)
          return locked
        })
        expect(yield* TestEngine.run(passes)).toEqual([true, false])
        yield* TestEngine.advance("1 day")
        expect(yield* TestEngine.run(Effect.timeoutOption(Engine.tick(), "1 minute"))).toEqual(Option.none())
        expect(yield* sql`select locked_by from cronqueue.pass`).toEqual([{ locked_by: null }])
      },
      manual,
    ),
  )

  it.effect("uses the lock and the budget that the app's Layers give it", () => {
    const lock: Array<string> = []
    const mine = Effect.acquireRelease(
      Effect.sync(() => lock.push("taken") === 1),
      () => Effect.sync(() => lock.push("freed")),
    )
    return scenario(
      Layer.mergeAll(sleeps, PassLock.layer(mine), Budget.layer({ limit: Effect.timeoutOption("15 seconds") })),
      function* () {
        yield* jobs(5, 10)
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 2, stoppedBy: "budget" })
        expect(yield* TestEngine.tick()).toMatchObject({ locked: true })
        expect(lock).toEqual(["taken", "freed", "taken", "freed"])
        expect((yield* Effect.flip(TestEngine.tick({ budget: "56 seconds" }))).message).toMatch(/from 5 to 55 seconds/)
      },
      { ...manual, concurrency: 1 },
    )
  })

  it.effect("waits for a rate, and gives a batch at most half of its jobs while others wait", () => {
    const Paced = Job.make("paced", { rate: { limit: 1, per: "1 second" } })
    return scenario(
      Layer.merge(
        sleeps,
        Paced.toLayer(() => Effect.void),
      ),
      function* () {
        yield* Paced.enqueueMany(Array.from({ length: 4 }, () => ({ payload: {} })))
        expect(yield* TestEngine.tick()).toMatchObject({ processed: 4, durationMs: 3000 })
        const batch = yield* Batches.create({
          name: "quick",
          items: Array.from({ length: 100 }, () => Work.request(0)),
        })
        yield* jobs(100, 1)
        yield* TestEngine.tick({ maxJobs: 60 })
        expect((yield* Batches.get(batch.id)).completed).toBe(30)
      },
      { ...manual, concurrency: 8 },
    )
  })

  it.effect.skipIf(!hasPostgres)(
    "and the next one rescue a killed pass's job, and its lock lapses with its lease",
    () =>
      scenarioOn(postgres)(
        sleeps,
        function* () {
          const sql = yield* SqlClient
          yield* jobs(1, 0)
          // What kill -9 leaves behind.
          yield* sql`with dead as (insert into cronqueue.worker (name, mode, concurrency, types) values ('dead', 'pass', 1, '{work}') returning id),
          lock as (update cronqueue.pass set locked_by = (table dead), locked_at = cronqueue.now())
          update cronqueue.job set state = 'running', worker_id = (table dead), run = 1, attempts = 1, started_at = cronqueue.now()`
          expect(yield* TestEngine.tick()).toMatchObject({ locked: true })
          for (let pass = 0; pass < 2; pass++) yield* Effect.andThen(TestEngine.advance("1 minute"), TestEngine.tick())
          expect((yield* TestEngine.runs()).map((run) => [secondsAt(run.finishedAt), run.outcome])).toEqual([
            [120, "lost"],
            [120, "succeeded"],
          ])
        },
        { ...manual, polls: true },
      ),
  )
})
