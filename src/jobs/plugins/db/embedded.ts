import type { PGliteInterface } from "@electric-sql/pglite"
import { Context, Effect, Exit, Latch, Scope, Semaphore } from "effect"
import { SqlClient, type SqlConnection } from "effect/sql"
import type { Db, Queryable } from "../shared/contract.ts"
import { outsidePlugin } from "../code/strays.ts"
import { type RunDatabase, runEnded } from "./run-database.ts"
import { applySettings, mayChangeSettings, readSettings, type SessionSettings } from "./session-settings.ts"
import { connectEmbedded } from "./wire.ts"

/** The whole engine waits while a transaction is open, so one that does nothing is not left for long. */
const idleSeconds = 30

/** What the plugin takes for a connection. */
interface Session {
  settings?: SessionSettings
  /** Set once its transaction was rolled back for it, so that later statements do not run on their own. */
  ended?: Error
}

/** The engine's one connection, lent to a session. */
interface Loan {
  readonly session: Session
  readonly connection: SqlConnection.Connection
  readonly scope: Scope.Closeable
  /** The settings to put back. */
  engineSettings?: SessionSettings
}

const controlsTransaction = (statement: string) =>
  /^(\s|--.*\n|\/\*[^]*?\*\/)*(begin|start|commit|end|rollback|abort)\b/i.test(statement)

const idleTooLong = () =>
  Object.assign(
    new Error(
      `The transaction was rolled back after ${idleSeconds} s without a query. The embedded database has one ` +
        "connection: do slow work before BEGIN or after COMMIT, and open one transaction at a time.",
    ),
    { code: "25P03" },
  )

const attempt = <A>(query: () => Promise<A>) => Effect.tryPromise({ try: query, catch: (error) => error })

/**
 * Shares the embedded database's one connection with a run.
 *
 * A statement borrows it and gives it back, unless it opened a transaction. Until that ends, the
 * run's other statements join it, each behind a savepoint, and a second transaction waits its turn.
 */
