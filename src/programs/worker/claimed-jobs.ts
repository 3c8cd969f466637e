import { concurrencyOf } from "../../domain/job-definition.ts"
import { Prefetch } from "../../domain/prefetch.ts"
import type { CallSize } from "../../services/handler.ts"
import type { Claim } from "../../services/queue/claim/claim.ts"
import type { ClaimedJob } from "../../services/queue/claim/claimed-job.ts"
import { Burst } from "./burst.ts"
import { Gatherings } from "./gatherings.ts"
import { Watched } from "./watched.ts"
import type { Worker } from "./worker.ts"

/** Twice this is no clear gain, and in some runs made Node grow its heap by 60 MB. */
const mostPerClaim = 1500

/** The jobs that a Dispatcher has claimed and not started, and the arithmetic of what to claim and start next. */
export class ClaimedJobs extends Watched {
  readonly burst = new Burst()
  readonly gatherings: Gatherings
  readonly #worker: Worker
  readonly #concurrency: number
  readonly #prefetch = new Prefetch()
  /** Limited and rescued jobs. Each was claimed into a free slot, and starts first. */
  #urgent: Array<ClaimedJob> = []
  /** The rest, with the next to start at the end, so that taking it also lets go of it. */
  #ordinary: Array<ClaimedJob> = []
  /** A job that has killed workers before. Nothing else is claimed or started until it is over. */
  #alone: { readonly job: ClaimedJob; started: boolean } | undefined
  /** Slots kept free of prefetched jobs, because limited or rescued ones are waiting for them. */
  #reserved = 0
  #started = 0
  #isStarting = false
  readonly #perInstance = new Map<string, number>()

  /** A pass leaves no job waiting for company, so it gives false for `mayWait`. */
  constructor(worker: Worker, mayWait: boolean) {
    super()
    this.#worker = worker
    this.#concurrency = worker.engine.settings.concurrency
    const callSizes = new Map<string, CallSize>()
    for (const [name, { definition, many }] of worker.engine.registry.handlers) {
      const { perInstance } = concurrencyOf(definition.options)
      if (perInstance !== undefined) this.#perInstance.set(name, perInstance)
      if (many !== undefined) callSizes.set(name, mayWait ? many : { ...many, waitMs: 0 })
    }
    this.gatherings = new Gatherings(callSizes, () => this.changed())
  }

  /** How many wait only for a slot. */
  get size(): number {
    return this.#urgent.length + this.gatherings.readyJobs + this.#prefetched + (this.#alone?.started === false ? 1 : 0)
  }

  get jobs(): ReadonlyArray<ClaimedJob> {
    const alone = this.#alone?.started === false ? [this.#alone.job] : []
    return this.#urgent.concat(alone, this.gatherings.jobs, this.#ordinary.toReversed())
  }

  /** How many have started so far. */
  get started(): number {
    return this.#started
  }

