import type { PgClient } from "@effect/sql-pg/PgClient"
import { Effect, Exit, Fiber, Result, Scope } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Endpoint } from "../address/endpoints.ts"
import { isReadOnly, isUnreachable, sqlStateOf } from "./failures.ts"
import { Checkout, type Observer, type Prepares, spoil } from "./checkout.ts"
import { locate, look, type Sighting } from "./locate.ts"

// The monitor counts real seconds with a timer of its own, so a statement costs it no timer and no reading of a clock.
const secondsUntilSuspect = 3
const secondsBetweenMisses = 2
const secondsWhileRunning = 5
const secondsBetweenLooks = 10
const secondsDiskCountsAsFull = 10
/** A pool can close a connection that is idle or old only once it has it back. */
const secondsSparesAreKept = 30

export type Restore = <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>

interface Wait {
  readonly checkout: Checkout
  lookAt: number
  /** The last look did not find the statement. One miss proves nothing, as its answer may have been on the way. */
  missed: boolean
}

export const discardIdle = Effect.fnUntraced(
  function* (pool: PgClient) {
    const { idle } = yield* pool.poolStats
    yield* Effect.replicateEffect(Effect.scoped(Effect.flatMap(pool.reserve, spoil)), idle, { discard: true })
  },
  Effect.timeout("1 second"),
  (discarding) => Effect.ignore(discarding),
)

/**
 * Keeps all of a process's pools to one database healthy.
 *
 * A statement that is slow and one whose connection has gone silent look the same from here, so the monitor asks the
 * server, on a new connection, whether it is running that statement. The same look shows whether the address now leads
 * to another server. When one connection turns out to be silent, read-only or on the wrong server, the others most
 * likely are too, so all are renewed: the idle ones at once, and the rest as they come back.
 */
export class Monitor implements Observer {
  generation = 0
  /** Where new connections go. */
  endpoint: Endpoint
  /** The identity of the server that the connections are on. */
  server: string | undefined
  /** Whether new connections may prepare statements, which not every pooler can pass on. */
  mayPrepare = true
  readonly #endpoints: ReadonlyArray<Endpoint>
  /** Each with the way to give it back the connection that is kept as its spare. */
  readonly #pools = new Map<PgClient, Effect.Effect<void>>()
  /** A `Map` that changes this often would keep old statements and their answers in memory until a full collection. */
  #waits: Array<Wait> = []
  #second = 0
  #lookedAt = 0
  #usedSinceLook = false
  #looking: Fiber.Fiber<void> | undefined
  #readOnlyAt = -1
  #renewing: Fiber.Fiber<void> | undefined
  #diskFull: { readonly error: SqlError; readonly at: number } | undefined

  private constructor(endpoints: ReadonlyArray<Endpoint>) {
    this.#endpoints = endpoints
    this.endpoint = endpoints[0]!
  }

