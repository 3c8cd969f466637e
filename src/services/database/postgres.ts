import * as PgClient from "@effect/sql-pg/PgClient"
import { Effect, Fiber, Layer, Predicate, Redacted, Scope } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import { DatabaseUnreachable } from "../../domain/errors.ts"
import { messageOf } from "../../domain/failure.ts"
import { withDeadline } from "./deadline.ts"

const oldestServer = 140_000

/** A claim, like a document, is one row, and the driver refuses one over 16 MB by default. This is V8's longest string. */
const maxMessageSize = 2 ** 29 - 24

export const isPostgres = (sql: SqlClient): sql is SqlClient & PgClient.PgClient =>
  Predicate.hasProperty(sql, PgClient.TypeId)

/** A pool closes when its connections are back, and one that hangs in a COMMIT never is. Shutdown does not wait for it. */
const openPool = Effect.fnUntraced(function* (config: PgClient.PgPoolConfig) {
  const scope = yield* Effect.acquireRelease(Scope.make(), (opened, exit) =>
    Effect.forkDetach(Scope.close(opened, exit)).pipe(Effect.flatMap(Fiber.await), Effect.timeoutOption("2 seconds")),
  )
  return yield* Scope.provide(PgClient.make(config), scope)
})

const connect = Effect.fnUntraced(function* (url: Redacted.Redacted, maxConnections: number) {
  const address = URL.parse(Redacted.value(url))
  if (address === null || !/^postgres(ql)?:$/.test(address.protocol)) {
    return yield* new DatabaseUnreachable({
      place: "DATABASE_URL",
      problem: "that is not a PostgreSQL address",
      remedy: "Write it as postgres://user:password@host:5432/name.",
    })
  }
  const place = `${address.host}${address.pathname}`
  const unreachable = (error: unknown) =>
    new DatabaseUnreachable({
      place,
      problem: messageOf(error),
      remedy: "Check DATABASE_URL, and that the server is running.",
    })
  // Unprepared statements pass through PgBouncer. The hot ones are functions, whose plans the server keeps anyway.
  const sql = yield* openPool({
    url,
    maxConnections,
    maxMessageSize,
    prepare: false,
    connectTimeout: "10 seconds",
    keepAlive: "10 seconds",
    idleTimeout: "5 minutes",
  }).pipe(Effect.mapError(unreachable))
  const [server] = yield* sql<{ version: number }>`select current_setting('server_version_num')::int as version`.pipe(
    Effect.mapError(unreachable),
  )
  if (server !== undefined && server.version < oldestServer) {
    return yield* new DatabaseUnreachable({ place, problem: "it is older than PostgreSQL 14", remedy: "Upgrade it." })
  }
  return sql
})

/** A pool of connections to PostgreSQL 14 or later, checked at start-up. It also works through PgBouncer. */
export const postgres = (
  url: string | Redacted.Redacted,
  options: { readonly maxConnections?: number | undefined } = {},
): Layer.Layer<SqlClient, DatabaseUnreachable> =>
  PgClient.layerFrom(connect(typeof url === "string" ? Redacted.make(url) : url, options.maxConnections ?? 10))

/** No statement of the engine's own takes nearly this long, unless it is stuck. */
const ownStatementDeadline = "30 seconds"

/** A second pool to the host's server, which handlers cannot exhaust. Each of its statements has a deadline. */
export const ownPool = (host: PgClient.PgClient, maxConnections: number) =>
  PgClient.layerFrom(
    openPool({
      ...host.config,
      transformQueryNames: undefined,
      transformResultNames: undefined,
      applicationName: "cronqueue",
      prepare: false,
      minConnections: 0,
      maxConnections,
      maxMessageSize,
      connectTimeout: host.config.connectTimeout ?? "5 seconds",
      keepAlive: host.config.keepAlive ?? "10 seconds",
      idleTimeout: "5 minutes",
    }).pipe(Effect.map((client) => withDeadline(client, ownStatementDeadline))),
  )
