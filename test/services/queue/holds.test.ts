import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema, Stream } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Engine, Job, type JobPolicy, Jobs, Switches } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, embedded } from "../../support/databases.ts"
import { describeCore, scenarioOn, secondsAt, times } from "../../support/scenario.ts"

const Other = Job.make("other")
const other = Other.toLayer(() => Effect.void)
const second = () => Effect.sleep("1 second")

const startOrder = Effect.map(TestEngine.runs(), (runs) => runs.map((run) => run.payload))

/** How often claims have probed their index while `effect` ran. The embedded database has one session, so this is exact. */
const probesDuring = <E, R>(effect: Effect.Effect<unknown, E, R>) =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const probes = Effect.andThen(
      sql`select pg_stat_force_next_flush()::text`,
      sql<{ n: number }>`select idx_scan::int as n from pg_stat_user_indexes where indexrelname = 'job_claimable'`,
    )
    const [before] = yield* probes
    yield* effect
    const [after] = yield* probes
    return after!.n - before!.n
  })

const holders = 150

it.effect.each<[string, JobPolicy]>([
  ["a rate for each tenant", { rate: { limit: 1, per: "1 hour", by: "tenant" } }],
  ["a rate for each key", { rate: { limit: 1, per: "1 hour", by: "key" }, limitKey: "n" }],
  ["a concurrency for each tenant", { concurrency: { perTenant: 1 } }],
  ["a concurrency for each key", { concurrency: { perKey: 1 }, limitKey: "n" }],
  ["a rate for the type", { rate: { limit: 1, per: "1 hour" } }],
  ["paused tenants", {}],
])("jobs held by %s cost another job's claim nothing", ([kind, policy]) => {
  const Held = Job.make("held", { ...policy, priority: 9 })
  return scenarioOn(embedded)(
    Layer.merge(
      Held.toLayer(() => Effect.never),
      other,
    ),
    function* () {
      if (kind === "paused tenants") for (let n = 0; n < holders; n++) yield* Switches.pause({ tenant: `t${n}` })
      yield* Held.enqueueMany(times(2 * holders, (n) => ({ payload: { n: n % holders }, tenant: `t${n % holders}` })))
      yield* TestEngine.settle
      const probes = yield* probesDuring(Effect.andThen(Other.enqueue({}), TestEngine.settle))
      expect(yield* TestEngine.runs(Other)).toHaveLength(1)
      expect(probes).toBeGreaterThan(0)
      expect(probes).toBeLessThan(holders / 3)
      const waiting = (yield* TestEngine.enqueued(Held)).filter(({ state }) => state === "ready")
      expect((yield* Jobs.list({ state: "ready", limit: 500 })).items).toHaveLength(waiting.length)
      expect((yield* Engine.status).backlog).toMatchObject([{ type: "held", ready: waiting.length }])
    },
    { concurrency: 2 * holders },
  )
})

it.effect("many types over many tenants cost a few probes a job, not types times tenants", () => {
  const types = times(50, (n) => Job.make(`type${n}`))
  return scenarioOn(embedded)(
    Layer.mergeAll(Layer.empty, ...types.map((type) => type.toLayer(() => Effect.void))),
    function* () {
      const jobs = times(2000, (n) => types[(n * 7) % 50]!.request(n, { tenant: `t${n % 1000}` }))
      const probes = yield* probesDuring(Effect.andThen(Jobs.enqueueMany(jobs), TestEngine.settle))
      expect(yield* TestEngine.runs()).toHaveLength(2000)
      expect(probes).toBeLessThan(8 * 2000)
    },
    { concurrency: 500 },
  )
})

