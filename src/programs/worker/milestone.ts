import { Effect, Latch } from "effect"

/** Under a backlog, the first of the actors that wait start when the worker is this old. */
export const usualWaitMs = 500

/**
 * A point in a worker's start-up. Actors that are not needed before it wait for it, though not for long, because the
 * connections that they open would slow the first jobs down.
 */
export class Milestone {
  readonly #latch: Latch.Latch
  readonly #now: () => number

  /** `now` counts from the worker's start. */
  constructor(isPassed: boolean, now: () => number) {
    this.#latch = Latch.makeUnsafe(isPassed)
    this.#now = now
  }

  get isPassed(): boolean {
    return this.#latch.isOpen()
  }

  pass(): void {
    this.#latch.openUnsafe()
  }

  /** Waits for it, but only until the worker is this old. */
  awaitAtMost(ageMs = usualWaitMs): Effect.Effect<unknown> {
    return Effect.suspend(() => {
      const leftMs = ageMs - this.#now()
      return this.isPassed || leftMs <= 0 ? Effect.void : Effect.timeoutOption(this.#latch.await, leftMs)
    })
  }
}
