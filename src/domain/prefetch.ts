import { limits } from "./limits.ts"

/** A quiet tenant waits about this long behind what was fetched ahead, so less is fairer. */
const workAheadMs = 50
const mostJobs = 3000
/** Quick jobs with payloads near the limit would otherwise be claimed by the gigabyte. */
const mostCharacters = 16e6
/** About a second of the database's time, which is well inside a statement's timeout. */
const mostCharactersAClaim = 32e6

/** Sizes how many jobs to claim beyond the free slots, from how long handlers have been taking and how large jobs are. */
export class Prefetch {
  #meanMs = 0
  #samples = 0
  #jobSize: number | undefined

  observe(runMs: number): void {
    this.#samples++
    this.#meanMs += (runMs - this.#meanMs) / Math.min(this.#samples, 100)
  }

  /** Large jobs count at once, and are forgotten over a few claims. */
  observeSize(characters: number): void {
    this.#jobSize = Math.max(characters, (this.#jobSize ?? 0) / 2)
  }

  /** How many jobs one claim can carry, however many slots are free. Unseen jobs may be as large as is allowed. */
  get mostAClaim(): number {
    return Math.ceil(mostCharactersAClaim / (this.#jobSize ?? limits.payloadBytes))
  }

  /** The estimate was wrong: start again from nothing. */
  forget(): void {
    this.#samples = 0
    this.#meanMs = 0
  }

  size(concurrency: number): number {
    // A few quick jobs must not cause a large claim of slow ones: four of them allow 48 jobs, and it takes 32 to allow all.
    const forEvidence = 3 * this.#samples ** 2
    const forSpeed = (workAheadMs * concurrency) / Math.max(this.#meanMs, 0.001)
    return Math.floor(Math.min(mostJobs, forEvidence, forSpeed, mostCharacters / (this.#jobSize ?? 1)))
  }
}
