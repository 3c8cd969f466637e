import { Effect, Layer } from "effect"
import { HttpServer } from "effect/http"
import { Http, type HttpOptions } from "../../src/http.ts"
import type { ServedPack } from "../../src/programs/http/app.ts"

/** Starts a server on a free port until the scope closes, and gives its address. */
export const startServer = <P extends ServedPack = never>(options: HttpOptions<P>) =>
  Effect.flatMap(Layer.build(Http.serve({ port: 0, ...options })), (server) =>
    Effect.provideContext(HttpServer.addressFormattedWith(Effect.succeed), server),
  )

interface Call {
  readonly method?: string
  readonly token?: string | undefined
  readonly headers?: Record<string, string>
  /** Sent as JSON, unless it is a string. */
  readonly body?: unknown
}

/** One request, as a script would make it. */
export const call = (url: string, { body, token, headers, method = body === undefined ? "GET" : "POST" }: Call = {}) =>
  Effect.promise(async () => {
    const response = await fetch(url, {
      method,
      redirect: "manual",
      headers: {
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(token !== undefined && { authorization: `Bearer ${token}` }),
        ...headers,
      },
      ...(body !== undefined && { body: typeof body === "string" ? body : JSON.stringify(body) }),
    })
    const type = response.headers.get("content-type") ?? ""
    const text = type.includes("event-stream") ? String(await response.body?.cancel()) : await response.text()
    return {
      status: response.status,
      headers: response.headers,
      text,
      json: type.includes("json") ? JSON.parse(text) : undefined,
    }
  })
