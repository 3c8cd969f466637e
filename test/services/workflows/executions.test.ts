import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schedule, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Activity, DurableDeferred, Workflow } from "effect/workflow"
import { Batches, Jobs, Source, Switches } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { times } from "../../support/scenario.ts"
import {
  act,
  begin,
  call,
  Child,
  decline,
  Declined,
  Go,
  Main,
  race,
  recorder,
  refusal,
  send,
  sleep,
  stateOf,
  workflowsOn,
} from "./support.ts"

describeOnBoth("an execution", (database) => {
  const scenario = workflowsOn(database)

  it.effect(
    "goes on after a crash or a shutdown from the activity that was cut off, and compensates for neither",
    () => {
      const { ran, step, undoable } = recorder()
      const code = Main.toLayer(() => Effect.all([undoable("a"), step("slow", Effect.sleep("5 minutes")), step("c")]))
      return scenario(code, function* () {
        const id = yield* begin()
        yield* TestEngine.crash()
        yield* TestEngine.outage("1 minute")
        yield* TestEngine.advance("10 minutes")
        expect([yield* stateOf(id), ran]).toEqual(["succeeded", ["a", "slow", "slow", "slow", "c"]])
      })
    },
  )

  it.effect(
    "finishes its compensations after a crash, also one that has to wait, whatever signal comes meanwhile",
    () => {
      const { ran, step, undoable } = recorder()
      const refund = Effect.all([step("ask", Effect.sleep("5 seconds")), sleep("bank", "1 day"), step("refund")])
      const code = Main.toLayer(() =>
        Effect.all([
          undoable("a"),
          Workflow.withCompensation(step("charge"), () => Effect.orDie(Effect.asVoid(refund))),
          DurableDeferred.await(Go),
        ]),
      )
      return scenario(code, function* () {
        const id = yield* begin()
        yield* act(Workflows.cancel(id))
        yield* send(id, "too late")
        yield* TestEngine.crash()
        yield* TestEngine.advance("1 hour")
        expect(yield* Workflows.get(id)).toMatchObject({ state: "waiting", cancelRequested: true })
        yield* TestEngine.advance("1 day")
        expect([yield* stateOf(id), ran]).toEqual(["cancelled", ["a", "charge", "ask", "ask", "refund", "undo a"]])
        expect((yield* Jobs.get((yield* Workflows.get(id)).jobId)).state).toBe("cancelled")
      })
    },
  )

  it.effect("holds no slot and has no run while it waits, and says what it waits for", () => {
    const code = Main.toLayer(() => race(DurableDeferred.await(Go), sleep("limit", "30 days")))
    return scenario(
      code,
      function* () {
        const [id, other] = [yield* begin(), yield* begin(Main, "2")]
        yield* TestEngine.advance("2 days")
        expect(yield* TestEngine.runs()).toHaveLength(2)
        const { jobId, waitingFor } = yield* Workflows.get(id)
        expect(waitingFor).toHaveLength(2)
        const why = yield* Workflows.why(id)
        expect(why.reasons).toMatchObject([
          { code: "awaiting_signal", remedy: expect.stringContaining(`\`cronqueue workflows signal ${id} go\``) },
          { code: "awaiting_timer", facts: { at: "2026-02-04T00:00:00.000Z" } },
        ])
        expect((yield* Jobs.why(jobId)).reasons).toEqual(why.reasons)
        yield* send(other, "go")
        expect((yield* Workflows.get(other)).steps.map(({ kind, state }) => `${kind} ${state}`).toSorted()).toEqual([
          "race succeeded",
          "signal succeeded",
          "timer abandoned",
        ])
      },
      { concurrency: 1 },
    )
  })

  it.effect("gives a race to what came first, even when both came while nothing ran", () => {
    const code = Main.toLayer(({ id }) => {
      const arms = [DurableDeferred.await(Go), Effect.as(sleep("limit", "1 hour"), "timer")] as const
      return id === "1" ? race(arms[0], arms[1]) : race(arms[1], arms[0])
    })
    return scenario(code, function* () {
      const [late, early] = [yield* begin(), yield* begin(Main, "2")]
      yield* TestEngine.stop
      yield* send(early, "signal")
      yield* TestEngine.advance("2 hours")
      yield* send(late, "signal")
      yield* TestEngine.start
      expect([(yield* Workflows.get(late)).result, (yield* Workflows.get(early)).result]).toEqual(["timer", "signal"])
    })
  })

  it.effect("does not interrupt an activity for a signal or a timer in another branch", () => {
    const { ran, step } = recorder()
    const waits = race(DurableDeferred.await(Go), sleep("limit", "1 day")).pipe(
      Effect.andThen(sleep("nap", "2 minutes")),
      Effect.andThen(step("next")),
    )
    const code = Main.toLayer(() => Effect.all([waits, step("charge", Effect.sleep("5 minutes"))], { concurrency: 2 }))
    return scenario(code, function* () {
      const id = yield* begin()
      yield* send(id, "go")
      yield* TestEngine.advance("2 minutes")
      expect(ran).toEqual(["charge", "next"])
      yield* TestEngine.advance("3 minutes")
      expect([yield* stateOf(id), ran]).toEqual(["succeeded", ["charge", "next"]])
    })
  })

  it.effect("has a tenant that its children inherit, obeys that tenant's pause, and is never handed to another", () => {
    const child = Child.toLayer(() => Effect.map(Workflows.current, ({ tenant }) => tenant))
    const main = Main.toLayer(() => Effect.andThen(DurableDeferred.await(Go), Child.execute({ id: "c" })))
    return scenario(Layer.merge(child, main), function* () {
      const id = yield* call(Main.execute({ id: "1" }, { discard: true }).pipe(Workflows.forTenant("acme")))
      yield* Switches.pause({ tenant: "acme" })
      yield* send(id, "go")
      expect((yield* Workflows.why(id)).reasons).toMatchObject([{ code: "tenant_paused" }])
      yield* act(Switches.resume({ tenant: "acme" }))
      expect(yield* Workflows.get(id)).toMatchObject({ tenant: "acme", result: "acme" })
      expect((yield* Workflows.list({ workflow: "Child" })).items).toMatchObject([{ tenant: "acme", parentId: id }])
      expect(yield* refusal(Workflows.start("Main", { id: "1" }, { tenant: "other" }))).toContain("another tenant")
    })
  })

  it.effect("is started and signalled with the caller's transaction, and not at all if that rolls back", () =>
    scenario(
      Main.toLayer(() => DurableDeferred.await(Go)),
      function* () {
        const sql = yield* SqlClient
        const rolledBack = <R>(work: Effect.Effect<unknown, unknown, R>) =>
          Effect.ignore(sql.withTransaction(Effect.andThen(work, Effect.fail("no"))))
        yield* rolledBack(Main.execute({ id: "0" }, { discard: true }))
        const id = yield* call(sql.withTransaction(Main.execute({ id: "1" }, { discard: true })))
        yield* rolledBack(Workflows.signal(id, "go", "never"))
        yield* act(sql.withTransaction(Workflows.signal(id, "go", "committed")))
        expect((yield* Workflows.list()).items).toMatchObject([{ id, state: "succeeded" }])
        expect((yield* Workflows.get(id)).result).toBe("committed")
        expect(String(yield* Effect.exit(sql.withTransaction(Main.execute({ id: "2" }))))).toContain("discard: true")
      },
    ),
  )

  it.effect("commits an activity's writes together with its result, when it asks for that", () => {
    const write = (name: string, then: Effect.Effect<void, Declined>) =>
      Activity.make({
        name,
        error: Declined,
        execute: SqlClient.use((sql) => Effect.andThen(Effect.orDie(sql`insert into written values (${name})`), then)),
      }).annotate(Workflows.InTransaction, true)
    const code = Main.toLayer(() =>
      Effect.all([Effect.ignore(write("failed", decline())), write("kept", Effect.void), DurableDeferred.await(Go)]),
    )
    return scenario(code, function* () {
      const sql = yield* SqlClient
      yield* sql`create table written (name text)`
      const id = yield* begin()
      yield* call(Main.resume(id))
      expect(yield* sql`select name from written`).toEqual([{ name: "kept" }])
      expect((yield* Workflows.get(id)).steps.map(({ state }) => state)).toEqual(["failed", "succeeded", "waiting"])
    })
  })

  it.effect("is started by each slot of a schedule, and by any job of its type, once for one key", () => {
    const code = Main.toLayer(() =>
      Effect.andThen(
        sleep("work", "10 minutes"),
        Effect.map(Workflows.current, ({ window }) => window?.to.toISOString() ?? "job"),
      ),
    )
    const hourly = Source.make("hourly", Workflows.job(Main), [
      { key: "k", cron: "30 * * * *", payload: { id: "slot" } },
    ])
    return scenario(Layer.merge(code, hourly), function* () {
      const items = times(2, () => Workflows.job(Main).request({ id: "item" }))
      const batch = yield* act(Batches.create({ name: "twice", items }))
      expect(yield* Batches.get(batch.id)).toMatchObject({ state: "running", skipped: 1 })
      yield* TestEngine.advance("2 hours")
      const results = yield* Effect.forEach((yield* Workflows.list()).items, ({ id }) => Workflows.get(id))
      expect(results.map(({ result }) => result)).toEqual([
        "2026-01-05T01:30:00.000Z",
        "2026-01-05T00:30:00.000Z",
        "job",
      ])
      expect(yield* Batches.get(batch.id)).toMatchObject({ completed: 1 })
    })
  })

  it.effect("is compensated when its job is cancelled, and ends at once if it never ran or is to skip that", () => {
    const { ran, undoable } = recorder()
    return scenario(
      Main.toLayer(({ id }) => Effect.andThen(undoable(id), DurableDeferred.await(Go))),
      function* () {
        const ids = [yield* begin(Main, "job"), yield* begin(Main, "dropped")]
        yield* act(Jobs.cancel([(yield* Workflows.get(ids[0]!)).jobId]))
        yield* TestEngine.stop
        ids.push(yield* begin(Main, "unstarted"))
        yield* Workflows.cancel(ids[1]!, { compensate: false })
        yield* Workflows.cancel(ids[2]!)
        expect(yield* Effect.forEach(ids, stateOf)).toEqual(times(3, () => "cancelled"))
        yield* TestEngine.start
        expect(ran).toEqual(["job", "dropped", "undo job"])
        expect(yield* refusal(Workflows.cancel(ids[0]!))).toContain("has already ended as cancelled")
      },
    )
  })

  it.effect(
    "is retried from the step that failed, with its failed child, and keeps the failure that it had dealt with",
    () => {
      const { ran, step } = recorder()
      let isBroken = true
      const fragile = step(
        "fragile",
        Effect.suspend(() => (isBroken ? decline() : Effect.void)),
      )
      const child = Child.toLayer(() => Activity.retry(fragile, { schedule: Schedule.spaced("1 second"), times: 1 }))
      const main = Main.toLayer(() =>
        Effect.all([
          Effect.catch(step("first choice", decline("sold out")), () => step("fallback")),
          Effect.tapError(Child.execute({ id: "c" }), () => step("apologise")),
          step("last"),
        ]),
      )
      return scenario(Layer.merge(child, main), function* () {
        const id = yield* begin()
        yield* TestEngine.advance("1 second")
        const failed = yield* Workflows.get(id)
        expect(failed).toMatchObject({ state: "failed", halted: false, error: 'Declined {"reason":"no funds"}' })
        expect(ran.splice(0)).toEqual(["first choice", "fallback", "fragile", "fragile", "apologise"])
        isBroken = false
        yield* act(Workflows.retry(id))
        expect(yield* Workflows.get(id)).toMatchObject({ state: "succeeded", jobId: failed.jobId, error: null })
        expect(ran).toEqual(["fragile", "last"])
        expect(yield* refusal(Workflows.retry(id))).toContain("Only one that has failed or was cancelled")
      })
    },
  )

  it.effect("is retried from the start once it has been compensated, keeping its signals, also through its job", () => {
    const { ran, step, undoable } = recorder()
    let isBroken = true
    const charge = step(
      "charge",
      Effect.suspend(() => (isBroken ? decline() : Effect.void)),
    )
    return scenario(
      Main.toLayer(() => Effect.all([undoable("reserve"), DurableDeferred.await(Go), charge])),
      function* () {
        const id = yield* begin()
        yield* send(id, "go")
        isBroken = false
        yield* act(Jobs.retry([(yield* Workflows.get(id)).jobId]))
        expect([yield* stateOf(id), ran]).toEqual([
          "succeeded",
          ["reserve", "charge", "undo reserve", "reserve", "charge"],
        ])
      },
    )
  })

  it.effect("limits the time of each activity and not of the whole, and halts when one keeps taking too long", () => {
    const { ran, step, undoable } = recorder()
    const Quick = Main.annotate(Workflows.Policy, { timeout: "10 seconds" })
    const taking = (name: string, seconds: number) => step(name, Effect.sleep(`${seconds} seconds`))
    return scenario(
      Quick.toLayer(() => Effect.all([undoable("a"), taking("b", 8), taking("c", 8), taking("d", 11)])),
      function* () {
        const id = yield* begin()
        yield* TestEngine.advance("5 minutes")
        expect(yield* Workflows.get(id)).toMatchObject({ state: "failed", halted: true, finishedAt: null })
        expect(ran.splice(0)).toEqual(["a", "b", "c", "d", "d"])
        yield* act(Workflows.cancel(id))
        expect([yield* stateOf(id), ran]).toEqual(["cancelled", ["undo a"]])
      },
    )
  })

  it.effect("is pruned once it has been over for the retention period, and never while it waits", () => {
    const { ran, step } = recorder()
    const child = Child.toLayer(() => step("child"))
    const main = Main.toLayer(() => Effect.all([Child.execute({ id: "c" }), DurableDeferred.await(Go)]))
    return scenario(
      Layer.merge(child, main),
      function* () {
        const sql = yield* SqlClient
        const id = yield* begin()
        yield* send("never started", "kept for a while")
        yield* TestEngine.outage("3 hours")
        expect((yield* Workflows.list()).items).toMatchObject([{ id }])
        yield* send(id, "go")
        expect([(yield* Workflows.get(id)).result, ran]).toEqual([["child", "go"], ["child"]])
        yield* TestEngine.outage("3 hours")
        expect(yield* sql`select 1 from cronqueue.execution union all select 1 from cronqueue.execution_step`).toEqual(
          [],
        )
      },
      { retention: "1 hour" },
    )
  })

  it.effect("keeps text that PostgreSQL refuses, and fails clearly on a result past the limit", () => {
    const returning = (name: string, text: string) =>
      Activity.make({ name, success: Schema.String, execute: Effect.succeed(text) })
    const code = Main.toLayer(({ id }) =>
      Effect.tap(returning("text", id === "1" ? "a\0b\ud800" : "x".repeat(2 ** 20)), sleep("replay", "1 hour")),
    )
    return scenario(code, function* () {
      const id = yield* begin(Main, "large")
      expect(yield* call(Main.execute({ id: "1" }))).toBe("a\0b\ud800")
      expect((yield* Workflows.get(id)).error).toMatch(
        /^The result of the activity "text" is \d+ bytes and the limit is 1048576/,
      )
    })
  })

  it.effect(
    "refuses an unknown workflow, execution or signal and a value that does not fit, and stores nothing",
    () => {
      const Declared = Child.annotate(Workflows.Signals, [Go])
      const code = () => Effect.andThen(sleep("first", "1 hour"), DurableDeferred.await(Go))
      return scenario(Layer.merge(Main.toLayer(code), Declared.toLayer(code)), function* () {
        expect(yield* refusal(Workflows.start("Mian", { id: "1" }))).toContain('Did you mean "Main"?')
        expect(yield* refusal(Workflows.start("Main", { id: 1 }))).toContain("its payload does not fit")
        expect(yield* refusal(Workflows.start("Main", { id: "x".repeat(2 ** 20) }))).toContain("the limit is")
        expect(yield* refusal(Workflows.signal("none\0", "go"))).toContain("There is no execution")
        expect((yield* Workflows.list()).items).toEqual([])

        const [plain, declared] = [yield* begin(), yield* begin(Declared)]
        expect(yield* refusal(Workflows.signal(declared, "Go", "x"))).toContain('no such signal. Did you mean "go"?')
        expect(yield* refusal(Workflows.signal(declared, "go", 5))).toContain("its value does not fit")
        expect(yield* refusal(Workflows.signal(plain, "DurableClock/first"))).toContain("the name of a timer")
        expect((yield* Workflows.get(declared)).steps).toHaveLength(1)

        // Nothing says yet what this signal should be, so the run that comes to it has to turn it down.
        expect(yield* Workflows.signal(plain, "go", 5)).toEqual({ outcome: "kept" })
        yield* TestEngine.advance("1 hour")
        expect((yield* Workflows.why(plain)).reasons[0]?.message).toContain("turned down: The value 5 does not fit")
        expect(yield* refusal(Workflows.signal(plain, "go", 5))).toContain("its value does not fit")
        expect(yield* act(Workflows.signal(plain, "go", "right"))).toEqual({ outcome: "delivered" })
        expect(yield* Workflows.signal(plain, "go", "again")).toEqual({ outcome: "duplicate" })
        expect(yield* refusal(Workflows.signal(plain, "other"))).toContain("has already ended as succeeded")
        expect((yield* Workflows.get(plain)).result).toBe("right")
      })
    },
  )
})
