export interface Payload {
  readonly n: number
  readonly text?: string | undefined
}

export interface NewJob {
  readonly payload: Payload
  readonly tenant?: string | undefined
  /** The number of its type, where cronqueue is measured with many. */
  readonly type?: number | undefined
}

/** Ways to enqueue that only cronqueue is measured with. */
export type Manner = "tomorrow" | "batch" | "limited"

/** How many handlers run at a time in one process, unless a scenario says otherwise. It is cronqueue's default. */
export const usualSlots = 24

export interface WorkOptions {
  /** Jobs at a time. Given where jobs take time, so that the peers get the small batches that suit such jobs. */
  readonly slots?: number
  /** Gives tuned graphile-worker its large local queue. */
  readonly deepBacklog?: boolean
  /** Also handles a type that is held to a concurrency and a rate. */
  readonly limited?: boolean
  /** Has cronqueue hand over this many jobs in one call. */
  readonly perCall?: number
  /** Handles this many numbered types. */
  readonly types?: number
}

/** An async function, as real handlers are. Every contender is given the same one. */
export type Handler = (payload: Payload) => Promise<void>

/** What the benchmark needs of a queue. Its process is killed afterwards, so nothing is closed. */
export interface Queue {
  enqueue(job: NewJob): Promise<unknown>
  enqueueMany(jobs: readonly NewJob[], manner?: Manner): Promise<unknown>
  work(handler: Handler, options: WorkOptions): Promise<unknown>
  /**
   * Whether every job that is due has been recorded as finished.
   * It is polled at the end of a drain, so it is one cheap statement on a connection that is open by then.
   */
  isDrained(): Promise<boolean>
}
