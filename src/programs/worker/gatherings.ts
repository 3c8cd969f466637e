import type { CallSize } from "../../services/handler.ts"
import type { ClaimedJob } from "../../services/queue/claim/claimed-job.ts"

/** The claimed jobs of one type whose handler takes many in a call. */
interface Gathering extends CallSize {
  readonly type: string
  readonly jobs: Array<ClaimedJob>
  /** When the oldest has waited long enough. */
  readonly dueAt: number
  isDue: boolean
  /** A claim has found no more of its type, so the call need not wait for another claim. */
  hasSeenEnd: boolean
  mayFindMore: boolean
}

const isFull = ({ jobs, size }: Gathering) => jobs.length >= size
const isReady = (gathering: Gathering) => isFull(gathering) || (gathering.isDue && gathering.hasSeenEnd)

/**
 * Jobs that wait for company. An ordinary claim brings the first, in its fair turn. Claims for that type alone then
 * top the call up, until it is full or has waited long enough.
 */
export class Gatherings {
  readonly #sizes: ReadonlyMap<string, CallSize>
  readonly #onNews: () => void
  /** Oldest first. Only a type's last one can have room. */
  #all: Array<Gathering> = []

  /** `onNews` is called when a wake-up or the time may have made a call ready, or worth topping up. */
  constructor(sizes: ReadonlyMap<string, CallSize>, onNews: () => void) {
    this.#sizes = sizes
    this.#onNews = onNews
  }

  get calls(): ReadonlyArray<ReadonlyArray<ClaimedJob>> {
    return this.#all.map(({ jobs }) => jobs)
  }

  get jobs(): ReadonlyArray<ClaimedJob> {
    return this.calls.flat()
  }

  /** How many jobs are in calls that wait only for a slot. */
  get readyJobs(): number {
    if (this.#all.length === 0) return 0
    let count = 0
    for (const gathering of this.#all) if (isReady(gathering)) count += gathering.jobs.length
    return count
  }

  get nextDueAt(): number {
    return this.#all.reduce((soonest, { isDue, dueAt }) => (isDue ? soonest : Math.min(soonest, dueAt)), Infinity)
  }

  /** The type that is worth a claim of its own now, and how many more jobs its call can take. */
  get topUp(): { readonly type: string; readonly room: number } | undefined {
    const open = this.#all.find((gathering) => gathering.mayFindMore && !isFull(gathering))
    return open && { type: open.type, room: open.size - open.jobs.length }
  }

  /** Keeps the job, if its handler takes many. */
  accepts(job: ClaimedJob, now: number): boolean {
    const { type } = job
    const callSize = this.#sizes.get(type)
    if (callSize === undefined) return false
    const last = this.#all.findLast((gathering) => gathering.type === type)
    if (last !== undefined && !isFull(last)) {
      last.jobs.push(job)
    } else {
      const times = { dueAt: now + callSize.waitMs, isDue: callSize.waitMs === 0 }
      this.#all.push({ ...callSize, ...times, type, jobs: [job], hasSeenEnd: false, mayFindMore: true })
    }
    return true
  }

  noteMoreMayHaveCome(): void {
    for (const gathering of this.#all) gathering.mayFindMore = true
    this.#onNews()
  }

  /** A claim for this type is being sent. It sees every job that has been announced so far. */
  noteToppingUp(type: string): void {
    for (const gathering of this.#all) if (gathering.type === type) gathering.mayFindMore = false
  }

  noteToppedUp(type: string, hasMore: boolean): void {
    for (const gathering of this.#all) {
      if (gathering.type !== type) continue
      gathering.mayFindMore ||= hasMore
      gathering.hasSeenEnd ||= !hasMore
    }
  }

  noteTime(now: number): void {
    for (const gathering of this.#all) gathering.isDue ||= gathering.dueAt <= now
    this.#onNews()
  }

  /** No more jobs will be claimed, so each call goes with what it has. */
  stopWaiting(): void {
    for (const gathering of this.#all) gathering.isDue = gathering.hasSeenEnd = true
    this.#onNews()
  }

  takeReadyCall(): ReadonlyArray<ClaimedJob> | undefined {
    if (this.#all.length === 0) return undefined
    const place = this.#all.findIndex(isReady)
    return place === -1 ? undefined : this.#all.splice(place, 1)[0]?.jobs
  }

  /** Gives up the jobs of the calls that are ready, or of all calls. */
  remove(which: "ready" | "all"): ReadonlyArray<ClaimedJob> {
    const leaves = (gathering: Gathering) => which === "all" || isReady(gathering)
    const jobs = this.#all.filter(leaves).flatMap((gathering) => gathering.jobs)
    this.#all = this.#all.filter((gathering) => !leaves(gathering))
    return jobs
  }
}
