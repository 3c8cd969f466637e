import { createServer } from "node:http"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Effect, Layer, Predicate, Scope } from "effect"
import {
  HttpClient,
  HttpClientRequest,
  HttpEffect,
  HttpMiddleware,
  HttpRouter,
  HttpServer,
  HttpServerRequest,
  HttpServerResponse,
} from "effect/http"
import { anyExist } from "../../services/people/users.ts"
import { type HttpOptions, makeApp, mountPathOf, resolveAccess, type ServedPack } from "./app.ts"
import { CannotListen } from "./cannot-listen.ts"
import { ApiClient } from "./client.ts"
import { isOpenWithoutUsers } from "./endpoint/access.ts"
import { isLoopback } from "./endpoint/origin.ts"

const mount = <P extends ServedPack>(router: HttpRouter.HttpRouter, options: HttpOptions<P>) =>
  Effect.flatMap(makeApp(options), (app) => {
    const path = mountPathOf(options)
    return (path === "" ? router : router.prefixed(path)).add("*", "/*", app)
  })

/** Routes for a host's own `HttpRouter`. */
export const routes = <P extends ServedPack = never>(options: HttpOptions<P> = {}) =>
  HttpRouter.use((router) => mount(router, options))

const standaloneApp = <P extends ServedPack>(options: HttpOptions<P>) =>
  Effect.flatMap(HttpRouter.make, (router) => Effect.map(mount(router, options), () => router.asHttpEffect()))

// A dashboard's polling would bury the jobs' spans, and a span's address may hold the cron secret.
const untraced = Layer.succeed(
  HttpMiddleware.TracerDisabledWhen,
  (request) => request.method === "GET" || request.url.includes("?"),
)

/** A `(request, response)` listener for `node:http`, Express and their kin. It works until the scope closes. */
export const nodeHandler = Effect.fnUntraced(function* <P extends ServedPack = never>(options: HttpOptions<P> = {}) {
  const app = yield* standaloneApp(options)
  const handle = yield* Effect.provide(NodeHttpServer.makeHandler(app, { scope: yield* Effect.scope }), untraced)
  return ((request, response) => {
    // Express cuts the mount path off the address, and keeps the whole one here.
    if (Predicate.hasProperty(request, "originalUrl")) request.url = String(request.originalUrl)
    handle(request, response)
  }) satisfies typeof handle
})

/** A `Request` to `Response` function for Hono, Next.js and their kin. It works until the scope closes. */
export const webHandler = Effect.fnUntraced(function* <P extends ServedPack = never>(options: HttpOptions<P> = {}) {
  const context = yield* Effect.provide(Effect.context<never>(), untraced)
  const handle = HttpEffect.toWebHandlerWith<never, HttpServerRequest.HttpServerRequest | Scope.Scope>(context)(
    yield* standaloneApp(options),
  )
  return (request: Request): Promise<Response> => handle(request)
})

const listenFailure = (cause: unknown) =>
  Predicate.hasProperty(cause, "code") && cause.code === "EADDRINUSE"
    ? "the port is in use. Stop what holds it, or choose another port."
    : `${cause instanceof Error ? cause.message : String(cause)}.`

/** A server of its own, on 127.0.0.1:4280 by default. With no token and no user, it refuses any address but loopback. */
export const serve = <P extends ServedPack = never>(
  options: HttpOptions<P> & { readonly host?: string | undefined; readonly port?: number | undefined } = {},
) =>
  Layer.unwrap(
    Effect.gen(function* () {
      const { host = "127.0.0.1", port = 4280 } = options
      const access = yield* resolveAccess(options)
      if (isOpenWithoutUsers(access) && !isLoopback(host) && !(yield* Effect.orElseSucceed(anyExist, () => false))) {
        const reason =
          "anyone who can reach it could run jobs. Set CRONQUEUE_ADMIN_TOKEN, run `cronqueue users add NAME --role admin`, or stay on 127.0.0.1."
        return yield* new CannotListen({ host, port, reason })
      }
      const listener = NodeHttpServer.layerServer(createServer, {
        host,
        port,
        gracefulShutdownTimeout: "1 second",
      }).pipe(
        Layer.catch((error) =>
          Layer.unwrap(Effect.fail(new CannotListen({ host, port, reason: listenFailure(error.cause) }))),
        ),
      ) as Layer.Layer<HttpServer.HttpServer, CannotListen>
      const app = yield* standaloneApp({ ...options, access })
      return HttpServer.serve(app).pipe(Layer.provide(untraced), Layer.provideMerge(listener))
    }),
  )

/** An `ApiClient` that calls the handlers with no socket and needs no token. `actor` is its name in the audit log. */
export const inProcess = <P extends ServedPack = never>(
  options: Pick<HttpOptions<P>, "packs" | "tickCommand"> & { readonly actor?: string | undefined } = {},
) =>
  Layer.effect(
    ApiClient,
    Effect.gen(function* () {
      const caller = { name: options.actor ?? "library", role: "admin" } as const
      const app = yield* makeApp<P>({
        ...options,
        dashboard: false,
        access: { authenticate: () => Effect.succeed(caller) },
      })
      const scope = yield* Effect.scope
      return HttpClient.make((request) =>
        app.pipe(
          Effect.map((response) => HttpServerResponse.toClientResponse(response, { request })),
          Effect.provideService(HttpServerRequest.HttpServerRequest, HttpServerRequest.fromClientRequest(request)),
          Effect.provideService(Scope.Scope, scope),
        ),
      ).pipe(HttpClient.mapRequest(HttpClientRequest.prependUrl("http://localhost")))
    }),
  )
