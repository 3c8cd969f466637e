import { expect, it, onTestFinished } from "vitest"
import { makeProjectOnAnyDatabase } from "../../support/binary.ts"

const config = `
handlers:
  report: { command: ["true"] }
schedules:
  nightly: { type: report, tenant: c1, cron: "0 3 * * *" }
`

it("a tenant is named, found and counted, and a script erases it only with --yes", async () => {
  const project = await makeProjectOnAnyDatabase({ "cronqueue.yaml": config })
  onTestFinished(project.remove)
  const { run, json } = project
  for (const tenant of ["c1", "c2"]) await run("enqueue", "report", "--tenant", tenant)
  await run("tenants", "name", "c1", "Dióhéj Kft.")
  expect((await run("tenants", "list", "--search", "diohej")).stdout).toMatch(/^TENANT.*\nc1 +Dióhéj Kft\. +-\n$/)
  expect((await run("jobs", "count", "--search", "diohej")).stdout).toMatch(/ready +1\n/)

  expect(await run("tenants", "erase", "c1")).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") })
  expect((await run("tenants", "erase", "c1", "--dry-run")).stdout).toMatch(/Unfinished jobs +1\n.*"config" lists it/s)
  expect(await json("jobs", "list")).toHaveLength(2)

  expect(await json("tenants", "erase", "c1", "--yes")).toMatchObject({ finished: true, sources: ["config"] })
  expect(await json("jobs", "list")).toMatchObject([{ tenant: "c2" }])
})
