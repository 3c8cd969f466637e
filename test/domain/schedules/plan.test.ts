import { expect, it } from "@effect/vitest"
import { CATCH_UPS, type DueSchedule, OVERLAPS, planDue, planQueued } from "../../../src/domain/schedules/plan.ts"
import { nextSlot, nextSlots } from "../../../src/domain/schedules/timing.ts"
import { MINUTE } from "../../../src/domain/schedules/zone.ts"
import { seeded } from "./calendar-walk.ts"

const at = (dayAndTime: string) => Date.parse(`2027-01-${dayAndTime}Z`)
const hourly: DueSchedule = {
  timing: { cron: "0 * * * *", zone: "UTC" },
  nextAt: at("10T22:00"),
  off: undefined,
  catchUp: "once",
  catchUpLimit: 100,
  graceMs: 5 * MINUTE,
  overlap: "skip",
  expiry: "keep",
  lastJob: "none",
  hasExpiredJob: false,
  queued: 0,
}

it.each<[string, Partial<DueSchedule>, string, string]>([
  ["once runs the first missed slot", {}, "11T02:30", "ran 1, missed 4"],
  ["skip runs nothing late", { catchUp: "skip" }, "11T02:05:01", "missed 5"],
  ["skip runs a slot that is exactly at its grace", { catchUp: "skip" }, "11T02:05", "missed 4, ran 1"],
  ["all queues each slot", { catchUp: "all" }, "11T02:30", "queued 5"],
  ["all keeps the newest slots past its cap", { catchUp: "all", catchUpLimit: 2 }, "11T02:30", "missed 3, queued 2"],
  ["drop catches up on today alone", { expiry: "drop" }, "11T02:30", "expired 2, ran 1, missed 2"],
  ["replace waits for the next slot", { expiry: "replace" }, "11T02:30", "expired 5"],
  ["replace still catches up within the day", { expiry: "replace" }, "10T23:30", "ran 1, missed 1"],
  ["an expired job takes late slots along", { expiry: "replace", hasExpiredJob: true }, "10T22:30", "expired 1"],
  ["an expired job spares a punctual slot", { expiry: "replace", hasExpiredJob: true }, "10T22:00", "ran 1"],
  [
    "a slot just before midnight has its five minutes",
    { expiry: "drop", nextAt: at("10T23:58") },
    "11T00:03",
    "ran 1, missed 1",
  ],
  ["an unfinished job skips the slot", { lastJob: "started" }, "10T22:00", "overlap 1"],
  ["a backfill only delays the slot", { lastJob: "incidental" }, "10T22:00", "queued 1"],
  ["one slot may queue", { lastJob: "started", overlap: "queue" }, "10T22:00", "queued 1"],
  ["a second may not", { lastJob: "started", overlap: "queue", queued: 1 }, "10T22:00", "overlap 1"],
  ["an inactive schedule only ticks", { off: "inactive" }, "11T02:30", "inactive 5"],
])("%s", (_, changes, now, expected) => {
  const { spans } = planDue({ ...hourly, ...changes }, at(now))
  expect(spans.map((span) => `${span.outcome} ${span.slots}`).join(", ")).toBe(expected)
})

it("whatever the policies, each due slot is in exactly one span and at most one runs", () => {
  const { below, pick } = seeded(1)
  for (let i = 0; i < 1500; i++) {
    const timing = {
      ...pick([{ cron: "*/20 * * * *" }, { cron: "30 2 * * *" }, { everySeconds: 420 }, { everySeconds: 7200 }]),
      zone: pick(["Europe/Budapest", "Australia/Lord_Howe"]),
      shiftSeconds: pick([0, 77]),
    }
    const nextAt = nextSlot(timing, Date.parse(pick(["2027-03-26", "2027-04-02", "2027-10-30"])) + below(2000) * MINUTE)
    const now = nextAt + pick([0, 1, below(20) * MINUTE, below(4000) * MINUTE + below(MINUTE)])
    const schedule: DueSchedule = {
      ...hourly,
      timing,
      nextAt,
      catchUp: pick(CATCH_UPS),
      catchUpLimit: 1 + below(5),
      overlap: pick(OVERLAPS),
      expiry: pick(["keep", "drop", "replace"] as const),
      lastJob: pick(["none", "waiting", "started", "incidental"] as const),
      queued: below(3),
    }
    const plan = planDue(schedule, now)
    const later = now + below(2000) * MINUTE
    const spans = plan.spans.flatMap((span) => (span.outcome === "queued" ? planQueued(span, schedule, later) : [span]))
    const listed = spans.map((span) => nextSlots(timing, span.first - 1, Infinity, span.last))
    expect(listed.flat().join()).toBe(nextSlots(timing, nextAt - 1, Infinity, now).join())
    expect(listed.map((slots) => [slots.length, slots.at(-1)])).toEqual(spans.map((span) => [span.slots, span.last]))
    expect(spans.reduce((ran, span) => ran + (span.outcome === "ran" ? span.slots : 0), 0)).toBeLessThanOrEqual(1)
    expect(plan.nextAt).toBe(nextSlot(timing, now))
  }
})
