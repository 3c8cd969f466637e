import { Schema } from "effect"
import { Id, Instant } from "../../../http.ts"
import { Failure } from "../shared/failure.ts"
import { Words } from "../shared/words.ts"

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

/**
 * How a company's invoice sync stands. `off` is its own setting, `stopped` a switch or a pause, `refused` is about its
 * credentials, and `waiting` means that its first sync, or the first since a remedy, is still to come.
 */
const syncStates = [
  "refused",
  "failing",
  "behind",
  "stopped",
  "noCredentials",
  "waiting",
  "current",
  "off",
  "inactive",
] as const
export const SyncState = Schema.Literals(syncStates)
export type SyncState = typeof SyncState.Type

/** The states in which invoices should be arriving, and are not. */
export const troubledStates: ReadonlyArray<SyncState> = ["refused", "failing", "behind", "stopped"]

/** A company with the state of its invoice sync. */
export const CompanyState = Schema.Struct({
  ...Company.fields,
  state: SyncState,
  /** Why its invoices are not arriving. Null where they are. */
  cause: Schema.NullOr(Words),
  failure: Schema.NullOr(Failure),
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
export const LineNote = Schema.Struct({ line: Schema.Int, message: Schema.String, localized: Words })
export type LineNote = typeof LineNote.Type

export const ChangedField = Schema.Literals([
  "name",
  "group",
  "active",
  "digest",
  "intervalMinutes",
  "syncFrom",
  "credentials",
])

/** A company that an import adds or changes. Values are text, and those of credentials are never given. */
export const CompanyChange = Schema.Struct({
  line: Schema.Int,
  name: Schema.String,
  taxNumber: Schema.String,
  action: Schema.Literals(["created", "updated"]),
  fields: Schema.Array(
    Schema.Struct({ field: ChangedField, from: Schema.NullOr(Schema.String), to: Schema.NullOr(Schema.String) }),
  ),
}).annotate({ identifier: "CompanyChange" })
export type CompanyChange = typeof CompanyChange.Type

/** What an import did, or in a preview would do. The rows under `problems` were left out; all others were imported. */
export const ImportReport = Schema.Struct({
  created: Schema.Int,
  updated: Schema.Int,
  unchanged: Schema.Int,
  changes: Schema.Array(CompanyChange),
  problems: Schema.Array(LineNote),
  warnings: Schema.Array(LineNote),
}).annotate({ identifier: "CompaniesImport" })
export type ImportReport = typeof ImportReport.Type

/** A group, with how many of its companies there are and how many of them have a sync that needs a person. */
export const CompanyGroup = Schema.Struct({ name: Schema.String, companies: Schema.Int, troubled: Schema.Int })
export type CompanyGroup = typeof CompanyGroup.Type
