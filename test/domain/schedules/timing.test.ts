import { describe, expect, it } from "@effect/vitest"
import { Result } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { slotFromEnd } from "../../../src/domain/schedules/slots.ts"
import {
  countSlots,
  nextSlot,
  nextSlots,
  parseTiming,
  smallestGap,
  type TimingInput,
} from "../../../src/domain/schedules/timing.ts"
import { timingInWords } from "../../../src/domain/schedules/words.ts"
import { DAY, MINUTE, startOfDay, startOfNextDay, zoneNamed } from "../../../src/domain/schedules/zone.ts"
import { seeded, walk, wallClocks } from "./calendar-walk.ts"

const timing = (input: TimingInput, key = "") => Result.getOrThrow(parseTiming(input, { key, defaultZone: "UTC" }))
const refusal = (input: TimingInput) => Result.getOrThrow(Result.flip(parseTiming(input)))
const iso = (instant: number) => new Date(instant).toISOString()
const slots = (input: TimingInput, after: string, count = 3) =>
  nextSlots(timing(input), Date.parse(after), count).map((slot) => iso(slot).slice(0, 16))

describe("the cron corpus", () => {
  const folder = new URL("../../../../shared/cron/", import.meta.url)
  const cases = (file: string) =>
    readFileSync(new URL(file, folder), "utf8")
      .trim()
      .split("\n")
      .map(
        (line) => JSON.parse(line) as Record<"expression" | "zone" | "after" | "why", string> & { next: Array<string> },
      )

  it("gives every expected run and refuses every invalid expression", ({ skip }) => {
    skip(!existsSync(folder), "the corpus is not beside this repository")
    for (const { expression, zone, after, next } of cases("next.jsonl")) {
      const found = nextSlots(timing({ cron: expression, zone }), Date.parse(after), 5).map(iso)
      expect(found, `${expression} in ${zone}`).toEqual(next)
    }
    for (const { expression, why } of cases("invalid.jsonl")) {
      expect(Result.isFailure(parseTiming({ cron: expression })), why).toBe(true)
    }
  })
})

