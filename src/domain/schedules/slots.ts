import { Result, Struct } from "effect"
import { parseCron } from "./cron.ts"
import { memo } from "./memo.ts"
import { parseRule } from "./rrule.ts"
import type { Timing } from "./timing.ts"
import { intervalRule, type WallRule } from "./wall-rule.ts"
import { onWorkingDays } from "./working-days.ts"
import { DAY, HOUR, SECOND, type Zone, zoneNamed } from "./zone.ts"

/** Clocks have jumped by a whole day, and never by two. */
const CHANGE_REACH = 2 * DAY

const plainRuleOf = (timing: Timing): WallRule => {
  if ("cron" in timing) return Result.getOrThrow(parseCron(timing.cron))
  if ("rrule" in timing) return Result.getOrThrow(parseRule(timing.rrule, timing.zone)).wallRule
  return intervalRule(timing.everySeconds * SECOND)
}

/** Many schedules share a rule and a calendar, and with it what has been worked out of their days. */
const sharedRule = memo(500, (json: string) => {
  const timing: Timing = JSON.parse(json)
  return timing.calendar ? onWorkingDays(plainRuleOf(timing), timing.calendar) : plainRuleOf(timing)
})
const rulesWithCalendar = new WeakMap<Timing, WallRule>()

const ruleOf = (timing: Timing): WallRule => {
  if (timing.calendar === undefined) return plainRuleOf(timing)
  const rule =
    rulesWithCalendar.get(timing) ?? sharedRule(JSON.stringify(Struct.omit(timing, ["shiftSeconds", "from", "until"])))
  rulesWithCalendar.set(timing, rule)
  return rule
}

const notBeforeStart = ({ from }: Timing, after: number) => (from ? Math.max(after, Date.parse(from) - 1) : after)
const endOf = ({ until }: Timing) => (until ? Date.parse(until) : Infinity)

const shiftOf = (timing: Timing) => (timing.shiftSeconds ?? 0) * SECOND

/** Walks from one clock change to the next: between two of them, wall time is the instant plus a constant. */
const nextInstant = (rule: WallRule, zone: Zone, after: number): number => {
  for (let from = after; ;) {
    const offset = zone.offsetAt(from + 1)
    const recent = rule.fixed ? zone.changeIn(from - DAY, from + 1) : undefined
    // A fixed rule goes on from where the old clock stopped: it makes up a gap, and passes over a repeat.
    const resumes = recent !== undefined && (recent.at > from || recent.at + recent.before > from + offset)
    const wall = rule.next(resumes ? recent.at + recent.before - 1 : from + offset)
    if (wall === Infinity) return Infinity
    const instant = Math.max(wall - offset, from + 1)
    // Only a change near either end can move a slot, so the months in between are not searched.
    const isFar = instant - from > 3 * CHANGE_REACH
    const change = zone.changeIn(from + 1, isFar ? from + CHANGE_REACH : instant)
    if (change === undefined && !isFar) return instant
    from = change === undefined ? instant - 2 * CHANGE_REACH : change.at - 1
  }
}

/** The first slot after an instant, or Infinity where the timing has ended. Instants are milliseconds since 1970. */
export const nextSlot = (timing: Timing, after: number): number => {
  const from = notBeforeStart(timing, Math.floor(after)) - shiftOf(timing)
  const slot = nextInstant(ruleOf(timing), zoneNamed(timing.zone), from) + shiftOf(timing)
  return slot > endOf(timing) ? Infinity : slot
}

/** The first `count` slots after an instant, none of them later than `until`. */
export const nextSlots = (timing: Timing, after: number, count: number, until = Infinity): Array<number> => {
  const slots: Array<number> = []
  const last = Math.min(until, Number.MAX_SAFE_INTEGER)
  for (let slot = nextSlot(timing, after); slots.length < count && slot <= last; slot = nextSlot(timing, slot)) {
    slots.push(slot)
  }
  return slots
}

/** How many slots lie in `(after, until]`. The cost follows the days, not the slots. */
export const countSlots = (timing: Timing, after: number, until: number): number => {
  const [rule, zone, end] = [ruleOf(timing), zoneNamed(timing.zone), Math.min(until, endOf(timing)) - shiftOf(timing)]
  let count = 0
  for (let from = notBeforeStart(timing, after) - shiftOf(timing); from < end;) {
    // The first slot of a stretch is the only one that a clock change can move.
    const first = nextInstant(rule, zone, from)
    if (first > end) break
    const offset = zone.offsetAt(first)
    from = Math.min(end, (zone.changeIn(first, end)?.at ?? Infinity) - 1)
    count += 1 + rule.count(first + offset, from + offset)
  }
  return count
}

/** The `n`th last slot in `(after, until]`, or the first one there if they are fewer. */
export const slotFromEnd = (timing: Timing, after: number, until: number, n = 1): number => {
  let reach = SECOND
  while (until - reach > after && countSlots(timing, until - reach, until) < n) reach *= 4
  let [early, late] = [Math.max(after, until - reach), until]
  while (late - early > SECOND) {
    const middle = Math.floor((early + late) / 2)
    if (countSlots(timing, middle, until) >= n) early = middle
    else late = middle
  }
  return nextSlot(timing, early)
}

/** The shortest time between two slots from `from` on, in milliseconds, clock changes included. */
export const smallestGap = (timing: Timing, from: number): number => {
  const [rule, zone, horizon] = [ruleOf(timing), zoneNamed(timing.zone), from + 8 * 366 * DAY]
  let gap = rule.smallestGap(from)
  for (let change = zone.changeIn(from, horizon); change; change = zone.changeIn(change.at, horizon)) {
    const reach = Math.min(gap, DAY + HOUR)
    for (let slot = nextInstant(rule, zone, change.at - reach - 1); slot <= change.at;) {
      const following = nextInstant(rule, zone, slot)
      gap = Math.min(gap, following - slot)
      slot = following
    }
  }
  return gap
}
