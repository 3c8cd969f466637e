import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Groups, Job, Jobs, Schedules, Switches } from "../../../src/index.ts"
import { TestEngine, type TestEngineOptions } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { type App, makeWorld, short, start, type Work } from "./support.ts"

const quarterly = (more: Partial<Work> = {}): Work => ({ key: "a", every: "15 minutes", ...more })
const on = (world: ReturnType<typeof makeWorld>, options: TestEngineOptions = {}, more: App = Layer.empty) =>
  Effect.provide(
    TestEngine.layer(Layer.mergeAll(world.handler, world.source, more), { database: anyDatabase, start, ...options }),
  )

/** The ledger, oldest first, as `10:30 missed x2 master_off`. */
const causes = Effect.map(Schedules.ledger("a"), (entries) =>
  entries
    .toReversed()
    .map(({ from, outcome, slots, cause }) =>
      [short(from)?.slice(3), outcome, slots > 1 && `x${slots}`, cause?.code, cause?.name].filter(Boolean).join(" "),
    ),
)

const explanation = Effect.map(Schedules.why("a"), ({ reasons }) =>
  reasons.map(({ message, remedy }) => `${message} ${remedy}`).join("\n"),
)

describeOnBoth("the ledger", (database) => {
  it.effect("shows a group's slot as failed when one member failed, and leads to that member's job", () => {
    const world = makeWorld([quarterly({ group: "retail" })])
    world.failingTenant = "y"
    return Effect.gen(function* () {
      yield* Groups.add("retail", ["x", "y", "z"])
      yield* TestEngine.advance("25 minutes")
      const failed = (yield* Jobs.list({ state: "failed" })).items.map(({ id }) => id)
      expect(yield* Schedules.ledger("a")).toMatchObject(
        failed.map((jobId) => ({
          jobId,
          jobState: "failed",
          jobError: "The printer is on fire",
          members: { jobs: 3, failed: 1, skipped: 0 },
        })),
      )
      expect(yield* Schedules.get("a")).toMatchObject({ lastOutcome: "failed", lastJobId: failed[0], failures: 2 })
      expect(yield* explanation).toContain(`jobs show ${failed[0]}`)

      world.failingTenant = undefined
      yield* Jobs.retry(failed.slice(0, 1))
      yield* TestEngine.settle
      expect((yield* Schedules.ledger("a")).map(({ jobState }) => jobState)).toEqual(["succeeded", "failed"])
    }).pipe(on(world, { database }))
  })

  it.effect("names the master switch and maintenance for their slots, and an outage for the others", () => {
    const world = makeWorld([quarterly()])
    return Effect.gen(function* () {
      yield* TestEngine.settle
      yield* Switches.set("master", false)
      yield* TestEngine.advance("30 minutes")
      yield* Switches.set("master", true)
      yield* TestEngine.settle
      expect(yield* causes).toEqual(["10:15 ran master_off", "10:30 missed master_off"])
      expect(yield* explanation).toContain("did not run: the master switch was off")

      yield* TestEngine.stop
      yield* TestEngine.advance("30 minutes")
      yield* Switches.set("maintenance", true)
      yield* TestEngine.advance("30 minutes")
      yield* Switches.set("maintenance", false)
      yield* TestEngine.advance("15 minutes")
      yield* TestEngine.start
      expect((yield* causes).slice(2)).toEqual([
        "10:45 ran",
        "11:00 missed",
        "11:15 missed x2 maintenance",
        "11:45 missed",
      ])
    }).pipe(on(world, { database }))
  })

  it.effect("marks a slot that was caught up as late, and its job shows the slot and the trigger", () => {
    const world = makeWorld([quarterly()])
    return Effect.gen(function* () {
      yield* TestEngine.settle
      yield* TestEngine.outage("18 minutes")
      yield* TestEngine.advance("6 minutes")
      expect((yield* Schedules.ledger("a")).map(({ lateSeconds }) => lateSeconds)).toEqual([null, 600])
      expect((yield* Jobs.list()).items[1]).toMatchObject({
        scheduledFor: new Date("2027-01-11T10:15Z"),
        trigger: "schedule",
        backfill: false,
      })
    }).pipe(on(world, { database }))
  })
})

