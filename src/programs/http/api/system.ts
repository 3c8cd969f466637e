import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiSchema } from "effect/http-api"
import { AuditEntry } from "../../../services/operations/views/audit.ts"
import { Name } from "../../../services/operations/views/fields.ts"
import { JobTypeInfo } from "../../../services/operations/views/jobs.ts"
import {
  BreakerInfo,
  Chart,
  ChartRange,
  JobCounts,
  Overview,
  WorkerInfo,
} from "../../../services/operations/views/overview.ts"
import { idPageQuery, pageOf } from "../../../services/operations/views/page.ts"
import { PassReport, Status } from "../../../services/operations/views/status.ts"
import { Reason } from "../../../services/operations/views/why.ts"
import { apiGroup, summary } from "./group.ts"
import { scope } from "./scope.ts"

export const Session = Schema.Struct({
  name: Schema.String,
  role: Schema.Literals(["admin", "read", "operator", "viewer"]),
  /** The routes under `/api/v1` that the caller may call, such as `GET /jobs/:id`. */
  routes: Schema.Array(Schema.String),
  /** False where the server asks for no credential. */
  signedIn: Schema.Boolean,
  /** Null for a caller who is not one of the engine's users. */
  user: Schema.NullOr(Schema.String),
  packs: Schema.Array(Schema.String),
  /** Those of `packs` that nobody has set up. */
  unusedPacks: Schema.Array(Schema.String),
  /** The default zone of schedules. */
  zone: Schema.String,
}).annotate({ identifier: "Session" })

export const passLimits = {
  budgetSeconds: Schema.optional(Schema.Finite.check(Schema.isBetween({ minimum: 5, maximum: 55 }))),
  maxJobs: Schema.optional(Schema.Int.check(Schema.isGreaterThan(0))),
}

/** An event on this instance's bus: its tag, and its other fields as JSON. */
const LiveEvent = Schema.Struct({ event: Schema.String, data: Schema.Json }).annotate({
  identifier: "LiveEvent",
})

export const SystemApi = apiGroup(
  "system",
  HttpApiEndpoint.get("session", "/session", { success: Session })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("Say who is calling and what they may do")),
  HttpApiEndpoint.get("status", "/status", { query: { brief: Schema.optional(Schema.Boolean) }, success: Status })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Say whether the engine is well. `brief` leaves out the sections' data")),
  HttpApiEndpoint.get("standstill", "/status/standstill", { success: Schema.Array(Reason) })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("Say why no job at all can start. It is empty while jobs can")),
  HttpApiEndpoint.get("overview", "/overview", { success: Overview })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Show counts, backlog, workers, breakers and switches")),
  HttpApiEndpoint.get("counts", "/overview/counts", { success: JobCounts })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Count jobs by state")),
  HttpApiEndpoint.get("chart", "/overview/chart", {
    query: { range: Schema.optional(ChartRange), type: Schema.optional(Name) },
    success: Chart,
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Chart throughput, failures and wait, by default for the last hour")),
  HttpApiEndpoint.get("types", "/types", { success: Schema.Array(Schema.String) })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("List the job types that can be enqueued")),
  HttpApiEndpoint.get("jobTypes", "/job-types", { success: Schema.Array(JobTypeInfo) })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("List the job types with their titles")),
  HttpApiEndpoint.get("tenants", "/tenants", {
    query: { prefix: Schema.optional(Name) },
    success: Schema.Array(Schema.String),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Suggest up to 20 tenants that have had jobs")),
  HttpApiEndpoint.get("workers", "/workers", { success: Schema.Array(WorkerInfo) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List workers")),
  HttpApiEndpoint.get("breakers", "/breakers", { success: Schema.Array(BreakerInfo) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List breakers")),
  HttpApiEndpoint.get("audit", "/audit", {
    query: { ...idPageQuery, action: Schema.optional(Name) },
    success: pageOf(AuditEntry),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List who did what, newest first")),
  HttpApiEndpoint.get("events", "/events", {
    success: HttpApiSchema.StreamSse({ data: LiveEvent, keepAlive: "15 seconds" }),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Follow this instance's events. A reader that falls behind misses some")),
  HttpApiEndpoint.post("tick", "/tick", { payload: Schema.Struct(passLimits), success: PassReport })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Run one pass")),
)
