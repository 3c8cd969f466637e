import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"
import { Effect } from "effect"

/** A webhook's other end. It answers with `state.status`. */
export const startReceiver = Effect.gen(function* () {
  const state = { status: 200 }
  const received: Array<{ path: string | undefined; body: string }> = []
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      received.push({ path: request.url, body })
      response.writeHead(state.status).end()
    })
  }).listen(0, "127.0.0.1")
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close().closeAllConnections()))
  yield* Effect.promise(() => once(server, "listening"))
  return { state, received, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }
})
