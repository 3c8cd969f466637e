// `cronqueue/workflow`. It has an entry point of its own because Effect marks `effect/workflow` as unstable.

/** Runs Effect's workflows on cronqueue, and starts, reads and acts on their executions. */
export * as Workflows from "./public/workflows.ts"
export { ExecutionNotFound, InvalidWorkflowInput, WrongExecutionState } from "./domain/workflows.ts"
export type { WorkflowPolicy } from "./services/workflows/engine/register.ts"
export type {
  ExecutionDetail,
  ExecutionQuery,
  ExecutionState,
  ExecutionStep,
  ExecutionSummary,
} from "./services/workflows/views.ts"
