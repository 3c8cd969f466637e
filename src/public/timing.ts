import { Duration } from "effect"
import * as Slots from "../domain/schedules/slots.ts"
import type { Timing } from "../domain/schedules/timing.ts"

export { parseTiming as parse, parseZone } from "../domain/schedules/timing.ts"
export { timingInWords as describe } from "../domain/schedules/words.ts"

/** The first slot after an instant. Where a rule or `until` leaves none, the Date is invalid. */
export const next = (timing: Timing, after: Date): Date => new Date(Slots.nextSlot(timing, after.getTime()))

/** The shortest time between two slots from an instant on, clock changes included. */
export const smallestGap = (timing: Timing, from: Date): Duration.Duration =>
  Duration.millis(Slots.smallestGap(timing, from.getTime()))
