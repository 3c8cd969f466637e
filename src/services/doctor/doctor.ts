import { Config, Effect, identity, type Layer, Option } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { messageOfCause } from "../../domain/failure.ts"
import { Cronqueue } from "../cronqueue.ts"
import { folderOf } from "../database/embedded.ts"
import { pgliteOf } from "../database/pglite.ts"
import { isPostgres } from "../database/postgres.ts"
import { readSession } from "../database/pool/session.ts"
import { collectionOf, registerEffect, type Registry } from "../registry.ts"
import { defaultZone, type EngineOptions } from "../settings.ts"
import { type DoctorReport, faultsOr, type DoctorFinding, fine, problem, reportOf, warning } from "./report.ts"
import * as Role from "./role.ts"
import * as Server from "./server.ts"
import * as Tables from "./tables.ts"

type Check<R = never> = Effect.Effect<ReadonlyArray<Omit<DoctorFinding, "check">>, unknown, R>

const CheckKind = collectionOf<Check>("doctor's check")

/** Adds a check of an app's or a pack's own to the doctor's. It runs only when the doctor is asked. */
export const check = <E, R>(
  name: string,
  examine: Effect.Effect<ReadonlyArray<Omit<DoctorFinding, "check">>, E, R>,
): Layer.Layer<never, never, Registry | R> =>
  registerEffect<Check, Effect.Success<Check>, E, R>(CheckKind, name, examine, identity)

const shortestSecret = 16

const tokens = Effect.gen(function* () {
  const short = yield* Effect.filter(["CRONQUEUE_ADMIN_TOKEN", "CRONQUEUE_READ_TOKEN", "CRONQUEUE_SECRET"], (name) =>
    Effect.map(Config.withDefault(Config.String(name), ""), (text) => text !== "" && text.length < shortestSecret),
  )
  return faultsOr(
    fine("tokens_ok", "No token is short enough to guess."),
    short.map((name) =>
      warning("token_short", `${name} is short enough to guess.`, "Make one with `openssl rand -hex 32`.", { name }),
    ),
  )
})

const embedded = (folder: string | undefined) =>
  warning(
    "embedded",
    `The database is the embedded one${folder ? `, in ${folder}` : ""}. A power cut can lose or damage it.`,
    "Back it up or, for jobs that must outlive the machine, run `cronqueue move-to-postgres`.",
    { folder: folder ?? null },
  )

/** A check that cannot be made is itself a finding, and does not stop the others. */
const examine = <R>([name, run]: readonly [string, Check<R>]): Effect.Effect<ReadonlyArray<DoctorFinding>, never, R> =>
  Effect.timeout(run, "20 seconds").pipe(
    Effect.catchCause((cause) => {
      const error = messageOfCause(cause)
      return Effect.succeed([problem("check_failed", `It could not be checked: ${error}`, null, { error })])
    }),
    Effect.map((verdicts) => verdicts.map((verdict) => ({ check: name, ...verdict }))),
  )

const databaseChecks = Effect.fnUntraced(function* (zone: string, migrate: boolean) {
  const sql = yield* SqlClient
  const onEither = { schema: Tables.schema(migrate), clock: Tables.clock(zone) }
  if (!isPostgres(sql)) {
    const pglite = pgliteOf(sql)
    return { server: Effect.succeed([embedded(pglite && folderOf(pglite))]), ...onEither }
  }
  const session = yield* readSession(sql)
  const isBehind = Effect.orElseSucceed(
    Effect.map(Tables.schemaMismatch, (mismatch) => mismatch?.behind === "database"),
    () => false,
  )
  return {
    server: Effect.succeed(Server.server(session)),
    tls: Server.tls(sql),
    // A standby refuses LISTEN, which says nothing of a pooler.
    pooler: session.standby ? Effect.succeed([]) : Server.pooler(sql),
    connections: Server.connections(sql),
    settings: Role.settings(sql, session),
    privileges: Effect.flatMap(isBehind, (behind) => Role.privileges(sql, session, migrate && behind)),
    upkeep: Server.upkeep(sql),
    ...onEither,
  }
})

/**
 * Checks what the engine assumes of its database, role, pooler, clock and keys, and changes nothing.
 * It needs no engine, so it also works where one refuses to start. Inside one, it takes that engine's options and
 * adds the checks of its app and packs.
 */
export const run = Effect.fnUntraced(function* (
  options: Pick<EngineOptions, "zone" | "migrate"> = {},
): Effect.fn.Return<DoctorReport, never, SqlClient> {
  const engine = Option.getOrUndefined(yield* Effect.serviceOption(Cronqueue))
  const { zone = defaultZone, migrate = true } = { ...engine?.settings, ...options }
  const sql = (yield* SqlClient).withoutTransforms()
  return yield* Effect.gen(function* () {
    const ofDatabase = yield* Effect.catch(databaseChecks(zone, migrate), (error) =>
      Effect.succeed({ server: Effect.fail(error) }),
    )
    const checks: ReadonlyArray<readonly [string, Check<SqlClient>]> = [
      ...Object.entries<Check<SqlClient>>({ ...ofDatabase, tokens }),
      ...(engine?.registry.all(CheckKind) ?? []),
    ]
    return reportOf((yield* Effect.forEach(checks, examine)).flat())
  }).pipe(Effect.provideService(SqlClient, sql))
})
