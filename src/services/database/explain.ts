import type { SqlError } from "effect/sql/SqlError"
import { messageOf } from "../../domain/failure.ts"
import { isUnreachable, sqlStateOf } from "./pool/failures.ts"

export const readOnlyRemedy =
  "Point DATABASE_URL at the primary, or turn default_transaction_read_only off. Some hosts turn it on when the disk is full."

/** By PostgreSQL's code for the error, or by the start of it. */
const remedies: ReadonlyArray<readonly [code: string, remedy: string]> = [
  ["25006", readOnlyRemedy],
  ["28P01", "Check the user and the password in DATABASE_URL, PGPASSWORD or the password file."],
  ["28", "Check the user and the sslmode in DATABASE_URL, and that the server lets this host in (pg_hba.conf)."],
  ["3D000", "Create the database, or correct its name in DATABASE_URL."],
  ["40", "Another transaction was in the way. Try again."],
  ["42501", 'Run "cronqueue doctor" for the grants that the role lacks.'],
  ["53100", "Free some space on the database's disk, or enlarge it."],
  ["53200", "Give the database more memory, or less work at once."],
  ["53300", "Raise max_connections or the role's connection limit, or put a pooler in front."],
  ["55P03", "Another session holds a lock. Look for it in pg_stat_activity."],
  ["57014", "Look for a lock that another session holds, and check the role's statement_timeout."],
  ["57P", "The server is stopping or starting. Try again in a moment."],
]

const remedyByCode = (error: SqlError) => remedies.find(([code]) => sqlStateOf(error)?.startsWith(code))?.[1]

/** Why a statement failed, in the server's own words where it gave any, and what to do about it. */
export const explainFailure = (error: SqlError): string =>
  sqlStateOf(error) === undefined
    ? "The database did not answer. Check that it is up, then try again."
    : `The database refused: ${messageOf(error).replace(/\.$/, "")}. ${remedyByCode(error) ?? "Its log may say more."}`

const lacksTls = (error: SqlError) => messageOf(error).includes("does not support TLS")

const remedyOfRefusal = (error: SqlError) => {
  const message = messageOf(error)
  if (lacksTls(error)) return "Turn TLS on in the server or, on a network that you trust, use sslmode=prefer."
  if (sqlStateOf(error) !== undefined || isUnreachable(error)) return remedyByCode(error)
  if (/altnames|does not match/i.test(message)) {
    return "Use the host name that the server's certificate has, or sslmode=verify-ca with its sslrootcert."
  }
  if (/has expired|revoked/i.test(message)) return "Renew the server's certificate."
  if (/certificate/i.test(message)) {
    return "Give the authority that signed the server's certificate as sslrootcert=FILE in DATABASE_URL, or in PGSSLROOTCERT."
  }
  return /password/i.test(message) ? "Give the password in DATABASE_URL, PGPASSWORD or the password file." : undefined
}

/** Why no endpoint of an address let us in. That a server has no TLS is no news if plain text was tried as well. */
export const explainRefusals = (errors: ReadonlyArray<SqlError>): { problem: string; remedy: string } => {
  const telling = errors.every(lacksTls) ? errors : errors.filter((error) => !lacksTls(error))
  return {
    problem: [...new Set(telling.map(messageOf))].join("; "),
    remedy: telling.map(remedyOfRefusal).find(Boolean) ?? "Check DATABASE_URL, and that the server is running.",
  }
}
