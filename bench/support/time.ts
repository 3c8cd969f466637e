import { setTimeout as sleep } from "node:timers/promises"

/** Milliseconds on a clock that all processes of a machine share and that never steps. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6

/** Polls until `done` holds. False if it did not within the limit. */
export async function until(done: () => boolean | Promise<boolean>, limitMs: number, everyMs = 10): Promise<boolean> {
  const deadline = now() + limitMs
  while (!(await done())) {
    if (now() > deadline) return false
    await sleep(everyMs)
  }
  return true
}
