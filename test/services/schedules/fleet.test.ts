import { expect, it } from "@effect/vitest"
import { Clock, Effect, Exit, Layer, Scope } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { type Cronqueue, Engine, Schedules, Source, Timing } from "../../../src/index.ts"
import { TestEngine, type TestKit } from "../../../src/testing/index.ts"
import { seeded } from "../../domain/schedules/calendar-walk.ts"
import { anyDatabase, hasPostgres, postgres } from "../../support/databases.ts"
import { type App, makeWorld, type Work } from "./support.ts"

const MINUTE = 60_000

// A longer search: SEEDS=1,2,3 npx vitest run fleet
const seeds = (process.env["SEEDS"] ?? "1").split(",").map(Number)

it.effect.each(seeds)(
  "through source edits, outages, crashes and clock steps, three instances account for each slot once (seed %i)",
  (seed) => {
    const { below, pick } = seeded(seed)
    const keys = ["a", "b", "c", "d", "e"]
    // Each key keeps one interval, so that its slots can be counted without the engine's help.
    const minutesOf = (key: string) => [10, 15, 20, 30, 60][keys.indexOf(key)]!
    const randomEntry = (key: string): Work => ({
      key,
      tenant: key,
      ...pick([{ every: minutesOf(key) * MINUTE }, { cron: `*/${minutesOf(key)} * * * *` }]),
      active: below(5) > 0,
      catchUp: pick(["once", "skip", "all"] as const),
      catchUpLimit: 3,
      overlap: pick(["skip", "queue", "allow", "replace"] as const),
      payload: { minutes: pick([0, 0, 25]) },
    })
    const listed = new Map(keys.map((key) => [key, randomEntry(key)]))
    const world = makeWorld([...listed.values()], { job: { expiry: pick(["keep", "drop", "replace"] as const) } })

    return Effect.gen(function* () {
      const sql = yield* SqlClient
      const databaseTime = Effect.map(Engine.now, (time) => time.getTime())
      const latest = { time: yield* databaseTime, seededAt: yield* databaseTime }
      const expected = new Map(keys.map((key) => [key, new Set<number>()]))
      /** Notes the slots that have passed while their key was listed. */
      const account = Effect.gen(function* () {
        const time = yield* databaseTime
        for (const key of listed.keys()) {
          const step = minutesOf(key) * MINUTE
          for (let slot = (Math.floor(latest.time / step) + 1) * step; slot <= time; slot += step)
            expected.get(key)!.add(slot)
        }
        latest.time = Math.max(latest.time, time)
      })
      const publish = Effect.suspend(() => {
        world.entries = [...listed.values()]
        return TestEngine.settle
      })
      /** The database's clock alone goes back, for as long as the engine looks at its schedules again. */
      const stepBack = Effect.gen(function* () {
        const time = yield* databaseTime
        // Before a schedule was seeded it has no slots to repeat, only new ones.
        const back = Math.max(latest.seededAt, time - (1 + below(90)) * MINUTE)
        yield* sql`select setval('cronqueue.test_clock', ${String(back)}::text::bigint)::text`
        const key = pick([...listed.keys()])
        if (key !== undefined) listed.set(key, randomEntry(key))
        yield* publish
        yield* TestEngine.advance("1 second")
      })

      for (let round = 0; round < 20; round++) {
        const key = pick(keys)
        const actions: Array<() => Effect.Effect<unknown, unknown, TestKit | Cronqueue | SqlClient>> = [
          () => {
            if (!listed.has(key)) latest.seededAt = latest.time
            listed.set(key, randomEntry(key))
            return publish
          },
          () => {
            listed.delete(key)
            return publish
          },
          () => TestEngine.outage(pick([20, 200, 1700]) * MINUTE),
          () => TestEngine.crash({ instance: below(3), downFor: below(20) * MINUTE }),
          () => TestEngine.crash({ downFor: below(100) * MINUTE }),
          () => Effect.asVoid(pick([Schedules.pause, Schedules.resume, Schedules.resume])(key)),
          () => stepBack,
        ]
        // Every kind of trouble comes at least once.
        yield* (actions[round] ?? pick(actions))()
        yield* TestEngine.advance((1 + below(25)) * MINUTE)
        yield* account

        const schedules = yield* Schedules.list()
        expect(schedules.map((schedule) => schedule.key).toSorted()).toEqual([...listed.keys()].toSorted())
        for (const { key, nextAt, timing } of schedules)
          expect(nextAt, key).toEqual(Timing.next(timing, new Date(latest.time)))
      }

      const jobs = yield* sql<{ id: number; tenant: string; slot: string }>`
        select id::float8, tenant, meta->'slot'->>'scheduledFor' as slot from cronqueue.job
        union select id::float8, tenant, meta->'slot'->>'scheduledFor' from cronqueue.history`
      expect(jobs.length).toBeGreaterThan(5)
      for (const key of keys) {
        const ledger = (yield* Schedules.ledger(key, { limit: 10_000 })).toReversed()
        const step = minutesOf(key) * MINUTE
        const slots = ledger.flatMap(({ from, slots }) =>
          Array.from({ length: slots }, (_, i) => from.getTime() + i * step),
        )
        expect(slots, key).toEqual([...expected.get(key)!])
        const made = jobs.filter(({ tenant }) => tenant === key).map(({ id, slot }) => `${slot} ${id}`)
        const entered = ledger
          .filter(({ jobId }) => jobId !== null)
          .map(({ from, jobId }) => `${from.toISOString()} ${jobId}`)
        expect(made.toSorted(), key).toEqual(entered)
      }
      const successes = (yield* TestEngine.runs()).filter(({ outcome }) => outcome === "succeeded")
      expect(new Set(successes.map(({ id }) => id)).size).toBe(successes.length)
    }).pipe(
      Effect.provide(
        TestEngine.layer(Layer.merge(world.handler, world.source), {
          database: anyDatabase,
          start: "2027-03-27T18:07:00Z",
          instances: 3,
        }),
      ),
    )
  },
)

