export interface Payload {
  readonly n: number
  readonly text?: string | undefined
}

export interface NewJob {
  readonly payload: Payload
  readonly tenant?: string | undefined
}

/** Ways to enqueue that only cronqueue is measured with. */
export type Manner = "tomorrow" | "batch" | "limited"

export interface WorkOptions {
  /** Jobs at a time. Given where jobs take time, so that every contender has the same number. */
  readonly slots?: number
  /** Also handles a type that is held to a concurrency and a rate. */
  readonly limited?: boolean
}

export type Handler = (payload: Payload) => Promise<void> | undefined

/** What the benchmark needs of a queue. Its process is killed afterwards, so nothing is closed. */
export interface Queue {
  enqueue(job: NewJob): Promise<unknown>
  enqueueMany(jobs: readonly NewJob[], manner?: Manner): Promise<unknown>
  work(handler: Handler, options: WorkOptions): Promise<unknown>
  /** Whether every job that is due has been recorded as finished. */
  isDrained(): Promise<boolean>
}
