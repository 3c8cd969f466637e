import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Latch, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Engine, Job, Jobs, Source, Switches } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth, hasPostgres, postgres } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"

const Work = Job.make("work")
const work = Work.toLayer(() => Effect.void)
const problems = Effect.map(Engine.status, (status) => status.problems)
const codes = Effect.map(problems, (found) => found.map(({ code }) => code))

/** Has the database refuse what matches, as someone's trigger might. Gives the way to take it back. */
const refuse = Effect.fnUntraced(function* (event: string, table: string, when: string) {
  const sql = yield* SqlClient
  yield* sql`create or replace function public.refuse() returns trigger language plpgsql as $$ begin raise 'Not today'; end $$`
  yield* sql.unsafe(
    `create trigger refuse before ${event} on cronqueue.${table} for each row when (${when}) execute function public.refuse()`,
  )
  return sql.unsafe(`drop trigger refuse on cronqueue.${table}`)
})

/** Does `effect` in a transaction that stays open, and gives the way to roll it back. */
const leaveOpen = Effect.fnUntraced(function* <E, R>(effect: Effect.Effect<unknown, E, R>) {
  const sql = yield* SqlClient
  const isOpen = Latch.makeUnsafe()
  const fiber = yield* Effect.forkChild(sql.withTransaction(Effect.all([effect, isOpen.open, Effect.never])))
  yield* isOpen.await
  return Fiber.interrupt(fiber)
})

describeOnBoth("work that stands still", (database) => {
  const scenario = scenarioOn(database)

  it.effect("is a problem within a minute when claims fail, with the worker's own error, until they work again", () =>
    scenario(work, function* () {
      const allow = yield* refuse("update", "job", "new.state = 'running'")
      const { id } = yield* Work.enqueue(null)
      yield* TestEngine.advance("40 seconds")
      expect(yield* codes).toEqual([])
      yield* TestEngine.advance("10 seconds")
      expect(yield* problems).toMatchObject([
        { code: "jobs_stalled", message: expect.stringMatching(/"work".*Not today/), facts: { jobId: id } },
      ])
      yield* allow
      yield* TestEngine.advance("10 seconds")
      expect(yield* codes).toEqual([])
    }),
  )

  it.effect("is no problem behind busy slots, any limit or any deliberate hold", () => {
    const slow = (name: string, options: Parameters<typeof Job.make>[1]) =>
      Job.make(name, { ...options, timeout: "1 day" }).toLayer(() => Effect.sleep("1 hour"))
    const app = Layer.mergeAll(
      work,
      slow("total", { concurrency: 1 }),
      slow("perTenant", { concurrency: { perTenant: 1 } }),
      slow("perInstance", { concurrency: { perInstance: 1 } }),
      slow("rated", { rate: { limit: 1, per: "1 day" } }),
      slow("ratedByTenant", { rate: { limit: 1, per: "1 day", by: "tenant" } }),
      slow("switched", { switch: "feature" }),
      slow("paused", {}),
      slow("plain", {}),
    )
    return scenario(
      app,
      function* () {
        yield* Switches.set("feature", false)
        yield* Switches.pause({ type: "paused" })
        yield* Switches.pause({ tenant: "away" })
        const types = ["total", "perTenant", "perInstance", "rated", "ratedByTenant", "switched", "paused"]
        yield* Jobs.enqueueMany(types.flatMap((type) => times(3, () => ({ type, tenant: "acme" }))))
        yield* Work.enqueue(null, { tenant: "away" })
        yield* TestEngine.advance("12 minutes")
        expect(yield* codes).toEqual([])

        yield* Jobs.enqueueMany(times(200, () => ({ type: "plain" })))
        yield* TestEngine.settle
        yield* Work.enqueueMany([{ payload: 1 }, { payload: 2, delay: "1 minute" }])
        yield* TestEngine.advance("12 minutes")
        expect(yield* codes).toEqual([])
      },
      { concurrency: 10 },
    )
  })
})

const scenario = scenarioOn(anyDatabase)

it.effect("held jobs that are not released when their limit has room are a problem", () => {
  const Limited = Job.make("limited", { concurrency: { perTenant: 1 } })
  return scenario(
    Limited.toLayer(() => Effect.sleep("10 seconds")),
    function* () {
      yield* Limited.enqueueMany(times(3, (payload) => ({ payload, tenant: "acme" })))
      yield* TestEngine.settle
      yield* refuse("update", "job", "old.hold is not null and new.hold is null")
      yield* TestEngine.advance("65 seconds")
      expect(yield* codes).toEqual(["jobs_stalled"])
    },
  )
})

it.effect("a handler that will not stop at its timeout is a problem", () => {
  const Deaf = Job.make("deaf", { timeout: "10 seconds" })
  return scenario(
    Deaf.toLayer(() => Effect.uninterruptible(Effect.sleep("2 minutes"))),
    function* () {
      yield* Deaf.enqueue(null)
      yield* TestEngine.advance("70 seconds")
      expect(yield* codes).toEqual(["jobs_stuck"])
      yield* TestEngine.advance("51 seconds")
      expect(yield* codes).toEqual([])
    },
    { polls: true },
  )
})

