import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Engine, Hook, Job, JobError, Jobs, Notifications, Schedules } from "../../../src/index.ts"
import { storeLiveStates } from "../../../src/services/queue/lease/running.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { describeCore, scenarioOn, secondsAt, times } from "../../support/scenario.ts"

const Work = Job.make("work")
const Done = Job.make("done")
const refusal = new JobError({ class: "permanent", message: "No." })
const states = Effect.map(TestEngine.enqueued(Work), (jobs) => jobs.map(({ state }) => state))

const raiseOn = (table: string, event: string, condition: string) =>
  SqlClient.use((sql) =>
    Effect.andThen(
      sql`create or replace function public.refuse() returns trigger language plpgsql as $$ begin raise 'The auditor says no'; end $$`,
      sql.unsafe(
        `create trigger refuse before ${event} on cronqueue.${table} for each row when (${condition}) execute function public.refuse()`,
      ),
    ),
  )
const stopRaising = SqlClient.use((sql) => sql`drop function public.refuse() cascade`)

describeCore("an outcome that cannot be stored", (database) => {
  const scenario = scenarioOn(database)

  it.effect("is set aside alone, with its cause, and is stored once the cause is gone", () => {
    let starts = 0
    return scenario(
      Work.toLayer(async (payload) => (starts++, payload)),
      function* () {
        yield* raiseOn("history", "insert", "new.payload = '3'")
        const jobs = yield* Work.enqueueMany(times(8, (payload) => ({ payload })))
        yield* TestEngine.advance("2 minutes")
        expect(yield* states).toEqual(times(8, (n) => (n === 3 ? "ready" : "succeeded")))
        const reason = { code: "set_aside", message: expect.stringContaining("The auditor says no") }
        expect((yield* Jobs.why(jobs[3]!.id)).reasons).toMatchObject([reason])
        expect(yield* Engine.status).toMatchObject({ ok: false, problems: [reason] })

        yield* stopRaising
        yield* TestEngine.advance("1 second")
        expect(yield* Jobs.get(jobs[3]!.id)).toMatchObject({ state: "succeeded", result: 3 })
        expect(starts).toBe(8)
      },
    )
  })

  it.effect("does not keep a dead worker's other jobs from being rescued", () =>
    scenario(
      Work.toLayer(() => Effect.sleep("5 seconds")),
      function* () {
        const [first] = yield* Work.enqueueMany(times(3, (payload) => ({ payload })))
        yield* TestEngine.settle
        yield* raiseOn("history", "insert", `new.id = ${first!.id}`)
        yield* TestEngine.crash()
        yield* TestEngine.advance("1 minute")
        expect(yield* states).toEqual(["ready", "succeeded", "succeeded"])
        yield* stopRaising
        yield* TestEngine.advance("10 seconds")
        expect(yield* states).toEqual(["succeeded", "succeeded", "succeeded"])
      },
    ),
  )
})

it.effect("a schedule whose zone this Node lacks keeps no outcome from being stored, and is a problem", () =>
  scenarioOn(anyDatabase)(
    Work.toLayer(() => Effect.sleep("10 seconds")),
    function* () {
      yield* Schedules.set(Work, { key: "minutely", cron: "* * * * *", payload: {} })
      yield* TestEngine.advance("65 seconds")
      expect(yield* states).toEqual(["running"])
      yield* SqlClient.use((sql) => sql`update cronqueue.schedule set timing = timing || '{"zone": "Mars/Olympus"}'`)
      yield* Work.enqueue({})
      yield* TestEngine.advance("2 minutes")
      expect(yield* states).toEqual(["succeeded", "succeeded"])
      expect((yield* Engine.status).problems).toMatchObject([
        { code: "schedule_error", message: expect.stringContaining("Mars/Olympus") },
      ])
    },
  ),
)

