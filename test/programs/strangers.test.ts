import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Latch, Layer, Schedule, Stream } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Engine, Job, Jobs, Migrations, Switches } from "../../src/index.ts"
import { withDeadline } from "../../src/services/database/deadline.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { anyDatabase, hasPostgres, postgres } from "../support/databases.ts"
import { scenarioOn, times, until } from "../support/scenario.ts"

// What others do, or fail to do, delays only themselves. Most of these need real connections and so real time.

const Work = Job.make("work")
const Gated = Job.make("gated")
const Done = Job.make("done")
const OneByOne = Job.make("one_by_one", { concurrency: { perTenant: 1 } })

const succeeded = (count: number) =>
  until(Effect.map(TestEngine.runs(), (runs) => runs.filter(({ outcome }) => outcome === "succeeded").length === count))

/** Does `work` in a transaction that stays open, and gives the two ways to end it. */
const leaveOpen = Effect.fnUntraced(function* <E, R>(work: Effect.Effect<unknown, E, R>) {
  const sql = yield* SqlClient
  const [isOpen, mayCommit] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const fiber = yield* Effect.forkChild(sql.withTransaction(Effect.all([work, isOpen.open, mayCommit.await])))
  yield* isOpen.await
  return { commit: Effect.andThen(mayCommit.open, Fiber.join(fiber)), rollBack: Fiber.interrupt(fiber) }
})

