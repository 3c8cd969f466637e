import { once } from "node:events"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { createServer, type RequestListener } from "node:http"
import type { AddressInfo } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { afterAll, expect, layer } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Logger, Redacted, Schema, Stream } from "effect"
import { HttpRouter, HttpServer, HttpServerResponse } from "effect/http"
import { HttpApiEndpoint } from "effect/http-api"
import { SqlClient } from "effect/sql"
import { ApiClient, apiGroup, dashboardIn, Http, implement, Name } from "../../../src/http.ts"
import { Engine, Job, Jobs } from "../../../src/index.ts"
import { SystemApi } from "../../../src/programs/http/api/system.ts"
import { call, startServer } from "../../support/api.ts"
import { anyDatabase } from "../../support/databases.ts"

const Greet = Job.make("greet", { payload: Schema.Struct({ name: Schema.String }) })
const Anything = Job.make("anything")
const Slow = Job.make("slow")
const [started, released] = [Deferred.makeUnsafe<void>(), Deferred.makeUnsafe<void>()]
const app = Layer.mergeAll(
  Greet.toLayer(() => Effect.void),
  Anything.toLayer(() => Effect.void),
  Slow.toLayer(() => Effect.andThen(Deferred.succeed(started, undefined), Deferred.await(released))),
)

const folder = mkdtempSync(join(tmpdir(), "cronqueue-dashboard-"))
mkdirSync(join(folder, "assets"))
writeFileSync(join(folder, "index.html"), "<title>cronqueue</title>")
writeFileSync(join(folder, "assets/app-1a2b.js"), "export {}")
writeFileSync(join(folder, "private.txt"), "not for the page")
afterAll(() => rmSync(folder, { recursive: true }))

const open = { access: {}, dashboard: dashboardIn(folder) }

const listen = (listener: RequestListener) =>
  Effect.acquireRelease(
    Effect.promise(async () => {
      const server = createServer(listener).listen(0, "127.0.0.1")
      await once(server, "listening")
      return server
    }),
    (server) => Effect.sync(() => server.close().closeAllConnections()),
  ).pipe(Effect.map((server) => `http://127.0.0.1:${(server.address() as AddressInfo).port}`))

