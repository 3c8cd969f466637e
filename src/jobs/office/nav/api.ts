import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiSchema } from "effect/http-api"
import { apiGroup, Id, idPageQuery, Instant, Name, pageOf, summary } from "../../../http.ts"
import { Invoice, InvoiceDetail } from "../invoices/invoice.ts"
import { directions } from "./client/protocol.ts"
import { asDate } from "./client/xml-values.ts"

const Day = Schema.String.check(
  Schema.makeFilter((text) => asDate(text) !== null, { expected: "a date such as 2026-01-31" }),
)

/** Which invoices. Every field that is given has to match. */
export const InvoiceFilter = Schema.Struct({
  /** A company's id or tax number. */
  company: Schema.optional(Name),
  direction: Schema.optional(Schema.Literals(directions)),
  number: Schema.optional(Name),
  /** Part of the number, or of a partner's name or tax number. */
  search: Schema.optional(Name),
  label: Schema.optional(Name),
  /** The first and the last issue date. */
  from: Schema.optional(Day),
  to: Schema.optional(Day),
  downloaded: Schema.optional(Schema.Boolean),
})
export type InvoiceFilter = typeof InvoiceFilter.Type

/** The endpoints for stored invoices. */
export const InvoicesApi = apiGroup(
  "invoices",
  HttpApiEndpoint.get("list", "/invoices", {
    query: { ...idPageQuery, ...InvoiceFilter.fields },
    success: pageOf(Invoice),
  }).annotateMerge(summary("List invoices, the last found first")),
  HttpApiEndpoint.get("export", "/invoices/export.csv", {
    query: { ...InvoiceFilter.fields, lines: Schema.optional(Schema.Boolean) },
    success: HttpApiSchema.StreamUint8Array({ contentType: "text/csv; charset=utf-8" }),
  }).annotateMerge(summary("Export invoices, or their lines, as CSV for Hungarian Excel")),
  HttpApiEndpoint.get("get", "/invoices/:id", { params: { id: Id }, success: InvoiceDetail }).annotateMerge(
    summary("Show an invoice with its partners and lines"),
  ),
  HttpApiEndpoint.get("xml", "/invoices/:id/xml", {
    params: { id: Id },
    // Not served as XML: a browser would run any script that a supplier put in it.
    success: Schema.Uint8Array.pipe(HttpApiSchema.asUint8Array()),
  }).annotateMerge(summary("Download an invoice as it was reported to NAV")),
)

/** Gives a label to a company's invoices with this partner, or with this text in a line. */
export const LabelRule = Schema.Struct({
  id: Id,
  companyId: Schema.String,
  label: Schema.String,
  partner: Schema.NullOr(Schema.String),
  text: Schema.NullOr(Schema.String),
}).annotate({ identifier: "LabelRule" })
export type LabelRule = typeof LabelRule.Type

/** `partner` is a tax number or a part of a name. */
export const NewLabelRule = Schema.Struct({
  company: Name,
  label: Name,
  partner: Schema.optional(Name),
  text: Schema.optional(Name),
})
export type NewLabelRule = typeof NewLabelRule.Type

const RuleChange = Schema.Struct({ rule: LabelRule, relabelled: Schema.Int })

/** The endpoints for label rules. */
export const LabelsApi = apiGroup(
  "labels",
  HttpApiEndpoint.get("list", "/label-rules", {
    query: { company: Schema.optional(Name) },
    success: Schema.Array(LabelRule),
  }).annotateMerge(summary("List label rules")),
  HttpApiEndpoint.post("add", "/label-rules", { payload: NewLabelRule, success: RuleChange }).annotateMerge(
    summary("Add a label rule, and apply it to stored invoices"),
  ),
  HttpApiEndpoint.delete("remove", "/label-rules/:id", { params: { id: Id }, success: RuleChange }).annotateMerge(
    summary("Remove a label rule and its labels"),
  ),
)

/** `from` and `to` are days in Budapest, both included, or instants. With no `company` it covers all. */
export const ManualSyncRequest = Schema.Struct({ company: Schema.optional(Name), from: Name, to: Name })
export type ManualSyncRequest = typeof ManualSyncRequest.Type

/** A manual sync that has started: as jobs for a window of up to 7 days, and otherwise as a batch. */
export const ManualSync = Schema.Struct({
  companies: Schema.Int,
  from: Instant,
  to: Instant,
  jobIds: Schema.Array(Id),
  batchId: Schema.NullOr(Id),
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
  HttpApiEndpoint.post("sync", "/nav/sync", { payload: ManualSyncRequest, success: ManualSync }).annotateMerge(
    summary("Sync the invoices that NAV received in a window"),
  ),
  HttpApiEndpoint.post("follow", "/nav/sync/follow", {
    payload: ManualSync,
    success: ManualSyncProgress,
  }).annotateMerge(summary("Report a manual sync's progress, running NAV jobs where no worker is serving")),
)
