import type { IncomingMessage, ServerResponse } from "node:http"
import type { Duplex } from "node:stream"
import type { Definition, Duration, Enqueueable, Enqueued, EnqueueOptions, JobRequest } from "./options.ts"
import type { Part } from "./part.ts"
import type { Entry } from "./source.ts"
import type { InputOf } from "./standard-schema.ts"
import type { InTransaction } from "./transaction.ts"
import type { ExecutionInfo, JobInfo, JobState, ScheduleInfo, TestRun } from "./views.ts"
import type { Signals, Startable } from "./workflow.ts"

export interface InstanceOptions {
  /** How many handlers run at once. Default 24. */
  readonly concurrency?: number | undefined
  /** The IANA zone of schedules that name none. Default Europe/Budapest. */
  readonly zone?: string | undefined
  /** With `false` it changes no table, and refuses to start until `cronqueue migrate` has. */
  readonly migrate?: boolean | undefined
  /** How long running handlers get at `close`. Default 25 seconds; keep it under the time until SIGKILL. */
  readonly shutdownGrace?: Duration | undefined
  /** How long history is kept. Default 30 days. */
  readonly retention?: Duration | undefined
  /** How long a worker may be silent before its jobs go to another. Default 20 seconds. */
  readonly lease?: Duration | undefined
  /** What status calls this instance. Default: host name and process id. */
  readonly name?: string | undefined
  /** Gets the engine's own log lines, in place of the console. */
  readonly log?: ((level: "debug" | "info" | "warn" | "error", message: string, fields: object) => void) | undefined
}

/** Which database to open, and how this instance runs. */
export interface ConnectOptions extends InstanceOptions {
  /** PostgreSQL's address, in place of `DATABASE_URL`. */
  readonly databaseUrl?: string | undefined
  /** Opens the embedded database in this folder, whatever `DATABASE_URL` says. */
  readonly dataDir?: string | undefined
}

/** How a queue for a test is set up. It never reads `DATABASE_URL`. */
export interface TestOptions extends InstanceOptions {
  /** The time at which the test begins. Default 2026-01-05T00:00:00Z, a Monday. */
  readonly start?: Date | string | undefined
  /** Default: a new embedded database in memory. Its clock is replaced, so never name one that you keep. */
  readonly databaseUrl?: string | undefined
}

/** Who is calling. An `operator` or a `viewer` is kept to `tenants`. */
export interface Caller {
  readonly name: string
  readonly role: "admin" | "read" | "operator" | "viewer"
  readonly tenants?: ReadonlyArray<string> | undefined
}

/** Where the dashboard and the API are served, and to whom. With no token and no `authenticate`, the environment's tokens count. */
export interface HttpOptions<Incoming = unknown> {
  /** The path that they are mounted under, such as `/admin/queue`. Default: the root. */
  readonly path?: `/${string}` | undefined
  /** Opens everything. */
  readonly adminToken?: string | undefined
  /** Opens what changes nothing. */
  readonly readToken?: string | undefined
  /** Opens `/cron/tick` and `/cron/status`. */
  readonly cronSecret?: string | undefined
  /** Your own sign-in, asked where a request has no valid token. `undefined` turns the caller away. */
  readonly authenticate?: ((request: Incoming) => Caller | undefined | PromiseLike<Caller | undefined>) | undefined
  /** In a bundled app: a copy of the folder node_modules/cronqueue/dist/dashboard. */
  readonly dashboardIn?: string | undefined
}

export interface Waiting {
  /** Stops the waiting, and not the work. */
  readonly signal?: AbortSignal | undefined
}

export interface BatchOptions extends InTransaction, Pick<EnqueueOptions, "tenant" | "user" | "notify"> {
  /** Enqueued when the batch finishes, with or without failures, unless it was cancelled. */
  readonly followUp?: JobRequest | undefined
}

/** A schedule's id or name: `source/key`, or a key that only one source has. */
type ScheduleRef = number | string

export interface Schedules {
  /** Makes a schedule that belongs to no source, or changes the one with this key. */
  readonly set: <Input>(job: Enqueueable<Input>, entry: Entry<NoInfer<Input>>) => Promise<ScheduleInfo>
  /** Stops a schedule that `set` made, with its waiting jobs. */
  readonly remove: (schedule: ScheduleRef) => Promise<ScheduleInfo>
  readonly get: (schedule: ScheduleRef) => Promise<ScheduleInfo>
  readonly pause: (schedule: ScheduleRef) => Promise<ScheduleInfo>
  readonly resume: (schedule: ScheduleRef) => Promise<ScheduleInfo>
  /** Makes a manual job, and leaves the next slot alone. */
  readonly runNow: (schedule: ScheduleRef) => Promise<{ readonly jobIds: ReadonlyArray<number> }>
  /** Has the source of this name read now. */
  readonly refresh: (source: string) => Promise<void>
}

