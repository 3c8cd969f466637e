import { Result } from "effect"
import { describe, expect, it } from "vitest"
import { loadRRuleLibrary } from "../../../src/domain/schedules/rrule-library.cjs"
import { countSlots, nextSlots, withCalendarDays } from "../../../src/domain/schedules/timing.ts"
import { packDays } from "../../../src/domain/schedules/working-days.ts"
import { type CheckedTiming, Timing, type TimingInput } from "../../../src/index.ts"
import { listedDates, rfcExamples } from "./rfc-5545-examples.ts"

const DAY = 86_400_000
const checked = (input: TimingInput) => Result.getOrThrow(Timing.parse(input))
const refusal = (input: TimingInput) => Result.getOrThrow(Result.flip(Timing.parse(input))).message
const rule = (text: string, start = "20270105T090000") => ({ rrule: `DTSTART:${start}\nRRULE:${text}` })

const onWall = (timing: CheckedTiming, count: number, after = 0) =>
  nextSlots(timing, after, count).map((slot) =>
    new Date(slot).toLocaleString("sv", { timeZone: timing.zone }).slice(0, 16),
  )
const inUtc = (input: TimingInput, count: number) =>
  nextSlots(checked(input), 0, count).map((slot) => new Date(slot).toISOString().slice(5, 16))

/** Gives a function that picks one of some choices, the same way on every run. */
const seeded =
  (seed: number) =>
  <A>(choices: ReadonlyArray<A>): A => {
    seed = (seed * 48_271) % 2_147_483_647
    return choices[seed % choices.length]!
  }

