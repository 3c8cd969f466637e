import { Effect, Layer, Redacted } from "effect"
import type { Page } from "playwright-core"
import { expect, it } from "vitest"
import type { Proxy } from "../../bench/chaos/proxy.ts"
import { Database, Groups, Tenants, Users } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { proxyBefore } from "../services/database/support.ts"
import { hasPostgres, migratedPostgresUrl } from "../support/databases.ts"
import { makeApp, Send } from "./app.ts"
import { button, expectCount, expectText, goTo, heading, link, rows } from "./browser.ts"
import { stage } from "./stage.ts"

const password = "három kis malac"

async function signIn(page: Page, name: string, typed = password) {
  await page.getByLabel("User name").fill(name)
  await page.getByLabel("Password", { exact: true }).fill(typed)
  await page.keyboard.press("Enter")
}

async function choosePassword(page: Page, again = password) {
  await page.getByLabel("New password", { exact: true }).fill(password)
  await page.getByLabel("New password again").fill(again)
  await page.keyboard.press("Enter")
}

const addOwner = Effect.andThen(
  Users.add("owner", { role: "admin" }),
  Users.setPassword("owner", Redacted.make(password)),
)

const menuOf = async (page: Page) =>
  (await page.locator("aside nav a").allInnerTexts()).map((entry) => entry.split("\n")[0])

it("the first administrator invites a bookkeeper, who gets only her tenants and what she may use", async () => {
  const { layer, bouncing } = makeApp()
  const { run, open } = await stage(layer)
  bouncing.add("x")
  await run(Groups.add("north", ["acme"]))
  await run(Tenants.setName("90000030", "Dióhéj Kft."))
  const owner = await open("/people")
  await button(owner, "Invite").click()
  await owner.getByLabel("User name").fill("owner")
  await button(owner, "Make the link").click()
  await choosePassword(owner, "something else")
  await expectText(owner.getByRole("alert")).toBe("The two passwords differ.")
  await choosePassword(owner)

  await link(owner, "People").click()
  await button(owner, "Invite").click()
  const form = owner.getByRole("dialog")
  await form.getByLabel("User name").fill("Bea")
  await form.getByLabel("north").check()
  await form.getByRole("searchbox").fill("diohej")
  await form.getByLabel("Dióhéj Kft.").check()
  await button(form, "Make the link").click()
  const invitation = new URL(await owner.getByRole("dialog").locator("pre").innerText())
  await owner.keyboard.press("Escape")
  await expectText(rows(owner, "People").first()).toMatch(/Bea\s+Operator\s+north\s+Dióhéj Kft\.\s+No password yet/)

  for (const tenant of ["acme", "rival"]) await run(Send.enqueue({ to: "x" }, { tenant }))
  await run(TestEngine.settle)
  const bea = await open(invitation.hash.slice(1))
  const refused: string[] = []
  bea.on("response", (response) => response.status() === 403 && refused.push(response.url()))
  await choosePassword(bea)
  await expectText(rows(bea, "Job")).toContain("acme")
  expect(await menuOf(bea)).toEqual(["Jobs", "Schedules", "Batches", "Workflows", "Tenants", "Notifications"])
  expect(await button(bea, "Enqueue").count()).toBe(0)
  for (const section of ["Schedules", "Batches", "Workflows", "Tenants", "Notifications"]) {
    await link(bea, section).click()
    await expectText(heading(bea)).toContain(section)
    await expectCount(bea.getByRole("progressbar", { name: "Loading…" })).toBe(0)
    expect(await bea.getByRole("main").innerText(), "she has no terminal").not.toContain("cronqueue ")
  }
  await button(bea, "Mark as read").click()
  await link(bea, "Bea").click()
  await button(bea, "New token").click()
  await bea.getByLabel("What it is for").fill("Export")
  await bea.keyboard.press("Enter")
  await expectText(bea.getByRole("dialog").locator("pre")).toMatch(/^cqt_/)
  expect(refused).toEqual([])

  await goTo(owner, invitation.hash.slice(1))
  await expectText(owner.getByRole("alert")).toContain("This link has been used or has expired")
  await goTo(owner, "/people/Bea")
  await button(owner, "Remove").click()
  await button(owner.getByRole("dialog"), "Remove").click()
  await bea.getByLabel("Password", { exact: true }).waitFor()
  await goTo(owner, "/audit")
  await expectText(rows(owner, "Audit log").first()).toMatch(/Removed a user\s+Bea\s+owner/)
  const added = rows(owner, "Audit log").filter({ hasText: "Added a user" }).first()
  for (const fact of ["Role: Operator", "Tenants: Dióhéj Kft.", "Groups: north"])
    await expectText(added).toContain(fact)
})

