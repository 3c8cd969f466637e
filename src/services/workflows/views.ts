import { Schema } from "effect"
import { stepKinds } from "../../domain/workflows.ts"
import { Id, Instant, Name } from "../operations/views/fields.ts"
import { idPageQuery } from "../operations/views/page.ts"

export const ExecutionState = Schema.Literals(["running", "waiting", "succeeded", "failed", "cancelled"])
/** `running` includes being in line for a slot. `waiting` is for a signal, a timer or a child. */
export type ExecutionState = typeof ExecutionState.Type

const summaryFields = {
  id: Schema.String,
  workflow: Schema.String,
  tenant: Schema.NullOr(Schema.String),
  state: ExecutionState,
  /** It has failed without ending: nothing was compensated, and a retry goes on from where it stopped. */
  halted: Schema.Boolean,
  cancelRequested: Schema.Boolean,
  /** The job whose runs are the execution's, with their logs. */
  jobId: Id,
  /** The execution that started it. */
  parentId: Schema.NullOr(Schema.String),
  /** The first 200 characters of its payload as JSON, by which a person can tell it from others. */
  payloadPreview: Schema.String,
  error: Schema.NullOr(Schema.String),
  /** The first 20 of the steps that it waits for. */
  waitingFor: Schema.Array(
    Schema.Struct({ kind: Schema.Literals(stepKinds), name: Schema.String, dueAt: Schema.NullOr(Instant) }),
  ),
  createdAt: Instant,
  finishedAt: Schema.NullOr(Instant),
}

export const ExecutionSummary = Schema.Struct(summaryFields).annotate({ identifier: "ExecutionSummary" })
/** An execution of a workflow, as a list shows it. */
export interface ExecutionSummary extends Schema.Schema.Type<typeof ExecutionSummary> {}

export const ExecutionStep = Schema.Struct({
  kind: Schema.Literals(stepKinds),
  /** Of a child, its workflow's name. */
  name: Schema.String,
  attempt: Schema.Int,
  /** `received`: a signal that came before the workflow waited for it. `abandoned`: no longer waited for. */
  state: Schema.Literals(["running", "waiting", "succeeded", "failed", "received", "abandoned"]),
  startedAt: Schema.NullOr(Instant),
  /** When a timer fires. */
  dueAt: Schema.NullOr(Instant),
  finishedAt: Schema.NullOr(Instant),
  result: Schema.Unknown,
  /** Why it failed, or why a signal's value was turned down. */
  error: Schema.NullOr(Schema.String),
  childId: Schema.NullOr(Schema.String),
}).annotate({ identifier: "ExecutionStep" })
/** An activity, a signal, a timer, a race, a child, or a change of the code that the execution has passed. */
export interface ExecutionStep extends Schema.Schema.Type<typeof ExecutionStep> {}

export const ExecutionDetail = Schema.Struct({
  ...summaryFields,
  payload: Schema.Unknown,
  result: Schema.Unknown,
  steps: Schema.Array(ExecutionStep),
}).annotate({ identifier: "Execution" })
/** An execution with its payload, its result and its steps in the order in which they began. Values are JSON. */
export interface ExecutionDetail extends Schema.Schema.Type<typeof ExecutionDetail> {}

export const ExecutionQuery = Schema.Struct({
  workflow: Schema.optional(Name),
  state: Schema.optional(ExecutionState),
  tenant: Schema.optional(Name),
  /** Text in the id, payload or error, in either letter case. A page of a search can be short, or empty, and have a next. */
  search: Schema.optional(Name),
  /** Only the execution that this job runs. */
  job: Schema.optional(Id),
  ...idPageQuery,
})
/** Which executions to list. */
export interface ExecutionQuery extends Schema.Schema.Type<typeof ExecutionQuery> {}
