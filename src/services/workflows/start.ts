import { Context, Effect, Result } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { boundedJson, nameProblem } from "../../domain/job-request.ts"
import { InvalidWorkflowInput, jobTypeOf } from "../../domain/workflows.ts"
import { callWithEvents, Cronqueue } from "../cronqueue.ts"
import { json, jsonText } from "../database/values.ts"
import { CurrentRun } from "../handler.ts"
import { traceOf } from "../tracing.ts"
import { misfit, problemAgainst, requirePublished, WorkflowKind } from "./catalog.ts"

/** The tenant of the executions that are started. Undefined leaves it to the job or workflow that starts them. */
export const ChosenTenant = Context.Reference<string | null | undefined>("cronqueue/ChosenTenant", {
  defaultValue: () => undefined,
})

/** What became of a request to start an execution. */
export interface Started {
  readonly id: string
  /** An execution had the same idempotency key: `id` is that one's. */
  readonly duplicate: boolean
}

export const foreignKeyProblem =
  "another tenant has an execution with the same idempotency key. Make the tenant a part of the key."

/** Checks what every start has to have right. Gives the tenant as it is stored, and the payload as JSON text. */
export const checkStart = Effect.fnUntraced(function* (workflow: string, payload: unknown) {
  const chosen = yield* ChosenTenant
  const tenant = (chosen === undefined ? (yield* CurrentRun)?.tenant : chosen) ?? ""
  const refuse = (problem: string) => new InvalidWorkflowInput({ workflow, problem })
  const badName = nameProblem(jobTypeOf(workflow))
  if (badName !== undefined) return yield* refuse(`its job type's name ${badName}`)
  const badTenant = nameProblem(tenant || undefined)
  if (badTenant !== undefined) return yield* refuse(`its tenant ${badTenant}`)
  const text = boundedJson(payload)
  if (Result.isFailure(text)) return yield* refuse(`its payload ${text.failure}`)
  return { tenant, payloadText: text.success }
})

/** Stores an execution and its job, in the open transaction if there is one. `key` is Effect's id, where it is known. */
export const startExecution = Effect.fnUntraced(function* (workflow: string, key: string | null, payload: unknown) {
  const { sql } = yield* Cronqueue
  const { tenant, payloadText } = yield* checkStart(workflow, payload)
  const parent = (yield* CurrentRun)?.id
  const trace = traceOf(yield* Effect.context<never>())
  const jobOptions = (parent ?? trace) && { parent, meta: trace && { trace } }
  const { result } = yield* callWithEvents<Started & { isForeign: boolean }>(sql`(
    select json_build_object('id', (e).id, 'duplicate', not is_new, 'isForeign', cronqueue.is_foreign(e, ${tenant}))
    from cronqueue.start_execution(${workflow}, ${key}::text, ${tenant}, ${jsonText(payloadText)}, ${json(jobOptions)}, null))`)
  if (result.isForeign) return yield* new InvalidWorkflowInput({ workflow, problem: foreignKeyProblem })
  return { id: result.id, duplicate: result.duplicate }
})

/**
 * Starts a workflow by its name, with a JSON payload. It joins the open transaction, and works on an instance that does
 * not have the workflow's code. Where you have the workflow itself, use its `execute`.
 */
export const start = Effect.fnUntraced(function* (
  workflow: string,
  payload: unknown = {},
  options: { readonly tenant?: string | null | undefined } = {},
): Effect.fn.Return<Started, InvalidWorkflowInput | SqlError, Cronqueue> {
  const refuse = (problem: string) => new InvalidWorkflowInput({ workflow, problem: `its payload ${problem}` })
  // First, so that no Schema is run on a payload past the limits.
  yield* checkStart(workflow, payload)
  const registered = (yield* Cronqueue).registry.all(WorkflowKind).get(workflow)
  const problem = registered ? undefined : problemAgainst((yield* requirePublished(workflow)).payloadSchema, payload)
  if (problem !== undefined) return yield* refuse(problem)
  const key = registered ? yield* Effect.mapError(registered.keyOf(payload), (error) => refuse(misfit(error))) : null
  const starting = startExecution(workflow, key, payload)
  return yield* options.tenant === undefined ? starting : Effect.provideService(starting, ChosenTenant, options.tenant)
})
