import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import type { InvoiceFilter, InvoiceOrder } from "./api.ts"
import { conditionsOf, orderOf, wordsOf } from "./filter.ts"

export interface Selection extends InvoiceFilter, InvoiceOrder {
  /** The id of the last invoice on the page before. */
  readonly before?: number | undefined
  readonly limit?: number | undefined
}

/** How many invoices a search reads in the list's order before it turns to the index. */
const glance = 3000

const idsIn = (text: string | null | undefined) => (text ? text.split(",").map(Number) : [])

/**
 * The ids of the invoices that match, in order.
 *
 * The index finds a rare word at once, but for a common one such as "Kft." it would give most of the table, to be sorted.
 * The planner cannot tell which is which. So a search first glances at the top of the list, where a common word fills
 * the page, and uses the index only if that was not enough.
 */
export const selectInvoiceIds = Effect.fnUntraced(function* (selection: Selection) {
  const sql = yield* SqlClient.SqlClient
  const { limit } = selection
  const order = yield* orderOf(selection, selection.before)
  const where = sql`${yield* conditionsOf(selection)} and ${order.after}`
  const words = wordsOf(sql, selection)
  // Unprepared, because the best plan depends on the values: a company may have ten invoices or a hundred thousand.
  const idsFrom = (source: ReturnType<typeof sql.and>) =>
    sql<{ ids: string }>`
      select array_to_string(array(
        select i.id from ${source} where ${where} order by ${order.by} limit ${limit ?? null}::integer), ',') as ids
    `.unprepared.pipe(Effect.map(([row]) => idsIn(row?.ids)))
  if (words === undefined) return yield* idsFrom(sql`office.invoice i`)

  const [top] = yield* sql<{ seen: number; ids: string | null }>`
    select count(*)::integer as seen, string_agg(id::text, ',' order by place) filter (
      where (select ${words.exact} from office.invoice_search s where s.invoice_id = top.id)) as ids
    from unnest(array(select i.id from office.invoice i where ${where} order by ${order.by} limit ${glance}))
      with ordinality as top (id, place)`.unprepared
  const found = idsIn(top?.ids)
  if ((top?.seen ?? 0) < glance || found.length >= (limit ?? Infinity)) return found.slice(0, limit)

  return yield* idsFrom(sql`
    unnest(array(select invoice_id from office.invoice_search s where ${words.indexed} and ${words.exact})) as hit (id)
    join office.invoice i on i.id = hit.id`)
})
