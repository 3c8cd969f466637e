import type { StandardSchema } from "./standard-schema.ts"

type Unit = "second" | "minute" | "hour" | "day" | "week"

/** Milliseconds, or text such as `"5 minutes"`. */
export type Duration = number | `${number} ${Unit | `${Unit}s`}`

/** `permanent`: trying again cannot help. `transient`: it probably will. `other`: nobody knows. */
export type ErrorClass = "permanent" | "transient" | "other"

export interface Retries {
  /** Attempts in all, or by the class of the latest error. Default: permanent 1, transient 3, other 2. */
  readonly attempts?: number | { readonly [Class in ErrorClass]?: number } | undefined
  /** The wait after a failed attempt, which counts from 1. Default: 30 seconds, doubling up to 10 minutes. */
  readonly backoff?: ((attempt: number) => Duration) | undefined
}

/** What jobs and workflows have in common. */
export interface Policy {
  /** What people call it, in notifications and the dashboard: one text, or one for each locale. Default: its name. */
  readonly title?: string | { readonly [locale: string]: string } | undefined
  /** Higher runs first, from -32767 to 32767. Default 0. */
  readonly priority?: number | undefined
  /** It waits while the switch of this name is off. */
  readonly switch?: string | undefined
  /** How many run at once. All but `perInstance` count across instances. */
  readonly concurrency?:
    | number
    | { readonly [Scope in "total" | "perTenant" | "perKey" | "perInstance"]?: number | undefined }
    | undefined
  /** The payload field that `concurrency.perKey` and `rate.by: "key"` count by. */
  readonly limitKey?: string | undefined
  /** At most `limit` starts in any stretch of `per`, evenly spaced. Types that give one `name` share it. */
  readonly rate?:
    | {
        readonly limit: number
        readonly per: Duration
        readonly name?: string | undefined
        readonly by?: "tenant" | "key" | undefined
      }
    | undefined
  /** When one fails for good, its sequence stops until someone retries it or resumes the sequence. */
  readonly haltSequence?: boolean | undefined
  /** A job to enqueue when one has failed for good. Its payload has `id`, `type`, `tenant`, `payload` and `error`. */
  readonly onFailure?: string | { readonly type: string } | undefined
  /** Which outcomes become notifications. Default: a run that found something, and every final failure. */
  readonly notify?:
    | { readonly found?: boolean | undefined; readonly failure?: "always" | "oncePerCause" | "never" | undefined }
    | undefined
}

/** How one job is enqueued. */
export interface EnqueueOptions {
  /** Whose job it is. Tenants take turns; without one the job is global. */
  readonly tenant?: string | null | undefined
  /** Allows one unfinished job for this type, tenant and key. A second enqueue returns the first. */
  readonly key?: string | undefined
  /** With `key`: this payload and time replace the first job's, which is a debounce. */
  readonly replace?: boolean | undefined
  /** With `replace`: however often it is replaced, it is due at most this long after the first of those enqueues. */
  readonly maxWait?: Duration | undefined
  /** Not before this time. */
  readonly at?: Date | undefined
  /** Not before this long from now, by the database's clock. */
  readonly delay?: Duration | undefined
  /** In place of the type's. */
  readonly priority?: number | undefined
  /** Who asked for it. */
  readonly user?: string | undefined
  /** It runs only if `user` is entitled to this feature when it starts. */
  readonly feature?: string | undefined
  /** The id of an unfinished batch to join. */
  readonly batch?: number | undefined
  /** Mails the outcome to this address or, with `true`, to the people whom the job concerns. */
  readonly notify?: boolean | string | undefined
  /** A tenant's jobs with the same sequence run one at a time, in the order in which they were enqueued. */
  readonly sequence?: string | undefined
  /** It waits until these jobs have succeeded. Each is an id, or the `ref` of a job in the same call. */
  readonly after?: ReadonlyArray<number | string> | undefined
  /** With `after`: it runs once those jobs have ended, however they did. */
  readonly afterAnyEnd?: boolean | undefined
  /** A name by which other jobs of the same call can have it in their `after`. */
  readonly ref?: string | undefined
}

/** A job or a workflow, whatever its payload and result. */
export interface Definition {
  /** The job type, as the dashboard, the command line and SQL name it. */
  readonly type: string
  readonly options: Policy & {
    readonly payload?: StandardSchema | undefined
    readonly result?: StandardSchema | undefined
  }
}

/** A job that is not enqueued yet: one of many, a batch's item or a follow-up. */
export interface JobRequest {
  readonly job: Definition
  readonly payload: unknown
  readonly options: EnqueueOptions | undefined
}

/** What can be enqueued or scheduled: a job or a workflow. */
export interface Enqueueable<Input = never, Result = unknown> extends Definition {
  /** Describes one job, for `enqueueMany`, `enqueueBatch` or `followUp`. */
  readonly request: (payload: Input, options?: EnqueueOptions) => JobRequest
  /** Carries the result's type. It has no value. */
  readonly "~result"?: Result
}

/** What became of one request. With `duplicate`, an earlier one had the same key, and `id` is that one's. */
export interface Enqueued<Id = number> {
  readonly id: Id
  readonly duplicate: boolean
}