layer(Layer.provideMerge(Engine.manual(app), anyDatabase), { excludeTestServices: true })("the server", (it) => {
  it.effect("runs jobs only when /cron/tick is called, by GET or POST", () =>
    Effect.gen(function* () {
      const url = yield* startServer(open)
      for (const method of ["GET", "POST"]) {
        const { json } = yield* call(`${url}/api/v1/jobs`, {
          body: { type: "greet", payload: { name: "a" }, tenant: null },
        })
        expect((yield* call(`${url}/api/v1/jobs/${json.id}`)).json.state).toBe("ready")
        const pass = yield* call(`${url}/cron/tick`, { method })
        expect(pass.json).toMatchObject({
          locked: false,
          processed: 1,
          succeeded: 1,
          retried: 0,
          failed: 0,
          skipped: 0,
        })
      }
    }),
  )

  it.effect("lets a pass finish when its caller hangs up, and tells a second caller that it is locked out", () =>
    Effect.gen(function* () {
      const url = yield* startServer(open)
      const { id } = yield* Slow.enqueue(null)
      const caller = yield* Effect.forkChild(Effect.promise((signal) => fetch(`${url}/cron/tick`, { signal })))
      yield* Deferred.await(started)
      yield* Fiber.interrupt(caller)
      expect((yield* call(`${url}/cron/status?format=json`)).json.lock).not.toBeNull()
      expect((yield* call(`${url}/cron/tick`)).json.locked).toBe(true)
      yield* Deferred.succeed(released, undefined)
      expect((yield* Jobs.await(id)).state).toBe("succeeded")
      expect((yield* Jobs.get(id)).runs).toHaveLength(1)
    }),
  )

  it.effect("gives status as text or JSON, with a crontab line that reaches it and holds no secret", () =>
    Effect.gen(function* () {
      const url = yield* startServer({ path: "/queue", access: { cronSecret: Redacted.make("s3cret") } })
      const page = yield* call(`${url}/queue/cron/status?secret=s3cret`)
      expect(page.headers.get("content-type")).toContain("text/plain")
      expect(page.text).toContain(
        `* * * * * curl -fsS -o /dev/null -X POST -H "Authorization: Bearer $CRONQUEUE_SECRET" '${url}/queue/cron/tick'`,
      )
      expect(page.text).not.toContain("s3cret")
      const asked = yield* call(`${url}/queue/cron/status`, {
        token: "s3cret",
        headers: { accept: "application/json" },
      })
      expect(asked.json.switches).toContainEqual(expect.objectContaining({ name: "master", on: true }))
    }),
  )

  it.effect("refuses bad input with its cause, and stores nothing", () =>
    Effect.gen(function* () {
      const url = yield* startServer(open)
      const before = yield* Jobs.list()
      const nested = (levels: number) => `{"type":"anything","payload":${"[".repeat(levels)}${"]".repeat(levels)}}`
      const cases: Array<[path: string, body: unknown, status: number, cause: string]> = [
        ["jobs", "{", 400, "valid JSON"],
        ["jobs", {}, 400, "type"],
        ["jobs", { type: "gret" }, 400, `Did you mean "greet"?`],
        ["jobs", { type: "greet", payload: { name: 1 } }, 400, "name"],
        ["jobs", { type: "anything", tennant: "a" }, 400, "tennant: This route has no such field"],
        ["jobs", { type: "anything", at: "2027-02-30T08:00:00Z" }, 400, "at: "],
        ["jobs", { type: "anything", at: "2027-03-01T08:00:00" }, 400, "offset"],
        ["jobs", { type: "anything", key: "k".repeat(201) }, 400, "200"],
        ["jobs", { type: "anything", payload: "\0" }, 400, "NUL"],
        ["jobs", { type: "anything", batch: 404 }, 400, "404"],
        ["jobs", { type: "anything", payload: "x".repeat(1_100_000) }, 400, "the limit is 1048576"],
        ["jobs", { type: "anything", payload: "x".repeat(2_200_000) }, 413, "limit"],
        ["jobs", nested(65), 400, "64 levels"],
        ["jobs", nested(200_000), 400, "64 levels"],
        ["jobs/bulk", { jobs: [{ type: "anything" }, { type: "greet" }] }, 400, "Job 2"],
        ["jobs/cancel", {}, 400, "ids or a filter"],
        ["jobs/cancel", { filter: { tenat: "a" } }, 400, "tenat"],
        ["jobs/cancel", { filter: { tenant: null } }, 400, "filter.tenant"],
        ["jobs?state=done", undefined, 400, "succeeded"],
        ["jobs?status=failed", undefined, 400, "status"],
        ["jobs?limit=1001", undefined, 400, "1000"],
        ["jobs?cursor=abc", undefined, 400, "nextCursor"],
        ["jobs?tenant=%00", undefined, 400, "NUL"],
        ["jobs/abc", undefined, 400, "id"],
        ["jobs/99999999999", undefined, 404, "no job 99999999999"],
        ["batches/99999999999", undefined, 404, "no batch"],
        ["nothing", undefined, 404, "openapi.json"],
      ]
      for (const [path, body, status, cause] of cases) {
        const response = yield* call(`${url}/api/v1/${path}`, { body })
        expect({ status: response.status, ...response.json }, `${path}: ${cause}`).toMatchObject({
          status,
          message: expect.stringContaining(cause),
        })
      }
      const form = yield* call(`${url}/api/v1/jobs`, {
        body: { type: "anything" },
        headers: { "content-type": "text/plain" },
      })
      expect(form.json.message).toContain("application/json")
      expect(yield* Jobs.list()).toEqual(before)
    }),
  )

  it.effect("cuts off a body of undeclared length at the limit", () =>
    Effect.gen(function* () {
      const url = yield* startServer(open)
      const body = new Blob([JSON.stringify({ type: "anything", payload: "x".repeat(2_200_000) })]).stream()
      const headers = { "content-type": "application/json" }
      const response = yield* Effect.promise(() =>
        fetch(`${url}/api/v1/jobs`, { method: "POST", headers, body, duplex: "half" }),
      )
      expect(response.status).toBe(413)
    }),
  )

  it.effect("says what to do, on the page and in the log, where the dashboard's files are missing", () =>
    Effect.gen(function* () {
      const logged: Array<unknown> = []
      const access = { adminToken: Redacted.make("secret") }
      const handle = yield* Http.webHandler({ access, dashboard: dashboardIn(join(folder, "absent")) }).pipe(
        Effect.provide(Logger.layer([Logger.make(({ message }) => void logged.push(message))])),
      )
      const request = new Request("http://localhost/")
      const page = yield* Effect.promise(async () => (await handle(request)).text())
      expect(page).toContain("dashboardIn")
      expect(logged.flat()).toEqual([page])
    }),
  )

  it.effect("serves the dashboard under a strict policy, and no file but its own", () =>
    Effect.gen(function* () {
      const url = yield* startServer(open)
      const page = yield* call(`${url}/`)
      expect(page.text).toBe("<title>cronqueue</title>")
      expect(page.headers.get("content-security-policy")).toMatch(
        /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
      )
      expect(page.headers.get("content-security-policy")).not.toContain("unsafe")
      const script = yield* call(`${url}/assets/app-1a2b.js`)
      expect(script.headers.get("content-type")).toContain("javascript")
      expect(script.headers.get("cache-control")).toContain("immutable")
      for (const path of ["/private.txt", "/assets/..%2Fprivate.txt", "/assets/gone.js"]) {
        expect((yield* call(url + path)).status).toBe(404)
      }
      expect((yield* call(`${url}/api/v1/jobs`)).headers.get("cache-control")).toBe("no-store")
    }),
  )

  it.effect("mounts under a path of a host's router, and leaves the host's routes alone", () =>
    Effect.gen(function* () {
      const routes = Layer.merge(
        HttpRouter.add("GET", "/shop", HttpServerResponse.text("shop")),
        Http.routes({ ...open, path: "/admin/queue/" }),
      )
      const host = yield* HttpRouter.serve(routes, { disableLogger: true, disableListenLog: true }).pipe(
        Layer.provideMerge(NodeHttpServer.layerTest),
        Layer.build,
      )
      const url = yield* Effect.provideContext(HttpServer.addressFormattedWith(Effect.succeed), host)
      const shop = yield* call(`${url}/shop`)
      expect([shop.text, shop.headers.get("content-security-policy")]).toEqual(["shop", null])
      expect((yield* call(`${url}/admin/queue`)).headers.get("location")).toBe("./queue/")
      expect((yield* call(`${url}/admin/queue/`)).text).toContain("cronqueue")
      expect((yield* call(`${url}/admin/queue/api/v1/types`)).json).toEqual(["anything", "greet", "slow"])
      expect((yield* call(`${url}/admin/queue/api/v1/openapi.json`)).json.servers).toEqual([{ url: "/admin/queue" }])
      expect((yield* call(`${url}/api/v1/types`)).status).toBe(404)
    }),
  )

  it.effect("mounts in a plain Node server, also behind a router that cuts the path off", () =>
    Effect.gen(function* () {
      const handler = yield* Http.nodeHandler({ ...open, path: "/queue" })
      const cutting: RequestListener = (request, response) =>
        handler(
          Object.assign(request, { originalUrl: request.url, url: request.url?.slice("/queue".length) }),
          response,
        )
      for (const listener of [handler, cutting]) {
        expect((yield* call(`${yield* listen(listener)}/queue/api/v1/types`)).json).toContain("greet")
      }
    }),
  )

  it.effect("mounts as a web handler, which cannot tell who is local and so needs a token", () =>
    Effect.gen(function* () {
      const request = () =>
        new Request("http://localhost/q/api/v1/types", { headers: { host: "localhost", authorization: "Bearer t" } })
      const guarded = yield* Http.webHandler({ path: "/q", access: { readToken: Redacted.make("t") } })
      expect(yield* Effect.promise(() => guarded(request()).then((response) => response.json()))).toContain("greet")
      const unguarded = yield* Http.webHandler({ path: "/q", access: {} })
      expect((yield* Effect.promise(() => unguarded(request()))).status).toBe(403)
    }),
  )

  it.effect(
    "serves a pack's endpoints to the same typed client in process and over HTTP, and keeps a defect's text back",
    () =>
      Effect.gen(function* () {
        const EchoApi = apiGroup(
          "echo",
          HttpApiEndpoint.get("say", "/echo/:word", { params: { word: Name }, success: Schema.String }),
        )
        const echo = implement(EchoApi, {
          say: ({ params }) =>
            params.word === "die" ? Effect.die(new Error("password=hunter2")) : Effect.succeed(params.word),
        })
        const packs = [{ name: "echo", api: [echo] }]
        const handler = yield* Http.nodeHandler({ ...open, packs })
        for (const client of [Http.inProcess({ packs }), ApiClient.remote({ url: yield* listen(handler) })]) {
          const api = yield* Effect.provide(ApiClient.for(EchoApi), yield* Layer.build(client))
          const word = `a/b?;%#${"ő".repeat(190)}`
          expect(yield* api.say({ params: { word } })).toBe(word)
          const error = yield* Effect.flip(api.say({ params: { word: "die" } }))
          expect([error._tag, error.message.includes("hunter2")]).toEqual(["InternalError", false])
        }
      }),
  )

  it.effect("streams events as they happen", () =>
    Effect.gen(function* () {
      const system = yield* Effect.provide(
        ApiClient.for(SystemApi),
        ApiClient.remote({ url: yield* startServer(open) }),
      )
      const { id } = yield* Anything.enqueue(null)
      const [ended] = yield* (yield* system.events()).pipe(
        Stream.tap(({ event }) => (event === "Connected" ? Engine.tick() : Effect.void)),
        Stream.filter(({ event }) => event === "RunEnded"),
        Stream.take(1),
        Stream.runCollect,
      )
      expect(ended?.data).toMatchObject({ id, type: "anything", outcome: "succeeded" })
    }),
  )

  it.effect("labels metrics by declared type only", () =>
    Effect.gen(function* () {
      const url = yield* startServer(open)
      yield* Greet.enqueue({ name: "a" }, { tenant: "acme" })
      yield* Engine.tick()
      yield* Greet.enqueue({ name: "b" }, { tenant: "acme", delay: "1 day" })
      yield* Jobs.enqueueMany([{ type: "stray-1" }, { type: "stray-2" }])
      const { text } = yield* call(`${url}/metrics`)
      expect(text).toContain(`cronqueue_jobs{type="greet",state="scheduled"} 1`)
      expect(text).toContain(`cronqueue_jobs{type="(undeclared)",state="ready"} 2`)
      expect(text).toMatch(/cronqueue_runs_total\{type="greet",outcome="succeeded"\} [1-9]/)
      expect(text).toContain("cronqueue_database_up 1")
      expect(text).toMatch(/^cronqueue_ok 0$[^]*^cronqueue_problems\{code="no_handler"\} 2$/m)
      expect(text).not.toMatch(/acme|stray/)
    }),
  )

  it.effect("says that a port is taken", () =>
    Effect.gen(function* () {
      const port = Number(new URL(yield* startServer(open)).port)
      expect((yield* Effect.flip(Layer.build(Http.serve({ ...open, port })))).message).toContain("the port is in use")
    }),
  )

  it.effect("is alive but not ready while it cannot store a job", () =>
    Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      const url = yield* startServer(open)
      expect((yield* call(`${url}/readyz`)).status).toBe(200)
      yield* Effect.acquireRelease(sql`alter table cronqueue.job rename to away`, () =>
        Effect.orDie(sql`alter table cronqueue.away rename to job`),
      )
      expect((yield* call(`${url}/readyz`)).status).toBe(503)
      expect((yield* call(`${url}/healthz`)).status).toBe(200)
      expect((yield* call(`${url}/metrics`)).text).toContain("cronqueue_database_up 0")
    }),
  )
})
