import { PgClient } from "@effect/sql-pg"
import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Redacted } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Database, Engine, Job, Jobs } from "../../../src/index.ts"
import { call, startServer } from "../../support/api.ts"
import { hasPostgres, migratedPostgresUrl } from "../../support/databases.ts"
import { findPostgres } from "../../support/postgres-server.ts"
import { connectTo, nameOf, ownServer, proxyBefore, until } from "./support.ts"

// Real connections and real time. The tests mostly wait, so they run side by side.

const Work = Job.make("work")
const works = Work.toLayer(() => Effect.void)

const clients = {
  "Database.postgres": (url: string) => Database.postgres(url),
  "the host's own client": (url: string) => PgClient.layer({ url: Redacted.make(url) }),
}

const client = (database: Layer.Layer<SqlClient, unknown>) =>
  Layer.build(Layer.fresh(Layer.provideMerge(Engine.client, database)))

const worker = (url: string) => Layer.build(Layer.provideMerge(Engine.layer(works), Database.postgres(url)))

const fillPool = SqlClient.use((sql) =>
  Effect.replicateEffect(sql`select pg_sleep(0.2)::text`, 10, { concurrency: "unbounded" }),
)

const payloadsIn = (sql: SqlClient) =>
  Effect.map(sql<{ payload: unknown }>`select payload from cronqueue.job order by id`, (rows) =>
    rows.map(({ payload }) => payload),
  )

/** Holds a lock until the Deferred that it gives is completed. */
const lock = Effect.fnUntraced(function* (url: string, table: string) {
  const sql = yield* connectTo(url)
  const [held, free] = [yield* Deferred.make<void>(), yield* Deferred.make<void>()]
  const hold = Effect.all([sql.unsafe(`lock ${table}`), Deferred.succeed(held, undefined), Deferred.await(free)])
  yield* Effect.forkScoped(sql.withTransaction(hold))
  yield* Deferred.await(held)
  return Deferred.succeed(free, undefined)
})

