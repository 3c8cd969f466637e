import { expect, it } from "vitest"
import { TestEngine } from "../../src/testing/index.ts"
import { enrol } from "../jobs/office/nav/office.ts"
import { alfa, beta, hasOcr, printed, supplier, synced, toAlfa } from "../jobs/office/papers/support.ts"
import { button, expectText, goTo, heading, link, region, rows } from "./browser.ts"
import { stageWholeOffice } from "./whole-office.ts"

const file = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: "application/pdf" })

it("a paper is dropped in, matched by hand beside its invoice and moved, and a client hands one in", async () => {
  const { run, open, nav } = await stageWholeOffice()
  await run(enrol(nav, alfa, beta))
  for (const number of ["2027/1", "2027/2"]) nav.report(toAlfa(number))
  await run(synced)

  const page = await open("/documents")
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")]
  const both = printed(toAlfa("2027/1"), { remark: "és 2027/2" })
  await page.getByLabel("Drop files here").setInputFiles([file("both.pdf", both), file("empty.pdf", Buffer.of())])
  await expectText(main).toMatch(/1 file arrived.*empty\.pdf is empty/s)
  await run(TestEngine.settle)
  await expectText(rows(page, "Document")).toMatch(/both\.pdf.*Alfa Kft\..*Choose one/s)

  await link(page, "both.pdf").click()
  if (hasOcr) await page.getByRole("img", { name: "both.pdf" }).waitFor()
  await button(page, "This is it").first().click()
  await expectText(region(page, "Its invoice")).toMatch(new RegExp(`${supplier.name}.*12,700.*Matched by hand`, "s"))

  await button(page, "Move").click()
  await dialog.getByLabel("Company").selectOption(beta.name)
  await button(dialog, "Move").click()
  await expectText(heading(page)).toMatch(/No invoice.*Béta Zrt\./s)

  await goTo(page, `/documents/links?company=${alfa.taxNumber}`)
  await button(page, "New link").click()
  await button(dialog, "New link").click()
  await page.goto(await page.locator(".code pre").innerText())
  await button(page, "HU").click()
  await page.getByLabel("Húzza ide").setInputFiles(file("blokk.pdf", printed(toAlfa("2027/2"))))
  await expectText(main).toContain("1 fájl megérkezett")
  expect(await page.locator("body").innerText()).not.toContain("Alfa")
  await run(TestEngine.settle)
  await goTo(page, "/hand-in/a-guess")
  await expectText(main).toContain("lejárt vagy érvénytelen")

  await goTo(page, "/documents?match=matched")
  await expectText(rows(page, "Dokumentum")).toMatch(/blokk\.pdf.*2027\/2/s)
})
