import { Context, Effect, Fiber, Option } from "effect"
import type { Statement } from "effect/sql"
import type { SqlClient } from "effect/sql/SqlClient"
import { isSqlError, type SqlError } from "effect/sql/SqlError"
import type { Announcement } from "../domain/events.ts"
import type { Bus } from "./bus.ts"
import { parsed } from "./database/values.ts"
import type { Registrations } from "./registry.ts"
import type { Settings } from "./settings.ts"

export interface EngineParts {
  /** The host's client without its name transforms or, for the actors, the engine's own pool. */
  readonly sql: SqlClient
  readonly bus: Bus
  readonly settings: Settings
  readonly registry: Registrations
  readonly embedded: boolean
  readonly mode: "serve" | "manual" | "client"
}

/** What every function of the library needs. `Engine.layer`, `Engine.manual` and `Engine.client` provide it. */
export class Cronqueue extends Context.Service<Cronqueue, EngineParts>()("cronqueue/Cronqueue") {}

export const channel = "cronqueue"

const inTransaction = (sql: SqlClient): Effect.Effect<boolean> =>
  Effect.map(Effect.serviceOption(sql.transactionService), Option.isSome)

const isDeadlock = (error: unknown) => isSqlError(error) && error.reason._tag === "DeadlockError"

/** From here on the server ends the open transaction if this process freezes, so its row locks cannot hold up a rescue. */
export const endIfFrozen = (sql: SqlClient) => sql`set local idle_in_transaction_session_timeout = '15s'`

/**
 * BEGIN, COMMIT and ROLLBACK cannot be interrupted, so on a connection that has gone silent no timeout would ever
 * return. Here an interruption waits two seconds for the transaction, and then leaves it behind.
 */
export const abandonable = <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(Effect.forkDetach(work, { startImmediately: true }), Fiber.join, (fiber) => {
    if (fiber.pollUnsafe() !== undefined) return Effect.void
    fiber.interruptUnsafe()
    return Effect.asVoid(Effect.timeoutOption(Fiber.await(fiber), "2 seconds"))
  })

/**
 * Runs in the caller's transaction or, without one, in a new one that is repeated after a deadlock.
 */
export const transaction = Effect.fnUntraced(function* <A, E, R>(
  effect: Effect.Effect<A, E, R>,
): Effect.fn.Return<A, E | SqlError, R | Cronqueue> {
  const { sql, embedded } = yield* Cronqueue
  if (embedded || (yield* inTransaction(sql))) return yield* sql.withTransaction(effect)
  const bounded = Effect.andThen(endIfFrozen(sql), effect)
  return yield* Effect.retry(abandonable(sql.withTransaction(bounded)), { while: isDeadlock, times: 3 })
})

/** Publishes an event on every instance, once the open transaction (if any) has committed. */
export const announce = Effect.fnUntraced(function* (event: Announcement) {
  const { sql, bus } = yield* Cronqueue
  yield* sql`select pg_notify(${channel}, ${JSON.stringify({ ...event, origin: bus.origin })})::text`
  yield* sql.afterCommit(bus.publish(event))
})

type CollectedEvent = Announcement & { readonly freedSchedules?: Array<number> }

/**
 * Calls an SQL function that may announce events, and publishes those here once they are committed. See events.sql.
 * Gives its result, and the schedules whose last unfinished job it ended.
 */
export const callWithEvents = <A>(call: Statement.Fragment) =>
  Cronqueue.use(({ sql, bus }) => {
    const statement = sql`
      select json_build_array(cronqueue.collect_events(${bus.origin}), ${call}, cronqueue.collected_events())::text`
    return Effect.flatMap(statement.values, (rows) => {
      const [, result, collected] = parsed<[unknown, A, Array<CollectedEvent>]>(rows)
      const answer = { result, freedSchedules: collected.flatMap(({ freedSchedules }) => freedSchedules ?? []) }
      if (collected.length === 0) return Effect.succeed(answer)
      const publish = () => {
        for (const event of collected)
          bus.publishUnsafe("freedSchedules" in event ? { _tag: "SchedulesChanged" } : event)
      }
      return Effect.as(sql.afterCommit(Effect.sync(publish)), answer)
    })
  })

/** The database's time, which decides everything. */
export const now: Effect.Effect<Date, SqlError, Cronqueue> = Cronqueue.use(({ sql }) =>
  Effect.map(sql<{ now: Date }>`select cronqueue.now() as now`, (rows) => rows[0]!.now),
)
