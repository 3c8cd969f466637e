import { expect, it } from "@effect/vitest"
import { Effect, Layer, Redacted } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { SqlClient } from "effect/sql/SqlClient"
import { apiGroup, implement, scope } from "../../../src/http.ts"
import { Entitlements, Groups, Notifications, Recipients, Users } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { call, startServer } from "../../support/api.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"

const on = (database = anyDatabase, app: Layer.Layer<never> = Layer.empty) =>
  Effect.provide(TestEngine.layer(app, { database }))

const password = "három kis malac"

const startApi = Effect.map(startServer({ access: {} }), (url) => `${url}/api/v1`)

const cookieOf = ({ headers }: { headers: Headers }) => ({
  headers: { cookie: headers.get("set-cookie")?.split(";")[0] ?? "" },
})

const statusOf = (...request: Parameters<typeof call>) => Effect.map(call(...request), ({ status }) => status)

const tokenOf = (name: string) => Effect.map(Users.createToken(name), ({ token }) => ({ token: Redacted.value(token) }))

const secretOf = (link: string) => link.replace("#/set-password/", "")

describeOnBoth("users", (database) => {
  it.effect("the first user closes an open server, and her link sets a password once", () =>
    Effect.gen(function* () {
      const api = yield* startApi
      yield* Recipients.save({ id: "Ágota", tenants: ["acme"], email: "agota@example.com" })
      expect((yield* call(`${api}/session`)).json).toMatchObject({ signedIn: false, user: null })

      const added = yield* call(`${api}/users`, { body: { name: "Ágota", role: "admin" } })
      expect(added.json).toMatchObject({ tenants: ["acme"], email: "agota@example.com", hasPassword: false })
      for (const path of ["/session", "/jobs", "/../../metrics"]) expect(yield* statusOf(api + path)).toBe(401)
      expect(yield* statusOf(`${api}/../../cron/tick`)).toBe(403)
      expect((yield* call(`${api}/sign-in`)).json).toEqual({ password: true, token: false, host: false })

      const secret = secretOf(added.json.link)
      const redeem = (password: string) => call(`${api}/password-link/redeem`, { body: { secret, password } })
      expect(yield* redeem("short")).toMatchObject({ status: 400, json: { localized: { hu: expect.any(String) } } })
      const both = yield* Effect.all([redeem(password), redeem(password)], { concurrency: 2 })
      const redeemed = both.find(({ status }) => status === 204)!
      expect(both.map(({ status }) => status)).toContain(404)
      expect(redeemed.headers.get("set-cookie")).toMatch(/Path=\/; HttpOnly; SameSite=Strict$/)

      const signedIn = yield* call(`${api}/session`, { body: { name: " ÁGOTA", password: password.normalize("NFD") } })
      const session = cookieOf(signedIn)
      expect((yield* call(`${api}/session`, session)).json).toMatchObject({ user: "Ágota", role: "admin" })
      const impostor = { ...session.headers, "cronqueue-actor": "Béla" }
      yield* call(`${api}/pauses/tenant/acme`, { method: "PUT", headers: impostor })
      expect((yield* call(`${api}/audit`, session)).json.items).toMatchObject([
        { actor: "Ágota", action: "tenant.pause" },
        { actor: "Ágota", action: "user.password" },
        { actor: "local", action: "user.add" },
      ])

      const sql = yield* SqlClient
      const tables = ["recipient", "credential", "audit"].map((name) => sql`select * from cronqueue.${sql(name)}`)
      const stored = JSON.stringify(yield* Effect.all(tables), (_, value: unknown) =>
        typeof value === "bigint" ? null : value,
      )
      for (const text of [password, secret, session.headers.cookie.split("=")[1]!]) expect(stored).not.toContain(text)

      expect(yield* statusOf(`${api}/session`, { ...session, method: "DELETE" })).toBe(204)
      expect(yield* statusOf(`${api}/session`, session)).toBe(401)
      expect(yield* statusOf(`${api}/session`, cookieOf(redeemed))).toBe(200)
      const link = secretOf(Redacted.value(yield* Users.createLink("Ágota")))
      yield* TestEngine.advance("15 days")
      expect(yield* statusOf(`${api}/session`, cookieOf(redeemed))).toBe(401)
      expect(yield* statusOf(`${api}/password-link/check`, { body: { secret: link } })).toBe(404)
    }).pipe(on(database)),
  )

  it.effect("after five wrong passwords each guess has to wait, also where they are sent together", () =>
    Effect.gen(function* () {
      const api = yield* startApi
      yield* Users.add("bea", { role: "viewer" })
      yield* Users.setPassword("bea", Redacted.make(password))
      const guess = (name: string, password: string) => call(`${api}/session`, { body: { name, password } })
      const names = ["bea", "Bea", "BEA", " bea", "beA", "bEa", "bea", "bea"]
      const answers = yield* Effect.forEach(names, (name) => guess(name, "not this one"), { concurrency: "unbounded" })
      expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([
        401, 401, 401, 401, 401, 429, 429, 429,
      ])
      expect((yield* guess("bea", password)).json.message).toBe("Too many passwords have been tried. Try again in 2 s.")
      expect((yield* guess("nobody", password)).text).toBe(answers.find(({ status }) => status === 401)?.text)
      yield* TestEngine.advance("2 seconds")
      expect((yield* guess("bea", password)).status).toBe(204)
    }).pipe(on(database)),
  )

  it.effect("a tenant's notifications reach each of its users, and administrators where it has none", () =>
    Effect.gen(function* () {
      const api = yield* startApi
      yield* Groups.add("north", ["acme"])
      yield* Users.add("owner", { role: "admin" })
      yield* Users.add("bea", { role: "operator", groups: ["north"] })
      yield* Users.add("client", { role: "viewer", tenants: ["acme"] })
      const [owner, bea, client] = yield* Effect.all([tokenOf("owner"), tokenOf("bea"), tokenOf("client")])
      for (const tenant of ["acme", "orphan", null])
        yield* Notifications.send({ title: tenant ?? "engine", message: "", tenant })
      yield* Notifications.send({ title: "personal", message: "", users: ["bea"] })
      yield* TestEngine.settle
      const titles = (caller: { token: string }, query = "") =>
        Effect.map(call(`${api}/notifications?unread=true${query}`, caller), ({ json }) =>
          json.items.map(({ title }: { title: { en: string } }) => title.en),
        )
      expect(yield* titles(owner)).toEqual(["engine", "orphan"])
      expect(yield* titles(owner, "&everyone=true")).toHaveLength(4)
      expect(yield* titles(bea, "&user=owner&everyone=true")).toEqual(["personal", "acme"])

      expect((yield* call(`${api}/notifications/read`, { ...client, body: { user: "bea" } })).json).toEqual({
        unread: 0,
      })
      expect((yield* call(`${api}/notifications/unread`, bea)).json).toEqual({ unread: 2 })

      yield* Groups.remove("north", ["acme"])
      yield* Users.set("owner", { role: "viewer" })
      expect(yield* titles(bea)).toEqual(["personal"])
      expect(yield* titles(owner)).toEqual([])
    }).pipe(on(database)),
  )
})

