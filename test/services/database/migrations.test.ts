import { mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { TestClock } from "effect/testing"
import { Database, Engine, Job, type MigrationSet, Migrations } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBothEmpty, freshPostgresUrl, hasPostgres } from "../../support/databases.ts"
import { freePort } from "../../support/postgres-server.ts"

const first = { name: "table", sql: "create table shop.item (id int); insert into shop.item values (1);" }
const shop = (...steps: MigrationSet["steps"]): MigrationSet => ({ name: "shop", schema: "shop", steps })

describeOnBothEmpty("migrations", (database) => {
  it.effect("let an older build start on a newer schema, until a step says that it breaks older builds", () =>
    Effect.gen(function* () {
      const additive = { name: "column", sql: "alter table shop.item add name text" }
      expect(yield* Migrations.run(shop(first, additive))).toEqual(["table", "column"])
      expect(yield* Migrations.run(shop(first))).toEqual([])
      yield* Migrations.run(
        shop(first, additive, {
          name: "rename",
          sql: "alter table shop.item rename id to code",
          breaksOlderBuilds: true,
        }),
      )
      expect(yield* Effect.flip(Migrations.run(shop(first, additive)))).toMatchObject({
        _tag: "SchemaMismatch",
        needed: 3,
        found: 2,
      })
    }).pipe(Effect.provide(database)),
  )

  it.effect("install edited functions at the next start, unless the database has a later version of them", () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient
      const priceAfter = (version: string, price: number) => {
        const body = `create or replace function shop.price() returns int language sql as 'select ${price}';`
        return Effect.andThen(
          Migrations.run({ ...shop(first), functions: { version, sql: body } }),
          Effect.map(sql<{ price: number }>`select shop.price()`, ([row]) => row?.price),
        )
      }
      expect(yield* priceAfter("0.9.0", 1)).toBe(1)
      expect(yield* priceAfter("0.9.0", 2)).toBe(2)
      expect(yield* priceAfter("0.10.0", 3)).toBe(3)
      expect(yield* priceAfter("0.9.0", 2)).toBe(3)
    }).pipe(Effect.provide(database)),
  )

  it.effect("give an existing database a changed line of the claim at the next start", () =>
    Effect.gen(function* () {
      const { engine } = Migrations
      const { version, sql } = engine.functions!
      const line = "c := cronqueue.take_ordinary(c);"
      expect(sql).toContain(line)
      yield* Migrations.run({ ...engine, functions: { version, sql: sql.replace(line, "null;") } })

      const Work = Job.make("work")
      const start = (migrate: boolean) =>
        Layer.fresh(
          Engine.manual(
            Work.toLayer(async () => {}),
            { migrate },
          ),
        )
      expect((yield* Effect.flip(Effect.scoped(Layer.build(start(false))))).message).toMatch(/older SQL functions/)
      const pass = yield* Effect.provide(Effect.andThen(Work.enqueue({}), Engine.tick()), start(true))
      expect(pass.succeeded).toBe(1)
    }).pipe(TestClock.withLive, Effect.provide(database)),
  )

  it.effect("leave nothing behind when a step fails", () =>
    Effect.gen(function* () {
      yield* Effect.flip(Migrations.run(shop(first, { name: "broken", sql: "alter table shop.missing add x int" })))
      expect(yield* Migrations.run(shop(first))).toEqual(["table"])
    }).pipe(Effect.provide(database)),
  )

  it.effect("can be turned off, and the printed script then makes the engine start", () =>
    Effect.gen(function* () {
      const start = Effect.scoped(Layer.build(Layer.fresh(Engine.clientWith({ migrate: false }))))
      expect((yield* Effect.flip(start)).message).toMatch(/version 0.*Run "cronqueue migrate"/)
      yield* SqlClient.use((sql) => sql.unsafe(Migrations.print(Migrations.engine)))
      yield* start
    }).pipe(Effect.provide(database)),
  )
})

describe("opening a database", () => {
  it.live.skipIf(!hasPostgres)("ten instances that meet an empty one apply each migration once, and all start", () =>
    Effect.gen(function* () {
      const database = Database.postgres(yield* freshPostgresUrl)
      const instance = Layer.fresh(Layer.provide(Engine.manual(Migrations.layer(shop(first))), database))
      yield* Effect.replicateEffect(Effect.scoped(Layer.build(instance)), 10, { concurrency: 10 })
      expect(
        yield* Effect.provide(
          SqlClient.use((sql) => sql`select id from shop.item`),
          database,
        ),
      ).toEqual([{ id: 1 }])
    }),
  )

  it.live("an unreachable server or a mistyped address gets a message without the password", () =>
    Effect.gen(function* () {
      const port = yield* Effect.promise(freePort)
      const messageFor = (url: string) =>
        Effect.map(Effect.flip(Layer.build(Database.postgres(url))), (error) => error.message)
      const refused = yield* messageFor(`postgres://app:hunter2@127.0.0.1:${port}/shop`)
      expect(refused).toMatch(new RegExp(`127.0.0.1:${port}/shop: .*ECONNREFUSED.*Check DATABASE_URL`))
      expect(refused + (yield* messageFor("mysql://app:hunter2@127.0.0.1/shop"))).not.toContain("hunter2")
    }),
  )

  it.live("an embedded one refuses a second opener, and keeps its jobs for the next", () =>
    Effect.gen(function* () {
      const dataDir = yield* Effect.acquireRelease(
        Effect.promise(() => mkdtemp(join(tmpdir(), "cronqueue-"))),
        (folder) => Effect.promise(() => rm(folder, { recursive: true })),
      )
      const client = () => Layer.fresh(Layer.provide(Engine.client, Database.embedded({ dataDir })))
      yield* Effect.gen(function* () {
        yield* Job.make("work").enqueue("kept")
        expect(yield* Effect.flip(Effect.scoped(Layer.build(client())))).toMatchObject({ _tag: "DataFolderInUse" })
      }).pipe(Effect.provide(client()))
      expect(yield* Effect.provide(TestEngine.enqueued(), client())).toMatchObject([{ payload: "kept" }])
    }),
  )
})
