const mostStarts = 250
const longestMs = 5

/**
 * The jobs that have started since the event loop last had a turn. A job starts as soon as another ends, and quick ones
 * never wait for anything. So without a limit they would keep claims, outcomes and the heartbeat from being heard.
 */
export class Burst {
  #starts = 0
  #since = 0

  get hasBegun(): boolean {
    return this.#starts > 0
  }

  /** Counts one more start, unless the event loop must have its turn first. */
  admits(now: number): boolean {
    if (this.#starts === 0) this.#since = now
    return ++this.#starts <= mostStarts && now - this.#since < longestMs
  }

  /** Starts nothing more until the event loop has had a turn. */
  useUp(): void {
    this.#starts = mostStarts
  }

  end(): void {
    this.#starts = 0
  }
}
