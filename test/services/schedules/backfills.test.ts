import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Groups, Jobs, Schedules } from "../../../src/index.ts"
import { TestEngine, type TestEngineOptions } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { ledgerOf, makeWorld, reasonsOf, start, type Work } from "./support.ts"

const quarterly = (more: Partial<Work> = {}): Work => ({ key: "a", every: "15 minutes", ...more })
const on = (world: ReturnType<typeof makeWorld>, options: TestEngineOptions = {}) =>
  Effect.provide(
    TestEngine.layer(Layer.merge(world.handler, world.source), { database: anyDatabase, start, ...options }),
  )

/** Times of day on 11 January, in UTC. */
const range = (from: string, to: string) => ({
  from: new Date(`2027-01-11T${from}Z`),
  to: new Date(`2027-01-11T${to}Z`),
})

const switchOffFor = (duration: `${number} minutes`) =>
  Effect.all([Schedules.pause("a"), TestEngine.advance(duration), Schedules.resume("a")])

describeOnBoth("a backfill", (database) => {
  it.effect("takes the place of switched-off slots in the ledger, and a second one runs nothing unless asked", () => {
    const world = makeWorld([quarterly()])
    return Effect.gen(function* () {
      yield* TestEngine.advance("10 minutes")
      yield* switchOffFor("45 minutes")
      expect(yield* reasonsOf("a")).toContain("slot_switched_off")

      yield* Schedules.backfill("a", range("10:45", "10:45"))
      yield* TestEngine.settle
      expect(yield* ledgerOf("a")).toEqual([
        "11 10:15 ran",
        "11 10:30 switched_off",
        "11 10:45 backfilled",
        "11 11:00 switched_off",
      ])

      const morning = range("10:00", "11:00")
      expect(yield* Schedules.countBackfill("a", morning)).toEqual({ slots: 3, leftOut: 2 })
      yield* Schedules.backfill("a", morning)
      yield* TestEngine.settle
      expect(world.slots()).toEqual(["11 10:15", "11 10:45", "11 10:00", "11 10:30", "11 11:00"])
      expect(world.runs.at(-1)).toMatchObject({ from: "11 10:45" })
      expect((yield* ledgerOf("a")).filter((entry) => !entry.endsWith("backfilled"))).toEqual(["11 10:15 ran"])
      expect(yield* reasonsOf("a")).toEqual(["next_slot"])

      expect(yield* Schedules.backfill("a", morning)).toMatchObject({ slots: 0, leftOut: 5, state: "finished" })
      expect(yield* Schedules.backfill("a", { ...morning, rerun: true })).toMatchObject({ slots: 5, leftOut: 0 })
      yield* TestEngine.settle
      expect(world.runs).toHaveLength(10)
      expect(yield* ledgerOf("a")).toHaveLength(5)
    }).pipe(on(world, { database }))
  })

  it.effect("of a year is counted first, shows its progress, is held by a pause, and can be cancelled", () => {
    const world = makeWorld([{ key: "a", cron: "0 * * * *", zone: "UTC", payload: { minutes: 2 } }])
    const year = { from: new Date("2026-01-11T11:00Z"), to: new Date(start) }
    const progress = Effect.map(Schedules.backfills("a"), ([newest]) => newest)
    return Effect.gen(function* () {
      yield* TestEngine.settle
      expect(yield* Schedules.countBackfill("a", year)).toEqual({ slots: 8760, leftOut: 0 })
      expect(yield* Schedules.backfills("a")).toEqual([])

      const { id } = yield* Schedules.backfill("a", { ...year, by: "anna" })
      yield* TestEngine.advance("3 minutes")
      world.failing = true
      yield* TestEngine.advance("2 minutes")
      world.failing = false
      expect(yield* progress).toMatchObject({ state: "running", slots: 8760, done: 2, failed: 1, requestedBy: "anna" })
      expect((yield* Jobs.list()).items[0]).toMatchObject({
        scheduledFor: new Date("2026-01-11T13:00Z"),
        trigger: "manual",
        triggeredBy: "anna",
        backfill: true,
      })

      yield* Schedules.pause("a")
      yield* TestEngine.advance("20 minutes")
      expect(yield* progress).toMatchObject({ state: "paused", done: 3 })
      expect(yield* reasonsOf("a")).toContain("backfill_paused")

      yield* Schedules.resume("a")
      yield* TestEngine.advance("1 minute")
      expect(yield* Schedules.cancelBackfill("a", id)).toMatchObject({ state: "cancelled" })
      yield* TestEngine.advance("20 minutes")
      expect(world.runs).toHaveLength(4)
      expect((yield* Jobs.list()).items[0]).toMatchObject({ state: "cancelled" })
      expect(yield* Schedules.countBackfill("a", year)).toEqual({ slots: 8758, leftOut: 2 })
      expect((yield* Effect.flip(Schedules.cancelBackfill("a", id + 1))).message).toContain("has no backfill")
    }).pipe(on(world, { database }))
  })

  it.effect("of a group's slot runs only the members that failed", () => {
    const world = makeWorld([quarterly({ group: "retail" })])
    world.failingTenant = "y"
    return Effect.gen(function* () {
      yield* Groups.add("retail", ["x", "y", "z"])
      yield* TestEngine.advance("10 minutes")
      world.failingTenant = undefined
      yield* TestEngine.advance("15 minutes")
      expect(yield* Schedules.backfill("a", range("10:15", "10:30"))).toMatchObject({ slots: 1, leftOut: 1 })
      yield* TestEngine.settle
      expect(world.runs.slice(6)).toMatchObject([{ tenant: "y", slot: "11 10:15" }])
      expect((yield* Schedules.ledger("a"))[1]).toMatchObject({ jobState: "succeeded", members: { failed: 0 } })
    }).pipe(on(world, { database }))
  })
})

