import { Cause, Effect, Exit } from "effect"
import { suggest } from "../../domain/suggest.ts"
import { ExecutionNotFound, InvalidWorkflowInput, WrongExecutionState } from "../../domain/workflows.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import { signalStep, storeSignal } from "../../services/workflows/controls.ts"
import { forTenant } from "../../services/workflows/engine/engine.ts"
import { isTransient, resendSchedule } from "../../services/workflows/engine/journal.ts"
import { awaitExecution } from "../../services/workflows/engine/results.ts"
import { failureText } from "../../services/workflows/exits.ts"
import { startExecution } from "../../services/workflows/start.ts"
import { nameProblem } from "../../domain/job-request.ts"
import { QueueError } from "../face/errors.ts"
import type { Startable } from "../face/workflow.ts"
import { isStoredError } from "./stored-error.ts"
import { check, outputOf } from "./validation.ts"
import { checkPayload, engineWorkflowOf } from "./workflow-types.ts"

export const start = Effect.fnUntraced(function* (workflow: Startable, payload: unknown, tenant: string | null) {
  const own = engineWorkflowOf(workflow).workflow
  const checked = yield* checkPayload(workflow, payload)
  return yield* forTenant(tenant)(startExecution(workflow.name, yield* own.executionId(checked), checked.json))
})

/** Fails unless the id is that of an execution of this workflow. */
const stateOf = Effect.fnUntraced(function* ({ name }: Startable, id: string) {
  const { sql } = yield* Cronqueue
  const [found] = nameProblem(id)
    ? []
    : yield* sql`
        select workflow::text, state::text from cronqueue.execution
        where seq = (select cronqueue.find_execution(${id})) and state <> 'expected'`.values
  if (found === undefined) return yield* new ExecutionNotFound({ id: String(id) })
  const [workflow, state] = found.map(String)
  if (workflow === name) return state!
  const message = `Execution ${id} is of the workflow "${workflow}", not "${name}". Check the id.`
  return yield* Effect.fail(new QueueError("ExecutionNotFound", message))
})

export const signal = Effect.fnUntraced(function* (workflow: Startable, id: string, name: string, value: unknown) {
  const { sql } = yield* Cronqueue
  const about = { workflow: workflow.name, signal: name }
  const names = [...engineWorkflowOf(workflow).signals.keys()]
  if (!names.includes(name)) {
    return yield* new InvalidWorkflowInput({ ...about, problem: `it has no such signal. ${suggest(name, names)}` })
  }
  const { json } = yield* Effect.mapError(
    check(workflow.signals[name], value),
    ({ problem, cause }) => new InvalidWorkflowInput({ ...about, problem: `its value ${problem}`, cause }),
  )
  const step = yield* signalStep(workflow.name, name, Exit.succeed(json))
  yield* stateOf(workflow, id)
  // Unchecked, because the instance that runs it may have another version of the schema.
  const outcome = yield* storeSignal(sql`cronqueue.find_execution(${id})`, about, { ...step, unchecked: true })
  if (outcome !== "ended" && outcome !== "unknown") return { duplicate: outcome === "duplicate" }
  return yield* new WrongExecutionState({ id, state: yield* stateOf(workflow, id), action: "signal" })
})

export const result = Effect.fnUntraced(function* (workflow: Startable, id: string) {
  yield* stateOf(workflow, id)
  const ended = yield* Effect.retry(awaitExecution(engineWorkflowOf(workflow).workflow, id, false), {
    schedule: resendSchedule,
    while: isTransient,
  })
  const exit = ended._tag === "Complete" ? ended.exit : Exit.interrupt()
  const noResult = (state: string, problem: string, code?: string) =>
    new QueueError("ExecutionDidNotSucceed", `Execution ${id} ${problem}`, { outcome: { state, code } })
  if (Exit.isSuccess(exit)) {
    return yield* Effect.mapError(outputOf(workflow.options.result, exit.value), ({ message }) =>
      noResult("succeeded", `succeeded, but its result does not fit its schema. ${message}`),
    )
  }
  if (Cause.hasInterruptsOnly(exit.cause)) return yield* Effect.fail(noResult("cancelled", "was cancelled."))
  const error = Cause.squash(exit.cause)
  const code = isStoredError(error) ? error.code : undefined
  return yield* Effect.fail(noResult("failed", `failed: ${failureText(exit.cause)}`, code))
})
