import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Batches, Job, JobError, Jobs, Notifications, Rate } from "../../../src/index.ts"
import { TestEngine, type TestRun } from "../../../src/testing/index.ts"
import { anyDatabase } from "../../support/databases.ts"
import { describeCore, scenarioOn, secondsAt, times, waitLong } from "../../support/scenario.ts"

const second = () => Effect.sleep("1 second")

const mostAtOnce = (runs: ReadonlyArray<TestRun>) =>
  Math.max(
    ...runs.map(
      ({ startedAt }) => runs.filter((run) => run.startedAt <= startedAt && startedAt < run.finishedAt).length,
    ),
  )

const mostInASecond = (runs: ReadonlyArray<TestRun>) =>
  Math.max(
    ...runs.map(
      ({ startedAt }) => runs.filter((run) => run.startedAt >= startedAt && +run.startedAt < +startedAt + 1000).length,
    ),
  )

describeCore("limits", (database) => {
  const scenario = scenarioOn(database)

  it.effect("a type's concurrency holds across instances and a crash, and its waiting jobs block nothing", () => {
    const Limited = Job.make("limited", { concurrency: 2, priority: 9 })
    const Free = Job.make("free")
    return scenario(
      Layer.merge(Limited.toLayer(second), Free.toLayer(second)),
      function* () {
        yield* Limited.enqueueMany(times(12, () => ({ payload: {} })))
        yield* Free.enqueueMany(times(10, () => ({ payload: {} })))
        yield* TestEngine.advance("1500 millis")
        expect(yield* TestEngine.runs(Free)).toHaveLength(10)
        yield* TestEngine.crash({ instance: 0 })
        yield* TestEngine.advance("1 minute")
        const runs = yield* TestEngine.runs(Limited)
        expect(runs.filter((run) => run.outcome === "succeeded")).toHaveLength(12)
        expect(mostAtOnce(runs)).toBe(2)
      },
      { instances: 3, concurrency: 4 },
    )
  })

  it.effect("concurrency counts by tenant, by key and by instance, and one key's backlog holds up no other", () => {
    const ByTenant = Job.make("by_tenant", { concurrency: { perTenant: 2 } })
    const ByKey = Job.make("by_key", {
      payload: Schema.Struct({ host: Schema.String }),
      concurrency: { perKey: 1 },
      limitKey: "host",
    })
    const ByInstance = Job.make("by_instance", { concurrency: { perInstance: 2 } })
    return scenario(
      Layer.mergeAll(ByTenant.toLayer(second), ByKey.toLayer(second), ByInstance.toLayer(second)),
      function* () {
        yield* ByTenant.enqueueMany(times(12, (n) => ({ payload: {}, tenant: `t${n % 2}` })))
        yield* ByKey.enqueueMany(
          times(302, (n) => ({ payload: { host: n < 300 ? "busy" : `quiet${n}` }, tenant: `t${n % 2}` })),
        )
        yield* ByInstance.enqueueMany(times(12, () => ({ payload: {} })))
        yield* TestEngine.advance("4 seconds")
        const byTenant = yield* TestEngine.runs(ByTenant)
        expect([
          byTenant.length,
          mostAtOnce(byTenant),
          mostAtOnce(byTenant.filter((run) => run.tenant === "t0")),
        ]).toEqual([12, 4, 2])
        const byKey = yield* TestEngine.runs(ByKey)
        expect(mostAtOnce(byKey.filter((run) => run.payload.host === "busy"))).toBe(1)
        expect(
          byKey.filter((run) => run.payload.host !== "busy").map((run) => Math.floor(secondsAt(run.startedAt))),
        ).toEqual([0, 0])
        expect(mostAtOnce(yield* TestEngine.runs(ByInstance))).toBe(4)
      },
      { instances: 2 },
    )
  })

  it.effect.each(database === anyDatabase ? [10, 200] : [10])(
    "two types on three instances share a rate of %i a second, and use nearly all of it",
    (limit) => {
      const rate = { name: "api", limit, per: "1 second" } as const
      const types = [Job.make("a", { rate }), Job.make("b", { rate })] as const
      return scenario(
        Layer.merge(
          types[0].toLayer(async () => {}),
          types[1].toLayer(async () => {}),
        ),
        function* () {
          for (const type of types) yield* type.enqueueMany(times(limit * 0.7, () => ({ payload: {} })))
          yield* TestEngine.advance("1550 millis")
          const runs = yield* TestEngine.runs()
          expect(runs).toHaveLength(limit * 1.4)
          expect(mostInASecond(runs)).toBeLessThanOrEqual(limit)
        },
        { instances: limit > 10 ? 1 : 3 },
      )
    },
  )

  it.effect("each tenant or key can have a rate of its own", () => {
    const ByTenant = Job.make("by_tenant", { rate: { limit: 1, per: "1 minute", by: "tenant" } })
    const ByKey = Job.make("by_key", { rate: { limit: 1, per: "1 minute", by: "key" }, limitKey: "host" })
    return scenario(Layer.merge(ByTenant.toLayer(second), ByKey.toLayer(second)), function* () {
      yield* ByTenant.enqueueMany(times(4, (n) => ({ payload: {}, tenant: `t${n % 2}` })))
      yield* ByKey.enqueueMany(times(4, (n) => ({ payload: { host: n % 2 } })))
      yield* waitLong(database)
      for (const type of [ByTenant, ByKey]) {
        expect((yield* TestEngine.runs(type)).map((run) => secondsAt(run.startedAt))).toEqual([0, 0, 60, 60])
      }
    })
  })

  it.effect(
    "a handler's draws come before waiting jobs and use none of its timeout, and a batch gets half of the rest",
    () => {
      const rate = { name: "nav", limit: 1, per: "1 second" } as const
      const Pages = Job.make("pages", { timeout: "2 seconds", errors: { SqlError: "transient" } })
      const Download = Job.make("download", { rate })
      return scenario(
        Layer.merge(
          Pages.toLayer(() => Effect.replicateEffect(Rate.draw(rate), 10, { discard: true })),
          Download.toLayer(() => Effect.void),
        ),
        function* () {
          yield* Pages.enqueue({})
          yield* TestEngine.settle
          yield* Download.enqueueMany(times(20, () => ({ payload: {} })))
          const batch = yield* Batches.create({ name: "import", items: times(20, () => Download.request({})) })
          yield* TestEngine.advance("29500 millis")
          expect((yield* TestEngine.runs(Pages)).map((run) => [run.outcome, secondsAt(run.finishedAt)])).toEqual([
            ["succeeded", 9],
          ])
          expect((yield* TestEngine.runs(Download)).map((run) => secondsAt(run.startedAt))).toEqual(
            times(20, (n) => 10 + n),
          )
          expect((yield* Batches.get(batch.id)).completed).toBe(10)
        },
      )
    },
  )
})

