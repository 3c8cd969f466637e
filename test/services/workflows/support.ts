import { Context, Effect, Layer, Schema } from "effect"
import { Activity, DurableClock, DurableDeferred, Workflow } from "effect/workflow"
import { WorkflowEngine } from "effect/workflow/WorkflowEngine"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Cronqueue, Registry } from "../../../src/index.ts"
import { TestEngine, type TestEngineOptions } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { scenarioOn } from "../../support/scenario.ts"

export class Declined extends Schema.TaggedError<Declined>()("Declined", { reason: Schema.String }) {}

export const workflow = <const Name extends string>(name: Name) =>
  Workflow.make(name, {
    payload: { id: Schema.String },
    success: Schema.Unknown,
    error: Declined,
    idempotencyKey: ({ id }) => id,
  })

export const Main = workflow("Main")
export const Child = workflow("Child")
export const Go = DurableDeferred.make("go", { success: Schema.String, error: Declined })
export const Stop = DurableDeferred.make("stop", { success: Schema.String })

export const sleep = (name: string, duration: Parameters<typeof DurableClock.sleep>[0]["duration"]) =>
  DurableClock.sleep({ name, duration })

export const race = <R>(
  ...effects: [Effect.Effect<unknown, Declined, R>, ...Array<Effect.Effect<unknown, Declined, R>>]
) => DurableDeferred.raceAll({ name: "race", success: Schema.Unknown, error: Declined, effects })

/** Activities that write their names in `ran` whenever they really start. */
export const recorder = () => {
  const ran: Array<string> = []
  const note = (name: string) => Effect.sync(() => void ran.push(name))
  const step = <R = never>(name: string, work: Effect.Effect<unknown, Declined, R> = Effect.void) =>
    Activity.make({
      name,
      success: Schema.String,
      error: Declined,
      execute: note(name).pipe(Effect.andThen(work), Effect.as(name)),
    })
  const undoable = (name: string) =>
    Workflow.withCompensation(step(name), () => Effect.orDie(Effect.asVoid(step(`undo ${name}`))))
  return { ran, note, step, undoable }
}

export const decline = (reason = "no funds") => Effect.fail(new Declined({ reason }))

/** Calls the workflow engine as a part of the simulation, and lets all that follows at this instant happen. */
export const call = <A, E>(effect: Effect.Effect<A, E, WorkflowEngine>) =>
  Effect.flatMap(Effect.context<WorkflowEngine>(), (context) =>
    Effect.tap(TestEngine.run(Effect.provideContext(effect, Context.pick(WorkflowEngine)(context))), TestEngine.settle),
  )

export const begin = (of: ReturnType<typeof workflow<string>> = Main, id = "1") =>
  call(of.execute({ id }, { discard: true }))

export const send = (
  executionId: string,
  value: string,
  deferred: typeof Go | typeof Stop = Go,
  to: Workflow.Any = Main,
) => {
  const token = DurableDeferred.tokenFromExecutionId(deferred as typeof Go, { workflow: to, executionId })
  return call(DurableDeferred.succeed(deferred as typeof Go, { token, value }))
}

export const act = <A, E>(effect: Effect.Effect<A, E, Cronqueue>) => Effect.tap(effect, TestEngine.settle)

export const stateOf = (id: string) => Effect.map(Workflows.get(id), ({ state }) => state)

export const refusal = <R>(effect: Effect.Effect<unknown, { readonly message: string }, R>) =>
  Effect.map(Effect.flip(effect), ({ message }) => message)

export const workflowsOn = (database: Layer.Layer<SqlClient>) => {
  const on = scenarioOn(database)
  return (
    app: Layer.Layer<never, unknown, WorkflowEngine | Registry | Cronqueue | SqlClient>,
    body: Parameters<typeof on<WorkflowEngine>>[1],
    options?: TestEngineOptions,
  ) => on(Layer.provideMerge(app, Workflows.layer), body, options)
}
