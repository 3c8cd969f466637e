import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Latch, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { type Cronqueue, Engine, Job, Jobs } from "../../../src/index.ts"
import { hasPostgres, postgres } from "../../support/databases.ts"
import { times, until } from "../../support/scenario.ts"
import { statesOf } from "./support.ts"

// These need transactions that overlap, and so real connections and real time.

const Work = Job.make("work")
const Gated = Job.make("gated")

const withEngine = <E>(body: (gate: Latch.Latch) => Effect.Effect<unknown, E, SqlClient | Cronqueue>) => {
  const gate = Latch.makeUnsafe()
  const app = Layer.merge(
    Work.toLayer(async () => {}),
    Gated.toLayer(() => gate.await),
  )
  return Effect.provide(body(gate), Layer.provideMerge(Engine.layer(app), postgres))
}

/** Does `work` in a transaction that stays open, and gives its result and the two ways to end it. */
const leaveOpen = Effect.fnUntraced(function* <A, E, R>(work: Effect.Effect<A, E, R>) {
  const sql = yield* SqlClient
  const [isOpen, mayCommit] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const fiber = yield* Effect.forkChild(
    sql.withTransaction(Effect.tap(work, Effect.andThen(isOpen.open, mayCommit.await))),
  )
  yield* isOpen.await
  return { commit: Effect.andThen(mayCommit.open, Fiber.join(fiber)), rollBack: Fiber.interrupt(fiber) }
})

const succeed = (...jobs: ReadonlyArray<{ readonly id: number }>) =>
  until(Effect.map(statesOf(jobs), (states) => states.every((state) => state === "succeeded")))

describe.skipIf(!hasPostgres)("beside an application's open transaction", () => {
  it.live.each(["read committed", "repeatable read", "serializable"])(
    "at %s, a parent and a sequence go on, and what it has added runs after its commit",
    (level) =>
      withEngine(
        Effect.fnUntraced(function* (gate) {
          const sql = yield* SqlClient
          const parent = yield* Gated.enqueue({}, { sequence: "s" })
          const { commit } = yield* leaveOpen(
            Effect.andThen(
              sql.unsafe(`set transaction isolation level ${level}`),
              Work.enqueueMany([
                { payload: {}, after: [parent.id] },
                { payload: {}, sequence: "s" },
              ]),
            ),
          )
          const others = yield* Work.enqueueMany([
            { payload: {}, after: [parent.id] },
            { payload: {}, sequence: "s" },
          ])
          yield* gate.open
          yield* succeed(parent, ...others)
          yield* succeed(...(yield* commit))
        }),
      ),
  )

  it.live("that has locked a blocked job, only that job waits", () =>
    withEngine(
      Effect.fnUntraced(function* (gate) {
        const parent = yield* Gated.enqueue({}, { sequence: "s" })
        const [locked, free, next] = yield* Work.enqueueMany([
          { payload: {}, key: "locked", after: [parent.id] },
          { payload: {}, after: [parent.id] },
          { payload: {}, key: "next", sequence: "s" },
        ])
        const { commit } = yield* leaveOpen(
          Work.enqueueMany(["locked", "next"].map((key) => ({ payload: "new", key, replace: true }))),
        )
        yield* gate.open
        yield* succeed(parent, free!)
        expect(yield* statesOf([locked!, next!])).toEqual(["blocked", "blocked"])
        yield* commit
        yield* succeed(locked!, next!)
      }),
    ),
  )

  it.live("that has cancelled a parent, the other parent runs, and a rollback leaves the dependant waiting", () =>
    withEngine(
      Effect.fnUntraced(function* (gate) {
        const later = yield* Work.enqueue({}, { delay: "1 hour" })
        const other = yield* Gated.enqueue({})
        const join = yield* Work.enqueue({}, { after: [later.id, other.id] })
        const { rollBack } = yield* leaveOpen(Jobs.cancel([later.id]))
        yield* gate.open
        yield* succeed(other)
        yield* rollBack
        expect(yield* statesOf([later, join])).toEqual(["scheduled", "blocked"])
      }),
    ),
  )

  it.live("no job is stranded that is enqueued just as its parent, or the job before it, ends", () =>
    withEngine(() =>
      Effect.forEach(
        times(4, (lane) => `lane ${lane}`),
        Effect.fnUntraced(function* (sequence) {
          let last = yield* Work.enqueue({})
          for (let round = 0; round < 25; round++) {
            yield* Effect.sleep(round % 8)
            const inLine = yield* Work.enqueue({}, { sequence })
            last = yield* Work.enqueue({}, { after: [last.id, inLine.id] })
          }
          yield* succeed(last)
        }),
        { concurrency: "unbounded" },
      ),
    ),
  )
})
