import { Effect } from "effect"
import type { Page } from "playwright-core"
import { expect, it } from "vitest"
import type { Caller } from "../../src/http.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { company, enrol, stranger } from "../jobs/office/nav/office.ts"
import { workbookOf } from "../jobs/office/support/workbook.ts"
import { button, expectCount, expectText, goTo, heading, link, region, rows } from "./browser.ts"
import { stageWholeOffice } from "./whole-office.ts"

async function fill(page: Page, fields: Readonly<Record<string, string>>) {
  for (const [label, value] of Object.entries(fields)) {
    await page.getByRole("dialog").getByLabel(label, { exact: true }).fill(value)
  }
}

it("an office uploads its list, corrects a password, and finds a debt, a label and a rate, in Hungarian", async () => {
  const { run, open, nav, m2m, mnb } = await stageWholeOffice()
  const client = company(1)
  nav.addTaxpayer(client)
  nav.report({ number: "SZ-2026/7", supplier: stranger, customer: client })
  const page = await open("/companies", { locale: "hu-HU" })
  const dialog = page.getByRole("dialog")
  const toasts = page.getByRole("status")

  const buffer = await workbookOf({
    Ügyfelek: [
      ["Ügyfeleink"],
      ["Cégnév", "Adószám", "Technikai felhasználó", "Jelszó", "Aláírókulcs"],
      [client.name, Number(client.taxNumber), client.login, "elírt jelszó", client.signKey],
      ["Rövid Bt.", 123],
    ],
  })
  await button(page, "Lista feltöltése").click()
  await dialog.getByLabel("Fájl").setInputFiles({ name: "ügyfelek.xlsx", mimeType: "application/zip", buffer })
  await expectText(dialog).toMatch(/1 új, 0 módosul.*1 sor kimarad.*4\. sor: Adószám: 8 vagy 11 számjegy/s)
  await button(dialog, "1 cég mentése").click()

  await link(page, client.name).click()
  await button(page, "Hozzáférés ellenőrzése").click()
  await expectText(heading(page)).toContain("A NAV elutasítja")
  await page.getByText(new RegExp(`^${client.name}: .*jelszavát`)).waitFor()
  await button(page, "Szerkesztés").click()
  await fill(page, { Jelszó: client.password })
  await button(dialog, "Hozzáférés ellenőrzése").click()
  await expectText(dialog).toContain("A NAV elfogadja a hozzáférést.")
  await button(dialog, "Mentés").click()
  await expectText(toasts).toContain(`${client.name}: elmentve.`)
  await run(TestEngine.advance("1 minute"))
  await expectText(heading(page)).toContain("Naprakész")

  m2m.setTaxpayer(client.taxNumber, { owed: "1250000" })
  const { clientId, clientSecret, apiKey } = m2m.addApiKey("konyvelo")
  await goTo(page, "/tax")
  await button(page, "Új M2M-felhasználó").click()
  await fill(page, { Kliensazonosító: clientId, "Kliens titkos kulcsa": clientSecret, "API-kulcs, egészben": apiKey })
  await button(dialog, "Mentés és aktiválás").click()
  await expectText(toasts).toContain("konyvelo: aktiválva")
  await run(TestEngine.settle)
  await goTo(page, "/today")
  await link(region(page, "Tartozások"), client.name).click()
  await expectText(region(page, "Adószámla")).toMatch(/Tartozás\s+1\s250\s000\sFt/)

  await goTo(page, "/labels")
  await button(page, "Új szabály").click()
  await fill(page, { Címke: "rezsi", "Partner: adószám vagy a név egy része": stranger.taxNumber })
  await button(dialog, "Mentés").click()
  await expectText(toasts).toContain("1 számla címkéi változtak.")
  await expectText(rows(page, "Címkék")).toMatch(/rezsi.*Minden cég/s)

  mnb.publish("2026-01-02", { EUR: "385.12", JPY: "210.50" })
  await goTo(page, "/rates?date=2026-01-04")
  await button(page, "Letöltés az MNB-től").click()
  await expectText(rows(page, "Árfolyamok").first()).toMatch(/EUR.*euró.*385,12.*2026\. jan\. 2\./s)

  await page.setViewportSize({ width: 390, height: 800 })
  const phonePages = {
    today: "Ft",
    tax: "Ft",
    [`tax/${client.taxNumber}`]: "Változások",
    labels: "rezsi",
    rates: "EUR",
  }
  for (const [path, loaded] of Object.entries(phonePages)) {
    await goTo(page, `/${path}`)
    await expectText(page.getByRole("main")).toContain(loaded)
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(390)
  }
})

it("the office's screens offer a bookkeeper and a client only what they may do", async () => {
  const [own, other] = [company(1), company(2)]
  let caller: Caller = { name: "bea", role: "operator", tenants: [own.taxNumber] }
  const { run, open, nav } = await stageWholeOffice({ authenticate: () => Effect.succeed(caller) })
  await run(enrol(nav, own, other))
  await run(TestEngine.advance("1 minute"))
  const page = await open("/companies")
  const main = page.getByRole("main")
  await expectText(rows(page, "Companies")).toContain(own.name)

  await button(page, "Add a company").click()
  await fill(page, { Name: "Új Ügyfél Bt.", "Tax number": "1289" })
  expect(await page.getByLabel("Password").count()).toBe(0)
  await button(page, "Save").click()
  await expectText(page.getByRole("dialog")).toContain("Tax number must be 8 digits")
  await button(page.getByRole("dialog"), "Go back").click()

  caller = { ...caller, role: "viewer" }
  await page.reload()
  const pages = {
    companies: own.name,
    [`companies/${own.taxNumber}`]: "Tax number",
    tax: "No results yet",
    labels: "No label rules yet",
    rates: "No rates for this day",
    today: "Nothing needs you today",
  }
  for (const [path, loaded] of Object.entries(pages)) {
    await goTo(page, `/${path}`)
    await expectText(main).toContain(loaded)
    await expectCount(main.locator("header").getByRole("button")).toBe(0)
    expect(await main.innerText()).not.toMatch(new RegExp(`${other.name}|nav_invoice`))
  }
})
