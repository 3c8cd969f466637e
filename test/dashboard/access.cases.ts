import { Layer, Redacted } from "effect"
import type { Page } from "playwright-core"
import { expect, it } from "vitest"
import { Batches, Schedules, Switches } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { hourlyBackup, makeApp, Send } from "./app.ts"
import { button, expectCount, expectText, goTo, heading, link, region, rows } from "./browser.ts"
import { stage } from "./stage.ts"

const access = { adminToken: Redacted.make("admin-token"), readToken: Redacted.make("read-token") }

async function signIn(page: Page, token: string, name = "") {
  await page.getByLabel("Token", { exact: true }).fill(token)
  await page.getByLabel("Your name").fill(name)
  await page.keyboard.press("Enter")
}

it("a token signs in until its holder signs out, and the audit log has their name", async () => {
  const { run, open } = await stage(makeApp().layer, { access })
  const page = await open("/")
  for (const wrong of ["guess", "árvíztűrő"]) {
    await signIn(page, wrong)
    await expectText(page.getByRole("alert")).toBe("The server does not accept that token.")
  }
  await signIn(page, "admin-token", "Győző")
  await page.getByRole("switch", { name: "master" }).click()
  expect(await run(Switches.isOn("master"))).toBe(true)
  await button(page, "Stop all work").click()
  await page.getByRole("switch", { name: "master", checked: false }).waitFor()
  expect(await run(Switches.isOn("master"))).toBe(false)

  await link(page, "Audit log").click()
  await page.reload()
  await expectText(rows(page, "Audit log")).toMatch(/master → Off\s+Győző \(admin token\)/)
  await button(page, "Sign out").click()
  await page.getByLabel("Token", { exact: true }).waitFor()
  expect(await page.evaluate(() => JSON.stringify([location.href, sessionStorage, localStorage]))).not.toContain(
    "admin-token",
  )
})

it("the read token sees every page and is offered nothing that changes anything", async () => {
  const { layer, bouncing } = makeApp()
  const { run, open } = await stage(Layer.merge(layer, hourlyBackup), { access })
  bouncing.add("x")
  const batch = await run(Batches.create({ name: "Statements", items: [Send.request({ to: "x" })] }))
  await run(TestEngine.settle)
  const [failed] = await run(TestEngine.runs(Send))
  const schedule = await run(Schedules.get("hourly"))

  const page = await open("/")
  await signIn(page, "read-token")
  await page.getByText("Read only").waitFor()
  const main = page.getByRole("main")
  const pages = [
    ["/", "maintenance"],
    ["/jobs?state=failed", "No mailbox x"],
    [`/jobs/${failed?.id}`, "Connecting for x"],
    ["/schedules", "Last read"],
    [`/schedules/${schedule.id}`, "Europe/Budapest"],
    [`/batches/${batch.id}`, "No mailbox x"],
    ["/notifications", "Statements"],
  ] as const
  for (const [fragment, content] of pages) {
    await goTo(page, fragment)
    await expectText(main).toContain(content)
    // What remains chooses a view, or copies text.
    const controls = main.locator("button:not([aria-pressed], [aria-label=Copy]), [type=checkbox]")
    expect(await controls.evaluateAll((found) => found.map(({ outerHTML }) => outerHTML)), fragment).toEqual([])
  }
})

it("markup in a payload, an error, a log, a tenant and a name is shown as text and does nothing", async () => {
  const markup = `<script>document.title="ran"</script><img src=x onerror="document.title='ran'">`
  const { layer, bouncing } = makeApp()
  const { run, open } = await stage(layer)
  bouncing.add(markup)
  const { id } = await run(Send.enqueue({ to: markup }, { tenant: markup, key: markup }))
  await run(Batches.create({ name: markup, items: [Send.request({ to: "x" }, { tenant: markup, delay: "1 day" })] }))
  await run(TestEngine.settle)

  // With the policy off, so that it is the page that is shown to be safe.
  const page = await open(`/jobs/${id}`, { bypassCSP: true })
  await expectText(region(page, "Payload")).toContain(JSON.stringify(markup))
  await expectText(region(page, "Timeline")).toContain(`No mailbox ${markup}`)
  await expectText(page.getByRole("list", { name: "Log" })).toContain(markup)
  await link(region(page, "Details"), markup).click()
  await expectCount(rows(page, "Job")).toBe(2)
  for (const fragment of [`/jobs/${id}`, "/jobs", "/", "/batches", "/notifications"]) {
    await goTo(page, fragment)
    await expectText(page.getByRole("main")).toContain(markup)
    expect(await page.locator("body script, main img, body [style]").count(), fragment).toBe(0)
    expect(await page.title()).toMatch(/ · cronqueue$/)
  }
  await expectText(heading(page)).toContain("Notifications")
})
