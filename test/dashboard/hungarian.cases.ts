import { Array as Arr, Effect } from "effect"
import type { Page } from "playwright-core"
import { expect, it } from "vitest"
import { setUpMail } from "../../src/binary/demo/mail.ts"
import { clients } from "../../src/binary/demo/cast.ts"
import { ApiClient, Http } from "../../src/http.ts"
import { inLocale, Jobs, Notifications, Outbox, Recipients, Schedules, Switches } from "../../src/index.ts"
import { importCompanies } from "../../src/jobs/office/companies/import.ts"
import { CompaniesApi, DocumentsApi, HostSlots, officePack, TaxApi } from "../../src/jobs/office/index.ts"
import { startManualSync } from "../../src/jobs/office/nav/manual-sync.ts"
import { activateTaxUser, saveTaxUser } from "../../src/jobs/office/tax/users.ts"
import { JobsApi } from "../../src/programs/http/api/jobs.ts"
import { listJobTypes } from "../../src/services/operations/job-types.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { company, csvOf, stranger } from "../jobs/office/nav/office.ts"
import { expectCount, goTo } from "./browser.ts"
import { linesInEnglish } from "./english.ts"
import { stageWholeOffice } from "./whole-office.ts"

type Office = Awaited<ReturnType<typeof stageWholeOffice>>

const companies = [clients[0], clients[3]].map(({ taxNumber }, index) => ({ ...company(index), taxNumber }))
const [working, refused] = [companies[0]!, companies[1]!]

const runEverySchedule = Effect.gen(function* () {
  yield* TestEngine.advance("1 second")
  for (const { id } of yield* Schedules.list()) yield* Effect.ignore(Schedules.runNow(id, { by: "Anna" }))
  yield* TestEngine.advance("3 minutes")
})

/** An office in which every job has worked once, and then every outside service has failed. */
const haveBadDay = Effect.fnUntraced(function* ({ nav, m2m, mnb, mail }: Office) {
  const tenants = companies.map(({ taxNumber }) => taxNumber)
  yield* Recipients.save({ id: "Anna", email: "anna@iroda.example", locale: "hu", administrator: true, tenants })
  yield* importCompanies(csvOf(companies))
  nav.addTaxpayer(working)
  nav.addTaxpayer({ ...refused, password: "megváltozott" })
  const lines = [{ description: "Áramdíj", unitPrice: "1000" }]
  nav.report({ number: "SZ-1", supplier: stranger, customer: working, lines })
  nav.report({ number: "SZ-2", supplier: stranger, customer: working, lines }, { data: "<InvoiceData>" })
  m2m.setTaxpayer(working.taxNumber, { owed: "412500", arrears: "38000" })
  yield* m2m.followClock
  yield* saveTaxUser(m2m.addUser("konyvelo"), null)
  yield* activateTaxUser("konyvelo")
  mnb.publish("2026-01-02", { EUR: "391.25" })
  yield* Switches.set("rates", true)
  yield* setUpMail(mail)
  const broken = { name: "hibas.pdf", content: Buffer.from("%PDF-1.7 csonka") }
  yield* mail.deliver("szamla@aranykalasz.example", { from: "a@b.example", subject: "Számla", attachments: [broken] })
  yield* startManualSync({ from: "2025-12-01", to: "2026-01-04" })
  yield* runEverySchedule

  for (const service of [m2m, mnb]) service.misbehave("html")
  yield* runEverySchedule
  for (const service of [nav, m2m, mnb]) service.misbehave("down")
  yield* runEverySchedule

  yield* TestEngine.outage("2 hours")
  yield* Jobs.enqueue({ type: "nav_invoice_data", payload: { invoiceId: 999 }, tenant: working.taxNumber })
  yield* Jobs.enqueue({ type: "email_task", payload: { task: "Megszűnt" }, notify: "anna@iroda.example" })
  yield* Jobs.cancel([(yield* Jobs.enqueue({ type: "taxaccount", payload: {}, delay: "1 day", notify: true })).id])
  yield* Switches.pause({ tenant: refused.taxNumber })
  yield* Jobs.enqueue({ type: "nav_tax_debt", payload: {}, tenant: refused.taxNumber })
  yield* TestEngine.advance("1 minute")
})

/** What people do through the API also fills the audit log. */
const actAsBookkeeper = Effect.gen(function* () {
  const documents = yield* ApiClient.for(DocumentsApi)
  yield* documents.add({ query: { name: "kép.png", company: working.taxNumber }, payload: Buffer.from("nem kép") })
  yield* documents.backfill({ payload: { all: true } })
  yield* (yield* ApiClient.for(CompaniesApi)).import({ payload: { csv: csvOf(companies) } })
  yield* (yield* ApiClient.for(TaxApi)).check({ payload: {} })
  yield* (yield* ApiClient.for(JobsApi)).retryMany({ payload: { filter: { type: "nav_invoice_data" } } })
  yield* TestEngine.advance("1 second")
})

