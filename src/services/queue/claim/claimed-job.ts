import type { JobMeta } from "../../../domain/outcome.ts"

/** `rescued` jobs come before all others. One that is `alone` has been rescued twice, and runs with no job beside it. */
export type Stage = "alone" | "rescued" | "ordinary"

/** What the jobs that were taken together have in common. */
export interface Taking {
  readonly workerId: number
  /** The database's time, in whole milliseconds. */
  readonly at: number
  readonly stage: Stage
  readonly band: number | null
  readonly limited: boolean
}

/** What a job has only if it has run before, or belongs to something. */
export interface Extras {
  readonly run: number
  readonly attempt: number
  readonly batchId: number | null
  readonly scheduleId: number | null
  readonly meta: JobMeta | null
  readonly checkpoint: unknown
}

const noExtras: Extras = { run: 1, attempt: 1, batchId: null, scheduleId: null, meta: null, checkpoint: null }
const noMeta: JobMeta = {}

/**
 * A payload that has not been parsed. A large one stays so until its run starts, so the next claim does not wait for it.
 * So does one whose numbers may not have survived the parsing of the claim's answer.
 */
export class PayloadText {
  readonly json: string

  constructor(json: string) {
    this.json = json
  }
}

/**
 * A job that a worker owns. Thousands of them wait for their outcomes to be stored, and the more memory they hold,
 * the larger Node lets its heap grow. So each keeps only what is its own, and shares the rest.
 */
export class ClaimedJob {
  readonly id: number
  readonly type: string
  readonly tenant: string | null
  /** How long it had been due when it was claimed. */
  readonly waitedMs: number
  #payload: unknown
  readonly #taking: Taking
  readonly #extras: Extras

  constructor(
    id: number,
    type: string,
    tenant: string | null,
    waitedMs: number,
    payload: unknown,
    taking: Taking,
    extras: Extras | null,
  ) {
    this.id = id
    this.type = type
    this.tenant = tenant
    this.waitedMs = waitedMs
    this.#payload = payload
    this.#taking = taking
    this.#extras = extras ?? noExtras
  }

  get workerId(): number {
    return this.#taking.workerId
  }
  /** With `workerId`, the fence: a write counts only while the row still has both. */
  get run(): number {
    return this.#extras.run
  }
  get attempt(): number {
    return this.#extras.attempt
  }
  get runAt(): number {
    return this.#taking.at - this.waitedMs
  }
  get stage(): Stage {
    return this.#taking.stage
  }
  /** 0 plain, 1 pipeline, 2 batch. Null for a rescued job, which counts towards no band's share. */
  get band(): number | null {
    return this.#taking.band
  }
  /** Counts towards a limit, so its end may let another job start. */
  get limited(): boolean {
    return this.#taking.limited
  }
  get batchId(): number | null {
    return this.#extras.batchId
  }
  get scheduleId(): number | null {
    return this.#extras.scheduleId
  }
  get meta(): JobMeta {
    return this.#extras.meta ?? noMeta
  }
  get checkpoint(): unknown {
    return this.#extras.checkpoint ?? undefined
  }

  /** Gives the payload or its `PayloadText`, once. After that only the handler holds it in memory. */
  takePayload(): unknown {
    const payload = this.#payload
    this.#payload = undefined
    return payload
  }
}