describeOnBoth("a worker", (database) => {
  const scenario = scenarioOn(database)

  it.effect("whose report of progress arrives after the run was set aside leaves its outcome as it is", () =>
    scenario(
      Work.toLayer(() => Effect.fail(refusal)),
      function* () {
        yield* raiseOn("history", "insert", "true")
        const { id } = yield* Work.enqueue({})
        yield* TestEngine.settle
        yield* storeLiveStates([{ job: { id, run: 1 }, progress: { done: 1 }, logs: undefined }])
        yield* stopRaising
        yield* TestEngine.advance("1 second")
        expect(yield* states).toEqual(["failed"])
      },
    ),
  )

  it.effect("that can store nothing gives up its lease, and its jobs are rescued", () =>
    scenario(
      Work.toLayer(() => Effect.void),
      function* () {
        const workers = Effect.map(Engine.status, (status) => status.workers.map(({ id }) => id))
        const [first] = yield* workers
        yield* raiseOn("job", "update or delete", `old.worker_id = ${first}`)
        yield* Work.enqueue({})
        yield* TestEngine.advance("25 seconds")
        expect(yield* workers).toEqual([first])
        yield* TestEngine.advance("15 seconds")
        expect(yield* workers).toEqual([first! + 1])
        yield* stopRaising
        yield* TestEngine.advance("1 minute")
        expect(yield* states).toEqual(["succeeded"])
      },
      { polls: true },
    ),
  )

  it.effect("that dies six times during a job with healthy runs between does not make it a killer", () =>
    scenario(
      Work.toLayer((_, run) => Effect.andThen(Effect.sleep("10 seconds"), run.snooze("1 week"))),
      function* () {
        yield* Work.enqueue({})
        for (let week = 0; week < 7; week++) {
          yield* TestEngine.advance("5 seconds")
          yield* TestEngine.crash()
          yield* TestEngine.advance("10 seconds")
          yield* TestEngine.advance("1 week")
        }
        const outcomes = (yield* TestEngine.runs()).map(({ outcome }) => outcome)
        expect(outcomes).toEqual(times(7, () => ["lost", "snoozed"]).flat())
      },
    ),
  )
})

describeCore("a replacement", (database) => {
  const scenario = scenarioOn(database)
  const starts = Effect.map(TestEngine.runs(), (runs) => runs.map((run) => secondsAt(run.startedAt)))
  const throttled = (errorClass: "transient" | "permanent") =>
    Work.toLayer((payload) =>
      payload === 0
        ? Effect.andThen(
            Effect.sleep("1 second"),
            Effect.fail(new JobError({ class: errorClass, message: "429", retryAfter: "2 minutes" })),
          )
        : Effect.succeed(payload),
    )

  it.effect.each([
    ["after the failure", "transient", 2000],
    ["during the run that fails", "transient", 500],
    ["during the run that fails for good", "permanent", 500],
  ] as const)("that comes %s keeps the wait that the error asked for", ([, errorClass, afterMs]) =>
    scenario(throttled(errorClass), function* () {
      const { id } = yield* Work.enqueue(0, { key: "k" })
      yield* TestEngine.advance(afterMs)
      for (let n = 1; n <= 6; n++) {
        yield* Work.enqueue(n, { key: "k", replace: true })
        yield* TestEngine.settle
      }
      expect(yield* TestEngine.run(Work.await(id))).toBe(6)
      expect(yield* starts).toEqual([0, 121])
    }),
  )

  it.effect("that comes during a run loses nothing of what that run found", () =>
    scenario(
      Work.toLayer((found, run) => Effect.map(Effect.sleep("1 second"), () => run.report({ found: Number(found) }))),
      function* () {
        const batch = yield* Batches.create({ name: "Import", items: [Work.request(3, { key: "item" })] })
        yield* Work.enqueue(3, { key: "alone" })
        yield* TestEngine.advance("500 millis")
        for (const key of ["item", "alone"]) yield* Work.enqueue(0, { key, replace: true })
        yield* TestEngine.advance("3 seconds")
        expect(yield* Batches.get(batch.id)).toMatchObject({ state: "succeeded", total: 1, completed: 1, found: 3 })
        const titles = (yield* Notifications.list()).map(({ title }) => title["en"])
        expect(titles).toEqual(["Import is done", "work found 3"])
      },
    ),
  )

  it.effect("of a large payload leaves each run with its own", () => {
    const [first, second] = ["a".repeat(5000), "b".repeat(5000)]
    return scenario(
      Work.toLayer((payload) => Effect.as(Effect.sleep("1 second"), String(payload).slice(0, 1))),
      function* () {
        const { id } = yield* Work.enqueue(first, { key: "k" })
        yield* TestEngine.advance("500 millis")
        yield* Work.enqueue(second, { key: "k", replace: true })
        yield* TestEngine.advance("3 seconds")
        expect(yield* TestEngine.runs()).toMatchObject([
          { payload: first, result: "a" },
          { payload: second, result: "b" },
        ])
        expect(yield* Jobs.get(id)).toMatchObject({ payload: second })
        expect((yield* Jobs.list({ search: "bbbb" })).items).toMatchObject([{ id }])
      },
    )
  })
})

