import { Array, Effect, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { DocumentNotFound } from "../documents/store.ts"
import { conditionsOf } from "../invoices/filter.ts"
import type { Period } from "../invoices/vat.ts"

export interface HandedDocument {
  readonly id: number
  readonly name: string
  readonly bytes: number
  readonly arrived: string
  /** The numbers of the invoices that it is matched to. */
  readonly invoices: string | null
}

/** A paper belongs to the period of its invoice, whenever it came. One with no invoice goes by the day it arrived. */
export const documentsOf = Effect.fnUntraced(function* (company: string, period: Period) {
  const sql = yield* SqlClient.SqlClient
  const isDelivered = yield* conditionsOf({ company, ...period, by: "delivery" })
  const { from = "-infinity", to = "infinity" } = period
  return yield* sql<HandedDocument>`
    select d.id::float8, name, bytes, to_char(day, 'YYYY-MM-DD') as arrived, matched.invoices
    from office.document d,
      lateral (select (stored_at at time zone 'Europe/Budapest')::date as day) as arrival,
      lateral (
        select string_agg(distinct i.number, ', ') as invoices, bool_or(${isDelivered}) as in_period
        from office.document_match m join office.invoice i on i.id = m.invoice_id
        where m.document_id = d.id and m.state = 'matched') as matched
    where d.company_id = ${company}
      and coalesce(matched.in_period, day between ${from}::text::date and ${to}::text::date)
    order by d.id`
})

/** A document may have 50 MB, and is copied several times on its way into the ZIP. */
const sliceBytes = 2 ** 20

/** A document's bytes, or undefined if it has been removed since it was listed. */
export const contentOf = Effect.fnUntraced(function* ({ id, bytes }: HandedDocument) {
  const sql = yield* SqlClient.SqlClient
  const slice = (index: number) =>
    sql<{ content: Uint8Array }>`
      select substr(content, ${index * sliceBytes + 1}::integer, ${sliceBytes}::integer) as content
      from office.document where id = ${id}::bigint`.pipe(Effect.map(([row]) => row?.content))
  const first = yield* slice(0)
  if (first === undefined) return undefined
  const slices = Array.makeBy(Math.ceil(bytes / sliceBytes), (index) => index)
  return Stream.mapEffect(Stream.fromIterable(slices, { chunkSize: 1 }), (index) =>
    index === 0
      ? Effect.succeed(first)
      : Effect.flatMap(slice(index), (next) => (next ? Effect.succeed(next) : new DocumentNotFound({ id }))),
  )
})
