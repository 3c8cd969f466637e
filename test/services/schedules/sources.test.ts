import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { HandleExpired, Job, Schedules, Seeding, Source, Switches } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { type App, ledgerOf, makeWorld, reasonsOf, short, start, type Work } from "./support.ts"

const quarterly = (key: string, more: Partial<Work> = {}): Work => ({ key, every: "15 minutes", ...more })
const keys = Effect.map(Schedules.list(), (schedules) => schedules.map(({ key }) => key))

describeOnBoth("sources", (database) => {
  const on = (world: ReturnType<typeof makeWorld>) =>
    Effect.provide(TestEngine.layer(Layer.merge(world.handler, world.source), { database, start }))

  it.effect("a new entry is seeded, a changed one applies from its next slot, and a missing one stops", () => {
    const world = makeWorld([quarterly("a", { tenant: "acme", payload: { note: "old" } })])
    return Effect.gen(function* () {
      yield* TestEngine.advance("10 minutes")
      world.entries = [{ key: "a", tenant: "acme", cron: "0 * * * *", payload: { note: "new" } }]
      yield* TestEngine.advance("1 hour")
      expect(world.runs).toMatchObject([
        { slot: "11 10:15", note: "old", tenant: "acme", trigger: "schedule" },
        { slot: "11 11:00", note: "new", scheduleId: (yield* Schedules.get("work/a")).id },
      ])

      yield* Switches.pause({ type: "task" })
      yield* TestEngine.advance("1 hour")
      world.entries = []
      yield* TestEngine.advance("1 minute")
      yield* Switches.resume({ type: "task" })
      yield* TestEngine.advance("3 hours")
      expect(world.runs).toHaveLength(2)
      expect(yield* keys).toEqual([])
      expect(yield* Schedules.get("a")).toMatchObject({ state: "retired", nextAt: null, lastOutcome: "cancelled" })
    }).pipe(on(world))
  })

  it.effect("an unchanged entry is not written again, and a deleted or damaged row heals", () => {
    const world = makeWorld([quarterly("a"), quarterly("b"), quarterly("c"), quarterly("d")])
    return Effect.gen(function* () {
      const sql = yield* SqlClient
      const versions = sql`select xmin::text, xmax::text from cronqueue.schedule order by key`
      yield* TestEngine.settle
      const [before, reads] = [yield* versions, world.reads]
      yield* TestEngine.advance("1 minute")
      expect(world.reads).toBeGreaterThan(reads)
      expect(yield* versions).toEqual(before)

      yield* sql`delete from cronqueue.schedule where key = 'a'`
      yield* sql`update cronqueue.schedule set next_at = null where key = 'b'`
      yield* sql`update cronqueue.schedule set next_at = '2999-01-01' where key = 'c'`
      yield* sql`update cronqueue.schedule set next_at = 'infinity' where key = 'd'`
      yield* TestEngine.advance("1 minute")
      expect((yield* Schedules.list()).map(({ nextAt }) => short(nextAt))).toEqual(Array(4).fill("11 10:15"))

      yield* TestEngine.outage("1 hour")
      yield* sql`update cronqueue.schedule set next_at = '2027-01-11 10:45Z' where key = 'a'`
      yield* TestEngine.advance("10 minutes")
      expect(yield* ledgerOf("a")).toEqual(["11 10:15 ran", "11 10:30 missed x3", "11 11:15 ran"])
    }).pipe(on(world))
  })

  it.effect("a query's rows are taken as SQL gives them, and a bad one keeps its schedule and stops no other", () => {
    const world = makeWorld([])
    const query = "select id as key, company as tenant, cron, zone, catchUp, payload from reminder order by id"
    const intervals = `select key, key::interval as every from unnest(array['15 minutes', '1 day 36 hours', '1 month 1 day']) key`
    return Effect.gen(function* () {
      const sql = yield* SqlClient
      yield* sql`create table reminder (id bigint, company int, cron text, zone text, catchUp text, payload jsonb)`
      yield* sql`insert into reminder values (1, 7, '0 12 * * *', null, 'SKIP', null), (2, 8, '0 12 * * *', 'UTC', null, '{}')`
      yield* TestEngine.advance("1 minute")
      yield* sql`update reminder set cron = '0 25 * * *' where id = 1`
      yield* sql`insert into reminder values (3, 9, '@daily', null, null, '{"note": 5}'), (4, 9, '30 12 * * *', '', '', null)`
      yield* TestEngine.advance("3 hours")

      expect(world.runs.map(({ tenant, slot }) => `${tenant} ${slot}`)).toEqual([
        "7 11 11:00",
        "9 11 11:30",
        "8 11 12:00",
      ])
      expect((yield* Source.list)[0]).toMatchObject({
        error: null,
        entries: 2,
        problems: [
          { key: "1", message: expect.stringContaining('Invalid hour "25"') },
          { key: "3", message: expect.stringContaining("payload") },
        ],
      })
      expect(yield* reasonsOf("reminders/1")).toContain("entry_invalid")
      expect(yield* Schedules.list({ source: "spans" })).toMatchObject([
        { timing: { everySeconds: 900 } },
        { timing: { everySeconds: 60 * 3600 } },
      ])
    }).pipe(
      Effect.provide(
        TestEngine.layer(
          Layer.mergeAll(
            world.handler,
            Source.sql("reminders", query, { type: "task" }),
            Source.sql("spans", intervals, { type: "task", defaults: { active: false } }),
          ),
          { database, start },
        ),
      ),
    )
  })
})

