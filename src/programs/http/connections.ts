import { PgClient } from "@effect/sql-pg/PgClient"
import { Context, Effect } from "effect"
import type { HttpApiEndpoint } from "effect/http-api"
import { Reactivity } from "effect/reactivity"
import { SqlClient } from "effect/sql/SqlClient"
import { Cronqueue, type EngineParts } from "../../services/cronqueue.ts"
import { isPostgres, poolBeside } from "../../services/database/postgres.ts"
import { makeReadiness } from "../../services/operations/readiness.ts"
import { Simulation } from "../../services/settings.ts"
import { audienceOf } from "./api/group.ts"

type Endpoint = Pick<HttpApiEndpoint.Top, "annotations" | "method" | "path">

/** Monitoring has to go on while searches and exports have taken all of their connections. */
const monitoringPaths = new Set(["/metrics", "/cron/status", "/api/v1/status"])

/** Which connections serve a request. Requests that change something use the host's, as enqueues do. */
export interface RequestConnections {
  /** Services that put an endpoint's statements on its own pool. */
  readonly servicesFor: (endpoint: Endpoint) => Context.Context<never>
  /** The engine on connections that only look up who is calling, so that slow searches keep nobody out. */
  readonly forCredentials: EngineParts
  /** Why this instance cannot store a job, if it cannot. */
  readonly whyNotReady: Effect.Effect<string | undefined>
}

export const makeRequestConnections = Effect.gen(function* () {
  const engine = yield* Cronqueue
  const { sql } = engine
  if (!isPostgres(sql) || (yield* Simulation) !== undefined) {
    return {
      servicesFor: () => Context.empty(),
      forCredentials: engine,
      whyNotReady: makeReadiness(sql),
    } satisfies RequestConnections
  }

  // A pack's handler may rely on the name transforms of the host's client.
  const { transformQueryNames, transformResultNames } = sql.config
  const open = (maxConnections: number) =>
    poolBeside(sql, { maxConnections, idleTimeout: "1 minute", transformQueryNames, transformResultNames }).pipe(
      Effect.orDie,
    )
  const servicesOf = (client: PgClient & SqlClient) =>
    Context.make(Cronqueue, { ...engine, sql: client.withoutTransforms() }).pipe(
      Context.add(SqlClient, client),
      Context.add(PgClient, client),
    )
  const readers = servicesOf(yield* open(4))
  const monitoring = servicesOf(yield* open(2))

  return {
    servicesFor: (endpoint) => {
      if (monitoringPaths.has(endpoint.path)) return monitoring
      return endpoint.method === "GET" && audienceOf(endpoint) !== "cron" ? readers : Context.empty()
    },
    forCredentials: { ...engine, sql: (yield* open(2)).withoutTransforms() },
    whyNotReady: makeReadiness(yield* open(1)),
  } satisfies RequestConnections
}).pipe(Effect.provide(Reactivity.layer))
