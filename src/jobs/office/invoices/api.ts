import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiSchema } from "effect/http-api"
import { apiGroup, Id, idPageQuery, Name, pageOf, scope, summary } from "../../../http.ts"
import { directions } from "../nav/client/protocol.ts"
import { Day } from "../shared/day.ts"
import { Language } from "../shared/words.ts"
import { Invoice, InvoiceDetail, InvoiceFlag, VatTreatment } from "./invoice.ts"

export const invoiceKinds = ["normal", "simplified", "aggregate", "modification", "cancellation"] as const
export const invoiceOrders = ["found", "issue", "delivery", "number", "partner", "gross"] as const

/** Which invoices. Every field that is given has to match. */
export const InvoiceFilter = Schema.Struct({
  /** A company's id or tax number. */
  company: Schema.optional(Name),
  direction: Schema.optional(Schema.Literals(directions)),
  number: Schema.optional(Name),
  /** Words in the number, or in either party's name or tax number. Letter case and accents do not matter. */
  search: Schema.optional(Name),
  /** Words in the other party's name or tax number. */
  partner: Schema.optional(Name),
  label: Schema.optional(Name),
  /** The first and the last day, by the date that `by` names. */
  from: Schema.optional(Day),
  to: Schema.optional(Day),
  /** Default: `issue`. */
  by: Schema.optional(Schema.Literals(["issue", "delivery"])),
  kind: Schema.optional(Schema.Literals(invoiceKinds)),
  flag: Schema.optional(InvoiceFlag),
  /** The `rate` of a row of the VAT summary. */
  rate: Schema.optional(Name),
  annulled: Schema.optional(Schema.Boolean),
  downloaded: Schema.optional(Schema.Boolean),
  /** Whether a document is matched to it. An annulled invoice needs none, so `false` leaves those out. */
  document: Schema.optional(Schema.Boolean),
})
export type InvoiceFilter = typeof InvoiceFilter.Type

export const InvoiceOrder = Schema.Struct({
  /** Default: `found`. `gross` is in forints. */
  sort: Schema.optional(Schema.Literals(invoiceOrders)),
  /** Default: `asc` for numbers and partners, and otherwise `desc`. */
  order: Schema.optional(Schema.Literals(["asc", "desc"])),
})
export type InvoiceOrder = typeof InvoiceOrder.Type

/** The language of a file's headers and words. Default: `en`. */
const FileLanguage = Schema.optional(Language)

const forints = { netHuf: Schema.String, vatHuf: Schema.String, grossHuf: Schema.String }

/** The invoices of one direction at one rate. Amounts are exact decimals, as text. */
export const VatRow = Schema.Struct({
  direction: Schema.Literals(directions),
  /** A fraction such as `0.27`, a case such as `AAM` or `REVERSE_CHARGE`, or both with a space between. */
  rate: Schema.String,
  treatment: Schema.NullOr(VatTreatment),
  ...forints,
  invoices: Schema.Int,
}).annotate({ identifier: "VatRow" })
export type VatRow = typeof VatRow.Type

/** A company's VAT by rate, by delivery date. It is a check against the books, not a tax return. */
export const VatSummary = Schema.Struct({
  companyId: Schema.String,
  from: Schema.String,
  to: Schema.String,
  rows: Schema.Array(VatRow),
  /** One for each direction. */
  totals: Schema.Array(Schema.Struct({ direction: Schema.Literals(directions), ...forints, invoices: Schema.Int })),
  /** VAT on issued invoices less VAT on received ones. */
  balanceHuf: Schema.String,
  /** Invoices that are in the figures, and that a bookkeeper should look at. */
  flagged: Schema.Array(Schema.Struct({ flag: InvoiceFlag, invoices: Schema.Int })),
  /** The period's invoices that are not in the figures. */
  notDownloaded: Schema.Int,
  annulled: Schema.Int,
  /** Stored by an earlier release and not yet read again. Until then their flags and a simplified one's VAT are missing. */
  toReread: Schema.Int,
}).annotate({ identifier: "VatSummary" })
export type VatSummary = typeof VatSummary.Type

/** The members of a VAT group that a company's invoices name on its own side, and the one that it is limited to. */
export const VatGroup = Schema.Struct({
  limitedTo: Schema.NullOr(Schema.String),
  members: Schema.Array(Schema.Struct({ taxNumber: Schema.String, invoices: Schema.Int })),
}).annotate({ identifier: "VatGroup" })
export type VatGroup = typeof VatGroup.Type

const selection = { ...InvoiceFilter.fields, ...InvoiceOrder.fields }
const params = { id: Id }

/** The endpoints for stored invoices. */
export const InvoicesApi = apiGroup(
  "invoices",
  HttpApiEndpoint.get("list", "/invoices", {
    query: { ...idPageQuery, ...selection },
    success: pageOf(Invoice),
  }).annotateMerge(summary("List invoices, the last found first")),
  HttpApiEndpoint.get("export", "/invoices/export.csv", {
    query: { ...selection, lines: Schema.optional(Schema.Boolean), language: FileLanguage },
    success: HttpApiSchema.StreamUint8Array({ contentType: "text/csv; charset=utf-8" }),
  }).annotateMerge(summary("Export invoices, or their lines, as CSV for Hungarian Excel")),
  HttpApiEndpoint.get("vat", "/invoices/vat", {
    query: { company: Name, from: Day, to: Day },
    success: VatSummary,
  }).annotateMerge(summary("Sum a company's VAT by rate, by delivery date")),
  HttpApiEndpoint.get("get", "/invoices/:id", { params, success: InvoiceDetail }).annotateMerge(
    summary("Show an invoice with its partners and lines"),
  ),
  HttpApiEndpoint.get("xml", "/invoices/:id/xml", {
    params,
    // Not served as XML: a browser would run any script that a supplier put in it.
    success: Schema.Uint8Array.pipe(HttpApiSchema.asUint8Array()),
  }).annotateMerge(summary("Download an invoice as it was reported to NAV")),
  HttpApiEndpoint.put("annul", "/invoices/:id/annulled", {
    params,
    payload: Schema.Struct({ annulled: Schema.Boolean }),
    success: InvoiceDetail,
  }).annotateMerge(summary("Mark an invoice as annulled at NAV, which takes it out of totals, or undo that")),
  HttpApiEndpoint.get("vatGroup", "/companies/:company/vat-group", {
    params: { company: Name },
    success: VatGroup,
  }).annotateMerge(summary("List the members of a VAT group that a company's invoices name")),
  HttpApiEndpoint.put("limitToMember", "/companies/:company/vat-group", {
    params: { company: Name },
    payload: Schema.Struct({ limitedTo: Schema.NullOr(Name) }),
    success: Schema.Struct({ ...VatGroup.fields, removed: Schema.Int }),
  }).annotateMerge(summary("Limit a company to one member's invoices and remove the others', or lift that limit")),
).annotateEndpointsMerge(scope("tenants"))
