import { request } from "node:http"
import { expect, layer } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Redacted } from "effect"
import { Http } from "../../../src/http.ts"
import { Engine, Job, Jobs, Switches } from "../../../src/index.ts"
import { call, startServer } from "../../support/api.ts"
import { anyDatabase } from "../../support/databases.ts"

const Ping = Job.make("ping")
const engine = Layer.provideMerge(Engine.manual(Ping.toLayer(() => Effect.void)), anyDatabase)

const [admin, read, secret] = ["admin-token-value", "read-token-value", "cron-secret-value"]
const tokens = { adminToken: Redacted.make(admin), readToken: Redacted.make(read) }
const cronSecret = Redacted.make(secret)

/** `fetch` does not let a caller choose these headers. */
const statusWith = (url: string, headers: Record<string, string>, method = "GET") =>
  Effect.callback<number | undefined>((resume) => {
    request(url, { method, headers }, (response) => resume(Effect.succeed(response.resume().statusCode))).end()
  })

layer(engine, { excludeTestServices: true })("who gets in", (it) => {
  it.effect("the read token changes nothing, and is told which token would", () =>
    Effect.gen(function* () {
      const url = yield* startServer({ access: tokens })
      const refused = yield* call(`${url}/api/v1/switches/master`, { method: "PUT", token: read, body: { on: false } })
      expect(refused).toMatchObject({
        status: 403,
        json: { message: expect.stringContaining("CRONQUEUE_ADMIN_TOKEN") },
      })
      expect(yield* Switches.isOn("master")).toBe(true)
      expect((yield* call(`${url}/api/v1/session`, { token: read })).json).toMatchObject({
        role: "read",
        signedIn: true,
      })
      expect((yield* call(`${url}/api/v1/session`)).headers.get("www-authenticate")).toBe("Bearer")
    }),
  )

  it.effect("the cron secret guards /cron even with no token set, in the address or as a bearer token", () =>
    Effect.gen(function* () {
      const url = yield* startServer({ access: { cronSecret } })
      const statusOf = (path: string, token?: string) => Effect.map(call(url + path, { token }), ({ status }) => status)
      expect(yield* statusOf("/cron/tick")).toBe(403)
      expect(yield* statusOf("/cron/tick?secret=")).toBe(403)
      expect(yield* statusOf(`/cron/tick?secret=${secret}x`)).toBe(403)
      expect(yield* statusOf(`/cron/tick?secret=${secret}`)).toBe(200)
      expect(yield* statusOf("/cron/status", secret)).toBe(200)
      expect(yield* statusOf("/api/v1/jobs")).toBe(200)
    }),
  )

  it.effect("with tokens and no cron secret, /cron needs the admin token, and never takes it from the address", () =>
    Effect.gen(function* () {
      const url = yield* startServer({ access: tokens })
      expect((yield* call(`${url}/cron/status`)).status).toBe(403)
      expect((yield* call(`${url}/cron/status`, { token: read })).status).toBe(403)
      expect((yield* call(`${url}/cron/status?secret=${admin}`)).status).toBe(403)
      expect((yield* call(`${url}/cron/status`, { token: admin })).status).toBe(200)
    }),
  )

  it.effect("tokens come from the environment, where a blank one is not set", () =>
    Effect.gen(function* () {
      const environment = ConfigProvider.fromUnknown({ CRONQUEUE_ADMIN_TOKEN: " ", CRONQUEUE_READ_TOKEN: `${read}\n` })
      const url = yield* Effect.provide(startServer({}), ConfigProvider.layer(environment))
      expect((yield* call(`${url}/api/v1/jobs`, { token: read })).status).toBe(200)
      expect((yield* call(`${url}/api/v1/jobs`, { token: "" })).status).toBe(401)
    }),
  )

  it.effect("with no token set, the server refuses to start on any address but loopback", () =>
    Effect.gen(function* () {
      for (const host of ["0.0.0.0", "::", ""]) {
        const error = yield* Effect.flip(Layer.build(Http.serve({ host, port: 0, access: { cronSecret } })))
        expect(error.message).toContain("Set CRONQUEUE_ADMIN_TOKEN")
      }
    }),
  )

  it.effect("with no token set, another site's page or a proxy's caller is turned away", () =>
    Effect.gen(function* () {
      const url = yield* startServer({ access: {}, dashboard: () => Effect.succeed(new Uint8Array()) })
      const { id } = yield* Ping.enqueue(null)
      const tick = `${url}/cron/tick`
      expect(yield* statusWith(tick, { host: "rebound.example" })).toBe(403)
      expect(yield* statusWith(tick, { host: "localhost.example" })).toBe(403)
      expect(yield* statusWith(tick, { origin: "https://other.example" }, "POST")).toBe(403)
      expect(yield* statusWith(tick, { origin: "http://localhost:3000" }, "POST")).toBe(403)
      expect(yield* statusWith(tick, { origin: "null" }, "POST")).toBe(403)
      expect(yield* statusWith(tick, { "sec-fetch-site": "cross-site", "sec-fetch-dest": "image" })).toBe(403)
      expect(yield* statusWith(tick, { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" })).toBe(403)
      expect(yield* statusWith(tick, { "x-forwarded-for": "192.0.2.1" })).toBe(403)
      expect((yield* Jobs.get(id)).state).toBe("ready")

      expect(yield* statusWith(`${url}/`, { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" })).toBe(200)
      expect(yield* statusWith(`${url}/healthz`, { host: "[::1]:4280" })).toBe(200)
      expect(yield* statusWith(tick, { host: "localhost:4280", origin: "http://localhost:4280" }, "POST")).toBe(200)
    }),
  )

  it.effect("a host's own sign-in decides the role and the name in the audit log, for its own pages only", () =>
    Effect.gen(function* () {
      const people = { one: { name: "owner", role: "admin" }, two: { name: "clerk", role: "read" } } as const
      const url = yield* startServer({
        access: { authenticate: ({ cookies }) => Effect.succeed(people[cookies["session"] as keyof typeof people]) },
      })
      const pause = (headers: Record<string, string>) => statusWith(`${url}/api/v1/pauses/tenant/acme`, headers, "PUT")
      expect(yield* pause({})).toBe(401)
      expect(yield* pause({ cookie: "session=two" })).toBe(403)
      expect(yield* pause({ cookie: "session=one", origin: "https://other.example" })).toBe(403)
      expect(
        yield* pause({ cookie: "session=one", origin: "https://app.example", "sec-fetch-site": "same-origin" }),
      ).toBe(204)
      const { json } = yield* call(`${url}/api/v1/audit?limit=1`, { headers: { cookie: "session=two" } })
      expect(json.items).toMatchObject([{ actor: "owner", action: "tenant.pause", target: "acme" }])
    }),
  )

  it.effect("a caller whom the host limits to tenants gets only the routes that declare a scope for users", () =>
    Effect.gen(function* () {
      const caller = { name: "clerk", role: "admin", tenants: ["acme"] } as const
      const url = yield* startServer({ access: { authenticate: () => Effect.succeed(caller) } })
      const { json } = yield* call(`${url}/api/v1/session`)
      expect(json).toMatchObject({ role: "operator", routes: expect.arrayContaining(["GET /session"]) })
      expect(json.routes).not.toContain("GET /audit")
      expect((yield* call(`${url}/api/v1/audit`)).status).toBe(403)
      expect((yield* call(`${url}/cron/tick`)).status).toBe(403)
    }),
  )

  it.effect("a name that a caller gives itself is logged beside its credential", () =>
    Effect.gen(function* () {
      const url = yield* startServer({ access: tokens })
      const headers = { "cronqueue-actor": encodeURIComponent("ügyelet\n") }
      yield* call(`${url}/api/v1/weights/acme`, { method: "PUT", token: admin, headers, body: { weight: 2 } })
      const { json } = yield* call(`${url}/api/v1/audit?limit=1`, { token: read })
      expect(json.items[0].actor).toBe("ügyelet (admin token)")
    }),
  )
})
