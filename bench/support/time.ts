import type { EventEmitter } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"

/** Milliseconds on a clock that all processes of a machine share and that never steps. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6

/** Polls until `done` holds. False if it did not within the limit. */
export async function until(done: () => boolean | Promise<boolean>, limitMs: number, everyMs = 10): Promise<boolean> {
  const deadline = now() + limitMs
  while (!(await done())) {
    if (now() > deadline) return false
    if (everyMs > 0) await sleep(everyMs)
  }
  return true
}

/** Resolves at the event, or after the limit. */
export function untilEmitted(emitter: EventEmitter, event: string, limitMs: number): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer)
      emitter.off(event, end)
      resolve()
    }
    const timer = setTimeout(end, limitMs)
    emitter.on(event, end)
  })
}

/** What the promise gives, or undefined if it has not settled within the limit. */
export function within<Value>(limitMs: number, promise: Promise<Value>): Promise<Value | undefined> {
  return Promise.race([promise, sleep(limitMs, undefined, { ref: false })])
}
