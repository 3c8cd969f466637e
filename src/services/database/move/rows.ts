import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"

// Values travel in PostgreSQL's own text form, which is exact for every type and which neither driver touches.

const biteBytes = 4 * 1024 * 1024

/** Leaves out PostgreSQL's own schemas, given `pg_namespace` as `n`. */
export const usersSchema = "n.nspname !~ '^pg_' and n.nspname <> 'information_schema'"

/** Settings under which the text of a value means the same on both sides. */
export const plainText = `select set_config('datestyle', 'ISO', true), set_config('intervalstyle', 'postgres', true),
  set_config('extra_float_digits', '3', true), set_config('lc_monetary', 'C', true), set_config('search_path', '', true)`

interface Table {
  readonly schema: string
  /** Quoted, as are the columns' names. */
  readonly name: string
  readonly columns: ReadonlyArray<{ readonly name: string; readonly type: string }>
}

const tablesOf = (from: SqlClient) =>
  from.unsafe<Table>(`
    select n.nspname as schema, format('%I.%I', n.nspname, c.relname) as name,
      (select coalesce(json_agg(json_build_object('name', quote_ident(attname), 'type', format_type(atttypid, atttypmod))), '[]')
       from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = '') as columns
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind = 'r' and ${usersSchema} order by 1, 2`)

/** Copies a table in bites of about one size, however large its rows are. */
const copyTable = Effect.fnUntraced(function* (from: SqlClient, to: SqlClient, { name, columns }: Table) {
  const bites = yield* from.unsafe<{ first: string; last: string; rows: number }>(`
    select min(place)::text as first, max(place)::text as last, count(*)::int as rows
    from (select ctid as place, sum(octet_length(row(t.*)::text)) over (order by ctid) as bytes from only ${name} t) sized
    group by bytes / ${biteBytes} order by min(place)`)
  const each = (text: (column: Table["columns"][number], index: number) => string) => columns.map(text).join(", ")
  const read = `select json_agg(array[${each((column) => `${column.name}::text`)}]::text[])::text as bite
    from only ${name} where ctid between $1::text::tid and $2::text::tid`
  const write = `insert into ${name} ${columns.length > 0 ? `(${each((column) => column.name)})` : ""}
    overriding system value
    select ${each(({ type }, index) => `(value ->> ${index})::${type}`)} from jsonb_array_elements($1::text::jsonb)`
  for (const { first, last } of bites) {
    for (const { bite } of yield* from.unsafe<{ bite: string }>(read, [first, last])) yield* to.unsafe(write, [bite])
  }
  return bites.reduce((sum, { rows }) => sum + rows, 0)
})

const copySequences = Effect.fnUntraced(function* (from: SqlClient, to: SqlClient) {
  const sequences = yield* from.unsafe<{ name: string }>(`
    select format('%I.%I', n.nspname, c.relname) as name from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind = 'S' and ${usersSchema}`)
  for (const { name } of sequences) {
    const states = from.unsafe<{ value: string; used: boolean }>(
      `select last_value::text as value, is_called as used from ${name}`,
    )
    for (const { value, used } of yield* states) {
      yield* to`select setval(${name}::text::regclass, ${value}::text::bigint, ${used})::text`
    }
  }
})

const copyLargeObjects = Effect.fnUntraced(function* (from: SqlClient, to: SqlClient) {
  for (const { id } of yield* from<{ id: string }>`select oid::text as id from pg_largeobject_metadata`) {
    for (const { content } of yield* from<{ content: Uint8Array }>`select lo_get(${id}::text::oid) as content`) {
      yield* to`select lo_from_bytea(${id}::text::oid, ${content})::text`
    }
  }
})

/** Copies every row, sequence and large object into tables that are already made. Gives each table's count. */
export const copyRows = Effect.fnUntraced(function* (from: SqlClient, to: SqlClient) {
  const copied = yield* Effect.forEach(yield* tablesOf(from), (table) =>
    Effect.map(copyTable(from, to, table), (rows) => ({ schema: table.schema, rows })),
  )
  yield* copySequences(from, to)
  yield* copyLargeObjects(from, to)
  return copied
})
