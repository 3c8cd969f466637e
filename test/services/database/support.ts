import { randomUUID } from "node:crypto"
import { Context, Effect, Layer, Schedule } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { startPgBouncer } from "../../../bench/chaos/pgbouncer.ts"
import { startProxy } from "../../../bench/chaos/proxy.ts"
import { Database } from "../../../src/index.ts"
import { type PostgresServer, startPostgres } from "../../support/postgres-server.ts"

/** Waits for a condition in real time. An error counts as "not yet". */
export const until = <E, R>(condition: Effect.Effect<boolean, E, R>) =>
  Effect.repeat(
    Effect.orElseSucceed(condition, () => false),
    { until: (met) => met, schedule: Schedule.spaced("100 millis") },
  )

export const connectTo = (url: string, maxConnections = 1) =>
  Effect.map(Layer.build(Database.postgres(url, { maxConnections })), (built) => Context.get(built, SqlClient))

export const ownServer = (start: () => Promise<PostgresServer> = startPostgres) =>
  Effect.acquireRelease(Effect.promise(start), (server) => Effect.promise(() => server.stop()))

export const ownPgBouncer = (...options: Parameters<typeof startPgBouncer>) =>
  Effect.acquireRelease(
    Effect.promise(() => startPgBouncer(...options)),
    ({ stop }) => Effect.sync(stop),
  )

export const withPort = (url: string, port: number) => Object.assign(new URL(url), { port }).href

/** A proxy before the server at this address, and the address that leads through it. */
export const proxyBefore = Effect.fnUntraced(function* (url: string) {
  const proxy = yield* Effect.acquireRelease(
    Effect.promise(() => startProxy(Number(new URL(url).port))),
    (started) => Effect.sync(() => started.close()),
  )
  return { proxy, url: withPort(url, proxy.port) }
})

export const nameOf = (url: string) => new URL(url).pathname.slice(1)

/** A role with no rights, and the address with which it gets into this database. */
export const newRole = Effect.fnUntraced(function* (url: string) {
  const owner = yield* connectTo(url)
  const name = `role_${randomUUID().replaceAll("-", "")}`
  yield* Effect.acquireRelease(owner.unsafe(`create role ${name} login password 'secret'`), () =>
    Effect.orDie(owner.unsafe(`do $$ begin drop owned by ${name}; drop role ${name}; end $$`)),
  )
  return { name, url: Object.assign(new URL(url), { username: name, password: "secret" }).href }
})
