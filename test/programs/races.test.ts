import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Latch, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Engine, Job, Jobs, Notifications } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { anyDatabase, hasPostgres, postgres } from "../support/databases.ts"
import { scenarioOn, until } from "../support/scenario.ts"

const Work = Job.make("work", { errors: { SqlError: "transient", InvalidJob: "permanent" } })
const scenario = scenarioOn(anyDatabase)
const outcomes = Effect.map(TestEngine.runs(), (runs) => runs.map((run) => run.outcome))

/** What a cancel leaves behind until the job's worker has heard of it. */
const unheardCancel = SqlClient.use((sql) => sql`update cronqueue.job set cancel_requested = true`)

describe("a cancel", () => {
  const app = Work.toLayer((payload) => (payload === "old" ? Effect.never : Effect.succeed(payload)))

  it.effect("stops only the run that it was meant for, so a replacement starts at once", () =>
    scenario(app, function* () {
      const { id } = yield* Work.enqueue("old", { key: "k" })
      yield* TestEngine.settle
      const sql = yield* SqlClient
      yield* sql.withTransaction(Effect.andThen(Jobs.cancel([id]), Work.enqueue("new", { key: "k", replace: true })))
      expect(yield* TestEngine.run(Work.await(id))).toBe("new")
      expect(yield* sql`select run, outcome from cronqueue.history order by run`).toEqual([
        { run: 1, outcome: "cancelled" },
        { run: 2, outcome: "succeeded" },
      ])
    }),
  )

  it.effect.each([
    ["crash", TestEngine.crash()],
    ["shutdown", TestEngine.outage("1 minute")],
  ] as const)("spares a replacement that came after it, through a %s", ([, restart]) =>
    scenario(app, function* () {
      yield* Work.enqueue("old", { key: "k" })
      yield* TestEngine.settle
      yield* unheardCancel
      yield* Work.enqueue("new", { key: "k", replace: true })
      yield* restart
      expect((yield* TestEngine.runs()).at(-1)).toMatchObject({ outcome: "succeeded", result: "new" })
    }),
  )

  it.effect("of a batch also stops the jobs that an item adds before it hears of it", () =>
    scenario(
      Work.toLayer((page, run) =>
        Effect.gen(function* () {
          if (Number(page) < 5) run.followUp(Work.request(Number(page) + 1))
          yield* Effect.sleep("1 second")
        }),
      ),
      function* () {
        const { id } = yield* Batches.create({ name: "Crawl", items: [Work.request(1)] })
        yield* TestEngine.settle
        yield* SqlClient.use((sql) => sql`update cronqueue.batch set state = 'cancelling'`)
        yield* TestEngine.advance("1 minute")
        expect(yield* Batches.get(id)).toMatchObject({ state: "cancelled", total: 2, completed: 1, skipped: 1 })
      },
    ),
  )
})

it.effect("a job enqueued from SQL with notify => 'false' succeeds in silence", () =>
  scenario(
    Work.toLayer(() => Effect.void),
    function* () {
      yield* SqlClient.use((sql) => sql`select cronqueue.enqueue('work', notify => 'false')::text`)
      yield* TestEngine.settle
      expect(yield* outcomes).toEqual(["succeeded"])
      expect(yield* Notifications.list()).toEqual([])
    },
  ),
)

describe.skipIf(!hasPostgres)("transactions that meet", () => {
  // Unlike pg_stat_activity, pg_locks does not stand still inside a transaction.
  const someoneWaits = SqlClient.use((sql) =>
    until(
      Effect.map(
        sql`select 1 from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`,
        (rows) => rows.length > 0,
      ),
    ),
  )

  it.live("a retry that waited for another goes on from the job's latest run", () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient
      const { id } = yield* Work.enqueue({})
      yield* Jobs.cancel([id])
      const firstIsIn = Latch.makeUnsafe()
      const second = yield* Effect.forkChild(Effect.andThen(firstIsIn.await, Jobs.retry([id])))
      yield* sql.withTransaction(Effect.all([Jobs.retry([id]), firstIsIn.open, someoneWaits, Jobs.cancel([id])]))
      yield* Fiber.join(second)
      yield* Effect.timeout(Engine.tick(), "5 seconds")
      expect(yield* sql`select run, outcome from cronqueue.history order by run`).toEqual([
        { run: 1, outcome: "cancelled" },
        { run: 2, outcome: "cancelled" },
        { run: 3, outcome: "succeeded" },
      ])
    }).pipe(Effect.provide(Layer.provideMerge(Engine.manual(Work.toLayer(() => Effect.void)), postgres))),
  )

  it.live("a batch item that enqueues inside its commit does not deadlock with another item's outcome", () => {
    const itemIsAdded = Latch.makeUnsafe()
    const otherIsStored = SqlClient.use((sql) =>
      until(Effect.map(sql`select 1 from cronqueue.history`, (rows) => rows.length > 0)),
    )
    const app = Work.toLayer((payload, run) =>
      payload === "parent"
        ? run.commit(Effect.asVoid(Effect.all([Work.enqueue("child"), itemIsAdded.open, otherIsStored])))
        : itemIsAdded.await,
    )
    return Effect.gen(function* () {
      const sql = yield* SqlClient
      yield* Batches.create({ name: "Import", items: [Work.request("parent"), Work.request("other")] })
      yield* Engine.tick()
      expect(yield* outcomes).toEqual(["succeeded", "succeeded", "succeeded"])
      expect(yield* sql`select sum(succeeded)::int as runs from cronqueue.minute_total`).toEqual([{ runs: 3 }])
    }).pipe(Effect.provide(Layer.provideMerge(Engine.manual(app), postgres)))
  })
})
