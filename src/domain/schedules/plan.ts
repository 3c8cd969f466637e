import { countSlots, nextSlot, slotFromEnd } from "./slots.ts"
import type { Timing } from "./timing.ts"
import { MINUTE, SECOND, startOfDay, startOfNextDay } from "./zone.ts"

export const CATCH_UPS = ["once", "skip", "all"] as const
export const OVERLAPS = ["skip", "queue", "allow", "replace"] as const
export const SCHEDULE_STATES = ["active", "inactive", "paused", "retired"] as const
export const SLOT_OUTCOMES = ["ran", "queued", "missed", "overlap", "inactive", "switched_off", "expired"] as const
export const BACKFILL_STATES = ["waiting", "running", "paused", "finished", "cancelled"] as const

export type CatchUp = (typeof CATCH_UPS)[number]
export type Overlap = (typeof OVERLAPS)[number]
/** What became of a slot. `queued` lasts only until the job before it ends. */
export type SlotOutcome = (typeof SLOT_OUTCOMES)[number]
export type Expiry = "keep" | "drop" | "replace"

export const isBackfillUnfinished = ({ state }: { readonly state: (typeof BACKFILL_STATES)[number] }) =>
  state !== "finished" && state !== "cancelled"

/** Work that is later than this may be skipped or expire. */
export const LATE = 5 * MINUTE
/** A slot is not on time after this. It is longer than the gap between two passes from a crontab. */
export const OVERDUE = 90 * SECOND
export const DEFAULT_CATCH_UP_LIMIT = 100

/** Neighbouring slots with one outcome. */
export interface Span {
  readonly outcome: SlotOutcome
  readonly first: number
  readonly last: number
  readonly slots: number
}

/**
 * The schedule's unfinished job. One is `incidental` when it is a backfill's or its worker has gone silent:
 * it delays a slot, but is no reason to lose it.
 */
export type LastJob = "none" | "waiting" | "started" | "incidental"

export interface DueSchedule {
  readonly timing: Timing
  readonly nextAt: number
  readonly off: "inactive" | "switched_off" | undefined
  readonly catchUp: CatchUp
  readonly catchUpLimit: number
  readonly graceMs: number
  readonly overlap: Overlap
  readonly expiry: Expiry
  readonly lastJob: LastJob
  readonly hasExpiredJob: boolean
  /** How many of its slots are queued already. */
  readonly queued: number
}

/** The last instant at which a job for this slot may still start. */
export const expiresAt = (zone: string, slot: number): number => Math.max(startOfNextDay(zone, slot), slot + LATE + 1)

/** Slots up to here were due before today, and are late. */
const expiredUntil = (zone: string, now: number) => Math.min(startOfDay(zone, now), now - LATE) - 1

/** Hands out the slots from `start` on, each once and in order. */
const dealer = (timing: Timing, start: number) => {
  const spans: Array<Span> = []
  let next = start
  return {
    spans,
    next: () => next,
    left: (until: number) => (next > until ? 0 : 1 + countSlots(timing, next, until)),
    deal: (outcome: SlotOutcome, until: number) => {
      if (next > until) return
      const more = countSlots(timing, next, until)
      const span = { outcome, first: next, last: more === 0 ? next : slotFromEnd(timing, next, until), slots: more + 1 }
      const before = spans.at(-1)
      if (before?.outcome === outcome) spans[spans.length - 1] = joinSpans(before, span)
      else spans.push(span)
      next = nextSlot(timing, until)
    },
  }
}

export const joinSpans = (before: Span, after: Span): Span => ({
  outcome: before.outcome,
  first: before.first,
  last: after.last,
  slots: before.slots + after.slots,
})

/** A span's slots before `since`, from there up to `until`, and after that. A part with no slot is undefined. */
export const splitSpan = <S extends Span>(span: S, timing: Timing, since: number, until: number) => {
  const partUpTo = (first: number, end: number): S | undefined => {
    const limit = Math.min(end, span.last)
    if (first > limit) return undefined
    if (first === span.first && limit === span.last) return span
    const more = countSlots(timing, first, limit)
    return { ...span, first, last: more === 0 ? first : slotFromEnd(timing, first, limit), slots: more + 1 }
  }
  const firstAfter = (time: number) =>
    time < span.first ? span.first : time >= span.last ? Infinity : nextSlot(timing, time)
  return {
    before: partUpTo(span.first, since - 1),
    within: partUpTo(firstAfter(since - 1), until),
    after: partUpTo(firstAfter(until), span.last),
  }
}

const admit = ({ overlap, lastJob, queued }: DueSchedule): SlotOutcome => {
  if (overlap === "allow" || overlap === "replace") return "ran"
  if (queued > 0) return "overlap"
  if (lastJob === "none") return "ran"
  return lastJob === "incidental" || (overlap === "queue" && lastJob === "started") ? "queued" : "overlap"
}

/** Decides what becomes of every slot from `nextAt` to `now`. At most one of them runs at once. */
export const planDue = (schedule: DueSchedule, now: number): { spans: ReadonlyArray<Span>; nextAt: number } => {
  const { timing, catchUp, expiry, nextAt } = schedule
  const { spans, next, left, deal } = dealer(timing, nextAt)

  if (schedule.off !== undefined) deal(schedule.off, now)
  if (expiry !== "keep") {
    const stale = expiredUntil(timing.zone, now)
    const broken = nextAt <= stale || (schedule.hasExpiredJob && nextAt < now - LATE)
    deal("expired", expiry === "replace" && broken ? now : stale)
  }

  const due = left(now)
  const isLate = next() < now - LATE
  if (catchUp === "all" && due > 0 && (due > 1 || isLate || schedule.queued > 0)) {
    const room = Math.max(0, schedule.catchUpLimit - schedule.queued)
    if (due > room) deal("missed", room === 0 ? now : slotFromEnd(timing, next(), now, room) - 1)
    deal("queued", now)
  }
  if (catchUp === "skip" && due > 0) {
    // Nothing starts in the very millisecond, so even a grace of zero allows a second.
    deal("missed", now - Math.max(schedule.graceMs, 1000) - 1)
    if (left(now) > 1) deal("missed", slotFromEnd(timing, next(), now) - 1)
  }
  if (next() <= now) {
    const outcome = admit(schedule)
    deal(outcome, next())
    deal(outcome === "overlap" ? "overlap" : "missed", now)
  }
  return { spans, nextAt: next() }
}

/** Splits a queued span once its turn has come: what has expired meanwhile, the slot to run, and the rest. */
export const planQueued = (
  span: Span,
  { timing, off, expiry }: Pick<DueSchedule, "timing" | "off" | "expiry">,
  now: number,
): ReadonlyArray<Span> => {
  const { spans, next, deal } = dealer(timing, span.first)
  const stale = expiredUntil(timing.zone, now)
  if (off !== undefined) deal(off, span.last)
  if (expiry !== "keep" && span.first <= stale) {
    deal("expired", expiry === "replace" ? span.last : Math.min(stale, span.last))
  }
  deal("ran", Math.min(next(), span.last))
  deal("queued", span.last)
  return spans
}
