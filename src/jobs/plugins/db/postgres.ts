import { Effect, Redacted } from "effect"
import { SqlClient } from "effect/sql"
import { randomUUID } from "node:crypto"
import type { PoolClient } from "pg"
import type { Db } from "../contract.ts"
import { outsidePlugin } from "../run/strays.ts"
import { type RunDatabase, runEnded } from "./run-database.ts"

const maxConnections = 10
const connectionWaitMillis = 30_000

/** node-postgres has no optional TLS, so under `sslmode=prefer` it follows what the engine's connection got. */
const connectionString = Effect.fnUntraced(function* (url: Redacted.Redacted, applicationName: string) {
  const [address, query] = Redacted.value(url).split("?")
  const options = new URLSearchParams(query)
  options.set("application_name", applicationName)
  if (/^(prefer|allow)$/.test(options.get("sslmode") ?? "")) {
    const sql = yield* SqlClient.SqlClient
    const encrypted = yield* sql`select 1 from pg_stat_ssl where pid = pg_backend_pid() and ssl`
    options.set("sslmode", encrypted.length > 0 ? "no-verify" : "disable")
  }
  return `${address}?${options.toString()}`
})

/** Gives a run a node-postgres pool of its own, so that what it leaks or sets dies with it. */
export const onPostgres = Effect.fnUntraced(function* (url: Redacted.Redacted) {
  const sql = yield* SqlClient.SqlClient
  const runPromise = Effect.runPromiseWith(yield* Effect.context())
  const { default: pg } = yield* Effect.promise(() => import("pg"))
  const name = `cronqueue-plugin-${randomUUID()}`
  const pool = new pg.Pool({
    connectionString: yield* connectionString(url, name),
    max: maxConnections,
    connectionTimeoutMillis: connectionWaitMillis,
  })

  // A lost connection fails the next query on it. Unheard, its event would end the process.
  const ignore = () => {}
  const inUse = new Set<PoolClient>()
  pool.on("error", ignore)
  pool.on("connect", (client) => client.on("error", ignore))
  pool.on("acquire", (client) => (pool.ending ? void client.end() : inUse.add(client)))
  pool.on("release", (_, client) => inUse.delete(client))

  yield* Effect.addFinalizer(
    Effect.fnUntraced(function* () {
      const abandoned = [...inUse]
      pool.end().catch(ignore)
      if (abandoned.length === 0) return
      // Closing a socket does not stop a statement that is running, nor free its locks.
      yield* sql`
        select pg_terminate_backend(pid) from pg_stat_activity where application_name = ${name} and state = 'active'
      `.pipe(Effect.ignore)
      yield* Effect.promise(() => Promise.allSettled(abandoned.map((client) => client.end())))
    }),
  )

  const whileOpen = <A>(use: () => Promise<A>) => (pool.ending ? Promise.reject(runEnded()) : use())
  const db: Db = {
    query: (statement, params) => whileOpen(() => pool.query(statement, params)),
    connect: () => whileOpen(() => pool.connect()),
  }
  return { db, call: async (effect) => whileOpen(() => outsidePlugin(() => runPromise(effect))) } satisfies RunDatabase
})
