import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Activity, DurableDeferred } from "effect/workflow"
import { TestEngine } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { anyDatabase } from "../../support/databases.ts"
import { times } from "../../support/scenario.ts"
import {
  act,
  begin,
  Child,
  decline,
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

const scenario = workflowsOn(anyDatabase)

describe("a large or unusual execution", () => {
  it.effect("fails and is compensated past the limit of steps, even if they all begin at once", () => {
    const { ran, undoable } = recorder()
    const idle = times(10_000, (index) => Activity.make({ name: `idle ${index}`, execute: Effect.never }))
    const code = Main.toLayer(() => Effect.andThen(undoable("a"), Effect.all(idle, { concurrency: "unbounded" })))
    return scenario(code, function* () {
      expect((yield* Workflows.get(yield* begin())).error).toContain("has 10000 steps, which is the limit")
      expect(ran).toEqual(["a", "undo a"])
    })
  })

  it.effect("refuses a signal past the limit of steps, but still takes the one that it waits for", () =>
    scenario(
      Main.toLayer(() => DurableDeferred.await(Go)),
      function* () {
        const id = yield* begin()
        yield* (yield* SqlClient)`
          insert into cronqueue.execution_step (execution, key, kind, name, exit)
          select seq, 'deferred:' || n, 'signal', n::text, '{"value":null}' from cronqueue.execution, generate_series(2, 10000) n`
        expect(yield* refusal(Workflows.signal(id, "one more"))).toContain("which is the limit")
        yield* send(id, "go")
        expect(yield* stateOf(id)).toBe("succeeded")
      },
    ),
  )

  it.effect("joins 500 children, in the order in which they were asked for", () => {
    const child = Child.toLayer(({ id }) => Effect.succeed(id))
    const ids = times(500, String)
    const main = Main.toLayer(() => Effect.forEach(ids, (id) => Child.execute({ id }), { concurrency: "unbounded" }))
    return scenario(Layer.merge(child, main), function* () {
      expect((yield* Workflows.get(yield* begin())).result).toEqual(ids)
    })
  })

  it.effect("starts a cancelled child again only when its retried parent has come to it", () => {
    const { ran, step } = recorder()
    const child = Child.toLayer(() => Effect.andThen(step("ship"), DurableDeferred.await(Go)))
    const main = Main.toLayer(() => Effect.andThen(step("pack", Effect.sleep("1 minute")), Child.execute({ id: "c" })))
    return scenario(Layer.merge(child, main), function* () {
      const id = yield* begin()
      yield* TestEngine.advance("1 minute")
      yield* act(Workflows.cancel(id))
      yield* act(Workflows.retry(id))
      expect(ran).toEqual(["pack", "ship", "pack"])
      yield* TestEngine.advance("1 minute")
      yield* send(yield* Child.executionId({ id: "c" }), "go", Go, Child)
      expect([(yield* Workflows.get(id)).result, ran]).toEqual(["go", ["pack", "ship", "pack", "ship"]])
    })
  })

  it.effect("is retried past a race that was lost, and past a deferred that it had failed itself", () => {
    const { step } = recorder()
    let isBroken = true
    const fragile = step(
      "fragile",
      Effect.suspend(() => (isBroken ? decline() : Effect.void)),
    )
    const code = Main.toLayer(({ id }) =>
      id === "1" ? race(fragile) : Effect.andThen(DurableDeferred.into(fragile, Go), DurableDeferred.await(Go)),
    )
    return scenario(code, function* () {
      const ids = [yield* begin(), yield* begin(Main, "2")]
      isBroken = false
      for (const id of ids) {
        yield* act(Workflows.retry(id))
        expect((yield* Workflows.get(id)).result).toBe("fragile")
      }
    })
  })

  it.effect("fails clearly when it would have to wait inside a transaction", () => {
    const waiting = Activity.make({ name: "waits", success: Schema.Void, execute: sleep("nap", "1 hour") })
    return scenario(
      Main.toLayer(() => waiting.annotate(Workflows.InTransaction, true)),
      function* () {
        expect((yield* Workflows.get(yield* begin())).error).toContain("cannot wait inside a transaction")
      },
    )
  })
})
