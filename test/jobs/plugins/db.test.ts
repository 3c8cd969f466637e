import { Effect, Exit, Scope } from "effect"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { type PluginContext, pluginContext } from "../../../src/testing/index.ts"
import { freshPostgresUrl, hasPostgres } from "../../support/databases.ts"
import { pluginRunning } from "./packages.ts"

describe.each(hasPostgres ? ["embedded", "PostgreSQL"] : ["embedded"])("ctx.db on %s", (database) => {
  const scope = Scope.makeUnsafe()
  let kit: PluginContext
  const query = (sql: string, params?: Array<unknown>) => kit.ctx.db.query(sql, params)
  const values = async () => (await query("delete from app__demo.item returning n")).rows.map(({ n }) => n)

  beforeAll(async () => {
    const databaseUrl =
      database === "embedded" ? undefined : await Effect.runPromise(Scope.provide(freshPostgresUrl, scope))
    const careless = `
      const client = await ctx.db.connect()
      await client.query("create temp table scratch (n int); set timezone to 'Asia/Tokyo'")
      await client.query("begin")
      await client.query("insert into app__demo.item values (1)")
      for (let n = 0; n < 5; n++) await ctx.db.connect()
      Object.assign(globalThis, { leaked: { client, db: ctx.db } })`
    const folder = pluginRunning(careless, {}, { "migrations/001.sql": "create table item (n int primary key)" })
    // node-postgres alone would insist on TLS here, where the engine does without.
    kit = await pluginContext(folder, { databaseUrl: databaseUrl?.replace(/^[^?]*$/, "$&?sslmode=prefer") })
  })
  afterAll(async () => {
    await kit.close()
    await Effect.runPromise(Scope.close(scope, Exit.void))
  })

  it("gives node-postgres's types", async () => {
    const { rows } = await query(
      `select 1::int2 a, 2 b, 1.5::float8 c, count(*) d, 1.10::numeric e, '2030-01-02T03:04:05Z'::timestamptz f,
         '2030-01-02'::date g, '2030-01-02 03:04'::timestamp h, $1::jsonb i, $2::int[] j, $3::bytea k, $4 l,
         array[9007199254740993] m, null n, 2 = any($2::int[]) o`,
      [{ x: [1] }, [1, 2], Buffer.from([0, 255]), 5],
    )
    expect(rows).toStrictEqual([
      {
        a: 1,
        b: 2,
        c: 1.5,
        d: "1",
        e: "1.10",
        f: new Date("2030-01-02T03:04:05Z"),
        g: new Date(2030, 0, 2),
        h: new Date(2030, 0, 2, 3, 4),
        i: { x: [1] },
        j: [1, 2],
        k: Buffer.from([0, 255]),
        l: "5",
        m: ["9007199254740993"],
        n: null,
        o: true,
      },
    ])
  })

  it("gives rowCount, and errors with their SQLSTATE", async () => {
    expect((await query("insert into app__demo.item values (1), ($1)", [2])).rowCount).toBe(2)
    expect((await query("select from app__demo.item")).rowCount).toBe(2)
    expect((await query("do $$ begin end $$")).rowCount).toBeNull()
    await expect(query("insert into app__demo.item values ($1)", [1])).rejects.toMatchObject({
      code: "23505",
      constraint: "item_pkey",
    })
    await expect(query("selec $1", [1])).rejects.toMatchObject({ code: "42601" })
    expect(await values()).toEqual([1, 2])
  })

  it("carries large values both ways", async () => {
    const text = "é".repeat(1_500_000)
    expect((await query("select $1::text = repeat('é', 1500000) same, $1::text as text", [text])).rows[0]).toEqual({
      same: true,
      text,
    })
  })

  it("has kv_store, to upsert into", async () => {
    const put =
      "insert into app__demo.kv_store (key, value) values ('k', $1) on conflict (key) do update set value = $1 returning value"
    await query(put, [{ n: 1 }])
    expect((await query(put, [{ n: 2 }])).rows).toEqual([{ value: { n: 2 } }])
  })

  it("commits and rolls back transactions that run at once, each on its own", async () => {
    const transaction = async (n: number) => {
      const client = await kit.ctx.db.connect()
      await client.query("BEGIN")
      await client.query("insert into app__demo.item values ($1)", [n])
      await client.query(n % 2 === 0 ? "COMMIT" : "ROLLBACK")
      client.release()
    }
    await Promise.all([1, 2, 3, 4].map(transaction))
    expect(new Set(await values())).toEqual(new Set([2, 4]))
  })

  it("answers other queries during a transaction, and their failure does not spoil it", async () => {
    const client = await kit.ctx.db.connect()
    await client.query("begin; insert into app__demo.item values (1)")
    await expect(query("select 1 / 0")).rejects.toMatchObject({ code: "22012" })
    expect((await query("select 7 as n")).rows).toEqual([{ n: 7 }])
    await client.query("commit")
    await client.query("begin")
    await expect(client.query("select 1 / $1", [0])).rejects.toMatchObject({ code: "22012" })
    await expect(client.query("select 1")).rejects.toMatchObject({ code: "25P02" })
    await client.query("rollback")
    client.release()
    expect(await values()).toEqual([1])
  })

  it("rolls back a connection that is released with an error, and keeps what is written after it", async () => {
    const client = await kit.ctx.db.connect()
    await client.query("begin; insert into app__demo.item values (1)")
    Reflect.apply(client.release.bind(client), undefined, [new Error("broken")])
    await query("insert into app__demo.item values (2)")
    expect(await values()).toEqual([2])
  })

  it("keeps a connection's settings to that connection", async () => {
    const client = await kit.ctx.db.connect()
    await client.query("set search_path to app__demo")
    expect((await client.query("select from item")).rowCount).toBe(0)
    await expect(query("select from item")).rejects.toMatchObject({ code: "42P01" })
    await client.query("reset search_path")
    client.release()
  })

  it("rolls back and closes what a run leaves behind", async () => {
    await kit.run("work")
    await kit.run("work")
    expect(await values()).toEqual([])
    expect((await query("show timezone")).rows).not.toEqual([{ TimeZone: "Asia/Tokyo" }])
    const { client, db } = Reflect.get(globalThis, "leaked")
    await expect(client.query("commit")).rejects.toThrow(/ended|closed|connection/)
    await expect(db.query("select 1")).rejects.toThrow("This run has ended")
  })
})