/** What a page shows or reads out. Code, JSON, a handler's log and another server's own words are left out. */
const wordsOn = (page: Page) =>
  page.evaluate(() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
    const texts = [document.title]
    while (walker.nextNode()) {
      if (!walker.currentNode.parentElement?.closest("code, pre, .log, noscript, details [lang=en]"))
        texts.push(walker.currentNode.textContent ?? "")
    }
    for (const attribute of ["aria-label", "placeholder", "title"]) {
      for (const element of document.querySelectorAll(`[${attribute}]`)) texts.push(element.getAttribute(attribute)!)
    }
    return texts.join("\n")
  })

/** One address of each kind: `#/jobs/7?x=1` and `#/jobs/8` are of one. */
const kindOf = (address: string) => address.split("?")[0]!.replace(/^(#\/[^/]+\/)[^/]+/, "$1*")

/** Opens these addresses and one of each kind that they lead to, and gives the text of each. */
async function crawl(page: Page, first: ReadonlyArray<string>) {
  let pending = 0
  page.on("request", () => pending++)
  page.on("requestfinished", () => pending--).on("requestfailed", () => pending--)
  const isIdle = async () => {
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn, 20))))
    return pending <= 0
  }
  const addresses = [...first]
  const pages = new Map<string, string>()
  for (const address of addresses) {
    await goTo(page, address)
    await expect.poll(async () => (await isIdle()) && (await isIdle()), { timeout: 30_000, interval: 10 }).toBe(true)
    await expectCount(page.locator(".skeleton")).toBe(0)
    pages.set(address, await wordsOn(page))
    for (const link of await page
      .locator("a[href^='#/']")
      .evaluateAll((all) => all.map((a) => a.getAttribute("href")!))) {
      if (!addresses.some((known) => kindOf(known) === kindOf(link))) addresses.push(link)
    }
  }
  return pages
}

it("no Hungarian page, notice or mail has English in it, or a job type's name, whatever has failed", async () => {
  const office = await stageWholeOffice()
  const { run, open } = office
  await run(haveBadDay(office))
  await run(Effect.provide(actAsBookkeeper, Http.inProcess({ packs: [officePack], actor: "Anna" })))

  const types = (await run(listJobTypes)).filter(({ name }) => !(name in HostSlots))
  const typeNames = new Set(types.map(({ name }) => name))
  const typesAndIds = new Set([...typeNames, ...companies.map(({ taxNumber }) => taxNumber)])
  const faults = new Set<string>()
  const check = (where: string, text: string, unwanted: ReadonlySet<string>) => {
    for (const line of linesInEnglish(text, unwanted)) faults.add(`${where}: ${line}`)
  }
  for (const { name, title } of types) check("title", inLocale(title ?? name, "hu"), typeNames)

  const notices = await run(Notifications.list({ limit: 1000 }))
  expect(notices.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["job.failed", "schedule.failing", "batch.finished", "invoice.not_downloaded", "tax.debt"]),
  )
  for (const { kind, title, message } of notices)
    check(kind, `${inLocale(title, "hu")}\n${inLocale(message, "hu")}`, typesAndIds)

  const mails = await run(Outbox.list({ limit: 1000 }))
  expect(mails.map(({ subject }) => subject).join()).toMatch(/^(?=.*Heti összesítő)(?=.*Mai teendők)/)
  for (const { subject, text } of mails) check("mail", `${subject}\n${text}`, typesAndIds)

  const jobs = (await run(Jobs.list({ limit: 1000 }))).items
  for (const { type, summary, error, localizedError } of jobs) {
    check(type, inLocale(localizedError ?? error ?? summary ?? "", "hu"), typesAndIds)
  }
  const troubled = Arr.dedupeWith(
    jobs.filter(({ state }) => state !== "succeeded"),
    (one, other) => one.state === other.state,
  )
  const ofRefused = ["companies", "tax"].map((section) => `#/${section}/${refused.taxNumber}`)
  const page = await open("/", { locale: "hu-HU" })
  const pages = await crawl(page, [
    "#/overview",
    ...troubled.map(({ id }) => `#/jobs/${id}`),
    ...ofRefused,
    "#/account",
    "#/invoices/1",
    "#/invoices/2",
  ])
  expect([...pages.keys()].map(kindOf)).toEqual(
    expect.arrayContaining(["#/today", "#/mail", "#/schedules/*", "#/batches/*"]),
  )
  expect(pages.get("#/overview")).toMatch(/Számlaszinkron.*nem futott le sikeresen/)
  for (const [address, text] of pages) check(kindOf(address), text, typeNames)

  expect([...faults]).toEqual([])
})
