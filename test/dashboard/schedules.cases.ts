import { Layer } from "effect"
import { expect, it } from "vitest"
import { Calendar, Schedules } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { Backup, hourlyBackup, makeApp } from "./app.ts"
import { button, expectCount, expectText, heading, link, region, rows } from "./browser.ts"
import { stage } from "./stage.ts"

const app = () => Layer.merge(makeApp().layer, hourlyBackup)

it("the timeline says which slots did not run, and why", async () => {
  const { run, open } = await stage(app())
  await run(TestEngine.advance("150 minutes"))
  await run(TestEngine.outage("4 hours"))
  await run(Schedules.pause("hourly"))
  await run(TestEngine.advance("2 hours"))
  await run(Schedules.resume("hourly"))

  const page = await open("/schedules")
  await expectText(rows(page, "Schedule")).toMatch(/Every hour/)
  await link(page, "upkeep/hourly").click()
  const entries = page.getByRole("list", { name: "Ledger" }).locator("> li")
  await expectCount(entries).toBe(4)
  const [off, missed, late, ran] = (await entries.allInnerTexts()).map((text) => text.replace(/\s+/g, " "))
  expect(off).toMatch(/^5 Jan, 08:00 – 09:00 Switched off 2 slots/)
  expect(missed).toBe("5 Jan, 05:00 – 07:00 Missed 3 slots No instance was there to start it in time.")
  expect(late).toMatch(/^5 Jan, 04:00 Succeeded 3.5 h late/)
  expect(ran).toMatch(/^5 Jan, 02:00 – 03:00 2 runs succeeded/)

  const colours = await region(page, "Slots")
    .locator("[title*='Succeeded'], [title*='Missed'], [title*='Switched off']")
    .evaluateAll((slots) => slots.map((slot) => getComputedStyle(slot).background))
  expect(new Set(colours).size).toBe(3)
})

it("a backfill is counted before it starts, followed, shown in the ledger and cancelled", async () => {
  const { run, open } = await stage(makeApp().layer)
  const { id } = await run(Schedules.set(Backup, { key: "slow", cron: "0 * * * *", payload: { minutes: 2 } }))
  const page = await open(`/schedules/${id}`)
  await button(page, "Backfill").click()
  const dialog = page.getByRole("dialog")
  await dialog.getByLabel("From").fill("2026-01-01T00:00")
  await dialog.getByLabel("To", { exact: true }).fill("2026-01-04T23:00")
  await expectText(dialog).toMatch(/96 slots would run/)
  expect(await run(Schedules.backfills(id))).toEqual([])

  await button(dialog, "Backfill").click()
  await region(page, "Backfills").waitFor()
  await run(TestEngine.advance("5 minutes"))
  await expectText(region(page, "Backfills")).toMatch(/Running[^]+2 of 96 done/)
  await expectText(region(page, "Slots")).toMatch(/2 runs succeeded\s+Backfilled/)
  await button(page, "Cancel backfill").click()
  await expectText(region(page, "Backfills")).toMatch(/Cancelled/)
})

it("rules and calendars are said in words, and a calendar shows its next days", async () => {
  const calendar = Calendar.make("hu", ["2026-01-20", { date: "2026-01-10", working: true }])
  const { run, open } = await stage(Layer.merge(makeApp().layer, calendar))
  const payload = { minutes: 0 }
  await run(Schedules.set(Backup, { key: "vat", cron: "0 9 20 * *", calendar: "hu", onDayOff: "after", payload }))
  await run(Schedules.set(Backup, { key: "old", rrule: "DTSTART:20250107T090000\nRRULE:FREQ=WEEKLY;COUNT=2", payload }))
  const page = await open("/schedules")
  await expectText(rows(page, "Schedule").first()).toMatch(/or the next working day \(calendar hu\)/)
  await expectText(rows(page, "Schedule").last()).toMatch(/Ended[^]+Every week, on Tuesday, at 09:00, 2 times/)
  await expectText(region(page, "Calendars")).toMatch(/20 Jan 2026\s+10 Jan 2026/)
  await link(region(page, "Calendars"), "hu").click()
  await expectCount(rows(page, "Schedule")).toBe(1)
})

it("a schedule that is turned off makes no jobs until it is turned on again", async () => {
  const { run, open } = await stage(app())
  await run(TestEngine.settle)
  const page = await open("/schedules")
  await page.getByRole("switch", { name: "upkeep/hourly", checked: true }).click()
  const turnedOff = page.getByRole("switch", { name: "upkeep/hourly", checked: false })
  await turnedOff.waitFor()
  await run(TestEngine.advance("150 minutes"))
  expect(await run(TestEngine.runs(Backup))).toHaveLength(0)

  await turnedOff.click()
  await page.getByRole("switch", { name: "upkeep/hourly", checked: true }).waitFor()
  await run(TestEngine.advance("1 hour"))
  expect(await run(TestEngine.runs(Backup))).toHaveLength(1)
})

it("run now makes one manual job and leaves the next slot alone", async () => {
  const { run, open } = await stage(app())
  await run(TestEngine.advance("10 minutes"))
  const before = await run(Schedules.get("hourly"))
  const page = await open(`/schedules/${before.id}`)
  await button(page, "Run now").click()
  await link(page.getByRole("status"), "Open job").click()
  await run(TestEngine.settle)
  await expectText(heading(page)).toMatch(/backup #\d+\s+Succeeded/)
  await expectText(region(page, "Details")).toMatch(/Started by\s+hand/)
  expect(await run(TestEngine.runs(Backup))).toHaveLength(1)
  expect((await run(Schedules.get("hourly"))).nextAt).toEqual(before.nextAt)
})
