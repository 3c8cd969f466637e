import { Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { readdir } from "node:fs/promises"
import { afterAll, beforeAll, expect, it } from "vitest"
import { Database } from "../../../src/index.ts"
import { makeProject, makeProjectOnAnyDatabase, type Project } from "../../support/binary.ts"
import { freshPostgresUrl, hasPostgres } from "../../support/databases.ts"

const config = `
handlers:
  backup: { command: ["touch", "ran"] }
schedules:
  nightly: { type: backup, cron: "30 2 * * *" }
  noon: { type: backup, frequency: daily, hour: 12, zone: UTC, catchUp: all }
  elsewhere: { type: handled_elsewhere, cron: "@daily", group: retail }
`

const app = `
import { Job, Source } from "cronqueue"
import { Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"

const Remind = Job.make("remind")
export default Layer.mergeAll(
  Source.make("reminders", Remind, SqlClient.use((sql) => sql\`select * from reminder\`)),
  Source.sql("takes", "delete from reminder returning *", { type: "remind" }),
)
`

let project: Project
let served: Project
beforeAll(async () => {
  project = await makeProject({ "cronqueue.yaml": config, "app.ts": app })
  served = await makeProjectOnAnyDatabase({ "cronqueue.yaml": config })
})
afterAll(() => Promise.all([project.remove(), served.remove()]))

it("next gives the slots across a clock change, and says the expression in words", async () => {
  const args = ["next", "30 2 * * *", "--zone", "America/New_York", "--after", "2027-03-13 03:00", "--count", "2"]
  expect(await project.json(...args)).toEqual(["2027-03-14T07:00:00.000Z", "2027-03-15T06:30:00.000Z"])
  expect((await project.run(...args)).stdout).toContain(
    "At 02:30, every day (America/New_York)\nSun 2027-03-14 03:00:00-04:00",
  )
})

it.each([
  [["next", "0 0 7 * * *"], "six fields"],
  [["next", "@daily", "--zone", "Europe/Pest"], "Invalid zone"],
  [["simulate", "--from", "2027-02-01", "--to", "2027-01-01"], "--to must be after --from"],
  [["simulate", "--from", "2027-01-01", "--to", "2027-02-01", "--outage", "2027-01-05"], "two times joined by"],
])("%j is refused in one line", async (args, cause) => {
  const { code, stderr } = await project.run(...args)
  expect(code).not.toBe(0)
  expect(stderr.trim().split("\n")).toEqual([expect.stringContaining(cause)])
})

const simulation = "simulate --from 2027-03-27 --to 2027-04-01 --outage 2027-03-29..2027-03-31 --json".split(" ")

/** Simulates the app too, on a database that has its table, and gives the keys that are left there. */
const simulateWithApp = Effect.gen(function* () {
  const url = yield* freshPostgresUrl
  const query = (text: string) =>
    Effect.provide(
      SqlClient.use((sql) => sql.unsafe(text)),
      Database.postgres(url),
    )
  yield* query("create table reminder as select 'vat' as key, '0 9 28 * *' as cron")
  const ended = yield* Effect.promise(() => project.runWith({ DATABASE_URL: url }, ...simulation, "--app", "app.ts"))
  return { ...ended, left: yield* query("select key from reminder") }
}).pipe(Effect.scoped)

it("simulate shows a clock change and an outage, runs no handler, and only reads the real database", async () => {
  const ended = await (hasPostgres ? Effect.runPromise(simulateWithApp) : project.run(...simulation))
  const slots = JSON.parse(ended.stdout) as Array<{ schedule: string; slot: string; outcome: string }>
  const of = (name: string) =>
    slots.filter(({ schedule }) => schedule === name).map(({ slot, outcome }) => `${slot.slice(8, 16)} ${outcome}`)
  expect(of("nightly")).toEqual(["27T01:30 ran", "28T01:00 ran", "29T00:30 ran", "30T00:30 missed", "31T00:30 ran"])
  expect(of("noon")).toEqual([27, 28, 29, 30, 31].map((day) => `${day}T12:00 ran`))
  expect(of("elsewhere").map((slot) => slot.split(" ")[1])).toEqual(["ran", "ran", "ran", "missed", "ran"])
  expect((await readdir(project.folder)).toSorted()).toEqual(["app.ts", "cronqueue.yaml"])
  if (!hasPostgres) return
  expect(of("reminders/vat")).toEqual(["28T07:00 ran"])
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/takes.+read-only/), left: [{ key: "vat" }] })
})

it("simulate counts a slot's lateness to the end of the outage", async () => {
  const args = "simulate --from 2027-01-04 --to 2027-01-05 --outage 2027-01-04..2027-01-04T04:30".split(" ")
  expect((await project.run(...args)).stdout).toMatch(/02:30:00\+01:00 +ran 2h late/)
})

it("an operator lists, pauses, explains, runs and backfills a schedule by its name", async () => {
  await served.serve(["--manual"])
  const listed = await served.json<Array<{ id: number; name: string }>>("schedules", "list", "--type", "backup")
  expect(listed).toMatchObject([
    { name: "nightly", type: "backup", tenant: null, nextAt: expect.any(String) },
    { name: "noon" },
  ])

  expect((await served.run("schedules", "pause", String(listed[0]?.id))).stdout).toBe("Paused nightly.\n")
  expect((await served.run("why", "nightly")).stdout).toContain("An operator has paused it.")
  expect(await served.json("schedules", "run", "nightly")).toEqual({ jobIds: [expect.any(Number)] })
  expect((await served.run("schedules", "run", "nightly")).stderr).toContain("is unfinished")
  const backfill = ["schedules", "backfill", "noon", "--from", "2026-01-01", "--to", "2026-01-04"]
  expect(await served.json(...backfill, "--dry-run")).toEqual({ slots: 3, leftOut: 0 })
  expect(await served.json(...backfill)).toMatchObject({ slots: 3, done: 0 })
  expect((await served.run("schedules", "backfills", "noon")).stdout).toMatch(/waiting.+0 of 3/)
  expect(await served.json("schedules", "cancel-backfill", "noon")).toMatchObject([{ state: "cancelled" }])
  expect(await served.run("schedules", "backfills", "noon", "--watch")).toMatchObject({ code: 1 })
  expect(await served.json("schedules", "show", "config/nightly")).toMatchObject({
    state: "paused",
    ledger: expect.any(Array),
  })
})

it("recipients set changes only the fields that are given", async () => {
  await served.json("recipients", "set", "ann", "--email", "ann@example.com", "--tenant", "acme", "--administrator")
  expect(await served.json("recipients", "set", "ann", "--locale", "hu", "--email", "")).toEqual({
    id: "ann",
    email: null,
    locale: "hu",
    administrator: true,
    tenants: ["acme"],
    groups: [],
    isUser: false,
  })
})
