import { Effect } from "effect"
import { BeginTransaction, type SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { serverIdentity } from "./locate.ts"

/** A session setting that the engine relies on, and that a server, a database or a role can have changed. */
export interface Assumption {
  readonly name: string
  /** What the engine's own connections set it to, where it does not suit. */
  readonly wanted: string
  readonly suits: (value: string) => boolean
  /** With another value the engine would give wrong results, and not merely fail now and then. */
  readonly essential: boolean
}

const equal = (name: string, wanted: string): Assumption => ({
  name,
  wanted,
  suits: (value) => value === wanted,
  essential: true,
})

const unitMs: Readonly<Record<string, number>> = { ms: 1, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 }

/** A timeout is in the way only if it is shorter than the engine's own. */
const timeout = (name: string, shortestSeconds: number): Assumption => ({
  name,
  wanted: "0",
  suits: (value) =>
    value === "0" || Number.parseInt(value) * (unitMs[value.replace(/^\d+/, "")] ?? 1) >= shortestSeconds * 1000,
  essential: false,
})

const assumptions: ReadonlyArray<Assumption> = [
  // The queue's functions take a lock and then expect to see what its last holder committed.
  equal("default_transaction_isolation", "read committed"),
  equal("standard_conforming_strings", "on"),
  equal("array_nulls", "on"),
  equal("transform_null_equals", "off"),
  { name: "DateStyle", wanted: "ISO", suits: (value) => value.startsWith("ISO"), essential: false },
  timeout("statement_timeout", 30),
  timeout("transaction_timeout", 30),
  timeout("lock_timeout", 10),
  timeout("idle_in_transaction_session_timeout", 15),
  timeout("idle_session_timeout", 60),
]

export const oldestServer = 140_000

/** What one query at start-up learns of a connection. */
export interface Session {
  readonly version: number
  readonly server: string
  readonly role: string
  readonly database: string
  readonly readOnly: boolean
  readonly standby: boolean
  readonly encoding: string
  readonly clientEncoding: string
  /** The engine's tables and sequences on which the role lacks a right. */
  readonly lacking: ReadonlyArray<string>
  /** Null for a setting that this version of PostgreSQL lacks. */
  readonly settings: Readonly<Record<string, string | null>>
}

const query = `
  select json_build_object(
    'version', current_setting('server_version_num')::int, 'server', ${serverIdentity},
    'role', session_user, 'database', current_database(),
    'readOnly', current_setting('transaction_read_only')::boolean, 'standby', pg_is_in_recovery(),
    'encoding', current_setting('server_encoding'), 'clientEncoding', current_setting('client_encoding'),
    'lacking', array(select relname from pg_class
      where relnamespace = (select oid from pg_namespace where nspname = 'cronqueue') and not relispartition and case
        when relkind not in ('r', 'p', 'S') then false
        when not has_schema_privilege(relnamespace, 'usage') then true
        when relkind = 'S' then not has_sequence_privilege(oid, 'usage, update')
          and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = pg_class.oid and deptype = 'i')
        when relname in ('migration', 'installed_functions') then not has_table_privilege(oid, 'select')
        else not (has_table_privilege(oid, 'select') and has_table_privilege(oid, 'insert')
          and has_table_privilege(oid, 'update') and has_table_privilege(oid, 'delete')) end order by relname),
    'settings', json_build_object(${assumptions.map(({ name }) => `'${name}', current_setting('${name}', true)`).join(", ")})
  )::text`

export const readSession = (sql: SqlClient): Effect.Effect<Session, SqlError> =>
  Effect.map(sql.unsafe(query).valuesUnprepared, (rows): Session => JSON.parse(String(rows[0]?.[0])))

/** The assumptions that a session breaks, each with the value that it has. */
export const brokenAssumptions = (session: Session): ReadonlyArray<Assumption & { readonly found: string }> =>
  [
    ...assumptions.map((assumption) => ({ ...assumption, found: session.settings[assumption.name] })),
    // The driver always sends UTF-8, and is understood as long as the server converts nothing.
    { ...equal("client_encoding", "UTF8"), found: session.encoding === "UTF8" ? session.clientEncoding : null },
  ].flatMap(({ found, ...assumption }) => (!found || assumption.suits(found) ? [] : [{ ...assumption, found }]))

export const quoted = (name: string) => (/^[a-z_][a-z0-9_]*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`)

/** The statement that sets an assumption right for good. */
export const statementFor = ({ role, database }: Session, { name, wanted }: Assumption): string =>
  `alter role ${quoted(role)} in database ${quoted(database)} set ${name} = '${wanted}'`

/** The statements that give a role what a worker needs. */
export const grantsFor = ({ role }: Session): string =>
  [
    "usage on schema cronqueue",
    "select, insert, update, delete on all tables in schema cronqueue",
    "usage on all sequences in schema cronqueue",
  ]
    .map((rights) => `grant ${rights} to ${quoted(role)}`)
    .join("; ")

/** Makes the transactions that an effect begins read committed, whatever the session's default is. */
export const readCommitted = Effect.provideService(BeginTransaction, "BEGIN ISOLATION LEVEL READ COMMITTED")
