import { Context, Deferred, Effect, Exit, Schedule } from "effect"
import { SqlError, StatementTimeoutError } from "effect/sql/SqlError"
import type { StepIdentity } from "../../../domain/workflows.ts"
import { callWithEvents, Cronqueue, type EngineParts } from "../../cronqueue.ts"
import { troubleOf } from "../../database/errors.ts"
import { json } from "../../database/values.ts"
import type { RunInProgress } from "../../handler.ts"
import type { PublishedSchema } from "../catalog.ts"

/** A step as it is stored. */
export interface Step extends StepIdentity {
  readonly exit?: string
  readonly ordered?: true
  readonly late?: true
  readonly unchecked?: true
  /** A run has come to it. An early signal is stored before that. */
  readonly reached?: true
  readonly endedAt?: number
  readonly dueInMs?: number
}

export interface NewStep extends StepIdentity {
  readonly attempt?: number
  readonly exit?: string
  readonly ordered?: true | undefined
  readonly detached?: true | undefined
  readonly schema?: PublishedSchema | undefined
  readonly tookMs?: number
  readonly dueInMs?: number
}

/** What a retry forgets. */
export type Redo = "all" | ReadonlyArray<string>

export type FinalState = "succeeded" | "failed" | "cancelled"

/** Each can be sent again after an answer was lost. See journal.sql. */
export type Request =
  | { readonly _tag: "Open" }
  | { readonly _tag: "Adopt"; readonly workflow: string; readonly key: string }
  | { readonly _tag: "Record"; readonly step: NewStep }
  | {
      readonly _tag: "StartChild"
      readonly step: NewStep
      readonly key: string
      readonly tenant: string
      readonly payload: unknown
    }
  | { readonly _tag: "Refresh"; readonly keys: ReadonlyArray<string> }
  | { readonly _tag: "TurnDown"; readonly key: string; readonly exit: string; readonly note: string }
  | { readonly _tag: "Suspend"; readonly keys: ReadonlyArray<string>; readonly redo?: Redo | undefined }
  | {
      readonly _tag: "Finish"
      readonly state: FinalState
      readonly exit: string
      readonly error: string | undefined
      readonly redo: Redo | undefined
    }

export interface OpenedExecution {
  readonly id: string
  readonly state: "running" | FinalState
  readonly exit: string | null
  readonly error: string | null
  readonly awaiting: ReadonlyArray<string>
  /** Null in a job's first run. */
  readonly payload: unknown
}

export interface Answer {
  readonly execution?: OpenedExecution
  readonly duplicateOf?: string
  readonly isForeign?: true
  readonly steps?: ReadonlyArray<Step>
  readonly cancel?: "safely" | "at once" | null
}

/** Null where the run no longer owns its job. */
export type Reply = Deferred.Deferred<Answer | null, SqlError>

interface Caller {
  readonly request: object
  readonly reply: Reply
}

const lockWaitMs = 100
const mostCallers = 200

const fenced = ({ id, fence }: RunInProgress, request: Request) => ({
  ...request,
  job: id,
  worker: fence.workerId,
  run: fence.run,
})

const send = (requests: ReadonlyArray<object>, waitMs: number | null) =>
  Cronqueue.use(({ sql }) =>
    callWithEvents<Array<Answer | null>>(sql`cronqueue.answer_runs(${json(requests)}, ${waitMs}::int)`),
  ).pipe(Effect.map(({ result }) => result))

const tooLate = Effect.suspend(() => {
  const message = "The database did not store a workflow's steps within 10 s"
  return Effect.fail(new SqlError({ reason: new StatementTimeoutError({ message, cause: new Error(message) }) }))
})

/** All the runs of an instance wait for this statement, so it gets the short deadline of those on a job's path. */
const sendShared = (requests: ReadonlyArray<object>) =>
  Effect.timeoutOrElse(send(requests, lockWaitMs), { duration: "10 seconds", orElse: () => tooLate })

/** An outage or a lock must not become a step's result, so inside a run a statement that meets one is sent again. */
export const isTransient = (error: SqlError) => ["outage", "contention"].includes(troubleOf(error))

export const resendSchedule = Schedule.min([Schedule.exponential("20 millis"), Schedule.spaced("1 second")])

const sendAlone = ({ request, reply }: Caller) =>
  sendShared([request]).pipe(
    // A run that is cut off completes its replies itself, which ends the tries.
    Effect.retry({ schedule: resendSchedule, while: (error) => isTransient(error) && !Deferred.isDoneUnsafe(reply) }),
    Effect.map(([answer]) => answer ?? null),
    Deferred.into(reply),
  )

/** For each engine with a call in flight, the runs that will share the next one. */
const lines = new WeakMap<EngineParts, Array<Caller>>()

const serveLine = Effect.fnUntraced(function* (engine: EngineParts, line: Array<Caller>) {
  // The yield lets the runs that have just been started or answered join the line.
  for (yield* Effect.yieldNow; line.length > 0; yield* Effect.yieldNow) {
    const callers = line.splice(0, mostCallers)
    const requests = callers.map(({ request }) => request)
    const exit = yield* Effect.exit(sendShared(requests))
    for (const [index, caller] of callers.entries()) {
      // Each is then tried by itself, so that a request that is stuck or refused holds up no other run.
      if (Exit.isFailure(exit)) yield* Effect.forkDetach(sendAlone(caller))
      else Deferred.doneUnsafe(caller.reply, Effect.succeed(exit.value[index] ?? null))
    }
  }
  lines.delete(engine)
})

/**
 * Sends a run's request on the engine's own connections. Requests that meet share one statement and one commit.
 * `context` must have no open transaction.
 */
export const ask = (run: RunInProgress, context: Context.Context<never>, request: Request): Reply => {
  const caller: Caller = { request: fenced(run, request), reply: Deferred.makeUnsafe() }
  const { engine } = run
  const waiting = lines.get(engine)
  if (waiting !== undefined) {
    waiting.push(caller)
  } else {
    const line = [caller]
    lines.set(engine, line)
    Effect.runForkWith(Context.add(context, Cronqueue, engine))(serveLine(engine, line))
  }
  return caller.reply
}

/** Sends a request in the open transaction of the host's client. */
export const askInTransaction = (run: RunInProgress, request: Request) =>
  Effect.map(send([fenced(run, request)], null), ([answer]) => answer ?? null)
