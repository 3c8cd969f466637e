import { Effect } from "effect"
import { SqlClient, type Statement } from "effect/sql"
import { Rights } from "../../../index.ts"
import { findCompany } from "../companies/companies.ts"
import { parseTaxNumber } from "../companies/tax-number.ts"
import type { InvoiceFilter, InvoiceOrder } from "./api.ts"

// The invoice is `i` in every fragment here. Expressions and conditions are spelt as their indexes in tables.ts have them.

const sortKeys = {
  found: "i.id",
  issue: "coalesce(i.issue_date, '-infinity')",
  // NAV's digest may leave out the delivery date. Until the download gives it, the issue date is the best guess.
  delivery: "coalesce(i.delivery_date, i.issue_date, '-infinity')",
  number: "i.number",
  partner: `office.name_order(coalesce(case i.direction when 'INBOUND' then i.supplier_name else i.customer_name end, '')) collate "C"`,
  gross: "coalesce(i.gross_huf, i.net_huf + i.vat_huf, 0)",
}

const kinds = {
  normal: "i.category = 'NORMAL' and i.operation = 'CREATE'",
  simplified: "i.category = 'SIMPLIFIED'",
  aggregate: "i.category = 'AGGREGATE'",
  modification: "i.operation = 'MODIFY'",
  cancellation: "i.operation = 'STORNO'",
}

const hasDocument = "exists (select from office.document_match m where m.invoice_id = i.id and m.state = 'matched')"

/** The name of the VAT summary's row for `t`, a row of office.invoice_vat_total. */
export const rateName = "coalesce(nullif(concat_ws(' ', trim_scale(t.vat_rate), t.vat_case), ''), 'UNKNOWN')"

/** The condition for all of a filter but its words, within the caller's rights. */
export const conditionsOf = Effect.fnUntraced(function* (filter: Omit<InvoiceFilter, "search" | "partner">) {
  const sql = yield* SqlClient.SqlClient
  const { company, direction, number, label, from, to, by, kind, flag, rate, annulled, downloaded, document } = filter
  const day = sql.literal(sortKeys[by ?? "issue"])
  const conditions = [
    company === undefined
      ? yield* Rights.filter("i.company_id")
      : sql`i.company_id = ${(yield* findCompany(company)).id}`,
    direction !== undefined && sql`i.direction = ${direction}`,
    number !== undefined && sql`i.number = ${number}`,
    label !== undefined && sql`i.labels <> '{}' and i.labels @> array[${label}::text]`,
    (from ?? to) !== undefined &&
      sql`${day} between ${from ?? "0001-01-01"}::text::date and ${to ?? "infinity"}::text::date`,
    kind !== undefined && sql`${sql.literal(kinds[kind])}`,
    flag !== undefined && sql`i.flags <> '{}' and i.flags @> array[${flag}::text]`,
    rate !== undefined &&
      sql`exists (select from office.invoice_vat_total t where t.invoice_id = i.id and ${sql.literal(rateName)} = ${rate})`,
    annulled !== undefined && (annulled ? sql`i.annulled_at is not null` : sql`i.annulled_at is null`),
    downloaded !== undefined && (downloaded ? sql`i.downloaded_at is not null` : sql`i.downloaded_at is null`),
    document !== undefined &&
      sql`${sql.literal(document ? hasDocument : `i.annulled_at is null and not ${hasDocument}`)}`,
  ]
  return sql.and(conditions.filter((condition) => condition !== false))
})

const searchedText = "s.partner || ' ' || s.rest"

/** Conditions on `s`, a row of office.invoice_search: the exact one, and a looser one that its index can answer. */
export const wordsOf = (sql: SqlClient.SqlClient, { search, partner }: Pick<InvoiceFilter, "search" | "partner">) => {
  const asked = [
    { typed: search, within: searchedText },
    { typed: partner, within: "s.partner" },
  ].flatMap(({ typed = "", within }) => {
    const words = typed.normalize().match(/\S+/g) ?? []
    // Only 8 digits of a tax number are kept. The text could also be an invoice's number, so both are looked for.
    const taxNumber = parseTaxNumber(typed)
    const spellings = taxNumber === undefined ? [words] : [words, [taxNumber]]
    return words.length === 0 ? [] : [{ spellings, within: sql.literal(within) }]
  })
  if (asked.length === 0) return undefined

  const all = (test: (word: string, within: Statement.Fragment) => Statement.Fragment) =>
    sql.and(
      asked.map(({ spellings, within }) =>
        sql.or(spellings.map((words) => sql.and(words.map((word) => test(word, within))))),
      ),
    )
  return {
    exact: all((word, within) => sql`strpos(${within}, (select office.folded(${word}))) > 0`),
    indexed: all((word) =>
      word.length < 3
        ? sql`true`
        : sql`office.trigrams(${sql.literal(searchedText)}) collate "C" @> office.trigrams(office.folded(${word}))`,
    ),
  }
}

/** The `order by` of a list, and the condition for coming after the invoice `last` in it. */
export const orderOf = Effect.fnUntraced(function* ({ sort = "found", order }: InvoiceOrder, last?: number) {
  const sql = yield* SqlClient.SqlClient
  const ascending = order === undefined ? sort === "number" || sort === "partner" : order === "asc"
  const [way, beyond] = [sql.literal(ascending ? "asc" : "desc"), sql.literal(ascending ? ">" : "<")]
  const key = sql.literal(sortKeys[sort])
  const lastKey = sql`select ${key} from office.invoice i where i.id = ${last}::bigint and ${yield* Rights.filter("i.company_id")}`
  const [by, after] =
    sort === "found"
      ? [sql`i.id ${way}`, sql`i.id ${beyond} ${last}::bigint`]
      : [sql`${key} ${way}, i.id ${way}`, sql`(${key}, i.id) ${beyond} ((${lastKey}), ${last}::bigint)`]
  return { by, after: last === undefined ? sql`true` : after }
})
