import { readFile } from "node:fs/promises"
import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { Job, Jobs, Switches } from "../../src/index.ts"
import { Plugins } from "../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { company, enrol, stranger } from "../jobs/office/nav/office.ts"
import { makeApp, Send } from "./app.ts"
import { button, expectText, goTo, heading, link, region, rows } from "./browser.ts"
import { reminders, stageWithPacks } from "./office.ts"
import { stage } from "./stage.ts"

it("a company's page says why its invoices did not arrive, and a manual sync fetches them", async () => {
  const { run, open, nav } = await stageWithPacks()
  const client = company(1)
  await run(enrol(nav, client))
  nav.addTaxpayer({ ...client, password: "changed at NAV" })
  nav.report({ number: "SZ-2026/7", supplier: stranger, customer: client })
  await run(TestEngine.advance("20 minutes"))

  const page = await open("/")
  await button(page, "Search").click()
  await page.keyboard.type("Ügyfél 1")
  await link(page.getByRole("dialog"), client.name).click()
  await expectText(heading(page)).toContain("NAV refuses")
  await expectText(region(page, "Why its invoices are not arriving")).toMatch(/password/)
  await button(page, "HU").click()
  await expectText(region(page, "Miért nem érkeznek a számlái")).toMatch(/jelszavát/)
  for (const elsewhere of ["/overview", "/jobs?state=failed"]) {
    await goTo(page, elsewhere)
    await expectText(page.getByRole("main")).toMatch(
      elsewhere === "/overview" ? /figyelmeztetés.*jelszavát/s : /^Feladatok.*jelszavát/s,
    )
  }
  await page.evaluate(() => history.go(-2))
  await button(page, "EN").click()

  nav.addTaxpayer(client)
  await button(page, "Sync now").click()
  await button(page.getByRole("dialog"), "Sync now").click()
  await expectText(page.getByRole("status")).toContain("The sync of 1 company has started.")
  await run(TestEngine.settle)
  await link(page, "SZ-2026/7").click()
  await expectText(region(page, "Supplier")).toContain(stranger.name)

  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download XML").click()])
  expect(await readFile(await download.path(), "utf8")).toContain("SZ-2026/7")
})

it("Overview shows the app's own types and not the idle ones of packs, and asks for nothing that is refused", async () => {
  const { run, open } = await stageWithPacks()
  await run(TestEngine.settle)
  const later = (tenant: string) => Send.enqueue({ to: "x" }, { tenant, delay: "1 day" })
  for (const tenant of ["globex", "globex", "acme"]) await run(later(tenant))

  const page = await open("/audit")
  const refused: string[] = []
  page.on("response", (response) => response.status() >= 400 && refused.push(response.url()))
  await link(page, "Overview").click()
  const namesIn = (table: string) => expect.poll(() => rows(page, table).locator("strong").allInnerTexts())
  await link(page, "globex").waitFor()
  await namesIn("Backlog by type").toEqual(["backup", "send_statement"])
  await namesIn("Backlog by tenant").toEqual(["acme", "globex"])
  await button(page, "Pause acme").click()
  await button(page, "Resume acme").waitFor()
  expect(refused).toEqual([])
})

it("a plugin's job can be run now, shows what its run reported, and can be turned off", async () => {
  const { run, open } = await stageWithPacks()
  await run(Plugins.install(reminders))
  await run(TestEngine.settle)

  const page = await open("/plugins")
  await expectText(rows(page, "Reminders")).toContain("Send the reminders that are due")
  await link(page, "send-due").click()
  await button(page, "Run now").click()
  await expectText(page.getByRole("status")).toContain("is queued")
  await run(TestEngine.settle)
  await expectText(region(page, "Runs")).toMatch(/Succeeded.*by hand.*Sent 0 reminders.*"sent": 0/s)

  await page.getByRole("switch", { name: "send-due" }).click()
  await page.getByRole("switch", { name: "send-due", checked: false }).waitFor()
  expect((await run(Plugins.list))[0]?.jobs[0]?.enabled).toBe(false)

  await page.getByRole("switch", { name: "send-due" }).click()
  await link(heading(page), "Plugins").click()
  await page.getByRole("switch", { name: "Reminders" }).click()
  await expectText(rows(page, "Reminders")).toMatch(/Off$/)
  await link(page, "send-due").click()
  await expectText(page.getByRole("main")).toContain("The plugin Reminders is off")
  expect(await page.locator("main button").allInnerTexts()).not.toContain("Run now")
  await button(page, "Turn the plugin on").click()
  await page.getByRole("switch", { name: "send-due", checked: true }).waitFor()

  await run(Switches.pause({ type: "plugin_job" }))
  const { id } = await run(Plugins.runNow("reminders", "send-due"))
  await run(Jobs.cancel([id]))
  await goTo(page, `/jobs/${id}`)
  await expectText(region(page, "Why it did not succeed")).toContain("cancelled")
  expect(await page.getByRole("main").innerText()).not.toMatch(/retry/i)
  await link(region(page, "Details"), /^#/).click()
  await button(page, "Run now").waitFor()
  expect(await button(page, "Backfill").count()).toBe(0)
})

it("Overview puts a busy type first where there are too many to show", async () => {
  const types = Array.from({ length: 9 }, (_, index) => Job.make(`idle_${index}`))
  const { run, open } = await stage(
    Layer.mergeAll(makeApp().layer, ...types.map((type) => type.toLayer(() => Effect.void))),
  )
  await run(Send.enqueue({ to: "x" }, { delay: "1 day" }))
  await expectText(rows(await open("/overview"), "Backlog by type").first()).toContain("send_statement")
})
