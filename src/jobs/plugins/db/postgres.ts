import { Effect, Redacted } from "effect"
import { SqlClient } from "effect/sql"
import { randomUUID } from "node:crypto"
import { Socket } from "node:net"
import type { Duplex } from "node:stream"
import type { PoolClient } from "pg"
import type { DatabaseLocation } from "../../../index.ts"
import type { Db } from "../shared/contract.ts"
import { outsidePlugin } from "../code/strays.ts"
import { type RunDatabase, runEnded } from "./run-database.ts"

const maxConnections = 10
const connectionWaitMillis = 30_000

type Connection = Extract<DatabaseLocation, { _tag: "Postgres" }>["connection"]

/** node-postgres connects the socket that it is given, and this one is on its way already. */
const alreadyOpen = (socket: Duplex) =>
  Object.assign(socket, {
    setNoDelay: () => {},
    connect: () => {
      if (!(socket instanceof Socket && socket.connecting)) process.nextTick(() => socket.emit("connect"))
    },
  })

/** Gives a run a node-postgres pool of its own, so that what it leaks or sets dies with it. */
export const onPostgres = Effect.fnUntraced(function* ({ password, open, ...settings }: Connection) {
  const sql = yield* SqlClient.SqlClient
  const runPromise = Effect.runPromiseWith(yield* Effect.context())
  const { default: pg } = yield* Effect.promise(() => import("pg"))
  const name = `cronqueue-plugin-${randomUUID()}`
  const pool = new pg.Pool({
    ...settings,
    password: password && Redacted.value(password),
    stream: open && (() => alreadyOpen(open())),
    application_name: name,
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
