import { Effect, Exit, Scope } from "effect"
import type { Page } from "playwright-core"
import { describe, expect, it, onTestFinished } from "vitest"
import { zipOf } from "../../bench/papers/forms.ts"
import { dayOf } from "../../src/jobs/office/companies/cells.ts"
import { M2mSimulator, MnbSimulator, NavSimulator } from "../../src/jobs/office/index.ts"
import { alfa, beta, printed, toAlfa } from "../jobs/office/papers/support.ts"
import { hasDovecot, imapSecret, useDovecot } from "../jobs/office/support/dovecot.ts"
import { smtpSecret, startSmtp } from "../jobs/office/support/smtp.ts"
import { workbookOf } from "../jobs/office/support/workbook.ts"
import { button, expectCount, expectText, link, newTab, region, rows } from "./browser.ts"
import { install } from "./installation.ts"

const startOutside = Effect.all({
  nav: NavSimulator.start(),
  m2m: M2mSimulator.start(),
  mnb: MnbSimulator.start(),
  smtp: startSmtp,
})

/** Fills in the dialog that a button opens, and submits it. An array holds a list's choice. */
async function form(page: Page, opener: string, fields: Record<string, string | [string]>, submit = "Mentés") {
  await button(page, opener).click()
  const dialog = page.getByRole("dialog")
  for (const [name, value] of Object.entries(fields)) {
    if (typeof value === "string") await dialog.getByLabel(name, { exact: true }).fill(value)
    else await dialog.getByRole("combobox", { name, exact: true }).selectOption(value)
  }
  await button(dialog, submit).click()
}

const expectToast = (page: Page, text: string) => expectText(page.getByRole("status")).toContain(text)

const openFromMenu = (page: Page, name: string) =>
  link(page.getByRole("navigation"), new RegExp(`^${name}(?![a-z])`)).click()

async function setPasswordAt(base: string, address: string) {
  expect(new URL(address).origin).toBe(base)
  const page = await newTab(base, { locale: "hu-HU" })
  await page.goto(address)
  for (const label of ["Új jelszó", "Új jelszó még egyszer"]) {
    await page.getByLabel(label, { exact: true }).fill("három kis malac")
  }
  await button(page, "Mentés és belépés").click()
  return page
}

