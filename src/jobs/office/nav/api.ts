import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, Id, Instant, Name, scope, summary } from "../../../http.ts"

/** Gives a label to a company's invoices with this partner, or with this text in a line. The company `*` is all. */
export const LabelRule = Schema.Struct({
  id: Id,
  companyId: Schema.String,
  label: Schema.String,
  partner: Schema.NullOr(Schema.String),
  text: Schema.NullOr(Schema.String),
}).annotate({ identifier: "LabelRule" })
export type LabelRule = typeof LabelRule.Type

/** `company` may be `*`, for all. `partner` is a tax number or a part of a name. */
export const NewLabelRule = Schema.Struct({
  company: Name,
  label: Name,
  partner: Schema.optional(Name),
  text: Schema.optional(Name),
})
export type NewLabelRule = typeof NewLabelRule.Type

const RuleChange = Schema.Struct({
  rule: LabelRule,
  relabelled: Schema.Int,
  /** There are many invoices, so jobs will relabel them, and `relabelled` is 0. */
  queued: Schema.Boolean,
})

/** The endpoints for label rules. */
export const LabelsApi = apiGroup(
  "labels",
  HttpApiEndpoint.get("list", "/label-rules", {
    query: { company: Schema.optional(Name) },
    success: Schema.Array(LabelRule),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List label rules")),
  HttpApiEndpoint.post("add", "/label-rules", { payload: NewLabelRule, success: RuleChange })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Add a label rule, and apply it to stored invoices")),
  HttpApiEndpoint.delete("remove", "/label-rules/:id", { params: { id: Id }, success: RuleChange })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Remove a label rule and its labels")),
)

/** `from` and `to` are days in Budapest, both included, or instants. With no `company` it covers all, or a `group`. */
export const ManualSyncRequest = Schema.Struct({
  company: Schema.optional(Name),
  group: Schema.optional(Name),
  from: Name,
  to: Name,
})
export type ManualSyncRequest = typeof ManualSyncRequest.Type

/** A manual sync that has started: as jobs for a window of up to 7 days, and otherwise as a batch. */
export const ManualSync = Schema.Struct({
  companies: Schema.Int,
  from: Instant,
  to: Instant,
  jobIds: Schema.Array(Id),
  batchId: Schema.NullOr(Id),
  /** In place of `batchId`, one batch for each company, where the caller may not see a batch that has no tenant. */
  batchIds: Schema.optional(Schema.Array(Id)),
}).annotate({ identifier: "ManualSync" })
export type ManualSync = typeof ManualSync.Type

/** How far a manual sync and its downloads have got. */
export const ManualSyncProgress = Schema.Struct({
  finished: Schema.Boolean,
  total: Schema.Int,
  done: Schema.Int,
  failed: Schema.Int,
  found: Schema.Int,
  /** What keeps the rest from running, where that is a retry, an outage or a switch. */
  heldBy: Schema.NullOr(Schema.String),
  /** The first few failures. */
  errors: Schema.Array(Schema.Struct({ companyId: Schema.NullOr(Schema.String), message: Schema.String })),
}).annotate({ identifier: "ManualSyncProgress" })
export type ManualSyncProgress = typeof ManualSyncProgress.Type

/** The endpoints for manual syncs. */
export const NavApi = apiGroup(
  "nav",
  HttpApiEndpoint.post("sync", "/nav/sync", { payload: ManualSyncRequest, success: ManualSync })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Sync the invoices that NAV received in a window")),
  HttpApiEndpoint.post("follow", "/nav/sync/follow", {
    payload: ManualSync,
    success: ManualSyncProgress,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Report a manual sync's progress, running NAV jobs where no worker is serving")),
)
