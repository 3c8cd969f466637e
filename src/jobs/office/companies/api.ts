import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, BodyLimit, Id, Instant, Name, pageOf, pageQuery, scope, summary } from "../../../http.ts"

/** A client company. Its `id` is the tenant of its jobs. */
export const Company = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  /** The first 8 digits. */
  taxNumber: Schema.String,
  group: Schema.NullOr(Schema.String),
  active: Schema.Boolean,
  /** Whether its invoices are synced on a schedule. */
  digest: Schema.Boolean,
  hasCredentials: Schema.Boolean,
  intervalMinutes: Schema.Int,
  syncFrom: Instant,
  /** Why its last sync failed. Null after a success. */
  syncError: Schema.NullOr(Schema.String),
})
export type Company = typeof Company.Type

/** A company with the state of its invoice sync. */
export const CompanyState = Schema.Struct({
  ...Company.fields,
  /** Null while it has no chain. */
  scheduleId: Schema.NullOr(Id),
  nextSyncAt: Schema.NullOr(Instant),
  lastJobId: Schema.NullOr(Id),
  /** Every invoice that NAV had by this time is known, in both directions. */
  syncedTo: Schema.NullOr(Instant),
  invoices: Schema.Int,
  notDownloaded: Schema.Int,
}).annotate({ identifier: "Company" })
export type CompanyState = typeof CompanyState.Type

/** Something to tell about one line of an imported file. */
export const LineNote = Schema.Struct({ line: Schema.Int, message: Schema.String })
export type LineNote = typeof LineNote.Type

/** What an import did. The rows under `problems` were left out; all others were imported. */
export const ImportReport = Schema.Struct({
  created: Schema.Int,
  updated: Schema.Int,
  unchanged: Schema.Int,
  problems: Schema.Array(LineNote),
  warnings: Schema.Array(LineNote),
}).annotate({ identifier: "CompaniesImport" })
export type ImportReport = typeof ImportReport.Type

/** The id or the tax number, in any spelling. */
const params = { company: Name }

/** The endpoints for companies. None gives a credential back. */
export const CompaniesApi = apiGroup(
  "companies",
  HttpApiEndpoint.get("list", "/companies", {
    query: { ...pageQuery, group: Schema.optional(Name), search: Schema.optional(Name) },
    success: pageOf(CompanyState),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List companies with their sync state")),
  HttpApiEndpoint.post("import", "/companies/import", {
    payload: Schema.Struct({ csv: Schema.String }),
    success: ImportReport,
  })
    .annotate(BodyLimit, 8 * 1024 * 1024)
    .annotateMerge(summary("Add and update companies from a CSV file")),
  HttpApiEndpoint.get("get", "/companies/:company", { params, success: CompanyState })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Show a company, by id or tax number")),
  HttpApiEndpoint.patch("switch", "/companies/:company", {
    params,
    payload: Schema.Struct({ active: Schema.optional(Schema.Boolean), digest: Schema.optional(Schema.Boolean) }),
    success: CompanyState,
  }).annotateMerge(summary("Turn a company, or its scheduled sync, on or off")),
  HttpApiEndpoint.post("test", "/companies/:company/credentials/test", {
    params,
    success: Schema.Struct({ ok: Schema.Boolean, message: Schema.String }),
  }).annotateMerge(summary("Try a company's NAV credentials")),
  HttpApiEndpoint.delete("forget", "/companies/:company/credentials", { params, success: CompanyState }).annotateMerge(
    summary("Erase a company's NAV credentials"),
  ),
)