const until = <E, R>(holds: Effect.Effect<boolean, E, R>) =>
  Effect.repeat(Effect.tap(holds, Effect.sleep("20 millis")), { until: (held) => held }).pipe(
    Effect.timeout("30 seconds"),
  )

/** Starts another engine on the test's database, and gives a way to use it and to stop it. */
const startInstance = Effect.fnUntraced(function* (app: App) {
  const scope = yield* Scope.fork(yield* Effect.scope)
  const context = yield* Layer.buildWithScope(Layer.fresh(Engine.layer(app)), scope)
  return { use: Effect.provideContext(context), stop: Scope.close(scope, Exit.void) }
})

it.live.skipIf(!hasPostgres)("in a rolling deploy the newer list wins, and no instance stops another's schedules", () =>
  Effect.gen(function* () {
    const { Task, handler } = makeWorld([])
    const yearly = (key: string, note: string): Work => ({ key, cron: "@yearly", payload: { note } })
    const old = yield* startInstance(
      Layer.mergeAll(
        handler,
        Source.make("shared", Task, [yearly("both", "old"), yearly("dropped", "old")]),
        Source.make("legacy", Task, [yearly("legacy", "old")]),
      ),
    )
    yield* old.use(Effect.andThen(Source.sync("shared"), Source.sync("legacy")))
    const next = yield* startInstance(
      Layer.merge(handler, Source.make("shared", Task, [yearly("both", "new"), yearly("added", "new")])),
    )
    const listing = next.use(
      Effect.map(Schedules.list(), (all) => Object.fromEntries(all.map(({ key, payload }) => [key, payload]))),
    )

    for (const instance of [next, old, next, old]) yield* instance.use(Source.sync("shared"))
    const [was, is] = [{ note: "old" }, { note: "new" }]
    expect(yield* listing).toEqual({ both: is, dropped: was, legacy: was, added: is })
    expect((yield* next.use(Effect.flip(Source.forget("legacy")))).message).toContain("still declared")

    yield* old.stop
    yield* next.use(Source.sync("shared"))
    expect(yield* listing).toEqual({ both: is, legacy: was, added: is })
    expect((yield* next.use(Schedules.why("legacy"))).reasons[0]?.code).toBe("source_undeclared")
    expect(yield* next.use(Source.forget("legacy"))).toBe(1)
    expect(yield* listing).toEqual({ both: is, added: is })
  }).pipe(Effect.scoped, Effect.provide(postgres)),
)

it.live.skipIf(!hasPostgres)("an instance whose clock is 90 seconds behind doubles and loses no slot", () =>
  Effect.gen(function* () {
    const world = makeWorld([])
    const app = Layer.merge(
      world.handler,
      Source.make("work", world.Task, [{ key: "a", every: "1 second", catchUp: "all" }]),
    )
    const real = yield* Clock.Clock
    const behind: Clock.Clock = Object.assign(Object.create(real), {
      currentTimeMillisUnsafe: () => Date.now() - 90_000,
      currentTimeMillis: Effect.sync(() => Date.now() - 90_000),
    })
    const slow = yield* Effect.provideService(startInstance(app), Clock.Clock, behind)
    yield* until(Effect.sync(() => world.runs.length >= 2))
    yield* startInstance(app)
    yield* until(Effect.sync(() => world.runs.length >= 4))

    const ledger = (yield* slow.use(Schedules.ledger("a"))).toReversed()
    const ends = ledger.map(({ to }) => to.getTime())
    expect(ledger.slice(1).map(({ from }) => from.getTime() - 1000)).toEqual(ends.slice(0, -1))
    expect(Date.now() - ends.at(-1)!).toBeLessThan(60_000)
    const sql = yield* SqlClient
    const doubled =
      yield* sql`select 1 from cronqueue.history group by meta->'slot'->>'scheduledFor' having count(*) > 1`
    expect(doubled).toEqual([])
  }).pipe(Effect.scoped, Effect.provide(postgres)),
)

it.live.skipIf(!hasPostgres)(
  "under serve, a source is read again when asked, once the asking transaction commits",
  () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient
      yield* sql`create table wanted (key text, cron text)`
      const { handler } = makeWorld([])
      const { use } = yield* startInstance(
        Layer.merge(handler, Source.sql("wanted", "table wanted", { type: "task", every: "1 hour" })),
      )
      yield* until(use(Effect.map(Source.list, ([source]) => source?.readAt != null)))
      yield* sql.withTransaction(
        Effect.andThen(sql`insert into wanted values ('a', '@yearly')`, use(Source.refresh("wanted"))),
      )
      yield* until(use(Effect.map(Schedules.list(), (all) => all.length > 0)))
      expect(yield* use(Schedules.list())).toMatchObject([{ name: "wanted/a" }])
    }).pipe(Effect.scoped, Effect.provide(postgres)),
)
