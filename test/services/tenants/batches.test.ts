import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Stream } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Engine, Entitlements, Job, JobError, Notifications, Outbox } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, hasPostgres, postgres } from "../../support/databases.ts"
import { describeCore, scenarioOn } from "../../support/scenario.ts"

const Item = Job.make("item", { expiry: "drop" })
const Done = Job.make("done")

const app = Item.toLayer((what, run) =>
  Effect.gen(function* () {
    yield* Effect.sleep("1 second")
    if (what === "fail") return yield* new JobError({ class: "permanent", message: "No." })
    if (what === "spawn") run.followUp(Item.request(5))
    if (typeof what === "number") run.report({ found: what })
  }),
)

const items = (...payloads: ReadonlyArray<unknown>) => payloads.map((payload) => Item.request(payload))

describeCore("a batch", (database) => {
  const scenario = scenarioOn(database)

  it.effect("counts its items and the jobs that they add, then sends one summary, one e-mail and its follow-up", () =>
    scenario(app, function* () {
      const { id } = yield* Batches.create({
        name: "Import",
        tenant: "acme",
        notify: "anna@example.com",
        followUp: Done.request("report"),
        items: items(2, "fail", "spawn"),
      })
      yield* TestEngine.advance("1 second")
      expect(yield* Batches.get(id)).toMatchObject({ state: "running", total: 4, completed: 2, failed: 1, found: 2 })
      yield* TestEngine.advance("1 second")
      expect(yield* Batches.get(id)).toMatchObject({ state: "failed", total: 4, completed: 3, failed: 1, found: 7 })
      const text = "3 of 4 completed, 1 failed, 0 skipped. Found: 7."
      expect(yield* Notifications.list()).toMatchObject([
        { kind: "batch.finished", tenant: "acme", message: { en: text } },
      ])
      expect(yield* Outbox.list()).toMatchObject([{ to: ["anna@example.com"], text }])
      expect(yield* TestEngine.enqueued(Done)).toMatchObject([{ payload: "report", batchId: null }])
    }),
  )

  it.effect("finishes when it is empty, waits while it is open, and takes no items once it has finished", () =>
    scenario(app, function* () {
      expect(yield* Batches.create({ name: "Empty" })).toMatchObject({ state: "succeeded", total: 0 })
      const { id } = yield* Batches.create({ name: "Open", open: true })
      yield* Item.enqueue(1, { batch: id })
      yield* TestEngine.advance("1 minute")
      expect(yield* Batches.get(id)).toMatchObject({ state: "open", completed: 1 })
      expect(yield* Batches.close(id)).toMatchObject({ state: "succeeded" })
      expect(yield* Effect.flip(Item.enqueue(1, { batch: id }))).toMatchObject({ _tag: "InvalidJob" })
      expect(yield* Notifications.list()).toHaveLength(2)
    }),
  )

  it.effect("is not created at all when one item is bad, and is cancelled when its Stream fails", () =>
    scenario(Layer.empty, function* () {
      yield* Effect.flip(Batches.create({ name: "Bad", items: items(1, 1n) }))
      expect(yield* Batches.list()).toEqual([])
      const many = Stream.map(Stream.range(1, 2500), (n) => Item.request(n))
      expect(yield* Batches.fromStream({ name: "Whole" }, many)).toMatchObject({ state: "running", total: 2500 })
      yield* Effect.flip(Batches.fromStream({ name: "Cut" }, Stream.concat(many, Stream.fail("The file ended."))))
      const [cut] = yield* Batches.list()
      expect(cut).toMatchObject({ name: "Cut", state: "cancelled", skipped: cut?.total })
    }),
  )

  it.effect("can be cancelled, which stops its running items and leaves out its follow-up", () =>
    scenario(
      app,
      function* () {
        const { id } = yield* Batches.create({
          name: "Import",
          followUp: Done.request({}),
          items: items(1, 1, 1, 1, 1),
        })
        yield* TestEngine.advance("1500 millis")
        yield* Batches.cancel(id)
        yield* TestEngine.settle
        expect(yield* Batches.get(id)).toMatchObject({ state: "cancelled", completed: 2, skipped: 3 })
        expect(yield* TestEngine.enqueued(Done)).toEqual([])
      },
      { concurrency: 2 },
    ),
  )

  it.effect("can be cancelled after an item was deleted by hand", () =>
    scenario(Layer.empty, function* () {
      const { id } = yield* Batches.create({ name: "Import", items: items(1, 2) })
      yield* SqlClient.use((sql) => sql`delete from cronqueue.job where payload = '1'`)
      expect(yield* Batches.cancel(id)).toMatchObject({ state: "cancelled", skipped: 2 })
    }),
  )

  it.effect("reopens to retry its failed items", () => {
    let mended = false
    return scenario(
      Item.toLayer((what) =>
        what === "fail" && !mended ? Effect.fail(new JobError({ class: "permanent", message: "No." })) : Effect.void,
      ),
      function* () {
        const { id } = yield* Batches.create({ name: "Import", items: items("fine", "fail", "fail") })
        yield* TestEngine.settle
        mended = true
        yield* Batches.retry(id)
        yield* TestEngine.settle
        expect(yield* Batches.get(id)).toMatchObject({ state: "succeeded", total: 3, completed: 3, failed: 0 })
        expect(yield* TestEngine.runs()).toHaveLength(5)
      },
    )
  })

  it.effect("runs a ten-day-old item, although a lone job of its type expires", () =>
    scenario(app, function* () {
      yield* TestEngine.stop
      yield* Batches.create({ name: "Old", items: items(0) })
      yield* Item.enqueue(0)
      yield* TestEngine.outage("10 days")
      yield* TestEngine.advance("1 minute")
      expect((yield* TestEngine.enqueued()).map((job) => job.state)).toEqual(["succeeded", "expired"])
    }),
  )

  it.effect("hands its feature key to its items", () =>
    scenario(app, function* () {
      yield* Entitlements.grant("1", "import")
      const made = yield* Effect.forEach(["1", "2"], (user) =>
        Batches.create({ name: "Import", user, feature: "import", items: items(0) }),
      )
      yield* TestEngine.advance("1 minute")
      expect(yield* Effect.forEach(made, ({ id }) => Batches.get(id))).toMatchObject([
        { completed: 1 },
        { completed: 0, skipped: 1 },
      ])
      expect(yield* Notifications.list({ user: "1" })).toMatchObject([{ kind: "batch.finished" }])
    }),
  )
})

