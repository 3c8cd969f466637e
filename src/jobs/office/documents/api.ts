import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiSchema } from "effect/http-api"
import { apiGroup, BodyLimit, Id, idPageQuery, Instant, Name, pageOf, summary } from "../../../http.ts"

export const maxDocumentBytes = 50 * 1024 ** 2

/** How far a document's text has come. A file that is not a PDF has `none`. */
export const TextState = Schema.Literals(["pending", "extracted", "scanned", "encrypted", "broken", "none"])
export type TextState = typeof TextState.Type

/** A stored file, without its bytes. */
export const Document = Schema.Struct({
  id: Id,
  company: Schema.NullOr(Schema.String),
  name: Schema.String,
  contentType: Schema.String,
  bytes: Schema.Int,
  sha256: Schema.String,
  /** The message that brought it. Null for an upload. */
  mail: Schema.NullOr(
    Schema.Struct({
      task: Schema.String,
      from: Schema.String,
      subject: Schema.String,
      messageId: Schema.NullOr(Schema.String),
    }),
  ),
  storedAt: Instant,
  textState: TextState,
  pages: Schema.NullOr(Schema.Int),
}).annotate({ identifier: "Document" })
export type Document = typeof Document.Type

const Bytes = Schema.Uint8Array.pipe(HttpApiSchema.asUint8Array())
const company = Schema.optional(Name)

/** The endpoints under `/api/v1/documents`. */
export const DocumentsApi = apiGroup(
  "documents",
  HttpApiEndpoint.get("list", "/documents", {
    query: { ...idPageQuery, company, textState: Schema.optional(TextState), search: Schema.optional(Name) },
    success: pageOf(Document),
  }).annotateMerge(summary("List documents, newest first")),
  HttpApiEndpoint.post("add", "/documents", {
    query: { name: Name, company },
    payload: Bytes,
    success: Schema.Struct({ id: Id, duplicate: Schema.Boolean }),
  })
    .annotate(BodyLimit, maxDocumentBytes)
    .annotateMerge(summary("Store a file, unless the company has one with the same content")),
  HttpApiEndpoint.post("backfill", "/documents/backfill", {
    payload: Schema.Struct({ company, all: Schema.optional(Schema.Boolean) }),
    success: Schema.Struct({ documents: Schema.Int, batchId: Schema.NullOr(Id) }),
  }).annotateMerge(summary("Extract the text of PDFs that have none, or of all, as a batch")),
  HttpApiEndpoint.get("get", "/documents/:id", {
    params: { id: Id },
    success: Schema.Struct({ ...Document.fields, text: Schema.NullOr(Schema.String) }),
  }).annotateMerge(summary("Show a document with its text")),
  HttpApiEndpoint.get("content", "/documents/:id/content", { params: { id: Id }, success: Bytes }).annotateMerge(
    summary("Download a document"),
  ),
  HttpApiEndpoint.delete("remove", "/documents/:id", { params: { id: Id } }).annotateMerge(
    summary("Delete a document"),
  ),
)
