import { Effect, Latch } from "effect"

/** Under a backlog, the first of the actors that wait start when the worker is this old. */
export const usualWaitMs = 500

/**
 * Whether the jobs that were due when the worker started have run. The actors that are not on a job's path wait for
 * that, though not for long, because the connections that they open would slow those first jobs down.
 */
export class UnderWay {
  readonly #latch: Latch.Latch
  readonly #now: () => number

  /** `now` counts from the worker's start. */
  constructor(isAlready: boolean, now: () => number) {
    this.#latch = Latch.makeUnsafe(isAlready)
    this.#now = now
  }

  get isSo(): boolean {
    return this.#latch.isOpen()
  }

  get begin(): Effect.Effect<unknown> {
    return this.#latch.open
  }

  /** Waits for it, but only until the worker is this old. */
  awaitAtMost(ageMs = usualWaitMs): Effect.Effect<unknown> {
    return Effect.suspend(() => {
      const leftMs = ageMs - this.#now()
      return this.isSo || leftMs <= 0 ? Effect.void : Effect.timeoutOption(this.#latch.await, leftMs)
    })
  }
}
