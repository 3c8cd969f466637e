import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Batches, Database, Engine, Job, Jobs, Migrations } from "../../../src/index.ts"
import { copyDatabase } from "../../../src/services/database/move/move.ts"
import { countJobs } from "../../../src/services/operations/overview.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth, embedded, freshPostgresUrl, hasPostgres, postgres } from "../../support/databases.ts"
import { scenarioOn } from "../../support/scenario.ts"

const Work = Job.make("work")
const Brief = Job.make("brief", { keepSuccesses: "1 hour", attempts: { other: 1 } })
const app = Layer.mergeAll(
  Work.toLayer(() => Effect.void),
  Brief.toLayer((failUntil) =>
    Effect.flatMap(
      Effect.clockWith((clock) => clock.currentTimeMillis),
      (now) => (now < Number(failUntil) ? Effect.die("Not yet.") : Effect.void),
    ),
  ),
)
const month = { manual: true, retention: "30 days" } as const

const run = <Row extends object>(text: string) => SqlClient.use((sql) => sql.unsafe<Row>(text))
const numbersOf = (text: string) => Effect.map(run<{ n: number }>(text), (rows) => rows.map(({ n }) => n))
const countOf = (rows: string) => Effect.map(numbersOf(`select count(*)::int as n from ${rows}`), ([n]) => n)
const idsInHistory = numbersOf("select distinct id::float8 as n from cronqueue.history order by 1")
const idsWithPayloads = numbersOf("select job_id::float8 as n from cronqueue.large_payload order by 1")
const partitionCount = countOf("cronqueue.history_partitions()")
const inDefault = numbersOf("select id::float8 as n from cronqueue.history_default order by 1")

const passAfter = (wait: Parameters<typeof TestEngine.advance>[0]) =>
  Effect.andThen(TestEngine.advance(wait), TestEngine.tick())

/** Runs one job to its end, and gives its id. */
const finishOne = Effect.gen(function* () {
  const { id } = yield* Work.enqueue({})
  yield* TestEngine.tick()
  return id
})

/** Writes runs that have just succeeded, far faster than running them would. */
const addRuns = (count: number, batch: number | null = null) =>
  run(`
    insert into cronqueue.history (id, created_at, run_at, finished_at, run, attempts, priority, outcome, type, tenant, payload, batch_id)
    select nextval('cronqueue.job_id'), at, at, at, 1, 1, 0, 'succeeded', 'work', '', to_jsonb(repeat('x', 200)), ${batch}
    from cronqueue.now() at, generate_series(1, ${count})`)

/** Looks like a period with 100,000 jobs, of which only the first and the last are in history. */
const busyPeriod = Effect.gen(function* () {
  yield* finishOne
  yield* run("select setval('cronqueue.job_id', nextval('cronqueue.job_id') + 100000)::text")
  yield* finishOne
  yield* TestEngine.tick()
})

const storePayloads = (ids: ReadonlyArray<number>) =>
  run(`insert into cronqueue.large_payload select id, '{}' from unnest('{${ids.join(",")}}'::bigint[]) id`)