describeCore("a breaker", (database) => {
  const scenario = scenarioOn(database)
  const Sync = Job.make("sync", { dependency: "nav" })

  // The slower database runs the same statements, and fewer of them.
  const [minutes, tenants] = database === anyDatabase ? [120, 500] : [3, 30]

  it.effect(
    `rides out ${minutes} minutes for ${tenants} tenants with probes alone, one notification and no job lost`,
    () => {
      let down = true
      return scenario(
        Sync.toLayer(() =>
          Effect.andThen(
            second(),
            Effect.suspend(() =>
              down ? Effect.fail(new JobError({ class: "transient", message: "503" })) : Effect.void,
            ),
          ),
        ),
        function* () {
          const jobs = yield* Sync.enqueueMany(times(tenants, (n) => ({ payload: {}, tenant: `company${n}` })))
          yield* TestEngine.advance(minutes * 60_000)
          const probes = (yield* TestEngine.runs()).filter((run) => secondsAt(run.startedAt) > 2)
          expect(probes.length).toBeGreaterThan(minutes * 1.6)
          expect(probes.slice(1).every((probe, n) => +probe.startedAt - +probes[n]!.finishedAt >= 30_000)).toBe(true)
          expect(JSON.stringify(yield* Jobs.why(jobs[0]!.id))).toMatch(/breaker/)

          down = false
          yield* TestEngine.advance("3 minutes")
          expect((yield* TestEngine.enqueued()).filter((job) => job.state === "succeeded")).toHaveLength(tenants)
          expect(yield* Notifications.list()).toMatchObject([
            { kind: "breaker.opened", title: { en: "nav is not answering" } },
          ])
        },
        { instances: 2 },
      )
    },
  )

  it.effect("is not opened by one tenant's permanent errors", () =>
    scenario(
      Sync.toLayer((_, { tenant }) =>
        tenant === "wrong" ? Effect.fail(new JobError({ class: "permanent", message: "401" })) : Effect.void,
      ),
      function* () {
        yield* Sync.enqueueMany(times(30, () => ({ payload: {}, tenant: "wrong" })))
        yield* TestEngine.settle
        yield* Sync.enqueueMany(times(3, () => ({ payload: {}, tenant: "right" })))
        yield* TestEngine.settle
        expect((yield* TestEngine.runs()).filter((run) => run.outcome === "succeeded")).toHaveLength(3)
      },
    ),
  )
})
