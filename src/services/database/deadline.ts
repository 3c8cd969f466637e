import * as PgClient from "@effect/sql-pg/PgClient"
import { Duration, Effect, Option } from "effect"
import { Statement } from "effect/sql"
import { activeTransactionConnection, type SqlClient } from "effect/sql/SqlClient"
import { SqlError, StatementTimeoutError } from "effect/sql/SqlError"
import { withShortcut } from "./pool/shortcut.ts"

/**
 * The same client, except that a statement fails once it has taken this long, and is cancelled on the server.
 * The time is kept here because the server's own `statement_timeout` says nothing on a connection that has gone silent.
 */
export const withDeadline = <Client extends SqlClient>(client: Client, deadline: Duration.Input): Client => {
  const tooLate = Effect.suspend(() => {
    const message = `The database did not finish a statement within ${Duration.toSeconds(deadline)} s`
    return Effect.fail(new SqlError({ reason: new StatementTimeoutError({ message, cause: new Error(message) }) }))
  })
  const connection = Effect.flatMap(
    Effect.serviceOption(client.transactionService),
    Option.match({ onNone: () => client.reserve, onSome: activeTransactionConnection }),
  )
  const statements = Statement.make(connection, PgClient.makeCompiler(), [], undefined, (execute) =>
    Effect.timeoutOrElse(Effect.scoped(Effect.flatMap(connection, execute)), {
      duration: deadline,
      orElse: () => tooLate,
    }),
  )
  return withShortcut(Object.assign(statements, client, { ...statements }), undefined)
}
