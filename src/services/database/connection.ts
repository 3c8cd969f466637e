import { connect } from "node:net"
import type { Duplex } from "node:stream"
import type { ConnectionOptions } from "node:tls"
import type { PgClient } from "@effect/sql-pg/PgClient"
import { Effect, Redacted } from "effect"

/** What another driver needs to connect as a `SqlClient` does. */
export interface ConnectionSettings {
  /** A name, an address, or the folder of a Unix socket. */
  readonly host: string
  readonly port: number
  readonly user: string | undefined
  readonly password: Redacted.Redacted | undefined
  readonly database: string | undefined
  readonly ssl: boolean | ConnectionOptions
  /** The session's start-up options, such as `-c search_path=app`. */
  readonly options: string | undefined
  /** Opens the socket, where the client has a `path` or a `stream` in place of a host. */
  readonly open: (() => Duplex) | undefined
}

/** Where TLS is optional, it is what the client's own connection got. */
const usesTls = (sql: PgClient, mode = "disable") =>
  mode === "prefer" || mode === "allow"
    ? Effect.map(
        Effect.orDie(sql`select 1 from pg_stat_ssl where pid = pg_backend_pid() and ssl`),
        (rows) => rows.length > 0,
      )
    : Effect.succeed(mode !== "disable")

/** Reads a client's settings as `@effect/sql-pg` does: its own fields, then its address's query, then the rest of that. */
export const connectionOf = Effect.fnUntraced(function* (sql: PgClient): Effect.fn.Return<ConnectionSettings> {
  const { config } = sql
  const { path } = config
  const url = new URL(config.url === undefined ? "postgres://" : Redacted.value(config.url))
  const inUrl = (name: string, part = "") =>
    url.searchParams.getAll(name).at(-1) ?? (decodeURIComponent(part) || undefined)
  const written = inUrl("password", url.password)
  const password = config.password ?? (written === undefined ? undefined : Redacted.make(written))
  return {
    host: config.host ?? inUrl("host", url.hostname.replace(/^\[(.*)\]$/, "$1")) ?? "localhost",
    port: config.port ?? Number(inUrl("port", url.port) ?? 5432),
    user: config.username ?? inUrl("user", url.username),
    password: Effect.isEffect(password) ? yield* password : password,
    database: config.database ?? inUrl("dbname", url.pathname.slice(1)),
    ssl: config.ssl ?? (yield* usesTls(sql, inUrl("sslmode"))),
    options: config.startupOptions ?? inUrl("options"),
    open: config.stream ?? (path === undefined ? undefined : () => connect({ path })),
  }
})
