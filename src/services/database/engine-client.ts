import type { PgClient } from "@effect/sql-pg"
import { Effect, Result, type Scope } from "effect"
import * as Reactivity from "effect/reactivity/Reactivity"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidSetting } from "../../domain/errors.ts"
import { readOnlyRemedy } from "./explain.ts"
import { type Client, joining } from "./pool/client.ts"
import { readFirstSession } from "./pool/first-session.ts"
import { type Link, linked, linkOf, openPool } from "./pool/link.ts"
import { Monitor } from "./pool/monitor.ts"
import { isPostgres } from "./postgres.ts"
import {
  type Assumption,
  brokenAssumptions,
  grantsFor,
  oldestServer,
  readCommitted,
  readSession,
  type Session,
  statementFor,
} from "./pool/session.ts"

/** Puts a client that the host has made under a monitor. Its pool's size and its name transforms stay its own. */
const linkTo = Effect.fnUntraced(function* (host: Client) {
  const endpoint: PgClient.PgPoolConfig = {
    ...host.config,
    transformQueryNames: undefined,
    transformResultNames: undefined,
    minConnections: 0,
    keepAlive: host.config.keepAlive ?? "10 seconds",
  }
  const session = yield* readFirstSession(host, endpoint)
  if (session.version < oldestServer) {
    const problem = "is older than PostgreSQL 14. Upgrade it."
    return yield* new InvalidSetting({ setting: "The database", problem })
  }
  const monitor = yield* Monitor.make([endpoint])
  monitor.server = session.server
  monitor.mayPrepare = host.config.prepare !== false
  return { monitor, session, settings: {} } satisfies Link
})

/** A pool whose connections start with these assumptions met. There is none where a pooler refuses or ignores that. */
const poolThatMeets = Effect.fnUntraced(function* ({ monitor }: Link, assumptions: ReadonlyArray<Assumption>) {
  const settings = Object.fromEntries(assumptions.map(({ name, wanted }) => [name, wanted]))
  const options = { applicationName: "cronqueue", maxConnections: 10, prepare: false }
  const { pool } = yield* openPool(monitor, options, settings)
  const session = yield* Effect.result(readFirstSession(pool, monitor.endpoint))
  if (Result.isFailure(session) || brokenAssumptions(session.success).length > 0) return undefined
  yield* monitor.adopt(pool)
  return { pool, settings }
}, Effect.provide(Reactivity.layer))

/** Whether the engine can give its own connections these settings. */
export const canSet = Effect.fnUntraced(function* (host: Client, assumptions: ReadonlyArray<Assumption>) {
  return (yield* poolThatMeets(linkOf(host) ?? (yield* linkTo(host)), assumptions)) !== undefined
}, Effect.scoped)

const obstacleToWork = (session: Session) => {
  if (session.readOnly) return `is read-only. ${readOnlyRemedy}`
  if (session.lacking.length === 0) return undefined
  return `role ${session.role} lacks rights on cronqueue.${session.lacking[0]}. Run: ${grantsFor(session)}`
}

/** Refuses a database on which a worker would start, and then fail at every step. */
export const requireWorkable = Effect.fnUntraced(function* (sql: SqlClient) {
  const atStart = linkOf(sql)?.session
  if (atStart === undefined || obstacleToWork(atStart) === undefined) return
  // The host may have opened its pool long before this engine starts.
  const problem = obstacleToWork(yield* readSession(sql))
  if (problem !== undefined) return yield* new InvalidSetting({ setting: "The database", problem })
})

/**
 * The client that an engine uses in place of the host's: it joins the host's transactions, has no name transforms, and
 * heals. If the host's session has a setting that does not suit the engine, the host keeps it, since its own code may
 * rely on it. The engine's statements then go to connections that start with the right value.
 */
export const engineClient = Effect.fnUntraced(function* (
  host: SqlClient,
): Effect.fn.Return<SqlClient, SqlError | InvalidSetting, Scope.Scope> {
  if (!isPostgres(host)) return host.withoutTransforms()
  const link = linkOf(host) ?? (yield* linkTo(host))
  const { monitor, session } = link

  const broken = brokenAssumptions(session)
  const own = broken.length > 0 ? yield* poolThatMeets(link, broken) : undefined
  if (own !== undefined) {
    const client = joining(host, own.pool, monitor)
    const withTransaction: Client["withTransaction"] = (effect) => readCommitted(host.withTransaction(effect))
    return linked(Object.assign(client, { withTransaction }), { ...link, settings: own.settings })
  }
  const essential = broken.find((assumption) => assumption.essential)
  if (essential !== undefined) {
    const { name, found, wanted } = essential
    const problem =
      `must be "${wanted}", not "${found}", and cronqueue could not set it for its own connections, as happens behind ` +
      `a pooler. Run: ${statementFor(session, essential)}`
    return yield* new InvalidSetting({ setting: `The database's ${name}`, problem })
  }

  // A client with a single fixed connection could not replace it.
  const { min, max } = yield* host.poolStats
  if (linkOf(host) !== undefined || (min === 1 && max === 1)) return linked(host.withoutTransforms(), link)
  yield* monitor.adopt(host)
  return linked(joining(host, host, monitor), link)
})
