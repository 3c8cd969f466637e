import * as PgClient from "@effect/sql-pg/PgClient"
import { Effect, Fiber, Scope } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Session } from "./session.ts"
import type { Monitor } from "./monitor.ts"

/** What a process's pools to one database share. */
export interface Link {
  readonly monitor: Monitor
  /** The session of the host's client, as it was at start-up. */
  readonly session: Session
  /** What the engine's own connections set as they open, because the host's session does not suit it. */
  readonly settings: Readonly<Record<string, string>>
}

// A property, so that a client's copies without transforms or with a deadline have it too.
const LinkKey = Symbol("cronqueue/Link")

export const linked = <Client extends SqlClient>(client: Client, link: Link): Client =>
  Object.assign(client, { [LinkKey]: link })

/** Every PostgreSQL client that cronqueue has made has a link. The host's own and the embedded one have none. */
export const linkOf = (client: SqlClient & { readonly [LinkKey]?: Link }): Link | undefined => client[LinkKey]

/** A claim, like a document, is one row, and the driver refuses one over 16 MB by default. This is V8's longest string. */
const maxMessageSize = 2 ** 29 - 24

/** Opens one of the driver's pools, whose new connections go wherever the monitor points at that moment. */
export const openPool = Effect.fnUntraced(function* (
  monitor: Monitor,
  options: PgClient.PgPoolConfig,
  settings: Link["settings"] = {},
) {
  // The driver reads its configuration again for each connection, so the getters follow a failover.
  const config: PgClient.PgPoolConfig = {
    keepAlive: "10 seconds",
    ...monitor.endpoint,
    startupParameters: { ...monitor.endpoint.startupParameters, ...settings },
    idleTimeout: "5 minutes",
    maxMessageSize,
    get prepare() {
      return monitor.mayPrepare
    },
    ...options,
    get host() {
      return monitor.endpoint.host
    },
    get port() {
      return monitor.endpoint.port
    },
    get ssl() {
      return monitor.endpoint.ssl
    },
    get password() {
      return monitor.endpoint.password
    },
  }
  // A pool closes when its connections are back, and one that hangs in a COMMIT never is. Shutdown does not wait for it.
  const scope = yield* Effect.acquireRelease(Scope.make(), (opened, exit) =>
    Effect.forkDetach(Scope.close(opened, exit)).pipe(Effect.flatMap(Fiber.await), Effect.timeoutOption("2 seconds")),
  )
  return { pool: yield* Scope.provide(PgClient.make(config), scope), config }
})
