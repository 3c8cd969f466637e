import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import { Deferred, Effect, Option, Schema, Scope } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { randomUUID } from "node:crypto"
import { readFile, rename, rm, writeFile } from "node:fs/promises"
import { createServer, type RequestListener } from "node:http"
import type { AddressInfo, Socket } from "node:net"
import { join } from "node:path"
import { actorHeader } from "../../http/endpoint/access.ts"

// Only one process can open the embedded database. One that keeps it for long, `serve` or `tick`, answers other
// commands on a private loopback port, and names that port and its token in a file that only its user can read.

const Holder = Schema.Struct({
  role: Schema.Literals(["serve", "tick"]),
  pid: Schema.Int,
  port: Schema.Int,
  /** What the port answers to a greeting, which tells it from a stranger that took it over after a crash. */
  id: Schema.String,
  token: Schema.String,
  /** Where `serve` has the dashboard, once it listens. */
  url: Schema.optional(Schema.String),
})
export type Holder = typeof Holder.Type

const holderFile = (folder: string) => join(folder, "holder.json")

const isAlive = (pid: number) => Option.isSome(Option.liftThrowable(() => process.kill(pid, 0))())

const readHolder = (folder: string) =>
  Effect.tryPromise(() => readFile(holderFile(folder), "utf8")).pipe(
    Effect.flatMap(Schema.decodeEffect(Schema.fromJsonString(Holder))),
  )

const writeHolder = async (folder: string, holder: Holder) => {
  const file = holderFile(folder)
  await writeFile(`${file}.new`, JSON.stringify(holder), { mode: 0o600 })
  await rename(`${file}.new`, file)
}

/** Tells other commands where this process has the dashboard, for the links that they print. */
export const announceUrl = (folder: string, url: string) =>
  Effect.flatMap(Effect.orDie(readHolder(folder)), (holder) =>
    Effect.promise(() => writeHolder(folder, { ...holder, url })),
  )

/** The dashboard's address at the `serve` that holds the folder, if one does. */
export const announcedUrl = (folder: string) =>
  Effect.match(readHolder(folder), {
    onSuccess: ({ pid, url }) => (isAlive(pid) ? url : undefined),
    onFailure: () => undefined,
  })

/**
 * A client of the process that holds the folder, if one does and takes calls. The greeting's connection stays open
 * for as long as the scope, and the holder does not leave before it closes.
 */
export const reachHolder = Effect.fnUntraced(
  function* (folder: string, actor: string) {
    const holder = yield* readHolder(folder)
    if (!isAlive(holder.pid)) return undefined
    const agent = yield* NodeHttpClient.makeAgent({ keepAlive: true })
    const client = HttpClient.mapRequest(
      yield* Effect.provideService(NodeHttpClient.makeNodeHttp, NodeHttpClient.HttpAgent, agent),
      HttpClientRequest.prependUrl(`http://127.0.0.1:${holder.port}`),
    )
    const greeting = yield* Effect.timeout(
      Effect.flatMap(client.get("/hello"), (reply) => reply.text),
      "5 seconds",
    )
    if (greeting !== holder.id) return undefined
    const headers = { authorization: `Bearer ${holder.token}`, [actorHeader]: encodeURIComponent(actor) }
    return { holder, client: HttpClient.mapRequest(client, HttpClientRequest.setHeaders(headers)) }
  },
  Effect.orElseSucceed(() => undefined),
)

/** Takes other commands' calls until the scope closes. `makeListener` runs at the first one, as most passes get none. */
export const offerFolder = Effect.fnUntraced(function* <R>(
  folder: string,
  role: Holder["role"],
  makeListener: (token: string) => Effect.Effect<RequestListener, never, R | Scope.Scope>,
) {
  const [id, token] = [randomUUID(), randomUUID()]
  const wanted = yield* Deferred.make<void>()
  const listener = yield* Deferred.make<RequestListener>()
  // Its scope is opened here, so that it closes only after the last guest has left.
  const make = Scope.provide(makeListener(token), yield* Scope.fork(yield* Effect.scope))
  yield* Effect.forkScoped(Deferred.into(Effect.andThen(Deferred.await(wanted), make), listener))

  const guests = new Set<Socket>()
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    if (request.url === "/hello") return void response.end(id)
    Deferred.doneUnsafe(wanted, Effect.void)
    void Effect.runPromise(Deferred.await(listener)).then(
      (listen) => listen(request, response),
      () => response.destroy(),
    )
  }).on("connection", (socket) => guests.add(socket.once("close", () => guests.delete(socket))))

  const open = async () => {
    await new Promise<void>((resolve, reject) => server.once("error", reject).listen(0, "127.0.0.1", resolve))
    const holder: Holder = { role, pid: process.pid, port: (server.address() as AddressInfo).port, id, token }
    await writeHolder(folder, holder)
  }
  const close = Effect.gen(function* () {
    yield* Effect.promise(() => rm(holderFile(folder), { force: true }))
    const deadline = Date.now() + (role === "tick" ? 60_000 : 2000)
    while (guests.size > 0 && Date.now() < deadline) yield* Effect.sleep("20 millis")
    server.close().closeAllConnections()
  })
  yield* Effect.acquireRelease(Effect.promise(open), () => close)
})
