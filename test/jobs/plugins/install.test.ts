import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Schedules } from "../../../src/index.ts"
import { Plugins } from "../../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { engine, rows, runByHand, runs } from "./engine.ts"
import { job, packageFiles, plugin, zip } from "./packages.ts"

const tablesOf = (schema: string) =>
  Effect.map(rows(`select tablename from pg_tables where schemaname = '${schema}' order by 1`), (found) =>
    found.map((row) => Object.values(row)[0]),
  )

describeOnBoth("a plugin's migrations", (database) => {
  it.effect("run once each in order, and a failing one changes nothing", () =>
    Effect.gen(function* () {
      const first = {
        "migrations/1_notes.sql":
          "set timezone to 'Asia/Tokyo'; create table notes (id int primary key, owner int references auth.users); select 1",
        "migrations/10_tags.sql": "create table app__my_app.tags (name text); -- sorts before 1_",
        "migrations/dev/sample.sql": "not sql",
      }
      const broken = {
        "migrations/2_more.sql": "create table more ()",
        "migrations/3_broken.sql": "select * from nowhere",
      }

      const refused = yield* Effect.flip(Plugins.install(plugin({ id: "my-app" }, { ...first, ...broken })))
      expect(refused.message).toMatch(/migrations\/3_broken\.sql: failed: .*"nowhere" does not exist/)
      expect([yield* tablesOf("app__my_app"), yield* tablesOf("auth"), yield* Plugins.list]).toEqual([[], [], []])

      expect((yield* Plugins.install(plugin({ id: "my-app" }, first))).migrations).toEqual([
        "10_tags.sql",
        "1_notes.sql",
      ])
      expect(yield* tablesOf("auth")).toEqual(["users"])
      expect(
        yield* rows("select current_setting('timezone') = 'Asia/Tokyo' or current_schema <> 'public' as leaked"),
      ).toEqual([{ leaked: false }])

      yield* Effect.flip(Plugins.install(plugin({ id: "my-app", version: "1.1.0" }, { ...first, ...broken })))
      expect(yield* tablesOf("app__my_app")).toEqual(["kv_store", "migrations", "notes", "tags"])
      expect(yield* Plugins.list).toMatchObject([{ version: "1.0.0" }])

      const ownTransactions = {
        "migrations/2_enum.sql": "BEGIN; create type mood as enum ('calm'); COMMIT;",
        "migrations/3_value.sql": "alter type mood add value 'glad'",
        "migrations/4_use.sql": "alter table notes add mood mood default 'glad'",
        "migrations/5_index.sql": "create index concurrently on notes (mood)",
      }
      const updated = yield* Plugins.install(
        plugin({ id: "my-app", version: "1.1.0" }, { ...first, ...ownTransactions }),
      )
      expect(updated.migrations).toEqual(["2_enum.sql", "3_value.sql", "4_use.sql", "5_index.sql"])

      yield* Effect.flip(Plugins.install(plugin({ id: "other" }, { ...ownTransactions })))
      expect(yield* tablesOf("app__other")).toEqual([])
    }).pipe(engine({ database })),
  )

  it.effect("share their transaction even where one fails on a feature that PostgreSQL lacks", () =>
    Effect.gen(function* () {
      const first = { "migrations/1.sql": "create table notes (n int); create view seen as select n from notes" }
      yield* Plugins.install(plugin({}, first))
      const update = {
        "migrations/2.sql": "drop table kv_store",
        "migrations/3.sql": "alter table notes alter n type text",
      }
      const refused = yield* Effect.flip(Plugins.install(plugin({ version: "2.0.0" }, { ...first, ...update })))
      expect(refused.message).toContain("migrations/3.sql: failed: cannot alter type of a column used by a view")
      expect(yield* tablesOf("app__demo")).toEqual(["kv_store", "migrations", "notes"])
    }).pipe(engine({ database })),
  )

  it.effect("leave neither their role nor their switched-off triggers on the engine's connection", () =>
    Effect.gen(function* () {
      const session = rows("select current_user::text as role, current_setting('session_replication_role') as mode")
      const careless = { "migrations/1.sql": "set session_replication_role = replica; set role pg_monitor" }
      const before = yield* session
      // A transaction keeps to one connection of the pool.
      const after = yield* SqlClient.SqlClient.use((sql) =>
        sql.withTransaction(Effect.andThen(Plugins.install(plugin({}, careless)), session)),
      )
      expect(after).toEqual(before)
    }).pipe(engine({ database })),
  )
})

it.effect("installing leaves a host's auth tables as they are", () =>
  Effect.gen(function* () {
    const query = { "server/admins.ts": 'export default `select from auth.users, "auth"."user_roles"`' }
    yield* rows("create schema auth")
    yield* rows("create table auth.users as select 'only' as name")
    yield* Plugins.install(yield* Effect.promise(() => zip(packageFiles({}, query))))
    expect(yield* rows("select * from auth.users")).toEqual([{ name: "only" }])
    expect(yield* tablesOf("auth")).toEqual(["user_roles", "users"])
  }).pipe(engine()),
)

it.effect("installing creates only the auth tables that the plugin names", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin({ id: "own" }, { "migrations/1.sql": "create table users (); select from users" }))
    expect(yield* rows("select from pg_namespace where nspname = 'auth'")).toEqual([])
    yield* Plugins.install(plugin({}, { "migrations/1.sql": "create table notes (n int references accounts)" }))
    expect(yield* tablesOf("auth")).toEqual(["accounts"])
  }).pipe(engine()),
)

