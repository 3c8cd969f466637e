import type { IncomingMessage, ServerResponse } from "node:http"
import { Effect, Redacted, Scope } from "effect"
import { messageOf } from "../../domain/failure.ts"
import type { HttpOptions as EngineOptions } from "../../programs/http/app.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import type { HttpOptions } from "../face/queue.ts"
import type { Session } from "./session.ts"

type Server = typeof import("../../programs/http/server.ts")

const secret = (text: string | undefined) => (text?.trim() ? Redacted.make(text.trim()) : undefined)

const accessOf = <Incoming>(options: HttpOptions<Incoming>): EngineOptions["access"] => {
  const { authenticate } = options
  const access: EngineOptions["access"] = {
    adminToken: secret(options.adminToken),
    readToken: secret(options.readToken),
    cronSecret: secret(options.cronSecret),
    authenticate: authenticate && (({ source }) => Effect.promise(async () => authenticate(source as Incoming))),
  }
  return Object.values(access).some(Boolean) ? access : undefined
}

/** Loads the HTTP code at the first request. It is built again once `work` has replaced the session's services. */
const onDemand = <Services, Incoming, Handler>(
  session: Session<Services>,
  options: HttpOptions<Incoming>,
  make: (server: Server, options: EngineOptions) => Effect.Effect<Handler, unknown, Cronqueue | Scope.Scope>,
) => {
  const build = async () => {
    const server = await import("../../programs/http/server.ts")
    const { dashboardIn } = await import("../../programs/http/dashboard.ts")
    const dashboard = options.dashboardIn === undefined ? undefined : dashboardIn(options.dashboardIn)
    const own = { path: options.path, access: accessOf(options), dashboard }
    return session.run(() => Scope.provide(make(server, own), session.scope))
  }
  const built = new WeakMap<object, Promise<Handler>>()
  return async (): Promise<Handler> => {
    const { context } = session
    if (session.isClosed || !built.has(context)) built.set(context, build())
    return built.get(context)!.catch((error: unknown) => {
      built.delete(context)
      throw error
    })
  }
}

const json = { "content-type": "application/json" }
const unavailable = (error: unknown) => JSON.stringify({ _tag: "Unavailable", message: messageOf(error) })

const bodyIsGone = JSON.stringify({
  _tag: "InternalError",
  message: "The app has read this request's body before cronqueue could. Mount nodeHandler before express.json().",
})

export const nodeHandlerOf = <Services, Incoming extends IncomingMessage>(
  session: Session<Services>,
  options: HttpOptions<Incoming>,
) => {
  const handler = onDemand(session, options, (server, own) => server.nodeHandler(own))
  return (request: Incoming, response: ServerResponse): void => {
    if (request.readableDidRead) return void response.writeHead(500, json).end(bodyIsGone)
    void handler().then(
      (handle) => handle(request, response),
      (error: unknown) => response.writeHead(503, json).end(unavailable(error)),
    )
  }
}

export const webHandlerOf = <Services>(session: Session<Services>, options: HttpOptions<Request>) => {
  const handler = onDemand(session, options, (server, own) => server.webHandler(own))
  return (request: Request): Promise<Response> =>
    handler().then(
      (handle) => handle(request),
      (error: unknown) => new Response(unavailable(error), { status: 503, headers: json }),
    )
}
