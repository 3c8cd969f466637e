import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { setTimeout } from "node:timers/promises"
import { Plugins, pluginsPack } from "../../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase } from "../../support/databases.ts"

/** An engine with the plugins pack, at half past the hour. The default job, `work`, is due on the hour. */
export const engine = ({ database } = { database: anyDatabase }) =>
  Effect.provide(
    TestEngine.layer(pluginsPack.layer, {
      start: "2030-01-07T08:30:00Z",
      database,
    }),
  )

/** The runs of a job of the plugin `demo`, oldest first. */
export const runs = (job = "work") =>
  Effect.map(Plugins.runs("demo", job, { limit: 200 }), (found) => found.toReversed())

export const runByHand = Effect.fnUntraced(function* (job = "work", options: { user?: number } = {}) {
  const { id } = yield* Plugins.runNow("demo", job, options)
  yield* TestEngine.settle
  return (yield* runs(job)).find((run) => run.id === id)!
})

export const rows = (query: string) => SqlClient.SqlClient.use((sql) => sql.unsafe(query))

/** Waits in real time, for tests in which a handler is kept busy, so that the engine never settles. */
export const until = Effect.fnUntraced(function* <A, E, R>(read: Effect.Effect<A, E, R>, done: (value: A) => boolean) {
  for (;;) {
    const value = yield* read
    if (done(value)) return value
    yield* Effect.promise(() => setTimeout(10))
  }
})

interface Held {
  readonly ctx: { signal: AbortSignal; db: { query: (sql: string) => Promise<unknown> } }
  readonly finish: () => void
}

/** A handler's body that waits until the test finishes it, and the calls that have reached it. */
export const holding = () => {
  const calls: Array<Held> = []
  Object.assign(globalThis, { heldCalls: calls })
  return {
    calls,
    body: "await new Promise((finish) => (globalThis as any).heldCalls.push({ ctx, finish }))",
    reached: (count: number) => until(Effect.void, () => calls.length >= count),
  }
}
