import { describe, expect, it } from "@effect/vitest"
import { Cause, Clock, Effect, Exit, Layer, Option, Schedule, Schema } from "effect"
import { Activity, DurableClock, DurableDeferred, Workflow, WorkflowEngine } from "effect/workflow"
import type { Cronqueue } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { anyDatabase } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"
import { begin, call, Child, decline, Declined, Go, Main, race, recorder, send, sleep, Stop } from "./support.ts"

type Engine = WorkflowEngine.WorkflowEngine

/** A success's value, or else one word or error for how it stands. */
const standing = (id: string, of: typeof Main | typeof Child = Main) =>
  Effect.map(call(of.poll(id)), (polled) => {
    if (Option.isNone(polled)) return "unknown"
    if (polled.value._tag === "Suspended") return "suspended"
    const { exit } = polled.value
    if (Exit.isSuccess(exit)) return exit.value
    return Cause.hasInterruptsOnly(exit.cause) ? "interrupted" : Cause.squash(exit.cause)
  })

const declined = new Declined({ reason: "no funds" })

const behaviour = (engine: Layer.Layer<Engine, never, Cronqueue>) => {
  const on = scenarioOn(anyDatabase)
  const scenario = (workflows: Layer.Layer<never, never, Engine>, body: Parameters<typeof on<Engine>>[1]) =>
    on(Layer.provideMerge(workflows, engine), body)

  it.effect("gives the result in its own types, and runs once for one idempotency key", () => {
    const { ran, note } = recorder()
    const Typed = Workflow.make("Typed", {
      payload: { at: Schema.Date, amount: Schema.BigInt },
      success: Schema.Struct({ at: Schema.Date, twice: Schema.BigInt }),
      idempotencyKey: ({ amount }) => String(amount),
    })
    const code = Typed.toLayer(({ at, amount }) =>
      Effect.map(
        Activity.make({ name: "double", success: Schema.BigInt, execute: Effect.as(note("double"), amount * 2n) }),
        (twice) => ({ at, twice }),
      ),
    )
    return scenario(code, function* () {
      const expected = { at: new Date(5), twice: 2n ** 71n }
      expect(yield* call(Typed.execute({ at: new Date(5), amount: 2n ** 70n }))).toEqual(expected)
      expect(yield* call(Typed.execute({ at: new Date(6), amount: 2n ** 70n }))).toEqual(expected)
      expect(ran).toEqual(["double"])
      expect(yield* standing("none")).toBe("unknown")
    })
  })

  it.effect("replays successes, failures and defects after a suspension, and runs no activity again", () => {
    const { ran, step } = recorder()
    const code = Main.toLayer(() =>
      Effect.all([
        step("a"),
        Effect.catch(step("b", decline()), (error) => Effect.succeed(error.reason)),
        Effect.catchDefect(step("c", Effect.die(new Error("boom"))), (defect) => Effect.succeed(String(defect))),
        DurableDeferred.await(Go),
        step("d"),
      ]),
    )
    return scenario(code, function* () {
      const id = yield* begin()
      expect([yield* standing(id), ran]).toEqual(["suspended", ["a", "b", "c"]])
      yield* send(id, "first")
      yield* send(id, "second")
      expect(yield* standing(id)).toEqual(["a", "no funds", "Error: boom", "first", "d"])
      expect(ran).toEqual(["a", "b", "c", "d"])
    })
  })

  it.effect(
    "keeps a signal that comes before the wait, or even before the start, and a failed one fails the wait",
    () => {
      const code = Main.toLayer(() => Effect.andThen(sleep("first", "1 hour"), DurableDeferred.await(Go)))
      return scenario(code, function* () {
        yield* send(yield* Main.executionId({ id: "1" }), "before the start")
        const [first, second] = [yield* begin(), yield* begin(Main, "2")]
        const token = DurableDeferred.tokenFromExecutionId(Go, { workflow: Main, executionId: second })
        yield* call(DurableDeferred.fail(Go, { token, error: declined }))
        yield* TestEngine.advance("1 hour")
        expect([yield* standing(first), yield* standing(second)]).toEqual(["before the start", declined])
      })
    },
  )

  it.effect("sleeps for days, and a replay in between does not start the sleep again", () => {
    const code = Main.toLayer(() =>
      Effect.andThen(
        Effect.all([sleep("days", "3 days"), DurableDeferred.await(Go)], { concurrency: 2 }),
        Effect.andThen(sleep("short", "5 seconds"), Clock.currentTimeMillis),
      ),
    )
    return scenario(code, function* () {
      const startedAt = yield* Clock.currentTimeMillis
      const id = yield* begin()
      yield* TestEngine.advance("1 day")
      yield* send(id, "go")
      yield* TestEngine.advance("2 days")
      expect(yield* call(Main.execute({ id: "1" }))).toBe(startedAt + 3 * 86_400_000 + 5000)
    })
  })

  it.effect("a race goes to the signal or the timer, whichever is first, and stays decided", () => {
    const code = Main.toLayer(() =>
      Effect.tap(
        race(DurableDeferred.await(Go), Effect.as(sleep("limit", "1 hour"), "late")),
        DurableDeferred.await(Stop),
      ),
    )
    return scenario(code, function* () {
      const [signalled, timedOut] = [yield* begin(), yield* begin(Main, "2")]
      yield* send(signalled, "in time")
      yield* TestEngine.advance("2 hours")
      yield* send(timedOut, "too late")
      for (const id of [signalled, timedOut]) yield* send(id, "", Stop)
      expect([yield* standing(signalled), yield* standing(timedOut)]).toEqual(["in time", "late"])
    })
  })

  it.effect("a signal beats a running activity or a plain sleep at once, and the loser does not run again", () => {
    const { ran, note, step } = recorder()
    const slow = step(
      "slow",
      Effect.onInterrupt(Effect.sleep("5 minutes"), () => note("interrupted")),
    )
    const code = Main.toLayer(({ id }) =>
      Effect.tap(
        race(DurableDeferred.await(Go), id === "1" ? slow : Effect.sleep("5 minutes")),
        sleep("rest", "2 minutes"),
      ),
    )
    return scenario(code, function* () {
      const ids = [yield* begin(), yield* begin(Main, "2")]
      for (const id of ids) yield* send(id, "signal")
      yield* TestEngine.advance("2 minutes")
      for (const id of ids) expect(yield* standing(id)).toBe("signal")
      expect(ran).toEqual(["slow", "interrupted"])
    })
  })

  it.effect("the quicker of two activities wins their race", () => {
    const { step } = recorder()
    const code = Main.toLayer(() =>
      Activity.raceAll("quickest", [step("slow", Effect.sleep("9 seconds")), step("quick", Effect.sleep("1 second"))]),
    )
    return scenario(code, function* () {
      expect(yield* call(Main.execute({ id: "1" }))).toBe("quick")
    })
  })

  it.effect("suspends only when the activities beside a wait have finished", () => {
    const { ran, step } = recorder()
    const work = Effect.andThen(step("a", Effect.sleep("10 seconds")), step("b", Effect.sleep("10 seconds")))
    const code = Main.toLayer(() => Effect.all([DurableDeferred.await(Go), work], { concurrency: 2 }))
    return scenario(code, function* () {
      const id = yield* begin()
      yield* TestEngine.advance("20 seconds")
      expect(yield* standing(id)).toBe("suspended")
      yield* send(id, "go")
      expect([yield* standing(id), ran]).toEqual([
        ["go", "b"],
        ["a", "b"],
      ])
    })
  })

  it.effect("an activity can wait for a signal, and one branch can complete a deferred for another", () => {
    const { step } = recorder()
    const inside = Activity.make({
      name: "inside",
      success: Schema.String,
      error: Declined,
      execute: DurableDeferred.await(Go),
    })
    const handOver = DurableDeferred.into(Effect.orDie(step("handed", Effect.sleep("1 second"))), Stop)
    const code = Main.toLayer(() =>
      Effect.all([inside, Effect.all([DurableDeferred.await(Stop), handOver], { concurrency: 2 })]),
    )
    return scenario(code, function* () {
      yield* send(yield* begin(), "go")
      expect(yield* call(Main.execute({ id: "1" }))).toEqual(["go", ["handed", "handed"]])
    })
  })

  it.effect("retries an activity with durable waits, each attempt once", () => {
    const { ran, step } = recorder()
    const flaky = step(
      "flaky",
      Effect.flatMap(Activity.CurrentAttempt, (attempt) => (attempt < 3 ? decline() : Effect.void)),
    )
    const code = Main.toLayer(() => Activity.retry(flaky, { schedule: Schedule.spaced("1 hour"), times: 5 }))
    return scenario(code, function* () {
      const id = yield* begin()
      yield* TestEngine.advance("119 minutes")
      expect(ran).toHaveLength(2)
      yield* TestEngine.advance("1 minute")
      expect([yield* standing(id), ran.length]).toEqual(["flaky", 3])
    })
  })

  it.effect("compensates in reverse order on failure, and never on suspension or success", () => {
    const { ran, undoable } = recorder()
    const code = Main.toLayer(() =>
      Effect.all([undoable("a"), undoable("b"), DurableDeferred.await(Go)]).pipe(
        Effect.flatMap(([, , word]) => (word === "fail" ? decline() : Effect.succeed(word))),
      ),
    )
    return scenario(code, function* () {
      yield* send(yield* begin(Main, "fine"), "fine")
      const id = yield* begin()
      expect(ran.splice(0)).toEqual(["a", "b", "a", "b"])
      yield* send(id, "fail")
      expect([yield* standing(id), ran]).toEqual([declined, ["undo b", "undo a"]])
    })
  })

  it.effect("a defect fails the workflow, and so does one in a finalizer", () => {
    const code = Main.toLayer(({ id }) =>
      id === "1"
        ? Effect.die(new Error("in the code"))
        : Workflow.addFinalizer(() => Effect.die(new Error("at the end"))),
    )
    return scenario(code, function* () {
      expect(yield* standing(yield* begin())).toMatchObject({ message: "in the code" })
      expect(yield* standing(yield* begin(Main, "2"))).toMatchObject({ message: "at the end" })
    })
  })

  it.effect("an interrupt compensates a waiting execution, and a signal then changes nothing", () => {
    const { ran, step, undoable } = recorder()
    const code = Main.toLayer(() => Effect.all([undoable("a"), DurableDeferred.await(Go), step("never")]))
    return scenario(code, function* () {
      const id = yield* begin()
      yield* call(Main.interrupt(id))
      yield* send(id, "go")
      yield* call(Effect.all([Main.interrupt(id), Main.resume(id), Main.interrupt("none"), Main.resume("none")]))
      expect([yield* standing(id), ran]).toEqual(["interrupted", ["a", "undo a"]])
    })
  })

  it.effect("an interrupt lets the running activity finish, and an unsafe one does not", () => {
    const { ran, note, step, undoable } = recorder()
    const slow = step("slow", Effect.andThen(Effect.sleep("10 seconds"), note("finished")))
    const code = Main.toLayer(() => Effect.all([undoable("a"), slow, step("never")]))
    return scenario(code, function* () {
      const safe = yield* begin()
      yield* call(Main.interrupt(safe))
      yield* TestEngine.advance("10 seconds")
      expect([yield* standing(safe), ran.splice(0)]).toEqual(["interrupted", ["a", "slow", "finished", "undo a"]])

      const unsafe = yield* begin(Main, "2")
      yield* call(WorkflowEngine.WorkflowEngine.use((engine) => engine.interruptUnsafe(Main, unsafe)))
      yield* TestEngine.advance("10 seconds")
      expect(ran).toEqual(["a", "slow", "undo a"])
      expect(Exit.isFailure(yield* call(Effect.exit(Main.execute({ id: "2" }))))).toBe(true)
    })
  })

  it.effect("SuspendOnFailure waits for a resume, which runs only the failed activity again", () => {
    const { ran, step, undoable } = recorder()
    let isBroken = true
    const Patient = Main.annotate(Workflow.SuspendOnFailure, true)
    const fragile = step(
      "fragile",
      Effect.suspend(() => (isBroken ? decline() : Effect.void)),
    )
    return scenario(
      Patient.toLayer(() => Effect.andThen(undoable("a"), fragile)),
      function* () {
        const [resumed, interrupted] = [yield* begin(Patient), yield* begin(Patient, "2")]
        yield* send(resumed, "does not wake it")
        expect([yield* standing(resumed), ran.splice(0)]).toEqual(["suspended", ["a", "fragile", "a", "fragile"]])
        isBroken = false
        yield* call(Patient.resume(resumed))
        yield* call(Patient.interrupt(interrupted))
        expect([yield* standing(resumed), yield* standing(interrupted)]).toEqual(["fragile", "interrupted"])
        expect(ran).toEqual(["fragile", "undo a"])
      },
    )
  })

  it.effect("joins children that run side by side, and can catch a child's error", () => {
    const { ran, step } = recorder()
    const child = Child.toLayer(({ id }) =>
      Effect.andThen(sleep("nap", `${2 + Number(id)} minutes`), step(id, id === "3" ? decline() : Effect.void)),
    )
    const orReason = (id: string) => Effect.catch(Child.execute({ id }), ({ reason }) => Effect.succeed(reason))
    const main = Main.toLayer(() => Effect.forEach(times(5, String), orReason, { concurrency: "unbounded" }))
    return scenario(Layer.merge(child, main), function* () {
      const id = yield* begin()
      yield* TestEngine.advance("6 minutes")
      expect([yield* standing(id), ran]).toEqual([["0", "1", "2", "no funds", "4"], times(5, String)])
    })
  })

  it.effect("one child wakes each of its parents, and its interrupt is a defect that they can catch", () => {
    const child = Child.toLayer(() => DurableDeferred.await(Go))
    const main = Main.toLayer(({ id }) =>
      Effect.catchDefect(Child.execute({ id: id === "3" ? "own" : "shared" }), () => Effect.succeed("caught")),
    )
    return scenario(Layer.merge(child, main), function* () {
      const parents = [yield* begin(), yield* begin(Main, "2"), yield* begin(Main, "3")]
      yield* send(yield* Child.executionId({ id: "shared" }), "done", Go, Child)
      yield* call(Child.interrupt(yield* Child.executionId({ id: "own" })))
      parents.push(yield* begin(Main, "after the child's end"))
      expect(yield* Effect.forEach(parents, (id) => standing(id))).toEqual(["done", "done", "caught", "done"])
    })
  })

  it.effect("an interrupt reaches the children, except detached ones", () => {
    const child = Child.toLayer(() => DurableDeferred.await(Go))
    const main = Main.toLayer(() =>
      Effect.all([
        Child.execute({ id: "detached" }, { discard: true, detached: true }),
        Child.execute({ id: "linked" }, { discard: true }),
        Child.execute({ id: "awaited" }),
      ]),
    )
    return scenario(Layer.merge(child, main), function* () {
      const parent = yield* begin()
      yield* call(Main.interrupt(parent))
      const children = yield* Effect.forEach(["detached", "linked", "awaited"], (id) =>
        Effect.flatMap(Child.executionId({ id }), (executionId) => standing(executionId, Child)),
      )
      expect([yield* standing(parent), ...children]).toEqual(["interrupted", "suspended", "interrupted", "interrupted"])
    })
  })

  it.effect("a clock can be set from outside, and a caller's own schedule gives up on a suspended execution", () => {
    const clock = DurableClock.make({ name: "outside", duration: "1 hour" })
    const Impatient = Workflow.make("Impatient", {
      payload: {},
      idempotencyKey: () => "",
      suspendedRetrySchedule: Schedule.recurs(2),
    })
    return scenario(
      Impatient.toLayer(() => DurableDeferred.await(clock.deferred)),
      function* () {
        expect(String(yield* call(Effect.exit(Impatient.execute({}))))).toContain("suspendedRetrySchedule exhausted")
        const executionId = yield* Impatient.executionId({})
        yield* call(
          WorkflowEngine.WorkflowEngine.use((engine) => engine.scheduleClock(Impatient, { executionId, clock })),
        )
        yield* TestEngine.advance("1 hour")
        expect(yield* call(Effect.exit(Impatient.execute({})))).toEqual(Exit.void)
      },
    )
  })
}

describe("a workflow on Effect's layerMemory", () => behaviour(WorkflowEngine.layerMemory))
describe("a workflow on cronqueue", () => behaviour(Workflows.layer))