it.effect.each([1, 2, 3])(
  "whatever the mix of tenants, keys and limits, all jobs run within them (seed %i)",
  (seed) => {
    const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below
    const Work = Job.make("work", {
      concurrency: { total: 5, perTenant: 2, perKey: 1 },
      rate: { limit: 1, per: "2 seconds", by: seed % 2 === 0 ? "key" : "tenant" },
      limitKey: "key",
    })
    return scenarioOn(anyDatabase)(
      Work.toLayer((payload) => Effect.sleep((payload as { ms: number }).ms)),
      function* () {
        const payloads = times(40, () => ({ key: random(5), ms: 1000 * random(4) }))
        const jobs = yield* Work.enqueueMany(
          payloads.map((payload) => ({ payload, tenant: `t${random(4)}`, priority: random(2) })),
        )
        yield* Switches.pause({ tenant: "t0" })
        yield* TestEngine.advance("10 seconds")
        yield* Jobs.cancel(times(4, () => jobs[random(40)]!.id))
        yield* Switches.resume({ tenant: "t0" })
        // Less than the time after which a hold is looked at again unasked.
        yield* TestEngine.advance("4 minutes")

        const states = (yield* TestEngine.enqueued()).map(({ state }) => state)
        expect(states.filter((state) => state !== "succeeded" && state !== "cancelled")).toEqual([])
        const runs = yield* TestEngine.runs()
        for (const run of runs) {
          const beside = runs.filter(
            ({ startedAt, finishedAt }) => startedAt <= run.startedAt && run.startedAt < finishedAt,
          )
          const keyOf = ({ payload }: typeof run) => (payload as { key: number }).key
          expect(beside.filter(({ tenant }) => tenant === run.tenant).length).toBeLessThanOrEqual(2)
          expect(beside.filter((another) => keyOf(another) === keyOf(run)).length).toBeLessThanOrEqual(1)
        }
      },
      { instances: 2 },
    )
  },
)

describeCore("held jobs", (database) => {
  const scenario = scenarioOn(database)
  const ByKey = Job.make("by_key", { concurrency: { perKey: 1 }, limitKey: "key" })
  const job = (name: string, options = {}) => ({ payload: { key: "k", name }, ...options })
  const names = Effect.map(startOrder, (payloads) => payloads.map((payload) => (payload as { name: string }).name))

  it.effect("come back by priority, and then oldest first", () =>
    scenario(ByKey.toLayer(second), function* () {
      yield* ByKey.enqueueMany([job("a"), job("b"), job("c")])
      yield* TestEngine.advance("500 millis")
      yield* ByKey.enqueueMany([job("d"), job("urgent", { priority: 1 })])
      yield* TestEngine.advance("5 seconds")
      expect(yield* names).toEqual(["a", "urgent", "b", "c", "d"])
    }),
  )

  it.effect("of tenants that share a key come back in turn", () =>
    scenario(ByKey.toLayer(second), function* () {
      yield* ByKey.enqueueMany(times(6, () => job("flood", { tenant: "flood" })))
      yield* TestEngine.advance("500 millis")
      yield* ByKey.enqueueMany(times(2, () => job("aside", { tenant: "aside" })))
      yield* TestEngine.advance("4600 millis")
      expect(yield* names).toEqual(["flood", "aside", "flood", "aside", "flood"])
    }),
  )

  it.effect("all start when their tenant is resumed, however many they are", () =>
    scenario(other, function* () {
      yield* Switches.pause({ tenant: "acme" })
      yield* Other.enqueueMany(times(450, (payload) => ({ payload, tenant: "acme" })))
      yield* TestEngine.settle
      yield* Switches.resume({ tenant: "acme" })
      yield* TestEngine.advance("1 second")
      expect(yield* startOrder).toHaveLength(450)
    }),
  )

  it.effect("start at once when their limit is lifted", () => {
    const Slow = Job.make("slow", { rate: { limit: 1, per: "1 hour", by: "tenant" } })
    return scenario(
      Slow.toLayer(() => Effect.void),
      function* () {
        yield* Slow.enqueueMany(times(3, (payload) => ({ payload, tenant: "acme" })))
        yield* TestEngine.advance("1 second")
        // What the start of a new deploy does.
        yield* Layer.build(Layer.fresh(Engine.manual(Job.make("slow").toLayer(() => Effect.void)))).pipe(Effect.scoped)
        yield* TestEngine.advance("1 second")
        expect((yield* TestEngine.runs()).map(({ startedAt }) => secondsAt(startedAt))).toEqual([0, 1, 1])
      },
    )
  })

  it.effect("of one tenant keep their order across many types", () => {
    const types = times(6, (n) => Job.make(`type${n}`))
    return scenario(
      Layer.mergeAll(Layer.empty, ...types.map((type) => type.toLayer(second))),
      function* () {
        yield* TestEngine.stop
        for (const n of [5, 2, 2, 0, 4, 1, 3, 5]) {
          yield* types[n]!.enqueue(n)
          yield* TestEngine.advance("1 millis")
        }
        yield* TestEngine.start
        yield* TestEngine.advance("10 seconds")
        expect(yield* startOrder).toEqual([5, 2, 2, 0, 4, 1, 3, 5])
      },
      { concurrency: 1 },
    )
  })
})

