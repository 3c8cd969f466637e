import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Engine } from "../../../index.ts"
import { headerColumns } from "../invoices/columns.ts"
import type { InvoiceHeader } from "./client/digest.ts"
import { followNewInvoices } from "../matching/follow-invoices.ts"
import { downloadOf, NavInvoiceData } from "./jobs.ts"
import type { Direction } from "./client/protocol.ts"
import { deleteParts } from "./store-invoice.ts"

/**
 * Stores one digest page and enqueues the downloads, all or nothing. Gives how many invoices were new or revised.
 *
 * A revision is a report that has not been seen and is not older than the stored one. So a number that is listed
 * twice settles on its later report, however often the pages are read.
 */
export const storeHeaders = Effect.fnUntraced(function* (
  companyId: string,
  direction: Direction,
  headers: ReadonlyArray<InvoiceHeader>,
) {
  if (headers.length === 0) return 0
  const sql = yield* SqlClient.SqlClient
  const now = yield* Engine.now
  // A company that is limited to one member of its VAT group gets no invoice that names another.
  const ownMember = direction === "INBOUND" ? "customerGroupMember" : "supplierGroupMember"
  return yield* sql
    .withTransaction(
      Effect.gen(function* () {
        const stored = yield* sql<{ id: number; companyId: string; number: string; revised: boolean }>`
        insert into office.invoice as known
          (company_id, direction, supplier_tax_number, number, batch_index, transaction_ids, reported_at, recover_at,
           ${headerColumns.names(sql)})
        select distinct on (given."supplierTaxNumber", given.number, given."batchIndex")
          ${companyId}::text, ${direction}::text, given."supplierTaxNumber", given.number, coalesce(given."batchIndex", 0),
          array[coalesce(given."transactionId", extract(epoch from given."reportedAt")::text, '')], given."reportedAt",
          ${now}::timestamptz, ${headerColumns.given(sql)}
        from jsonb_to_recordset(${JSON.stringify(headers)}::jsonb) as given (
          "supplierTaxNumber" text, number text, "batchIndex" integer, "transactionId" text, "reportedAt" timestamptz,
          ${headerColumns.record(sql)})
        where coalesce(given."${sql.literal(ownMember)}" = (select vat_group_member from office.company where id = ${companyId}), true)
        order by given."supplierTaxNumber", given.number, given."batchIndex", given."reportedAt" desc, given."transactionId" desc
        on conflict (number, supplier_tax_number, company_id, direction, batch_index) do update set
          (${headerColumns.names(sql)}) = (${headerColumns.excluded(sql)}),
          transaction_ids = known.transaction_ids || excluded.transaction_ids,
          reported_at = excluded.reported_at, recover_at = excluded.recover_at,
          gross = null, gross_huf = null, exchange_rate = null, line_count = 0, labels = '{}', flags = '{}',
          electronic_hash = null, annulled_at = null,
          downloaded_at = null, download_error = null, told_error = null, recoveries = 0
        where not known.transaction_ids @> excluded.transaction_ids
          and coalesce(excluded.reported_at >= known.reported_at, true)
        returning id::float8, company_id as "companyId", number, cardinality(transaction_ids) > 1 as revised`
        if (stored.length === 0) return 0

        const outdated = stored.filter(({ revised }) => revised).map(({ id }) => id)
        if (outdated.length > 0) {
          // The XML stays until the new one replaces it: NAV hands out neither report of a number that it has twice.
          yield* deleteParts(
            sql,
            sql`select value::bigint from jsonb_array_elements_text(${JSON.stringify(outdated)}::jsonb)`,
          )
        }
        // A download of the earlier report may be running; `replace` gives the new one its own run.
        yield* NavInvoiceData.enqueueMany(
          stored.map((invoice) => ({ ...downloadOf(invoice), replace: invoice.revised })),
        )
        return stored.length
      }),
    )
    .pipe(Effect.tap((stored) => (stored > 0 ? followNewInvoices : Effect.void)))
})
