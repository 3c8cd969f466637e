import { Layer } from "effect"
import { expect, it } from "vitest"
import { fakeBackend } from "../../examples/shop/fake-backend.ts"
import { Shop } from "../../examples/shop/shop.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { Workflows } from "../../src/workflow.ts"
import { button, expectCount, expectText, heading, link, region, rows } from "./browser.ts"
import { stage } from "./stage.ts"

const order = { orderId: "A-17", email: "a@example.com", cents: 4900 }
const shop = () => stage(Layer.provide(Shop, fakeBackend().layer))

it("an execution is started, shows its steps and what it waits for, and ends when it is sent its signal", async () => {
  const { run, open } = await shop()
  const page = await open("/workflows")
  const dialog = page.getByRole("dialog")
  await button(page, "Start").click()
  await dialog.getByLabel("Workflow").fill("Order")
  await dialog.locator("textarea").fill(JSON.stringify(order))
  await button(dialog, "Start").click()
  await link(page.getByRole("status"), "Open execution").click()
  await run(TestEngine.advance("1 minute"))
  await expectText(heading(page)).toMatch(/Order\s+Waiting/)
  await expectText(page.getByRole("main")).toContain('It is waiting for the signal "shipped".')
  await expectText(rows(page, "Steps").first()).toMatch(/reserve.*Succeeded/s)

  await button(page, "Send signal").click()
  await dialog.locator("textarea").fill('{"tracking": 7}')
  await button(dialog, "Send signal").click()
  await expectText(dialog.getByRole("alert")).toContain("its value does not fit")
  await dialog.locator("textarea").fill('{"tracking": "T-1"}')
  await button(dialog, "Send signal").click()
  await expectCount(dialog).toBe(0)
  await run(TestEngine.advance("1 minute"))
  await expectText(region(page, "Result")).toContain("T-1")
})

it("on a phone and in Hungarian, an execution is cancelled with its compensations, and retried", async () => {
  const { run, open } = await shop()
  const { id } = await run(Workflows.start("Order", order))
  await run(TestEngine.advance("1 minute"))
  const page = await open("/workflows?state=waiting", { locale: "hu-HU", viewport: { width: 360, height: 740 } })
  const dialog = page.getByRole("dialog")
  await link(page, /^Order/).waitFor()
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  await link(page, /^Order/).click()
  await expectText(page.getByRole("main")).toContain("Erre a jelzésre vár: shipped.")
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360)

  await button(page, "Folyamat visszavonása").click()
  await button(dialog, "Folyamat visszavonása").click()
  await expectCount(dialog).toBe(0)
  await run(TestEngine.advance("1 minute"))
  await expectText(rows(page, "Lépések").last()).toContain("release")

  await button(page, "Újrafuttatás").click()
  await button(dialog, "Újrafuttatás").click()
  await expectCount(dialog).toBe(0)
  await run(TestEngine.advance("1 minute"))
  expect(await run(Workflows.get(id))).toMatchObject({ state: "waiting" })
})
