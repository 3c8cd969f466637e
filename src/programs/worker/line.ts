import { concurrencyOf } from "../../domain/job-definition.ts"
import { Prefetch } from "../../domain/prefetch.ts"
import { Band, type ClaimedJob } from "../../services/queue/claim/claim.ts"
import type { Worker } from "./worker.ts"

const mostPerClaim = 1500
/** Bounds the Recorder's mailbox: past this, nothing more is claimed until it has caught up. */
const mostUnrecorded = 6000

interface Claimed {
  readonly jobs: ReadonlyArray<ClaimedJob>
  readonly wantsSlots: boolean
  readonly characters: number
}

/** The jobs that a Dispatcher has claimed and not started, and the arithmetic of what to claim and start next. */
export class Line {
  readonly #worker: Worker
  readonly #concurrency: number
  readonly #prefetch = new Prefetch()
  /** Limited and rescued jobs, each claimed into a free slot. */
  #urgent: Array<ClaimedJob> = []
  #ordinary: Array<ClaimedJob> = []
  #next = 0
  /** A job that has killed workers before. Nothing else is claimed or started until it is over. */
  #alone: { readonly job: ClaimedJob; started: boolean } | undefined
  /** Slots kept free of prefetched jobs, because limited or rescued ones are waiting for them. */
  #reserved = 0
  readonly #perInstance = new Map<string, number>()
  readonly heldByBand = [0, 0, 0]
  /** How many jobs have left the line to start. */
  taken = 0

  constructor(worker: Worker) {
    this.#worker = worker
    this.#concurrency = worker.engine.settings.concurrency
    for (const [name, { definition }] of worker.engine.registry.handlers) {
      const { perInstance } = concurrencyOf(definition.options)
      if (perInstance !== undefined) this.#perInstance.set(name, perInstance)
    }
  }

  get waiting(): number {
    return this.#urgent.length + this.#ordinary.length - this.#next
  }

  /** The job that would start next, of those that were fetched ahead. */
  get head(): ClaimedJob | undefined {
    return this.#ordinary[this.#next]
  }

  get #free(): number {
    return this.#concurrency - this.#worker.runs.size
  }

  get #busyAlone(): boolean {
    if (this.#alone !== undefined && !this.#worker.held.has(this.#alone.job)) this.#alone = undefined
    return this.#alone !== undefined
  }

  get hasReservedSlot(): boolean {
    return this.#reserved > 0 && this.#free > this.#urgent.length
  }

  /** How many jobs to claim now. */
  get want(): number {
    if (this.#busyAlone || this.#worker.mailbox.length > mostUnrecorded) return 0
    const ahead = this.#worker.engine.settings.polls ? this.#prefetch.size(this.#concurrency) : 0
    const most = Math.min(mostPerClaim, this.#prefetch.mostAClaim)
    const want = Math.min(most, this.#free + ahead - this.waiting)
    if (this.hasReservedSlot) return Math.max(want, Math.min(most, this.slots))
    // Refilling at half makes few, large claims.
    return this.waiting > ahead / 2 ? 0 : Math.max(0, want)
  }

  /** How many of them are sure to find a free slot. */
  get slots(): number {
    const free = Math.max(0, this.#free - this.#urgent.length)
    return this.head === undefined ? free : Math.min(free, this.#reserved)
  }

  /** What is left of each type's limit per instance. */
  get room(): Record<string, number> {
    if (this.#perInstance.size === 0) return {}
    const room = new Map(this.#perInstance)
    for (const { type, limited } of this.#worker.held) {
      const left = limited ? room.get(type) : undefined
      if (left !== undefined) room.set(type, left - 1)
    }
    return Object.fromEntries(room)
  }

  add({ jobs, wantsSlots, characters }: Claimed): void {
    if (jobs.length > 0) this.#prefetch.observeSize(characters / jobs.length)
    this.#ordinary = this.#ordinary.slice(this.#next)
    this.#next = 0
    const urgentBefore = this.#urgent.length
    for (const job of jobs) {
      this.#worker.held.add(job)
      this.#count(job, 1)
      if (job.band === Band.alone) this.#alone = { job, started: false }
      else if (job.limited || job.band === Band.rescued) this.#urgent.push(job)
      else this.#ordinary.push(job)
    }
    this.#reserved = wantsSlots ? Math.min(Math.ceil(this.#concurrency / 2), this.#urgent.length - urgentBefore + 1) : 0
    if (this.#alone?.started === false) this.giveBackPrefetched()
  }

  get canStart(): boolean {
    if (this.#urgent.length > 0) return this.#free > 0
    if (this.#alone?.started === false) return this.#worker.held.size === 1
    return this.head !== undefined && this.#free > this.#reserved
  }

  /** The next job to start. Call it only while `canStart`. */
  take(): ClaimedJob {
    this.taken++
    if (this.#urgent.length > 0) return this.#urgent.shift()!
    if (this.#alone?.started !== false) return this.#ordinary[this.#next++]!
    this.#alone.started = true
    return this.#alone.job
  }

  readonly ended = (job: ClaimedJob, runMs: number): void => {
    this.#count(job, -1)
    if (!job.limited) this.#prefetch.observe(runMs)
  }

  giveBack(jobs: ReadonlyArray<ClaimedJob>): void {
    for (const job of jobs) this.#count(job, -1)
    this.#worker.giveBack(jobs)
  }

  /** The handlers were slower than their estimate: another instance may have a slot for these. */
  giveBackPrefetched(): void {
    this.#prefetch.forget()
    this.giveBack(this.#ordinary.splice(this.#next))
  }

  giveBackAll(): void {
    const alone = this.#alone?.started === false ? [this.#alone.job] : []
    if (alone.length > 0) this.#alone = undefined
    this.giveBack([...this.#urgent.splice(0), ...alone, ...this.#ordinary.splice(this.#next)])
  }

  #count({ band }: ClaimedJob, change: number): void {
    if (band <= Band.batch) this.heldByBand[band]! += change
  }
}
