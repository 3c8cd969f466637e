import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiSchema } from "effect/http-api"
import { apiGroup, Id, Instant, Name, scope, summary } from "../../../http.ts"
import { Day } from "../shared/day.ts"
import { Language } from "../shared/words.ts"

export const HandOverRequest = Schema.Struct({
  /** The first and the last day of delivery. An end that is left out is open. */
  from: Schema.optional(Day),
  to: Schema.optional(Day),
  /** Of the workbook and the folders' names. Default: `en`. */
  language: Schema.optional(Language),
})
export type HandOverRequest = typeof HandOverRequest.Type

/** A hand-over that a job writes, to be downloaded later. */
export const PreparedHandOver = Schema.Struct({
  id: Id,
  from: Schema.NullOr(Schema.String),
  to: Schema.NullOr(Schema.String),
  language: Language,
  jobId: Id,
  /** Null until it is ready. */
  bytes: Schema.NullOr(Schema.Int),
  keptUntil: Instant,
}).annotate({ identifier: "PreparedHandOver" })
export type PreparedHandOver = typeof PreparedHandOver.Type

const params = { company: Name }
const Zip = HttpApiSchema.StreamUint8Array({ contentType: "application/zip" })

/** The endpoints that hand a company's invoices and documents over as one ZIP. */
export const HandOverApi = apiGroup(
  "handOver",
  HttpApiEndpoint.get("export", "/companies/:company/export.zip", {
    params,
    query: HandOverRequest.fields,
    success: Zip,
  }).annotateMerge(summary("Download a company's XML, documents and a workbook as one ZIP")),
  HttpApiEndpoint.post("prepare", "/companies/:company/hand-over", {
    params,
    payload: HandOverRequest,
    success: PreparedHandOver,
  }).annotateMerge(summary("Have a job write that ZIP, in place of the company's last one")),
  HttpApiEndpoint.get("prepared", "/companies/:company/hand-over", {
    params,
    success: Schema.NullOr(PreparedHandOver),
  }).annotateMerge(summary("Show the ZIP that a job writes or has written, or null")),
  HttpApiEndpoint.get("preparedFile", "/companies/:company/hand-over.zip", { params, success: Zip }).annotateMerge(
    summary("Download the ZIP that a job has written"),
  ),
).annotateEndpointsMerge(scope("tenants"))
