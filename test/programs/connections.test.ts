import { PgClient } from "@effect/sql-pg"
import { describe, expect, it } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, Latch, Layer, Redacted, Schedule, Stream, String as Str } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import {
  type Cronqueue,
  Database,
  Engine,
  type EngineOptions,
  Job,
  Jobs,
  type Registry,
  Switches,
} from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { freshPostgresUrl, hasPostgres } from "../support/databases.ts"
import { findPostgres, startPostgres } from "../support/postgres-server.ts"

// Real connections and real time: these tests wait for events and conditions, and assert no durations.

const Work = Job.make("work")
const jobs = (count: number) => Work.enqueueMany(Array.from({ length: count }, (_, payload) => ({ payload })))

const until = <E, R>(condition: Effect.Effect<boolean, E, R>) =>
  Effect.repeat(
    Effect.orElseSucceed(condition, () => false),
    { until: (met) => met, schedule: Schedule.spaced("20 millis") },
  )

const instance = (
  database: Layer.Layer<SqlClient, unknown>,
  app: Layer.Layer<never, never, Registry | Cronqueue | SqlClient>,
  options?: EngineOptions,
) => Layer.build(Layer.fresh(Layer.provideMerge(Engine.layer(app, options), database)))

const outcomes = Effect.map(TestEngine.runs(), (runs) => runs.map((run) => run.outcome))
const allEnded = until(Effect.map(TestEngine.enqueued(), (all) => all.every((job) => job.state === "succeeded")))

