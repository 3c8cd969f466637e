// A worker has connections of its own, which handlers cannot exhaust. Each connection has to compile and plan an SQL
// function for itself, which costs ten times as much as a small claim. So claims keep to one, and outcomes to another.
import { Effect, Fiber } from "effect"
import * as Reactivity from "effect/reactivity/Reactivity"
import type { SqlClient } from "effect/sql/SqlClient"
import type { EngineParts } from "../../services/cronqueue.ts"
import { withDeadline } from "../../services/database/deadline.ts"
import { isPostgres, poolBeside } from "../../services/database/postgres.ts"
import { Simulation } from "../../services/settings.ts"

/** The engine, on each of a worker's pools. */
export interface OwnConnections {
  readonly engine: EngineParts
  readonly forClaims: EngineParts
  readonly forOutcomes: EngineParts
  /** Waits until the claims' connection is open, or has failed to open. */
  readonly claimsConnected: Effect.Effect<void>
}

export interface ClaimPool {
  readonly sql: SqlClient | undefined
  readonly connected: Effect.Effect<void>
}

/** Two for each actor, as one may be left hanging in a transaction. They open only as they are needed. */
const perActor = 2
const otherActors = 6
/** No statement of theirs takes nearly this long, unless it is stuck. Claims and outcomes are timed by their own actors. */
const deadlineOfOthers = "30 seconds"

/** Gives none on the embedded database, which has only one connection, or under the test kit, which stays on the host's. */
const openPool = Effect.fnUntraced(function* (host: SqlClient, size: number) {
  if (!isPostgres(host) || (yield* Simulation) !== undefined) return undefined
  // A pool connects only when it is used, so making one cannot fail where the host's did not.
  const pool = Effect.orDie(poolBeside(host, { maxConnections: size }))
  return yield* Effect.provideServiceEffect(pool, Reactivity.Reactivity, Reactivity.make)
})

/** Runs a statement only so that its connection is ready for the next. If it fails, the next will report why. */
export const warmUp = (statement: Effect.Effect<unknown, unknown>): Effect.Effect<void> =>
  statement.pipe(Effect.timeout("2 seconds"), Effect.ignore, Effect.withTracerEnabled(false))

/** Starts connecting at once, so call it before the rest of start-up. */
export const openClaimPool = Effect.fnUntraced(function* (host: SqlClient) {
  const sql = yield* openPool(host, perActor)
  if (sql === undefined) return { sql, connected: Effect.void } satisfies ClaimPool
  // The database may not have been migrated yet.
  const rehearsal = sql`do $$ begin perform cronqueue.rehearse_claim(); exception when others then null; end $$`
  const connecting = yield* Effect.forkScoped(warmUp(rehearsal), { startImmediately: true })
  // The pool needs two turns of the event loop to send its first packet. The rest of start-up would keep it waiting.
  yield* Effect.andThen(Effect.yieldNow, Effect.yieldNow)
  return { sql, connected: Effect.asVoid(Fiber.await(connecting)) } satisfies ClaimPool
})

export const openConnections = Effect.fnUntraced(function* (host: EngineParts, opened?: ClaimPool) {
  const on = (sql: SqlClient | undefined) => (sql === undefined ? host : { ...host, sql })
  const claims = opened ?? (yield* openClaimPool(host.sql))
  const others = yield* openPool(host.sql, otherActors * perActor)
  const connections: OwnConnections = {
    engine: on(others && withDeadline(others, deadlineOfOthers)),
    forClaims: on(claims.sql),
    forOutcomes: on(yield* openPool(host.sql, perActor)),
    claimsConnected: claims.connected,
  }
  return connections
})