it.effect("a new password or a removed user ends a session at once, and another origin cannot use one", () =>
  Effect.gen(function* () {
    const api = yield* startApi
    yield* Users.add("bea", { role: "operator", tenants: ["acme"], features: ["navapi"] })
    yield* Users.setPassword("bea", Redacted.make(password))
    const signIn = (headers = {}) => call(`${api}/session`, { body: { name: "bea", password }, headers })
    const behindProxy = yield* signIn({ "x-forwarded-proto": "https", "x-forwarded-for": "192.0.2.1" })
    expect(behindProxy.headers.get("set-cookie")).toContain("Secure")
    expect((yield* signIn({ origin: "https://other.example" })).status).toBe(403)

    const first = cookieOf(behindProxy)
    const pause = (from: object) =>
      statusOf(`${api}/pauses/tenant/acme`, { method: "PUT", headers: { ...first.headers, ...from } })
    expect(yield* pause({ origin: "http://127.0.0.1:1" })).toBe(403)
    expect(yield* pause({ "sec-fetch-site": "same-site" })).toBe(403)
    expect(yield* pause({ origin: new URL(api).origin })).toBe(204)
    expect(yield* statusOf(`${api}/jobs`, { headers: { ...first.headers, "sec-fetch-site": "same-site" } })).toBe(401)

    const change = (current: string) =>
      call(`${api}/session/password`, { ...first, method: "PUT", body: { current, password: "a longer new one" } })
    expect((yield* change("not this one")).status).toBe(400)
    const second = cookieOf(yield* change(password))
    expect(yield* statusOf(`${api}/jobs`, first)).toBe(401)
    const { token } = (yield* call(`${api}/users/bea/tokens`, { ...second, body: { label: "script" } })).json
    expect(yield* statusOf(`${api}/jobs`, { token })).toBe(200)

    yield* Users.remove("bea")
    expect(yield* statusOf(`${api}/jobs`, { token })).toBe(401)
    expect(yield* Users.add("bea", { role: "viewer" })).toMatchObject({ tenants: [], features: [], hasPassword: false })
    expect(yield* statusOf(`${api}/jobs`, second)).toBe(401)
  }).pipe(on()),
)