describe.skipIf(!hasDovecot)("an office's first day", () => {
  const newMailbox = useDovecot()

  // The real binary on its embedded database, in real time. After the two commands, people only follow links.
  it("leads from an empty folder to the daily work with two commands, in Hungarian", async () => {
    const scope = Scope.makeUnsafe()
    onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
    const { nav, m2m, mnb, smtp } = await Effect.runPromise(Scope.provide(startOutside, scope))
    const today = dayOf(new Date())
    const invoice = toAlfa("SZ-2026/4417", { deliveryDate: today })
    for (const company of [alfa, beta]) {
      nav.addTaxpayer(company)
      m2m.setTaxpayer(company.taxNumber, { owed: company === alfa ? "1250000" : "990000" })
    }
    nav.report(invoice)
    mnb.publish(today, { EUR: "385.12" })
    const mailbox = newMailbox()
    const archive = Buffer.from(await zipOf({ "számla.pdf": printed(invoice) }))
    await Effect.runPromise(mailbox.deliver({ attachments: [{ filename: "számlák.zip", content: archive }] }))

    const cronqueue = await install({
      NAV_BASE_URL: nav.url,
      NAV_REQUESTS_PER_SECOND: "off",
      NAV_M2M_BASE_URL: m2m.url,
      MNB_URL: mnb.url,
    })
    const { url } = await cronqueue.serve()
    const base = new URL(url).origin
    const invitation = await cronqueue.json<{ link: string }>("users", "add", "Anna", "--role", "admin")

    const anna = await setPasswordAt(base, invitation.link)
    const dialog = anna.getByRole("dialog")
    await link(anna, "Könyvelőiroda beállítása").click()
    const rowOf = (company: typeof alfa, group: string) => {
      const { name, taxNumber, login, password, signKey } = company
      return [name, Number(taxNumber), login, password, signKey, group]
    }
    const header = ["Cégnév", "Adószám", "Technikai felhasználó", "Jelszó", "Aláírókulcs", "Csoport"]
    const buffer = await workbookOf({ Ügyfelek: [["Ügyfeleink"], header, rowOf(alfa, "Bea"), rowOf(beta, "Csaba")] })
    await button(anna, "Lista feltöltése").click()
    await dialog.getByLabel("Fájl").setInputFiles({ name: "ügyfelek.xlsx", mimeType: "application/zip", buffer })
    await button(dialog, "2 cég mentése").click()
    await form(anna, "Minden cég szinkronja", {}, "Szinkron most")
    await expectToast(anna, "2 cég szinkronja elindult")

    const setUp = async (step: string) => {
      await openFromMenu(anna, "Ma")
      await link(anna, `Beállítás: ${step}`).click()
    }
    await setUp("NAV M2M-felhasználó")
    const { clientId, clientSecret, apiKey } = m2m.addApiKey("konyvelo")
    const key = { Kliensazonosító: clientId, "Kliens titkos kulcsa": clientSecret, "API-kulcs, egészben": apiKey }
    await form(anna, "Új M2M-felhasználó", key, "Mentés és aktiválás")
    await expectToast(anna, "konyvelo: aktiválva")

    await setUp("Levélküldés")
    const account = (port: number, user: string, password: string) => ({
      Kiszolgáló: "127.0.0.1",
      Titkosítás: ["Nincs"] as [string],
      Port: String(port),
      Felhasználónév: user,
      Jelszó: password,
    })
    const sender = account(smtp.address.port, "iroda@example.test", smtpSecret)
    await form(anna, "Új fiók", { Név: "Kimenő", "Mire szolgál": ["Küldés (SMTP)"], ...sender })
    await expectToast(anna, "Kimenő: a fiók működik")
    await form(anna, "Új fiók", { Név: "Számlák", ...account(mailbox.port, mailbox.user, imapSecret) })
    await expectToast(anna, "Számlák: a fiók működik")
    await form(anna, "Új feladat", { Név: "Bejövő", Fájlnevek: "*.pdf", "Ettől a naptól": "2020-01-01" })
    await button(anna, "Beolvasás most: Bejövő").click()

    await setUp("Árfolyamok")
    await anna.getByRole("switch").click()
    await button(anna, "Letöltés az MNB-től").click()
    await expectText(rows(anna, "Árfolyamok")).toContain("385,12")
    await openFromMenu(anna, "Ma")
    await expectCount(region(anna, "Tartozások").getByRole("listitem")).toBe(2)
    await expectCount(region(anna, "Ezek még nincsenek beállítva")).toBe(0)

    await openFromMenu(anna, "Felhasználók")
    await button(anna, "Meghívás").click()
    await dialog.getByLabel("Felhasználónév").fill("Bea")
    await dialog.getByRole("checkbox", { name: /^Bea/ }).check()
    await button(dialog, "Hivatkozás készítése").click()

    const bea = await setPasswordAt(base, await dialog.locator("pre").innerText())
    const main = bea.getByRole("main")
    await expectText(region(bea, "Tartozások")).toMatch(/Alfa Kft\..*1\s250\s000\sFt/s)
    expect(await main.innerText()).not.toContain(beta.name)
    await openFromMenu(bea, "Dokumentumok")
    await expectText(rows(bea, "Dokumentum")).toMatch(/számla\.pdf.*Alfa Kft\..*SZ-2026\/4417/s)
    await openFromMenu(bea, "Számlák")
    await link(main, invoice.number).click()
    await expectText(main).toMatch(/12\s700.*számla\.pdf/s)
    await openFromMenu(bea, "Áfa")
    await bea.getByLabel("Eddig").fill(today)
    await expectText(rows(bea, "Bejövő számlák").first()).toMatch(/27%.*10\s000\sFt.*2\s?700\sFt/s)
  })
})
