import type { PgliteClient } from "@effect/sql-pglite/PgliteClient"
import type { PGliteInterface } from "@electric-sql/pglite"
import type { SqlClient } from "effect/sql/SqlClient"

const isPglite = (sql: SqlClient): sql is SqlClient & PgliteClient => sql.driver === "pglite"

/** The embedded database behind a client, found without loading any of its code. */
export const pgliteOf = (sql: SqlClient): PGliteInterface | undefined => (isPglite(sql) ? sql.pglite : undefined)
