import { Effect, Exit, Request, RequestResolver } from "effect"
import { SqlClient, type SqlError } from "effect/sql"
import type { InvoiceQuery } from "./client/requests.ts"

/** An invoice that is not downloaded, with all that its download needs. */
export interface Pending extends InvoiceQuery {
  readonly id: number
  readonly companyId: string
  readonly companyName: string
  readonly taxNumber: string
  readonly sealed: string | null
  readonly operation: string | null
  /** How many reports of this number have been seen. */
  readonly revision: number
  readonly recoveries: number
  readonly toldError: string | null
  readonly hasLabelRules: boolean
}

/** The fields of `Pending`, from the invoice `i` and its company `c`. */
export const pendingColumns = (sql: SqlClient.SqlClient) => sql`
  i.id::float8, i.direction, i.number, i.supplier_tax_number as "supplierTaxNumber", i.operation,
  nullif(i.batch_index, 0) as "batchIndex", cardinality(i.transaction_ids) as revision, i.recoveries,
  i.told_error as "toldError", c.id as "companyId", c.name as "companyName", c.tax_number as "taxNumber",
  case when c.active then c.nav_credentials end as sealed,
  exists (select from office.label_rule where company_id = c.id or company_id is null) as "hasLabelRules"`

class PendingById extends Request.Class<{ readonly id: number }, Pending | undefined, SqlError.SqlError> {}

/** Makes a look-up that answers the downloads which start together with one query. */
export const makeFindPending = SqlClient.SqlClient.useSync((sql) => {
  const resolver = RequestResolver.make<PendingById>(
    Effect.fnUntraced(function* (entries) {
      const ids = `{${entries.map(({ request }) => request.id).join()}}`
      // `offset 0` keeps it a look-up by key while the statistics still describe an empty table.
      const rows = yield* sql<Pending>`
        select ${pendingColumns(sql)}
        from unnest(${ids}::text::bigint[]) as wanted (id),
          lateral (select * from office.invoice where id = wanted.id offset 0) as i
          join office.company c on c.id = i.company_id
        where i.downloaded_at is null`
      for (const entry of entries) entry.completeUnsafe(Exit.succeed(rows.find(({ id }) => id === entry.request.id)))
    }),
  )
  return (id: number) => Effect.request(new PendingById({ id }), resolver)
})

export type FindPending = Effect.Success<typeof makeFindPending>
