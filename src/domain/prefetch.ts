/** A quiet tenant waits about this long behind what was fetched ahead, so less is fairer. */
const workAheadMs = 50
const mostJobs = 2000

/** Sizes how many jobs to claim beyond the free slots, from how long handlers have been taking. */
export class Prefetch {
  #meanMs = 0
  #samples = 0

  observe(runMs: number): void {
    this.#samples++
    this.#meanMs += (runMs - this.#meanMs) / Math.min(this.#samples, 100)
  }

  /** The estimate was wrong: start again from nothing. */
  forget(): void {
    this.#samples = 0
    this.#meanMs = 0
  }

  size(concurrency: number): number {
    // Growing with the evidence keeps a few quick jobs from causing a large claim of slow ones.
    const forSpeed = (workAheadMs * concurrency) / Math.max(this.#meanMs, 0.001)
    return Math.floor(Math.min(mostJobs, this.#samples * 4, forSpeed))
  }
}
