import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Groups, Job, Notifications, Outbox, Recipients, Schedules, Step, Switches } from "../../../src/index.ts"
import { TestEngine, type TestEngineOptions } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { type App, ledgerOf, makeWorld, reasonsOf, short, start, type Work } from "./support.ts"

const quarterly = (more: Partial<Work> = {}): Work => ({ key: "a", every: "15 minutes", ...more })
const on = (world: ReturnType<typeof makeWorld>, options: TestEngineOptions = {}, more: App = Layer.empty) =>
  Effect.provide(
    TestEngine.layer(Layer.mergeAll(world.handler, world.source, more), { database: anyDatabase, start, ...options }),
  )

describeOnBoth("the scheduler", (database) => {
  it.effect("after an outage each schedule catches up as it chose, and the ledger has every slot", () => {
    const world = makeWorld([
      quarterly({ key: "once", tenant: "once" }),
      quarterly({ key: "skip", tenant: "skip", catchUp: "skip" }),
      quarterly({ key: "patient", tenant: "patient", catchUp: "skip", grace: "10 minutes" }),
      quarterly({ key: "all", tenant: "all", catchUp: "all", catchUpLimit: 3, payload: { minutes: 1 } }),
    ])
    return Effect.gen(function* () {
      yield* TestEngine.settle
      yield* TestEngine.outage("1 hour")
      yield* TestEngine.advance("5 minutes")
      expect(yield* ledgerOf("once")).toEqual(["11 10:15 ran", "11 10:30 missed x3"])
      expect(yield* ledgerOf("skip")).toEqual(["11 10:15 missed x4"])
      expect(yield* ledgerOf("patient")).toEqual(["11 10:15 missed x3", "11 11:00 ran"])
      expect(yield* ledgerOf("all")).toEqual(["11 10:15 missed", "11 10:30 ran", "11 10:45 ran", "11 11:00 ran"])
      expect(world.runs.filter(({ tenant }) => tenant === "all")).toMatchObject([
        { from: null, slot: "11 10:30" },
        { from: "11 10:30", slot: "11 10:45" },
        { from: "11 10:45", slot: "11 11:00" },
      ])
      expect(yield* reasonsOf("skip")).toEqual(["slot_missed", "next_slot"])
    }).pipe(on(world, { database }))
  })

  it.effect("a slot that meets an unfinished job is skipped, queued, allowed or replaces it", () => {
    const overlaps = ["skip", "queue", "allow", "replace"] as const
    const world = makeWorld(overlaps.map((overlap) => quarterly({ key: overlap, overlap, payload: { minutes: 40 } })))
    return Effect.gen(function* () {
      yield* TestEngine.advanceTo(new Date("2027-01-11T11:01Z"))
      expect(yield* ledgerOf("skip")).toEqual(["11 10:15 ran", "11 10:30 overlap x2", "11 11:00 ran"])
      expect(yield* ledgerOf("queue")).toEqual(["11 10:15 ran", "11 10:30 ran", "11 10:45 overlap", "11 11:00 queued"])
      const states = (key: string) => Effect.map(Schedules.ledger(key), (all) => all.map(({ jobState }) => jobState))
      expect(yield* states("allow")).toEqual(["running", "running", "running", "succeeded"])
      expect(yield* states("replace")).toEqual(["running", "cancelled", "cancelled", "cancelled"])
    }).pipe(on(world, { database }))
  })

  it.effect("a backfill runs past slots in order, each with its own window, and costs no regular slot", () => {
    const world = makeWorld([quarterly({ payload: { minutes: 5 } })], { job: { expiry: "replace" } })
    return Effect.gen(function* () {
      yield* TestEngine.settle
      const range = { from: new Date("2027-01-03T08:00Z"), to: new Date("2027-01-03T08:30Z"), by: "anna" }
      expect(yield* Schedules.backfill("a", range)).toMatchObject({ slots: 3 })
      yield* TestEngine.advance("25 minutes")
      expect(world.runs).toMatchObject([
        { from: "03 07:45", slot: "03 08:00", trigger: "manual", by: "anna" },
        { from: "03 08:00", slot: "03 08:15" },
        { from: null, slot: "11 10:15", trigger: "schedule" },
        { from: "03 08:15", slot: "03 08:30" },
        { from: "11 10:15", slot: "11 10:30" },
      ])
      const refusal = (from: string, to: string) =>
        Effect.map(
          Effect.flip(Schedules.backfill("a", { from: new Date(from), to: new Date(to) })),
          (error) => error.message,
        )
      expect(yield* refusal("2028-01-01", "2028-01-02")).toContain("in the past")
      expect(yield* refusal("2020-01-01", "2027-01-01")).toContain("may have 10000")
    }).pipe(on(world, { database }))
  })
})

