import { type Clock, Deferred, Duration, Effect } from "effect"
import type { Outcome } from "../../domain/outcome.ts"
import type { EngineParts } from "../../services/cronqueue.ts"
import type { ClaimedJob, WorkerIdentity } from "../../services/queue/claim/claim.ts"
import type { Report } from "../../services/queue/finish/ending.ts"
import { leasesLapse, type WorkerMode } from "../../services/queue/lease/workers.ts"
import type { ActiveRun, StopReason } from "./active-run.ts"

interface Waiter {
  readonly condition: () => boolean
  readonly met: Deferred.Deferred<void>
}

/**
 * What one lease holds in memory: its jobs, its running handlers, and the Recorder's mailbox.
 * It belongs to no actor, so that any of them can die and restart without losing a job or an outcome.
 */
export class Worker {
  identity: WorkerIdentity
  /** False from when the lease may have lapsed until it is renewed. */
  leased = true
  renewedAt: number
  /** A claim's answer may have been lost, so the worker may own rows that it knows nothing of. */
  uncertain = false
  /** Set by the test kit: from then on nothing is stored. */
  crashed = false
  /** Claimed, and not yet stored as ended or given back. */
  readonly held = new Set<ClaimedJob>()
  readonly runs = new Set<ActiveRun>()
  /** Reports stay here until they are committed. */
  readonly mailbox: Array<Report> = []
  /** Runs with progress or log lines that the database has not seen. */
  readonly unshown = new Set<ActiveRun>()
  /** The run that someone has asked to cancel, by job. A retried or replaced job comes back under the same id. */
  cancelled: ReadonlyMap<number, number> = new Map()
  readonly stored: Partial<Record<Outcome, number>> = {}
  readonly mode: WorkerMode
  /** The engine on the host's connections, and on its own. */
  readonly host: EngineParts
  readonly engine: EngineParts
  readonly #clock: Clock.Clock
  #waiters: ReadonlyArray<Waiter> = []

  constructor(identity: WorkerIdentity, mode: WorkerMode, host: EngineParts, engine: EngineParts, clock: Clock.Clock) {
    this.identity = identity
    this.mode = mode
    this.host = host
    this.engine = engine
    this.#clock = clock
    this.renewedAt = this.now()
  }

  /** Milliseconds that only go forward, whatever happens to this machine's clock. */
  now(): number {
    return Number(this.#clock.monotonicTimeNanosUnsafe()) / 1e6
  }

  /** How much longer the lease is surely its own. After a stall this knows before any timer has fired. */
  leaseLeftMs(): number {
    if (!leasesLapse(this.engine)) return Infinity
    return this.renewedAt + 0.9 * Duration.toMillis(this.engine.settings.lease) - this.now()
  }

  /** Waits for a condition on the worker's state. Whoever changes that state calls `changed`. */
  until(condition: () => boolean): Effect.Effect<void> {
    return Effect.suspend(() => {
      if (condition()) return Effect.void
      const waiter: Waiter = { condition, met: Deferred.makeUnsafe() }
      this.#waiters = [...this.#waiters, waiter]
      return Effect.onInterrupt(Deferred.await(waiter.met), () => Effect.sync(() => this.#remove(waiter)))
    })
  }

  changed(): void {
    for (const waiter of this.#waiters) {
      if (!waiter.condition()) continue
      this.#remove(waiter)
      Deferred.doneUnsafe(waiter.met, Effect.void)
    }
  }

  #remove(waiter: Waiter): void {
    this.#waiters = this.#waiters.filter((other) => other !== waiter)
  }

  isCancelled({ id, run }: ClaimedJob): boolean {
    return this.cancelled.get(id) === run
  }

  report(report: Report): void {
    if (!this.crashed) this.mailbox.push(report)
  }

  giveBack(jobs: ReadonlyArray<ClaimedJob>): void {
    const now = this.now()
    for (const job of jobs) this.report({ job, outcome: undefined, startedAt: now, endedAt: now })
    if (jobs.length > 0) this.changed()
  }

  stopRuns(reason: StopReason): void {
    for (const run of Array.from(this.runs)) run.stop(reason)
  }

  loseLease(): void {
    this.leased = false
    this.stopRuns("leaseLost")
    this.changed()
  }
}