const lockWaiters = (sql: SqlClient, count: number) =>
  until(
    Effect.map(
      sql`select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
      (rows) => rows.length >= count,
    ),
  )

describe.skipIf(!hasPostgres).concurrent("connections that heal", () => {
  describe.each(Object.entries(clients))("through %s", (_, connect) => {
    it.live("a read-only spell is refused with its cause, and its connections do not outlast it", () =>
      Effect.gen(function* () {
        const url = yield* migratedPostgresUrl
        const operator = yield* connectTo(url)
        const setReadOnly = (on: boolean) =>
          operator.unsafe(`alter database ${nameOf(url)} set default_transaction_read_only = ${on}`)
        yield* Effect.gen(function* () {
          const server = yield* startServer({ access: {} })
          yield* setReadOnly(true)
          yield* operator`select pg_terminate_backend(pid, 5000) from pg_stat_activity
            where datname = current_database() and pid <> pg_backend_pid()`
          const refusal = () => call(`${server}/readyz`)
          yield* until(Effect.map(refusal(), ({ status, text }) => status === 503 && text.includes("read-only")))
          yield* Effect.flip(Work.enqueue("refused"))
          yield* fillPool

          yield* setReadOnly(false)
          yield* until(Effect.isSuccess(Work.enqueue("first")))
          yield* Effect.forEach([1, 2, 3, 4, 5, 6, 7, 8], (n) => Work.enqueue(n, { key: `${n}` }), { concurrency: 8 })
          expect((yield* call(`${server}/readyz`)).status).toBe(200)
          expect(yield* payloadsIn(operator)).toHaveLength(9)
        }).pipe(Effect.provide(yield* client(connect(url))))
      }),
    )

    it.live("a start whose first statement gets no answer fails, and the next one works", () =>
      Effect.gen(function* () {
        const { proxy, url } = yield* proxyBefore(yield* migratedPostgresUrl)
        void proxy.severAfterCommit(/server_version_num/, "hang")
        expect(String(yield* Effect.flip(client(connect(url))))).toContain("went silent")
        const { duplicate } = yield* Effect.provide(Work.enqueue("stored"), yield* client(connect(url)))
        expect(duplicate).toBe(false)
      }),
    )

    it.live("when every connection goes silent, one call fails and the rest get new connections", () =>
      Effect.gen(function* () {
        const { proxy, url } = yield* proxyBefore(yield* migratedPostgresUrl)
        yield* Effect.gen(function* () {
          yield* fillPool
          proxy.severAll("hang")
          expect((yield* Effect.flip(Work.enqueue("lost"))).message).toContain("went silent")
          yield* fillPool
          yield* Work.enqueue("stored")
          expect(yield* SqlClient.use(payloadsIn)).toEqual(["stored"])
        }).pipe(Effect.provide(yield* client(connect(url))))
      }),
    )
  })

  it.live("a transaction whose COMMIT gets no answer fails, and frees its place in the pool", () =>
    Effect.gen(function* () {
      const { proxy, url } = yield* proxyBefore(yield* migratedPostgresUrl)
      const sql = yield* connectTo(url)
      const error = yield* Effect.flip(sql.withTransaction(Effect.sync(() => proxy.severAll("hang"))))
      expect(error.message).toContain("went silent")
      expect(yield* sql`select 1 as one`).toEqual([{ one: 1 }])
    }),
  )

  it.live("a statement that is only slow is left to finish", () =>
    Effect.gen(function* () {
      const sql = yield* connectTo(yield* migratedPostgresUrl)
      const long = sql.unsafe(`select pg_sleep(9)::text as slept /* ${"é".repeat(2000)} */`)
      expect(yield* long).toEqual([{ slept: "" }])
    }),
  )

  it.live("later enqueues pass one that hangs, and a call that was given up before it was sent is never stored", () =>
    Effect.gen(function* () {
      const { proxy, url } = yield* proxyBefore(yield* migratedPostgresUrl)
      yield* Effect.gen(function* () {
        const severed = proxy.severAfterCommit(/add_jobs/, "hang")
        const hanging = yield* Effect.forkChild(Work.enqueue("unanswered"))
        yield* Effect.promise(() => severed)
        yield* Fiber.interrupt(yield* Effect.forkChild(Work.enqueue("given up"), { startImmediately: true }))
        yield* Work.enqueue("later")
        yield* Fiber.await(hanging)
        expect(yield* SqlClient.use(payloadsIn)).toEqual(["unanswered", "later"])
      }).pipe(Effect.provide(yield* client(Database.postgres(url))))
    }),
  )

  it.live("nor is one that was given up while its insert, shared with others, waited for a connection", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      yield* Effect.gen(function* () {
        const sql = yield* SqlClient
        const start = (payload: string) => Effect.forkChild(Work.enqueue(payload), { startImmediately: true })
        const staying = yield* Effect.scoped(
          Effect.gen(function* () {
            yield* sql.reserve
            const [alone, leaving, stays] = [yield* start("alone"), yield* start("leaves"), yield* start("stays")]
            yield* Fiber.interrupt(alone)
            // The other two now share an insert, which waits for the only connection.
            yield* Effect.sleep("50 millis")
            yield* Fiber.interrupt(leaving)
            return stays
          }),
        )
        yield* Fiber.join(staying)
        expect(yield* payloadsIn(sql)).toEqual(["stays"])
      }).pipe(Effect.provide(yield* client(Database.postgres(url, { maxConnections: 1 }))))
    }),
  )

  it.live("a full disk is reported in the server's words, by the API and by /readyz", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      yield* Effect.gen(function* () {
        const server = yield* startServer({ access: {} })
        // As on a real disk, a small row still fits in a page that is there already.
        yield* SqlClient.use((sql) =>
          Effect.andThen(
            sql`create function full_disk() returns trigger language plpgsql as $$ begin
              raise disk_full using message = 'could not extend file "base/1/2": No space left on device'; end $$`,
            sql`create trigger full_disk before insert on cronqueue.job for each row when (new.payload <> '{}')
              execute function full_disk()`,
          ),
        )
        expect((yield* call(`${server}/readyz`)).status).toBe(200)
        const refused = yield* call(`${server}/api/v1/jobs`, { body: { type: "work", payload: { n: 1 } } })
        for (const { status, json } of [refused, yield* call(`${server}/readyz`)]) {
          expect([status, json.message]).toEqual([503, expect.stringMatching(/No space left on device\. Free some/)])
        }
        expect(yield* SqlClient.use(payloadsIn)).toEqual([])
      }).pipe(Effect.provide(yield* Layer.build(Layer.provideMerge(Engine.manual(works), Database.postgres(url)))))
    }),
  )

  it.live("readers that hang take no connection from enqueues or /readyz, which notices a lock on the queue", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const operator = yield* connectTo(url)
      yield* Effect.gen(function* () {
        const server = yield* startServer({ access: {} })
        const unlockHistory = yield* lock(url, "cronqueue.history")
        const searches = Effect.replicateEffect(call(`${server}/api/v1/jobs`), 12, { concurrency: "unbounded" })
        const searching = yield* Effect.forkChild(searches)
        yield* lockWaiters(operator, 4)
        yield* Work.enqueue("stored")
        yield* until(Effect.map(call(`${server}/readyz`), ({ status }) => status === 200))
        yield* unlockHistory
        expect(new Set((yield* Fiber.join(searching)).map(({ status }) => status))).toEqual(new Set([200]))

        yield* lock(url, "cronqueue.job")
        expect((yield* call(`${server}/readyz`)).status).toBe(503)
      }).pipe(Effect.provide(yield* client(Database.postgres(url, { maxConnections: 2 }))))
    }),
  )

  describe.skipIf(findPostgres() === undefined)("after a failover", () => {
    const runsOn = Effect.fnUntraced(function* (sql: SqlClient) {
      const succeeded = sql`select 1 from cronqueue.history where payload = '"after"' and outcome = 'succeeded'`
      const enqueue = Effect.forkChild(Effect.ignore(Work.enqueue("after")))
      yield* until(Effect.map(Effect.andThen(enqueue, succeeded), (rows) => rows.length > 0))
    })

    it.live("work moves to the promoted replica, though the old primary still answers and takes writes", () =>
      Effect.gen(function* () {
        const primary = yield* ownServer()
        const { proxy, url } = yield* proxyBefore(primary.url)
        yield* Effect.gen(function* () {
          const replica = yield* ownServer(() => primary.startReplica())
          const promoted = yield* connectTo(replica.url)
          yield* fillPool
          yield* promoted`select pg_promote()`
          proxy.redirect(replica.port)
          yield* runsOn(promoted)
          const sql = yield* SqlClient
          const ports = Effect.replicateEffect(sql`select inet_server_port() as port, pg_sleep(0.1)::text`, 10, {
            concurrency: "unbounded",
          })
          expect(new Set((yield* ports).map(([row]) => row?.["port"]))).toEqual(new Set([replica.port]))
        }).pipe(Effect.provide(yield* worker(url)))
      }),
    )

    it.live("an address with several hosts finds the primary at start, and again when that one falls silent", () =>
      Effect.gen(function* () {
        const primary = yield* ownServer()
        const replica = yield* ownServer(() => primary.startReplica())
        const promoted = yield* connectTo(replica.url)
        const { proxy } = yield* proxyBefore(primary.url)
        const hosts = `127.0.0.1:${replica.port},127.0.0.1:${proxy.port}`
        yield* Effect.gen(function* () {
          expect(yield* Jobs.await((yield* Work.enqueue("before")).id)).toMatchObject({ state: "succeeded" })
          yield* until(Effect.map(promoted`select 1 from cronqueue.history`, (rows) => rows.length > 0))
          proxy.partition()
          yield* promoted`select pg_promote()`
          yield* runsOn(promoted)
        }).pipe(Effect.provide(yield* worker(`postgres://postgres@${hosts}/postgres?target_session_attrs=read-write`)))
      }),
    )
  })
})