describe.skipIf(!hasPostgres)("an application's open transaction", () => {
  const withEngine = <E>(
    body: (gate: Latch.Latch) => Effect.Effect<unknown, E, SqlClient | Effect.Services<typeof Engine.now>>,
  ) => {
    const gate = Latch.makeUnsafe()
    const app = Layer.mergeAll(
      Work.toLayer(async () => {}),
      Gated.toLayer(() => gate.await),
      OneByOne.toLayer(() => gate.await),
    )
    return Effect.provide(body(gate), Layer.provideMerge(Engine.layer(app), postgres))
  }
  const running = (count: number) =>
    until(Effect.map(Jobs.list({ state: "running" }), ({ items }) => items.length === count))
  const unrelated = Work.enqueueMany(times(200, (payload) => ({ payload })))

  it.live("that keeps a new build from installing its functions does not keep jobs from running", () =>
    withEngine(() =>
      Effect.gen(function* () {
        const sql = yield* SqlClient
        const transaction = yield* leaveOpen(Batches.create({ name: "Import", open: true }))
        const { version, sql: text } = Migrations.engine.functions!
        const edited = { ...Migrations.engine, functions: { version, sql: `${text}\n-- An edit.` } }
        const installing = yield* Effect.forkChild(Migrations.run(edited))
        const isWaiting = sql`select 1 from pg_stat_activity
          where datname = current_database() and wait_event_type in ('Lock', 'Timeout')`
        yield* until(Effect.map(isWaiting, (rows) => rows.length > 0))
        yield* Effect.all([unrelated, succeeded(200)])
        expect(installing.pollUnsafe()).toBeUndefined()
        yield* Effect.andThen(transaction.commit, Fiber.join(installing))
      }),
    ),
  )

  it.live("that has locked one of a few waiting jobs delays only that one, and only until it ends", () =>
    withEngine(() =>
      Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* Effect.all([Work.enqueue("first"), succeeded(1), Switches.set("master", false)])
        const { id } = yield* Work.enqueue("locked", { tenant: "a" })
        yield* Work.enqueue("free", { tenant: "b" })
        const transaction = yield* leaveOpen(sql`select 1 from cronqueue.job where id = ${id} for update`)
        yield* Effect.all([Switches.set("master", true), succeeded(2)])
        expect((yield* Jobs.get(id)).state).toBe("ready")
        yield* Effect.andThen(transaction.rollBack, succeeded(3))
      }),
    ),
  )

  it.live("whose job lands below where a busy worker's claims start still has it run", () =>
    withEngine(() =>
      Effect.gen(function* () {
        const sql = yield* SqlClient
        const transaction = yield* leaveOpen(Work.enqueue("late", { at: new Date(Date.now() - 60_000) }))
        const isEmpty = Effect.map(
          sql`select 1 from cronqueue.job order by id desc limit 1`,
          (rows) => rows.length === 0,
        )
        yield* Work.enqueueMany(times(25_000, (payload) => ({ payload, tenant: `t${payload % 10}` })))
        yield* until(isEmpty)
        // Without other work, the worker would soon let its floors go.
        yield* Effect.forkChild(Effect.repeat(Work.enqueue("trickle"), Schedule.spaced("20 millis")))
        yield* transaction.commit
        yield* until(Effect.map(Jobs.get(1), ({ state }) => state === "succeeded"))
        expect(yield* Jobs.get(1)).toMatchObject({ payload: "late" })
      }),
    ),
  )

  it.live.each([
    ["commit", 3],
    ["rollBack", 2],
  ] as const)("that adds to a batch holds up only the batch's end, which comes after its %s", ([end, total]) =>
    withEngine((gate) =>
      Effect.gen(function* () {
        const items = times(2, () => Gated.request({}))
        const { id } = yield* Batches.create({ name: "Import", items, followUp: Done.request({}) })
        yield* running(2)
        const transaction = yield* leaveOpen(Work.enqueue({}, { batch: id }))
        yield* Effect.all([gate.open, unrelated, succeeded(202)])
        expect(yield* Batches.get(id)).toMatchObject({ state: "running", completed: 2 })

        yield* transaction[end]
        yield* until(Effect.map(Batches.get(id), ({ state }) => state === "succeeded"))
        expect(yield* Batches.get(id)).toMatchObject({ total, completed: total })
        expect(yield* TestEngine.enqueued(Done)).toHaveLength(1)
      }),
    ),
  )

  const openBatch = (name: string) => Effect.map(Batches.create({ name, open: true }), ({ id }) => id)
  const addTo = (batches: ReadonlyArray<number>) => Work.enqueueMany(batches.map((batch) => ({ payload: {}, batch })))
  const batchEnds = (id: number) => until(Effect.map(Batches.get(id), ({ state }) => state === "succeeded"))

  it.live("that adds to hundreds of batches holds up the end of no other", () =>
    withEngine(() =>
      Effect.gen(function* () {
        const many = yield* Effect.forEach(times(220, String), openBatch)
        const other = yield* openBatch("Other")
        const [long, short] = [yield* leaveOpen(addTo(many)), yield* leaveOpen(addTo([other]))]
        yield* SqlClient.use((sql) => sql.withTransaction(Effect.forEach([...many, other], Batches.close)))
        yield* Effect.andThen(short.rollBack, batchEnds(other))
        expect(yield* Batches.list({ state: "running", limit: 500 })).toHaveLength(many.length)
        yield* long.rollBack
      }),
    ),
  )

  it.live("that delayed two batches lets one end although the other cannot, and status says why", () =>
    withEngine(() =>
      Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* sql`alter table cronqueue.batch add constraint audited check (name <> 'Stuck' or finished_at is null)`
        const [stuck, other] = [yield* openBatch("Stuck"), yield* openBatch("Other")]
        const { rollBack } = yield* leaveOpen(addTo([stuck, other]))
        yield* Effect.forEach([stuck, other], Batches.close)
        yield* Effect.andThen(rollBack, batchEnds(other))
        yield* until(
          Effect.map(Engine.status, ({ problems }) => problems.some(({ message }) => /audited/.test(message))),
        )
      }),
    ),
  )

  it.live.each([
    ["oldest", 0],
    ["most urgent", 1],
  ] as const)("that has locked a tenant's %s held job holds up none of its others", ([, priority]) =>
    withEngine((gate) =>
      Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* Effect.andThen(OneByOne.enqueue("first"), running(1))
        yield* OneByOne.enqueueMany([{ payload: "old", key: "k", priority }, { payload: "a" }, { payload: "b" }])
        yield* until(Effect.map(sql`select 1 from cronqueue.job where hold is not null`, (held) => held.length === 3))
        const { commit } = yield* leaveOpen(OneByOne.enqueue("new", { key: "k", replace: true }))
        yield* Effect.all([gate.open, succeeded(3), commit, succeeded(4)])
        expect((yield* TestEngine.runs()).map(({ payload }) => payload)).toEqual(["first", "a", "b", "new"])
      }),
    ),
  )

  it.live("that has locked a running job holds up only that job's outcome", () =>
    withEngine((gate) =>
      Effect.gen(function* () {
        yield* Gated.enqueueMany(["a", "b", "c"].map((key) => ({ payload: "old", key })))
        yield* running(3)
        const { commit } = yield* leaveOpen(Gated.enqueue("new", { key: "b", replace: true }))
        yield* Effect.all([gate.open, unrelated, succeeded(202)])
        yield* Effect.andThen(commit, succeeded(204))
        expect((yield* TestEngine.runs(Gated)).map(({ payload }) => payload)).toEqual(["old", "old", "old", "new"])
      }),
    ),
  )

  it.live("that has locked the oldest jobs of many tenants holds up no other tenant", () =>
    Effect.gen(function* () {
      const locked = yield* Work.enqueueMany(times(100, (n) => ({ payload: n, tenant: `z${n}` })))
      yield* Work.enqueue("free", { tenant: "a" })
      const { commit } = yield* leaveOpen(Jobs.cancel(locked.map(({ id }) => id)))
      expect(yield* Engine.tick({ maxJobs: 1, types: ["work"] })).toMatchObject({ succeeded: 1 })
      yield* commit
    }).pipe(Effect.provide(Layer.provideMerge(Engine.manual(Work.toLayer(async () => {})), postgres))),
  )
})