describe("clock changes", () => {
  const zone = "America/New_York"

  it("a daily 02:30 schedule runs just after the gap on the day that has no 02:30", () => {
    expect(slots({ cron: "30 2 * * *", zone }, "2027-03-13T00:00Z")).toEqual([
      "2027-03-13T07:30",
      "2027-03-14T07:00",
      "2027-03-15T06:30",
    ])
  })

  it("a daily 01:30 schedule runs only at the first of two 01:30s, wherever the search starts", () => {
    const input = { cron: "30 1 * * *", zone }
    expect(slots(input, "2027-11-07T00:00Z", 2)).toEqual(["2027-11-07T05:30", "2027-11-08T06:30"])
    expect(slots(input, "2027-11-07T06:10Z", 1)).toEqual(["2027-11-08T06:30"])
  })

  it("a short interval keeps its rhythm through both changes", () => {
    for (const after of ["2027-03-14T06:20Z", "2027-11-07T05:20Z"]) {
      const found = nextSlots(timing({ every: "30 minutes", zone }), Date.parse(after), 6)
      expect(found.slice(1).map((slot, i) => slot - found[i]!)).toEqual(Array(5).fill(30 * MINUTE))
    }
  })

  it("a slot that is months away meets the clock change of its own day", () => {
    expect(slots({ cron: "30 2 14 3 *", zone }, "2026-06-01T00:00Z", 1)).toEqual(["2027-03-14T07:00"])
    expect(slots({ cron: "*/30 2 14 3 *", zone }, "2026-06-01T00:00Z", 1)).toEqual(["2028-03-14T06:00"])
    expect(slots({ cron: "*/40 1 7 11 *", zone }, "2027-01-01T00:00Z", 5)).toEqual([
      ...["05:00", "05:40", "06:00", "06:40"].map((time) => `2027-11-07T${time}`),
      "2028-11-07T06:00",
    ])
  })

  it("a day starts when the clocks jump over midnight, and at the first of two midnights", () => {
    expect(iso(startOfDay("America/Havana", Date.parse("2027-03-14T15:00Z")))).toBe("2027-03-14T05:00:00.000Z")
    expect(iso(startOfNextDay("America/Havana", Date.parse("2027-11-06T15:00Z")))).toBe("2027-11-07T04:00:00.000Z")
    expect(iso(startOfNextDay("America/Santiago", Date.parse("2027-04-03T15:00Z")))).toBe("2027-04-04T04:00:00.000Z")
  })

  it.each([
    ["Africa/Cairo", 2026],
    ["America/Havana", 2027],
    ["America/Santiago", 2027],
    ["Pacific/Apia", 2011],
    ["Asia/Tehran", 2021],
    ["Africa/Casablanca", 2025],
    ["America/St_Johns", 2026],
    ["America/Scoresbysund", 2025],
    ["Atlantic/Azores", 2027],
    ["Pacific/Chatham", 2027],
    ["Australia/Lord_Howe", 2027],
    ["Antarctica/Troll", 2026],
    ["Antarctica/Casey", 2020],
  ])("random expressions agree with a minute-by-minute walk in %s", (name, year) => {
    const { below, pick } = seeded(year + name.length)
    const field = (max: number) => {
      const low = pick([0, 1, 2, 3, max - 1, max, below(max)])
      const high = low + below(max - low + 1)
      const step = 1 + below(max >> 1)
      return pick(["*", `*/${step}`, `${low}`, `${low},${high}`, `${low}-${high}`, `${low}/${step}`, `0-${high}/2`])
    }
    let changes = 0
    const [start, end] = [Date.UTC(year, 0), Date.UTC(year + 1, 0)]
    for (let at = start; (at = zoneNamed(name).changeIn(at, end)?.at ?? end) < end; changes++) {
      const from = at - 2 * DAY
      const clocks = wallClocks(name, from, (4 * DAY) / MINUTE)
      const until = clocks.at(-1)!.instant
      for (let i = 0; i < 15; i++) {
        const days = pick(["* * *", "* * *", "* * 0", "* * 6", "*/2 * 5", "1-15 * *", "* * 1/2", "*,3 * 1"])
        const cron = `${field(59)} ${field(23)} ${days}`
        const subject = timing({ cron, zone: name })
        const expected = walk(cron, clocks)
        expect(nextSlots(subject, from - 1, Infinity, until).join(), cron).toBe(expected.join())

        const after = at + (below(360) - 180) * MINUTE + pick([-1, 0, 1, 30_000])
        const later = expected.filter((slot) => slot > after)
        expect(countSlots(subject, after, until), cron).toBe(later.length)
        expect(countSlots(subject, from - 1, after), cron).toBe(expected.length - later.length)
        if (later.length > 0) expect(nextSlot(subject, after), cron).toBe(later[0])
        if (later.length > 2) expect(slotFromEnd(subject, after, until, 3), cron).toBe(later.at(-3))
      }
    }
    expect(changes).toBeGreaterThan(1)
  })
})

