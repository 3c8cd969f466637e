import { createServer } from "node:http"
import { join } from "node:path"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Context, Effect, Layer, Result, type Scope } from "effect"
import { HttpServer } from "effect/http"
import { SqlClient } from "effect/sql/SqlClient"
import { Mailer } from "../../examples/service/billing.ts"
import { Server } from "../../examples/service/server.ts"
import { blocksIn, pages } from "../../scripts/manual.ts"
import { Http, type Pack } from "../../src/http.ts"
import {
  Batches,
  type Batch,
  type Cronqueue,
  Database,
  Engine,
  Job,
  Jobs,
  type JobType,
  type Registry,
  Schedules,
  Source,
} from "../../src/index.ts"
import { parseConfig } from "../../src/jobs/external/config/parse.ts"
import { parseJobLines } from "../../src/programs/cli/jobs-file.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { makeProject } from "../support/binary.ts"
import { embedded } from "../support/databases.ts"
import { exported, firstBlock, folder } from "./load.ts"
import "./async.cases.ts"
import "../../examples/service/billing.test.ts"
import "./recipes.cases.ts"

type App = Layer.Layer<never, never, Registry | Cronqueue | SqlClient>
type Program<A> = Effect.Effect<A, unknown, Cronqueue | SqlClient | Scope.Scope>

/** In place of the environment, so that no example finds a database of the developer's. */
const settings = ConfigProvider.layer(ConfigProvider.fromUnknown({ CRONQUEUE_DATA_DIR: join(folder, "data") }))

const createCustomers = SqlClient.use(
  (sql) => sql`create table customer as select 'acme' as id, 'America/New_York' as zone, true as active`,
)

const simulated = (app: App) => Effect.provide(TestEngine.layer(app, { database: embedded }))

const listening = Effect.fnUntraced(function* (server: Layer.Layer<never, unknown, HttpServer.HttpServer | SqlClient>) {
  const listener = NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: 0 })
  const context = yield* Layer.build(server.pipe(Layer.provideMerge(listener), Layer.provide([embedded, settings])))
  const url = HttpServer.formatAddress(Context.get(context, HttpServer.HttpServer).address)
  return (path: string, init?: RequestInit) => Effect.promise(() => fetch(url + path, init))
})

describe("on a database of their own", () => {
  it.live("the README's worker sends a customer's statement", () =>
    Effect.gen(function* () {
      yield* Effect.provide(createCustomers, Database.layer)
      const end = yield* Source.sync("statements").pipe(
        Effect.andThen(Schedules.runNow("statements/acme")),
        Effect.flatMap(({ jobIds }) => Jobs.await(jobIds[0]!)),
        Effect.provide(exported<Layer.Layer<Cronqueue, unknown>>("README.md", "Worker")),
      )
      expect(end).toMatchObject({ state: "succeeded", details: { logs: [{ message: "Statement for acme" }] } })
    }).pipe(Effect.provide(settings)),
  )

  it.live("the whole worker runs its job and stops", () =>
    Effect.gen(function* () {
      const exit = yield* Effect.exit(exported<Effect.Effect<unknown, unknown>>("docs/jobs.md", "once"))
      expect(exit._tag).toBe("Success")
    }).pipe(Effect.provide(settings)),
  )
})

it.effect("the enqueueing example gets its result, and the SQL example its job", () => {
  const Report = exported<JobType<{ month: number }, string>>("docs/jobs.md", "Report")
  return Effect.gen(function* () {
    const program = exported<Effect.Effect<string, unknown, Cronqueue>>("docs/jobs.md", "program")
    expect(yield* TestEngine.run(program)).toBe("month 3")
    yield* SqlClient.use((sql) => sql.unsafe(firstBlock("docs/jobs.md", "sql")))
    expect((yield* Jobs.list({ type: "backup" })).items).toMatchObject([{ state: "ready", payload: { full: true } }])
  }).pipe(simulated(Report.toLayer(({ month }) => Effect.succeed(`month ${month}`))))
})

it.effect("the example of a graph adds up its parents' results", () => {
  const Count = exported<JobType<string, number>>("docs/order.md", "Count")
  const counting = Count.toLayer((shop) => Effect.succeed(shop.length))
  return Effect.gen(function* () {
    yield* exported<Program<unknown>>("docs/order.md", "stocktake")
    yield* TestEngine.advance("1 second")
    expect((yield* TestEngine.runs()).at(-1)).toMatchObject({ type: "total", result: 14 })
  }).pipe(simulated(Layer.merge(counting, exported<App>("docs/order.md", "TotalLive"))))
})

it.effect("the source example sends a statement at 07:00 in the customer's zone, with the replaced steps", () =>
  Effect.gen(function* () {
    yield* createCustomers
    yield* TestEngine.advanceTo("2026-02-02")
    expect(yield* TestEngine.runs()).toMatchObject([
      { startedAt: new Date("2026-02-01T12:00:00Z"), logs: [{ message: "Statement for acme, from the beginning" }] },
    ])
  }).pipe(
    simulated(
      Layer.mergeAll(
        Layer.empty,
        ...["default", "SeedWithAudit", "NoHealing"].map((name) => exported<App>("docs/sources.md", name)),
      ),
    ),
  ),
)

