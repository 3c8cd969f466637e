import { once } from "node:events"
import { mkdtemp, rm, writeFile } from "node:fs/promises"
import type { AddressInfo } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import express from "express"
import { Hono } from "hono"
import { expect, it, onTestFinished } from "vitest"
import { z } from "zod"
import { job, workflow } from "../../src/async/index.ts"
import { working } from "./support.ts"

const greet = job("greet", { payload: z.object({ name: z.string("Say whom to greet") }) })
const order = workflow("order", { payload: z.object({ id: z.string("Name the order") }) })

it("the dashboard and the API mount in Express and in Hono, behind the host's own sign-in", async () => {
  const dashboardIn = await mkdtemp(join(tmpdir(), "cronqueue-dashboard-"))
  onTestFinished(() => rm(dashboardIn, { recursive: true }))
  await writeFile(join(dashboardIn, "index.html"), "<h1>Queue</h1>")
  const queue = await working([greet.handle(() => {}), order.handle(async () => {})])
  const path = "/admin/queue"
  const callerOf = (name: string | null | undefined) => (name ? ({ name, role: "admin" } as const) : undefined)

  const server = express()
    .use(
      path,
      queue.nodeHandler({
        path,
        dashboardIn,
        authenticate: (request: express.Request) => callerOf(request.get("x-user")),
      }),
    )
    .use(express.json())
    .use("/late", queue.nodeHandler({ path: "/late", adminToken: "secret" }))
    .listen(0, "127.0.0.1")
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, "listening")
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`

  const handle = queue.webHandler({
    path,
    dashboardIn,
    authenticate: async ({ headers }) => callerOf(headers.get("x-user")),
  })
  const hono = new Hono().all(`${path}/*`, (context) => handle(context.req.raw))

  const headers = { "x-user": "anna", "content-type": "application/json" }
  const post = (body: object) => ({ method: "POST", headers, body: JSON.stringify(body) })
  for (const send of [fetch, async (url: string, init?: RequestInit) => hono.request(url, init)]) {
    const [jobs, workflows] = [`${origin}${path}/api/v1/jobs`, `${origin}${path}/api/v1/workflows`]
    expect(await (await send(`${origin}${path}/`)).text()).toBe("<h1>Queue</h1>")
    expect((await send(jobs)).status).toBe(401)
    expect(await (await send(jobs, post({ type: "greet", payload: {} }))).text()).toContain("Say whom to greet")
    expect((await send(jobs, post({ type: "greet", payload: { name: "Béla" } }))).ok).toBe(true)
    expect(await (await send(workflows, post({ workflow: "order", payload: {} }))).text()).toContain("Name the order")
    expect((await send(workflows, post({ workflow: "order", payload: { id: "A" } }))).ok).toBe(true)
  }
  await queue.settle()
  expect((await queue.runs()).map(({ outcome }) => outcome)).toEqual(Array.from({ length: 4 }, () => "succeeded"))
  expect(await (await fetch(`${origin}/late/api/v1/jobs`, post({}))).text()).toContain("before express.json()")
})
