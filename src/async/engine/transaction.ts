import * as PgClient from "@effect/sql-pg/PgClient"
import { Context, Effect, Semaphore, Stream } from "effect"
import * as Reactivity from "effect/reactivity/Reactivity"
import * as SqlClient from "effect/sql/SqlClient"
import type { Connection } from "effect/sql/SqlConnection"
import { SqlError, UnknownError } from "effect/sql/SqlError"
import { messageOf } from "../../domain/failure.ts"
import type { Bus } from "../../services/bus.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import type { Transaction } from "../face/transaction.ts"
import { type Send, senderOf } from "./clients.ts"

/** Stands for BEGIN, COMMIT and ROLLBACK, which are the user's to send. Savepoints are sent as usual. */
const leftToTheUser = "-- left to the user"

const connectionOver = (send: Send): Connection => {
  const rows = (text: string, values: ReadonlyArray<unknown>) =>
    text === leftToTheUser
      ? Effect.succeed([])
      : Effect.tryPromise({
          try: () => send(text, [...values]),
          catch: (cause) => new SqlError({ reason: new UnknownError({ cause, message: messageOf(cause) }) }),
        })
  const values: Connection["executeValues"] = (text, parameters) =>
    Effect.map(rows(text, parameters), (all) => Array.from(all, (row) => Object.values(row)))
  return {
    execute: rows,
    executeRaw: rows,
    executeUnprepared: rows,
    executeValues: values,
    executeValuesUnprepared: values,
    executeStream: (text, parameters) => Stream.fromIterableEffect(rows(text, parameters)),
  }
}

const UsersConnection = Context.Reference<Connection | undefined>("cronqueue/UsersConnection", {
  defaultValue: () => undefined,
})

const sql = Effect.runSync(
  SqlClient.make({
    driver: "cronqueue/async",
    acquirer: Effect.map(UsersConnection, (connection) => connection!),
    compiler: PgClient.makeCompiler(),
    spanAttributes: [],
    beginTransaction: leftToTheUser,
    commit: leftToTheUser,
    rollback: leftToTheUser,
    releaseSavepoint: (name) => `release savepoint ${name}`,
  }).pipe(Effect.provide(Reactivity.layer)),
)

/**
 * We never learn when the user commits, so this instance cannot wake itself then. Under another origin it hears the
 * transaction's NOTIFY as the other instances do, which PostgreSQL delivers at the commit.
 */
const asStranger = (bus: Bus): Bus => ({ ...bus, origin: "sql", publish: () => Effect.void, publishUnsafe: () => {} })

/** Calls that share a transaction take turns, or one's savepoint could undo another's writes. */
const turns = new WeakMap<Transaction, Semaphore.Semaphore>()

/**
 * Runs one of the engine's operations in the user's transaction, if there is one. Clients differ in how they read
 * dates and JSON, so the operation must rely only on text and numbers in its answers.
 */
export const within = <A, E>(
  tx: Transaction | undefined,
  operation: Effect.Effect<A, E, Cronqueue>,
): Effect.Effect<A, E | SqlError, Cronqueue> => {
  if (tx === undefined) return operation
  const connection = connectionOver(senderOf(tx))
  if (!turns.has(tx)) turns.set(tx, Semaphore.makeUnsafe(1))
  return sql.withTransaction(operation).pipe(
    Effect.updateService(Cronqueue, (engine) => ({ ...engine, sql, bus: asStranger(engine.bus) })),
    Effect.provideService(UsersConnection, connection),
    Semaphore.withPermit(turns.get(tx)!),
  )
}