describe("a rule", () => {
  it.each(rfcExamples)("of RFC 5545 gives its listed dates: %s %s", (start, text, dates) => {
    const timing = checked({ rrule: `DTSTART;TZID=America/New_York:${start}T090000\nRRULE:${text}` })
    const listed = listedDates(dates)
    expect(onWall(timing, listed.length + (dates.endsWith("…") ? 0 : 1))).toEqual(listed)
  })

  it("gives what the library gives for the whole rule, though its days and times are worked out apart", () => {
    const pick = seeded(5545)
    let compared = 0
    for (let round = 0; round < 60; round++) {
      const [frequency, days] = pick(
        Object.entries({ MINUTELY: 2, HOURLY: 9, DAILY: 40, WEEKLY: 100, MONTHLY: 400, YEARLY: 800 }),
      )
      const text = [
        `FREQ=${frequency}`,
        pick(["", "", "INTERVAL=2", "INTERVAL=7"]),
        pick(["", "", "BYDAY=MO,FR", "BYMONTH=1,2,3", "BYMONTHDAY=6,-1"]),
        pick(["", "", "BYHOUR=3,17", "BYMINUTE=10,45", "BYHOUR=8,20;BYMINUTE=0,30", "BYSECOND=5"]),
        pick(["", "", "", "BYSETPOS=-1"]),
      ]
      const rrule = `DTSTART:20270105T${pick(["000000", "093000", "234510"])}Z\nRRULE:${text.filter(Boolean).join(";")}`
      const timing = Timing.parse({ rrule })
      if (Result.isFailure(timing)) continue
      const until = Date.UTC(2027, 0, 5) + days * DAY
      const whole = new (loadRRuleLibrary().RRuleTemporal)({ rruleString: rrule, maxIterations: 100_000 })
      const expected = whole.between(new Date(0), new Date(until), true).map((time) => time.epochMilliseconds)
      expect(nextSlots(timing.success, 0, Infinity, until), rrule).toEqual(expected)
      expect(countSlots(timing.success, 0, until), rrule).toBe(expected.length)
      compared++
    }
    expect(compared).toBeGreaterThan(40)
  })

  it("follows the clock changes as a cron expression does", () => {
    expect(inUtc(rule("FREQ=DAILY", "20270327T023000"), 3)).toEqual(["03-27T01:30", "03-28T01:00", "03-29T00:30"])
    expect(inUtc(rule("FREQ=DAILY", "20271031T023000"), 2)).toEqual(["10-31T00:30", "11-01T01:30"])
    expect(inUtc(rule("FREQ=HOURLY", "20271031T013000"), 4)).toEqual([
      "10-30T23:30",
      "10-31T00:30",
      "10-31T01:30",
      "10-31T02:30",
    ])
  })

  it("takes added and excluded dates, in any zone", () => {
    const text =
      "FREQ=DAILY;COUNT=4\nEXDATE:20270106T080000Z\nEXDATE;VALUE=DATE:20270107\nRDATE:20270101T120000,20270201"
    expect(onWall(checked(rule(text)), 9)).toEqual([
      "2027-01-01 12:00",
      "2027-01-05 09:00",
      "2027-01-08 09:00",
      "2027-02-01 09:00",
    ])
  })

  it.each(["\r\n", "\\n", "\\r\\n", " ", "\n   "])("may have %j between its lines", (gap) => {
    expect(checked({ rrule: `DTSTART:20270105T090000${gap}RRULE:FREQ=WEEKLY\n` })).toEqual(checked(rule("FREQ=WEEKLY")))
  })

  it("is counted over decades without listing its slots", () => {
    const timing = checked(rule("FREQ=MINUTELY", "19970902T000000Z"))
    expect(countSlots(timing, 0, Date.UTC(2027, 8, 2))).toBe((Date.UTC(2027, 8, 2) - Date.UTC(1997, 8, 2)) / 60_000 + 1)
  })

  it.each([
    ["FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never fires"],
    ["FREQ=MINUTELY;BYMONTH=4;BYMONTHDAY=31", "never fires"],
    ["FREQ=HOURLY;INTERVAL=2;BYHOUR=10", "never fires"],
    ["FREQ=MONTHLY;BYDAY=MO;BYSETPOS=9", "never fires"],
    ["FREQ=DAILY;UNTIL=20260101", "UNTIL is before its DTSTART"],
    ["FREQ=DAILY;COUNT=1\nEXDATE:20270105", "never fires"],
    ["FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30", "86400 times a day"],
    ["FREQ=YEARLY;BYDAY=MO;BYHOUR=1,2,3,4,5;BYMINUTE=1,2,3,4,5;BYSETPOS=-1", "to choose from"],
    ["FREQ=MINUTELY;INTERVAL=9998;BYMINUTE=1", "do not repeat"],
    ["FREQ=YEARLY;INTERVAL=500", "longer than 10 years"],
    ["FREQ=DAILY;BYHOUR=25", "BYHOUR takes 0 to 23"],
    ["FREQ=MONTHLY;BYMONTHDAY=0", "count from the end"],
    ["FREQ=DAILY;INTERVALL=2", 'Did you mean "INTERVAL"'],
    ["FREQ=WEEKLY;BYDAY=2MO", "MONTHLY or YEARLY"],
    ["FREQ=DAILY;COUNT=2;UNTIL=20280101", "not both"],
    ["FREQ=DAILY\nEXRULE:FREQ=WEEKLY", "each line starts with"],
    ["FREQ=DAILY\nEXDATE:20270230", "a date or a time that exists"],
    ["FREQ=DAILY\nEXDATE;TZID=Central Europe:20270201T090000", "IANA"],
    [`FREQ=DAILY;BYHOUR=${"1,".repeat(6000)}1`, "longer than 10000"],
  ])("that cannot be used is refused with the cause: %#", (text, cause) => {
    expect(refusal(rule(text))).toContain(cause)
  })

  it("needs its DTSTART", () => expect(refusal({ rrule: "RRULE:FREQ=DAILY" })).toContain("needs one DTSTART"))
})

describe("from and until", () => {
  it("include their ends, and a date alone includes its whole day in the zone", () => {
    const timing = checked({ cron: "0 0,23 * * *", zone: "Asia/Tokyo", from: "2027-03-01", until: "2027-03-02" })
    expect(onWall(timing, 9)).toEqual(["2027-03-01 00:00", "2027-03-01 23:00", "2027-03-02 00:00", "2027-03-02 23:00"])
    expect(countSlots(timing, 0, Date.UTC(2030, 0))).toBe(4)
  })

  it.each([
    [{ cron: "@daily", from: "2027-03-02", until: "2027-03-01" }, "never fires"],
    [{ cron: "@yearly", from: "2027-03-01", until: "2027-04-01" }, "never fires"],
    [{ cron: "@daily", from: "01/02/2027" }, "year first"],
    [{ cron: "@daily", until: new Date(Number.NaN) }, "year first"],
    [{ cron: "@daily", onDayOff: "after" }, "only together with calendar"],
    [{ cron: "@daily", calendar: "hu", workingDay: 0 }, "count from 1"],
    [{ every: "1 minute", calendar: "hu", onDayOff: "after" }, "cannot be moved"],
  ] as const)("%j is refused", (input, cause) => expect(refusal(input)).toContain(cause))
})