/** An open queue. Its calls reject with a `QueueError`. A job's id is a number, and an execution's is text. */
export interface Queue {
  /** Starts to run these, and resolves once it has started. Call it once. With `manual`, jobs run only during `tick`. */
  readonly work: (parts: ReadonlyArray<Part>, options?: { readonly manual?: boolean | undefined }) => Promise<void>
  /** Runs one pass, for a host that has only a crontab. */
  readonly tick: () => Promise<{ readonly processed: number; readonly succeeded: number; readonly failed: number }>
  /** Stops claiming, waits for the running handlers for `shutdownGrace`, and closes the database. */
  readonly close: () => Promise<void>

  readonly enqueue: <Input>(
    job: Enqueueable<Input>,
    payload: NoInfer<Input>,
    options?: EnqueueOptions & InTransaction,
  ) => Promise<Enqueued>
  /** Any mix of types, all or nothing. The results are in the order of the requests. */
  readonly enqueueMany: (
    requests: ReadonlyArray<JobRequest>,
    options?: InTransaction,
  ) => Promise<ReadonlyArray<Enqueued>>
  /** Jobs that are counted together, and end with one summary. Gives the batch's id. */
  readonly enqueueBatch: (
    name: string,
    items: ReadonlyArray<JobRequest>,
    options?: BatchOptions,
  ) => Promise<{ readonly id: number }>

  /** Starts an execution of a workflow. */
  readonly start: <Input>(
    workflow: Startable<Input>,
    payload: NoInfer<Input>,
    options?: Pick<EnqueueOptions, "tenant"> & InTransaction,
  ) => Promise<Enqueued<string>>
  /** Sends a signal, also before the execution waits for it. The first value counts, and a second is a `duplicate`. */
  readonly signal: <Declared extends Signals, Name extends keyof Declared & string>(
    workflow: Startable<never, unknown, Declared>,
    id: string,
    name: Name,
    value: InputOf<Declared[Name]>,
    options?: InTransaction,
  ) => Promise<{ readonly duplicate: boolean }>

  /** Waits until a job or an execution has ended, on whichever instance, and gives its result. */
  readonly result: {
    <Result>(job: Enqueueable<never, Result>, id: number, options?: Waiting): Promise<Result>
    <Result>(workflow: Startable<never, Result>, id: string, options?: Waiting): Promise<Result>
  }
  readonly get: { (job: number): Promise<JobInfo>; (execution: string): Promise<ExecutionInfo> }
  /** Gives a job as it is now, and again whenever its state or progress has changed, until it has ended. */
  readonly watch: (job: number, options?: Waiting) => AsyncIterable<JobInfo>
  /** Cancels a job or an execution. False if it had ended. */
  readonly cancel: (id: number | string) => Promise<boolean>
  /** Runs a job or an execution again that has ended without success. False if it is in another state. */
  readonly retry: (id: number | string) => Promise<boolean>
  readonly schedules: Schedules

  /** The dashboard and the API, for Express and `node:http`. Mount it before any body parser. */
  readonly nodeHandler: <Incoming extends IncomingMessage = IncomingMessage>(
    options?: HttpOptions<Incoming>,
  ) => (request: Incoming, response: ServerResponse) => void
  /** The dashboard and the API, for Hono, Next.js and their kin. */
  readonly webHandler: (options?: HttpOptions<Request>) => (request: Request) => Promise<Response>

  /** For `new pg.Pool(queue.poolConfig)`, which then reaches the queue's database, even if that is the embedded one. */
  readonly poolConfig: {
    readonly connectionString?: string
    readonly stream?: () => Duplex
    readonly max?: number
  }
  /** The database's time, which in a test is the test's. */
  readonly now: () => Promise<Date>
}

/** The real engine on a test clock. `result` and `watch` move time for as long as they wait. */
export interface TestQueue extends Queue {
  /** Lets the engine do all that it can without time moving. */
  readonly settle: () => Promise<void>
  /** Re-reads the sources, moves time from timer to timer, and resolves when the engine is idle. */
  readonly advance: (duration: Duration) => Promise<void>
  readonly advanceTo: (time: Date | string) => Promise<void>
  /** Kills the worker as SIGKILL does, and starts it again. */
  readonly crash: (options?: { readonly downFor?: Duration | undefined }) => Promise<void>
  /** The runs that have ended, of one type or of all, in the order in which they started. */
  readonly runs: (job?: Definition) => Promise<ReadonlyArray<TestRun>>
  /** Every job that was enqueued, of one type or of all, oldest first. */
  readonly enqueued: (
    job?: Definition,
  ) => Promise<
    ReadonlyArray<Pick<JobInfo, "id" | "type" | "tenant" | "payload" | "runAt"> & { readonly state: JobState }>
  >
}
