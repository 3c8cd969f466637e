import { afterEach, expect, it } from "vitest"
import { makeProject, makeProjectOnAnyDatabase, type Project } from "../../support/binary.ts"
import { job, packageFiles, plugin, pluginRunning, writeFiles } from "./packages.ts"

let project: Project
afterEach(() => project.remove())

it("what a plugin prints with console stays out of a command's JSON", async () => {
  project = await makeProject()
  const checked = await project.spawn(
    "plugins",
    "check",
    plugin({}, { "server/jobs.js": 'console.log("Loaded")' }),
    "--json",
  )
  expect(JSON.parse(checked.stdout)).toMatchObject({ ok: true })
  expect(checked.stderr).toContain("Loaded")
})

it("plugins check and install list every fault and exit 1", async () => {
  project = await makeProject()
  const folder = plugin({ version: "one", scheduledJobs: [job({ schedule: "*/4 * * * *" })] })
  const checked = await project.run("plugins", "check", folder, "--json")
  expect(JSON.parse(checked.stdout).faults).toMatchObject([
    { place: "version" },
    { place: "scheduledJobs[0].schedule" },
  ])
  const installed = await project.run("plugins", "install", folder)
  expect(installed.stderr).toMatch(/- version: .*\n.*- scheduledJobs\[0\]\.schedule: .*4 min apart/)
  expect([checked.code, installed.code]).toEqual([1, 1])
})

it("errors that a plugin leaves uncaught cost that run and not the server, and only an administrator can run it", async () => {
  const bodies = {
    rejects: 'Promise.reject(new Error("stray"))',
    timer: 'await new Promise(() => setTimeout(() => { throw new Error("in a timer") }))',
    late: `const { existsSync } = await import("node:fs")
      const timer = setInterval(() => { if (existsSync("go")) { clearInterval(timer); Promise.reject("too late") } }, 20)
      setInterval(() => {}, 1000)`,
    fine: 'ctx.logger.info("hello"); return { summary: "Fine", data: { today: params.today ?? null, devMode: "devMode" in ctx } }',
  }
  const code = Object.entries(bodies).map(([name, body]) => `export async function ${name}(params, ctx) { ${body} }`)
  const scheduledJobs = Object.keys(bodies).map((id) => job({ id, handler: id, schedule: "0 0 29 2 *" }))
  const [admin, reader] = ["a".repeat(32), "r".repeat(32)]
  project = await makeProjectOnAnyDatabase({}, { CRONQUEUE_ADMIN_TOKEN: admin, CRONQUEUE_READ_TOKEN: reader })
  const server = await project.serve()
  await project.json("plugins", "install", plugin({ scheduledJobs }, { "server/jobs.js": code.join("\n") }))

  const post = (path: string, token = admin) =>
    fetch(`${server.url.replace(/\/api\/v1.*/, "")}/api/v1/plugins/demo/jobs/${path}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
    })
  const run = async (job: string) => {
    const { id } = (await (await post(`${job}/run`)).json()) as { id: number }
    return (await post(`${job}/runs/${id}/wait`)).json()
  }
  expect(await run("rejects")).toMatchObject({ status: "failed", error: "Unhandled rejection: stray" })
  expect(await run("timer")).toMatchObject({ status: "failed", error: "Uncaught exception: in a timer" })
  expect(await run("late")).toMatchObject({ status: "success" })
  await project.write("go", "")
  await server.printed(/\[Scheduler\] demo\/late: After the run ended.*too late/)

  expect((await post("fine/run", reader)).status).toBe(403)
  expect((await post("fine/run?today=2030-01-01")).status).toBe(400)
  expect(await project.json("plugins", "run", "demo", "fine")).toMatchObject({
    status: "success",
    summary: "Fine",
    data: { today: null, devMode: false },
    error: null,
    logs: [{ level: "info", message: "hello" }],
  })
  expect((await server.stop()).code).toBe(0)
})

it("plugins dev runs a job as Racona's development server does, with the code as it is now", async () => {
  project = await makeProject()
  const folder = pluginRunning(
    `ctx.logger.info("hi")
     return { data: { params, devMode: ctx.devMode, sent: await ctx.notifications.send({ userId: 1, title: "Title", message: "Text" }) } }`,
  )
  const dev = project.start(["plugins", "dev", folder, "--port", "0"])
  const [url] = await dev.printed(/http:\/\/127\.0\.0\.1:\d+/)
  const run = async (path = "work/run", headers = {}) => {
    const response = await fetch(`${url}/api/jobs/${path}`, { method: "POST", headers })
    return [response.status, await response.json()]
  }
  const refusal = (status: number, error: string) => [status, { success: false, error: expect.stringContaining(error) }]

  const params = { jobId: "work", runId: 0, trigger: "manual", scheduledFor: expect.any(String) }
  const reply = (params: object) => ({
    success: true,
    result: { data: { params, devMode: true, sent: { success: true } } },
    logs: [{ level: "info", message: "hi" }],
    durationMs: expect.any(Number),
  })
  expect(await run()).toEqual([200, reply(params)])
  expect(await run("work/run?today=2030-02-28")).toEqual([200, reply({ ...params, today: "2030-02-28" })])
  await dev.printed(/Notification to 1: Title/)
  expect(await run("work/run?today=2030-02-30")).toEqual(refusal(400, "YYYY-MM-DD"))
  expect(await run("other/run")).toEqual(refusal(404, "Its jobs: work"))
  expect(await run("work/run", { origin: "https://example.com" })).toEqual(refusal(403, "localhost"))

  writeFiles({ "server/jobs.ts": 'export const work = async () => { throw new Error("Oops") }' }, folder)
  expect(await run()).toEqual([500, { success: false, error: "Oops", logs: [], durationMs: expect.any(Number) }])
  writeFiles({ "server/jobs.ts": "export const renamed = 1" }, folder)
  expect(await run()).toEqual(refusal(500, "exports no function"))
  writeFiles({ "manifest.json": "{" }, folder)
  expect(await run()).toEqual(refusal(500, "not valid JSON"))
  writeFiles(packageFiles(), folder)
  expect(await run()).toEqual([200, expect.objectContaining({ success: true, result: null })])
})
