import type { SqlClient, Statement } from "effect/sql"

// `lower` folds only ASCII in a database with the C locale, such as the embedded one.
const folded = (sql: SqlClient.SqlClient, text: Statement.Fragment | string) =>
  sql`lower(translate(${text}::text, 'ÁÉÍÓÖŐÚÜŰ', 'áéíóöőúüű'))`

/** The SQL condition that `text` contains `part`, in either letter case. `part` has no wildcards. */
export const contains = (sql: SqlClient.SqlClient, text: Statement.Fragment, part: Statement.Fragment | string) =>
  sql`strpos(${folded(sql, text)}, ${folded(sql, part)}) > 0`
