import type { PgClient } from "@effect/sql-pg/PgClient"
import { Context, Effect, Exit, type Scope } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Checkout, Prepares } from "./checkout.ts"
import { isReadOnly } from "./failures.ts"
import type { Monitor, Restore } from "./monitor.ts"

/** Asked when a statement outside a transaction has got its connection. On `false` it is interrupted, and not sent. */
export const StillWanted = Context.Reference<(() => boolean) | undefined>("cronqueue/StillWanted", {
  defaultValue: () => undefined,
})

/**
 * Lends a pool's connections, under the monitor.
 *
 * A trip through the pool takes longer than all else that Node does for a single claim or enqueue. So where every use
 * of the pool passes through here, the last statement's connection is kept as a spare for the next.
 */
export class Lender {
  readonly #pool: PgClient
  readonly #monitor: Monitor
  readonly #prepares: Prepares
  #keepsSpare = false
  #spare: Checkout | undefined
  /** How many are asking the pool for a connection. While any are, none is kept from them. */
  #asking = 0

  constructor(pool: PgClient, monitor: Monitor, prepares: Prepares) {
    this.#prepares = prepares
    this.#pool = pool
    this.#monitor = monitor
  }

  /** Keeps a spare until the Scope closes. Whatever else uses the pool must then go through `besides`. */
  readonly keepSpare: Effect.Effect<void, never, Scope.Scope> = Effect.acquireRelease(
    Effect.sync(() => void (this.#keepsSpare = true)),
    () =>
      Effect.suspend(() => {
        this.#keepsSpare = false
        return this.releaseSpare
      }),
  )

  readonly releaseSpare: Effect.Effect<void> = Effect.uninterruptible(
    Effect.suspend(() => this.#takeSpare()?.release() ?? Effect.void),
  )

  /** Runs something that takes a connection from the pool by itself. */
  besides<A, E, R>(use: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.acquireUseRelease(
      Effect.sync(() => this.#asking++),
      () => Effect.andThen(this.releaseSpare, use),
      () => Effect.sync(() => this.#asking--),
    )
  }

  /** Lends a connection until the Scope closes. */
  readonly reserve: Effect.Effect<Checkout, SqlError, Scope.Scope> = Effect.uninterruptibleMask((restore) =>
    Effect.tap(this.#checkOut(restore), (checkout) => Effect.addFinalizer(() => checkout.release())),
  )

  /** Lends a connection for one statement, and repeats the statement where it is sure to have changed nothing. */
  readonly borrow = <A, E, R>(
    execute: (checkout: Checkout) => Effect.Effect<A, E, R>,
  ): Effect.Effect<A, E | SqlError, R> =>
    Effect.uninterruptibleMask((restore) => {
      let mayHaveSent = false
      let endedUnsent = false

      const runOn = (checkout: Checkout) =>
        Effect.withFiber((fiber) => {
          const run = fiber.getRef(StillWanted)?.() === false ? Effect.interrupt : restore(execute(checkout))
          return Effect.onExit(run, (exit) => {
            endedUnsent = !mayHaveSent
            return this.#takeBack(checkout, exit)
          })
        })
      // A read-only session has changed nothing, and the renewal that it sets off may bring one that can write.
      const runOrRenew = (checkout: Checkout) =>
        Effect.catchIf(runOn(checkout), isReadOnly, (error) =>
          Effect.flatMap(restore(this.#monitor.renewed), () =>
            this.#monitor.generation === checkout.generation
              ? Effect.fail(error)
              : Effect.flatMap(this.#checkOut(restore), runOn),
          ),
        )
      const runFromPool = () => Effect.flatMap(this.#checkOut(restore), runOrRenew)

      if (this.#spare?.generation !== this.#monitor.generation) return runFromPool()
      // The pool passes over a connection that has closed while it was idle, but a spare may be one. The driver then
      // sends nothing and fails before any microtask has run, which is sooner than an answer could come.
      void Promise.resolve().then(() => (mayHaveSent = true))
      return Effect.catchIf(runOrRenew(this.#takeSpare()!), () => endedUnsent, runFromPool)
    })

  #checkOut(restore: Restore): Effect.Effect<Checkout, SqlError> {
    const checkOut = this.#monitor.checkOut(this.#pool, this.#prepares, restore)
    return this.#keepsSpare ? this.besides(checkOut) : checkOut
  }

  #takeSpare(): Checkout | undefined {
    const spare = this.#spare
    this.#spare = undefined
    return spare
  }

  #takeBack(checkout: Checkout, exit: Exit.Exit<unknown, unknown>): Effect.Effect<void> {
    const wantsSpare = this.#keepsSpare && this.#spare === undefined && this.#asking === 0
    if (!wantsSpare || !Exit.isSuccess(exit) || !checkout.isReusable) return checkout.release()
    this.#spare = checkout
    return Effect.void
  }
}
