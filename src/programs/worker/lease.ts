import { Duration } from "effect"
import type { WorkerIdentity } from "../../services/queue/claim/claim.ts"
import type { ClaimedJob } from "../../services/queue/claim/claimed-job.ts"
import { leasesLapse } from "../../services/queue/lease/workers.ts"
import type { Surroundings } from "./surroundings.ts"
import { Watched } from "./watched.ts"

/** The worker gives a lease up a little before the others may take it. */
const trustedShareOfLease = 0.9

/** Who a worker is to the database, and whether it can still count on that. */
export class Lease extends Watched {
  readonly #now: () => number
  readonly #trustedMs: number
  #identity: WorkerIdentity
  #renewedAt: number
  #validSince: number | undefined
  #mayOwnUnknownJobs = false

  constructor(identity: WorkerIdentity, { engine, now }: Surroundings) {
    super()
    this.#now = now
    this.#trustedMs = leasesLapse(engine) ? trustedShareOfLease * Duration.toMillis(engine.settings.lease) : Infinity
    this.#identity = identity
    this.#renewedAt = this.#validSince = now()
  }

  get identity(): WorkerIdentity {
    return this.#identity
  }

  /** False from when the lease may have lapsed until it is renewed. */
  get isValid(): boolean {
    return this.#validSince !== undefined
  }

  /** For how long it has been renewed without a break. */
  get validForMs(): number {
    return this.#validSince === undefined ? 0 : this.#now() - this.#validSince
  }

  /** How much longer it is surely the worker's own. After a stall this knows before any timer has fired. */
  get leftMs(): number {
    return this.#renewedAt + this.#trustedMs - this.#now()
  }

  /** A claim's answer may have been lost, so the worker may own rows that it knows nothing of. */
  get mayOwnUnknownJobs(): boolean {
    return this.#mayOwnUnknownJobs
  }

  covers(job: ClaimedJob, now: number): boolean {
    return this.isValid && job.workerId === this.#identity.id && now < this.#renewedAt + this.#trustedMs
  }

  /** `sentAt` is when the renewal was sent, since the database's count may have begun then. */
  renewed(sentAt: number): void {
    this.#renewedAt = sentAt
    this.#validSince ??= sentAt
    this.changed()
  }

  lost(): void {
    this.#validSince = undefined
    this.changed()
  }

  replaced(identity: WorkerIdentity): void {
    this.#identity = identity
  }

  claimSent(): void {
    this.#mayOwnUnknownJobs = true
  }

  claimAccountedFor(): void {
    this.#mayOwnUnknownJobs = false
  }
}