it.effect("a year of a daily Budapest schedule runs exactly 365 times", () => {
  const world = makeWorld([{ key: "a", cron: "30 2 * * *", zone: "Europe/Budapest" }])
  let steps = 0
  const step = Step.make(
    "count",
    { every: "pass" },
    Effect.sync(() => steps++),
  )
  return Effect.gen(function* () {
    yield* TestEngine.advance("365 days")
    expect(world.runs).toHaveLength(365)
    expect(steps, "a host's step does not run for each simulated minute").toBe(2)
  }).pipe(on(world, { start: "2027-01-01T00:00:00+01:00" }, step))
})

it.effect("old ledger entries and long-retired schedules are pruned, but not a newest entry or a pause", () => {
  const daily = (key: string): Work => ({ key, cron: "0 12 * * *", zone: "UTC" })
  const rare: Work = { key: "rare", cron: "0 12 11 1 *", zone: "UTC" }
  const world = makeWorld([daily("a"), daily("gone"), daily("paused"), rare])
  return Effect.gen(function* () {
    yield* Schedules.pause("paused")
    world.entries = [daily("a"), rare]
    yield* TestEngine.advance("4 days")
    expect(yield* ledgerOf("a")).toEqual(["13 12:00 ran", "14 12:00 ran"])
    expect(yield* ledgerOf("rare")).toEqual(["11 12:00 ran"])
    expect(yield* Schedules.list({ state: "retired" })).toMatchObject([{ key: "paused" }])
  }).pipe(on(world, { retention: "2 days" }))
})

it.effect("three instances make one job of each slot", () => {
  const world = makeWorld(
    Array.from({ length: 20 }, (_, i) => quarterly({ key: `${i}`, tenant: `${i}`, overlap: "allow" })),
  )
  return Effect.gen(function* () {
    yield* TestEngine.advance("1 hour")
    const runs = world.runs.map(({ tenant, slot }) => `${tenant} ${slot}`)
    expect([runs.length, new Set(runs).size]).toEqual([80, 80])
  }).pipe(on(world, { instances: 3 }))
})

it.effect("a slot that falls between one scheduler's end and another's start fires once, late", () => {
  const world = makeWorld([{ key: "a", cron: "0 4 * * *", zone: "UTC", catchUp: "skip" }])
  return Effect.gen(function* () {
    yield* TestEngine.advanceTo(new Date("2027-01-12T03:59:58Z"))
    yield* TestEngine.crash({ downFor: "92 seconds" })
    yield* TestEngine.advance("1 minute")
    expect(world.slots()).toEqual(["12 04:00"])
  }).pipe(on(world))
})

it.effect("a run's window starts at the last slot that succeeded, and three failures in a row notify once", () => {
  const world = makeWorld([quarterly()])
  const streaks = Effect.map(
    Notifications.list(),
    (all) => all.filter(({ kind }) => kind === "schedule.failing").length,
  )
  const runSlots = (count: number, failing: boolean) => {
    world.failing = failing
    return TestEngine.advance(count * 15 * 60_000)
  }
  return Effect.gen(function* () {
    yield* Recipients.save({ id: "admin", email: "admin@example.com", administrator: true })
    yield* runSlots(1, false)
    yield* runSlots(2, true)
    expect(yield* streaks).toBe(0)
    yield* runSlots(3, true)
    expect(yield* streaks).toBe(1)
    expect(yield* Outbox.list()).toMatchObject([
      { to: ["admin@example.com"], text: expect.stringContaining("The printer is on fire") },
    ])
    expect(yield* Schedules.get("a")).toMatchObject({ failures: 5, lastOutcome: "failed" })
    yield* runSlots(1, false)
    expect(world.runs.at(-1)).toMatchObject({ from: "11 10:15", slot: "11 11:45" })
    yield* runSlots(3, true)
    expect(yield* streaks).toBe(2)
  }).pipe(on(world))
})

