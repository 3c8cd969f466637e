import { type Effect, Layer, ManagedRuntime, Logger } from "effect"
import { HttpServer } from "effect/http"
import type { SqlClient } from "effect/sql/SqlClient"
import type { BrowserContextOptions } from "playwright-core"
import { onTestFinished } from "vitest"
import { dashboardIn, Http, type HttpOptions } from "../../src/http.ts"
import { type Cronqueue, Engine, type Registry } from "../../src/index.ts"
import type { ServedPack } from "../../src/programs/http/app.ts"
import { TestEngine, type TestKit } from "../../src/testing/index.ts"
import { anyDatabase } from "../support/databases.ts"
import { built, newTab } from "./browser.ts"

/** Not the root, so that every test also shows that the page works under a host's own path. */
const path = "/ops/queue"

/** 01:00 on a Monday in Budapest. */
const start = new Date("2026-01-05T00:00:00Z")

/** The real engine on a simulated clock, behind the real server, until the test ends. */
export async function stage<A>(
  app: Layer.Layer<A, unknown, Registry | Cronqueue | SqlClient>,
  options: HttpOptions<ServedPack> = {},
  database = anyDatabase,
) {
  type Services = A | TestKit | Cronqueue | SqlClient | HttpServer.HttpServer
  const server = Http.serve({ port: 0, path, access: {}, dashboard: dashboardIn(built), ...options })
  // What the packs' endpoints need is provided by `app`, which the types of the two arguments do not link.
  const runtime = ManagedRuntime.make(
    Layer.provideMerge(server, TestEngine.layer(app, { database, start })).pipe(
      Layer.provideMerge(Logger.layer([])),
    ) as Layer.Layer<Services, unknown>,
  )
  onTestFinished(() => runtime.dispose())
  const run = <Result, E>(effect: Effect.Effect<Result, E, Services>) => runtime.runPromise(effect)
  const base = await run(HttpServer.HttpServer.useSync(({ address }) => `${HttpServer.formatAddress(address)}${path}`))

  const open = async (fragment: string, browser?: BrowserContextOptions) => {
    const page = await newTab(base, browser)
    await page.clock.setSystemTime(await run(Engine.now))
    await page.goto(`${base}#${fragment}`)
    return page
  }
  return { run, open }
}
