import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Calendar, type CalendarDay, Job, Reports, Schedules, Source } from "../../../src/index.ts"
import { TestEngine, type TestEngineOptions } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { type App, ledgerOf, makeWorld, reasonsOf, short, start, type Work } from "./support.ts"

// The clock starts on Monday, 11 January 2027. The 20th is a Wednesday.

const on = (world: ReturnType<typeof makeWorld>, more: App = Layer.empty, options: TestEngineOptions = {}) =>
  Effect.provide(
    TestEngine.layer(Layer.mergeAll(world.handler, world.source, more), { database: anyDatabase, start, ...options }),
  )

/** The calendar `hu`, which a test edits. */
const makeCalendar = (days: ReadonlyArray<CalendarDay> = []) => {
  const calendar = {
    layer: Calendar.make(
      "hu",
      Effect.sync(() => days),
    ),
    edit: (edited: ReadonlyArray<CalendarDay>) => Effect.suspend(() => ((days = edited), TestEngine.settle)),
  }
  return calendar
}

const entry = (more: Partial<Work>): Work => ({ key: "a", zone: "UTC", calendar: "hu", ...more })
const nextAt = Effect.map(Schedules.get("a"), (schedule) => schedule.nextAt?.toISOString().slice(5, 16))
const calendarError = Effect.map(Source.list, (all) => all.find(({ name }) => name === "calendar:hu")?.error)

describeOnBoth("a calendar", (database) => {
  it.effect("from a query moves the next slot when its table is edited, and a bad read changes nothing", () => {
    const world = makeWorld([entry({ cron: "0 9 20 * *", onDayOff: "after" })])
    const run = (text: string) => SqlClient.use((sql) => Effect.andThen(sql.unsafe(text), TestEngine.settle))
    return Effect.gen(function* () {
      yield* TestEngine.settle
      expect(yield* calendarError).toContain("holiday")
      expect((yield* Source.list).flatMap(({ problems }) => problems)).toMatchObject([
        { key: "a", message: expect.stringContaining('No calendar named "hu"') },
      ])

      yield* run("create table holiday (date date, working boolean)")
      expect(yield* nextAt).toBe("01-20T09:00")
      yield* run("insert into holiday values ('2027-01-20'), ('2027-01-21'), ('2027-01-22')")
      expect(yield* nextAt).toBe("01-25T09:00")
      yield* run("insert into holiday values ('2027-01-23', true)")
      expect(yield* nextAt).toBe("01-23T09:00")
      expect(yield* Calendar.list).toEqual([
        {
          name: "hu",
          weekend: ["SUN", "SAT"],
          daysOff: ["2027-01-20", "2027-01-21", "2027-01-22"],
          workingDays: ["2027-01-23"],
        },
      ])

      yield* run("update holiday set date = null where working")
      expect(yield* calendarError).toContain("Row 4: its date must be")
      yield* run("drop table holiday")
      yield* TestEngine.advance("13 days")
      expect(world.slots()).toEqual(["23 09:00"])
    }).pipe(on(world, Calendar.sql("hu", "select * from holiday"), { database }))
  })

  it.effect("and the dates of from and until, in a query, are whole days of the schedule's zone", () => {
    const world = makeWorld([])
    const query = `
      select key, '0 0,23 * * *' as cron, 'Asia/Tokyo' as zone, 'hu' as calendar, date '2027-01-12' as "from", until
      from (values ('a', date '2027-01-13'), ('b', 'infinity')) given (key, until)`
    const app = Layer.merge(Source.sql("bounded", query, { type: "task" }), makeCalendar(["2027-01-14"]).layer)
    return Effect.gen(function* () {
      yield* TestEngine.advance("3 days")
      expect(yield* ledgerOf("a")).toEqual(["11 15:00 ran", "12 14:00 ran", "12 15:00 ran", "13 14:00 ran"])
      expect(short((yield* Schedules.get("b")).nextAt)).toBe("14 15:00")
    }).pipe(on(world, app, { database }))
  })
})

it.effect("a calendar's rows may be spelt as people write them, but an unclear one is refused", () => {
  const calendar = makeCalendar()
  const edit = (...rows: ReadonlyArray<unknown>) => calendar.edit(rows as ReadonlyArray<CalendarDay>)
  return Effect.gen(function* () {
    yield* edit("2027. 03. 15.", "2027/3/26", "2027-03-29T00:00:00.000Z", {
      Date: "2027.02.20",
      Working: "TRUE",
      name: "x",
    })
    expect(yield* Calendar.list).toMatchObject([
      { daysOff: ["2027-03-15", "2027-03-26", "2027-03-29"], workingDays: ["2027-02-20"] },
    ])
    for (const [row, cause] of [
      ["01/02/2027", "year first"],
      ["2027-03-14T23:00:00Z", "year first"],
      [{ date: "2027-02-20", is_working: true }, 'it has "is_working"'],
      [{ date: "2027-02-20", working: "maybe" }, "true or false"],
    ] as const) {
      yield* edit(row)
      expect(yield* calendarError).toContain(cause)
    }
  }).pipe(on(makeWorld([]), calendar.layer))
})