  /** Whether jobs that were fetched ahead are waiting for a slot. */
  get isBackedUp(): boolean {
    return this.#prefetched + this.gatherings.readyJobs > 0 && !this.canStart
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

  /** The type whose call is to be topped up now, and by how many jobs. */
  get topUp(): { readonly type: string; readonly wanted: number } | undefined {
    const open = this.gatherings.topUp
    if (open === undefined || this.#alone !== undefined || this.#worker.outcomes.isFull) return undefined
    return { type: open.type, wanted: Math.min(open.room, mostPerClaim, this.#prefetch.mostAClaim) }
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
    for (const { type, limited } of [
      ...this.#urgent,
      ...this.gatherings.jobs,
      ...this.#worker.runs.jobs,
      ...this.#worker.outcomes.jobs,
    ]) {
      const left = limited ? room.get(type) : undefined
      if (left !== undefined) room.set(type, left - 1)
    }
    return Object.fromEntries(room)
  }

  /** For each band, the jobs that are running or about to. */
  get busyByBand(): ReadonlyArray<number> {
    const counts = [...this.#worker.runs.byBand]
    for (const waiting of [this.#urgent, this.#ordinary, ...this.gatherings.calls]) {
      for (const { band } of waiting) if (band !== null) counts[band]!++
    }
    return counts
  }

  get canStart(): boolean {
    if (this.#urgent.length > 0) return this.#free > 0
    if (this.#alone?.started === false) return this.#workerIsIdle
    if (this.gatherings.readyJobs > 0) return this.#free > 0
    return this.#prefetched > 0 && this.#free > this.#reserved
  }

  add(claim: Claim): void {
    this.#alone = undefined
    const urgentBefore = this.#urgent.length
    this.#keep(claim)
    // A call decodes all its payloads as it starts. The next claim goes first, so that the database is not idle meanwhile.
    if (claim.outlook.more && this.gatherings.readyJobs > 0) this.burst.useUp()
    // One slot more than they could use this time, so that their share grows until it is half.
    const share = Math.min(Math.ceil(this.#concurrency / 2), this.#urgent.length - urgentBefore + 1)
    this.#reserved = claim.outlook.wantsSlots ? share : 0
    this.changed()
  }

  addTopUp(type: string, claim: Claim): void {
    this.#keep(claim)
    this.gatherings.noteToppedUp(type, claim.outlook.more)
    this.changed()
  }

  /** Starts as many as there are slots for, as far as the burst allows. */
  startSome(): void {
    // A handler that ends at once comes back here from inside the loop, which will go on by itself.
    if (this.#isStarting) return
    this.#isStarting = true
    while (this.canStart) {
      const now = this.#worker.now()
      if (!this.burst.admits(now)) break
      const call = this.#urgent.length === 0 && this.#alone === undefined ? this.gatherings.takeReadyCall() : undefined
      this.#started += call?.length ?? 1
      if (call === undefined) this.#startOne(this.#take(), now)
      else this.#startCall(call, now)
    }
    this.#isStarting = false
    this.changed()
  }

  /** The handlers were slower than their estimate, and another instance may have a slot for these. */
  giveBackPrefetched(): void {
    this.#prefetch.forget()
    this.#worker.outcomes.giveBack([...this.#ordinary.splice(0).toReversed(), ...this.gatherings.remove("ready")])
    this.changed()
  }

  giveBackAll(): void {
    const { jobs } = this
    this.#urgent = []
    this.#ordinary = []
    this.#alone = undefined
    this.gatherings.remove("all")
    this.#worker.outcomes.giveBack(jobs)
    this.#worker.outcomes.noteMoreWillStart(false)
  }

  protected override changed(): void {
    this.#worker.outcomes.noteMoreWillStart(this.size > 0)
    super.changed()
  }

  get #prefetched(): number {
    return this.#ordinary.length
  }

  get #free(): number {
    return this.#concurrency - this.#worker.runs.slotsInUse
  }

  /** Nothing would be lost if the process died now. */
  get #workerIsIdle(): boolean {
    return this.#worker.runs.size === 0 && this.#worker.outcomes.fresh.length === 0
  }

  #keep({ jobs, characters }: Claim): void {
    if (jobs.length > 0) this.#prefetch.observeSize(characters / jobs.length)
    const now = this.#worker.now()
    const ordinary: Array<ClaimedJob> = []
    for (const job of jobs) {
      if (job.stage === "alone") this.#alone = { job, started: false }
      else if (this.gatherings.accepts(job, now)) continue
      else if (job.limited || job.stage === "rescued") this.#urgent.push(job)
      else ordinary.push(job)
    }
    this.#ordinary = ordinary.toReversed().concat(this.#ordinary)
    if (this.#alone === undefined) return
    this.#worker.outcomes.giveBack(this.gatherings.remove("all"))
    this.giveBackPrefetched()
  }

  #startOne(job: ClaimedJob, now: number): void {
    if (this.#mayStart(job, now)) this.#worker.runs.start(job, now, this.#ended)
  }

  #startCall(call: ReadonlyArray<ClaimedJob>, now: number): void {
    const jobs = call.filter((job) => this.#mayStart(job, now))
    if (jobs.length > 0) this.#worker.runs.startTogether(jobs, now, this.#ended)
  }

  /** A job that may not start is given back. */
  #mayStart(job: ClaimedJob, now: number): boolean {
    const { lease, runs, outcomes } = this.#worker
    if (lease.covers(job, now) && !runs.isCancelled(job)) return true
    outcomes.giveBack([job])
    return false
  }

  #take(): ClaimedJob {
    if (this.#urgent.length > 0) return this.#urgent.shift()!
    if (this.#alone?.started !== false) return this.#ordinary.pop()!
    this.#alone.started = true
    return this.#alone.job
  }

  readonly #ended = (job: ClaimedJob, runMs: number): void => {
    if (!job.limited) this.#prefetch.observe(runMs)
    if (this.canStart) this.startSome()
  }
}
