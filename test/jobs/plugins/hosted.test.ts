import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { spawnSync } from "node:child_process"
import { randomBytes } from "node:crypto"
import { existsSync } from "node:fs"
import pg from "pg"
import { Database } from "../../../src/index.ts"
import { Plugins } from "../../../src/jobs/plugins/index.ts"
import { freshPostgresUrl, hasPostgres, migratedPostgresUrl } from "../../support/databases.ts"
import { ownPgBouncer } from "../../services/database/support.ts"
import { engine, rows, runByHand } from "./engine.ts"
import { plugin, pluginRunning } from "./packages.ts"

const hasPgBouncer = existsSync("/usr/sbin/pgbouncer") || spawnSync("pgbouncer", ["--version"]).status === 0

const connected = (url: string) =>
  Effect.acquireRelease(
    Effect.promise(() => new pg.Client(url).connect()),
    (client) => Effect.promise(() => client.end()),
  )

const relationsIn = (schema: string) =>
  Effect.map(
    rows(
      `select relname from pg_class c join pg_namespace n on n.oid = relnamespace where nspname = '${schema}' order by 1`,
    ),
    (found) => found.map((row) => Object.values(row)[0]),
  )

/** As on Supabase: `auth` belongs to someone else, and has `users` but not the rest. */
const withForeignAuth = Layer.unwrap(
  Effect.gen(function* () {
    const url = new URL(yield* freshPostgresUrl)
    const owner = yield* connected(url.href)
    const role = `app_${randomBytes(6).toString("hex")}`
    yield* Effect.acquireRelease(
      Effect.promise(() =>
        owner.query(`
          create role ${role} login password 'test';
          grant create on database "${url.pathname.slice(1)}" to ${role};
          create schema auth; create table auth.users (id int primary key);
          grant usage on schema auth to ${role}; grant select, references on auth.users to ${role}`),
      ),
      () => Effect.promise(() => owner.query(`drop owned by ${role} cascade; drop role ${role}`)),
    )
    return Layer.orDie(Database.postgres(Object.assign(url, { username: role, password: "test" }).href))
  }),
)

it.effect.skipIf(!hasPostgres)("a plugin installs where the role may not create in auth", () =>
  Effect.gen(function* () {
    expect((yield* Plugins.install(plugin({ id: "plain", permissions: ["scheduler"] }))).warnings).toEqual([])
    const migration = { "migrations/1.sql": "create table notes (owner int references auth.users)" }
    const reader = pluginRunning("await ctx.db.query('select * from auth.users')", {}, migration)
    expect((yield* Plugins.install(reader)).warnings).toEqual([])
    expect((yield* runByHand()).status).toBe("success")

    const needy = pluginRunning("await ctx.db.query('select * from auth.user_roles')", { id: "needy" })
    expect((yield* Plugins.install(needy)).warnings).toEqual([
      { place: "auth.user_roles", problem: expect.stringContaining("this role may not create it") },
    ])
  }).pipe(engine({ database: withForeignAuth })),
)

/** Three server connections that take turns, so that no two transactions in a row share one. */
const behindPgBouncer = Layer.unwrap(
  Effect.gen(function* () {
    const url = new URL(yield* migratedPostgresUrl)
    const { port } = yield* ownPgBouncer(Number(url.port), ["server_round_robin = 1"])
    url.port = String(port)
    const clients = yield* Effect.replicateEffect(connected(url.href), 3)
    for (const statement of ["begin", "commit"]) {
      yield* Effect.promise(() => Promise.all(clients.map((client) => client.query(statement))))
    }
    return Layer.orDie(Database.postgres(url.href))
  }),
)

describe.skipIf(!hasPostgres || !hasPgBouncer)("behind PgBouncer", () => {
  const searchPaths = Effect.map(Effect.replicateEffect(rows("show search_path"), 12), (found) => [
    ...new Set(found.map(([row]) => Object.values(row ?? {})[0])),
  ])

  it.effect("migrations that commit by themselves land in the plugin's schema, and leave no search path behind", () =>
    Effect.gen(function* () {
      const files = {
        "migrations/1.sql": `BEGIN; create table a (note text default 'x; commit; y'); COMMIT;
          create function twice(text) returns text language sql immutable as $f$ select $1 || $1; $f$;
          /* it's over; */ end; create table b (n int) -- no semicolon`,
        "migrations/2.sql": "create table c (n int)",
        "migrations/3.sql": "-- concurrently\ncreate index concurrently a_twice on a (twice(note));",
      }
      yield* Plugins.install(plugin({}, files))
      expect(yield* relationsIn("app__demo")).toEqual(expect.arrayContaining(["a", "a_twice", "b", "c"]))
      expect(yield* rows("insert into app__demo.a default values returning note")).toEqual([{ note: "x; commit; y" }])

      const failing = { ...files, "migrations/4.sql": "create table d (); commit; select * from nowhere" }
      expect((yield* Effect.flip(Plugins.install(plugin({ version: "2.0.0" }, failing)))).message).toContain("nowhere")
      expect(yield* relationsIn("public")).toEqual([])
      expect(yield* searchPaths).toEqual(['"$user", public'])
    }).pipe(engine({ database: behindPgBouncer })),
  )
})
