import { Context, Effect, Function, Layer } from "effect"
import { HttpRouter, HttpServer, HttpServerError, HttpServerRequest, HttpServerResponse } from "effect/http"
import type { Cronqueue } from "../../services/cronqueue.ts"
import type { Pack } from "../pack.ts"
import { featuresAskedBy } from "./api/scope.ts"
import { makeRequestConnections } from "./connections.ts"
import { type DashboardFiles, dashboardRoutes, packagedDashboard } from "./dashboard.ts"
import { type Access, accessFromEnvironment, isOpenWithoutUsers } from "./endpoint/access.ts"
import { AdmitsLocalScripts } from "./endpoint/admit.ts"
import type { ApiModule, NeedsOf } from "./endpoint/implement.ts"
import { Mount } from "./endpoint/mount.ts"
import { refusalOfCookies, refusalWhileOpen } from "./endpoint/origin.ts"
import { makeUsersExist } from "./endpoint/users-exist.ts"
import { guardLayer } from "./guard.ts"
import { engineApi } from "./modules.ts"
import { endpointsOf, openApiDocument } from "./openapi.ts"

/** What the server takes from a pack. */
export interface ServedPack {
  readonly name: string
  readonly api: ReadonlyArray<ApiModule<unknown>>
  readonly isSetUp?: Pack["isSetUp"]
}

/** What to serve, where, and to whom. */
export interface HttpOptions<P extends ServedPack = never> {
  /** The path that everything is served under, such as `/admin/queue`. Default: the root. */
  readonly path?: `/${string}` | undefined
  /** Default: `CRONQUEUE_ADMIN_TOKEN`, `CRONQUEUE_READ_TOKEN` and `CRONQUEUE_SECRET`. */
  readonly access?: Access | undefined
  /** Packs whose endpoints are served beside the engine's. */
  readonly packs?: ReadonlyArray<P> | undefined
  /** Where the dashboard's files come from, or `false` for none. Default: this package's. */
  readonly dashboard?: DashboardFiles | false | undefined
  /** The shell command that runs one pass, which status shows in the crontab line. Default: a request to `/cron/tick`. */
  readonly tickCommand?: string | undefined
}

const securityHeaders = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
}

const withSecurityHeaders = (response: HttpServerResponse.HttpServerResponse) =>
  HttpServerResponse.setHeaders(response, {
    "cache-control": response.headers["cache-control"] ?? "no-store",
    ...(response.status === 401 && { "www-authenticate": "Bearer" }),
    ...securityHeaders,
  })

const refusal = (status: number, _tag: string, message: string) =>
  HttpServerResponse.jsonUnsafe({ _tag, message }, { status })

export const resolveAccess = (options: Pick<HttpOptions, "access">) =>
  options.access ? Effect.succeed(options.access) : Effect.orDie(accessFromEnvironment)

export const mountPathOf = (options: Pick<HttpOptions, "path">) => options.path?.replace(/\/+$/, "") ?? ""

/** Every route as one Effect, which answers a request whose address has lost the mount path. */
export const makeApp = Effect.fnUntraced(function* <P extends ServedPack>(options: HttpOptions<P>) {
  const access = yield* resolveAccess(options)
  const { packs = [], dashboard = packagedDashboard, tickCommand } = options
  const path = mountPathOf(options)
  const modules = [...engineApi, ...packs.flatMap((pack) => pack.api)] as Array<
    ApiModule<Cronqueue | Mount | NeedsOf<P["api"][number]>>
  >
  const groups = modules.map((module) => module.group)
  const document = Function.memoize((all: typeof groups) => HttpServerResponse.jsonUnsafe(openApiDocument(all, path)))

  const connections = yield* makeRequestConnections
  const endpoints = [...endpointsOf(groups).values()]
  const admitsLocalScripts = yield* AdmitsLocalScripts
  const usersExist = yield* makeUsersExist(connections.forCredentials, isOpenWithoutUsers(access))
  const router = yield* Layer.mergeAll(
    HttpRouter.add(
      "GET",
      "/api/v1/openapi.json",
      Effect.sync(() => document(groups)),
    ),
    dashboard ? dashboardRoutes(dashboard) : Layer.empty,
    ...modules.map((module) => Layer.fresh(module.routes)),
  ).pipe(
    Layer.provide([
      guardLayer({ access, usersExist, admitsLocalScripts, features: featuresAskedBy(endpoints) }, connections),
      HttpServer.layerServices,
      Layer.succeed(Mount, {
        path,
        access,
        tickCommand,
        whyNotReady: connections.whyNotReady,
        scope: yield* Effect.scope,
        packs,
        endpoints,
      }),
    ]),
    Layer.provideMerge(Layer.fresh(HttpRouter.layer)),
    Layer.build,
    Effect.map((built) => Context.get(built, HttpRouter.HttpRouter).asHttpEffect()),
    // A name has up to 200 characters, and each can take nine in an address.
    Effect.provideService(HttpRouter.RouterConfig, { maxParamLength: 2000 }),
  )

  return Effect.gen(function* () {
    const request = yield* HttpServerRequest.HttpServerRequest
    const whileOpen = isOpenWithoutUsers(access) ? refusalWhileOpen(request) : undefined
    const reason =
      whileOpen !== undefined && !(yield* usersExist.lastKnown)
        ? whileOpen
        : refusalOfCookies(request, access.authenticate !== undefined)
    return reason === undefined ? yield* router : refusal(403, "Forbidden", reason)
  }).pipe(
    Effect.catch((error) =>
      HttpServerError.isHttpServerError(error) && error.reason._tag === "RouteNotFound"
        ? Effect.succeed(refusal(404, "NotFound", "No such route. /api/v1/openapi.json lists them."))
        : Effect.die(error),
    ),
    Effect.map(withSecurityHeaders),
  )
})