it.effect("a schedule that ends during an outage still catches up on all its slots", () => {
  const world = makeWorld([entry({ cron: "0 12 * * *", until: "2027-01-14", catchUp: "all" })])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    yield* TestEngine.outage("8 days")
    yield* TestEngine.advance("1 hour")
    expect(world.slots()).toEqual(["11 12:00", "12 12:00", "14 12:00"])
    expect(yield* nextAt).toBeUndefined()
  }).pipe(on(world, makeCalendar(["2027-01-13"]).layer))
})

it.effect("an edit of the calendar never runs a slot twice, even if the entry changes after it", () => {
  const both = (note: string) => [
    entry({ cron: "0 9 20 * *", onDayOff: "after", payload: { note } }),
    entry({ key: "nth", frequency: "monthly", workingDay: 14, hour: 9, payload: { note } }),
  ]
  const world = makeWorld(both("old"))
  const calendar = makeCalendar()
  return Effect.gen(function* () {
    yield* TestEngine.advanceTo("2027-01-20T12:00Z")
    yield* calendar.edit(["2027-01-20"])
    world.entries = both("new")
    yield* TestEngine.advance("5 days")
    expect(world.slots()).toEqual(["20 09:00", "20 09:00"])
    expect(yield* nextAt).toBe("02-22T09:00")
  }).pipe(on(world, calendar.layer))
})

it.effect("a slot that an edit moves into the past is caught up, but a holiday that is dropped later is not", () => {
  const world = makeWorld([
    entry({ cron: "0 9 20 * *", onDayOff: "before" }),
    entry({ key: "weekly", cron: "0 8 * * FRI" }),
  ])
  const calendar = makeCalendar(["2027-01-15"])
  return Effect.gen(function* () {
    yield* TestEngine.advanceTo("2027-01-19T12:00Z")
    yield* calendar.edit(["2027-01-20"])
    yield* TestEngine.advance("2 days")
    expect(world.slots()).toEqual(["19 09:00"])
  }).pipe(on(world, calendar.layer))
})

it.effect("catch-up, the ledger and a backfill know only of working days", () => {
  const world = makeWorld([entry({ cron: "0 12 * * *" })])
  const calendar = makeCalendar(["2027-01-13", { date: "2027-01-16", working: true }])
  return Effect.gen(function* () {
    yield* TestEngine.settle
    yield* TestEngine.outage("8 days")
    expect(yield* ledgerOf("a")).toEqual(["11 12:00 ran", "12 12:00 missed x5"])
    yield* Schedules.backfill("a", { from: new Date("2027-01-11"), to: new Date("2027-01-19") })
    yield* TestEngine.settle
    expect(world.slots().map((slot) => slot?.slice(0, 2))).toEqual(["11", "12", "14", "15", "16", "18"])
  }).pipe(on(world, calendar.layer))
})

it.effect("an entry whose calendar is misspelt, or leaves it no day, is refused with the cause", () => {
  const world = makeWorld([])
  const refusal = (more: Partial<Work>) =>
    Effect.map(Effect.flip(Schedules.set(world.Task, entry(more))), (e) => e.message)
  return Effect.gen(function* () {
    yield* TestEngine.settle
    expect(yield* refusal({ cron: "@daily", calendar: "HU" })).toContain('Did you mean "hu"?')
    expect(yield* refusal({ cron: "0 9 * * SUN" })).toContain("never fires")
    expect(yield* refusal({ frequency: "monthly", workingDay: 25 })).toContain("never fires")
  }).pipe(on(world, makeCalendar().layer))
})

it.effect("a schedule can be set on a calendar before the first pass has read it", () => {
  const world = makeWorld([])
  return Effect.gen(function* () {
    const made = yield* Schedules.set(world.Task, entry({ cron: "0 9 20 * *", onDayOff: "after" }))
    expect(short(made.nextAt)).toBe("21 09:00")
  }).pipe(on(world, makeCalendar(["2027-01-20"]).layer, { manual: true }))
})

