import { Effect } from "effect"
import { SqlClient } from "effect/sql"

/** The host's client, so that its transactions are joined, but without any renaming of columns that it set up. */
export const officeSql = Effect.map(SqlClient.SqlClient, (sql) => sql.withoutTransforms())