it.effect("run now leaves the next slot alone, and is refused while a run is unfinished", () => {
  const world = makeWorld([quarterly({ payload: { minutes: 2 } }), quarterly({ key: "b", overlap: "allow" })])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    const { jobIds } = yield* Schedules.runNow("a", { by: "anna" })
    expect(yield* Effect.flip(Schedules.runNow("a"))).toMatchObject({ _tag: "ScheduleBusy", jobId: jobIds[0] })
    yield* TestEngine.advance("3 minutes")
    expect(world.runs).toMatchObject([{ slot: "11 10:07", trigger: "manual", by: "anna" }])
    expect(short((yield* Schedules.get("a")).nextAt)).toBe("11 10:15")

    yield* Schedules.pause("b")
    yield* Schedules.runNow("b")
    yield* Schedules.runNow("b")
    yield* TestEngine.settle
    expect(world.runs).toHaveLength(3)
  }).pipe(on(world))
})

it.effect("a group's schedule makes a job for each member at the time of the slot, and skips only a busy one", () => {
  const world = makeWorld([quarterly({ group: "retail" })])
  return Effect.gen(function* () {
    yield* TestEngine.advance("15 minutes")
    yield* Groups.add("retail", ["x", "y"])
    yield* Switches.pause({ tenant: "y" })
    yield* TestEngine.advance("15 minutes")
    yield* Groups.remove("retail", ["x"])
    yield* Groups.add("retail", ["z"])
    yield* TestEngine.advance("15 minutes")
    yield* Switches.resume({ tenant: "y" })
    yield* TestEngine.settle
    expect(world.runs.map(({ tenant, slot }) => `${tenant} ${slot}`)).toEqual([
      "x 11 10:30",
      "z 11 10:45",
      "y 11 10:30",
    ])
    expect((yield* Schedules.ledger("a")).map(({ note }) => note)).toEqual([
      "Members that got a job: 1. Skipped for overlap: 1.",
      "Members that got a job: 2.",
      "The group had no members.",
    ])
  }).pipe(on(world))
})

it.effect("a schedule that cannot fire stops no other, and fires once it can", () => {
  const world = makeWorld([quarterly({ group: "retail" }), quarterly({ key: "b", tenant: "b" })])
  let members: Effect.Effect<Array<string>, string> = Effect.fail("The directory is down")
  return Effect.gen(function* () {
    yield* TestEngine.advance("10 minutes")
    expect(world.runs).toMatchObject([{ tenant: "b" }])
    expect((yield* Schedules.get("a")).error).toContain("The directory is down")
    members = Effect.succeed(["x", "x"])
    yield* TestEngine.advance("1 minute")
    yield* TestEngine.advance("1 minute")
    expect(world.runs.slice(1)).toMatchObject([{ tenant: "x", slot: "11 10:15" }])
    expect((yield* Schedules.get("a")).error).toBeNull()

    members = Effect.fail("The directory is down again")
    yield* Schedules.backfill("a", { from: new Date("2027-01-03T08:00Z"), to: new Date("2027-01-03T08:00Z") })
    yield* TestEngine.settle
    expect((yield* Schedules.get("a")).error).toContain("down again")
    members = Effect.succeed(["x"])
    yield* TestEngine.advance("2 minutes")
    expect(world.runs.at(-1)).toMatchObject({ slot: "03 08:00" })
    expect((yield* Schedules.get("a")).error).toBeNull()
  }).pipe(
    on(
      world,
      {},
      Groups.layer(() => members),
    ),
  )
})

it.effect("a slot that met a full disk fires within seconds of there being room", () => {
  const world = makeWorld([quarterly()])
  return Effect.gen(function* () {
    const sql = yield* SqlClient
    yield* sql`create function public.full_disk() returns trigger language plpgsql as $$ begin raise disk_full; end $$`
    yield* sql`create trigger full_disk before insert on cronqueue.job execute function public.full_disk()`
    yield* TestEngine.advanceTo("2027-01-11T10:15:02Z")
    expect(world.runs).toEqual([])
    yield* sql`drop trigger full_disk on cronqueue.job`
    yield* TestEngine.advance("10 seconds")
    expect(world.runs).toMatchObject([{ slot: "11 10:15" }])
  }).pipe(on(world))
})

