import type { PgConnection } from "@effect/sql-pg/PgConnection"
import { Effect, Exit, Scope } from "effect"
import type { Connection } from "effect/sql/SqlConnection"
import { ConnectionError, SqlError } from "effect/sql/SqlError"

/** What a checkout tells the monitor of its server. */
export interface Observer {
  /** Goes up whenever all connections are to be replaced. */
  readonly generation: number
  sent(checkout: Checkout): void
  answered(checkout: Checkout, error: SqlError | undefined): void
}

/**
 * Makes the pool close a reserved connection when it comes back. The driver has no call for that, but it never reuses
 * one that returns with a statement or a transaction open. A pooler reacts alike and closes its own connection to the
 * server, which is the one that may be read-only.
 */
export const spoil = (connection: Connection): Effect.Effect<unknown> =>
  Effect.forkDetach(Effect.ignore(connection.executeUnprepared("begin", [], undefined)), { startImmediately: true })

const wentSilent = () => {
  const message = "The connection to the database went silent, so it was closed"
  return new SqlError({ reason: new ConnectionError({ message, cause: new Error(message), operation: "query" }) })
}

/**
 * Which statements are prepared, where the pool allows it. A prepared statement may get one plan for all values, which
 * suits few of ours. So only the host's pools prepare all, as their owner has asked.
 */
export type Prepares = "all" | "on request"

/** A pooled connection while someone has it. It lets the monitor see what it waits for, and cut that wait short. */
export class Checkout implements Connection {
  readonly raw: Connection
  readonly generation: number
  /** The statements that have been sent and not answered. */
  readonly waitingFor: Array<string> = []
  /** The connection is known to be closed. */
  lost = false
  /** A select cannot leave a transaction open. After any other statement, the pool has to check that. */
  #hasOnlySelected = true
  readonly #preparesAll: boolean
  readonly #scope: Scope.Closeable
  readonly #observer: Observer

  constructor(raw: Connection, scope: Scope.Closeable, observer: Observer, prepares: Prepares) {
    this.raw = raw
    this.#preparesAll = prepares === "all"
    this.generation = observer.generation
    this.#scope = scope
    this.#observer = observer
  }

  /**
   * The driver's own connection, for what `raw` does not offer. The driver does not declare this field, so it is read
   * only in cronqueue's own pools, whose version of the driver is fixed.
   */
  get driver(): PgConnection {
    return (this.raw as Connection & { readonly connection: PgConnection }).connection
  }

  /** Whether someone else can have it without its going back to the pool first. */
  get isReusable(): boolean {
    return this.#hasOnlySelected && !this.lost && this.generation === this.#observer.generation
  }

  /** Gives the connection back, to be closed if it belongs to an earlier generation. */
  release(): Effect.Effect<void> {
    const giveBack = Scope.close(this.#scope, Exit.void)
    const outdated = !this.lost && this.generation !== this.#observer.generation
    return outdated ? Effect.andThen(spoil(this.raw), giveBack) : giveBack
  }

  /** Closes the connection under its open statement, which fails at once. That also ends a wait for COMMIT. */
  drop(): Effect.Effect<void> {
    this.lost = true
    return this.release()
  }

  #watch<A>(text: string, run: Effect.Effect<A, SqlError>): Effect.Effect<A, SqlError> {
    return Effect.suspend(() => {
      if (this.lost) return Effect.fail(wentSilent())
      this.#hasOnlySelected &&= /^\s*select\s/.test(text)
      this.waitingFor.push(text)
      this.#observer.sent(this)
      let failure: SqlError | undefined
      const explained = Effect.mapError(run, (error) => (failure = this.lost ? wentSilent() : error))
      return Effect.onExit(explained, () => {
        this.waitingFor.splice(this.waitingFor.indexOf(text), 1)
        this.#observer.answered(this, failure)
        return Effect.void
      })
    })
  }

  execute(...args: Parameters<Connection["execute"]>) {
    return this.#watch(args[0], this.#preparesAll ? this.raw.execute(...args) : this.raw.executeUnprepared(...args))
  }

  executeRaw(text: string, params: ReadonlyArray<unknown>) {
    return this.#watch(
      text,
      this.#preparesAll ? this.raw.executeRaw(text, params) : this.driver.query(text, params, false),
    )
  }

  queryTextValues(text: string, params: ReadonlyArray<unknown> | undefined) {
    return this.#watch(text, this.driver.queryTextValues(text, params, false))
  }

  executeValues(text: string, params: ReadonlyArray<unknown>) {
    return this.#preparesAll ? this.executeValuesPrepared(text, params) : this.executeValuesUnprepared(text, params)
  }

  executeValuesPrepared(text: string, params: ReadonlyArray<unknown>) {
    return this.#watch(text, this.raw.executeValues(text, params))
  }

  executeValuesUnprepared(text: string, params: ReadonlyArray<unknown>) {
    return this.#watch(text, this.raw.executeValuesUnprepared(text, params))
  }

  executeUnprepared(...args: Parameters<Connection["executeUnprepared"]>) {
    const run = this.#watch(args[0], this.raw.executeUnprepared(...args))
    if (args[0] !== "ROLLBACK" && !args[0].startsWith("ROLLBACK TO SAVEPOINT effect_sql")) return run
    // A rollback fails only on a connection that has closed, and the server has then rolled back by itself.
    return Effect.orElseSucceed(run, () => {
      this.lost = true
      return []
    })
  }

  // A stream waits for its reader, and a batch has no one statement to look for, so neither is watched.

  executeStream(...args: Parameters<Connection["executeStream"]>) {
    return this.raw.executeStream(...args)
  }

  executeBatch(...args: Parameters<NonNullable<Connection["executeBatch"]>>) {
    this.#hasOnlySelected = false
    return this.raw.executeBatch!(...args)
  }
}