const on = (world: ReturnType<typeof makeWorld>, more: App = Layer.empty, manual = false) =>
  Effect.provide(
    TestEngine.layer(Layer.mergeAll(world.handler, world.source, more), { database: anyDatabase, start, manual }),
  )

it.effect.each([
  ["fails", Effect.fail(new Error("CRM is down")), "CRM is down"],
  ["throws", Effect.die("boom"), "boom"],
  ["hangs", Effect.never, "no answer within 30s"],
] as const)("a source that %s changes nothing, and its slots still fire", ([, broken, said]) => {
  const world = makeWorld([quarterly("a")])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    world.entries = broken
    yield* TestEngine.advance("10 minutes")
    expect(world.slots()).toEqual(["11 10:15"])
    expect((yield* Source.list)[0]?.error).toContain(said)

    world.entries = [quarterly("a")]
    yield* TestEngine.advance("1 minute")
    expect((yield* Source.list)[0]).toMatchObject({ error: null, failingSince: null })
  }).pipe(on(world))
})

it.effect("a list in which no row has a key stops nothing, and a row that cannot be read stops no other", () => {
  let rows: Array<unknown> = [{ key: "a", cron: "@daily" }]
  const source = Source.untyped(
    "rows",
    Effect.sync(() => rows),
    { type: "task" },
  )
  return Effect.gen(function* () {
    rows = [{ id: "a", cron: "@daily" }]
    expect((yield* Effect.flip(Source.sync("rows"))).message).toContain('No row has a key. Row 1: Unknown field "id"')
    expect(yield* keys).toEqual(["a"])

    rows = [{ key: "a", every: { toString: 1 } }, null, { key: "b", cron: "@daily" }]
    expect(yield* Source.sync("rows")).toMatchObject({ added: 1, stopped: 0, problems: [{ key: "a" }, { key: null }] })
  }).pipe(on(makeWorld([]), source))
})

it.effect("a key that has moved to another source names the schedule that is still listed", () => {
  const world = makeWorld([quarterly("a")])
  return Effect.gen(function* () {
    yield* Schedules.remove((yield* Schedules.set(world.Task, quarterly("a"))).id)
    expect(yield* Schedules.get("a")).toMatchObject({ source: "work" })
    expect(yield* Schedules.get("runtime/a")).toMatchObject({ state: "retired" })
  }).pipe(on(world))
})

it.effect("two entries with one key are both refused, and its schedule stays", () => {
  const world = makeWorld([quarterly("a", { tenant: "first" })])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    world.entries = [quarterly("a", { tenant: "second" }), quarterly("a", { tenant: "third" }), quarterly("b")]
    expect(yield* Source.sync("work")).toMatchObject({ added: 1, changed: 0, stopped: 0, problems: [{ key: "a" }] })
    expect((yield* Schedules.get("a")).tenant).toBe("first")
  }).pipe(on(world))
})

it.effect("what a source dropped or changed during an outage does not run as it was", () => {
  const world = makeWorld([quarterly("dropped"), quarterly("idle"), { key: "rare", cron: "0 12 * * *" }])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    world.entries = [quarterly("idle", { active: false }), { key: "rare", every: "1 minute", payload: { note: "new" } }]
    yield* TestEngine.outage("2 hours")
    yield* TestEngine.settle
    expect(world.runs).toMatchObject([{ slot: "11 11:00", note: "new" }])
    expect(yield* ledgerOf("dropped")).toEqual(["11 10:15 inactive x8"])
    expect(yield* ledgerOf("idle")).toEqual(["11 10:15 inactive x8"])
    expect(yield* ledgerOf("rare")).toEqual(["11 11:00 ran"])
  }).pipe(on(world))
})

it.effect.each(["fails", "loses its worker"])("a job that %s after its entry was removed is not run again", (how) => {
  const Slow = Job.make("slow")
  const handler = Slow.toLayer(() => Effect.andThen(Effect.sleep("2 minutes"), Effect.die("The printer is on fire")))
  return Effect.gen(function* () {
    yield* Schedules.set(Slow, { key: "a", every: "15 minutes" })
    yield* TestEngine.advance("9 minutes")
    yield* Schedules.remove("a")
    if (how === "loses its worker") yield* TestEngine.crash()
    yield* TestEngine.advance("1 hour")
    expect(yield* TestEngine.runs(Slow)).toMatchObject([{ outcome: how === "fails" ? "retried" : "lost" }])
    expect(yield* TestEngine.enqueued(Slow)).toMatchObject([{ state: "cancelled" }])
  }).pipe(on(makeWorld([]), handler))
})