describe("ways to write a timing", () => {
  it.each<[TimingInput, Array<string>]>([
    [{ cron: "  0\t7  * *  mon-Fri " }, ["2027-01-04T07:00", "2027-01-05T07:00"]],
    [{ cron: "@Daily" }, ["2027-01-02T00:00", "2027-01-03T00:00"]],
    [{ cron: "0 9 15w 5 ?" }, ["2027-05-14T09:00", "2028-05-15T09:00"]],
    [{ cron: "0 9 lw * *" }, ["2027-01-29T09:00", "2027-02-26T09:00"]],
    [{ cron: "0 9 * * 1#2,5L" }, ["2027-01-11T09:00", "2027-01-29T09:00"]],
    [{ cron: "0 9 13 * +FRI" }, ["2027-08-13T09:00", "2028-10-13T09:00"]],
    [{ cron: "0 0 29 2 *" }, ["2028-02-29T00:00", "2032-02-29T00:00"]],
    [{ every: "15 minutes" }, ["2027-01-01T10:15", "2027-01-01T10:30"]],
    [{ every: "1 hour", zone: "asia/kathmandu" }, ["2027-01-01T10:15", "2027-01-01T11:15"]],
    [{ every: "1 day", zone: "Europe/Budapest" }, ["2027-01-01T23:00", "2027-01-02T23:00"]],
    [{ every: "1 week" }, ["2027-01-04T00:00", "2027-01-11T00:00"]],
    [{ frequency: "hourly", minute: 5, hour: 3 }, ["2027-01-01T11:05", "2027-01-01T12:05"]],
    [{ frequency: "Daily", hour: 5, minute: 10 }, ["2027-01-02T05:10", "2027-01-03T05:10"]],
    [{ frequency: "weekly", hour: 5 }, ["2027-01-04T05:00", "2027-01-11T05:00"]],
    [{ frequency: "monthly", day: "last" }, ["2027-01-31T00:00", "2027-02-28T00:00"]],
  ])("%j", (input, expected) => expect(slots(input, "2027-01-01T10:07Z", 2)).toEqual(expected))

  it("slots end with the calendar", () => {
    expect(slots({ cron: "0 0 29 2 *" }, "9990-01-01T00:00Z", 5)).toEqual(["9992-02-29T00:00", "9996-02-29T00:00"])
  })

  it("a spread gives each key its own stable delay", () => {
    const delay = (key: string) => nextSlot(timing({ cron: "0 7 * * *", spread: "10 minutes" }, key), 0) - 420 * MINUTE
    const delays = Array.from({ length: 200 }, (_, i) => delay(`company-${i}`))
    expect(delay("company-7")).toBe(delays[7])
    expect(new Set(delays).size).toBeGreaterThan(150)
    expect(Math.min(...delays)).toBeGreaterThanOrEqual(0)
    expect(Math.max(...delays)).toBeLessThan(10 * MINUTE)
  })

  it.each<[TimingInput, string, string]>([
    [{ cron: "0 0 7 * * *" }, "cron expression", "six fields"],
    [{ cron: "" }, "cron expression", "0 fields"],
    [{ cron: "@reboot" }, "cron expression", "@hourly"],
    [{ cron: `${"1,".repeat(400)}1 * * * *` }, "cron expression", "500 characters"],
    [{ cron: "60 * * * *" }, "minute", "0-59"],
    [{ cron: "*/90 * * * *" }, "minute", "use an interval"],
    [{ cron: "0 22-2 * * *" }, "hour", "does not wrap"],
    [{ cron: "0 0 32 * *" }, "day of month", "1-31"],
    [{ cron: "0 0 30 2 *" }, "day of month", "never fires"],
    [{ cron: "0 0 * MON *" }, "month", "JAN-DEC"],
    [{ cron: "0 0 * * 1#6" }, "weekday", "1#5"],
    [{ cron: "@daily", zone: "Europe/Pest" }, "zone", "IANA"],
    [{ cron: "@daily", zone: "+01:00" }, "zone", "IANA"],
    [{ cron: "@daily", every: "1 day" }, "timing", "only one"],
    [{ cron: "@daily", hour: 7 }, "hour", "frequency"],
    [{ cron: "@daily", spread: "soon" }, "spread", "unit"],
    [{}, "timing", "cron, every and frequency"],
    [{ every: 15 }, "interval", "unit"],
    [{ frequency: "yearly" }, "frequency", "monthly"],
    [{ frequency: "monthly", day: 31 }, "day", '"last"'],
  ])("a refusal names the field at fault: %#", (input, field, hint) => {
    expect(refusal(input).field).toBe(field)
    expect(refusal(input).message).toContain(hint)
  })
})

it.each([
  ["*/5 * * * *", 5],
  ["*/4 * * * *", 4],
  ["*/7 * * * *", 4],
  ["0,2 7 * * *", 2],
  ["1,58 * * * *", 3],
  ["1,58 0,23 * * 1", 57],
  ["1,58 0,23 1,31 * *", 3],
  ["2 2,3 * * *", 2],
  ["0 7 * * *", 23 * 60],
])("the closest two runs of %s in Budapest are %i minutes apart", (cron, minutes) => {
  expect(smallestGap(timing({ cron, zone: "Europe/Budapest" }), Date.UTC(2027, 0))).toBe(minutes * MINUTE)
})

it("says a timing in English and Hungarian", () => {
  expect(timingInWords(timing({ cron: "30 14 * * mon-fri" }))).toBe("At 14:30, Monday through Friday")
  expect(timingInWords(timing({ cron: "30 14 * * 1" }), "hu")).toContain("hétfő")
  expect(timingInWords(timing({ cron: "0 9 * * 5#L" }))).toContain("last Friday")
  expect(timingInWords(timing({ every: "90 minutes" }))).toBe("Every 90 minutes")
  expect(timingInWords(timing({ every: "1 hour" }), "hu")).toBe("Óránként")
})