it.effect("under a crontab a backlog that passes work off is no problem, and one that they leave is", () =>
  scenario(
    work,
    function* () {
      const passes = (count: number) =>
        Effect.replicateEffect(
          Effect.andThen(TestEngine.advance("1 minute"), Effect.ignore(TestEngine.tick({ maxJobs: 1 }))),
          count,
        )
      yield* Work.enqueueMany(times(10, (payload) => ({ payload })))
      yield* passes(5)
      expect(yield* codes).toEqual([])
      yield* refuse("update", "job", "new.state = 'running'")
      yield* passes(5)
      expect(yield* codes).toEqual(["jobs_stalled"])
    },
    { manual: true },
  ),
)

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  const onPostgres = scenarioOn(postgres)

  it.effect("a job that a transaction keeps locked is a problem that names it, even while others of its type run", () =>
    onPostgres(work, function* () {
      const sql = yield* SqlClient
      const { id } = yield* Work.enqueue(null, { delay: "1 second" })
      const rollBack = yield* leaveOpen(sql`select from cronqueue.job for update`)
      yield* Work.enqueue(null, { delay: "60 seconds" })
      yield* TestEngine.advance("61 seconds")
      expect(yield* problems).toMatchObject([
        { code: "jobs_stalled", remedy: expect.stringMatching(/pg_terminate_backend\(\d+\)/), facts: { jobId: id } },
      ])
      yield* rollBack
      yield* TestEngine.advance("2 seconds")
      expect(yield* codes).toEqual([])
    }),
  )

  it.effect("an outcome that cannot be stored because of a lock is a problem", () =>
    onPostgres(
      Work.toLayer(() => Effect.sleep("5 seconds")),
      function* () {
        const sql = yield* SqlClient
        yield* Work.enqueue(null)
        yield* TestEngine.settle
        const rollBack = yield* leaveOpen(sql`select from cronqueue.job for update`)
        yield* TestEngine.advance("64 seconds")
        expect(yield* problems).toMatchObject([
          { code: "jobs_stuck", message: expect.stringMatching(/open transaction/) },
        ])
        yield* rollBack
        yield* TestEngine.advance("2 seconds")
        expect(yield* codes).toEqual([])
      },
      { polls: true },
    ),
  )

  it.effect(
    "when the last worker dies, its jobs, the due jobs and the slots are problems long before the heartbeat is",
    () =>
      onPostgres(
        Layer.merge(
          Work.toLayer(() => Effect.never),
          Source.make("often", Work, [{ key: "often", every: "10 seconds" }]),
        ),
        function* () {
          yield* Work.enqueueMany([{ payload: 1 }, { payload: 2, delay: "5 seconds" }])
          yield* TestEngine.settle
          const sql = yield* SqlClient
          // Its row comes back as a killed process would have left it.
          yield* sql`create table public.kept as table cronqueue.worker`
          yield* TestEngine.stop
          yield* sql`insert into cronqueue.worker overriding system value table public.kept`
          yield* sql`update cronqueue.job set state = 'running', started_at = cronqueue.now(), worker_id = (select id from public.kept)
          where payload = '1'`
          yield* TestEngine.advance("59 seconds")
          expect(yield* codes).toEqual(["jobs_stalled", "jobs_abandoned", "slots_overdue"])
        },
        { polls: true, shutdownGrace: "1 second" },
      ),
  )

  it.live("an old job that has only just come free is no problem", () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient
      // No wake-up is sent for this job, so the first look finds it waiting.
      yield* Work.enqueue(null, { delay: "1 day" })
      yield* Effect.sleep("200 millis")
      yield* sql`update cronqueue.switch set changed_at = now() - interval '1 hour'`
      yield* sql`update cronqueue.job set state = 'ready', run_at = now() - interval '1 hour', created_at = now() - interval '1 hour'`
      const [found] = yield* Effect.all([codes, Effect.delay(Work.enqueue(null), "300 millis")], { concurrency: 2 })
      expect(found).toEqual([])
    }).pipe(Effect.provide(Layer.provideMerge(Engine.layer(work), postgres))),
  )

  it.live("an old job that waits behind a flood of quick jobs with a higher priority is no problem", () => {
    const Flood = Job.make("flood", { priority: 10, keepSuccesses: 0 })
    const floods = Flood.toLayer((_, run) => Effect.sync(() => run.followUp(Flood.request(null))))
    return Effect.gen(function* () {
      const sql = yield* SqlClient
      // A worker can hold about 10,000 jobs and unstored outcomes. The flood has to be larger, or it would run dry.
      yield* Flood.enqueueMany(times(20_000, () => ({ payload: null })))
      yield* sql`update cronqueue.switch set changed_at = now() - interval '1 hour'`
      const { id } = yield* Work.enqueue(null, { delay: "1 day" })
      yield* sql`update cronqueue.job set state = 'ready', run_at = now() - interval '1 hour',
        created_at = now() - interval '1 hour' where id = ${id}::bigint`
      expect(yield* Effect.replicateEffect(codes, 5)).toEqual(times(5, () => []))
      expect(yield* Jobs.get(id)).toMatchObject({ state: "ready" })
    }).pipe(Effect.provide(Layer.provideMerge(Engine.layer(Layer.merge(work, floods)), postgres)))
  })

  it.live("status names a read-only database, and a locked table without waiting for it", () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient
      const whileReadOnly = Effect.andThen(sql`set local default_transaction_read_only = on`, codes)
      expect(yield* sql.withTransaction(whileReadOnly)).toContain("database_read_only")

      yield* leaveOpen(sql`lock table cronqueue.job`)
      expect(yield* Engine.status).toMatchObject({
        ok: false,
        problems: [{ code: "table_locked", facts: { table: "job" } }],
      })
    }).pipe(Effect.scoped, Effect.provide(Layer.provideMerge(Engine.manual(work), postgres))),
  )
})