it.effect("an update whose code cannot load is refused, and the installed version goes on", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin())
    yield* Effect.flip(Plugins.install(plugin({ version: "2.0.0" }, { "server/jobs.ts": 'import "./gone.js"' })))
    expect(yield* Plugins.list).toMatchObject([{ version: "1.0.0" }])
    expect((yield* runByHand()).status).toBe("success")
  }).pipe(engine()),
)

it.effect("server/jobs.js wins over server/jobs.ts", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin({}, { "server/jobs.js": 'export const work = async () => ({ summary: "js" })' }))
    expect((yield* runByHand()).summary).toBe("js")
  }).pipe(engine()),
)

it.effect("an update needs a higher version", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin({ version: "1.9.0" }))
    for (const version of ["1.9.0", "1.9.0-fix", "1.8.10"]) {
      expect((yield* Effect.flip(Plugins.install(plugin({ version })))).message).toContain("above the installed 1.9.0")
    }
    expect(yield* Plugins.install(plugin({ version: "1.10.0" }))).toMatchObject({ previousVersion: "1.9.0" })
  }).pipe(engine()),
)

it.effect("an update keeps a job turned off, and its next run uses the new code, imported modules included", () =>
  Effect.gen(function* () {
    const version = (version: string) =>
      plugin(
        { version },
        {
          "server/jobs.ts": 'import { text } from "./lib/text.js"; export const work = async () => ({ summary: text })',
          "server/lib/text.ts": 'export { text } from "./deep.mjs"',
          "server/lib/deep.mjs": `export const text = "${version}"`,
        },
      )
    yield* Plugins.install(version("1.0.0"))
    expect((yield* runByHand()).summary).toBe("1.0.0")
    yield* Plugins.disableJob("demo", "work")

    expect((yield* Plugins.install(version("2.0.0"))).jobs).toMatchObject([{ enabled: false, nextAt: null }])
    yield* TestEngine.advance("2 hours")
    expect(yield* runs()).toHaveLength(1)
    expect((yield* runByHand()).summary).toBe("2.0.0")
  }).pipe(engine()),
)

it.effect("an update adds jobs, deletes removed ones with their logs, and moves slots whose timing changed", () =>
  Effect.gen(function* () {
    const daily = (id: string, overrides: object = {}) =>
      job({ id, schedule: "0 12 * * *", timezone: "UTC", ...overrides })
    yield* Plugins.install(plugin({ scheduledJobs: ["same", "hour", "zone", "gone"].map((id) => daily(id)) }))
    yield* runByHand("same")
    yield* runByHand("gone")
    yield* Plugins.disableJob("demo", "gone")

    const scheduledJobs = [
      daily("same"),
      daily("hour", { schedule: "0 9 * * *" }),
      daily("zone", { timezone: undefined }),
      daily("new"),
    ]
    const { jobs } = yield* Plugins.install(plugin({ version: "1.1.0", scheduledJobs }))
    expect(jobs.map(({ id, nextAt, lastStatus }) => [id, nextAt?.getUTCHours(), lastStatus])).toEqual([
      ["same", 12, "success"],
      ["hour", 9, null],
      ["zone", 11, null],
      ["new", 12, null],
    ])

    const back = yield* Plugins.install(plugin({ version: "1.2.0", scheduledJobs: [daily("gone")] }))
    expect(back.jobs).toMatchObject([{ enabled: true, lastStatus: null }])
  }).pipe(engine()),
)

it.effect("removing a plugin deletes its jobs and logs, and its data unless that is kept", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin())
    yield* runByHand()
    yield* Plugins.remove("demo", { keepData: true })
    expect([yield* Plugins.list, yield* Schedules.list({}), yield* TestEngine.runs()]).toEqual([[], [], []])
    expect(yield* tablesOf("app__demo")).toContain("kv_store")

    yield* Plugins.install(plugin())
    expect(yield* runs()).toEqual([])
    yield* Plugins.remove("demo")
    expect(yield* tablesOf("app__demo")).toEqual([])
    expect((yield* Effect.flip(Plugins.remove("demo"))).message).toContain('No plugin "demo"')
  }).pipe(engine()),
)

it.effect("removing a plugin drops the schema of its name only if some version of it had the database permission", () =>
  Effect.gen(function* () {
    const withoutDatabase = plugin({ version: "2.0.0", permissions: ["scheduler"] })
    yield* rows("create schema app__demo")
    yield* rows("create table app__demo.theirs (n int)")
    yield* Plugins.install(withoutDatabase)
    yield* Plugins.remove("demo")
    expect(yield* tablesOf("app__demo")).toEqual(["theirs"])

    yield* Plugins.install(plugin())
    yield* Plugins.install(withoutDatabase)
    yield* Plugins.remove("demo")
    expect(yield* tablesOf("app__demo")).toEqual([])
  }).pipe(engine()),
)

it.effect("a job is scheduled whatever its description holds", () =>
  Effect.gen(function* () {
    const odd = `a\0\ud83d${"x".repeat(3000)}`
    const scheduledJobs = [job({ description: odd }), job({ id: "other", description: { en: odd } })]
    const { jobs } = yield* Plugins.install(plugin({ scheduledJobs }))
    expect(jobs.map(({ nextAt }) => nextAt?.getUTCHours())).toEqual([9, 9])
  }).pipe(engine()),
)
