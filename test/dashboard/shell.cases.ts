import { Layer } from "effect"
import type { Page } from "playwright-core"
import { expect, it } from "vitest"
import { Batches, Schedules, Switches } from "../../src/index.ts"
import { Plugins } from "../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { company, enrol, stranger } from "../jobs/office/nav/office.ts"
import { makeApp, Send } from "./app.ts"
import { button, expectCount, expectText, goTo, heading, link, region, rows } from "./browser.ts"
import { reminders, stageWithPacks } from "./office.ts"
import { stage } from "./stage.ts"

const background = (page: Page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor)

it("an empty page says what to do next", async () => {
  const { open } = await stageWithPacks()
  const page = await open("/")
  const advice = {
    Jobs: "cronqueue enqueue",
    Schedules: "cronqueue.yaml",
    Batches: "cronqueue batches create",
    Workflows: "cronqueue workflows start",
    "Set up the accounting office": "Upload a list",
    Plugins: "cronqueue plugins install",
    Notifications: "Notifications.send",
    "Audit log": "Retry a job",
  }
  for (const [name, nextStep] of Object.entries(advice)) {
    await link(page, name).click()
    await expectText(page.getByRole("main")).toContain(nextStep)
  }
})

it("a pack's pages are absent until it is set up, and then come first", async () => {
  const { run, open, nav } = await stageWithPacks()
  const page = await open("/")
  const menu = page.getByRole("navigation").first()
  await expectText(heading(page)).toContain("Overview")
  await expectText(menu).toMatch(/^Overview.*Plugins.*Set up the accounting office$/s)
  expect(await menu.innerText()).not.toContain("Companies")

  await run(enrol(nav, company(1)))
  await page.reload()
  await expectText(menu).toMatch(/^Office.*Companies.*Invoices.*Engine.*Overview/is)
  expect(await menu.innerText()).not.toContain("Set up")
  expect(await menu.getByRole("link").first().getAttribute("aria-current")).toBe("page")
})

it("every page fits a phone, in Hungarian, with long names", async () => {
  const { run, open, nav, bouncing } = await stageWithPacks()
  const long = "Megszentségteleníthetetlenségeskedéseitekért".repeat(4)
  const client = { ...company(1), name: long }
  await run(enrol(nav, client))
  nav.report({ number: "SZ-2026/7", supplier: stranger, customer: client })
  await run(Plugins.install(reminders))
  bouncing.add(long)
  const { id } = await run(Send.enqueue({ to: long }, { tenant: long }))
  await run(Batches.create({ name: long, items: [Send.request({ to: long }, { tenant: long, delay: "1 day" })] }))
  await run(TestEngine.advance("20 minutes"))
  const [sync] = await run(Schedules.list({ tenant: client.taxNumber }))

  const page = await open("/", { locale: "hu-HU", viewport: { width: 360, height: 740 }, hasTouch: true })
  await button(page, "Menü").tap()
  await link(page, "Ütemezések").tap()
  await expectText(rows(page, "Ütemezés").first()).toMatch(/perc/)
  const pages = [
    ["/overview", "Hátralék ügyfelenként"],
    ["/jobs", "No mailbox"],
    [`/jobs/${id}`, "próbálkozás után meghiúsult"],
    ["/schedules", "Források"],
    [`/schedules/${sync?.id}`, "Legutóbbi feladatok"],
    ["/batches", "0 / 1"],
    ["/batches/1", "Ütemezett"],
    ["/companies", "Naprakész"],
    [`/companies/${client.taxNumber}`, "Legutóbbi számlák"],
    ["/invoices", "SZ-2026/7"],
    [`/invoices?company=${client.taxNumber}`, "SZ-2026/7"],
    ["/invoices/1", "Szolgáltatás"],
    ["/plugins", "Emlékeztetők"],
    ["/plugins/reminders?job=send-due", "Még nem futott"],
    ["/notifications", "Feladat megnyitása"],
    ["/audit", "Még senki"],
    ["/doctor", "A táblák és a függvények naprakészek"],
    ["/jobs/999999", "Nem található"],
    ["/jobs/abc", "Nem található"],
  ] as const
  for (const [fragment, content] of pages) {
    await goTo(page, fragment)
    await expectText(page.getByRole("main")).toContain(content)
    expect(await page.evaluate(() => document.documentElement.scrollWidth), fragment).toBe(360)
  }
})

it("the page follows the system's theme until one is chosen, and remembers theme and language", async () => {
  const { open } = await stage(Layer.empty)
  const page = await open("/", { colorScheme: "dark" })
  await expectText(region(page, "Backlog by type")).toContain("Declare a handler")
  const dark = await background(page)
  await page.emulateMedia({ colorScheme: "light" })
  expect(await background(page)).not.toBe(dark)

  await button(page, "Dark").click()
  await button(page, "HU").click()
  await page.reload()
  await expectText(heading(page)).toContain("Áttekintés")
  expect(await background(page)).toBe(dark)
  expect(await page.locator("html").getAttribute("lang")).toBe("hu")
})

it("a job can be found and cancelled by keyboard alone", async () => {
  const { run, open } = await stage(makeApp().layer)
  const { id } = await run(Send.enqueue({ to: "x" }, { delay: "1 day" }))
  const page = await open("/")
  await region(page, "Switches").waitFor()
  await page.keyboard.type("gs")
  await expectText(heading(page)).toContain("Schedules")
  await page.keyboard.type("/")
  await page.getByRole("dialog").waitFor()
  await page.keyboard.type(`${id}\n`)
  await region(page, "Why it is waiting").waitFor()
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key)
  await expectText(heading(page)).toContain("Cancelled")
})

it("the page stands still while paused, and says so when the server is away", async () => {
  const { run, open } = await stage(makeApp().layer)
  await run(Switches.pause({ type: Send.name }))
  await run(Send.enqueue({ to: "x" }))
  const page = await open("/")
  await page.clock.install()
  await page.reload()
  await link(page, "Jobs").click()
  await expectCount(rows(page, "Job")).toBe(1)

  await button(page, "Pause live updates").click()
  await button(page, "Resume live updates").waitFor()
  let requests = 0
  page.on("request", () => requests++)
  await run(Send.enqueue({ to: "y" }))
  await page.clock.runFor("02:00")
  expect([requests, await rows(page, "Job").count()]).toEqual([0, 1])
  await button(page, "Resume live updates").click()
  await expectCount(rows(page, "Job")).toBe(2)

  await page.context().setOffline(true)
  await page.clock.runFor("00:20")
  await expectText(page.getByRole("alert")).toContain("The server does not answer")
  expect(await rows(page, "Job").count()).toBe(2)
  await page.context().setOffline(false)
  await page.clock.runFor("00:20")
  await expectCount(page.getByRole("alert")).toBe(0)
})