it.effect("a job that is replaced just after its release from a hold does not strand the jobs behind it", () => {
  const payload = Schema.Struct({ name: Schema.String, account: Schema.String, seconds: Schema.Number })
  const Post = Job.make("post", { payload, concurrency: { perKey: 1, total: 2 }, limitKey: "account" })
  const post = (name: string, seconds: number) => ({ name, account: name[0]!, seconds })
  return scenarioOn(anyDatabase)(
    Post.toLayer(({ seconds }) => Effect.sleep(seconds * 1000)),
    function* () {
      yield* Post.enqueueMany([
        { payload: post("a1", 2) },
        { payload: post("a2", 1), key: "x" },
        { payload: post("a3", 1) },
      ])
      yield* TestEngine.advance("1 second")
      yield* Post.enqueueMany(["b", "c"].map((name) => ({ payload: post(name, 5), priority: 1 })))
      yield* TestEngine.advance("2 seconds")
      yield* Post.enqueue(post("a2", 1), { key: "x", replace: true, delay: "1 hour" })
      yield* TestEngine.advance("10 seconds")
      expect(yield* startOrder).toContainEqual(post("a3", 1))
    },
  )
})

describeCore("a type that is limited for each tenant", (database) => {
  const Sync = Job.make("sync", { concurrency: { perTenant: 1 } })

  it.effect("fills more slots than one claim can check, before a lower priority gets any", () =>
    scenarioOn(database)(
      Layer.merge(Sync.toLayer(second), Other.toLayer(second)),
      function* () {
        yield* TestEngine.stop
        yield* Other.enqueueMany(times(10, (payload) => ({ payload })))
        yield* Sync.enqueueMany(times(80, (n) => ({ payload: n, tenant: `t${n}`, priority: 1 })))
        yield* TestEngine.start
        yield* TestEngine.advance("5 seconds")
        const startsOf = (type: string) =>
          Effect.map(TestEngine.runs(), (runs) =>
            runs.filter((run) => run.type === type).map((run) => secondsAt(run.startedAt!)),
          )
        expect(yield* startsOf("sync")).toEqual(times(80, () => 0))
        expect(yield* startsOf("other")).toEqual(times(10, () => 1))
      },
      { concurrency: 80 },
    ),
  )

  it.effect("waits its turn without an error while quick jobs keep every slot busy", () =>
    scenarioOn(database)(
      Layer.merge(
        Sync.toLayer(second),
        Other.toLayer(() => Effect.sleep(5)),
      ),
      function* () {
        const restarts = yield* Engine.events.pipe(
          Stream.filter(({ _tag }) => _tag === "ActorRestarted"),
          Stream.runHead,
          Effect.forkChild({ startImmediately: true }),
        )
        yield* Other.enqueueMany(times(100, (payload) => ({ payload })))
        yield* TestEngine.advance(20)
        const { id } = yield* Sync.enqueue({}, { tenant: "a" })
        yield* TestEngine.advance("3 seconds")
        expect(yield* Jobs.get(id)).toMatchObject({ state: "succeeded" })
        expect(restarts.pollUnsafe()).toBeUndefined()
      },
      { concurrency: 2 },
    ),
  )
})