it.effect("the limits, batch and status examples do what their pages say", () => {
  const Crawl = exported<JobType<{ host: string; path: string }>>("docs/tenants.md", "Crawl")
  const app = Layer.mergeAll(
    Crawl.toLayer(() => Effect.void),
    ...["import", "reconcile"].map((name) => Job.make(name).toLayer(() => Effect.void)),
    exported<App>("docs/operations.md", "Disk"),
  )
  return Effect.gen(function* () {
    yield* Crawl.enqueueMany(["a", "b"].map((host) => ({ payload: { host, path: "/" } })))
    const { id } = yield* exported<Program<Batch>>("docs/tenants.md", "fiveYears")
    yield* TestEngine.advance("1 minute")

    const [first, second] = (yield* TestEngine.runs(Crawl)).map(({ startedAt }) => startedAt.getTime())
    expect(second! - first!).toBeGreaterThanOrEqual(100)
    expect(yield* Batches.get(id)).toMatchObject({ state: "succeeded", completed: 5 })
    expect(yield* TestEngine.runs(Job.make("reconcile"))).toHaveLength(1)
    expect((yield* Engine.status).sections).toMatchObject([
      { title: "Disk", lines: [expect.stringMatching(/^\d+ GB/)] },
    ])
  }).pipe(simulated(app))
})

it.live("the mounted API lets in whom the host's sign-in names", () =>
  Effect.gen(function* () {
    exported<Map<string, object>>("docs/http.md", "sessions").set("s1", { email: "a@example.com", isAdmin: false })
    const request = yield* listening(exported("docs/http.md", "Server"))
    expect((yield* request("/admin/queue/api/v1/jobs")).status).toBe(401)
    expect((yield* request("/admin/queue/api/v1/jobs", { headers: { cookie: "session=s1" } })).status).toBe(200)
  }),
)

it.live("an endpoint of the host's own is served and audited", () =>
  Effect.gen(function* () {
    const packs = [exported<Pick<Pack, "name" | "api">>("docs/http.md", "cachePack")]
    const handle = yield* Http.webHandler({
      packs,
      access: { authenticate: () => Effect.succeed({ name: "ann", role: "admin" }) },
    })
    const request = (path: string, method: string) => handle(new Request(`http://localhost/api/v1${path}`, { method }))
    expect((yield* Effect.promise(() => request("/cache/prices", "DELETE"))).status).toBe(204)
    expect(yield* Effect.promise(async () => (await request("/audit", "GET")).json())).toMatchObject({
      items: [{ actor: "ann", action: "cache.forget", target: "prices" }],
    })
  }).pipe(Effect.provide(Layer.provide(Engine.client, embedded))),
)

it.live("the service example signs a customer up once, and shows the job under its own path", () =>
  Effect.gen(function* () {
    const request = yield* listening(Layer.provide(Server, Layer.succeed(Mailer, { send: () => Effect.void })))
    const signUp = request("/customers", { method: "POST", body: JSON.stringify({ email: "a@example.com" }) })
    expect([(yield* signUp).status, (yield* signUp).status]).toEqual([201, 409])
    const listed = yield* request("/queue/api/v1/jobs")
    expect(yield* Effect.promise(() => listed.json())).toMatchObject({ items: [{ type: "send_mail" }] })
  }),
)

it.live("the office example runs the host's own job, and the simulators' examples start", () =>
  Effect.gen(function* () {
    const { id } = yield* Jobs.enqueue({ type: "expire_shares" })
    expect((yield* Jobs.await(id)).details.logs).toMatchObject([{ message: "Your own work goes here" }])
    expect(yield* exported<Program<string>>("docs/nav.md", "navWithOneInvoice")).toMatch(/^http:\/\/127\.0\.0\.1:/)
    expect(yield* exported<Program<object>>("docs/office.md", "simulators")).toHaveProperty("mnb.url")
  }).pipe(
    Effect.provide(
      exported<Layer.Layer<Cronqueue, unknown, SqlClient>>("docs/office.md", "Worker").pipe(
        Layer.provideMerge(embedded),
        Layer.provide(settings),
      ),
    ),
  ),
)

describe("the files in the manual", () => {
  const configs = blocksIn("yaml").filter(({ code }) => !/^services:/m.test(code))
  const faultOf = (result: Result.Result<unknown, unknown>) => (Result.isFailure(result) ? String(result.failure) : "")

  it.each(configs)("$name is a valid cronqueue.yaml", ({ name, code }) => {
    const variables = Object.fromEntries([...code.matchAll(/\$\{(\w+)/g)].map(([, variable]) => [variable, "text"]))
    expect(faultOf(parseConfig(code, name, variables))).toBe("")
  })

  it("the jobs file is valid", () => {
    expect(faultOf(parseJobLines(firstBlock("docs/commands.md", "json"), { type: "backup" }))).toBe("")
  })
})

it.each(blocksIn("console").filter(({ page }) => page === "docs/time.md"))(
  "$name is what the command prints",
  async ({ page, code }) => {
    const [command = "", ...printed] = code.split("\n")
    const args = [...command.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word).slice(2)
    const schedule = /With a schedule `(.+?)`/.exec(pages.find(({ path }) => path === page)?.text ?? "")?.[1]
    const project = await makeProject({
      "cronqueue.yaml": `handlers:\n  backup: { command: ["true"] }\nschedules:\n  ${schedule}\n`,
    })
    const { stdout } = await project.run(...args).finally(project.remove)
    expect(stdout).toBe(printed.join("\n"))
  },
)