describeOnBoth("retention", (database) => {
  const scenario = scenarioOn(database)

  it.effect("reaches the runs behind thousands that it has to spare, and comes back for those later", () =>
    scenario(
      app,
      function* () {
        const batch = yield* Batches.create({ name: "long", open: true })
        yield* addRuns(6000, batch.id)
        yield* addRuns(6000)
        yield* passAfter("31 days")
        expect(yield* countOf("cronqueue.history")).toBe(6000)
        expect((yield* Batches.get(batch.id)).state).toBe("open")
        yield* Batches.close(batch.id)
        yield* passAfter("61 minutes")
        expect(yield* countOf("cronqueue.history")).toBe(0)
      },
      month,
    ),
  )

  it.effect("removes old batches, notifications, mail and audit entries, and keeps recent ones", () =>
    scenario(
      app,
      function* () {
        const addOneOfEach = Effect.all([
          Batches.create({ name: "empty", notify: false }),
          run(`insert into cronqueue.notification (kind, level, tenant, title, message, audience, delivered_at)
            values ('note', 'info', '', '{}', '{}', '{}', cronqueue.now())`),
          run("insert into cronqueue.outbox (state, mail) values ('sent', '{}')"),
          run("insert into cronqueue.audit (actor, action, target) values ('ann', 'pause', 'work')"),
        ])
        const counts = Effect.forEach(["batch", "notification where kind = 'note'", "outbox", "audit"], (rows) =>
          countOf(`cronqueue.${rows}`),
        )
        yield* addOneOfEach
        yield* passAfter("29 days")
        yield* addOneOfEach
        expect(yield* counts).toEqual([2, 2, 2, 2])
        yield* passAfter("2 days")
        expect(yield* counts).toEqual([1, 1, 1, 1])
      },
      month,
    ),
  )

  it.effect("removes a large payload with the last run of its job, and never while the job is in the queue", () =>
    scenario(
      app,
      function* () {
        const old = yield* finishOne
        const { id: retried } = yield* Brief.enqueue(Number.MAX_SAFE_INTEGER)
        yield* TestEngine.tick()
        yield* storePayloads([old, retried])
        yield* TestEngine.advance("31 days")
        yield* Jobs.retry([retried])
        yield* TestEngine.tick()
        expect(yield* idsWithPayloads).toEqual([retried])
        yield* TestEngine.advance("1 minute")
        yield* Jobs.deleteRuns({ type: "brief", olderThan: 0 })
        expect(yield* idsWithPayloads).toEqual([])
      },
      month,
    ),
  )

  it.effect("deleteRuns removes all the old runs of a type, however many", () =>
    scenario(
      app,
      function* () {
        yield* addRuns(5001)
        yield* TestEngine.advance("2 days")
        const recent = yield* finishOne
        yield* Jobs.deleteRuns({ type: "work", olderThan: "1 day" })
        expect(yield* idsInHistory).toEqual([recent])
      },
      month,
    ),
  )

  it.effect("a type's successes go early, with their earlier runs, but not its failures or an open batch's items", () =>
    scenario(
      app,
      function* () {
        const now = yield* Effect.clockWith((clock) => clock.currentTimeMillis)
        const { id: succeeded } = yield* Brief.enqueue(0)
        const { id: secondTime } = yield* Brief.enqueue(now + 1000)
        const { id: failed } = yield* Brief.enqueue(Number.MAX_SAFE_INTEGER)
        yield* Batches.create({ name: "long", open: true, items: [Brief.request(0)] })
        const otherType = yield* finishOne
        yield* TestEngine.advance("1 minute")
        yield* Jobs.retry([secondTime])
        yield* TestEngine.tick()
        yield* passAfter("58 minutes")
        expect(yield* idsInHistory).toHaveLength(5)
        yield* passAfter("3 minutes")
        expect(yield* idsInHistory).toEqual([failed, failed + 1, otherType])
        for (const id of [succeeded, secondTime]) {
          expect(yield* Effect.flip(Jobs.await(id))).toMatchObject({ _tag: "JobNotFound" })
        }
      },
      month,
    ),
  )
})

it.effect.each([-1, Number.NaN, "soon"])("keepSuccesses of %s is refused at start", (keep) =>
  Effect.gen(function* () {
    const type = Job.make("odd", { keepSuccesses: keep as number })
    const error = yield* Effect.flip(Layer.build(TestEngine.layer(Job.declare(type), { database: embedded })))
    expect(error.message).toMatch(/keepSuccesses of the job type "odd" must be 0 or a duration/)
  }),
)