it("slots on a calendar are those that a walk through its days gives", () => {
  const pick = seeded(2027)
  const first = Date.UTC(2027, 0) / DAY
  const year = Array.from({ length: 365 }, (_, i) => first + i)
  for (let round = 0; round < 30; round++) {
    const weekend = pick([[0, 6], [5, 6], []])
    const exceptions = new Set(year.filter(() => pick([true, false, false, false, false])))
    const isWorking = (day: number) => weekend.includes(new Date(day * DAY).getUTCDay()) === exceptions.has(day)
    const monthOf = (day: number) => new Date(day * DAY).getUTCMonth()
    const input = { cron: pick(["0 9 20 * *", "0 9,17 * * *", "30 6 * * SAT", "0 0 L * *"]), zone: "UTC" }
    const [onDayOff, workingDay] = [pick(["skip", "before", "after"] as const), pick([undefined, undefined, 3, -1])]

    const plain = nextSlots(checked(input), (first - 40) * DAY, Infinity, (first + 400) * DAY)
    const placed = plain.flatMap((slot) => {
      const day = Math.floor(slot / DAY)
      if (workingDay !== undefined) {
        const working = year.filter((other) => monthOf(other) === monthOf(day) && isWorking(other))
        return working.at(workingDay > 0 ? workingDay - 1 : workingDay) === day ? [slot] : []
      }
      if (onDayOff === "skip") return isWorking(day) ? [slot] : []
      let shift = 0
      while (!isWorking(day + shift)) shift += onDayOff === "after" ? 1 : -1
      return [slot + shift * DAY]
    })
    const [after, until] = [first * DAY + pick([0, 12]) * 3_600_000, (first + 360) * DAY]
    const expected = [...new Set(placed)].filter((slot) => slot > after && slot <= until).toSorted((a, b) => a - b)

    const timing = withCalendarDays(
      checked({ ...input, calendar: "c", onDayOff, workingDay }),
      packDays({ weekend, exceptions }),
    )
    expect(nextSlots(timing, after, Infinity, until), JSON.stringify(timing)).toEqual(expected)
    expect(countSlots(timing, after, until)).toBe(expected.length)
  }
})

it.each([
  [
    rule("FREQ=WEEKLY;INTERVAL=2"),
    "Every 2 weeks, on Tuesday, at 09:00, from 2027-01-05",
    "2 hetente, kedd, 09:00-kor, kezdete: 2027-01-05",
  ],
  [
    rule("FREQ=MONTHLY;BYDAY=-1FR;COUNT=6"),
    "Every month, on the last Friday, at 09:00, 6 times, from 2027-01-05",
    "Havonta, utolsó péntek, 09:00-kor, 6 alkalommal, kezdete: 2027-01-05",
  ],
  [
    { frequency: "monthly", workingDay: 3, hour: 9, calendar: "hu" },
    "At 09:00, on the 3rd working day of the month (calendar hu)",
    "Ekkor: 09:00, a hónap 3. munkanapján (naptár: hu)",
  ],
  [
    { cron: "0 9 20 * *", calendar: "hu", onDayOff: "after", until: "2027-12-31" },
    "At 09:00, on day 20 of the month, or the next working day (calendar hu), until 2027-12-31",
    expect.stringMatching(/munkaszüneti nap esetén a következő munkanapon \(naptár: hu\), vége: 2027-12-31$/),
  ],
] as const)("%j is said in English and Hungarian", (input, en, hu) => {
  expect([Timing.describe(checked(input), "en"), Timing.describe(checked(input), "hu")]).toEqual([en, hu])
})