export const onEmbedded = Effect.fnUntraced(function* (pglite: PGliteInterface) {
  const sql = yield* SqlClient.SqlClient
  const runScope = yield* Effect.scope
  const runPromise = Effect.runPromiseWith(yield* Effect.context())
  const wire = yield* Effect.promise(() => connectEmbedded(pglite))
  const oneAtATime = Semaphore.withPermit(Semaphore.makeUnsafe(1))
  const noTransaction = Latch.makeUnsafe(true)
  let loan: Loan | undefined
  let uses = 0
  let madeTemporaryTables = false
  let closed = false

  const borrow = Effect.fnUntraced(function* (session: Session) {
    const scope = yield* Scope.make()
    const taken: Loan = { session, scope, connection: yield* Scope.provide(sql.reserve, scope) }
    loan = taken
    noTransaction.closeUnsafe()
    return taken
  })

  const giveBack = ({ session, scope, engineSettings }: Loan) =>
    attempt(async () => {
      if (wire.getTransactionStatus() !== "I") await wire.query("rollback")
      if (engineSettings === undefined) return
      session.settings = await readSettings(wire)
      await applySettings(wire, engineSettings)
    }).pipe(
      Effect.ensuring(
        Effect.suspend(() => {
          loan = undefined
          noTransaction.openUnsafe()
          return Scope.close(scope, Exit.void)
        }),
      ),
      Effect.ignore,
    )

  const takeBack = (isDue: (held: Loan) => boolean) =>
    oneAtATime(Effect.suspend(() => (loan !== undefined && isDue(loan) ? giveBack(loan) : Effect.void)))

  const watchForIdleness = Effect.fnUntraced(function* (watched: Loan) {
    for (let seen = -1; seen !== uses; yield* Effect.sleep(idleSeconds * 1000)) seen = uses
    watched.session.ended = idleTooLong()
    yield* Effect.forkIn(
      takeBack((held) => held === watched),
      runScope,
    )
  })

  // Savepoints need services that only `withTransaction` provides, and the plugin's BEGIN did not go through it.
  const transactionServices = yield* sql.withTransaction(Effect.context())
  const joining = <A, E>({ connection }: Loan, effect: Effect.Effect<A, E>) =>
    sql
      .withTransaction(effect)
      .pipe(Effect.provideContext(Context.add(transactionServices, sql.transactionService, [connection, 0])))

  const execute = Effect.fnUntraced(function* <A>(session: Session, text: string, send: () => Promise<A>) {
    const held = loan ?? (yield* borrow(session))
    const wasOpen = wire.getTransactionStatus() !== "I"
    const result = yield* Effect.exit(
      attempt(async () => {
        const own = session.settings
        if (held.engineSettings === undefined && (own !== undefined || mayChangeSettings(text))) {
          held.engineSettings = await readSettings(wire)
          if (own !== undefined) await applySettings(wire, own)
        }
        return send()
      }),
    )
    // pg reports an error before it has read the transaction's state. An empty query waits for that.
    if (Exit.isFailure(result)) yield* Effect.ignore(attempt(() => wire.query("")))
    if (wire.getTransactionStatus() === "I") yield* giveBack(held)
    else if (!wasOpen) yield* Effect.forkIn(watchForIdleness(held), held.scope)
    return yield* result
  })

  const mustWait = Symbol()
  const statement = <A>(session: Session, text: string, send: () => Promise<A>): Effect.Effect<A, unknown> =>
    oneAtATime(
      Effect.suspend((): Effect.Effect<A | typeof mustWait, unknown> => {
        if (closed || session.ended !== undefined) return Effect.fail(session.ended ?? runEnded())
        uses++
        madeTemporaryTables ||= /\btemp(orary)?\s+(table|view)\b/i.test(text)
        if (loan === undefined || loan.session === session) return execute(session, text, send)
        return controlsTransaction(text) ? Effect.succeed(mustWait) : joining(loan, attempt(send))
      }),
    ).pipe(
      Effect.flatMap((result) =>
        result === mustWait
          ? Effect.andThen(noTransaction.await, statement(session, text, send))
          : Effect.succeed(result),
      ),
    )

  const run = async <A, E>(effect: Effect.Effect<A, E>) => outsidePlugin(() => runPromise(effect))

  const queryOn = (session: Session): Queryable["query"] => {
    // A connection answers in the order it was asked, even while its BEGIN waits.
    const inOrder = session === pooled ? undefined : Semaphore.makeUnsafe(1)
    return async (query, params) => {
      // A named statement would outlive the run in the shared session.
      const config = typeof query === "string" ? { text: query } : { ...query, name: undefined }
      const answer = statement(session, config.text, () => wire.query(config, params))
      return run(inOrder?.withPermit(answer) ?? answer)
    }
  }

  yield* Effect.addFinalizer(() =>
    oneAtATime(
      Effect.gen(function* () {
        closed = true
        if (loan !== undefined) yield* giveBack(loan)
        if (madeTemporaryTables) yield* Effect.ignore(sql`discard temp`)
      }),
    ),
  )

  // node-postgres closes a connection that is released with an error, which ends its transaction.
  const discard = (session: Session) => {
    session.ended = new Error("This connection was released with an error, and is closed.")
    void run(takeBack((held) => held.session === session))
  }

  const pooled: Session = {}
  const db: Db = {
    query: queryOn(pooled),
    connect: async () => {
      const session: Session = {}
      return { query: queryOn(session), release: (error?: unknown) => (error ? discard(session) : undefined) }
    },
  }
  const call: RunDatabase["call"] = (effect) =>
    run(
      oneAtATime(
        Effect.suspend((): Effect.Effect<Effect.Success<typeof effect>, unknown> => {
          uses++
          return closed ? Effect.fail(runEnded()) : loan === undefined ? effect : joining(loan, effect)
        }),
      ),
    )
  return { db, call } satisfies RunDatabase
})
