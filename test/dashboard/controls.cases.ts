import { Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { Locator } from "playwright-core"
import { expect, it } from "vitest"
import { Jobs, Notifications, Schedules, Source, Switches } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { hasPostgres } from "../support/databases.ts"
import { setReachable } from "../support/postgres-databases.ts"
import { Backup, makeApp, Send } from "./app.ts"
import { button, expectCount, expectText, goTo, heading, link, region, rows } from "./browser.ts"
import { stage } from "./stage.ts"

/** A double click so slow that the server has answered the first click, as it does on a quick network. */
async function doubleClick(control: Locator, answered: () => Promise<unknown>) {
  const { mouse } = control.page()
  await control.click()
  await answered()
  await mouse.down({ clickCount: 2 })
  await mouse.up({ clickCount: 2 })
}

it("a press acts once, on what the page shows, and its message is true", async () => {
  const { layer, bouncing } = makeApp()
  const { run, open } = await stage(layer)
  bouncing.add("x")
  const payload = { minutes: 0 }
  const schedule = await run(Schedules.set(Backup, { key: "any", cron: "@yearly", overlap: "allow", payload }))
  const failed = await run(Send.enqueue({ to: "x" }))
  const keyed = await run(Send.enqueue({ to: "x" }, { key: "k" }))
  for (const tenant of ["acme", "acme", "globex"]) await run(Notifications.send({ title: "Hi", message: "", tenant }))
  await run(TestEngine.settle)
  await run(Switches.pause({ type: Send.name }))
  await run(Send.enqueue({ to: "y" }, { key: "k", delay: "1 day" }))

  const page = await open(`/schedules/${schedule.id}`)
  const posts: string[] = []
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url().replace(/.*\/v1/, "")))
  const toasts = page.getByRole("status")
  await doubleClick(button(page, "Run now"), () => button(page, "Run now").click({ trial: true }))

  // The second click would land on Cancel, which takes the place of Retry.
  await goTo(page, `/jobs/${failed.id}`)
  await expectText(region(page, "Why it did not succeed")).toMatch(/Fix the cause, then retry it\.\s*$/)
  await doubleClick(button(page, "Retry"), () => button(page, "Cancel job").click({ trial: true }))

  await goTo(page, "/jobs?state=failed")
  await page.getByLabel(`Select job ${keyed.id}`).check()
  await button(page, "Retry 1").click()
  await expectText(toasts.locator("[data-tone=bad]")).toMatch(/^1 job could not be retried\. .+ the same key/)

  await button(page, "Enqueue").click()
  const dialog = page.getByRole("dialog")
  await dialog.getByLabel("Type", { exact: true }).fill("send_statement")
  await dialog.getByLabel("Payload (JSON)").fill('{"to":"z"}')
  await dialog.getByLabel("Run at").fill("20260-01-01T00:00")
  await button(dialog, "Enqueue").click()
  expect(await dialog.locator("input:invalid").getAttribute("name")).toBe("at")
  await dialog.getByLabel("Run at").fill("")
  await page.keyboard.press("Escape")
  await expectCount(dialog).toBe(0)
  await page.keyboard.press("Enter")
  expect(await dialog.getByLabel("Payload (JSON)").inputValue()).toBe('{"to":"z"}')
  await dialog.locator("form").evaluate((form: HTMLFormElement) => [form.requestSubmit(), form.requestSubmit()])
  await expectCount(dialog).toBe(0)

  await goTo(page, "/notifications?tenant=acme")
  await button(page, "Mark 2 as read").click()
  await expectCount(page.getByRole("img", { name: "Unread" })).toBe(0)
  expect(await run(Notifications.list({ unread: true, tenant: "globex" }))).toHaveLength(1)
  expect(posts).toEqual([
    `/schedules/${schedule.id}/run`,
    `/jobs/${failed.id}/retry`,
    "/jobs/retry",
    "/jobs",
    "/notifications/read",
  ])
})

