import { expect, it, onTestFinished } from "vitest"
import { enterDemo } from "../support/demo.ts"
import { withExecutable } from "./support.ts"

// In a file of its own, so that it runs beside the other checks.
it("the executable, alone in a folder, runs the demo", async () => {
  const project = await withExecutable()
  onTestFinished(project.remove)
  const demo = project.start(["demo", "--port", "0"])
  const { url, owner } = await enterDemo(demo)
  expect(await (await fetch(`${url}/api/v1/invoices?label=utilities`, { headers: owner })).text()).toContain(
    "Minta Energia",
  )
  expect((await demo.stop()).code).toBe(0)
}, 300_000)