describeCore("a cancelled batch", (database) => {
  const scenario = scenarioOn(database)
  const create = Batches.create({
    name: "Import",
    followUp: Done.request({}),
    items: times(10, (n) => Work.request(n)),
  })

  it.effect("stays cancelled when its failed items are retried", () => {
    let mended = false
    return scenario(
      Work.toLayer((n) => (n === 0 && !mended ? Effect.fail(refusal) : Effect.sleep("10 seconds"))),
      function* () {
        const { id } = yield* create
        yield* TestEngine.advance("1 second")
        yield* Batches.cancel(id)
        yield* TestEngine.advance("1 second")
        mended = true
        expect(yield* Batches.retry(id)).toMatchObject({ state: "cancelled", failed: 0 })
        yield* TestEngine.advance("15 seconds")
        expect(yield* Batches.get(id)).toMatchObject({ state: "cancelled", completed: 1, skipped: 9, cancelled: 9 })
        expect(yield* TestEngine.enqueued(Done)).toEqual([])
        expect(yield* Notifications.list()).toMatchObject([
          { message: { en: "0 of 10 completed, 1 failed, 0 skipped, 9 cancelled. Found: 0." } },
        ])
      },
    )
  })

  it.effect.each([
    ["is one whose items were cancelled one by one", 8, "cancelled", 0],
    ["is not one of which a few items were cancelled", 2, "succeeded", 1],
  ] as const)("%s", ([, cancelled, state, followUps]) =>
    scenario(
      Work.toLayer(() => Effect.sleep("1 second")),
      function* () {
        const { id } = yield* create
        for (const job of (yield* TestEngine.enqueued(Work)).slice(-cancelled)) yield* Jobs.cancel([job.id])
        yield* TestEngine.advance("15 seconds")
        expect(yield* Batches.get(id)).toMatchObject({ state, completed: 10 - cancelled, cancelled })
        expect(yield* TestEngine.enqueued(Done)).toHaveLength(followUps)
      },
      { concurrency: 1 },
    ),
  )
})

describeOnBoth("a hook", (database) => {
  const scenario = scenarioOn(database)
  const startInstanceThatBinds = Layer.mergeAll(
    Hook.bind("notification.created", "done"),
    Hook.bind("paid", "done"),
  ).pipe(Engine.manual, Layer.fresh, Layer.build, Effect.scoped)

  it.effect("fires on an instance that lacks its binding", () =>
    scenario(
      Work.toLayer(() => Effect.fail(refusal)),
      function* () {
        yield* startInstanceThatBinds
        yield* Work.enqueue({}, { tenant: "acme" })
        yield* TestEngine.settle
        yield* Notifications.send({ title: "Hello", message: "There" })
        yield* Hook.emit("paid", [{ payload: 7 }])
        expect(yield* Hook.isBound("paid")).toBe(true)
        expect(yield* TestEngine.enqueued(Done)).toMatchObject([
          { tenant: "acme", payload: { kind: "job.failed", tenant: "acme" } },
          { payload: { kind: "message", title: { en: "Hello" } } },
          { payload: 7 },
        ])
      },
    ),
  )

  it.effect("lapses when no instance has declared it for a week", () =>
    scenario(Layer.empty, function* () {
      yield* startInstanceThatBinds
      yield* TestEngine.outage("6 days")
      expect(yield* Hook.isBound("paid")).toBe(true)
      yield* TestEngine.outage("2 days")
      expect(yield* Hook.isBound("paid")).toBe(false)
    }),
  )
})
