import { Duration, type Effect } from "effect"
import type { AttemptLimits, ErrorClass, RetrySchedule } from "./retry.ts"
import type { Text } from "./text.ts"

/** Evenly spaced grants: no stretch of time as long as `per` holds more than `limit` of them. */
export interface RateLimit {
  readonly limit: number
  readonly per: Duration.Input
  /** Types that give the same name share the rate. Default: the job type's name. */
  readonly name?: string | undefined
  /** Gives each tenant, or each value of `limitKey`, a rate of its own. */
  readonly by?: "tenant" | "key" | undefined
}

/** How many jobs of a type may run at once. All but `perInstance` count across instances. */
export interface Concurrency {
  readonly total?: number | undefined
  readonly perTenant?: number | undefined
  /** For each value of the payload field that `limitKey` names. */
  readonly perKey?: number | undefined
  readonly perInstance?: number | undefined
}

/** An outside service, with the breaker that protects it. */
export interface Dependency {
  readonly name: string
  /** Transient errors in a row that open the breaker. Default 5; fewer opens it on a passing hiccup. */
  readonly failures?: number | undefined
  /** The time between probes while it is open. Default 30 seconds; longer delays recovery. */
  readonly probeEvery?: Duration.Input | undefined
}

/** How jobs of a type are run, apart from their payload and result. */
export interface JobPolicy {
  /** What people call it, in notifications and the dashboard: one text, or one for each locale. Default: its name. */
  readonly title?: Text | undefined
  /** Higher runs first, from -32767 to 32767. Default 0. */
  readonly priority?: number | undefined
  /** Attempts in all for each error class, where they differ from the retry policy's. */
  readonly attempts?: Partial<AttemptLimits> | undefined
  /** The waits between attempts. Unless `attempts` says otherwise, it also decides when to give up. */
  readonly retry?: RetrySchedule | undefined
  /** A run that is cut off fails as `Interrupted` and is not repeated. Errors are still retried. */
  readonly atMostOnce?: boolean | undefined
  /** With false, only `Jobs.retry` retries its finished jobs: batches, the API and the dashboard do not. Default true. */
  readonly retryByHand?: boolean | undefined
  /** Its handler only passes the payload on as JSON, and gets every digit of its numbers. See json/exact.ts. @internal */
  readonly exactNumbers?: boolean | undefined
  /** What becomes of a job that was due before today and has not started. Default `keep`: it runs. */
  readonly expiry?: "keep" | "drop" | "replace" | undefined
  /** Jobs wait while the switch of this name is off. */
  readonly switch?: string | undefined
  readonly concurrency?: number | Concurrency | undefined
  /** The payload field that `concurrency.perKey` and `rate.by: "key"` count by. */
  readonly limitKey?: string | undefined
  /** Each start takes one grant. A job that waits for one uses no slot. */
  readonly rate?: RateLimit | undefined
  readonly dependency?: string | Dependency | undefined
  /**
   * How long a job that succeeded stays in history, where that is less than the engine's `retention`. 0 keeps none.
   * After that the job is unknown, even to `await`, so give a type whose results you await a few minutes.
   */
  readonly keepSuccesses?: Duration.Input | undefined
  /** When one of its jobs fails for good, that job's sequence stops until someone retries it or resumes the sequence. */
  readonly haltSequence?: boolean | undefined
  /** A job type, or its name. When a job has failed for good, one of that type is enqueued with a `Job.Failure`. */
  readonly onFailure?: string | { readonly name: string } | undefined
  /** Which outcomes become notifications. Default: a run that found something, and every final failure. */
  readonly notify?:
    | { readonly found?: boolean | undefined; readonly failure?: "always" | "oncePerCause" | "never" | undefined }
    | undefined
}

/** Turns values into stored JSON and back. */
export interface JsonCodec<A> {
  encode(value: A): Effect.Effect<unknown, Error>
  decode(json: unknown): Effect.Effect<A, Error>
  /** The fields that the stored JSON can have. Undefined where it can have any, or they cannot be known. */
  fields(): ReadonlyArray<string> | undefined
}

/** Any job type, whatever the types of its payload and result. */
export interface JobDefinition {
  readonly name: string
  readonly options: JobPolicy & { readonly errors?: Readonly<Record<string, ErrorClass>> | undefined }
  /** @internal */
  readonly payloadCodec: JsonCodec<unknown> | undefined
  /** @internal */
  readonly resultCodec: JsonCodec<unknown> | undefined
  /** @internal */
  readonly errorCodec?: JsonCodec<unknown> | undefined
}

export const concurrencyOf = ({ concurrency }: JobPolicy): Concurrency =>
  typeof concurrency === "number" ? { total: concurrency } : (concurrency ?? {})

export const failureTypeOf = ({ onFailure }: JobPolicy): string | undefined =>
  typeof onFailure === "object" ? onFailure.name : onFailure

export interface BreakerRule {
  readonly name: string
  readonly failures: number
  readonly probeEveryMs: number
}

export const breakerOf = ({ dependency }: JobPolicy): BreakerRule | undefined => {
  if (dependency === undefined) return undefined
  const given: Dependency = typeof dependency === "string" ? { name: dependency } : dependency
  return {
    name: given.name,
    failures: given.failures ?? 5,
    probeEveryMs: Duration.toMillis(given.probeEvery ?? "30 seconds"),
  }
}
