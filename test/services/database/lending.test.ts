import { PgClient } from "@effect/sql-pg"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Queue, Redacted } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Database, Engine, Job } from "../../../src/index.ts"
import { hasPostgres, migratedPostgresUrl } from "../../support/databases.ts"
import { hasPgBouncer } from "../../support/postgres-server.ts"
import { connectTo, ownPgBouncer, ownServer, until, withPort } from "./support.ts"

const Work = Job.make("work")

const clientOn = (url: string) =>
  Layer.build(Layer.fresh(Layer.provideMerge(Engine.client, Database.postgres(url, { maxConnections: 1 }))))

const preparedAfterEnqueues = Effect.gen(function* () {
  const sql = yield* SqlClient
  for (const n of [1, 2, 3]) yield* Effect.andThen(Work.enqueue(n), sql`select count(*)::int from cronqueue.job`)
  yield* sql`select id from cronqueue.job`.raw
  yield* (sql as SqlClient & PgClient.PgClient).queryTextValues("select type from cronqueue.job")
  const rows = yield* sql<{ statement: string }>`select statement from pg_prepared_statements`
  return rows.map(({ statement }) => statement).filter((statement) => statement.includes("cronqueue."))
})

describe.skipIf(!hasPostgres).concurrent("a pool's spare connection", () => {
  it.live("serves a transaction, a notification and a listener straight after a query", () =>
    Effect.gen(function* () {
      const sql = (yield* connectTo(yield* migratedPostgresUrl)) as SqlClient & PgClient.PgClient
      const one = sql<{ one: number }>`select 1 as one`
      expect(yield* Effect.andThen(one, sql.withTransaction(one))).toEqual([{ one: 1 }])
      expect((yield* Effect.andThen(one, sql.queryTextValues("select 2"))).values).toEqual([["2"]])
      expect(yield* Effect.all([one, one, one], { concurrency: 3 })).toHaveLength(3)
      yield* Effect.andThen(one, sql.notify("news", "unheard"))
      const heard = yield* Effect.andThen(one, sql.listen("news"))
      expect(yield* Queue.size(heard)).toBe(0)
    }),
  )

  it.live("does not leave a stray BEGIN open for the next statement", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const [sql, other] = [yield* connectTo(url), yield* connectTo(url)]
      yield* Effect.all([sql`select 1`, sql`begin`, sql`select cronqueue.enqueue('work', '{}')::text`])
      expect(yield* other`select type from cronqueue.job`).toEqual([{ type: "work" }])
    }),
  )

  it.live("replaces a connection that the server closed while it was idle, and fails no statement", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const operator = yield* connectTo(url)
      // The second statement gives the news of the closing time to arrive.
      const closeIdle = Effect.andThen(
        operator`select pg_terminate_backend(pid, 5000) from pg_stat_activity
          where datname = current_database() and pid <> pg_backend_pid()`,
        operator`select 1`,
      )
      yield* Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* Effect.all([Work.enqueue("before"), closeIdle, Work.enqueue("after"), closeIdle])
        expect(yield* sql.batch([sql`select payload from cronqueue.job order by id`])).toEqual([
          [{ payload: "before" }, { payload: "after" }],
        ])
      }).pipe(Effect.provide(yield* clientOn(url)))
    }),
  )

  it.live("is not kept by a worker whose host has a hook for each use", () =>
    Effect.gen(function* () {
      let held = 0
      const hold = Effect.acquireRelease(
        Effect.sync(() => held++),
        () => Effect.sync(() => held--),
      )
      const host = PgClient.layer({ url: Redacted.make(yield* migratedPostgresUrl), onAcquire: Effect.asVoid(hold) })
      yield* Effect.gen(function* () {
        yield* Work.await((yield* Work.enqueue({})).id)
        // The Listener's is the one that stays out.
        const isBack = until(Effect.sync(() => held === 1))
        expect((yield* Effect.timeoutOption(isBack, "20 seconds"))._tag).toBe("Some")
      }).pipe(Effect.provide(Layer.provideMerge(Engine.layer(Work.toLayer(async () => {})), host)))
    }),
  )

  it.live("prepares its enqueues, and not the app's queries", () =>
    Effect.gen(function* () {
      const prepared = yield* Effect.provide(preparedAfterEnqueues, yield* clientOn(yield* migratedPostgresUrl))
      expect(prepared).toEqual([expect.stringContaining("cronqueue.add_jobs")])
    }),
  )

  it.live.skipIf(!hasPgBouncer)("prepares nothing behind a pooler", () =>
    Effect.gen(function* () {
      const server = yield* ownServer()
      const bouncer = yield* ownPgBouncer(server.port)
      const client = yield* clientOn(withPort(server.url, bouncer.port))
      expect(yield* Effect.provide(preparedAfterEnqueues, client)).toEqual([])
    }),
  )
})