  static make(endpoints: ReadonlyArray<Endpoint>): Effect.Effect<Monitor, never, Scope.Scope> {
    return Effect.suspend(() => {
      const monitor = new Monitor(endpoints)
      const timer = setInterval(() => monitor.#everySecond(), 1000).unref()
      const stop = Effect.sync(() => {
        clearInterval(timer)
        monitor.#looking?.interruptUnsafe()
      })
      return Effect.as(
        Effect.addFinalizer(() => stop),
        monitor,
      )
    })
  }

  /** Includes a pool in renewals until the Scope closes. */
  adopt(pool: PgClient, releaseSpare = Effect.void): Effect.Effect<void, never, Scope.Scope> {
    return Effect.suspend(() => {
      this.#pools.set(pool, releaseSpare)
      return Effect.addFinalizer(() => Effect.sync(() => this.#pools.delete(pool)))
    })
  }

  /**
   * Takes a connection, which the caller has to release. Where the address has another endpoint, it tries that too.
   * Call it under `uninterruptibleMask`, so that an interruption can end the wait but never lose the connection.
   */
  checkOut(pool: PgClient, prepares: Prepares, restore: Restore): Effect.Effect<Checkout, SqlError> {
    const once = () => {
      const scope = Scope.makeUnsafe()
      return restore(Scope.provide(pool.reserve, scope)).pipe(
        Effect.onError(() => Scope.close(scope, Exit.void)),
        Effect.map((raw) => new Checkout(raw, scope, this, prepares)),
      )
    }
    if (this.#endpoints.length === 1) return once()
    const tried = this.endpoint
    return Effect.catch(once(), (error) =>
      Effect.flatMap(restore(Fiber.await(this.#look())), () => (this.endpoint === tried ? Effect.fail(error) : once())),
    )
  }

  sent(checkout: Checkout): void {
    this.#usedSinceLook = true
    if (!this.#waits.some((wait) => wait.checkout === checkout)) this.#waitFrom(checkout)
  }

  answered(checkout: Checkout, error: SqlError | undefined): void {
    this.#waits = this.#waits.filter((wait) => wait.checkout !== checkout)
    if (checkout.waitingFor.length > 0) this.#waitFrom(checkout)
    if (error !== undefined) this.failed(error)
  }

  /** Learns what it can from a statement's error. */
  failed(error: SqlError): void {
    if (sqlStateOf(error) === "53100") this.#diskFull = { error, at: this.#second }
    // At most once a second, or a read-only spell would cost a new connection for every statement.
    if (!isReadOnly(error) || this.#readOnlyAt === this.#second) return
    this.#readOnlyAt = this.#second
    const relocate = this.#endpoints.some((endpoint) => this.#isElsewhere(endpoint))
    this.#renewing = Effect.runFork(Effect.andThen(relocate ? Fiber.await(this.#look()) : Effect.void, this.renew))
  }

  /** Ends when the renewal that a read-only connection has set off does. */
  readonly renewed: Effect.Effect<unknown> = Effect.suspend(() =>
    this.#renewing === undefined ? Effect.void : Fiber.await(this.#renewing),
  )

  /** The error of a statement that has just found the disk full. */
  get diskFull(): SqlError | undefined {
    return this.#diskFull && this.#second - this.#diskFull.at <= secondsDiskCountsAsFull
      ? this.#diskFull.error
      : undefined
  }

  /** Replaces every connection. The second step up covers those that were taken while the idle ones were closed. */
  readonly renew: Effect.Effect<void> = Effect.suspend(() => {
    this.generation++
    const discarding = [...this.#pools].map(([pool, releaseSpare]) => Effect.andThen(releaseSpare, discardIdle(pool)))
    return Effect.map(Effect.all(discarding), () => {
      this.generation++
    })
  })

  #isElsewhere({ host, port }: Endpoint): boolean {
    return host !== this.endpoint.host || port !== this.endpoint.port
  }

  #waitFrom(checkout: Checkout): void {
    this.#waits.push({ checkout, lookAt: this.#second + secondsUntilSuspect, missed: false })
  }

  #suspects() {
    return this.#waits.filter((wait) => wait.lookAt <= this.#second)
  }

  #everySecond(): void {
    this.#second++
    if (this.#second % secondsSparesAreKept === 0) Effect.runFork(Effect.all([...this.#pools.values()]))
    const isDue = this.#usedSinceLook && this.#second - this.#lookedAt >= secondsBetweenLooks
    if (isDue || this.#suspects().length > 0) this.#look()
  }

  /** Starts a look, unless one is under way. It runs on the real clock, whichever its caller has. */
  #look(): Fiber.Fiber<void> {
    if (this.#looking !== undefined && this.#looking.pollUnsafe() === undefined) return this.#looking
    this.#lookedAt = this.#second
    this.#usedSinceLook = false
    const suspects = this.#suspects()
    const inOrder = [this.endpoint, ...this.#endpoints.filter((other) => other !== this.endpoint)]
    const looking = Effect.flatMap(Effect.result(locate(inOrder, look)), (found) => {
      // A server that refuses us, as when it has too many connections, is still there and may be running them.
      const unanswered = (errors: ReadonlyArray<SqlError>) =>
        this.#judge(suspects, errors.every(isUnreachable) ? [] : undefined, false)
      if (Result.isFailure(found)) return unanswered(found.failure)
      const { endpoint, answer, errors } = found.success
      // A standby is no refuge from a primary that is away for a moment.
      if (answer.readOnly && this.#isElsewhere(endpoint)) return unanswered(errors)
      const moved = endpoint !== this.endpoint || (answer.server ?? this.server) !== this.server
      this.endpoint = endpoint
      this.server = answer.server ?? this.server
      return this.#judge(suspects, answer.running, moved)
    })
    return (this.#looking = Effect.runFork(Effect.withTracerEnabled(looking, false)))
  }

  #judge(suspects: ReadonlyArray<Wait>, running: Sighting["running"], moved: boolean): Effect.Effect<void> {
    const silent: Array<Checkout> = []
    for (const wait of suspects) {
      if (!this.#waits.includes(wait)) continue
      const { checkout } = wait
      const missed = running?.some((begun) => checkout.waitingFor.some((text) => text.startsWith(begun))) === false
      if (missed && (wait.missed || moved)) silent.push(checkout)
      wait.missed = missed
      wait.lookAt = this.#second + (missed ? secondsBetweenMisses : secondsWhileRunning)
    }
    if (silent.length === 0 && !moved) return Effect.void
    // Renewal comes first, so that a caller who tries again at once does not get the next silent connection.
    return Effect.andThen(this.renew, () => Effect.forEach(silent, (checkout) => checkout.drop(), { discard: true }))
  }
}
