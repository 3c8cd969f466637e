import type { Outcome } from "../../domain/outcome.ts"
import type { ClaimedJob } from "../../services/queue/claim/claimed-job.ts"
import type { EndedJob, Ending } from "../../services/queue/finish/ending.ts"
import { SuccessRecords } from "./success-records.ts"
import { Watched } from "./watched.ts"

/** Past any of these, nothing more is claimed until the Recorder has caught up. */
const mostFresh = 6000
const mostSetApart = 50_000
const mostResultBytes = 32 * 1024 * 1024

/** Endings that could not be stored with the others, and when to try them again. */
export interface Group {
  readonly endings: ReadonlyArray<Ending>
  readonly retryAt: number
}

/** The endings that have not been stored yet. Each stays here until its commit, whatever happens to the Recorder. */
export class Outcomes extends Watched {
  readonly #now: () => number
  readonly #tell: (sent: ReadonlyArray<Ending>, accepted: ReadonlyArray<Ending>) => void
  readonly #fresh: Array<Ending> = []
  readonly #records = new SuccessRecords()
  /** Smaller and smaller groups, so that the one ending that is stuck delays only itself. In the order of `retryAt`. */
  #setApart: Array<Group> = []
  #setApartCount = 0
  #resultBytes = 0
  #failingSince: number | undefined
  #discarding = false
  #moreWillStart = false
  readonly #stored: Partial<Record<Outcome, number>> = {}

  constructor(now: () => number, tell: (sent: ReadonlyArray<Ending>, accepted: ReadonlyArray<Ending>) => void) {
    super()
    this.#now = now
    this.#tell = tell
  }

  get size(): number {
    return this.#fresh.length + this.#setApartCount
  }

  /** Those that have not met any trouble, oldest first. */
  get fresh(): ReadonlyArray<Ending> {
    return this.#fresh
  }

  get nextGroup(): Group | undefined {
    return this.#setApart[0]
  }

  get isFull(): boolean {
    return this.#fresh.length > mostFresh || this.#setApartCount > mostSetApart || this.#resultBytes > mostResultBytes
  }

  get jobs(): ReadonlyArray<EndedJob> {
    return [...this.#fresh, ...this.#setApart.flatMap(({ endings }) => endings)].map(({ job }) => job)
  }

  /** For how long every try at storing has failed. */
  get failingForMs(): number {
    return this.#failingSince === undefined ? 0 : this.#now() - this.#failingSince
  }

  /** How many outcomes of each kind the database has accepted. */
  get stored(): Readonly<Partial<Record<Outcome, number>>> {
    return this.#stored
  }

  get isDiscarding(): boolean {
    return this.#discarding
  }

  /** Whether claimed jobs are waiting for a slot, so that more endings will come soon. */
  get moreWillStart(): boolean {
    return this.#moreWillStart
  }

  noteMoreWillStart(more: boolean): void {
    if (more === this.#moreWillStart) return
    this.#moreWillStart = more
    this.changed()
  }

  add(ending: Ending): void {
    if (this.#discarding) return
    this.#fresh.push(this.#records.hold(ending))
    this.#resultBytes += ending.resultBytes ?? 0
    this.changed()
  }

  /** Hands back jobs that have not started. */
  giveBack(jobs: ReadonlyArray<ClaimedJob>): void {
    const now = this.#now()
    for (const job of jobs) this.add({ job, outcome: "unstarted", startedAt: now, endedAt: now })
  }

  /** For the test kit's crash: nothing more is stored. */
  discardFromNowOn(): void {
    this.#discarding = true
  }

  /** The database has answered for the first `count` fresh endings. */
  freshStored(count: number, accepted: ReadonlyArray<Ending>): void {
    this.#done(this.#takeFresh(count), accepted)
  }

  groupStored(group: Group, accepted: ReadonlyArray<Ending>): void {
    this.#remove(group)
    this.#done(group.endings, accepted)
  }

  /** A handler has stored its own ending, with `run.commit`. */
  storedByHandler(ending: Ending): void {
    this.#done([ending], [ending])
  }

  setFreshApart(count: number): void {
    this.#split(this.#takeFresh(count))
  }

  splitGroup(group: Group): void {
    this.#remove(group)
    this.#split(group.endings)
  }

  postponeGroup(group: Group, forMs: number): void {
    this.#remove(group)
    this.#setApart.push({ endings: group.endings, retryAt: this.#now() + forMs })
    this.#setApartCount += group.endings.length
    this.changed()
  }

  noteFailing(isFailing: boolean): void {
    this.#failingSince = isFailing ? (this.#failingSince ?? this.#now()) : undefined
  }

  #takeFresh(count: number): ReadonlyArray<Ending> {
    const taken = this.#fresh.splice(0, count)
    if (this.#resultBytes > 0) for (const ending of taken) this.#resultBytes -= ending.resultBytes ?? 0
    return taken
  }

  #split(endings: ReadonlyArray<Ending>): void {
    const middle = Math.ceil(endings.length / 2)
    const halves = [endings.slice(0, middle), endings.slice(middle)].filter((half) => half.length > 0)
    this.#setApart.unshift(...halves.map((half) => ({ endings: half, retryAt: -Infinity })))
    this.#setApartCount += endings.length
    this.changed()
  }

  #remove(group: Group): void {
    this.#setApart = this.#setApart.filter((other) => other !== group)
    this.#setApartCount -= group.endings.length
  }

  #done(sent: ReadonlyArray<Ending>, accepted: ReadonlyArray<Ending>): void {
    this.#failingSince = undefined
    for (const { outcome } of accepted) {
      if (outcome !== "unstarted") this.#stored[outcome] = (this.#stored[outcome] ?? 0) + 1
    }
    this.#tell(sent, accepted)
    this.#records.release(sent)
    this.changed()
  }
}
