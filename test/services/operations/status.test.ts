import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer } from "effect"
import { SqlClient } from "effect/sql"
import { Engine, Job, Jobs, Source, StatusSection, Step, Switches } from "../../../src/index.ts"
import { statusText } from "../../../src/services/operations/status-text.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth, hasPostgres, postgres } from "../../support/databases.ts"

const Work = Job.make("work")
const work = Work.toLayer(() => Effect.void)
const start = "2027-03-01T08:00:00Z"
const problemCodes = Effect.map(Engine.status, ({ problems }) => problems.map(({ code }) => code))

describeOnBoth("status", (database) => {
  it.effect("is well for 180 seconds after a pass, and shows the backlog with its oldest wait", () =>
    Effect.gen(function* () {
      expect(yield* problemCodes).toEqual(["no_heartbeat"])
      yield* Work.enqueue(null)
      yield* TestEngine.tick()
      yield* Work.enqueueMany([{ payload: 1 }, { payload: 2, delay: "1 day" }])
      yield* TestEngine.advance("180 seconds")
      expect(statusText(yield* Engine.status)).toBe(
        [
          "cronqueue status at 2027-03-01T08:03:00Z: OK",
          "",
          "Engine",
          "  Heartbeat  2027-03-01T08:00:00Z (3m ago)",
          "  Pass lock  free",
          "  Last pass  1 processed, 1 succeeded, 0 retried, 0 failed, 0 skipped",
          "  Switches   master on, maintenance off",
          "",
          "Workers",
          "  none",
          "",
          "Backlog",
          "  TYPE  READY  SCHEDULED  RUNNING  OLDEST WAIT",
          "  work  1      1          0        3m",
          "",
          "Crontab line, where `serve` does not run",
          "  * * * * * cronqueue tick",
        ].join("\n"),
      )
      yield* TestEngine.advance("1 second")
      expect(yield* Engine.status).toMatchObject({
        ok: false,
        problems: [{ code: "stale_heartbeat", facts: { seconds: 181 } }],
      })
    }).pipe(Effect.provide(TestEngine.layer(work, { database, start, manual: true }))),
  )
})

it.effect("status names unhandled types and failing steps, sources and sections, and shows a host's section", () => {
  const app = Layer.mergeAll(
    work,
    Step.make("backup", { every: "pass" }, Effect.fail(new Error("The disk is full."))),
    Source.make("customers", Work, Effect.fail(new Error("The CRM is down."))),
    StatusSection.make(
      "disk",
      Effect.succeed({ title: "Disk", lines: ["3 GB free"], warnings: ["Nearly full."], data: { free: 3 } }),
    ),
    StatusSection.make("broken", Effect.die(new Error("No such table."))),
  )
  return Effect.gen(function* () {
    yield* Jobs.enqueueMany([{ type: "stray\u001b[2J\nOK" }])
    yield* TestEngine.advance("1 minute")
    const report = yield* Engine.status
    expect(report.problems.map(({ message }) => message)).toEqual(
      ["has a handler", "The disk is full", "The CRM is down", "No such table"].map((text) =>
        expect.stringMatching(text),
      ),
    )
    expect(report).toMatchObject({
      ok: false,
      warnings: [{ message: "Nearly full." }],
      failingSteps: [{ name: "backup" }],
    })
    expect(report.sections).toContainEqual({ name: "disk", title: "Disk", lines: ["3 GB free"], data: { free: 3 } })
    expect(statusText(report)).toContain("Disk\n  3 GB free")
    expect(statusText(report)).toContain(`"stray [2J OK"`)
  }).pipe(Effect.provide(TestEngine.layer(app, { database: anyDatabase })))
})

it.effect("an engine that an operator has switched off is a warning, not a fault", () =>
  Effect.gen(function* () {
    yield* Switches.set("master", false)
    yield* TestEngine.advance("1 hour")
    expect(yield* Engine.status).toMatchObject({
      ok: true,
      warnings: [{ code: "master_off" }],
      workers: [{ mode: "serve", suspect: false }],
    })
  }).pipe(Effect.provide(TestEngine.layer(work, { database: anyDatabase }))),
)

it.live.skipIf(!hasPostgres)(
  "jobs keep flowing while vacuum is held back, and a warning names the transaction until it ends",
  () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      const warnings = Effect.andThen(
        sql`vacuum cronqueue.job`,
        Effect.map(Engine.status, (report) => report.warnings),
      )
      const opened = yield* Deferred.make<number>()
      const holder = yield* sql<{ pid: number }>`select pg_backend_pid() as pid, txid_current()::text`.pipe(
        Effect.flatMap(([row]) => Deferred.succeed(opened, row!.pid)),
        Effect.andThen(Effect.never),
        sql.withTransaction,
        Effect.forkChild,
      )
      const pid = yield* Deferred.await(opened)
      yield* Work.enqueueMany(Array.from({ length: 12_000 }, () => ({ payload: null })))
      expect((yield* Engine.tick({ maxJobs: 12_000 })).succeeded).toBe(12_000)

      // PostgreSQL 14 shows its statistics a moment late.
      expect(yield* Effect.repeat(warnings, { until: (found) => found.length > 0 })).toMatchObject([
        {
          code: "vacuum_blocked",
          message: expect.stringContaining(`process ${pid}`),
          remedy: expect.stringContaining(`(${pid})`),
        },
      ])
      yield* Fiber.interrupt(holder)
      expect(yield* warnings).toEqual([])
    }).pipe(Effect.provide(Layer.provideMerge(Engine.manual(work), postgres))),
)
