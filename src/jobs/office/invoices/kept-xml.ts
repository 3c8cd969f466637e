import { Effect, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { groupsUpTo } from "../shared/groups.ts"
import { idList } from "./invoices.ts"

/** Most invoices have a few kilobytes, but one may have 15 MB. */
const bytesAtOnce = 2 ** 20

/** Those of the invoices that have an XML, each with its XML, holding few in memory at a time. */
export const withKeptXml = <A extends { readonly id: number }>(invoices: ReadonlyArray<A>) =>
  Stream.unwrap(
    Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      const among = (some: ReadonlyArray<A>) => sql`
        office.invoice_xml where invoice_id = any(${idList(some.map(({ id }) => id))}::text::bigint[])`
      const sizes = yield* sql<{ id: number; bytes: number }>`
        select invoice_id::float8 as id, octet_length(xml) as bytes from ${among(invoices)}`
      const sizeOf = new Map(sizes.map(({ id, bytes }) => [id, bytes]))
      const groups = groupsUpTo(invoices, bytesAtOnce, ({ id }) => sizeOf.get(id) ?? 0)
      return Stream.flatMap(Stream.fromIterable(groups), (group) =>
        sql<{ id: number; xml: Uint8Array }>`select invoice_id::float8 as id, xml from ${among(group)}`.pipe(
          Effect.map((rows) => {
            const xmlOf = new Map(rows.map(({ id, xml }) => [id, xml]))
            return group.flatMap((invoice) => {
              const xml = xmlOf.get(invoice.id)
              return xml === undefined ? [] : [{ invoice, xml }]
            })
          }),
          Stream.fromIterableEffect,
        ),
      )
    }),
  )
