// `cronqueue/async`: the same engine for code that does not use Effect.
//
// ./face has plain types and definitions, and imports nothing of Effect or of the engine. ./engine translates them,
// and is loaded by `connect`. So a module that only defines jobs costs nothing to import.
import type { ConnectOptions, Queue, TestOptions, TestQueue } from "./face/queue.ts"

/** Opens PostgreSQL at `DATABASE_URL` or, where that is unset, the embedded database. It runs nothing until `work`. */
export const connect = async (options: ConnectOptions = {}): Promise<Queue> =>
  (await import("./engine/connect.ts")).connect(options)

/** A queue on a throwaway database, whose time moves only when the test says so. */
export const connectTest = async (options: TestOptions = {}): Promise<TestQueue> =>
  (await import("./engine/connect-test.ts")).connectTest(options)

export { JobError, QueueError, StepError } from "./face/errors.ts"
export { job } from "./face/job.ts"
export { calendar, source } from "./face/source.ts"
export { workflow } from "./face/workflow.ts"

export type { Job, JobInCall, JobOptions, Run } from "./face/job.ts"
export type { Duration, Enqueueable, Enqueued, EnqueueOptions, JobRequest } from "./face/options.ts"
export type { Part } from "./face/part.ts"
export type { ConnectOptions, HttpOptions, Queue, TestOptions, TestQueue } from "./face/queue.ts"
export type { Entry, SourceOptions } from "./face/source.ts"
export type { Issue, StandardSchema } from "./face/standard-schema.ts"
export type { Transaction } from "./face/transaction.ts"
export type { ExecutionInfo, JobInfo, JobState, Progress, ScheduleInfo, TestRun } from "./face/views.ts"
export type { Flow, Startable, StepOptions, StepRun, Stored, Workflow, WorkflowOptions } from "./face/workflow.ts"
