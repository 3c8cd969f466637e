import { Cause, Duration, Effect } from "effect"
import { Watched } from "./watched.ts"
import { statementTimeout } from "./worker.ts"

const timeoutMs = Duration.toMillis(statementTimeout)

/** Times the claim that is in flight. One timer serves them all, since a timeout for each would delay every job's start. */
export class ClaimTimer extends Watched {
  readonly #now: () => number
  #sentAt: number | undefined

  constructor(now: () => number) {
    super()
    this.#now = now
  }

  start(): void {
    this.#sentAt = this.#now()
    this.changed()
  }

  /** Gives how long the claim took, or 0 if there was none. */
  stop(): number {
    const tookMs = this.#waitedMs
    this.#sentAt = undefined
    return tookMs
  }

  readonly failOnTimeout: Effect.Effect<never, Cause.TimeoutError> = Effect.gen({ self: this }, function* () {
    while (this.#waitedMs < timeoutMs) {
      yield* Watched.until([this], () => this.#sentAt !== undefined)
      yield* Effect.sleep(timeoutMs - this.#waitedMs)
    }
    return yield* new Cause.TimeoutError(`The database did not answer a claim within ${statementTimeout}`)
  })

  get #waitedMs(): number {
    return this.#sentAt === undefined ? 0 : this.#now() - this.#sentAt
  }
}
