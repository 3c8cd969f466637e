import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { ExecutionNotFound, WrongExecutionState } from "../../../domain/workflows.ts"
import { type Cronqueue, transaction } from "../../../services/cronqueue.ts"
import { publishedWorkflows } from "../../../services/workflows/catalog.ts"
import { cancel, retry, signal } from "../../../services/workflows/controls.ts"
import { get, list, readSummary, why } from "../../../services/workflows/read.ts"
import { start } from "../../../services/workflows/start.ts"
import { WorkflowsApi } from "../api/workflows.ts"
import { audit } from "../endpoint/audit.ts"
import { asConflict, asInvalid, asNotFound, implement } from "../endpoint/implement.ts"

const act = (
  action: string,
  id: string,
  options: object,
  apply: Effect.Effect<void, ExecutionNotFound | WrongExecutionState | SqlError, Cronqueue>,
) =>
  apply.pipe(
    Effect.andThen(readSummary(id)),
    Effect.tap(({ workflow }) => audit(action, `execution ${id}`, { id, workflow, ...options })),
    transaction,
    Effect.catchTags({ ExecutionNotFound: asNotFound, WrongExecutionState: asConflict }),
  )

export const workflowsApi = implement(WorkflowsApi, {
  types: () =>
    Effect.map(publishedWorkflows, (all) =>
      all.map(({ name, signals }) => ({ name, signals: signals && Object.keys(signals) })),
    ),
  list: ({ query }) => list(query),
  get: ({ params }) => get(params.id).pipe(Effect.catchTag("ExecutionNotFound", asNotFound)),
  why: ({ params }) => why(params.id).pipe(Effect.catchTag("ExecutionNotFound", asNotFound)),
  start: ({ payload: { workflow, payload, tenant } }) =>
    start(workflow, payload, { tenant }).pipe(
      Effect.tap(({ id, duplicate }) =>
        duplicate ? Effect.void : audit("workflow.start", `execution ${id}`, { id, workflow, tenant }),
      ),
      transaction,
      Effect.catchTag("InvalidWorkflowInput", asInvalid),
    ),
  signal: ({ params: { id }, payload: { name, value } }) =>
    signal(id, name, value).pipe(
      Effect.tap(({ outcome }) =>
        outcome === "duplicate" ? Effect.void : audit("workflow.signal", `execution ${id}`, { id, name }),
      ),
      transaction,
      Effect.catchTags({
        ExecutionNotFound: asNotFound,
        WrongExecutionState: asConflict,
        InvalidWorkflowInput: asInvalid,
      }),
    ),
  cancel: ({ params: { id }, query }) => act("workflow.cancel", id, query, cancel(id, query)),
  retry: ({ params: { id }, query }) => act("workflow.retry", id, query, retry(id, query)),
})