it("a list keeps its filters, holds still under the pointer, and says when its rows are stale", async () => {
  const { run, open } = await stage(makeApp().layer)
  const later = { delay: "1 day", tenant: "acme" } as const
  const { id } = await run(Send.enqueue({ to: "x" }, later))
  const page = await open("/jobs?tenant=acme")
  await link(page, `send_statement #${id}`).click()
  await link(heading(page), "Jobs").click()
  expect(page.url()).toMatch(/#\/jobs\?tenant=acme$/)

  await page.getByLabel(`Select job ${id}`).hover()
  await run(Send.enqueue({ to: "y" }, later))
  await run(Jobs.cancel([id]))
  await expectText(rows(page, "Job").first()).toMatch(new RegExp(`#${id}[^]+Cancelled`))
  await page.mouse.move(0, 0)
  await expectCount(rows(page, "Job")).toBe(2)

  await page.route(/tenant=globex/, () => {})
  await page.getByRole("combobox", { name: "Tenant" }).fill("globex")
  await page.getByRole("progressbar", { name: "These are the previous results" }).waitFor({ state: "attached" })
  expect(await page.getByRole("button", { name: /^(Retry|Cancel)/ }).count()).toBe(0)
  await page.getByLabel("Select all on this page").check()
  expect(await button(page, "Cancel 1").isDisabled()).toBe(true)
  await page.getByRole("combobox", { name: "Tenant" }).fill("initech")
  await expectText(page.getByRole("main")).toContain("Nothing matches")
})

it("every page says that nothing runs, or that the server is away, and a remedy is a button", async () => {
  const { run, open } = await stage(makeApp().layer)
  await run(TestEngine.settle)
  await run(Switches.set("master", false))
  await run(Switches.pause({ tenant: "acme" }))
  const { id } = await run(Send.enqueue({ to: "x" }, { tenant: "acme" }))

  const page = await open("/overview")
  const standstill = region(page, "No jobs are running")
  await expectText(standstill).toContain("The master switch is off")
  await expectText(heading(page)).toContain("Last heartbeat")
  expect(await heading(page).innerText()).not.toContain("Healthy")
  await goTo(page, `/jobs/${id}`)
  await button(page, "Resume the tenant").waitFor()
  expect(await page.getByRole("main").innerText()).not.toContain("cronqueue")
  await button(page, "Resume the tenant").click()
  await button(standstill, "Turn the master switch on").click()
  await expectCount(standstill).toBe(0)
  await run(TestEngine.settle)
  expect(await run(Jobs.get(id))).toMatchObject({ state: "succeeded" })

  await goTo(page, "/overview")
  await expectText(heading(page)).toContain("Healthy")
  await page.context().setOffline(true)
  await page.getByRole("alert").waitFor()
  expect(await heading(page).innerText()).not.toContain("Healthy")
  await expectText(button(page, "Pause live updates")).toBe("Offline")
})

it.skipIf(!hasPostgres)("with the database down and the server up, the page says so and then recovers", async () => {
  const { run, open } = await stage(makeApp().layer)
  await run(TestEngine.settle)
  const [database] = await run(SqlClient.use((sql) => sql<{ name: string }>`select current_database() as name`))
  const page = await open("/overview")
  await expectText(heading(page)).toContain("Healthy")

  await setReachable(database!.name, false)
  await expectText(page.getByRole("alert")).toMatch(/may be out of date[^]+database/i)
  expect(await heading(page).innerText()).not.toContain("Healthy")
  await page.getByRole("button", { name: "Pause backup" }).click()
  await expectText(page.getByRole("status").locator("[data-tone=bad]")).toMatch(/database/i)

  await setReachable(database!.name, true)
  await expectText(heading(page)).toContain("Healthy")
  await expectCount(page.getByRole("alert")).toBe(0)
})

it("timings have their zones, every source is listed with each bad row, and a long filter fits a phone", async () => {
  const entry = { type: Backup.name, cron: "0 3 * * *", payload: { minutes: 0 } }
  const offices = [
    { ...entry, key: "budapest" },
    { ...entry, key: "tokyo", zone: "Asia/Tokyo" },
    ...["w", "x", "y", "z"].map((key) => ({ ...entry, key, cron: "sometimes" })),
  ]
  const { run, open } = await stage(
    Layer.mergeAll(makeApp().layer, Source.untyped("offices", offices), Source.untyped("empty", [])),
  )
  await run(TestEngine.settle)

  const page = await open("/schedules", { viewport: { width: 390, height: 800 } })
  await expectText(rows(page, "Schedule").first()).toMatch(/At 03:00.*\s+\(Europe\/Budapest\)/)
  await expectText(rows(page, "Schedule").last()).toMatch(/At 03:00.*\s+\(Asia\/Tokyo\)/)
  await expectText(rows(page, "Sources").first()).toMatch(/4 bad entries\s+w: .+\s+x: .+\s+y: .+\s+z: Invalid cron/)
  await button(page, "Read empty now").click()
  await expectText(page.getByRole("status")).toContain("empty will be read now.")

  await goTo(page, `/schedules?source=${"Hosszú Nevű Kereskedelmi és Szolgáltató Kft. ".repeat(3)}`)
  await link(page, /^Remove the filter/).waitFor()
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390)
})