it("after signing out, Back shows the sign-in form and not a cached page, and the session is dead", async () => {
  const { run, open } = await stage(makeApp().layer, { access: { adminToken: Redacted.make("admin-token") } })
  await run(addOwner)
  const byToken = async (page: Page) => {
    await button(page, "Use the server's token").click()
    await page.getByLabel("Token", { exact: true }).fill("admin-token")
    await page.keyboard.press("Enter")
  }
  for (const enter of [(page: Page) => signIn(page, "owner"), byToken]) {
    const page = await open("/audit")
    const [base = ""] = page.url().split("#")
    await enter(page)
    await expectText(heading(page)).toContain("Audit log")
    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ")
    await page.evaluate(() =>
      addEventListener("pageshow", ({ persisted }) => sessionStorage.setItem("restored", String(persisted))),
    )
    // Chromium caches a page only on the way to an address that differs in more than its fragment.
    await page.goto(`${base}?again`)
    await button(page, "Sign out").click()
    await page.getByLabel("User name").waitFor()

    await page.evaluate(() => history.back())
    await page.waitForURL(/#\/audit$/)
    await page.getByLabel("User name").waitFor()
    expect(await page.evaluate(() => sessionStorage.getItem("restored")), "it came from the cache").toBe("true")
    expect((await fetch(`${base}api/v1/audit`, { headers: { cookie } })).status).toBe(401)
  }
})

it.skipIf(!hasPostgres)(
  "while the database is down, nobody is signed out or let in, and the page says why",
  async () => {
    let way: { readonly proxy: Proxy; readonly port: number } | undefined
    const database = Layer.unwrap(
      Effect.gen(function* () {
        const direct = yield* migratedPostgresUrl
        const { proxy, url } = yield* proxyBefore(direct)
        way = { proxy, port: Number(new URL(direct).port) }
        return Layer.orDie(Database.postgres(url))
      }),
    )
    const { run, open } = await stage(makeApp().layer, {}, database)
    await run(addOwner)
    await run(Send.enqueue({ to: "x" }, { tenant: "acme" }))
    const page = await open("/jobs")
    await signIn(page, "owner", "not this one")
    await expectText(page.getByRole("alert")).toBe("The name or the password is wrong.")
    await signIn(page, "owner")
    await expectText(rows(page, "Job")).toContain("acme")

    const stranger = await open("/jobs")
    await stranger.getByLabel("User name").waitFor()
    const closedPort = 9
    way?.proxy.redirect(closedPort)
    way?.proxy.severAll("cut")
    await expectText(page.getByRole("alert")).toMatch(/may be out of date\s+.*database/i)
    await expectText(rows(page, "Job")).toContain("acme")
    await page.reload()
    await expectText(page.locator("body")).toMatch(/could not be loaded\s+.*database/i)
    await signIn(stranger, "owner")
    await expectText(stranger.getByRole("alert")).toMatch(/database/i)

    way?.proxy.redirect(way.port)
    await expectText(rows(page, "Job")).toContain("acme")
  },
)

it("a host's own sign-in works under its mount path, and can limit its people to tenants", async () => {
  const clerk = { name: "clerk", role: "operator", tenants: ["acme"] } as const
  const { layer, bouncing } = makeApp()
  const { run, open } = await stage(layer, {
    access: { authenticate: ({ cookies }) => Effect.succeed(cookies["staff"] === "clerk" ? clerk : undefined) },
  })
  bouncing.add("x")
  const own = await run(Send.enqueue({ to: "x" }, { tenant: "acme" }))
  const others = await run(Send.enqueue({ to: "x" }, { tenant: "rival" }))
  await run(TestEngine.settle)
  const page = await open("/jobs")
  await button(page, "I have signed in").click()
  await expectText(page.getByRole("alert")).toContain("The application has not let you in")
  expect(await page.locator("input").count()).toBe(0)

  await page.context().addCookies([{ name: "staff", value: "clerk", url: new URL(page.url()).origin }])
  await button(page, "I have signed in").click()
  await expectText(rows(page, "Job")).toContain("acme")
  expect(await button(page, "Sign out").count()).toBe(0)
  await goTo(page, `/jobs/${others.id}`)
  await expectText(page.getByRole("main")).toContain("Not found")
  await goTo(page, `/jobs/${own.id}`)
  bouncing.clear()
  await button(page, "Retry").click()
  await expectText(heading(page)).toContain("Succeeded")

  await page.context().clearCookies()
  await button(page, "I have signed in").waitFor()
})
