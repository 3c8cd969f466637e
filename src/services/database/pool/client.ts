import * as PgClient from "@effect/sql-pg/PgClient"
import { Context, Effect, Option, Predicate, type Scope } from "effect"
import { SqlClient, Statement } from "effect/sql"
import type { Borrower, Connection } from "effect/sql/SqlConnection"
import { SqlError, UnknownError } from "effect/sql/SqlError"
import { isReadOnly } from "./failures.ts"
import type { Checkout } from "./checkout.ts"
import { discardIdle, type Monitor } from "./monitor.ts"

export type Client = PgClient.PgClient & SqlClient.SqlClient

/** Asked when a statement outside a transaction has got its connection. On `false` it is interrupted, and not sent. */
export const StillWanted = Context.Reference<(() => boolean) | undefined>("cronqueue/StillWanted", {
  defaultValue: () => undefined,
})

const reserveOn = (pool: PgClient.PgClient, monitor: Monitor): Effect.Effect<Checkout, SqlError, Scope.Scope> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.tap(monitor.checkOut(pool, restore), (checkout) => Effect.addFinalizer(() => checkout.release())),
  )

/** Lends a connection for one statement. A read-only session has changed nothing, so its statement is safe to repeat. */
const borrowerOn =
  (pool: PgClient.PgClient, monitor: Monitor): Borrower =>
  (execute) => {
    let generation = 0
    const once = Effect.uninterruptibleMask((restore) =>
      Effect.flatMap(monitor.checkOut(pool, restore), (checkout) =>
        Effect.withFiber((fiber) => {
          generation = checkout.generation
          const run = fiber.getRef(StillWanted)?.() === false ? Effect.interrupt : restore(execute(checkout))
          return Effect.onExit(run, () => checkout.release())
        }),
      ),
    )
    return Effect.catchIf(once, isReadOnly, (error) =>
      Effect.flatMap(monitor.renewed, () => (monitor.generation === generation ? Effect.fail(error) : once)),
    )
  }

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
  yield* monitor.adopt(pool)
  const { transformQueryNames, transformResultNames, transformJson } = config
  const client = yield* SqlClient.make({
    driver: pool.driver,
    acquirer: reserveOn(pool, monitor),
    borrower: borrowerOn(pool, monitor),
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
    return yield* pool.listen(channel)
  })

  const queryTextValues: Client["queryTextValues"] = Effect.fnUntraced(function* (text, params) {
    const open = yield* Effect.serviceOption(client.transactionService)
    const query = pool.queryTextValues(text, params)
    if (Option.isNone(open)) return yield* query
    const { raw } = (yield* SqlClient.activeTransactionConnection(open.value)) as Checkout
    return yield* Effect.provideService(query, pool.transactionService, [raw, open.value[1]])
  })

  const { json, notify, poolStats } = pool
  const rest = { [PgClient.TypeId]: PgClient.TypeId, config, json, notify, poolStats, listen, queryTextValues }
  return Object.assign(client, rest) as Client
})

/**
 * A client that joins the host's open transaction. Outside one, its statements run on `pool` under the monitor.
 * It has no name transforms.
 */
export const joining = (host: Client, pool: PgClient.PgClient, monitor: Monitor): Client => {
  const [reserve, borrow] = [reserveOn(pool, monitor), borrowerOn(pool, monitor)]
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
  return client
}
