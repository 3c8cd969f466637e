import { fileURLToPath } from "node:url"
import { describe, expect, it } from "@effect/vitest"
import { Clock, Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { TestClock } from "effect/testing"
import { Database, Doctor, type DoctorReport, Engine, Job } from "../../../src/index.ts"
import { call, startServer } from "../../support/api.ts"
import { makeProject } from "../../support/binary.ts"
import { embedded, freshPostgresUrl, hasPostgres, migratedPostgresUrl } from "../../support/databases.ts"
import { hasPgBouncer } from "../../support/postgres-server.ts"
import { connectTo, nameOf, newRole, ownPgBouncer, ownServer, withPort } from "./support.ts"

const Work = Job.make("work")
const works = Work.toLayer(() => Effect.void)

const examine = (url: string, options?: Parameters<typeof Doctor.run>[0]) =>
  Effect.provide(Doctor.run(options), Layer.fresh(Database.postgres(url)))

/** The tests' server does not flush to disk, and is shared with tests that take its connections. */
const faultsOf = ({ findings }: DoctorReport) =>
  findings
    .filter(({ level, check }) => level !== "ok" && check !== "upkeep" && check !== "connections")
    .map(({ level, code }) => `${level} ${code}`)

const follow = (sql: SqlClient, remedy: string | null | undefined) =>
  sql.unsafe(`do $$ begin ${remedy?.split("`")[1]}; end $$`)

const remedyOf = ({ findings }: DoctorReport, code: string) => findings.find((found) => found.code === code)?.remedy

const startWorker = (url: string) =>
  Layer.build(Layer.fresh(Layer.provideMerge(Engine.layer(works), Database.postgres(url))))

describe.skipIf(!hasPostgres)("the doctor", () => {
  it.live("tells a new role how to get the right to migrate, and changes nothing itself", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const [owner, role] = [yield* connectTo(url), yield* newRole(url)]
      const report = yield* examine(role.url)
      expect([report.ok, faultsOf(report)]).toEqual([false, ["problem cannot_create"]])
      yield* follow(owner, remedyOf(report, "cannot_create"))
      expect(faultsOf(yield* examine(role.url))).toEqual([])
      expect(faultsOf(yield* examine(role.url, { migrate: false }))).toEqual(["problem schema_older"])
      expect(yield* owner`select from pg_namespace where nspname = 'cronqueue'`).toEqual([])
      yield* Effect.scoped(startWorker(role.url))
      expect(faultsOf(yield* examine(role.url))).toEqual([])
    }),
  )

  it.live("gives the grants that a worker's role lacks, without which the worker refuses to start", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const [owner, role] = [yield* connectTo(url), yield* newRole(url)]
      expect((yield* Effect.flip(startWorker(role.url))).message).toMatch(/lacks rights on .* Run: grant usage/)
      yield* follow(owner, remedyOf(yield* examine(role.url), "privileges_lacking"))
      expect(faultsOf(yield* examine(role.url))).toEqual(["warning not_owner"])
      const runOne = Effect.flatMap(Work.enqueue({}), ({ id }) => Work.await(id))
      yield* Effect.scoped(Effect.flatMap(startWorker(role.url), (worker) => Effect.provide(runOne, worker)))
    }),
  )

  it.live("names a read-only database, on which a worker refuses to start", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      yield* (yield* connectTo(url)).unsafe(`alter database ${nameOf(url)} set default_transaction_read_only = on`)
      expect(faultsOf(yield* examine(url))).toEqual(["problem server_read_only"])
      expect((yield* Effect.flip(startWorker(url))).message).toMatch(/is read-only\. Point DATABASE_URL/)
    }),
  )

  it.effect("notices a clock that differs, an unknown zone, and a publication that would stop the queue", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const sql = yield* TestClock.withLive(connectTo(url, 3))
      yield* sql`alter table cronqueue.job replica identity nothing`
      yield* sql`create publication everything for table cronqueue.job`
      yield* TestClock.setTime((yield* TestClock.withLive(Clock.currentTimeMillis)) - 3_600_000)
      const report = yield* Effect.provideService(Doctor.run({ zone: "Mars/Olympus" }), SqlClient, sql)
      expect(faultsOf(report)).toEqual(["problem no_replica_identity", "warning clock_skew", "problem zone_unknown"])
    }),
  )

  it.live.skipIf(!hasPgBouncer)(
    "tells the settings that the engine can set from those that a pooler keeps from it",
    () =>
      Effect.gen(function* () {
        const server = yield* ownServer()
        const bouncer = yield* ownPgBouncer(server.port)
        yield* (yield* connectTo(server.url))`alter role postgres set default_transaction_isolation = 'serializable'`
        const direct = yield* examine(server.url)
        expect([direct.ok, direct.findings.map(({ code }) => code)]).toEqual([
          true,
          expect.arrayContaining(["setting_set", "pooler_ok", "safeguard_off", "connections_ok"]),
        ])
        const pooled = yield* examine(withPort(server.url, bouncer.port))
        expect(faultsOf(pooled)).toEqual(["warning pooler_deaf", "problem setting_unsuitable"])
      }),
  )

  it.live("is not alone in working on a read-only database: so do status and the lists", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const config = "handlers: { note: { command: [cat] } }\non: { notification.created: note }"
      const app = fileURLToPath(new URL("../../../examples/shop/app.ts", import.meta.url))
      const project = yield* Effect.acquireRelease(
        Effect.promise(() => makeProject({ "cronqueue.yaml": config }, { DATABASE_URL: url, CRONQUEUE_APP: app })),
        ({ remove }) => Effect.promise(remove),
      )
      const run = (...args: Array<string>) => Effect.promise(() => project.run(...args))
      yield* run("enqueue", "note")
      yield* (yield* connectTo(url)).unsafe(`alter database ${nameOf(url)} set default_transaction_read_only = on`)

      expect(yield* run("status", "--json")).toMatchObject({
        code: 1,
        stderr: "",
        stdout: expect.stringContaining('"database_read_only"'),
      })
      expect(yield* run("jobs", "list")).toMatchObject({ code: 0, stdout: expect.stringMatching(/note .* ready/) })
      expect(yield* run("enqueue", "note")).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/did not complete a request.* read-only[^]+refused.* read-only/),
      })
    }),
  )

  it.live("as a command, exits 1 on a key that opens nothing, and on a database that is not there", () =>
    Effect.gen(function* () {
      const url = yield* migratedPostgresUrl
      const doctor = (env: Record<string, string>) =>
        Effect.promise(async () => (await makeProject({}, env)).run("doctor"))
      yield* Effect.promise(async () => (await makeProject({}, { DATABASE_URL: url })).run("migrate"))
      const healthy = yield* doctor({ DATABASE_URL: url, CRONQUEUE_ADMIN_TOKEN: "hunter2" })
      expect([healthy.code, healthy.stdout]).toEqual([0, expect.stringMatching(/warning +tokens +CRONQUEUE_ADMIN/)])
      expect(healthy.stdout).not.toContain("hunter2")

      yield* (yield* connectTo(url))`insert into office.tax_user (name, credentials) values ('u', 'v1.AAAA')`
      const keyless = yield* doctor({ DATABASE_URL: url })
      expect([keyless.code, keyless.stdout]).toEqual([1, expect.stringMatching(/PROBLEM +key +1 of 1 .* is not set/)])
      const missing = yield* doctor({ DATABASE_URL: `${url}_gone` })
      expect([missing.code, missing.stdout]).toEqual([1, expect.stringContaining("Create the database")])
    }),
  )
})

it.live("the API runs an app's own checks too, and one that fails stops no other", () => {
  const app = Layer.merge(
    Doctor.check("broken", Effect.fail(new Error("no answer"))),
    Doctor.check("own", Effect.succeed([{ level: "ok", code: "own", message: "Fine.", remedy: null, facts: {} }])),
  )
  return Effect.gen(function* () {
    const { json } = yield* call(`${yield* startServer({ access: {} })}/api/v1/doctor`)
    expect(faultsOf(json)).toEqual(["warning embedded", "problem check_failed"])
    expect(json.findings.at(-1)).toMatchObject({ check: "own", message: "Fine." })
  }).pipe(Effect.provide(Layer.provideMerge(Engine.manual(app), embedded)))
})