describeOnBoth("a busy history", (database) => {
  const scenario = scenarioOn(database)

  it.effect("is partitioned only once there are many jobs in a day, and is listed as one", () =>
    scenario(
      app,
      function* () {
        yield* finishOne
        yield* TestEngine.tick()
        expect(yield* partitionCount).toBe(0)
        yield* busyPeriod
        const newest = yield* finishOne
        expect(yield* partitionCount).toBe(1)
        expect(yield* inDefault).not.toContain(newest)
        expect((yield* Jobs.list()).items.map(({ id }) => id)).toEqual((yield* idsInHistory).toReversed())
        expect((yield* Jobs.get(newest)).state).toBe("succeeded")
      },
      month,
    ),
  )

  it.effect("drops a partition whole, but keeps a run that ended late and an unfinished batch's items", () =>
    scenario(
      app,
      function* () {
        yield* busyPeriod
        const { id: late } = yield* Work.enqueue({}, { delay: "10 days" })
        const { id: waiting } = yield* Work.enqueue({}, { delay: "40 days" })
        yield* Batches.create({ name: "long", open: true, items: [Work.request({})] })
        const item = waiting + 1
        const plain = yield* finishOne
        yield* storePayloads([late, waiting, item, plain])
        yield* passAfter("10 days")
        yield* passAfter("479 hours")
        expect(yield* partitionCount).toBe(1)

        yield* passAfter("2 hours")
        expect(yield* partitionCount).toBe(0)
        expect(yield* idsInHistory).toEqual([late, item])
        expect(yield* idsWithPayloads).toEqual([late, waiting, item])

        yield* passAfter("10 days")
        expect(yield* idsInHistory).toEqual([waiting, item])
        expect(yield* idsWithPayloads).toEqual([waiting, item])
      },
      month,
    ),
  )

  it.effect("drops a partition whole, but keeps the parent of a job that is still waiting", () =>
    scenario(
      app,
      function* () {
        yield* busyPeriod
        const parent = yield* finishOne
        yield* finishOne
        yield* Work.enqueue({}, { after: [parent], delay: "40 days" })
        yield* passAfter("31 days")
        expect(yield* partitionCount).toBe(0)
        expect(yield* idsInHistory).toEqual([parent])
      },
      month,
    ),
  )

  it.effect("deletes runs that are two days overdue from a partition that is slow to fill", () =>
    scenario(
      app,
      function* () {
        yield* busyPeriod
        const old = yield* finishOne
        yield* TestEngine.advance("20 days")
        const recent = yield* finishOne
        yield* passAfter("11 days")
        expect(yield* idsInHistory).toEqual([old, recent])
        yield* passAfter("25 hours")
        expect(yield* idsInHistory).toEqual([recent])
      },
      month,
    ),
  )

  it.effect("keeps about as many partitions as retention has periods, however long it runs", () =>
    scenario(
      app,
      function* () {
        // A period is never shorter than ten minutes, so this retention has five.
        for (let period = 0; period < 12; period++) yield* Effect.andThen(busyPeriod, TestEngine.advance("601 seconds"))
        expect(yield* partitionCount).toBeGreaterThanOrEqual(5)
        expect(yield* partitionCount).toBeLessThanOrEqual(7)
        expect(yield* countOf("cronqueue.history where finished_at < cronqueue.now() - interval '81 minutes'")).toBe(0)
      },
      { manual: true, retention: "50 minutes" },
    ),
  )
})