it.effect("an inactive entry ticks in one ledger entry, and resumes by itself with no catch-up", () => {
  const world = makeWorld([quarterly("a", { active: false })])
  return Effect.gen(function* () {
    yield* TestEngine.advance("1 hour")
    expect(yield* reasonsOf("a")).toContain("schedule_inactive")
    world.entries = [quarterly("a")]
    yield* TestEngine.outage("1 hour")
    yield* TestEngine.advance("10 minutes")
    expect(yield* ledgerOf("a")).toEqual(["11 10:15 inactive x8", "11 12:15 ran"])
  }).pipe(on(world))
})

it.effect("a source may have its entries catch up when activated, and be deleted with their runs", () => {
  const entries = (active: boolean) => [quarterly("once", { active }), quarterly("skip", { active, catchUp: "skip" })]
  const world = makeWorld(entries(false), { source: { whileInactive: "catchUp", whenMissing: "delete" } })
  return Effect.gen(function* () {
    yield* TestEngine.advance("1 hour")
    world.entries = entries(true)
    yield* TestEngine.advance("1 minute")
    expect(yield* ledgerOf("once")).toEqual(["11 10:15 ran", "11 10:30 missed x3"])
    expect(yield* ledgerOf("skip")).toEqual(["11 10:15 missed x4"])

    world.entries = []
    yield* TestEngine.advance("1 minute")
    expect((yield* Effect.flip(Schedules.get("once")))._tag).toBe("ScheduleNotFound")
    const sql = yield* SqlClient
    expect(yield* sql`select 1 from cronqueue.history union all select 1 from cronqueue.ledger`).toEqual([])
  }).pipe(on(world))
})

it.effect("a pause outlives an entry's change, removal and return", () => {
  const world = makeWorld([quarterly("a")])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    yield* Schedules.pause("a")
    for (const entries of [[{ key: "a", every: "10 minutes" }], [], [quarterly("a")]]) {
      world.entries = entries
      yield* TestEngine.advance("20 minutes")
    }
    yield* TestEngine.outage("1 hour")
    yield* Schedules.resume("a")
    yield* TestEngine.advance("10 minutes")
    expect(yield* ledgerOf("a")).toEqual(["11 10:10 switched_off x2", "11 11:00 switched_off x5", "11 12:15 ran"])
  }).pipe(on(world))
})

it.effect("a new chain can start before its own first slot", () => {
  const world = makeWorld([{ key: "a", every: "1 hour", firstWithin: "15 minutes" }])
  return Effect.gen(function* () {
    yield* TestEngine.advance("2 hours")
    expect(world.slots()).toEqual(["11 10:15", "11 11:00", "11 12:00"])
  }).pipe(on(world))
})

it.effect("a typed payload reaches the handler as it was listed", () => {
  const Typed = Job.make("typed", { payload: Schema.Struct({ since: Schema.Date, amount: Schema.BigInt }) })
  const payload = { since: new Date(start), amount: 9007199254740993n }
  const seen: Array<unknown> = []
  const app = Layer.merge(
    Typed.toLayer((given) => Effect.sync(() => seen.push(given))),
    Source.make("typed", Typed, [{ key: "a", every: "15 minutes", payload }]),
  )
  return Effect.gen(function* () {
    yield* TestEngine.advance("10 minutes")
    expect(seen).toEqual([payload])
  }).pipe(Effect.provide(TestEngine.layer(app, { database: anyDatabase, start })))
})

it.effect("an app can replace seeding", () => {
  const world = makeWorld([quarterly("listed")])
  const seeding = Seeding.layer((scope) => Schedules.set(world.Task, quarterly(`own ${scope}`)))
  return Effect.gen(function* () {
    yield* TestEngine.tick()
    expect(yield* keys).toEqual(["own global", "own tenant"])
    expect(world.reads).toBe(0)
  }).pipe(on(world, seeding, true))
})

it.effect("an app can replace handleExpired, and call the default from it", () => {
  const world = makeWorld([], { job: { expiry: "drop" } })
  let sweeps = false
  const handleExpired = HandleExpired.layer(() => (sweeps ? HandleExpired.default() : Effect.void))
  return Effect.gen(function* () {
    const { id } = yield* Schedules.set(world.Task, { key: "a", cron: "@yearly" })
    yield* Schedules.runNow(id)
    yield* TestEngine.advance("1 day")
    yield* TestEngine.tick()
    expect((yield* Schedules.get(id)).lastOutcome).toBeNull()
    sweeps = true
    yield* TestEngine.tick()
    expect((yield* Schedules.get(id)).lastOutcome).toBe("expired")
    expect(world.runs).toEqual([])
  }).pipe(on(world, handleExpired, true))
})
