import { Context, Duration, Effect, Exit, Fiber, Scope, Supervisor } from "effect"
import { TestClock } from "effect/testing"
import type { ActorName } from "../programs/actors/supervise.ts"
import { serve } from "../programs/serve.ts"
import { Cronqueue } from "../services/cronqueue.ts"
import { leasesLapse, removeWorker } from "../services/queue/lease/workers.ts"
import { makeIdleWatch } from "./simulated-time.ts"

/** Moves the test's clock and the database's together. */
export class SetTime extends Context.Service<SetTime, (time: number) => Effect.Effect<void>>()("cronqueue/SetTime") {}

interface Instance extends Effect.Success<ReturnType<typeof serve>> {
  readonly scope: Scope.Closeable
}

export const makeKit = Effect.fnUntraced(function* (count: number) {
  const engine = yield* Cronqueue
  const setTime = yield* SetTime
  const clock = yield* TestClock.testClockWith(Effect.succeed)
  const { supervisor, idle } = makeIdleWatch()
  const fork = Effect.runForkWith(Context.add(yield* Effect.context<Cronqueue>(), Supervisor.Supervisor, supervisor))
  const instances = new Map<number, Instance>()
  const all = Array.from({ length: count }, (_, index) => index)
  const now = () => Math.ceil(clock.currentTimeMillisUnsafe())
  const nextTimer = () => Math.ceil(clock.stateUnsafe().sleeps[0]?.[0] ?? Infinity)

  /** Stands in for the polls that a simulated engine skips. */
  const settle = Effect.gen(function* () {
    yield* setTime(now())
    yield* idle
    yield* engine.bus.publish({ _tag: "SourcesChanged" })
    yield* engine.bus.publish({ _tag: "Poll" })
    yield* idle
  })

  const advanceTo = Effect.fnUntraced(function* (end: number) {
    yield* settle
    if (end <= now()) return
    while (now() < end) {
      yield* setTime(Math.min(nextTimer(), end))
      yield* idle
    }
    yield* engine.bus.publish({ _tag: "Poll" })
    yield* idle
  })

  /** Runs an Effect as part of the engine, and moves time for as long as it takes. */
  const run = Effect.fnUntraced(function* <A, E>(effect: Effect.Effect<A, E, Cronqueue>) {
    yield* setTime(now())
    const fiber = fork(effect)
    for (yield* idle; fiber.pollUnsafe() === undefined; yield* idle) {
      if (nextTimer() === Infinity) return yield* Effect.die("The test is waiting for something that can never happen.")
      yield* setTime(nextTimer())
    }
    return yield* Fiber.join(fiber)
  })

  const start = Effect.gen(function* () {
    for (const index of all) {
      if (instances.has(index)) continue
      const scope = yield* Scope.make()
      instances.set(index, { scope, ...(yield* Effect.orDie(run(Scope.provide(serve(), scope)))) })
    }
    yield* settle
  })

  const end = Effect.fnUntraced(function* (indexes: ReadonlyArray<number>, how: "gracefully" | "abruptly") {
    const ending = indexes.flatMap((index) => instances.get(index) ?? [])
    for (const index of indexes) instances.delete(index)
    if (how === "abruptly") for (const { worker } of ending) worker.outcomes.discardFromNowOn()
    yield* run(Effect.forEach(ending, ({ scope }) => Scope.close(scope, Exit.void), { concurrency: "unbounded" }))
    if (leasesLapse(engine)) return
    for (const { worker } of ending) yield* Effect.orDie(run(removeWorker(worker.lease.identity.id)))
    yield* engine.bus.publish({ _tag: "WorkersLost" })
    yield* idle
  })

  const after = (duration: Duration.Input) => now() + Math.ceil(Duration.toMillis(duration))

  yield* Effect.addFinalizer(() =>
    Effect.forEach([...instances.values()], ({ worker, scope }) => {
      worker.outcomes.discardFromNowOn()
      return Scope.close(scope, Exit.void)
    }),
  )
  yield* start

  return {
    settle,
    run,
    start,
    advanceTo,
    advance: (duration: Duration.Input) => Effect.suspend(() => advanceTo(after(duration))),
    stop: end(all, "gracefully"),
    outage: Effect.fnUntraced(function* (duration: Duration.Input) {
      const back = after(duration)
      yield* end(all, "gracefully")
      yield* advanceTo(back)
      yield* start
    }),
    crash: Effect.fnUntraced(function* (instance: number | undefined, downFor: Duration.Input) {
      yield* end(instance === undefined ? all : [instance], "abruptly")
      yield* advanceTo(after(downFor))
      yield* start
    }),
    killActor: Effect.fnUntraced(function* (name: ActorName) {
      for (const { fibers } of instances.values()) fibers.get(name)?.interruptUnsafe()
      yield* idle
    }),
  }
})

/** The running simulation. `TestEngine.layer` provides it. */
export class TestKit extends Context.Service<TestKit, Effect.Success<ReturnType<typeof makeKit>>>()(
  "cronqueue/TestKit",
) {}
