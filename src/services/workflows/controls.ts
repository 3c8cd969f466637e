import { Effect, Exit, Result } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { suggest } from "../../domain/suggest.ts"
import {
  deferredStep,
  type ExecutionNotFound,
  InvalidWorkflowInput,
  stepNameProblem,
  workflowLimits,
  WrongExecutionState,
} from "../../domain/workflows.ts"
import { callWithEvents, Cronqueue, transaction } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { misfit, problemAgainst, type PublishedSchema, type PublishedWorkflow, WorkflowKind } from "./catalog.ts"
import { type JsonExit, writeExit } from "./exits.ts"
import { readSummary } from "./read.ts"

/** Calls one of the functions in controls.sql or executions.sql that change an execution. */
export const change = <A>(call: Statement.Fragment) =>
  Effect.map(transaction(callWithEvents<A>(call)), ({ result }) => result)

/** What became of a signal. `kept`: the workflow does not wait for it yet. `duplicate`: an earlier value stands. */
export type SignalOutcome = "delivered" | "kept" | "duplicate"

/** The step that a deferred's value is stored as, or why it cannot be. */
export const signalStep = (workflow: string, signal: string, exit: JsonExit) => {
  const refuse = (problem: string) => new InvalidWorkflowInput({ workflow, signal, problem })
  const badName = stepNameProblem(signal)
  if (badName !== undefined) return Effect.fail(refuse(`it ${badName}`))
  return Result.match(writeExit(exit), {
    onFailure: (problem) => Effect.fail(refuse(`its value ${problem}`)),
    onSuccess: (text) => Effect.succeed({ ...deferredStep(signal), exit: text }),
  })
}

/** `execution` is an SQL expression for its number. */
export const storeSignal = Effect.fnUntraced(function* (
  execution: Statement.Fragment,
  about: { readonly workflow: string; readonly signal: string },
  step: object,
) {
  const { sql } = yield* Cronqueue
  const outcome = yield* change<SignalOutcome | "ended" | "unknown" | "full">(
    sql`cronqueue.signal_execution(${execution}, ${json(step)}, ${workflowLimits.steps}::int)`,
  )
  if (outcome !== "full") return outcome
  const problem = `the execution has ${workflowLimits.steps} steps and signals, which is the limit.`
  return yield* new InvalidWorkflowInput({ ...about, problem })
})

/** By the declared Schema where this instance has it, else by what has been published or what the execution waits for. */
const signalProblem = Effect.fnUntraced(function* (id: string, workflow: string, name: string, value: unknown) {
  const { sql, registry } = yield* Cronqueue
  const { kind, key } = deferredStep(name)
  if (kind !== "signal") return `that is the name of a ${kind}, which only the workflow itself can end.`
  const rows = yield* sql<{ declared: PublishedWorkflow["signals"]; awaited: PublishedSchema | null }>`
    select (select signals from cronqueue.workflow where name = ${workflow}) as declared,
      (select value_schema from cronqueue.execution_step
        where execution = cronqueue.find_execution(${id}) and key = ${key}) as awaited`
  const { declared, awaited } = rows[0]!
  const isDeclared = declared !== null && Object.hasOwn(declared, name)
  if (declared !== null && !isDeclared && awaited === null) {
    const names = Object.keys(declared)
    return `it has no such signal.${names.length === 0 ? "" : ` ${suggest(name, names)}`}`
  }
  const decode = registry.all(WorkflowKind).get(workflow)?.signals?.get(name)
  const problem = decode
    ? yield* Effect.match(decode(value), { onFailure: misfit, onSuccess: () => undefined })
    : problemAgainst(isDeclared ? (declared[name] ?? null) : awaited, value)
  return problem && (value === null ? `it needs a value, as null ${problem}` : `its value ${problem}`)
})

type ControlError = ExecutionNotFound | WrongExecutionState | SqlError

const refuseIn = (id: string, action: WrongExecutionState["action"]) =>
  Effect.flatMap(readSummary(id), ({ state }) => new WrongExecutionState({ id, state, action }))

/**
 * Completes the `DurableDeferred` of this name with a JSON value, also before the workflow waits for it. The first value
 * counts. It joins the open transaction. Where you have the deferred itself, use `DurableDeferred.succeed`.
 */
export const signal = Effect.fnUntraced(function* (
  id: string,
  name: string,
  value: unknown = null,
): Effect.fn.Return<{ readonly outcome: SignalOutcome }, InvalidWorkflowInput | ControlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const { workflow } = yield* readSummary(id)
  const step = yield* signalStep(workflow, name, Exit.succeed(value))
  const problem = yield* signalProblem(id, workflow, name, value)
  if (problem !== undefined) return yield* new InvalidWorkflowInput({ workflow, signal: name, problem })
  const execution = sql`cronqueue.find_execution(${id})`
  const outcome = yield* storeSignal(execution, { workflow, signal: name }, { ...step, unchecked: true })
  return outcome === "ended" || outcome === "unknown" ? yield* refuseIn(id, "signal") : { outcome }
})

/**
 * Cancels an execution and its children. A running activity finishes, no new one starts, and the compensations run.
 * With `compensate: false` it ends at once and runs no more of its code, which is the way out when that code is gone.
 */
export const cancel = Effect.fnUntraced(function* (
  id: string,
  options: { readonly compensate?: boolean | undefined } = {},
): Effect.fn.Return<void, ControlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  yield* readSummary(id)
  const how = options.compensate === false ? "without compensation" : "safely"
  const changed = yield* change<boolean>(sql`cronqueue.cancel_execution(cronqueue.find_execution(${id}), ${how})`)
  if (!changed) return yield* refuseIn(id, "cancel")
})

/**
 * Runs a failed or cancelled execution again: from the step that failed or, if its compensations have run, from the start.
 * With `acceptChanges`, one that halted because its code has changed goes on with the new code.
 */
export const retry = Effect.fnUntraced(function* (
  id: string,
  options: { readonly acceptChanges?: boolean | undefined } = {},
): Effect.fn.Return<void, ControlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  yield* readSummary(id)
  const changed = yield* change<boolean>(
    sql`cronqueue.retry_execution(cronqueue.find_execution(${id}), ${options.acceptChanges === true}::boolean)`,
  )
  if (!changed) return yield* refuseIn(id, "retry")
})