it.effect("a backfill that is asked for twice runs each slot once", () => {
  const world = makeWorld([quarterly({ payload: { minutes: 1 } })])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    yield* Effect.replicateEffect(Schedules.backfill("a", range("09:00", "09:30")), 2)
    yield* TestEngine.advance("7 minutes")
    expect(world.slots()).toEqual(["11 09:00", "11 09:15", "11 09:30"])
    expect(yield* Schedules.backfills("a")).toMatchObject([
      { state: "finished", slots: 0, leftOut: 3 },
      { state: "finished", slots: 3, done: 3 },
    ])
  }).pipe(on(world))
})

it.effect("a backfill of slots that no engine has fired yet lets the catch-up go first, and runs the rest", () => {
  const world = makeWorld([quarterly()])
  return Effect.gen(function* () {
    yield* TestEngine.tick()
    yield* TestEngine.advance("40 minutes")
    yield* Schedules.backfill("a", range("10:15", "10:45"))
    yield* TestEngine.tick()
    expect(yield* ledgerOf("a")).toEqual(["11 10:15 ran", "11 10:30 backfilled", "11 10:45 backfilled"])
    expect(world.slots()).toEqual(["11 10:15", "11 10:30", "11 10:45"])
  }).pipe(on(world, { manual: true }))
})

it.effect("a backfill finds a gap behind many successes, also of a type that keeps none", () => {
  const world = makeWorld([{ key: "a", every: "1 minute" }], { job: { keepSuccesses: 0 } })
  return Effect.gen(function* () {
    yield* TestEngine.advance("55 minutes")
    yield* switchOffFor("1 minutes")
    expect(yield* Schedules.backfill("a", range("10:08", "11:03"))).toMatchObject({ slots: 1, leftOut: 55 })
    yield* TestEngine.settle
    expect(world.slots().slice(55)).toEqual(["11 11:03"])
  }).pipe(on(world))
})

it.effect("a backfill after a change of timing keeps the old timing's slots in the ledger", () => {
  const world = makeWorld([quarterly()])
  return Effect.gen(function* () {
    yield* switchOffFor("55 minutes")
    world.entries = [{ key: "a", cron: "40 * * * *" }]
    yield* TestEngine.settle
    yield* Schedules.backfill("a", range("10:00", "11:00"))
    yield* TestEngine.settle
    expect(yield* ledgerOf("a")).toEqual([
      "11 10:15 switched_off x2",
      "11 10:40 backfilled",
      "11 10:45 switched_off x2",
    ])
  }).pipe(on(world))
})

it.effect(
  "an old slot that was backfilled stays in the ledger for as long as its job, and so does the backfill",
  () => {
    const world = makeWorld([{ key: "a", cron: "0 12 * * *", zone: "UTC" }])
    return Effect.gen(function* () {
      yield* TestEngine.settle
      yield* Schedules.backfill("a", { from: new Date("2027-01-01"), to: new Date("2027-01-02") })
      yield* TestEngine.advance("1 day")
      expect(yield* ledgerOf("a")).toEqual(["01 12:00 backfilled", "11 12:00 ran"])
      yield* TestEngine.advance("25 hours")
      expect(yield* ledgerOf("a")).toEqual(["11 12:00 ran", "12 12:00 ran"])
      expect(yield* Schedules.backfills("a")).toEqual([])
    }).pipe(on(world, { retention: "2 days" }))
  },
)
