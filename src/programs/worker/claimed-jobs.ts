import { concurrencyOf } from "../../domain/job-definition.ts"
import { Prefetch } from "../../domain/prefetch.ts"
import type { Claim, ClaimedJob } from "../../services/queue/claim/claim.ts"
import { Burst } from "./burst.ts"
import { Watched } from "./watched.ts"
import type { Worker } from "./worker.ts"

const mostPerClaim = 1500

/** The jobs that a Dispatcher has claimed and not started, and the arithmetic of what to claim and start next. */
export class ClaimedJobs extends Watched {
  readonly burst = new Burst()
  readonly #worker: Worker
  readonly #concurrency: number
  readonly #prefetch = new Prefetch()
  /** Limited and rescued jobs. Each was claimed into a free slot, and starts first. */
  #urgent: Array<ClaimedJob> = []
  /** The rest, of which those before `#next` have started. */
  #ordinary: Array<ClaimedJob> = []
  #next = 0
  /** A job that has killed workers before. Nothing else is claimed or started until it is over. */
  #alone: { readonly job: ClaimedJob; started: boolean } | undefined
  /** Slots kept free of prefetched jobs, because limited or rescued ones are waiting for them. */
  #reserved = 0
  #started = 0
  #isStarting = false
  readonly #perInstance = new Map<string, number>()

  constructor(worker: Worker) {
    super()
    this.#worker = worker
    this.#concurrency = worker.engine.settings.concurrency
    for (const [name, { definition }] of worker.engine.registry.handlers) {
      const { perInstance } = concurrencyOf(definition.options)
      if (perInstance !== undefined) this.#perInstance.set(name, perInstance)
    }
  }

  get size(): number {
    return this.#urgent.length + this.#prefetched + (this.#alone?.started === false ? 1 : 0)
  }

  get jobs(): ReadonlyArray<ClaimedJob> {
    const alone = this.#alone?.started === false ? [this.#alone.job] : []
    return [...this.#urgent, ...alone, ...this.#ordinary.slice(this.#next)]
  }

  /** How many have started so far. */
  get started(): number {
    return this.#started
  }

  /** Whether jobs that were fetched ahead are waiting for a slot. */
  get isBackedUp(): boolean {
    return this.#prefetched > 0 && !this.canStart
  }

  get hasReservedSlot(): boolean {
    return this.#reserved > 0 && this.#free > this.#urgent.length
  }

  /** How many jobs to claim now. */
  get wanted(): number {
    if (this.#worker.outcomes.isFull) return 0
    if (this.#alone !== undefined && !(this.#alone.started && this.#workerIsIdle)) return 0
    const ahead = this.#worker.engine.settings.polls ? this.#prefetch.size(this.#concurrency) : 0
    const most = Math.min(mostPerClaim, this.#prefetch.mostAClaim)
    const wanted = Math.min(most, this.#free + ahead - this.size)
    if (this.hasReservedSlot) return Math.max(wanted, Math.min(most, this.freeSlots))
    // Refilling only when half are gone makes few, large claims.
    return this.size > ahead / 2 ? 0 : Math.max(0, wanted)
  }

  /** How many of them are sure to find a free slot. */
  get freeSlots(): number {
    const free = Math.max(0, this.#free - this.#urgent.length)
    return this.#prefetched === 0 ? free : Math.min(free, this.#reserved)
  }

  /** What is left of each type's limit per instance. A job counts until its outcome is stored. */
  get instanceRoom(): Record<string, number> {
    if (this.#perInstance.size === 0) return {}
    const room = new Map(this.#perInstance)
    for (const { type, limited } of [...this.#urgent, ...this.#worker.runs.jobs, ...this.#worker.outcomes.jobs]) {
      const left = limited ? room.get(type) : undefined
      if (left !== undefined) room.set(type, left - 1)
    }
    return Object.fromEntries(room)
  }

  /** For each band, the jobs that are running or about to. */
  get busyByBand(): ReadonlyArray<number> {
    const counts = [0, 0, 0]
    for (const jobs of [this.jobs, this.#worker.runs.jobs])
      for (const { band } of jobs) if (band !== null) counts[band]!++
    return counts
  }

  get canStart(): boolean {
    if (this.#urgent.length > 0) return this.#free > 0
    if (this.#alone?.started === false) return this.#workerIsIdle
    return this.#prefetched > 0 && this.#free > this.#reserved
  }

  add({ jobs, wantsSlots, characters }: Claim): void {
    if (jobs.length > 0) this.#prefetch.observeSize(characters / jobs.length)
    this.#ordinary = this.#ordinary.slice(this.#next)
    this.#next = 0
    this.#alone = undefined
    const urgentBefore = this.#urgent.length
    for (const job of jobs) {
      if (job.stage === "alone") this.#alone = { job, started: false }
      else if (job.limited || job.stage === "rescued") this.#urgent.push(job)
      else this.#ordinary.push(job)
    }
    // One slot more than they could use this time, so that their share grows until it is half.
    this.#reserved = wantsSlots ? Math.min(Math.ceil(this.#concurrency / 2), this.#urgent.length - urgentBefore + 1) : 0
    if (this.#alone !== undefined) this.giveBackPrefetched()
    this.changed()
  }

  /** Starts as many as there are slots for, as far as the burst allows. */
  startSome(): void {
    // A handler that ends at once comes back here from inside the loop, which will go on by itself.
    if (this.#isStarting) return
    this.#isStarting = true
    const { lease, runs, outcomes } = this.#worker
    while (this.canStart) {
      const now = this.#worker.now()
      if (!this.burst.admits(now)) break
      const job = this.#take()
      if (lease.covers(job, now) && !runs.isCancelled(job)) runs.start(job, now, this.#ended)
      else outcomes.giveBack([job])
    }
    this.#isStarting = false
    this.changed()
  }

  /** The handlers were slower than their estimate, and another instance may have a slot for these. */
  giveBackPrefetched(): void {
    this.#prefetch.forget()
    this.#worker.outcomes.giveBack(this.#ordinary.splice(this.#next))
    this.changed()
  }

  giveBackAll(): void {
    const { jobs } = this
    this.#urgent = []
    this.#ordinary = []
    this.#next = 0
    this.#alone = undefined
    this.#worker.outcomes.giveBack(jobs)
    this.#worker.outcomes.noteMoreWillStart(false)
  }

  protected override changed(): void {
    this.#worker.outcomes.noteMoreWillStart(this.size > 0)
    super.changed()
  }

  get #prefetched(): number {
    return this.#ordinary.length - this.#next
  }

  get #free(): number {
    return this.#concurrency - this.#worker.runs.size
  }

  /** Nothing would be lost if the process died now. */
  get #workerIsIdle(): boolean {
    return this.#worker.runs.size === 0 && this.#worker.outcomes.fresh.length === 0
  }

  #take(): ClaimedJob {
    this.#started++
    if (this.#urgent.length > 0) return this.#urgent.shift()!
    if (this.#alone?.started !== false) return this.#ordinary[this.#next++]!
    this.#alone.started = true
    return this.#alone.job
  }

  readonly #ended = (job: ClaimedJob, runMs: number): void => {
    if (!job.limited) this.#prefetch.observe(runMs)
    if (this.canStart) this.startSome()
  }
}
