import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Name } from "../../../services/operations/views/fields.ts"
import { pageOf } from "../../../services/operations/views/page.ts"
import { Why } from "../../../services/operations/views/why.ts"
import { ExecutionDetail, ExecutionQuery, ExecutionSummary } from "../../../services/workflows/views.ts"
import { apiGroup, summary } from "./group.ts"
import { scope } from "./scope.ts"

const params = { id: Schema.String }

const NewExecution = Schema.Struct({
  workflow: Name,
  /** Default `{}`. */
  payload: Schema.optional(Schema.Unknown),
  tenant: Schema.optional(Name),
}).annotate({ identifier: "NewExecution" })

const WorkflowInfo = Schema.Struct({
  name: Schema.String,
  /** Null where it declares none, and takes any. */
  signals: Schema.NullOr(Schema.Array(Schema.String)),
}).annotate({ identifier: "Workflow" })

export const WorkflowsApi = apiGroup(
  "workflows",
  HttpApiEndpoint.get("types", "/workflow-types", { success: Schema.Array(WorkflowInfo) })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("List the workflows that instances have registered")),
  HttpApiEndpoint.get("list", "/workflows", {
    query: ExecutionQuery.fields,
    success: pageOf(ExecutionSummary),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List executions of workflows, newest first")),
  HttpApiEndpoint.post("start", "/workflows", {
    payload: NewExecution,
    success: Schema.Struct({ id: Schema.String, duplicate: Schema.Boolean }),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Start an execution, or find the one with the same idempotency key")),
  HttpApiEndpoint.get("get", "/workflows/:id", { params, success: ExecutionDetail })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Show an execution with its steps and result")),
  HttpApiEndpoint.get("why", "/workflows/:id/why", { params, success: Why })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Say what an execution waits for, or why it ended as it did")),
  HttpApiEndpoint.post("signal", "/workflows/:id/signal", {
    params,
    payload: Schema.Struct({ name: Schema.NonEmptyString, value: Schema.optional(Schema.Unknown) }),
    success: Schema.Struct({ outcome: Schema.Literals(["delivered", "kept", "duplicate"]) }),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Send an execution a signal, also before it waits for it")),
  HttpApiEndpoint.post("cancel", "/workflows/:id/cancel", {
    params,
    query: { compensate: Schema.optional(Schema.Boolean) },
    success: ExecutionSummary,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Cancel an execution and its children. Its compensations run, unless compensate is false")),
  HttpApiEndpoint.post("retry", "/workflows/:id/retry", {
    params,
    query: { acceptChanges: Schema.optional(Schema.Boolean) },
    success: ExecutionSummary,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Run a failed or cancelled execution again")),
)