const event = (...lines: ReadonlyArray<string>) => ["BEGIN:VEVENT", ...lines, "END:VEVENT"].join("\r\n")
const icsFile = [
  "BEGIN:VCALENDAR",
  event(
    "UID:1",
    "DTSTART;VALUE=DATE:20000315",
    "RRULE:FREQ=YEARLY",
    "EXDATE;VALUE=DATE:20280315",
    "SUMMARY:Nemzeti ünnep",
  ),
  event("UID:1", "RECURRENCE-ID;VALUE=DATE:20290315", "DTSTART;VALUE=DATE:20290316"),
  event("UID:2", "DTSTART;VALUE=DATE:20271223", "DTEND;VALUE=DATE:20271228", "SUMMARY:Closed"),
  event("UID:3", "DTSTART;VALUE=DATE:20271211", "SUMMARY:Áthelyezett munka", " nap"),
  event("UID:4", "DTSTART;VALUE=DATE:20271218", "SUMMARY:Non-working day"),
  event("UID:5", "DTSTART:20270601T100000Z", "DTEND:20270601T110000Z", "SUMMARY:A meeting"),
  event("UID:6", "DTSTART;VALUE=DATE:20270602", "STATUS:CANCELLED"),
  "BEGIN:VEVENT \rUID:7 \rDTSTART:20270603T000000 \rDTEND:20270604T000000 \rEND:VEVENT ",
  "END:VCALENDAR",
].join("\r\n")

it.effect("an iCalendar file gives its whole-day events, and one that is cut off or never ends is refused", () => {
  let text = icsFile
  const read = Effect.sync(() => text)
  return Effect.gen(function* () {
    yield* TestEngine.settle
    const [found] = yield* Calendar.list
    expect(found?.workingDays).toEqual(["2027-12-11"])
    expect(found?.daysOff.filter((date) => date > "2027" && date < "2031")).toEqual(
      "2027-03-15 2027-06-03 2027-07-01 2027-12-23 2027-12-24 2027-12-27 2029-03-16 2030-03-15".split(" "),
    )
    for (const [edited, cause] of [
      [icsFile.slice(0, 200), "not a whole iCalendar file"],
      [icsFile.replace("FREQ=YEARLY", "FREQ=SECONDLY"), "times a day"],
      [icsFile.replace("20271228", "29991228"), "cover over"],
    ] as const) {
      text = edited
      yield* TestEngine.settle
      expect(yield* calendarError).toContain(cause)
    }
    expect(yield* Calendar.list).toEqual([found])
  }).pipe(on(makeWorld([]), Calendar.ics("hu", read, { overrides: ["2027-07-01"] })))
})

it.effect("a rule and from and until give their slots, and then the schedule has ended until it is extended", () => {
  const bounded = (until: string): Work => ({ key: "a", cron: "0 9 * * *", zone: "UTC", from: "2027-01-13", until })
  const twice: Work = { key: "twice", rrule: "DTSTART:20270112T080000Z\nRRULE:FREQ=DAILY;INTERVAL=3;COUNT=2" }
  const world = makeWorld([bounded("2027-01-14"), twice])
  return Effect.gen(function* () {
    yield* TestEngine.advance("6 days")
    expect(world.slots()).toEqual(["12 08:00", "13 09:00", "14 09:00", "15 08:00"])
    expect(yield* Schedules.list()).toMatchObject([{ state: "active", nextAt: null }, { nextAt: null }])
    expect(yield* reasonsOf("twice")).toEqual(["schedule_ended"])
    expect(yield* Reports.integrity()).toEqual([])

    world.entries = [bounded("2027-02-01"), twice]
    yield* TestEngine.settle
    expect(short((yield* Schedules.get("a")).nextAt)).toBe("18 09:00")
    world.entries = [bounded("2027-01-15"), twice]
    yield* TestEngine.advance("2 days")
    expect(world.runs).toHaveLength(4)
    expect(yield* nextAt).toBeUndefined()
  }).pipe(on(world))
})

it.effect("a key that another tenant or group has is refused, so setting a schedule never loses one", () => {
  const world = makeWorld([])
  const digest: Work = { key: "digest", tenant: "acme", cron: "@daily" }
  return Effect.gen(function* () {
    const { id } = yield* Schedules.set(world.Task, digest)
    expect((yield* Effect.flip(Schedules.set(world.Task, { ...digest, tenant: "globex" }))).message).toContain(
      'for the tenant "acme", which this one would replace. Give this one a key of its own, such as "digest:globex"',
    )
    expect(yield* Effect.flip(Schedules.set(world.Task, { ...digest, tenant: undefined, group: "all" }))).toMatchObject(
      { field: "key" },
    )
    expect(yield* Schedules.set(Job.make("other"), digest)).toMatchObject({ id, type: "other" })
    expect(yield* Schedules.set(world.Task, { ...digest, cron: "@weekly" })).toMatchObject({ id, tenant: "acme" })
    yield* Schedules.remove(id)
    expect(yield* Schedules.set(world.Task, { ...digest, tenant: "globex" })).toMatchObject({ tenant: "globex" })
  }).pipe(on(world))
})
