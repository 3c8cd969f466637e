import * as PgConnection from "@effect/sql-pg/PgConnection"
import { type Duration, Effect, Fiber, Option, Result } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Endpoint } from "../address/endpoints.ts"
import { isBusy, isUnreachable } from "./failures.ts"

/** Tells one running server from another, such as a primary from the replica that has taken its address. */
export const serverIdentity = "extract(epoch from pg_postmaster_start_time())::text"

/**
 * Tries endpoints in order, and gives the first that takes writes or else the first that answers.
 * It also gives the errors of those that it passed over, and fails with them if none answers.
 */
export const locate = Effect.fnUntraced(function* <A extends { readonly readOnly: boolean }>(
  endpoints: ReadonlyArray<Endpoint>,
  ask: (endpoint: Endpoint) => Effect.Effect<A, SqlError>,
) {
  const errors: Array<SqlError> = []
  const settled = new Set<string>()
  let readOnly: { readonly endpoint: Endpoint; readonly answer: A } | undefined
  for (const endpoint of endpoints) {
    const server = `${endpoint.host}:${endpoint.port}`
    if (settled.has(server)) continue
    const result = yield* Effect.result(ask(endpoint))
    // The other choice of TLS is only for a server that has turned this one down, not for one that is away or busy.
    if (Result.isSuccess(result) || isUnreachable(result.failure) || isBusy(result.failure)) settled.add(server)
    if (Result.isFailure(result)) errors.push(result.failure)
    else if (result.success.readOnly) readOnly ??= { endpoint, answer: result.success }
    else return { endpoint, answer: result.success, errors }
  }
  return readOnly === undefined ? yield* Effect.fail(errors) : { ...readOnly, errors }
})

/** What a new connection finds at an endpoint. */
export interface Sighting {
  readonly readOnly: boolean
  /** Missing where the server took the connection and then did not answer in time, as a full pooler does. */
  readonly server?: string
  /** The beginnings of this role's statements that have run for a while. Missing where the server does not show them. */
  readonly running?: ReadonlyArray<string> | null
}

// Quick statements are left out, because other sessions send the same texts all the time.
const sighting = `
  select json_build_object(
    'server', ${serverIdentity},
    'readOnly', current_setting('transaction_read_only')::boolean,
    'running', case when exists (select from pg_stat_activity where pid = pg_backend_pid() and query like '%running%')
      then array(select query from pg_stat_activity
        where datname = current_database() and usename = session_user and state = 'active'
          and query_start < clock_timestamp() - interval '1 second') end)::text`

const patience: Duration.Input = "3 seconds"

/** Looks at an endpoint through a connection that is opened for the purpose, since any older one may be the silent one. */
export const look = Effect.fnUntraced(function* (endpoint: Endpoint) {
  const connection = yield* PgConnection.make({ ...endpoint, connectTimeout: patience, prepare: false })
  // Left running and not interrupted: the driver would spend seconds on cancelling it. It ends with the connection.
  const asking = yield* Effect.forkDetach(Effect.option(connection.queryValues(sighting)))
  const rows = Option.flatten(yield* Effect.timeoutOption(Fiber.join(asking), patience))
  const seen: Sighting = Option.isSome(rows) ? JSON.parse(String(rows.value[0]?.[0])) : { readOnly: false }
  return seen
}, Effect.scoped)
