import { describe, expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Activity, DurableDeferred } from "effect/workflow"
import type { WorkflowEngine, WorkflowInstance } from "effect/workflow/WorkflowEngine"
import type { Scope } from "effect/Scope"
import { TestEngine } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { anyDatabase } from "../../support/databases.ts"
import { act, begin, decline, type Declined, Go, Main, recorder, send, stateOf, workflowsOn } from "./support.ts"

type Code = Effect.Effect<unknown, Declined, WorkflowEngine | WorkflowInstance | Scope>
type Steps = ReturnType<typeof recorder>

const scenario = workflowsOn(anyDatabase)
const go = DurableDeferred.await(Go)

const original = ({ step, undoable }: Steps): Code =>
  Effect.all([undoable("reserve"), Effect.all([step("charge"), step("label")], { concurrency: 2 }), go, step("mail")])

/** Starts an execution on the original code, deploys the changed code while it waits, and then wakes it. */
const afterDeploying = (
  changed: (steps: Steps) => Code,
  check: (it: { id: string; ran: Array<string>; rollBack: () => void }) => ReturnType<Parameters<typeof scenario>[1]>,
) => {
  const steps = recorder()
  let code = original
  return scenario(
    Main.toLayer(() => code(steps)),
    function* () {
      const id = yield* begin()
      steps.ran.length = 0
      code = changed
      yield* send(id, "go")
      yield* TestEngine.advance("5 minutes")
      yield* Effect.gen(() => check({ id, ran: steps.ran, rollBack: () => (code = original) }))
    },
  )
}

const both = ({ step }: Steps, first = "charge") => Effect.all([step(first), step("label")], { concurrency: 2 })

const unsafeChanges: Record<string, [(steps: Steps) => Code, string]> = {
  "a renamed activity": [
    (s) => Effect.all([s.undoable("hold"), both(s), go]),
    'it comes to the activity "hold" where the execution had the activity "reserve"',
  ],
  "a renamed activity in a parallel branch": [
    (s) => Effect.all([s.undoable("reserve"), both(s, "pay"), go]),
    'it comes to the activity "pay" where the execution had the signal "go"',
  ],
  "a removed activity": [(s) => Effect.all([both(s), go, s.step("mail")]), 'had the activity "reserve"'],
  "code that now fails early": [
    (s) => Effect.andThen(s.undoable("reserve"), decline()),
    'it ends where the execution had the signal "go"',
  ],
  "a result that no longer fits": [
    () => Activity.make({ name: "reserve", success: Schema.Int, execute: Effect.succeed(1) }),
    'the stored result of the activity "reserve" does not fit',
  ],
}

describe("code that changes under an execution", () => {
  for (const [name, [changed, problem]] of Object.entries(unsafeChanges)) {
    it.effect(`halts it at ${name}, runs and compensates nothing, and lets it go on after a rollback`, () =>
      afterDeploying(changed, function* ({ id, ran, rollBack }) {
        const halted = yield* Workflows.get(id)
        expect([halted.state, halted.halted, ran]).toEqual(["failed", true, []])
        expect(halted.error).toContain(problem)
        rollBack()
        yield* act(Workflows.retry(id))
        expect([yield* stateOf(id), ran]).toEqual(["succeeded", ["mail"]])
      }),
    )
  }

  it.effect("may do anything new after the place that the execution has reached", () =>
    afterDeploying(
      (s) => Effect.all([s.undoable("reserve"), both(s), go, s.step("text")]),
      function* ({ id, ran }) {
        expect([yield* stateOf(id), ran]).toEqual(["succeeded", ["text"]])
      },
    ),
  )

  it.effect("takes a path that is marked as changed only in executions that had not passed the place", () =>
    afterDeploying(
      (s) =>
        Effect.all([
          s.undoable("reserve"),
          Effect.when(s.step("screen"), Workflows.changed("screening")),
          both(s),
          go,
        ]).pipe(Effect.as("done")),
      function* ({ id, ran }) {
        const newer = yield* begin(Main, "2")
        yield* send(newer, "go")
        expect([yield* stateOf(id), yield* stateOf(newer)]).toEqual(["succeeded", "succeeded"])
        expect(ran).toEqual(["reserve", "screen", "charge", "label"])
      },
    ),
  )

  it.effect("is accepted when an operator says so, and still repeats no finished activity", () =>
    afterDeploying(
      (s) => Effect.all([s.undoable("reserve"), s.step("screen"), both(s), go]),
      function* ({ id, ran }) {
        yield* act(Workflows.retry(id, { acceptChanges: true }))
        expect([yield* stateOf(id), ran]).toEqual(["succeeded", ["screen"]])
      },
    ),
  )

  it.effect("is not suspected when a replay leaves out or cuts short a branch that had been interrupted", () => {
    const { ran, step } = recorder()
    const branches = [
      step("cut off", Effect.sleep("1 minute")),
      step("fails", Effect.andThen(Effect.sleep("1 second"), decline())),
      step("quick"),
    ]
    const code = Main.toLayer(() =>
      Effect.ignore(Effect.all(branches, { concurrency: 3 })).pipe(Effect.andThen(go), Effect.andThen(step("last"))),
    )
    return scenario(code, function* () {
      const id = yield* begin()
      yield* TestEngine.advance("1 second")
      yield* send(id, "go")
      expect([yield* stateOf(id), ran]).toEqual(["succeeded", ["cut off", "fails", "quick", "last"]])
    })
  })
})
