import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiSchema } from "effect/http-api"
import { apiGroup, BodyLimit, Id, idPageQuery, Instant, Name, pageOf, scope, summary } from "../../../http.ts"
import { Words } from "../shared/words.ts"

export const maxDocumentBytes = 50 * 1024 ** 2

/** How far a document's text has come. An archive that is unpacked, and a kind of file that is not read, have `none`. */
export const TextState = Schema.Literals(["pending", "extracted", "scanned", "encrypted", "broken", "none"])
export type TextState = typeof TextState.Type

/** `notNeeded` is for an unpacked archive, a copy, and a paper of which a person has said that it is no invoice. */
export const MatchState = Schema.Literals(["matched", "suggested", "unmatched", "notNeeded"])
export type MatchState = typeof MatchState.Type

/** The first three say what a match rests on. The others say why an invoice is only suggested. */
export const MatchReason = Schema.Literals([
  "hash",
  "text",
  "person",
  "several",
  "twoClients",
  "noTaxNumber",
  "unsureNumber",
  "otherTotal",
  "mentioned",
])
export type MatchReason = typeof MatchReason.Type

/** An invoice that a document is matched to or may belong to, or that a person has ruled out. */
export const DocumentInvoice = Schema.Struct({
  id: Id,
  state: Schema.Literals(["matched", "suggested", "rejected"]),
  reason: MatchReason,
  company: Schema.String,
  number: Schema.String,
  /** The other party's name. */
  partner: Schema.NullOr(Schema.String),
}).annotate({ identifier: "DocumentInvoice" })
export type DocumentInvoice = typeof DocumentInvoice.Type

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
  /** Whether its text was recognised in a picture, and so may have mistakes. */
  ocr: Schema.Boolean,
  /** Why it was not read in full, and what to do about it. */
  note: Schema.NullOr(Words),
  /** The archive or message that it came out of. */
  parent: Schema.NullOr(Id),
  /** How many files came out of it. Null if it is no archive or message. */
  files: Schema.NullOr(Schema.Int),
  /** Where it has no company because its company has the same bytes already: that document. */
  copyOf: Schema.NullOr(Id),
  match: MatchState,
  invoices: Schema.Array(DocumentInvoice),
}).annotate({ identifier: "Document" })
export type Document = typeof Document.Type

const company = Schema.optional(Name)

/** Which documents. Every field that is given has to match. */
export const DocumentFilter = Schema.Struct({
  company,
  textState: Schema.optional(TextState),
  /** Words in the name or the text. Letter case and accents do not matter. */
  search: Schema.optional(Name),
  /** `missing` is `suggested` or `unmatched`: all that still lacks its invoice. */
  match: Schema.optional(Schema.Literals([...MatchState.literals, "missing"])),
  /** Those that are matched to this invoice, or suggested for it. */
  invoice: Schema.optional(Id),
  parent: Schema.optional(Id),
  noCompany: Schema.optional(Schema.Boolean),
})
export type DocumentFilter = typeof DocumentFilter.Type

const Bytes = Schema.Uint8Array.pipe(HttpApiSchema.asUint8Array())
const params = { id: Id }

/** The endpoints under `/api/v1/documents`. */
export const DocumentsApi = apiGroup(
  "documents",
  HttpApiEndpoint.get("list", "/documents", {
    query: { ...idPageQuery, ...DocumentFilter.fields },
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
  }).annotateMerge(summary("Read the documents that have no text, or all, as a batch")),
  HttpApiEndpoint.get("get", "/documents/:id", {
    params,
    success: Schema.Struct({ ...Document.fields, text: Schema.NullOr(Schema.String) }),
  }).annotateMerge(summary("Show a document with its text")),
  // Served as plain bytes whatever they are, so that no browser takes an upload for a page of ours.
  HttpApiEndpoint.get("content", "/documents/:id/content", { params, success: Bytes }).annotateMerge(
    summary("Download a document"),
  ),
  HttpApiEndpoint.get("page", "/documents/:id/pages/:page", {
    params: { ...params, page: Id },
    success: Schema.Uint8Array.pipe(HttpApiSchema.asUint8Array({ contentType: "image/jpeg" })),
  }).annotateMerge(summary("Draw a page of a PDF")),
  HttpApiEndpoint.post("read", "/documents/:id/read", { params, success: Document }).annotateMerge(
    summary("Read or unpack a document again"),
  ),
  HttpApiEndpoint.put("move", "/documents/:id/company", {
    params,
    payload: Schema.Struct({ company: Name }),
    success: Document,
  }).annotateMerge(summary("Move a document, and the files that came out of it, to another company")),
  HttpApiEndpoint.put("match", "/documents/:id/invoices", {
    params,
    payload: Schema.Struct({ invoices: Schema.Array(Id).check(Schema.isMaxLength(500)) }),
    success: Document,
  }).annotateMerge(summary("Decide which invoices a document belongs to. An empty list says that it needs none")),
  HttpApiEndpoint.delete("reject", "/documents/:id/invoices/:invoice", {
    params: { ...params, invoice: Id },
    success: Document,
  }).annotateMerge(summary("Decide that a document does not belong to an invoice")),
  HttpApiEndpoint.delete("undecide", "/documents/:id/decisions", { params, success: Document }).annotateMerge(
    summary("Forget what people have decided about a document, and match it again"),
  ),
  HttpApiEndpoint.delete("remove", "/documents/:id", { params }).annotateMerge(summary("Delete a document")),
).annotateEndpointsMerge(scope("tenants"))
