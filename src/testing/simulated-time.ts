import { Effect, Pool, type Supervisor } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { TestClock } from "effect/testing"
import { pgliteOf } from "../services/database/pglite.ts"

const quietTurns = 3

/**
 * Knows when the engine has nothing left to do at this instant. A fiber is busy while it runs or awaits real I/O,
 * and idle while it waits on the clock or on another fiber.
 */
export const makeIdleWatch = () => {
  const busy = new Set<unknown>()
  let quiet = 0
  let onIdle: (() => void) | undefined
  const mark = (fiber: unknown) => {
    busy.add(fiber)
    quiet = 0
  }
  const unmark = (fiber: unknown) => {
    if (busy.delete(fiber) && busy.size === 0) onIdle?.()
  }
  const supervisor: Supervisor.Supervisor = {
    onStart: mark,
    onUnblock: mark,
    onEnd: unmark,
    onBlock: (fiber, on) => {
      if (on !== undefined && !Pool.isPool(on)) unmark(fiber)
    },
  }
  // A wake-up crosses the scheduler before its fiber is marked, so idleness has to last a few turns.
  const idle = Effect.promise(async () => {
    for (quiet = 0; quiet < quietTurns; quiet = busy.size > 0 ? 0 : quiet + 1) {
      if (busy.size > 0) await new Promise<void>((resolve) => (onIdle = resolve))
      await new Promise(setImmediate)
    }
  })
  return { supervisor, idle }
}

/** Makes `cronqueue.now()` read the test's time. A sequence, because it is outside transactions and seen at once. */
export const replaceDatabaseClock = Effect.fnUntraced(function* (sql: SqlClient, clock: TestClock.TestClock) {
  yield* sql`create sequence if not exists cronqueue.test_clock minvalue 0`
  yield* sql`create or replace function cronqueue.now() returns timestamptz language plpgsql stable as $$ begin
    return (select timestamptz 'epoch' + last_value * interval '1 millisecond' from cronqueue.test_clock); end $$`
  const pglite = pgliteOf(sql)
  let shown: number | undefined

  const show = (time: number) => {
    const statement = `select setval('cronqueue.test_clock', ${time})::text`
    // Past the embedded client's queue, where a handler that sleeps in a transaction would keep it waiting.
    return pglite === undefined ? Effect.orDie(sql.unsafe(statement)) : Effect.promise(() => pglite.exec(statement))
  }

  return Effect.fnUntraced(function* (time: number) {
    if (time !== shown) yield* show(time)
    shown = time
    yield* clock.setTime(time)
  })
})

/** Call it before a test engine replaces the database's clock. It gives the Effect that puts the real one back. */
export const rememberRealClock = (sql: SqlClient) =>
  Effect.map(sql<{ source: string }>`select pg_get_functiondef('cronqueue.now'::regproc) as source`, ([real]) =>
    Effect.andThen(sql.unsafe(real!.source), sql`drop sequence cronqueue.test_clock`),
  )
