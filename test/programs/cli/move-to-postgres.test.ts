import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Database } from "../../../src/index.ts"
import { copyDatabase } from "../../../src/services/database/move/move.ts"
import { encryptionKey } from "../../data-promise/app.ts"
import { releases } from "../../data-promise/releases.ts"
import { makeProject } from "../../support/binary.ts"
import { freshPostgresUrl, hasPostgres } from "../../support/databases.ts"

const usersOwn = String.raw`
  create type mood as enum ('fine', 'odd');
  create table "Odd ""name""" (
    id int generated always as identity primary key, gone int, "select" text, mood mood, moods mood[], amount numeric,
    ratio float8, at timestamptz, span interval, raw json, bytes bytea, twice int generated always as (id * 2) stored);
  alter table "Odd ""name""" drop gone, alter mood set (n_distinct = 2);
  insert into "Odd ""name""" ("select", mood, moods, amount, ratio, at, span, raw, bytes) values
    (E'a\n\\restrict $$ ''ő''', 'odd', '{fine,NULL}', 1.10, 0.1::float8 + 0.2, '2030-01-02 03:04:05.678901+01', '1 mon -2 s',
     '{"a": 1,  "a": "\u0000"}', '\x00ff'),
    ('', null, '{}', 'NaN', '-Infinity', 'infinity', null, 'null', '');
  create table large as select n, repeat(n::text, 1500000) as text from generate_series(1, 3) n;
  create table part (n int) partition by range (n);
  create table part_low partition of part for values from (0) to (10);
  insert into part values (1);
  create materialized view total as select sum(n) from part;
  create function refuse() returns trigger language plpgsql as $f$ begin raise 'no new rows'; end $f$;
  create trigger refuse before insert on large execute function refuse();
  create sequence unused start 5;
  create table attachment as select lo_from_bytea(0, 'content') as id;
  insert into cronqueue.worker (name, mode, concurrency, types, lease_ms) values ('killed', 'serve', 1, '{}', 1e13);`

const run = (text: string) => SqlClient.SqlClient.use((sql) => sql.unsafe<{ value: string }>(text))
const values = (text: string) => Effect.map(run(text), (rows) => rows.map(({ value }) => value))

/** A hash of each table's rows, the state of each sequence, and the names of indexes, triggers and foreign keys. */
const contents = Effect.gen(function* () {
  yield* run("set local time zone 'UTC'")
  const own = "relnamespace::regnamespace::text !~ '^(pg_|information_schema)'"
  const names = (kinds: string) =>
    values(`select oid::regclass::text as value from pg_class where relkind in (${kinds}) and ${own}`)
  const found: Record<string, ReadonlyArray<string>> = {}
  for (const name of yield* names("'r', 'm'")) {
    found[name] = yield* values(
      `select md5(string_agg(t::text, '' order by t::text collate "C")) as value from ${name} t`,
    )
  }
  for (const name of yield* names("'S'"))
    found[name] = yield* values(`select last_value::text || is_called as value from ${name}`)
  found["indexes"] = (yield* names("'i'")).toSorted()
  found["keys"] = yield* values(
    "select conname as value from pg_constraint where contype = 'f' union select tgname from pg_trigger where not tgisinternal order by 1",
  )
  found["large objects"] = yield* values("select lo_get(oid)::text as value from pg_largeobject_metadata")
  return found
}).pipe((read) => SqlClient.SqlClient.use((sql) => sql.withTransaction(read)))

it.live.skipIf(!hasPostgres)(
  "move-to-postgres copies everything or nothing, and leaves the embedded database as it is",
  () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const project = yield* Effect.acquireRelease(
        Effect.promise(() => makeProject({ ".cronqueue/encryption.key": encryptionKey }, { DATABASE_URL: url })),
        ({ remove }) => Effect.promise(remove),
      )
      const move = (env: Record<string, string> = { CRONQUEUE_ENCRYPTION_KEY: encryptionKey }) =>
        Effect.promise(() => project.runWith(env, "move-to-postgres"))
      const refusal = (problem: RegExp) => ({ code: 1, stderr: expect.stringMatching(problem) })
      const inSource = Effect.provide(Database.embedded({ dataDir: join(project.folder, ".cronqueue") }))
      const inTarget = Effect.provide(Database.postgres(url))

      expect(yield* move({})).toMatchObject(refusal(/Nothing was moved.*Set CRONQUEUE_ENCRYPTION_KEY to that file's/))
      expect(yield* move()).toMatchObject(refusal(/there is no embedded database in/))
      const original = yield* Effect.gen(function* () {
        yield* releases()[0]!.restore
        yield* run(`do $do$ begin execute $sql$${usersOwn}$sql$; end $do$`)
        const before = yield* contents
        expect(yield* move()).toMatchObject(refusal(/another process is using/))

        // Opening the folder takes seconds, so these two fail on the one that is open.
        const source = yield* SqlClient.SqlClient
        const copyFails = Effect.flip(SqlClient.SqlClient.use((target) => copyDatabase(source, target)))
        yield* Effect.gen(function* () {
          yield* run("create schema cronqueue")
          expect((yield* copyFails).message).toContain("is in use, as it has the schema cronqueue")
          yield* run("drop schema cronqueue")
          // This name is met only after every row has been copied.
          yield* run('create table neighbour (n int constraint "Odd ""name""_pkey" primary key)')
          const untouched = yield* contents
          expect((yield* copyFails).message).toMatch(/Nothing was moved.*already exists/)
          expect(yield* contents).toEqual(untouched)
          yield* run("drop table neighbour")
        }).pipe(inTarget)
        expect(yield* contents).toEqual(before)
        return before
      }).pipe(inSource)

      // In a process of its own, because the bundled binary carries pg_dump in a different form.
      const moving = project.start(["move-to-postgres"], { env: { CRONQUEUE_ENCRYPTION_KEY: encryptionKey } })
      expect(yield* Effect.promise(() => moving.finished)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/app__archive +3 +3\n/),
        stderr: "",
      })
      expect(yield* inTarget(contents)).toEqual({ ...original, "cronqueue.worker": [null] })
    }),
)
