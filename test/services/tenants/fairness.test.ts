import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Batches, Job, Switches, Tenants } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase } from "../../support/databases.ts"
import { describeCore, scenarioOn, secondsAt, waitLong } from "../../support/scenario.ts"

const Work = Job.make("work")
const Other = Job.make("other", { switch: "others" })
const Parent = Job.make("parent")
const app = Layer.mergeAll(
  Work.toLayer((seconds) => Effect.sleep(Number(seconds) * 1000)),
  Other.toLayer(() => Effect.sleep("1 second")),
  Parent.toLayer(async (count, run) => run.followUp(...Array.from({ length: Number(count) }, () => Work.request(1)))),
)

const flood = (tenant: string, count: number, type = Work) =>
  type.enqueueMany(Array.from({ length: count }, () => ({ payload: 1, tenant })))

/** A moment longer, in which the outcomes of the last second are stored. */
const advanceSeconds = (seconds: number) => TestEngine.advance(seconds * 1000 + 20)

const whileOff = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.andThen(Switches.set("master", false), Effect.tap(effect, Switches.set("master", true)))

const startsBy = (keyOf: (run: Effect.Success<ReturnType<typeof TestEngine.runs>>[number]) => string | null) =>
  Effect.map(TestEngine.runs(), (runs) => {
    const counts: Record<string, number> = {}
    for (const run of runs) counts[String(keyOf(run))] = (counts[String(keyOf(run))] ?? 0) + 1
    return counts
  })

describeCore("sharing", (database) => {
  const scenario = scenarioOn(database)
  /** The slower database tries only the last count of slots. */
  const withSlots = (...counts: Array<number>) => it.effect.each(database === anyDatabase ? counts : counts.slice(-1))

  it.effect("two busy tenants get half the starts each, whatever their types, and one alone gets every slot", () =>
    scenario(
      app,
      function* () {
        yield* whileOff(Effect.all([flood("a", 500), flood("a", 500, Other), flood("b", 10)]))
        yield* advanceSeconds(5)
        expect(yield* startsBy((run) => run.tenant)).toEqual({ a: 10, b: 10 })
        yield* advanceSeconds(5)
        expect(yield* startsBy((run) => run.tenant)).toEqual({ a: 30, b: 10 })
      },
      { concurrency: 4 },
    ),
  )

  it.effect("a few jobs that reach an idle worker all start at once, but a priority still decides among too many", () =>
    scenario(
      app,
      function* () {
        yield* advanceSeconds(1)
        yield* whileOff(Effect.all([flood("a", 2), flood("b", 1, Other), flood("c", 1)]))
        yield* advanceSeconds(1)
        expect(yield* startsBy((run) => run.tenant)).toEqual({ a: 2, b: 1, c: 1 })

        yield* advanceSeconds(1)
        yield* whileOff(Effect.all([flood("d", 4), Work.enqueue(1, { tenant: "urgent", priority: 1 })]))
        yield* advanceSeconds(1)
        expect(yield* startsBy((run) => run.tenant)).toMatchObject({ d: 3, urgent: 1 })
      },
      { concurrency: 4 },
    ),
  )

  it.effect.each([
    ["within a second while its tenant's backlog lasts", 1300, 1000],
    ["as soon as that backlog ends", 200, 200],
  ] as const)("a job that lands before those already taken starts %s", ([, backlog, startsAtMs]) =>
    scenario(
      app,
      function* () {
        yield* Work.enqueueMany(Array.from({ length: backlog }, () => ({ payload: 0.1 })))
        yield* TestEngine.advance("50 millis")
        const { id } = yield* Work.enqueue(0, { at: new Date("2026-01-04T00:00:00Z") })
        yield* TestEngine.advance("2 seconds")
        const runs = yield* TestEngine.runs()
        expect(runs).toHaveLength(backlog + 1)
        expect(secondsAt(runs.find((run) => run.id === id)!.startedAt) * 1000).toBeLessThanOrEqual(startsAtMs)
      },
      { concurrency: 100 },
    ),
  )

  it.effect("a quiet tenant's job takes the next free slot, whatever the backlog", () =>
    scenario(
      app,
      function* () {
        yield* flood("flood", 5000)
        yield* TestEngine.advance("2500 millis")
        yield* Work.enqueue(1, { tenant: "quiet" })
        yield* TestEngine.advance("2 seconds")
        expect(
          (yield* TestEngine.runs()).filter((run) => run.tenant === "quiet").map((run) => secondsAt(run.startedAt)),
        ).toEqual([3])
      },
      { concurrency: 1 },
    ),
  )

  withSlots(
    1,
    7,
    14,
  )("weights of 3 and 1 give a share of 3 to 1 with %i slots", (concurrency) =>
    scenario(
      app,
      function* () {
        yield* Tenants.setWeight("heavy", 3)
        yield* whileOff(Effect.all([flood("heavy", 300), flood("light", 300)]))
        yield* advanceSeconds(56 / concurrency)
        expect(yield* startsBy((run) => run.tenant)).toEqual({ heavy: 42, light: 14 })
      },
      { concurrency },
    ),
  )

  withSlots(1, 8)(
    "batch items get half of %i slots, pipeline jobs half of the rest, and plain jobs what is left",
    (concurrency) =>
      scenario(
        app,
        function* () {
          yield* Switches.pause({ type: "work" })
          yield* Parent.enqueue(100)
          yield* TestEngine.settle
          yield* flood("", 100)
          yield* Batches.create({ name: "import", items: Array.from({ length: 100 }, () => Work.request(1)) })
          yield* Switches.resume({ type: "work" })
          yield* advanceSeconds(32 / concurrency)
          const band = yield* startsBy((run) => (run.batchId ? "batch" : run.parentId ? "pipeline" : run.type))
          expect(band).toEqual({ parent: 1, batch: 16, pipeline: 8, work: 8 })
        },
        { concurrency },
      ),
  )

  it.effect("a batch of slow items leaves half the slots to quick jobs, and takes them all when there are none", () =>
    scenario(
      app,
      function* () {
        const items = Array.from({ length: 20 }, () => Work.request(100))
        yield* whileOff(Effect.andThen(flood("a", 20), Batches.create({ name: "import", items })))
        yield* advanceSeconds(10)
        expect(yield* TestEngine.runs()).toHaveLength(20)
        expect((yield* TestEngine.enqueued()).filter((job) => job.state === "running")).toHaveLength(4)
      },
      { concurrency: 4 },
    ),
  )

  it.effect("a paused tenant, a paused type and a named switch hold their own jobs and no others", () =>
    scenario(
      app,
      function* () {
        yield* Switches.pause({ tenant: "paused" })
        yield* Switches.pause({ type: "parent" })
        yield* Switches.set("others", false)
        yield* Effect.all([
          Work.enqueue(1, { tenant: "paused", priority: 9 }),
          Parent.enqueue(0),
          Other.enqueue({}),
          flood("free", 1),
        ])
        yield* waitLong(database)
        expect((yield* TestEngine.enqueued()).map((job) => job.state)).toEqual(["ready", "ready", "ready", "succeeded"])
        yield* Effect.all([
          Switches.resume({ tenant: "paused" }),
          Switches.resume({ type: "parent" }),
          Switches.set("others", true),
        ])
        yield* TestEngine.advance("1 second")
        expect(yield* TestEngine.runs()).toHaveLength(4)
      },
      { instances: 2 },
    ),
  )
})
