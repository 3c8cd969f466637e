import type { ErrorClass } from "./retry.ts"
import type { Text } from "./text.ts"

export const finalOutcomes = ["succeeded", "failed", "cancelled", "skipped", "expired"] as const
/** How a job ends. */
export type FinalOutcome = (typeof finalOutcomes)[number]

/** How a run ends when another follows. Only `retried` uses up an attempt. */
export type InterimOutcome = "retried" | "snoozed" | "deferred" | "interrupted" | "lost"

/** How a run ends. */
export type Outcome = FinalOutcome | InterimOutcome

export const isFinal = (outcome: string): outcome is FinalOutcome => finalOutcomes.some((final) => final === outcome)

/** Why an attempt failed. */
export interface RunError {
  readonly class: ErrorClass
  /** The error's tag or code, or `Timeout`, `Interrupted`, `InvalidPayload`, `Defect`. */
  readonly tag: string
  /** For the operator. */
  readonly message: string
  /** For the developer: the stack and the chain of causes. */
  readonly cause?: string | undefined
  readonly localized?: Text | undefined
}

/** How grave a line of a run's log is. */
export type LogLevel = "debug" | "info" | "warn" | "error"

/** A line of a run's log. `at` is ISO 8601. */
export interface LogLine {
  readonly at: string
  readonly level: LogLevel
  readonly message: string
}

/** How far a running job has come. */
export interface Progress {
  readonly done: number
  readonly total?: number | undefined
  readonly message?: string | undefined
}

/** All that history keeps of a run besides its times. */
export interface RunDetails {
  readonly error?: RunError | undefined
  /** The error that failed it for good, as JSON, where it fits the type's `error` Schema. */
  readonly failure?: unknown
  /** Why it was skipped, cancelled or expired. */
  readonly reason?: string | undefined
  /** The reason by locale, where the handler gave it so. */
  readonly localizedReason?: Text | undefined
  readonly result?: unknown
  /** The result was too large or not JSON, and was left out. */
  readonly resultCut?: true | undefined
  readonly summary?: Text | undefined
  readonly found?: number | undefined
  readonly logs?: ReadonlyArray<LogLine> | undefined
}

/** The slot that a schedule's job stands for. Times are ISO 8601. */
export interface SlotMeta {
  readonly scheduledFor: string
  readonly trigger: "schedule" | "manual"
  readonly triggeredBy?: string | null | undefined
  readonly windowFrom?: string | null | undefined
  readonly [more: string]: unknown
}

/** How a batch ended, as its follow-up is told. */
export interface BatchEnd {
  readonly id: number
  readonly name: string
  /** `failed` means that at least one item failed. */
  readonly state: "succeeded" | "failed"
  readonly total: number
  readonly completed: number
  readonly failed: number
  /** Items that were cancelled or skipped. */
  readonly skipped: number
  readonly found: number
}

/** The rarely used parts of a job, stored as one JSON value. */
export interface JobMeta {
  readonly user?: string | undefined
  readonly feature?: string | undefined
  readonly notify?: boolean | string | undefined
  readonly slot?: SlotMeta | undefined
  readonly trace?: { readonly traceId: string; readonly spanId: string } | undefined
  readonly sequence?: string | undefined
  /** It has parents, which the table `dependency` lists. */
  readonly after?: true | undefined
  /** It may have dependants, so the door has to look for them. */
  readonly awaited?: true | undefined
  readonly finishedBatch?: BatchEnd | undefined
  /** The job whose type's `onFailure` enqueued it. */
  readonly failureOf?: number | undefined
  /** For `maxWait`: when the first enqueue came since the job's run of this number began. */
  readonly debounce?: { readonly run: number; readonly since: string } | undefined
}
