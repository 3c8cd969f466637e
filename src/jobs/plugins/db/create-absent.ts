import { Effect } from "effect"
import { SqlClient } from "effect/sql"

export const timestamps = "created_at timestamptz default now(), updated_at timestamptz default now()"

/** The names of a schema's tables and views, or undefined where there is no such schema. */
export const tablesIn = Effect.fnUntraced(function* (schema: string) {
  const sql = yield* SqlClient.SqlClient
  const rows = yield* sql<{ name: string | null }>`
    select relname as name from pg_namespace n left join pg_class c on c.relnamespace = n.oid where nspname = ${schema}`
  return rows.length === 0 ? undefined : rows.map(({ name }) => name)
})

/** Looks before it creates: `if not exists` needs the right to create even where there is nothing to do. */
export const createAbsent = Effect.fnUntraced(function* (schema: string, tables: Readonly<Record<string, string>>) {
  const sql = yield* SqlClient.SqlClient
  const present = yield* tablesIn(schema)
  if (present === undefined) yield* sql.unsafe(`create schema ${schema}`)
  for (const [table, columns] of Object.entries(tables)) {
    if (!present?.includes(table)) yield* sql.unsafe(`create table ${schema}.${table} (${columns})`)
  }
  return { isNew: present === undefined }
})
