import { randomUUID } from "node:crypto"
import { PgClient } from "@effect/sql-pg"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Redacted } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Database, Engine, Job, Jobs, Migrations } from "../../../src/index.ts"
import { freshPostgresUrl, hasPostgres, migratedPostgresUrl } from "../../support/databases.ts"
import { hasPgBouncer } from "../../support/postgres-server.ts"
import { connectTo, nameOf, newRole, ownPgBouncer, ownServer, until, withPort } from "./support.ts"

const Work = Job.make("work")

const isolation = SqlClient.use((sql) =>
  Effect.map(sql<{ level: string }>`select current_setting('transaction_isolation') as level`, ([row]) => row?.level),
)

const setDefaults = Effect.fnUntraced(function* (url: string, settings: Record<string, string>) {
  const sql = yield* connectTo(url)
  for (const [name, value] of Object.entries(settings)) {
    yield* sql.unsafe(`alter database ${nameOf(url)} set ${name} = '${value}'`)
  }
})

describe.skipIf(!hasPostgres)("a database's defaults", () => {
  it.live("two instances migrate, enqueue and work under defaults that do not suit, which the app keeps", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      yield* setDefaults(url, {
        default_transaction_isolation: "serializable",
        standard_conforming_strings: "off",
        client_encoding: "LATIN1",
        DateStyle: "German",
        TimeZone: "Asia/Kathmandu",
        search_path: "nowhere",
        lock_timeout: "1ms",
        idle_session_timeout: "30s",
      })
      const app = Work.toLayer((_, run) => run.commit(Effect.orDie(isolation)))
      const start = (database: Layer.Layer<SqlClient, unknown>) =>
        Layer.build(Layer.fresh(Layer.provideMerge(Engine.layer(app), database)))
      const instances = yield* Effect.all(
        [start(Database.postgres(url)), start(PgClient.layer({ url: Redacted.make(url) }))],
        { concurrency: 2 },
      )
      const enqueue = Effect.forEach(
        Array.from({ length: 60 }, (_, n) => `${n % 5}`),
        (key) => Work.enqueue("tűz", { key, delay: "1 hour" }),
        { concurrency: 10 },
      )
      const enqueued = yield* Effect.forEach(instances, (one) => Effect.provide(enqueue, one), { concurrency: 2 })
      expect(new Set(enqueued.flat().map(({ id }) => id)).size).toBe(5)

      yield* Effect.gen(function* () {
        const { id } = yield* Work.enqueue("tűz")
        expect(yield* Work.await(id)).toBe("read committed")
        expect(yield* Jobs.get(id)).toMatchObject({ payload: "tűz" })
        expect(yield* isolation).toBe("serializable")
      }).pipe(Effect.provide(instances[0]))
    }),
  )

  it.live.skipIf(!hasPgBouncer)(
    "behind a pooler it refuses what it cannot set, and heals after a read-only spell",
    () =>
      Effect.gen(function* () {
        const server = yield* ownServer()
        const bouncer = yield* ownPgBouncer(server.port)
        const operator = yield* connectTo(server.url)
        const change = (setting: string) => operator.unsafe(`alter role postgres in database postgres set ${setting}`)
        const endSessions = operator`select pg_terminate_backend(pid, 5000) from pg_stat_activity
        where backend_type = 'client backend' and pid <> pg_backend_pid()`
        const start = Layer.build(
          Layer.fresh(Layer.provideMerge(Engine.client, Database.postgres(withPort(server.url, bouncer.port)))),
        )

        yield* change("default_transaction_isolation = 'serializable'")
        const { message } = yield* Effect.flip(start)
        expect(message).toMatch(/default_transaction_isolation must be "read committed", not "serializable"/)
        yield* operator.unsafe(message.split("Run: ")[1]!)
        yield* change("statement_timeout = '8s'")
        yield* endSessions

        yield* Effect.gen(function* () {
          yield* Effect.andThen(change("default_transaction_read_only = on"), endSessions)
          yield* until(Effect.isFailure(Work.enqueue({})))
          yield* SqlClient.use((sql) => Effect.replicateEffect(sql`select pg_sleep(0.1)::text`, 5, { concurrency: 5 }))
          yield* change("default_transaction_read_only = off")
          const tenAtOnce = Effect.forEach(Array.from({ length: 10 }), () => Work.enqueue({}, { key: randomUUID() }), {
            concurrency: 10,
          })
          yield* until(Effect.isSuccess(tenAtOnce))
        }).pipe(Effect.provide(yield* start))
      }),
  )
})

describe.skipIf(!hasPostgres)("cronqueue.enqueue", () => {
  const refusal = (sql: SqlClient, text: string) =>
    Effect.map(Effect.flip(sql.unsafe(text)), ({ reason }) => String(reason.cause))

  it.live("needs one grant, which lets a role read nothing", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const owner = yield* connectTo(url)
      const role = yield* newRole(url)
      const app = yield* connectTo(role.url)
      yield* owner.unsafe(`grant usage on schema cronqueue to ${role.name}`)
      expect(yield* refusal(app, "select cronqueue.enqueue('work')")).toContain("permission denied for function")

      yield* owner.unsafe(`grant execute on function cronqueue.enqueue to ${role.name}`)
      yield* app`select cronqueue.enqueue('work', to_jsonb(repeat('x', 500000)), key => 'k')::text`
      expect(yield* owner`select type from cronqueue.job`).toEqual([{ type: "work" }])
      for (const text of ["table cronqueue.job", "table cronqueue.history", "select cronqueue.rescue_jobs()"]) {
        expect(yield* refusal(app, text)).toContain("permission denied")
      }
    }),
  )

  it.live("stays open, after an upgrade, to a role that had been given the tables", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const owner = yield* connectTo(url)
      const role = yield* newRole(url)
      yield* owner.unsafe(`grant usage on schema cronqueue to ${role.name}`)
      yield* owner.unsafe(`grant insert on cronqueue.job to ${role.name}`)
      yield* owner`delete from cronqueue.installed_functions`
      yield* Effect.provideService(Migrations.run(Migrations.engine), SqlClient, owner)
      expect(yield* (yield* connectTo(role.url))`select cronqueue.enqueue('work')::int as id`).toEqual([{ id: 1 }])
    }),
  )
})