it.effect.each([
  { target: { type: "task" }, cause: "type_paused task", words: 'The type "task" is paused' },
  { target: { tenant: "acme" }, cause: "tenant_paused acme", words: 'The tenant "acme" is paused' },
])("the ledger and why name a pause, and do not blame the job: $cause", ({ target, cause, words }) => {
  const world = makeWorld([quarterly({ tenant: "acme" })])
  return Effect.gen(function* () {
    yield* Switches.pause(target)
    expect(yield* explanation).toContain(words)
    yield* TestEngine.advance("40 minutes")
    yield* Switches.resume(target)
    yield* TestEngine.settle
    expect(yield* causes).toEqual([`10:15 ran ${cause}`, `10:30 overlap x2 ${cause}`])
    expect((yield* Schedules.ledger("a"))[1]?.lateSeconds).toBe(32 * 60)
    expect(yield* explanation).toContain("was paused")
    expect(yield* explanation).not.toContain("quicker")
  }).pipe(on(world))
})

it.effect("a group's slot names the paused member that it skipped", () => {
  const world = makeWorld([quarterly({ group: "retail" })])
  return Effect.gen(function* () {
    yield* Groups.add("retail", ["x", "y"])
    yield* Switches.pause({ tenant: "y" })
    yield* TestEngine.advance("25 minutes")
    expect(yield* causes).toEqual(["10:15 ran", "10:30 ran tenant_paused y"])
    expect((yield* Schedules.ledger("a")).map(({ jobState }) => jobState)).toEqual(["succeeded", "ready"])
    expect(yield* explanation).toContain('The tenant "y" is paused')
  }).pipe(on(world))
})

it.effect("a failing member that has left its group no longer counts against the schedule", () => {
  const world = makeWorld([quarterly({ group: "retail" })])
  world.failingTenant = "y"
  return Effect.gen(function* () {
    yield* Groups.add("retail", ["x", "y"])
    yield* TestEngine.advance("10 minutes")
    yield* Groups.remove("retail", ["y"])
    yield* TestEngine.advance("15 minutes")
    expect(yield* Schedules.get("a")).toMatchObject({ failures: 0, lastOutcome: "succeeded" })
  }).pipe(on(world))
})

it.effect("a job that expired under a pause names the pause", () => {
  const world = makeWorld([{ key: "a", cron: "0 12 * * *", zone: "UTC" }], { job: { expiry: "drop" } })
  return Effect.gen(function* () {
    yield* Switches.pause({ type: "task" })
    yield* TestEngine.advance("20 hours")
    expect(yield* causes).toEqual(["12:00 expired type_paused task"])
  }).pipe(on(world))
})

it.effect("slots that were switched off say which switch it was", () => {
  const world = makeWorld([quarterly()], { job: { switch: "rates" } })
  return Effect.gen(function* () {
    yield* Switches.set("rates", false)
    yield* TestEngine.advance("30 minutes")
    yield* Schedules.pause("a")
    yield* TestEngine.advance("15 minutes")
    expect(yield* causes).toEqual(["10:15 switched_off x2 switch_off rates", "10:45 switched_off schedule_paused"])
  }).pipe(on(world))
})

it.effect("a job that nothing has started is not called slow", () =>
  Effect.gen(function* () {
    yield* Schedules.set(Job.make("unhandled"), { key: "a", every: "15 minutes" })
    yield* TestEngine.advance("25 minutes")
    expect(yield* causes).toEqual(["10:15 ran", "10:30 overlap job_not_started"])
  }).pipe(on(makeWorld([]))),
)

it.effect("slots that waited for an inactive entry, or for an error to pass, are not put down to an outage", () => {
  const world = makeWorld([quarterly({ group: "retail", active: false })], { source: { whileInactive: "catchUp" } })
  let members: Effect.Effect<Array<string>, string> = Effect.succeed(["x"])
  return Effect.gen(function* () {
    yield* TestEngine.advance("30 minutes")
    world.entries = [quarterly({ group: "retail" })]
    yield* TestEngine.settle
    members = Effect.fail("The directory is down")
    yield* TestEngine.advance("25 minutes")
    members = Effect.succeed(["x"])
    yield* TestEngine.advance("2 minutes")
    expect(yield* causes).toEqual([
      "10:15 ran source_inactive",
      "10:30 missed source_inactive",
      "10:45 ran schedule_error",
      "11:00 missed schedule_error",
    ])
  }).pipe(
    on(
      world,
      {},
      Groups.layer(() => members),
    ),
  )
})
