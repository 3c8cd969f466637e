import { Effect, Layer, Option } from "effect"
import type { Statement } from "effect/sql"
import { isSqlError } from "effect/sql/SqlError"
import type * as Workflow from "effect/workflow/Workflow"
import * as WorkflowEngine from "effect/workflow/WorkflowEngine"
import { Cronqueue } from "../../cronqueue.ts"
import { json } from "../../database/values.ts"
import type { Run } from "../../handler.ts"
import { change, signalStep, storeSignal } from "../controls.ts"
import { ChosenTenant, startExecution } from "../start.ts"
import { executeActivity } from "./activities.ts"
import { encodePayload } from "./codecs.ts"
import { isTransient, resendSchedule } from "./journal.ts"
import { register } from "./register.ts"
import { awaitExecution, pollExecution } from "./results.ts"
import { currentTurn, CurrentTurn, storageFailed } from "./turn.ts"
import { deferredResult, executeChild, setTimer, timerStep } from "./waits.ts"

type Encoded = WorkflowEngine.Encoded

const isTransientSqlError = (error: unknown) => isSqlError(error) && isTransient(error)

const make = Effect.gen(function* () {
  const host = yield* Cronqueue
  const { sql } = host
  const inTransaction = Effect.map(Effect.serviceOption(sql.transactionService), Option.isSome)
  const withId = (id: string) => sql`cronqueue.find_execution(${id})`
  const expected = (workflow: string, id: string) => sql`cronqueue.expect_execution(${workflow}, ${id})`

  /** Effect's interface has no errors, so ours are defects. Inside a workflow, the database's never become its result. */
  const onHost = Effect.fnUntraced(function* <A, E>(effect: Effect.Effect<A, E, Cronqueue>) {
    const provided = Effect.provideService(effect, Cronqueue, host)
    const turn = yield* CurrentTurn
    if (turn === undefined) return yield* Effect.orDie(provided)
    const canResend = !(yield* inTransaction)
    return yield* provided.pipe(
      Effect.retry({
        schedule: resendSchedule,
        while: (error) => canResend && !turn.instance.abandoned && isTransientSqlError(error),
      }),
      Effect.catch((error) => (isSqlError(error) ? turn.halt(storageFailed(error)) : Effect.die(error))),
    )
  })

  const control = (call: Statement.Fragment) => Effect.asVoid(onHost(change(call)))

  const execute = Effect.fnUntraced(function* (workflow: Workflow.Any, options: Parameters<Encoded["execute"]>[1]) {
    const turn = yield* CurrentTurn
    if (turn !== undefined && options.parent !== undefined) return yield* executeChild(turn, workflow, options)
    const { executionId, discard } = options
    if (!discard && (yield* inTransaction)) {
      const remedy = "Start it with { discard: true }, and await it after the commit."
      return yield* Effect.die(new Error(`"${workflow._tag}" cannot run before this transaction commits. ${remedy}`))
    }
    const payload = yield* Effect.orDie(encodePayload(workflow, options.payload))
    yield* onHost(startExecution(workflow._tag, executionId, payload))
    if (discard) return undefined
    // Only a workflow with a schedule of its own has to hear of suspensions: that schedule may give up.
    const awaiting = awaitExecution(workflow, executionId, workflow.suspendedRetrySchedule !== undefined)
    return yield* onHost(Effect.retry(awaiting, { schedule: resendSchedule, while: isTransient }))
  })

  const deferredDone: Encoded["deferredDone"] = Effect.fnUntraced(function* (options) {
    const { workflowName: workflow, executionId, deferredName: signal } = options
    const step = yield* Effect.orDie(signalStep(workflow, signal, options.exit))
    const turn = yield* CurrentTurn
    if (turn?.instance.executionId !== executionId) {
      // "unknown" means that the row which stood in for the execution was replaced by the real one just then.
      const storing = storeSignal(expected(workflow, executionId), { workflow, signal }, step)
      yield* onHost(Effect.repeat(storing, { while: (outcome) => outcome === "unknown" }))
    } else if (!turn.instance.abandoned && turn.history.get(step.key)?.exit === undefined) {
      yield* turn.whileBusy(turn.ask({ _tag: "Record", step }))
      // So that a retry knows of a race that has failed.
      turn.history.deliver(turn.history.get(step.key)!)
      if (turn.parked.has(step.key)) turn.stale.openUnsafe()
    }
  })

  const engine: WorkflowEngine.WorkflowEngine["Service"] = WorkflowEngine.makeUnsafe({
    register: (workflow, code) => Effect.provideService(register({ workflow, execute: code, engine }), Cronqueue, host),
    execute: execute as Encoded["execute"],
    poll: (workflow, id) => onHost(pollExecution(workflow, id)),
    interrupt: (_, id) => control(sql`cronqueue.cancel_execution(${withId(id)}, 'safely')`),
    interruptUnsafe: (_, id) => control(sql`cronqueue.cancel_execution(${withId(id)}, 'at once')`),
    resume: (_, id) => control(sql`cronqueue.resume_execution(${withId(id)})`),
    activityExecute: executeActivity,
    deferredResult,
    deferredDone,
    scheduleClock: (workflow, { executionId, clock }) =>
      Effect.flatMap(CurrentTurn, (turn) =>
        turn?.instance.executionId === executionId
          ? setTimer(turn, clock)
          : control(
              sql`cronqueue.set_execution_timer(${expected(workflow._tag, executionId)}, ${json(timerStep(clock))})`,
            ),
      ),
  })
  return engine
})

/**
 * Effect's `WorkflowEngine`, on cronqueue. Provide it to your workflows' Layers inside the app that the engine runs, or
 * put it on `Engine.client` in a process that only starts, signals and awaits executions.
 */
export const layer: Layer.Layer<WorkflowEngine.WorkflowEngine, never, Cronqueue> = Layer.effect(
  WorkflowEngine.WorkflowEngine,
  make,
)

/**
 * Gives a tenant to the executions that an Effect starts: `Order.execute(order).pipe(Workflows.forTenant("acme"))`.
 * Without it they have the tenant of the job or workflow that starts them, if any. `null` makes them global.
 */
export const forTenant =
  (tenant: string | null) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.provideService(effect, ChosenTenant, tenant)

/** What a workflow can learn of its execution. Read `after` and `results` in an activity: a parent can be retried. */
export interface CurrentExecution extends Pick<Run, "tenant" | "window" | "after" | "results" | "finishedBatch"> {
  readonly id: string
}

/** Inside a workflow or an activity: its execution's id and tenant, and what its job was told of what came before it. */
export const current: Effect.Effect<CurrentExecution, never, WorkflowEngine.WorkflowInstance> = Effect.map(
  currentTurn,
  ({ instance, run }) => ({
    id: instance.executionId,
    tenant: run.tenant,
    window: run.window,
    finishedBatch: run.finishedBatch,
    after: run.after,
    results: (type) => run.results(type),
  }),
)
