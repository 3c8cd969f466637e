import { Effect, Option, Queue } from "effect"
import { randomUUID } from "node:crypto"
import { isAbsolute } from "node:path"
import { messageOf } from "../../domain/failure.ts"
import { connectionOf } from "../database/connection.ts"
import { readOnlyRemedy } from "../database/explain.ts"
import type { Client } from "../database/pool/client.ts"
import { oldestServer, type Session } from "../database/pool/session.ts"
import { faultsOr, fine, problem, warning } from "./report.ts"

// The checks of the server, and of the way to it.

export const server = ({ version, readOnly, standby, encoding, database }: Session) => {
  const facts = { version: `${Math.floor(version / 10_000)}.${version % 100}`, database, encoding }
  return faultsOr(fine("server_ok", `PostgreSQL ${facts.version}, in UTF8, takes writes.`, null, facts), [
    version < oldestServer && problem("server_old", "The server is older than PostgreSQL 14.", "Upgrade it.", facts),
    standby && problem("server_standby", "The server is a standby, which takes no writes.", readOnlyRemedy),
    readOnly && !standby && problem("server_read_only", "The database is read-only.", readOnlyRemedy),
    encoding !== "UTF8" &&
      warning(
        "server_encoding",
        `The database's encoding is ${encoding}, so text outside ASCII can be garbled or refused.`,
        "Use a database that was created with `encoding 'UTF8'`.",
        facts,
      ),
  ])
}

export const tls = Effect.fnUntraced(function* (sql: Client) {
  const { host, ssl } = yield* connectionOf(sql)
  const remedy = "Use `sslmode=verify-full`, with `sslrootcert` where the server's authority is a private one."
  if (ssl !== false && (ssl === true || ssl.rejectUnauthorized !== false)) {
    return [fine("tls_verified", "The connection is encrypted, and the server's certificate is verified.")]
  }
  if (isAbsolute(host) || /^(localhost|127(\.\d+){3}|::1)$/.test(host)) {
    return [fine("tls_local", "The connection does not leave this machine.")]
  }
  return ssl === false
    ? [warning("tls_off", `The connection to ${host} is not encrypted.`, remedy, { host })]
    : [
        warning("tls_unverified", `The connection to ${host} is encrypted, but anyone could pose as it.`, remedy, {
          host,
        }),
      ]
})

/** A pooler shows in what it breaks: one in transaction mode drops notifications, and one in statement mode BEGIN. */
export const pooler = Effect.fnUntraced(function* (sql: Client) {
  const refusal = yield* Effect.match(sql.withTransaction(sql`select 1`), {
    onFailure: messageOf,
    onSuccess: () => undefined,
  })
  if (refusal !== undefined) {
    const remedy = "Put the pooler in transaction or session mode."
    return [problem("pooler_no_transactions", `Transactions are refused: ${refusal}.`, remedy, { error: refusal })]
  }
  // What follows takes three connections at once.
  if ((yield* sql.poolStats).max < 3) return []

  const channel = `cronqueue_${randomUUID()}`
  const notifications = yield* sql.listen(channel)
  // Behind a pooler the next statement gets the connection that listened, so the one that notifies has to be another.
  yield* sql.withTransaction(Effect.andThen(sql`select 1`, Effect.timeoutOption(sql.notify(channel, ""), "2 seconds")))
  const heard = Option.isSome(yield* Effect.timeoutOption(Queue.take(notifications), "2 seconds"))
  return faultsOr(fine("pooler_ok", "Transactions work, and notifications arrive."), [
    !heard &&
      warning(
        "pooler_deaf",
        "Notifications do not arrive, as behind a pooler in transaction mode, so a job can wait a second to start.",
        "For quicker starts, connect the workers directly or in session mode.",
      ),
    !heard &&
      sql.config.prepare !== false &&
      warning(
        "pooler_prepared",
        "The app's client prepares its statements, which not every pooler can pass on.",
        "Give it `prepare: false`.",
      ),
  ])
}, Effect.scoped)

/** What a busy `serve` usually has open: the host's pool, the actors, the readers and the probes. */
const usualConnections = 25

export const connections = Effect.fnUntraced(function* (sql: Client) {
  const [row] = yield* sql<{ free: number }>`
    select least(
      current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int - count(*),
      (select nullif(rolconnlimit, -1) from pg_roles where rolname = session_user)
        - count(*) filter (where usename = session_user),
      (select nullif(datconnlimit, -1) from pg_database where datname = current_database())
        - count(*) filter (where datname = current_database()))::int as free
    from pg_stat_activity where datname is not null and usename is not null`
  const free = Math.max(0, row?.free ?? 0)
  const facts = { free, needed: usualConnections }
  return faultsOr(fine("connections_ok", `There is room for ${free} more connections.`, null, facts), [
    free < usualConnections &&
      warning(
        "connections_few",
        `There is room for ${free} more connections, and a busy instance opens about ${usualConnections}.`,
        "Raise max_connections or the role's connection limit, or put a pooler in front.",
        facts,
      ),
  ])
})

/** Settings that have to be on, and what happens while they are off. */
const safeguards = {
  fsync: "a power cut can damage the database",
  synchronous_commit: "a crash of the server can lose jobs that were accepted",
  autovacuum: "dead rows pile up and slow every claim",
  track_counts: "autovacuum does not run",
  track_activities: "a connection that has gone silent cannot be told from a slow statement",
}

export const upkeep = Effect.fnUntraced(function* (sql: Client) {
  const off = yield* sql<{ name: keyof typeof safeguards }>`
    select name from pg_settings where name = any(${Object.keys(safeguards)}) and setting = 'off' order by name`
  const [queue] = yield* sql<{ percent: number }>`select (pg_notification_queue_usage() * 100)::int as percent`
  const percent = queue?.percent ?? 0
  return faultsOr(fine("upkeep_ok", "Commits reach the disk, and autovacuum is on."), [
    ...off.map(({ name }) =>
      warning("safeguard_off", `${name} is off, so ${safeguards[name]}.`, "Turn it on.", { name }),
    ),
    percent >= 25 &&
      warning(
        "notify_queue",
        `The server's queue of notifications is ${percent}% full. When it is full, every enqueue fails.`,
        "End the session that listens while it sits in a transaction.",
        { percent },
      ),
  ])
})