describe.skipIf(!hasPostgres)("partitions on a server", () => {
  const scenario = scenarioOn(postgres)

  /** Reads history in a transaction that stays open until the Effect that this gives is run. */
  const holdHistory = Effect.gen(function* () {
    const sql = yield* SqlClient
    const [held, released] = [yield* Deferred.make<void>(), yield* Deferred.make<void>()]
    const reading = Effect.all([
      countOf("cronqueue.history"),
      Deferred.succeed(held, undefined),
      Deferred.await(released),
    ])
    const reader = yield* Effect.forkChild(sql.withTransaction(reading))
    yield* Deferred.await(held)
    return Effect.andThen(Deferred.succeed(released, undefined), Fiber.join(reader))
  })

  it.effect("a long reader puts off a drop, and jobs go on finishing", () =>
    scenario(
      app,
      function* () {
        yield* busyPeriod
        yield* finishOne
        yield* TestEngine.advance("31 days")
        const release = yield* holdHistory
        yield* run("select setval('cronqueue.job_id', 1000000)::text")
        const { id } = yield* Work.enqueue({})
        expect(yield* TestEngine.tick()).toMatchObject({ succeeded: 1 })
        expect(yield* partitionCount).toBe(1)
        expect(yield* countOf("cronqueue.step where error is not null")).toBe(0)
        yield* release
        yield* passAfter("1 minute")
        expect(yield* partitionCount).toBe(0)
        expect(yield* idsInHistory).toEqual([id])
      },
      month,
    ),
  )

  it.effect("one that cannot be dropped is emptied row by row, and other pruning goes on", () =>
    scenario(
      app,
      function* () {
        yield* busyPeriod
        yield* finishOne
        yield* Batches.create({ name: "empty" })
        const [partition] = yield* run<{ name: string }>("select name from cronqueue.history_partitions()")
        yield* run(`create view public.report as select * from ${partition!.name}`)
        yield* passAfter("33 days")
        expect([yield* partitionCount, yield* idsInHistory, yield* Batches.list()]).toEqual([1, [], []])
      },
      month,
    ),
  )

  it.effect("instances that prune at once add and drop each partition once", () =>
    scenario(
      app,
      function* () {
        yield* addRuns(1)
        yield* run("select setval('cronqueue.job_id', 100000)::text")
        yield* addRuns(1)
        yield* TestEngine.outage("1 second")
        expect(yield* partitionCount).toBe(1)
        yield* addRuns(10)
        yield* TestEngine.outage("31 days")
        expect(yield* partitionCount).toBe(0)
        expect(yield* countOf("cronqueue.step where error is not null")).toBe(0)
      },
      { retention: "30 days", instances: 4 },
    ),
  )

  it.effect("the count of finished jobs is estimated over all of them", () =>
    scenario(
      app,
      function* () {
        yield* addRuns(50_000)
        yield* TestEngine.tick()
        yield* addRuns(30_000)
        const { counts, approximate } = yield* countJobs
        expect(approximate).toContain("succeeded")
        expect(counts.succeeded / 80_000).toBeCloseTo(1, 1)
      },
      month,
    ),
  )

  it.effect("they move from the embedded database with their runs", () =>
    scenarioOn(embedded)(
      app,
      function* () {
        yield* busyPeriod
        yield* finishOne
        const [from, ids] = [yield* SqlClient, yield* idsInHistory]
        yield* Effect.gen(function* () {
          yield* copyDatabase(from, yield* SqlClient)
          expect(yield* partitionCount).toBe(1)
          expect(yield* idsInHistory).toEqual(ids)
        }).pipe(Effect.provide(Layer.unwrap(Effect.map(freshPostgresUrl, Database.postgres))))
      },
      month,
    ),
  )

  it.live("a large history of 0.1.0 is taken over in place, and a role without DDL rights prunes it row by row", () =>
    Effect.gen(function* () {
      const url = new URL(yield* freshPostgresUrl)
      const role = `app_${url.pathname.slice(1)}`
      yield* Effect.gen(function* () {
        yield* Migrations.run({
          ...Migrations.engine,
          steps: Migrations.engine.steps.slice(0, 1),
          functions: undefined,
        })
        yield* run(`create role ${role}`)
        yield* Effect.addFinalizer(() =>
          Effect.ignore(Effect.all([run(`drop owned by ${role}`), run(`drop role ${role}`)])),
        )
        yield* run(`grant usage on schema cronqueue to ${role}`)
        yield* addRuns(60_000)
        yield* run("update cronqueue.history set created_at = 'epoch', finished_at = 'epoch' where id <= 100")
        yield* run(`grant select, insert, update, delete on cronqueue.history to ${role}`)
        const filesOf = (table: string) =>
          numbersOf(`select pg_relation_filenode(oid)::bigint::float8 as n from pg_class
            where oid = '${table}'::regclass or oid in (select indexrelid from pg_index where indrelid = '${table}'::regclass) order by 1`)
        const files = yield* filesOf("cronqueue.history")

        yield* Migrations.run(Migrations.engine)
        expect(yield* filesOf("cronqueue.history_from_0")).toEqual(files)
        // This is part of the statement with which 0.1.0 prunes, which on partitions would delete recent runs too.
        yield* Effect.flip(run("delete from cronqueue.audit where at < now()"))
        // A worker of 0.1.0 that runs under this role needs them to store its outcomes.
        for (const table of ["history", "large_payload", "hold_review", "batch_change", "hook"]) {
          const allowed = `has_table_privilege('${role}', 'cronqueue.${table}', 'delete') may where may`
          expect(yield* countOf(allowed), table).toBe(1)
        }

        yield* run(`grant select, insert, update, delete on all tables in schema cronqueue to ${role}`)
        yield* run(`grant usage on all sequences in schema cronqueue to ${role}`)
        url.searchParams.set("options", `-c role=${role}`)
        const limited = Layer.provide(Engine.manual(app, { migrate: false }), Layer.fresh(Database.postgres(url.href)))
        yield* Effect.provide(Effect.andThen(Work.enqueue({}), Engine.tick()), limited)
        expect(yield* countOf("cronqueue.step where error is not null")).toBe(0)
        expect(yield* countOf("cronqueue.history")).toBe(60_000 - 100 + 1)
        expect(yield* partitionCount).toBe(1)
      }).pipe(Effect.scoped, Effect.provide(Database.postgres(url.href)))
    }),
  )
})

it.effect("a type that keeps no successes leaves no large payload that a small one replaced", () => {
  const Forgetful = Job.make("forgetful", { keepSuccesses: 0 })
  return scenarioOn(embedded)(
    Forgetful.toLayer(() => Effect.void),
    function* () {
      yield* Forgetful.enqueue("x".repeat(5000), { key: "k", delay: "1 second" })
      yield* Forgetful.enqueue("y", { key: "k", replace: true })
      yield* TestEngine.settle
      expect(yield* SqlClient.use((sql) => sql`select from cronqueue.large_payload`)).toEqual([])
    },
  )
})
