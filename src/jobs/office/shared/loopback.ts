import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Effect, Scope } from "effect"
import type { HttpServerRequest, HttpServerResponse } from "effect/http"

/**
 * Serves `app` on 127.0.0.1 until the scope closes, and returns its origin. `app` sees the caller's clock.
 *
 * It closes without the usual grace period, which would never end under a test clock.
 */
export const serveOnLoopback = Effect.fnUntraced(function* <E>(
  app: Effect.Effect<HttpServerResponse.HttpServerResponse, E, HttpServerRequest.HttpServerRequest>,
  port = 0,
) {
  // In the caller's own scope, open requests would be the first to end, before whatever is waiting for them.
  const requests = yield* Scope.fork(yield* Effect.scope)
  // Idle connections stay open: closing one races the client's next request on it.
  const server = createServer(
    { keepAliveTimeout: 0 },
    yield* NodeHttpServer.makeHandler(Effect.interruptible(app), { scope: requests }),
  )
  yield* Effect.acquireRelease(
    Effect.callback<void>((resume) => {
      server.once("error", (error) => resume(Effect.die(error)))
      server.listen(port, "127.0.0.1", () => resume(Effect.void))
    }),
    () => Effect.sync(() => server.close().closeAllConnections()),
  )
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
})
