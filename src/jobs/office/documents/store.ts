import { createHash } from "node:crypto"
import { Data, Effect } from "effect"
import { contains } from "../shared/search.ts"
import { officeSql } from "../shared/sql.ts"
import type { Document, TextState } from "./api.ts"
import type { PdfContent } from "./pdf-text.ts"

/** No document has this id. */
export class DocumentNotFound extends Data.TaggedError("DocumentNotFound")<{ readonly id: number }> {
  override get message() {
    return `There is no document ${this.id}. List them with: cronqueue documents list`
  }
}

export interface NewDocument {
  readonly company: string | null
  readonly name: string
  readonly content: Uint8Array
  readonly mail?: Document["mail"]
}

const columns = `id::float8, company_id as company, name, content_type as "contentType", bytes, sha256, mail,
  stored_at as "storedAt", text_state as "textState", pages`

const only =
  (id: number) =>
  <A>([row]: ReadonlyArray<A>) =>
    row ? Effect.succeed(row) : new DocumentNotFound({ id })

/** A sender chooses these strings, and PostgreSQL stores neither NUL nor half a surrogate pair. */
const storable = (text: string) =>
  text
    .slice(0, 500)
    .replace(/[\p{Cc}\p{Cs}]/gu, " ")
    .trim()

/** Stores a file once for each company: the same bytes under any name are the same document. */
export const insertDocument = Effect.fnUntraced(function* ({ company, name, content, mail }: NewDocument) {
  const sql = yield* officeSql
  const sha256 = createHash("sha256").update(content).digest("hex")
  const type = yield* Effect.promise(async () =>
    (await import("file-type")).fileTypeFromBuffer(content).catch(() => {}),
  )
  // Going by the name too gets a damaged PDF reported, instead of filed as some other kind of file.
  const isPdf = type?.ext === "pdf" || /\.pdf$/i.test(name)
  const origin = mail ? JSON.stringify(mail, (_, value) => (typeof value === "string" ? storable(value) : value)) : null
  const [inserted] = yield* sql<{ id: number }>`
    insert into office.document (company_id, name, content_type, bytes, sha256, mail, text_state, content)
    values (${company}, ${storable(name)}, ${type?.mime ?? "application/octet-stream"}, ${content.length}, ${sha256},
      ${origin}::jsonb, ${isPdf ? "pending" : "none"}, ${content})
    on conflict do nothing returning id::float8`
  if (inserted) return { id: inserted.id, duplicate: false, needsText: isPdf }
  const [known] = yield* sql<{ id: number }>`
    select id::float8 from office.document where coalesce(company_id, '') = ${company ?? ""} and sha256 = ${sha256}`
  return known ? { id: known.id, duplicate: true, needsText: false } : yield* Effect.die("a document vanished mid-save")
})

export const listDocuments = Effect.fnUntraced(function* (filter: {
  readonly company?: string | undefined
  readonly textState?: TextState | undefined
  readonly search?: string | undefined
  readonly before?: number | undefined
  readonly limit: number
}) {
  const sql = yield* officeSql
  const { company, textState, search, before, limit } = filter
  const conditions = [
    company !== undefined && sql`company_id = ${company}`,
    textState !== undefined && sql`text_state = ${textState}`,
    search !== undefined && contains(sql, sql`concat_ws(' ', name, text)`, search),
    before !== undefined && sql`id < ${before}`,
  ].filter((condition) => condition !== false)
  return yield* sql<Document>`
    select ${sql.literal(columns)} from office.document d where ${sql.and(conditions)} order by d.id desc limit ${limit}`
})

/** A document with its text, but without its bytes. */
export const getDocument = (id: number) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<Document & { text: string | null }>`
      select ${sql.literal(columns)}, text from office.document where id = ${id}`,
  ).pipe(Effect.flatMap(only(id)))

export const documentFile = (id: number) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<{ name: string; content: Uint8Array }>`select name, content from office.document where id = ${id}`,
  ).pipe(Effect.flatMap(only(id)))

export const removeDocument = (id: number) =>
  Effect.flatMap(officeSql, (sql) => sql`delete from office.document where id = ${id} returning 1`).pipe(
    Effect.flatMap(only(id)),
  )

export const saveText = (id: number, found: PdfContent | { readonly state: "broken" }) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      update office.document
      set text_state = ${found.state}, pages = ${"pages" in found ? found.pages : null},
        text = ${"text" in found ? found.text : null}
      where id = ${id}`,
  )

/** The PDFs that have not been read, or with `all` every PDF. */
export const pdfsToRead = (company: string | undefined, all: boolean) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<{ id: number; company: string | null }>`
      select id::float8, company_id as company from office.document d
      where (text_state in ('pending', 'broken') or (${all} and text_state <> 'none'))
        and ${company === undefined ? sql`true` : sql`company_id = ${company}`}
      order by d.id`,
  )
