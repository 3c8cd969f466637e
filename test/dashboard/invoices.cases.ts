import { readFile } from "node:fs/promises"
import { Effect } from "effect"
import type { Locator, Page } from "playwright-core"
import { expect, it } from "vitest"
import { TestEngine } from "../../src/testing/index.ts"
import { unzip } from "../jobs/office/hand-over/unzip.ts"
import { company, enrol, stranger } from "../jobs/office/nav/office.ts"
import { button, expectCount, expectText, goTo, heading, link, region, rows } from "./browser.ts"
import { stageWithPacks } from "./office.ts"

async function saved(page: Page, control: Locator) {
  const [download] = await Promise.all([page.waitForEvent("download"), control.click()])
  return readFile(await download.path())
}

it("a month's VAT opens its invoices, which can be exported, printed, annulled and handed over", async () => {
  const { run, open, nav } = await stageWithPacks()
  const client = company(1)
  await run(enrol(nav, client))
  const received = { supplier: stranger, customer: client, deliveryDate: "2025-12-30" }
  const sausages = { description: "Virsli", quantity: "1600", unitPrice: "3000", discount: "480000" }
  nav.report({ ...received, number: "A", lines: [sausages] })
  nav.report({
    ...received,
    number: "A/1",
    modifies: { number: "A", index: 1 },
    lines: [{ description: "Visszáru", unitPrice: "-20000" }],
  })
  nav.report({ ...received, number: "January", deliveryDate: "2026-01-02" })
  nav.report({ ...received, number: "unreadable" }, { data: "<" })
  await run(TestEngine.advance("20 minutes"))

  // With one company there is nothing to choose, and the period is last month.
  const page = await open("/vat", { locale: "hu-HU" })
  const vat = rows(page, "Bejövő számlák").first()
  await expectText(vat).toMatch(/27%.*4\s300\s000\sFt.*1\s161\s000\sFt/s)
  await expectText(page.getByRole("main")).toMatch(/Még nincs letöltve: 1 számla.*nem adóbevallás/s)

  await link(vat, /1\s161\s000/).click()
  await page.getByLabel("Sorrend").selectOption("smallestGross")
  await page.getByLabel("Irat", { exact: true }).selectOption("true")
  await expectCount(rows(page, "Számla")).toBe(0)
  await page.getByLabel("Irat", { exact: true }).selectOption("false")
  await expectText(page.getByRole("table").locator("tbody")).toMatch(/^\s*A\/1/)
  await expectCount(rows(page, "Számla")).toBe(2)
  const csv = String(await saved(page, button(page, "CSV-export"))).trim()
  expect(csv.split("\n").map((line) => line.split(";")[2])).toEqual(["Számlaszám", "A/1", "A"])

  await link(page, "A/1").click()
  expect(await link(heading(page).filter({ hasText: "A/1" }), "Számlák").getAttribute("href")).toContain(
    "sort=smallestGross",
  )
  await link(region(page, "Módosítási lánc"), /^A$/).click()
  await expectText(rows(page, "Tételek")).toMatch(/Virsli.*480\s000.*4\s320\s000/s)
  await page.emulateMedia({ media: "print" })
  expect(await page.getByRole("button").or(page.getByRole("navigation")).count()).toBe(0)
  await page.emulateMedia({ media: "screen" })

  await link(region(page, "Módosítási lánc"), "A/1").click()
  await expectText(heading(page)).toContain("Módosító")
  await button(page, "Megjelölés érvénytelenítettként").click()
  await button(page.getByRole("dialog"), "Megjelölés érvénytelenítettként").click()
  await region(page, "Érvénytelenített").waitFor()
  await goTo(page, "/vat")
  await expectText(vat).toMatch(/4\s320\s000\sFt/)

  const folders = async (control: Locator) =>
    [...(await Effect.runPromise(unzip(await saved(page, control)))).keys()]
      .map((name) => name.split("/")[0])
      .toSorted()
  const december = ["bejovo", "ervenytelenitett", "feldolgozatlan", "szamlak.xlsx"]
  expect(await folders(button(page, "ZIP letöltése"))).toEqual(december)
  await button(page, "Minden időszak").click()
  await button(page, "Készüljön a háttérben").click()
  await expectText(region(page, "Átadás")).toContain("Háttérben kért ZIP")
  await run(TestEngine.settle)
  expect(await folders(button(page, "Letöltés"))).toEqual(["bejovo", ...december])
})
