import { Effect } from "effect"
import { SqlClient } from "effect/sql"

/** Every table of the engine, the packs and the app. A partitioned table stands for its partitions. */
export const allTables = SqlClient.SqlClient.use((sql) =>
  Effect.map(
    sql<{ name: string }>`
      select format('%s.%s', nspname, relname) as name from pg_class c join pg_namespace n on n.oid = relnamespace
      where relkind in ('r', 'p') and not relispartition and nspname !~ '^(pg_|information_schema)' order by 1`,
    (rows) => rows.map(({ name }) => name),
  ),
)

/** The rows of every table that have one of these texts, in a text or in bytes, as `table: row`. */
export const rowsWith = Effect.fnUntraced(function* (...texts: ReadonlyArray<string>) {
  const sql = yield* SqlClient.SqlClient
  const patterns = texts.flatMap((text) => [`%${text}%`, `%${Buffer.from(text).toString("hex")}%`])
  const found = yield* Effect.forEach(yield* allTables, (table) =>
    Effect.map(
      sql<{
        row: string
      }>`select t::text as row from ${sql.literal(table)} t where t::text ilike any(${patterns}::text[])`,
      (rows) => rows.map(({ row }) => `${table}: ${row}`),
    ),
  )
  return found.flat()
})

export const tablesOf = (rows: ReadonlyArray<string>) => [...new Set(rows.map((row) => row.split(":")[0]!))]