it.live.skipIf(!hasPostgres)("a statement past its deadline fails, in a transaction too, and the next one works", () =>
  Effect.gen(function* () {
    const sql = withDeadline(yield* SqlClient, "1 second")
    const stuck = sql`select pg_sleep(600)::text`
    for (const statement of [stuck, sql.withTransaction(stuck)]) {
      expect((yield* Effect.flip(statement)).message).toMatch(/did not finish a statement within 1 s/)
    }
    const sleepers = sql`select 1 from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`
    yield* Effect.repeat(sleepers, { until: (rows) => rows.length === 0, schedule: Schedule.spaced("20 millis") })
  }).pipe(Effect.provide(postgres)),
)

it.live.skipIf(!hasPostgres)("pruning that takes long does not delay a rescue", () =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    yield* sql`create function dawdle() returns trigger language plpgsql as $$ begin perform pg_sleep(600); return null; end $$`
    yield* sql`create trigger dawdle before delete on cronqueue.audit execute function dawdle()`
    yield* sql`insert into cronqueue.audit (created_at, actor, action, target) values ('2000-01-01', 'ann', 'job.retry', 'job 1')`
    const pruners = sql`select query_start from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`
    yield* Effect.gen(function* () {
      yield* until(Effect.map(pruners, (rows) => rows.length === 1))
      const pruning = yield* pruners
      yield* Work.enqueue({}, { delay: "1 hour" })
      yield* sql`
        with dead as (
          insert into cronqueue.worker (name, mode, concurrency, types, seen_at, suspect_at)
          values ('dead', 'serve', 1, '{work}', '2000-01-01', '2000-01-01') returning id)
        update cronqueue.job set state = 'running', worker_id = dead.id, run = 1, started_at = now() from dead`
      yield* until(Effect.map(TestEngine.runs(), (runs) => runs.some(({ outcome }) => outcome === "lost")))
      expect(yield* pruners).toEqual(pruning)
    }).pipe(
      Effect.provide(
        Engine.layer(
          Work.toLayer(() => Effect.void),
          { lease: "4 seconds" },
        ),
      ),
    )
  }).pipe(Effect.provide(postgres)),
)

it.effect("a reader of events that has stalled makes no other reader miss any", () =>
  scenarioOn(anyDatabase)(
    Work.toLayer(async () => {}),
    function* () {
      let seen = 0
      yield* Effect.forkChild(Stream.runForEach(Engine.events, () => Effect.never))
      yield* Effect.forkChild(
        Stream.runForEach(Engine.events, ({ _tag }) => Effect.sync(() => (seen += Number(_tag === "RunEnded")))),
      )
      yield* TestEngine.settle
      // Each job makes two events, which is more than a reader may fall behind.
      yield* Work.enqueueMany(times(6000, (payload) => ({ payload })))
      yield* TestEngine.settle
      expect(seen).toBe(6000)
    },
    { concurrency: 500 },
  ),
)
