import { Effect } from "effect"
import { Batches, Jobs, Rights } from "../../../index.ts"
import { officeSql } from "../shared/sql.ts"
import type { Document } from "./api.ts"
import { kindOf } from "./file-kind.ts"
import { readRequest } from "./jobs.ts"
import { lockDocument } from "./store.ts"

/** It needs a transaction. */
export const readAgain = Effect.fnUntraced(function* (id: number) {
  const sql = yield* officeSql
  const document = yield* lockDocument(id)
  if (kindOf(document) !== "other") yield* sql`update office.document set text_state = 'pending' where id = ${id}`
  yield* Jobs.enqueue(readRequest(document))
})

/** Queues the documents that have no text, or with `all` every one that can have. */
export const backfillText = Effect.fnUntraced(function* (company: string | undefined, all: boolean) {
  const sql = yield* officeSql
  const documents = yield* sql<Pick<Document, "id" | "company" | "name" | "contentType">>`
    select id::float8, company_id as company, name, content_type as "contentType" from office.document d
    where (text_state in ('pending', 'broken') or (text_state = 'scanned' and not ocr)
        or (${all} and text_state <> 'none' and files is null))
      and ${company === undefined ? yield* Rights.filter("company_id") : sql`company_id = ${company}`}
    order by d.id`
  if (documents.length === 0) return { documents: 0, batchId: null }
  const items = documents.map(readRequest)
  const batch = yield* Batches.create({
    name: "Document text backfill",
    title: { en: "Reading documents again", hu: "Dokumentumok újraolvasása" },
    tenant: company,
    items,
  })
  return { documents: documents.length, batchId: batch.id }
})
