import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { limits } from "../../../domain/limits.ts"
import { Id, Instant, LocalizedText, Name } from "../../../services/operations/views/fields.ts"
import { idPageQuery, pageOf } from "../../../services/operations/views/page.ts"
import { apiGroup, BodyLimit, ExactPayloads, JobList, summary } from "./group.ts"
import { NewJob, Notify } from "./jobs.ts"
import { scope } from "./scope.ts"

export const BatchState = Schema.Literals(["open", "running", "cancelling", "succeeded", "failed", "cancelled"])

/** It is done when `completed + failed + skipped` reaches `total`. `GET /jobs?batch=` lists its items. */
export const BatchInfo = Schema.Struct({
  id: Id,
  name: Schema.String,
  title: Schema.NullOr(LocalizedText),
  tenant: Schema.NullOr(Schema.String),
  state: BatchState,
  total: Schema.Int,
  completed: Schema.Int,
  failed: Schema.Int,
  skipped: Schema.Int,
  /** How many of the skipped items were cancelled. */
  cancelled: Schema.Int,
  found: Schema.Finite,
  user: Schema.NullOr(Schema.String),
  feature: Schema.NullOr(Schema.String),
  createdAt: Instant,
  finishedAt: Schema.NullOr(Instant),
}).annotate({ identifier: "Batch" })
export type BatchInfo = typeof BatchInfo.Type

const NewBatch = Schema.Struct({
  name: Name,
  items: Schema.optional(Schema.Array(NewJob)),
  /** Keep taking items, enqueued with `batch`, until it is closed. */
  open: Schema.optional(Schema.Boolean),
  tenant: Schema.optional(Name),
  user: Schema.optional(Name),
  feature: Schema.optional(Name),
  notify: Schema.optional(Notify),
  followUp: Schema.optional(NewJob),
}).annotate({ identifier: "NewBatch" })

const one = { params: { id: Id }, success: BatchInfo }

export const BatchesApi = apiGroup(
  "batches",
  HttpApiEndpoint.get("list", "/batches", {
    query: { ...idPageQuery, state: Schema.optional(BatchState) },
    success: pageOf(BatchInfo),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List batches, newest first")),
  HttpApiEndpoint.post("create", "/batches", { payload: NewBatch, success: BatchInfo })
    .annotate(BodyLimit, limits.bytesInOneCall)
    .annotate(ExactPayloads, true)
    .annotate(JobList, "items")
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Create a batch with its items, all or nothing")),
  HttpApiEndpoint.get("get", "/batches/:id", one)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Show a batch's progress")),
  HttpApiEndpoint.post("close", "/batches/:id/close", one)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Close an open batch, so that it can finish")),
  HttpApiEndpoint.post("cancel", "/batches/:id/cancel", one)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Cancel a batch's unfinished items")),
  HttpApiEndpoint.post("retry", "/batches/:id/retry", one)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Retry a batch's failed items")),
)
