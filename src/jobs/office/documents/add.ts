import { createHash } from "node:crypto"
import { Effect } from "effect"
import { Jobs } from "../../../index.ts"
import { officeSql } from "../shared/sql.ts"
import type { Document } from "./api.ts"
import { contentTypeOf, kindOf } from "./file-kind.ts"
import { readRequest } from "./jobs.ts"

export interface NewDocument {
  readonly company: string | null
  readonly name: string
  readonly content: Uint8Array
  readonly mail?: Document["mail"]
  /** The archive or message that it came out of. */
  readonly parent?: { readonly id: number; readonly root: number; readonly depth: number }
}

/** A sender chooses these strings, and PostgreSQL stores neither NUL nor half a surrogate pair. */
const storable = (text: string) =>
  text
    .slice(0, 500)
    .replace(/[\p{Cc}\p{Cs}]/gu, " ")
    .trim()

/**
 * Stores a file and, in the same transaction, queues the work on it.
 * A company has a file once: the same bytes under any name are the same document.
 */
export const addDocument = Effect.fnUntraced(function* ({ company, content, mail, parent, ...given }: NewDocument) {
  const sql = yield* officeSql
  const name = storable(given.name)
  const sha256 = createHash("sha256").update(content).digest("hex")
  const contentType = yield* contentTypeOf(name, content)
  const origin = mail ? JSON.stringify(mail, (_, value) => (typeof value === "string" ? storable(value) : value)) : null
  const textState = kindOf({ name, contentType }) === "other" ? "none" : "pending"

  const findKnown = sql<{ id: number }>`
    select id::float8 from office.document where coalesce(company_id, '') = ${company ?? ""} and sha256 = ${sha256}
    union all select id::float8 from office.document where ${company === null} and came_unfiled and sha256 = ${sha256}`
  const insert = Effect.gen(function* () {
    const [inserted] = yield* sql<{ id: number }>`
      insert into office.document
        (company_id, came_unfiled, name, content_type, bytes, sha256, mail, text_state, parent_id, root_id, depth, content)
      values (${company}, ${company === null}, ${name}, ${contentType}, ${content.length}, ${sha256}, ${origin}::jsonb,
        ${textState}, ${parent?.id ?? null}::bigint, ${parent?.root ?? null}::bigint, ${parent ? parent.depth + 1 : 0},
        ${content})
      on conflict do nothing returning id::float8`
    if (inserted) yield* Jobs.enqueue(readRequest({ id: inserted.id, company, name, contentType }))
    return inserted
  })

  const [known] = yield* findKnown
  const inserted = known ? undefined : yield* sql.withTransaction(insert)
  // With neither, someone else has stored the same bytes in between.
  const stored = known ?? inserted ?? (yield* findKnown)[0] ?? (yield* Effect.die("a document vanished mid-save"))
  return { id: stored.id, duplicate: inserted === undefined }
})
