import { Effect, Layer } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Pause, PauseTarget, Switch } from "../domain/switches.ts"
import { announce, Cronqueue } from "./cronqueue.ts"
import { skipIfOnlyReading } from "./database/read-only.ts"

const changed = announce({ _tag: "SwitchesChanged" })

/** Turns `master`, `maintenance` or a named switch on or off, on every instance. */
export const set = Effect.fnUntraced(function* (name: string, on: boolean) {
  const { sql } = yield* Cronqueue
  // No slot fires under these two, so the ledger learns only afterwards why slots were missed.
  yield* sql`
    with ended as (
      insert into cronqueue.standstill (cause, since, until)
      select case name when 'master' then 'master_off' else name end, changed_at, cronqueue.now() from cronqueue.switch
      where name = ${name} and enabled <> ${on} and (name, enabled) in (('master', false), ('maintenance', true)))
    insert into cronqueue.switch as s (name, enabled) values (${name}, ${on})
    on conflict (name) do update set enabled = excluded.enabled, changed_at = cronqueue.now()
    where s.enabled <> excluded.enabled`
  yield* changed
  // Sources commonly depend on switches.
  yield* announce({ _tag: "SourcesChanged" })
})

/** A switch that nobody has declared or set is on. */
export const isOn = (name: string): Effect.Effect<boolean, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql<{ enabled: boolean }>`select enabled from cronqueue.switch where name = ${name}`,
      (rows) => rows[0]?.enabled ?? true,
    ),
  )

/** Every switch, by name. */
export const list: Effect.Effect<ReadonlyArray<Switch>, SqlError, Cronqueue> = Cronqueue.use(
  ({ sql }) => sql<Switch>`select name, enabled as "on", changed_at as "changedAt" from cronqueue.switch order by name`,
)

/** Makes a named switch known, in its initial position. An operator's later choice outlives restarts. */
export const declare = (name: string, initial: boolean): Layer.Layer<never, SqlError, Cronqueue> =>
  Layer.effectDiscard(
    Cronqueue.use(
      ({ sql }) =>
        sql`insert into cronqueue.switch (name, enabled) values (${name}, ${initial}) on conflict do nothing`,
    ).pipe(skipIfOnlyReading),
  )

const rowOf = (target: PauseTarget) => ("type" in target ? ["type", target.type] : ["tenant", target.tenant])

/** Jobs of the type or the tenant wait, and running ones finish. */
export const pause = Effect.fnUntraced(function* (target: PauseTarget) {
  const { sql } = yield* Cronqueue
  const [kind, name] = rowOf(target)
  yield* sql`insert into cronqueue.pause (kind, name) values (${kind}, ${name}) on conflict do nothing`
  yield* changed
})

/** Ends a pause. */
export const resume = Effect.fnUntraced(function* (target: PauseTarget) {
  const { sql } = yield* Cronqueue
  const [kind, name] = rowOf(target)
  yield* sql`delete from cronqueue.pause where kind = ${kind} and name = ${name}`
  yield* changed
})

/** The paused types and tenants. */
export const pauses: Effect.Effect<ReadonlyArray<Pause>, SqlError, Cronqueue> = Cronqueue.use(
  ({ sql }) => sql<Pause>`select kind, name, paused_at as "pausedAt" from cronqueue.pause order by kind, name`,
)