/** A handler that counts its starts, and ends when the test lets it. */
const gated = () => {
  const gate = Latch.makeUnsafe()
  const starts: Array<unknown> = []
  const layer = Work.toLayer((payload) => (starts.push(payload), gate.await))
  return { gate, starts, layer, started: (count: number) => until(Effect.sync(() => starts.length >= count)) }
}

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  it.live("an outcome is stored once the database is writable again, even after the lease has run out", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const { gate, starts, layer, started } = gated()
      const operator = Context.get(yield* Layer.build(Database.postgres(url, { maxConnections: 1 })), SqlClient)
      const setReadOnly = (on: boolean) =>
        Effect.andThen(
          operator.unsafe(`alter database ${new URL(url).pathname.slice(1)} set default_transaction_read_only = ${on}`),
          operator`select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()`,
        )
      yield* Effect.gen(function* () {
        yield* jobs(1)
        yield* started(1)
        yield* setReadOnly(true)
        yield* gate.open
        const refusals = Stream.filter(
          Engine.events,
          (event) => event._tag === "ActorRestarted" && event.actor === "Recorder",
        )
        // Six tries with backoff take longer than this lease.
        yield* Stream.runDrain(Stream.take(refusals, 6))
        yield* setReadOnly(false)
        // This gives the news of the closed connections time to arrive.
        yield* operator`select 1`
        yield* allEnded
        expect(yield* outcomes).toEqual(["succeeded"])
        expect(starts).toHaveLength(1)
      }).pipe(Effect.provide(yield* instance(Database.postgres(url), layer, { lease: "3 seconds" })))
    }),
  )

  it.live("jobs that arrive while the LISTEN connection is down and after it is back both run", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const works = Work.toLayer(() => Effect.void)
      yield* Effect.gen(function* () {
        const sql = yield* SqlClient
        const listeners = sql<{
          pid: number
        }>`select pid from pg_stat_activity where datname = current_database() and query ilike 'listen%'`
        const listening = (other: number) =>
          until(Effect.map(listeners, (rows) => rows.some(({ pid }) => pid !== other)))
        yield* listening(0)
        const [{ pid } = { pid: 0 }] = yield* listeners
        yield* sql`select pg_terminate_backend(${pid}::int), cronqueue.enqueue('work')::text`
        yield* listening(pid)
        yield* allEnded
        // With an hour's lease no heartbeat can find this one: only its NOTIFY can.
        yield* sql`select cronqueue.enqueue('work')::text`
        yield* allEnded
        expect(yield* outcomes).toEqual(["succeeded", "succeeded"])
      }).pipe(Effect.provide(yield* instance(Database.postgres(url), works, { lease: "1 hour" })))
    }),
  )

  it.live("a cancel and a switch reach another instance", () =>
    Effect.gen(function* () {
      const database = Database.postgres(yield* freshPostgresUrl)
      const { layer, started } = gated()
      yield* instance(database, layer, { lease: "1 hour" })
      yield* Effect.gen(function* () {
        yield* Switches.set("master", false)
        const { id } = yield* Work.enqueue({})
        yield* Switches.set("master", true)
        yield* started(1)
        yield* Jobs.cancel([id])
        expect(yield* Jobs.await(id)).toMatchObject({ state: "cancelled" })
      }).pipe(Effect.provide(Layer.fresh(Layer.provide(Engine.client, database))))
    }),
  )

  it.live("when the first of two transactions with one key rolls back, the second's job is the one", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      yield* Effect.gen(function* () {
        const sql = yield* SqlClient
        const firstIsIn = yield* Deferred.make<void>()
        const secondWaits = until(
          Effect.map(
            sql`select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
            (rows) => rows.length > 0,
          ),
        )
        const first = yield* Effect.forkChild(
          sql.withTransaction(
            Effect.all([Work.enqueue("A", { key: "k" }), Deferred.succeed(firstIsIn, undefined), Effect.never]),
          ),
        )
        yield* Deferred.await(firstIsIn)
        const second = yield* Effect.forkChild(sql.withTransaction(Work.enqueue("B", { key: "k" })))
        yield* Effect.andThen(secondWaits, Fiber.interrupt(first))
        const { id, duplicate } = yield* Fiber.join(second)
        expect(duplicate).toBe(false)
        expect(yield* TestEngine.enqueued()).toMatchObject([{ id, payload: "B" }])
      }).pipe(Effect.provide(Layer.provideMerge(Engine.client, Database.postgres(url))))
    }),
  )

  it.live("handlers that hold all of the host's connections for longer than the lease lose nothing", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const starts: Array<unknown> = []
      const hog = Work.toLayer((payload) => {
        starts.push(payload)
        return Effect.orDie(SqlClient.use((sql) => sql`select pg_sleep(5)::text`))
      })
      // The host's own client, with name transforms and prepared statements.
      const host = PgClient.layer({
        url: Redacted.make(url),
        maxConnections: 5,
        transformQueryNames: Str.camelToSnake,
        transformResultNames: Str.snakeToPascal,
      })
      const engine = yield* instance(host, hog, { lease: "4 seconds" })
      yield* instance(Database.postgres(url), Layer.empty, { lease: "4 seconds" })
      yield* Effect.provide(Effect.andThen(jobs(5), allEnded), engine)
      expect(starts).toEqual([0, 1, 2, 3, 4])
    }),
  )

  it.live(
    "a worker whose lease is revoked interrupts its handler, takes a new lease, and its late report changes nothing",
    () =>
      Effect.gen(function* () {
        const url = yield* freshPostgresUrl
        const signals: Array<AbortSignal> = []
        const app = Work.toLayer((_, { signal }) => (signals.push(signal) === 1 ? Effect.never : Effect.void))
        yield* Effect.gen(function* () {
          const sql = yield* SqlClient
          yield* jobs(1)
          yield* until(Effect.sync(() => signals.length === 1))
          // What another instance does to a worker that has been silent.
          yield* sql.withTransaction(
            Effect.andThen(sql`delete from cronqueue.worker`, sql`select cronqueue.rescue_jobs()`),
          )
          yield* allEnded
          expect(signals[0]?.aborted).toBe(true)
          expect(yield* outcomes).toEqual(["lost", "succeeded"])
        }).pipe(Effect.provide(yield* instance(Database.postgres(url), app, { lease: "4 seconds" })))
      }),
  )

  it.live("jobs that were fetched ahead go to another instance when the handlers turn slow", () =>
    Effect.gen(function* () {
      const database = Database.postgres(yield* freshPostgresUrl)
      const gate = Latch.makeUnsafe()
      const quickThenStuck = Work.toLayer((n) => (Number(n) < 500 ? Effect.void : gate.await))
      yield* Effect.gen(function* () {
        yield* jobs(600)
        const count = (state: string) =>
          Effect.map(TestEngine.enqueued(), (all) => all.filter((job) => job.state === state).length)
        yield* until(Effect.map(count("succeeded"), (succeeded) => succeeded === 500))
        yield* instance(
          database,
          Work.toLayer(() => Effect.void),
        )
        yield* until(Effect.map(count("succeeded"), (succeeded) => succeeded === 598))
        yield* Effect.andThen(gate.open, allEnded)
        expect((yield* TestEngine.runs()).map((run) => run.attempt)).toEqual(Array.from({ length: 600 }, () => 1))
      }).pipe(Effect.provide(yield* instance(database, quickThenStuck, { concurrency: 2 })))
    }),
  )

  it.live("a claim that fills every slot with a payload near the limit goes through", () =>
    Effect.gen(function* () {
      const url = Redacted.make(yield* freshPostgresUrl)
      const { gate, layer, started } = gated()
      yield* Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* sql`select count(cronqueue.enqueue('work', to_jsonb(repeat('x', 1000000))))::int from generate_series(1, 24)`
        yield* started(24)
        expect(yield* sql`select distinct run from cronqueue.job`).toEqual([{ run: 1 }])
        yield* gate.open
      }).pipe(Effect.provide(yield* instance(PgClient.layer({ url }), layer)))
    }),
  )

  it.live("quick jobs are fetched ahead only up to about 16 MB", () =>
    Effect.gen(function* () {
      const database = Database.postgres(yield* freshPostgresUrl)
      const gate = Latch.makeUnsafe()
      let starts = 0
      const quickThenStuck = Work.toLayer(() => (++starts <= 30 ? Effect.void : gate.await))
      yield* Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* sql`select count(cronqueue.enqueue('work', to_jsonb(repeat('x', 800000))))::int from generate_series(1, 100)`
        yield* until(
          Effect.map(
            sql`select 1 from cronqueue.job where state = 'running'`,
            ({ length }) => starts === 32 && length === 2,
          ),
        )
        const fetchedAhead = yield* sql`select 1 from cronqueue.job where state = 'ready' and run > 0`
        expect(fetchedAhead.length).toBeLessThanOrEqual(22)
        yield* gate.open
      }).pipe(Effect.provide(yield* instance(database, quickThenStuck, { concurrency: 2 })))
    }),
  )

  it.live.skipIf(findPostgres() === undefined)(
    "50 handlers that finish while the server restarts are not run again",
    () =>
      Effect.gen(function* () {
        const server = yield* Effect.acquireRelease(
          Effect.promise(() => startPostgres({ durable: false })),
          (started) => Effect.promise(() => started.stop()),
        )
        const { gate, starts, layer, started } = gated()
        yield* Effect.gen(function* () {
          yield* jobs(50)
          yield* started(50)
          const noticed = Stream.runHead(Stream.filter(Engine.events, (event) => event._tag === "ActorRestarted"))
          yield* Effect.all([Effect.andThen(noticed, gate.open), Effect.promise(() => server.restart(500))], {
            concurrency: 2,
          })
          yield* allEnded
          expect(starts).toHaveLength(50)
          expect(yield* outcomes).toHaveLength(50)
        }).pipe(Effect.provide(yield* instance(Database.postgres(server.url), layer, { concurrency: 50 })))
      }),
  )
})
