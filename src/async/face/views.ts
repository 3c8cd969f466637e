/** The first four are unfinished. A `blocked` job waits for its `after` or its sequence. */
export type JobState =
  | "blocked"
  | "scheduled"
  | "ready"
  | "running"
  | "succeeded"
  | "failed"
  | "cancelled"
  | "skipped"
  | "expired"

/** How far a running job has come. */
export interface Progress {
  readonly done: number
  readonly total?: number | undefined
  readonly message?: string | undefined
}

/** A job as it is now. Its payload and result are JSON. */
export interface JobInfo {
  readonly id: number
  readonly type: string
  readonly tenant: string | null
  readonly state: JobState
  readonly attempts: number
  readonly payload: unknown
  readonly result: unknown
  /** What the running attempt has reported. */
  readonly progress: Progress | null
  /** The message of the error that failed it, or that it waits to retry after. */
  readonly error: string | null
  /** Why it was skipped, cancelled or expired. */
  readonly reason: string | null
  readonly runAt: Date
  readonly finishedAt: Date | null
}

/** One run of a workflow with one payload. Its payload and results are JSON. */
export interface ExecutionInfo {
  readonly id: string
  readonly workflow: string
  readonly tenant: string | null
  readonly state: "running" | "waiting" | "succeeded" | "failed" | "cancelled"
  /** It has failed without ending, and can be retried or cancelled. */
  readonly halted: boolean
  readonly payload: unknown
  readonly result: unknown
  readonly error: string | null
  readonly waitingFor: ReadonlyArray<{ readonly kind: string; readonly name: string; readonly dueAt: Date | null }>
  readonly steps: ReadonlyArray<{
    readonly kind: string
    readonly name: string
    readonly state: string
    readonly result: unknown
    readonly error: string | null
  }>
}

/** A schedule as an operator sees it. */
export interface ScheduleInfo {
  readonly id: number
  readonly name: string
  readonly source: string
  readonly key: string
  readonly type: string
  readonly tenant: string | null
  readonly state: string
  readonly nextAt: Date | null
  readonly lastRunAt: Date | null
  readonly lastOutcome: JobState | null
}

/** A run that has ended, as a test sees it. */
export interface TestRun {
  readonly id: number
  readonly type: string
  readonly tenant: string | null
  readonly payload: unknown
  readonly attempt: number
  /** A finished state, or why another run followed, such as `retried` or `snoozed`. */
  readonly outcome: string
  readonly result?: unknown
  readonly error?: { readonly message: string } | undefined
  readonly reason?: string | undefined
  readonly scheduledFor: Date | null
  readonly startedAt: Date
}
