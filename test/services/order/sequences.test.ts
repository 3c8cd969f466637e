import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Engine, Jobs } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeCore, scenarioOn, times } from "../../support/scenario.ts"
import { makeSteps, Other, statesOf, Step, Strict, whyCodes } from "./support.ts"

const sequence = "account 7"

describeCore("a sequence", (database) => {
  const scenario = scenarioOn(database)

  it.effect("runs one job at a time in the order enqueued, through priorities, a retry, a snooze and a crash", () => {
    const { app, events } = makeSteps()
    return scenario(
      app,
      function* () {
        yield* Step.enqueue({ name: "1", seconds: 5 }, { sequence })
        yield* Step.enqueue({ name: "2", ends: ["retry", "snooze"] }, { sequence })
        yield* Other.enqueue({ name: "3", ends: ["fail"] }, { sequence })
        const { id } = yield* Step.enqueue({ name: "4" }, { sequence, priority: 9 })
        yield* TestEngine.advance("1 second")
        expect(yield* Jobs.sequence(id)).toMatchObject({ name: sequence, place: 4, length: 4, haltedBy: null })
        expect((yield* Jobs.why(id)).reasons).toMatchObject([{ code: "sequence", facts: { ahead: 3 } }])
        yield* TestEngine.crash()
        yield* TestEngine.advance("3 minutes")
        expect(events.join(" ")).toBe("1 1 /1 2 /2 2 /2 2 /2 3 /3 4 /4")
        expect(yield* (yield* SqlClient)`select 1 from cronqueue.sequence_turn`).toEqual([])
      },
      { instances: 2 },
    )
  })

  it.effect("belongs to its tenant, and holds up nothing else", () => {
    const { app, starts } = makeSteps()
    return scenario(app, function* () {
      yield* Step.enqueue({ name: "held" }, { sequence, tenant: "a", delay: "1 hour" })
      yield* Step.enqueue({ name: "behind" }, { sequence, tenant: "a" })
      yield* Step.enqueue({ name: "other tenant" }, { sequence, tenant: "b" })
      yield* Step.enqueue({ name: "other sequence" }, { sequence: "8", tenant: "a" })
      yield* TestEngine.advance("1 second")
      expect(starts().toSorted()).toEqual(["other sequence", "other tenant"])
    })
  })

  it.effect("keeps the order of one large call that mixes types", () => {
    const { app, starts } = makeSteps()
    return scenario(app, function* () {
      const names = times(102, (n) => `${n % 17}:${n}`)
      yield* Jobs.enqueueMany(
        names.map((name, n) => (n % 2 ? Step : Other).request({ name }, { sequence: `${n % 17}` })),
      )
      yield* TestEngine.advance("2 seconds")
      expect(starts().toSorted((a, b) => parseInt(a) - parseInt(b))).toEqual(
        names.toSorted((a, b) => parseInt(a) - parseInt(b)),
      )
    })
  })

  it.effect("goes on when its first job is cancelled, and waits with a job that waits for a parent", () => {
    const { app, starts } = makeSteps()
    return scenario(app, function* () {
      const parent = yield* Step.enqueue({ name: "parent" }, { delay: "1 minute" })
      const [first, second] = yield* Step.enqueueMany([
        { payload: { name: "1" }, sequence, delay: "1 hour" },
        { payload: { name: "2" }, sequence, after: [parent.id] },
        { payload: { name: "3" }, sequence },
      ])
      expect(yield* whyCodes(second!.id)).toEqual(["after", "sequence"])
      yield* Jobs.cancel([first!.id])
      yield* TestEngine.advance("61 seconds")
      expect(starts()).toEqual(["parent", "2", "3"])
    })
  })

  it.effect("lets a retried job in as soon as the job whose turn it is has ended", () => {
    const { app, events } = makeSteps()
    return scenario(app, function* () {
      const { id } = yield* Step.enqueue({ name: "1", ends: ["fail"] }, { sequence })
      yield* Step.enqueueMany(["2", "3"].map((name) => ({ payload: { name, seconds: 5 }, sequence })))
      yield* TestEngine.advance("1 second")
      yield* Jobs.retry([id])
      yield* TestEngine.advance("11 seconds")
      expect(events.join(" ")).toBe("1 /1 2 /2 1 /1 3 /3")
    })
  })

  it.effect.each(["retry", "resume"] as const)("halts where the failed job's type says so, until a %s", (remedy) => {
    const { app, starts } = makeSteps()
    return scenario(
      app,
      function* () {
        const failed = yield* Strict.enqueue({ name: "1", ends: ["fail"] }, { sequence })
        yield* TestEngine.advance("1 second")
        const next = yield* Step.enqueue({ name: "2" }, { sequence })
        yield* TestEngine.outage("3 days")
        expect(yield* statesOf([failed, next])).toEqual(["failed", "blocked"])
        expect(yield* whyCodes(next.id)).toEqual(["sequence_halted"])
        expect(yield* whyCodes(failed.id)).toEqual(["failed", "sequence_halted"])
        expect((yield* Engine.status).problems).toMatchObject([{ code: "sequences_halted", facts: { job: failed.id } }])

        if (remedy === "retry") yield* Jobs.retry([failed.id])
        else expect(yield* Jobs.resumeSequence(next.id)).toBe(true)
        yield* TestEngine.advance("1 second")
        expect(starts()).toEqual(remedy === "retry" ? ["1", "1", "2"] : ["1", "2"])
        expect(yield* Jobs.resumeSequence(next.id)).toBe(false)
        expect((yield* Engine.status).problems).toEqual([])
      },
      { retention: "1 day" },
    )
  })

  it.effect("is drained by one pass", () =>
    scenario(
      makeSteps().app,
      function* () {
        yield* Effect.forEach(["1", "2", "3"], (name) => Step.enqueue({ name }, { sequence }))
        expect(yield* TestEngine.tick()).toMatchObject({ succeeded: 3 })
      },
      { manual: true },
    ),
  )
})
