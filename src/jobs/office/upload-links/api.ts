import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, BodyLimit, Id, idPageQuery, Instant, Name, pageOf, scope, summary } from "../../../http.ts"
import { maxDocumentBytes } from "../documents/api.ts"

export const linkLimits = { defaultDays: 14, days: 90, files: 1000, megabytes: 1000 }

/** A link through which a client hands papers in. */
export const UploadLink = Schema.Struct({
  id: Id,
  company: Schema.String,
  createdAt: Instant,
  expiresAt: Instant,
  open: Schema.Boolean,
  /** How many files it has taken. */
  files: Schema.Int,
}).annotate({ identifier: "UploadLink" })
export type UploadLink = typeof UploadLink.Type

const forBookkeepers = scope("tenants", { role: "operator" })

/** The endpoints under `/api/v1/upload-links`, and `/api/v1/hand-in` for those who hold a link. */
export const UploadLinksApi = apiGroup(
  "uploadLinks",
  HttpApiEndpoint.get("list", "/upload-links", {
    query: { ...idPageQuery, company: Schema.optional(Name) },
    success: pageOf(UploadLink),
  })
    .annotateMerge(forBookkeepers)
    .annotateMerge(summary("List upload links, newest first")),
  HttpApiEndpoint.post("add", "/upload-links", {
    payload: Schema.Struct({
      company: Name,
      /** Default: 14. */
      days: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: linkLimits.days }))),
    }),
    /** The link is the dashboard's address with `fragment` after it. The token is never shown again. */
    success: Schema.Struct({ ...UploadLink.fields, token: Schema.String, fragment: Schema.String }),
  })
    .annotateMerge(forBookkeepers)
    .annotateMerge(summary("Make a link that takes uploads for one company")),
  HttpApiEndpoint.delete("close", "/upload-links/:id", { params: { id: Id }, success: UploadLink })
    .annotateMerge(forBookkeepers)
    .annotateMerge(summary("Close an upload link now")),
  HttpApiEndpoint.get("check", "/hand-in", { success: Schema.Struct({ expiresAt: Instant }) })
    .annotateMerge(scope("public"))
    .annotateMerge(summary("Say until when a link takes uploads. Its token is the bearer token")),
  // It declares no payload, which would be read before the handler could turn a stranger away.
  HttpApiEndpoint.post("handIn", "/hand-in", { query: { name: Name } })
    .annotate(BodyLimit, maxDocumentBytes)
    .annotateMerge(scope("public"))
    .annotateMerge(summary("Hand in the file that is the request's body. The link's token is the bearer token")),
)