it.effect("200 batches whose last items end together on two instances each finish exactly once", () =>
  scenarioOn(anyDatabase)(
    app,
    function* () {
      yield* TestEngine.stop
      for (let n = 0; n < 200; n++) yield* Batches.create({ name: `b${n}`, open: true, followUp: Done.request(n) })
      // One item of each batch for each instance.
      yield* Item.enqueueMany(
        [0, 1].flatMap(() => Array.from({ length: 200 }, (_, n) => ({ payload: 1, batch: n + 1 }))),
      )
      for (let n = 0; n < 200; n++) yield* Batches.close(n + 1)
      yield* TestEngine.start
      yield* TestEngine.advance("1 second")
      const all = Array.from({ length: 200 }, (_, n) => n)
      expect(yield* Batches.list({ limit: 500 })).toMatchObject(
        all.map(() => ({ state: "succeeded", total: 2, completed: 2, found: 2 })),
      )
      expect((yield* TestEngine.enqueued(Done)).map((job) => Number(job.payload)).toSorted((a, b) => a - b)).toEqual(
        all,
      )
      expect(yield* Notifications.list({ limit: 500 })).toHaveLength(200)
    },
    { instances: 2, concurrency: 200 },
  ),
)

it.live.skipIf(!hasPostgres)("a cancel takes along the items that were being added at that moment", () =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const { id } = yield* Batches.create({ name: "Import", open: true })
    const added = yield* Deferred.make<void>()
    const cancelling = yield* Effect.forkChild(Effect.andThen(Deferred.await(added), Batches.cancel(id)))
    const blocked = sql`select 1 from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`
    yield* Item.enqueue(1, { batch: id }).pipe(
      Effect.andThen(Deferred.succeed(added, undefined)),
      Effect.andThen(Effect.repeat(blocked, { until: (rows) => rows.length > 0 })),
      sql.withTransaction,
    )
    expect(yield* Fiber.join(cancelling)).toMatchObject({ state: "cancelled", total: 1, skipped: 1 })
  }).pipe(Effect.provide(Layer.provideMerge(Engine.client, postgres))),
)
