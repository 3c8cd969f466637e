import { writeFile } from "node:fs/promises"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { makeProjectOnAnyDatabase } from "../../support/binary.ts"

const config = (moreDaysOff = "") => `
handlers:
  vat: { command: ["true"] }
calendars:
  hu:
    ics: holidays.ics
    daysOff: [2027-01-20, 2027-09-20, 2027-09-21${moreDaysOff}]
    workingDays: [2027-02-20]
schedules:
  vat: { type: vat, cron: "0 9 20 * *", calendar: hu, onDayOff: after }
`
const holidays =
  "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;VALUE=DATE:20000820\nRRULE:FREQ=YEARLY\nEND:VEVENT\nEND:VCALENDAR\n"

const open = async (files: Record<string, string>) => {
  const project = await makeProjectOnAnyDatabase({ "holidays.ics": holidays, ...files })
  onTestFinished(project.remove)
  return project
}

it("a year of the 20th or the next working day has the right twelve slots, and an edit moves the next one", async () => {
  const project = await open({ "cronqueue.yaml": config() })
  const year = await project.json<Array<{ slot: string; outcome: string }>>(
    ..."simulate --from 2027-01-01 --to 2028-01-01".split(" "),
  )
  expect(year.map(({ slot, outcome }) => `${slot.slice(5, 13)} ${outcome}`)).toEqual(
    "01-21T08 02-20T08 03-22T08 04-20T07 05-20T07 06-21T07 07-20T07 08-23T07 09-22T07 10-20T07 11-22T08 12-20T08"
      .split(" ")
      .map((slot) => `${slot} ran`),
  )

  const next = ["next", "0 9 20 * *", ..."--calendar hu --on-day-off after --after 2027-01-01 --count 1".split(" ")]
  expect(await project.json(...next)).toEqual(["2027-01-21T08:00:00.000Z"])
  await writeFile(join(project.folder, "cronqueue.yaml"), config(", 2027-01-21"))
  expect(await project.json(...next)).toEqual(["2027-01-22T08:00:00.000Z"])
  expect((await project.run("schedules", "calendars", "hu")).stdout).toMatch(/2027-02-20 +a working day/)
  expect((await project.run("schedules", "list")).stdout).toContain("or the next working day (calendar hu)")
})

it("next takes a rule, and a config file's bad date or rule is named with its line", async () => {
  const project = await open({
    "cronqueue.yaml": `${config(", 2027-02-30")}  other: { type: vat, rrule: "RRULE:FREQ=DAILY" }\n`,
  })
  const rule = "DTSTART:20270105T090000\nRRULE:FREQ=WEEKLY;INTERVAL=2"
  expect(await project.json("next", rule, "--after", "2027-01-06", "--until", "2027-02-02")).toEqual([
    "2027-01-19T08:00:00.000Z",
    "2027-02-02T08:00:00.000Z",
  ])
  expect((await project.run("schedules", "list")).stderr).toMatch(
    /yaml:7:.+a date that exists[^]+yaml:11:.+needs one DTSTART/,
  )
})
