export type { Timing, TimingInput as Input } from "./timing.ts"
export { nextSlot as next, nextSlots as upcoming, parseTiming as parse, parseZone, smallestGap } from "./timing.ts"
export { timingInWords as describe } from "./words.ts"
