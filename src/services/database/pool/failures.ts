import { Predicate } from "effect"
import { isSqlError, type SqlError } from "effect/sql/SqlError"

const codeOf = ({ reason: { cause } }: SqlError) => (Predicate.hasProperty(cause, "code") ? String(cause.code) : "")

/** PostgreSQL's five-character code for the error. There is none when the server did not answer. */
export const sqlStateOf = (error: SqlError): string | undefined =>
  // Node's own errors have a `code` too, such as EPIPE or CERT_HAS_EXPIRED.
  /^(?!E)[0-9A-Z]{5}$/.test(codeOf(error)) ? codeOf(error) : undefined

/** The session takes no writes: it is on a standby, or was opened while the database was read-only. */
export const isReadOnly = (error: unknown): error is SqlError => isSqlError(error) && sqlStateOf(error) === "25006"

/** A try to connect met no server at all, as opposed to one that turned it down. */
export const isUnreachable = (error: SqlError): boolean =>
  /^E(CONN|HOST|NET|TIMEDOUT|PIPE|NOENT|NOTFOUND|AI_AGAIN)/.test(codeOf(error)) ||
  /timed out|closed during startup|went silent/.test(error.reason.message ?? "")

/** The server lets no one in just now: it has too many connections, or is starting or stopping. */
export const isBusy = (error: SqlError): boolean => /^(53|57P)/.test(sqlStateOf(error) ?? "")