it.effect("a user manages only her own tokens, and an administrator cannot shut herself out", () =>
  Effect.gen(function* () {
    const api = yield* startApi
    yield* Users.add("owner", { role: "admin" })
    yield* Users.add("client", { role: "viewer" })
    const [owner, client] = yield* Effect.all([tokenOf("owner"), tokenOf("client")])
    const [ownersToken] = yield* Users.tokens("owner")
    expect(yield* statusOf(`${api}/users/owner/tokens`, { ...client, body: {} })).toBe(404)
    for (const name of ["owner", "client"])
      expect(yield* statusOf(`${api}/users/${name}/tokens/${ownersToken?.id}`, { ...client, method: "DELETE" })).toBe(
        404,
      )
    const [own] = (yield* call(`${api}/users/client/tokens`, client)).json
    expect(yield* statusOf(`${api}/users/client/tokens/${own.id}`, { ...client, method: "DELETE" })).toBe(204)
    expect(yield* statusOf(`${api}/session`, client)).toBe(401)

    expect(yield* statusOf(`${api}/users/owner`, { ...owner, method: "DELETE" })).toBe(409)
    expect(yield* statusOf(`${api}/recipients/owner`, { ...owner, method: "DELETE" })).toBe(409)
    expect(yield* statusOf(`${api}/users/owner`, { ...owner, method: "PATCH", body: { role: "viewer" } })).toBe(409)
    expect(
      yield* statusOf(`${api}/recipients/client`, { ...owner, method: "PUT", body: { administrator: true } }),
    ).toBe(409)
    for (const name of ["OWNER", " ann", "..", "a\u200bb"])
      expect(yield* statusOf(`${api}/users`, { ...owner, body: { name, role: "viewer" } }), name).toBe(400)
  }).pipe(on()),
)

const ReportsApi = apiGroup(
  "reports",
  HttpApiEndpoint.get("list", "/reports").annotateMerge(scope("shared", { feature: "reports" })),
)
const reportsPack = { name: "reports", api: [implement(ReportsApi, { list: () => Effect.void })] }

it.effect("a host's own groups and entitlements decide a user's rights and her notifications", () =>
  Effect.gen(function* () {
    yield* Users.add("bea", { role: "operator", groups: ["north"] })
    const { token } = yield* tokenOf("bea")
    expect((yield* call(`${yield* startApi}/tenants`, { token })).json).toEqual(["north-1"])
    expect(yield* Recipients.ofTenant("north-1")).toMatchObject([{ id: "bea" }])
    expect(yield* Recipients.ofTenant("south-1")).toEqual([])

    const url = yield* startServer({ access: {}, packs: [reportsPack] })
    expect(yield* statusOf(`${url}/api/v1/reports`, { token })).toBe(204)
  }).pipe(
    on(
      anyDatabase,
      Layer.merge(
        Groups.layer((group) => Effect.succeed([`${group}-1`])),
        Entitlements.layer((user, feature) => Effect.succeed(user === "bea" && feature === "reports")),
      ),
    ),
  ),
)
