import { Effect, type Layer, Scope } from "effect"
import { Cronqueue } from "./cronqueue.ts"
import { replaceable } from "./replaceable.ts"

type Acquire = (workerId: number) => Effect.Effect<boolean, unknown, Scope.Scope | Cronqueue>

/** A row rather than a session lock, so that it works through PgBouncer and shows in status. */
const inDatabase: Acquire = Effect.fnUntraced(function* (workerId) {
  const { sql } = yield* Cronqueue
  const take = sql`
    update cronqueue.pass set locked_by = ${workerId}, locked_at = cronqueue.now()
    where locked_by is null or locked_at <= cronqueue.now() - interval '10 minutes'
      or not exists (select from cronqueue.worker
        where id = locked_by and seen_at > cronqueue.now() - cronqueue.ms(lease_ms))
    returning 1`
  const free = sql`update cronqueue.pass set locked_by = null, locked_at = null where locked_by = ${workerId}`
  // If freeing fails, the lock lapses with its holder's lease.
  const taken = yield* Effect.acquireRelease(take, () => Effect.ignore(free))
  return taken.length > 0
})

export const passLock = replaceable("PassLock", inDatabase)

/** Keeps passes from overlapping. Every step is safe without it; it only saves work. */
export const PassLock = {
  /** `acquire` says whether this pass may run. Its Scope closes when the lock should be freed. */
  layer: <E, R>(acquire: Effect.Effect<boolean, E, R>): Layer.Layer<never, never, Exclude<R, Scope.Scope>> =>
    passLock.layer<Exclude<R, Scope.Scope>>(
      (bind) => () => Effect.flatMap(Effect.scope, (scope) => bind(Scope.provide(acquire, scope))),
    ),
  /** No lock: passes may overlap. */
  none: passLock.layer(() => () => Effect.succeed(true)),
}
