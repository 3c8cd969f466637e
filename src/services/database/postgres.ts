import * as PgClient from "@effect/sql-pg/PgClient"
import { Effect, Layer, Predicate, Redacted } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import { DatabaseUnreachable } from "../../domain/errors.ts"
import { readAddress } from "./address/endpoints.ts"
import { explainRefusals, readOnlyRemedy } from "./explain.ts"
import { type Client, monitored } from "./pool/client.ts"
import { isDirect } from "./pool/direct.ts"
import { readFirstSession } from "./pool/first-session.ts"
import { linked, linkOf, openPool } from "./pool/link.ts"
import { locate } from "./pool/locate.ts"
import { discardIdle, Monitor } from "./pool/monitor.ts"
import { oldestServer } from "./pool/session.ts"

export const isPostgres = (sql: SqlClient): sql is Client => Predicate.hasProperty(sql, PgClient.TypeId)

const connect = Effect.fnUntraced(function* (url: Redacted.Redacted, maxConnections: number) {
  const { endpoints, place, needsWritable } = yield* readAddress(url)
  const refuse = (why: { problem: string; remedy: string }) => new DatabaseUnreachable({ place, ...why })
  const monitor = yield* Monitor.make(endpoints)
  // After a failover, another of several hosts could turn out to be a pooler.
  monitor.mayPrepare = new Set(endpoints.map(({ host, port }) => `${host}:${port}`)).size === 1
  const { pool, config } = yield* openPool(monitor, { maxConnections }).pipe(
    Effect.mapError((error) => refuse(explainRefusals([error]))),
  )
  // Each endpoint is tried through the pool itself, so that the connection which succeeds is kept.
  const { endpoint, answer: session } = yield* locate(endpoints, (next) => {
    monitor.endpoint = next
    return Effect.andThen(discardIdle(pool), readFirstSession(pool, next))
  }).pipe(Effect.mapError((errors) => refuse(explainRefusals(errors))))
  if (monitor.endpoint !== endpoint) yield* discardIdle(pool)
  monitor.endpoint = endpoint
  monitor.server = session.server

  if (session.version < oldestServer) {
    return yield* refuse({ problem: "it is older than PostgreSQL 14", remedy: "Upgrade it." })
  }
  if (session.readOnly && needsWritable) return yield* refuse({ problem: "it is read-only", remedy: readOnlyRemedy })
  const client = yield* monitored(pool, config, monitor)
  if (monitor.mayPrepare) {
    monitor.mayPrepare = yield* Effect.mapError(isDirect(client), (error) => refuse(explainRefusals([error])))
    // The driver decides whether to prepare as it opens a connection.
    if (!monitor.mayPrepare) yield* discardIdle(pool)
  }
  return linked(client, { monitor, session, settings: {} })
})

/**
 * A pool of connections to PostgreSQL 14 or later, checked at start-up. It also works through PgBouncer.
 * The address and the PG* variables mean what they mean to psql. Connections that go silent, turn read-only or are
 * left on the old server after a failover are replaced.
 */
export const postgres = (
  url: string | Redacted.Redacted,
  options: { readonly maxConnections?: number | undefined } = {},
): Layer.Layer<SqlClient, DatabaseUnreachable> =>
  PgClient.layerFrom(connect(typeof url === "string" ? Redacted.make(url) : url, options.maxConnections ?? 10))

/** One more pool beside an engine's client, with the settings that the engine needs. It connects when first used. */
export const poolBeside = Effect.fnUntraced(function* (engine: Client, options: PgClient.PgPoolConfig) {
  const link = linkOf(engine)!
  const { pool, config } = yield* openPool(link.monitor, { applicationName: "cronqueue", ...options }, link.settings)
  return linked(yield* monitored(pool, config, link.monitor), link)
})
