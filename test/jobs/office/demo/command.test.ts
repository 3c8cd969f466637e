import { readdirSync } from "node:fs"
import { expect, it, onTestFinished } from "vitest"
import { makeProject } from "../../../support/binary.ts"
import { enterDemo } from "../../../support/demo.ts"
import { walkRoutes } from "../../../support/walk.ts"

it("the demo serves a back office with an outage behind it and work under way, shows each person only her companies, and keeps nothing", async () => {
  // Settings that would fail it, if it used them.
  const project = await makeProject({}, { DATABASE_URL: "postgres://127.0.0.1:1/none", NAV_BASE_URL: "not an address" })
  onTestFinished(project.remove)
  const demo = project.start(["demo", "--port", "0", "--history", "15"])
  const { url, owner, bookkeeper, client } = await enterDemo(demo)
  const get = async (path: string) =>
    JSON.stringify(await (await fetch(`${url}/api/v1/${path}`, { headers: owner })).json())

  const statusWith = async (headers: Record<string, string>) => (await fetch(`${url}/api/v1/jobs`, { headers })).status
  expect([await statusWith({}), await statusWith({ "sec-fetch-site": "same-origin" })]).toEqual([200, 401])

  expect(await get("companies")).toContain("INVALID_SECURITY_USER")
  expect(await get("notifications?limit=1000")).toContain("NAV is not answering")
  expect(await get("invoices?label=utilities")).toContain("Minta Energia")
  await expect.poll(() => get("today"), { timeout: 60_000 }).toMatch(/"1250000".*Áfabevallás.*Gesztenye/)
  expect(await get("batches")).toContain('"state":"running"')
  expect(await get("doctor")).toMatch(/^(?!.*clock_replaced).*"clock"/)
  await expect.poll(() => get("workflows"), { timeout: 60_000 }).toMatch(/"succeeded".*"waiting"/)
  expect(await get("audit")).toContain("user.add")
  expect(await get("plugins")).toMatch(/"nextAt":"20/)

  // The demo has every pack's routes, and data behind them, so this is also where they are walked.
  const telling = await walkRoutes({
    url,
    admin: owner,
    users: [
      { role: "operator", features: ["navapi"], headers: bookkeeper },
      { role: "viewer", headers: client },
    ],
    stranger: { tenant: "90000023", group: "industry" },
    traces: /90000023|90000047|Csillagszóró|Ezüstfenyő|industry/,
  })
  expect(telling).toEqual(expect.arrayContaining(["/companies", "/companies/{company}", "/invoices", "/invoices/{id}"]))
  expect((await demo.stop()).code).toBe(0)
  expect(readdirSync(project.folder)).toEqual([])
})
