import * as PgClient from "@effect/sql-pg/PgClient"
import { Effect, Option, Predicate, type Scope } from "effect"
import { SqlClient, Statement } from "effect/sql"
import type { Connection } from "effect/sql/SqlConnection"
import { SqlError, UnknownError } from "effect/sql/SqlError"
import type { Checkout } from "./checkout.ts"
import { Lender } from "./lender.ts"
import { discardIdle, type Monitor } from "./monitor.ts"
import { withShortcut } from "./shortcut.ts"

export type Client = PgClient.PgClient & SqlClient.SqlClient

const spanAttributesOf = ({ database, host, port, spanAttributes }: PgClient.PgClientConfig) =>
  Object.entries({
    "db.system.name": "postgresql",
    "db.namespace": database,
    "server.address": host,
    "server.port": port,
    ...spanAttributes,
  }).filter(([, value]) => value !== undefined)

/** PostgreSQL answers the COMMIT of a transaction that has failed with ROLLBACK, and not with an error. */
const commit = (connection: Connection) =>
  Effect.flatMap(connection.executeRaw("COMMIT", []), (result) => {
    if (!Predicate.hasProperty(result, "command") || result.command !== "ROLLBACK") return Effect.void
    const message = "COMMIT rolled back an aborted transaction"
    return new SqlError({ reason: new UnknownError({ message, cause: new Error(message), operation: "commit" }) })
  })

/** The driver's client again, with every statement and transaction under the monitor. */
export const monitored = Effect.fnUntraced(function* (pool: Client, config: PgClient.PgClientConfig, monitor: Monitor) {
  const lender = new Lender(pool, monitor, "on request")
  // A host's hook has to run for each statement, and may hold something until its connection is back.
  if (config.onAcquire === undefined) yield* lender.keepSpare
  yield* monitor.adopt(pool, lender.releaseSpare)
  const { transformQueryNames, transformResultNames, transformJson } = config
  const client = yield* SqlClient.make({
    driver: pool.driver,
    acquirer: lender.reserve,
    borrower: lender.borrow,
    compiler: PgClient.makeCompiler(transformQueryNames, transformJson),
    transformRows: transformResultNames && Statement.defaultTransforms(transformResultNames, transformJson).array,
    spanAttributes: spanAttributesOf(config),
    commit,
    isTransaction: (connection) => !(connection as Checkout).lost,
    releaseSavepoint: (name) => `RELEASE SAVEPOINT ${name}`,
  })

  const listen: Client["listen"] = Effect.fnUntraced(function* (channel) {
    const { generation } = monitor
    // A listener keeps its connection through a renewal, so that one has to be closed when it comes back.
    yield* Effect.addFinalizer(() => (monitor.generation === generation ? Effect.void : discardIdle(pool)))
    return yield* lender.besides(pool.listen(channel))
  })

  const queryTextValues: Client["queryTextValues"] = Effect.fnUntraced(function* (text, params) {
    const open = yield* Effect.serviceOption(client.transactionService)
    const query = (checkout: Checkout) => checkout.queryTextValues(text, params)
    if (Option.isNone(open)) return yield* lender.borrow(query)
    return yield* query((yield* SqlClient.activeTransactionConnection(open.value)) as Checkout)
  })

  const notify: Client["notify"] = (channel, payload) => lender.besides(pool.notify(channel, payload))
  const { json } = pool
  const poolStats = Effect.andThen(lender.releaseSpare, pool.poolStats)
  const rest = { [PgClient.TypeId]: PgClient.TypeId, config, json, notify, poolStats, listen, queryTextValues }
  return withShortcut(Object.assign(client, rest) as Client, lender.borrow)
})

/**
 * A client that joins the host's open transaction. Outside one, its statements run on `pool` under the monitor.
 * It has no name transforms.
 */
export const joining = (host: Client, pool: PgClient.PgClient, monitor: Monitor): Client => {
  const { reserve, borrow } = new Lender(pool, monitor, "all")
  const transaction = Effect.serviceOption(host.transactionService)
  const connection = Effect.flatMap(transaction, (open): Effect.Effect<Connection, SqlError, Scope.Scope> =>
    Option.isSome(open) ? SqlClient.activeTransactionConnection(open.value) : reserve,
  )
  const noteFailure = (error: SqlError) => Effect.sync(() => monitor.failed(error))
  const statements = Statement.make(
    connection,
    PgClient.makeCompiler(),
    spanAttributesOf(host.config),
    undefined,
    (execute) =>
      Effect.flatMap(transaction, (open) =>
        Option.isNone(open)
          ? borrow(execute)
          : Effect.flatMap(SqlClient.activeTransactionConnection(open.value), execute).pipe(
              Effect.tapError((error) => (error instanceof SqlError ? noteFailure(error) : Effect.void)),
            ),
      ),
  )
  const client: Client = Object.assign(statements, host, { ...statements, withoutTransforms: () => client })
  return withShortcut(client, borrow)
}
