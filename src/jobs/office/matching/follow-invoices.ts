import { Effect } from "effect"
import { Jobs } from "../../../index.ts"
import { type DocumentRef, matchRequest } from "../documents/jobs.ts"
import { officeSql } from "../shared/sql.ts"

const biteSize = 2000

/**
 * Queues the matching of the documents that could be the latest invoices, and says whether more invoices wait.
 * Call it after the invoices are committed. Documents with a match are among them, since a second candidate undoes it.
 */
export const followNewInvoices = Effect.gen(function* () {
  const sql = yield* officeSql
  return yield* sql.withTransaction(
    Effect.gen(function* () {
      const [found] = yield* sql<{ taken: number; documents: ReadonlyArray<DocumentRef> | null }>`
        with news as (
          delete from office.invoice_news
          where ctid = any(array(select ctid from office.invoice_news limit ${biteSize} for update skip locked))
          returning invoice_id)
        select (select count(*)::integer from news) as taken, (
          select jsonb_agg(distinct jsonb_build_object('id', d.id, 'company', d.company_id))
          from office.invoice i, lateral (
            select document_id from office.document_clue
            where number_keys || hashes && array_remove(array[office.number_key(i.number), i.electronic_hash], null)
            offset 0) as clue
          join office.document d on d.id = clue.document_id
          where i.id = any(array(table news)) and i.company_id = coalesce(d.company_id, i.company_id)
            and d.needs_invoice and d.copy_of is null) as documents`
      if (found?.documents) yield* Jobs.enqueueMany(found.documents.map(matchRequest))
      return found?.taken === biteSize
    }),
  )
})
