import { expect, it } from "vitest"
import { Jobs, Source, Switches, Tenants } from "../../src/index.ts"
import { Layer } from "effect"
import { TestEngine } from "../../src/testing/index.ts"
import { makeApp, Send } from "./app.ts"
import { button, expectCount, expectText, goTo, heading, link, rows } from "./browser.ts"
import { stage } from "./stage.ts"

it("an idle tenant is found by its name, paused, renamed and, after a question, erased", async () => {
  const statements = Source.make("statements", Send, [
    { key: "c1", tenant: "c1", cron: "0 6 1 * *", payload: { to: "a" } },
  ])
  const { run, open } = await stage(Layer.merge(makeApp().layer, statements))
  await run(Tenants.setName("c1", "Dióhéj Kft."))
  for (const tenant of ["c1", "c2"]) await run(Send.enqueue({ to: "a@example.com" }, { tenant }))
  await run(TestEngine.settle)

  const page = await open("/jobs")
  await expectCount(rows(page, "Job")).toBe(2)
  const filter = page.getByRole("combobox", { name: "Tenant" })
  await filter.fill("diohej")
  await expectCount(rows(page, "Job")).toBe(1)
  await expectText(rows(page, "Job")).toContain("Dióhéj Kft.")
  await filter.blur()
  await expect.poll(() => filter.inputValue()).toBe("Dióhéj Kft.")

  await goTo(page, "/tenants?search=kft+dio")
  await button(rows(page, "Tenants"), "Pause").click()
  await expectText(rows(page, "Tenants")).toContain("Paused")
  expect(await run(Switches.pauses)).toMatchObject([{ kind: "tenant", name: "c1" }])

  await link(page, "Dióhéj Kft.").click()
  const dialog = page.getByRole("dialog")
  await button(page, "Rename").click()
  await dialog.getByLabel("Name").fill("Dióhéj Zrt.")
  await button(dialog, "Save").click()
  await expectText(heading(page)).toContain("Dióhéj Zrt.")

  await button(page, "Erase").click()
  await expectText(dialog).toMatch(/Runs and their logs\s+1.*The source "statements" lists it/s)
  await dialog.getByLabel("To confirm").fill("c2")
  await button(dialog, "Erase for good").click()
  await expectText(dialog).toContain("nothing was erased")
  await dialog.getByLabel("To confirm").fill("dióhéj zrt.")
  await button(dialog, "Erase for good").click()
  await expectText(page.getByRole("status")).toContain("Dióhéj Zrt. is erased.")
  expect((await run(Jobs.list())).items).toMatchObject([{ tenant: "c2" }])
})
