import type { ActiveRun } from "./active-run.ts"

/**
 * A set of runs. A `Set` replaces its table every few dozen jobs, and its old tables then keep thousands of finished
 * runs alive until the next full garbage collection. Here each run knows its place, and leaves nothing behind.
 */
export class RunList {
  readonly #runs: Array<ActiveRun | undefined> = []
  #size = 0
  readonly #byBand = [0, 0, 0]

  get size(): number {
    return this.#size
  }

  /** How many runs each band has. It is kept up to date, because every claim asks, and there may be thousands. */
  get byBand(): ReadonlyArray<number> {
    return this.#byBand
  }

  /** A copy, so runs may leave while it is being read. */
  get all(): ReadonlyArray<ActiveRun> {
    return this.#runs.filter((run) => run !== undefined)
  }

  has(run: ActiveRun): boolean {
    return this.#runs[run.place] === run
  }

  add(run: ActiveRun): void {
    run.place = this.#size++
    this.#runs[run.place] = run
    if (run.job.band !== null) this.#byBand[run.job.band]!++
  }

  /** The last run takes its place. */
  delete(run: ActiveRun): void {
    const last = this.#runs[--this.#size]!
    last.place = run.place
    this.#runs[last.place] = last
    this.#runs[this.#size] = undefined
    if (run.job.band !== null) this.#byBand[run.job.band]!--
  }
}
