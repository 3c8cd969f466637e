import type { SqlClient, Statement } from "effect/sql"

/** The SQL condition that `text` has every word of `search`, whatever the letter case, accents and spaces of JSON. */
export const hasWords = (sql: SqlClient.SqlClient, text: Statement.Fragment, search: string) =>
  sql`cronqueue.searchable(${text}) like all ((select cronqueue.search_patterns(${search}::text))::text[])`