it.effect("groups whose directory hangs hold up other schedules only for seconds", () => {
  const groups = ["a", "b", "c", "d", "e"].map((group) => quarterly({ key: group, group }))
  const world = makeWorld([...groups, quarterly({ key: "plain" })])
  return Effect.gen(function* () {
    yield* TestEngine.advanceTo("2027-01-11T10:15:40Z")
    expect(world.slots()).toEqual(["11 10:15"])
    expect((yield* Schedules.list()).filter(({ error }) => error !== null)).toHaveLength(5)
  }).pipe(
    on(
      world,
      {},
      Groups.layer(() => Effect.never),
    ),
  )
})

it.effect("slots are passed over while their type's switch is off", () => {
  const world = makeWorld([quarterly()], { job: { switch: "rates" } })
  return Effect.gen(function* () {
    yield* Switches.set("rates", false)
    yield* TestEngine.advance("30 minutes")
    expect(yield* reasonsOf("a")).toContain("switch_off")
    yield* Switches.set("rates", true)
    yield* TestEngine.advance("15 minutes")
    expect(yield* ledgerOf("a")).toEqual(["11 10:15 switched_off x2", "11 10:45 ran"])
  }).pipe(on(world))
})

it.effect("schedules are made, changed and removed at run time, but not those of a source", () => {
  const world = makeWorld([{ key: "listed", cron: "@yearly" }])
  return Effect.gen(function* () {
    const { id } = yield* Schedules.set(world.Task, quarterly())
    yield* TestEngine.advance("15 minutes")
    expect((yield* Schedules.set(world.Task, { key: "a", frequency: "hourly", minute: 5 })).id).toBe(id)
    expect(yield* Effect.flip(Schedules.set(world.Task, { key: "a", cron: "0 0 30 2 *" }))).toMatchObject({
      field: "day of month",
    })
    yield* TestEngine.advance("1 hour")
    yield* Schedules.remove(id)
    yield* TestEngine.advance("2 hours")
    expect(world.slots()).toEqual(["11 10:15", "11 11:05"])
    expect((yield* Effect.flip(Schedules.remove("listed"))).message).toContain("would come back")
  }).pipe(on(world))
})

it.effect("one pass works off a whole catch-up, in order", () => {
  const world = makeWorld([quarterly({ catchUp: "all" })])
  return Effect.gen(function* () {
    yield* TestEngine.tick()
    yield* TestEngine.advance("1 hour")
    expect(yield* reasonsOf("a")).toEqual(["slot_overdue"])
    expect(yield* TestEngine.tick()).toMatchObject({ succeeded: 4 })
    expect(world.slots()).toEqual(["11 10:15", "11 10:30", "11 10:45", "11 11:00"])
  }).pipe(on(world, { manual: true }))
})

it.effect("after ten days' outage 500 chains resume at the next quarter-hour, and a job that keeps still runs", () => {
  const chains = Array.from({ length: 500 }, (_, i) => quarterly({ key: `${i}`, tenant: `${i}` }))
  const world = makeWorld(chains, { job: { expiry: "replace" } })
  const Kept = Job.make("kept", {})
  return Effect.gen(function* () {
    yield* Switches.pause({ type: "task" })
    yield* TestEngine.advance("15 minutes")
    yield* Kept.enqueue({}, { delay: "1 minute" })
    yield* TestEngine.outage("10 days")
    yield* Switches.resume({ type: "task" })
    yield* TestEngine.advance("7 minutes")
    expect(world.runs).toEqual([])
    expect(yield* TestEngine.runs(Kept)).toMatchObject([{ outcome: "succeeded" }])

    yield* TestEngine.advance("1 minute")
    expect(world.slots()).toEqual(Array(500).fill("21 10:30"))
    expect(yield* ledgerOf("499")).toEqual(["11 10:15 expired", "11 10:30 expired x960", "21 10:30 ran"])
    expect((yield* Schedules.ledger("499")).at(-1)?.jobState).toBe("expired")
  }).pipe(
    on(
      world,
      {},
      Kept.toLayer(() => Effect.void),
    ),
  )
})

it.effect("under drop, earlier days' slots expire and today's are caught up", () => {
  const world = makeWorld([{ key: "a", cron: "0 */6 * * *", zone: "Asia/Tokyo" }], { job: { expiry: "drop" } })
  return Effect.gen(function* () {
    yield* TestEngine.settle
    yield* TestEngine.outage("2 days")
    yield* TestEngine.settle
    expect(yield* ledgerOf("a")).toEqual(["11 15:00 expired x4", "12 15:00 ran", "12 21:00 missed x3"])
  }).pipe(on(world))
})
