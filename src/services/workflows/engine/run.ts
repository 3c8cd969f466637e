import { Cause, Context, Deferred, Effect, Exit, Fiber, Latch } from "effect"
import * as Workflow from "effect/workflow/Workflow"
import { WorkflowEngine, WorkflowInstance } from "effect/workflow/WorkflowEngine"
import { createHash } from "node:crypto"
import { JobError } from "../../../domain/errors.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { CurrentRun, type Run, type RunInProgress } from "../../handler.ts"
import { misfit } from "../catalog.ts"
import { failureText, readExit } from "../exits.ts"
import { exitOrDefect } from "./activities.ts"
import { decodePayload, encodeExit } from "./codecs.ts"
import { History } from "./history.ts"
import { ask, type FinalState, type Request } from "./journal.ts"
import { codeChanged, CurrentTurn, lostItsJob, storageFailed, Turn } from "./turn.ts"

/** A workflow with the code that `toLayer` gave it. */
export interface Implementation {
  readonly workflow: Workflow.Any
  readonly execute: (payload: object, id: string) => Effect.Effect<unknown, unknown, WorkflowInstance | WorkflowEngine>
  readonly engine: WorkflowEngine["Service"]
}

/** The door shortens this to the execution's first timer, and a signal ends it. */
const untilWoken = "36500 days"

/** How often a run that waits beside an activity looks for a signal whose announcement may have been lost. */
const lookAgainMs = 5000

/** How long a run that is cut off waits for the steps that it has sent to be stored. */
const lastWritesPatience = "2 seconds"

/** Every slot of a schedule has the same payload, so there the job tells one execution from another. */
const keyOf = (workflow: Workflow.Any, payload: object, run: Run) =>
  Effect.map(workflow.executionId(payload), (id) =>
    run.scheduleId === null ? id : createHash("sha256").update(`${id}/${run.id}`).digest("hex").slice(0, 32),
  )

const open = Effect.fnUntraced(function* (workflow: Workflow.Any, payload: object, run: Run & RunInProgress) {
  const context = yield* Effect.context<never>()
  const send = Effect.fnUntraced(function* (request: Request) {
    const reply = ask(run, context, request)
    const answer = yield* Deferred.await(reply).pipe(
      Effect.mapError(storageFailed),
      Effect.onInterrupt(() => Deferred.succeed(reply, null)),
    )
    return answer ?? (yield* lostItsJob())
  })
  const opened = yield* send({ _tag: "Open" })
  if (opened.execution !== undefined) return opened
  return yield* send({ _tag: "Adopt", workflow: workflow._tag, key: yield* keyOf(workflow, payload, run) })
})

/** Brings signals, timers and cancels to a run that is under way. */
const watch = Effect.fnUntraced(function* (turn: Turn) {
  const { history, instance, parked } = turn
  while (true) {
    const timers = history.openKeys.flatMap((key) => history.get(key)?.dueInMs ?? [])
    const waitMs = timers.reduce((a, b) => Math.min(a, b), lookAgainMs)
    const wasTold = yield* Effect.timeoutOption(turn.stale.await, Math.max(1, Math.ceil(waitMs)))
    if (wasTold._tag === "None" && timers.length === 0 && !turn.isWaiting) continue
    turn.stale.closeUnsafe()
    yield* turn.post({ _tag: "Refresh", keys: history.openKeys })
    // A branch that has stopped at a wait cannot be given its value. So the run suspends, and the next one replays it.
    const hasNews = turn.awaiting.some((key) => parked.get(key) !== undefined && history.get(key)?.exit !== undefined)
    // A replay that is cut short would not learn all of its compensations. It stops by itself at its first new step.
    const mustStop = turn.cancel === "at once" && history.expected === undefined
    if (!turn.closing && (hasNews || mustStop)) {
      instance.suspended = true
      turn.body?.interruptUnsafe()
    }
  }
})

/** Runs the workflow's code and, if that ends, its compensations and finalizers. */
const replayAndGoOn = ({ workflow, execute, engine }: Implementation, turn: Turn, payload: object) => {
  const { instance } = turn
  const suspendsOnFailure = Context.get(workflow.annotations, Workflow.SuspendOnFailure)

  const afterCode = (exit: Exit.Exit<unknown, unknown>) => {
    if (instance.abandoned) return Effect.void
    const hasFailed = Exit.isFailure(exit)
    const wouldSuspend = hasFailed && (suspendsOnFailure || (instance.suspended && Cause.hasInterruptsOnly(exit.cause)))
    // A cancel takes effect where the code would otherwise suspend, as it does in Effect's own engines.
    const isCancelled = turn.cancel === "at once" || (turn.isCancelling && wouldSuspend)
    if (wouldSuspend && !isCancelled) return Effect.void
    turn.closing = true
    turn.parked.clear()
    instance.suspended = false
    turn.hadFinalizers = instance.scope.state._tag !== "Empty"
    if (!isCancelled) return Effect.void
    instance.interrupted = true
    // Its batch may be what was cancelled, and that would cancel the jobs that the compensations enqueue.
    turn.run.leaveBatch()
    return Effect.withFiber((fiber) => Effect.interruptible(Fiber.interrupt(fiber)))
  }

  const code = Effect.withFiber((fiber) => {
    turn.body = fiber
    return execute(payload, instance.executionId)
  })
  return Effect.exit(code).pipe(
    Effect.flatMap((exit) => Effect.andThen(turn.checkReplayed, exit)),
    Effect.onExit(afterCode),
    Workflow.intoResult,
    Effect.provideService(WorkflowInstance, instance),
    Effect.provideService(WorkflowEngine, engine),
    Effect.provideService(CurrentTurn, turn),
  )
}

/**
 * Releases what a suspended run holds in the workflow's scope, and runs none of its compensations. Effect does that for
 * a run that is abandoned, and offers no other way to ask for it.
 */
const releaseScope = (instance: WorkflowInstance["Service"]) => {
  if (instance.scope.state._tag !== "Open") return Effect.void
  instance.abandoned = true
  return Workflow.intoResult(Effect.interrupt).pipe(
    Effect.provideService(WorkflowInstance, instance),
    Effect.forkChild,
    Effect.flatMap(Fiber.await),
  )
}

const endJob = (run: Run, state: FinalState, exitText: string, error: string | null | undefined) => {
  const exit = readExit(exitText)
  if (Exit.isSuccess(exit)) return Effect.succeed(exit.value ?? undefined)
  // The job of a cancelled execution is marked, and the door ends it as cancelled when it is put back.
  if (state === "cancelled") return run.snooze(0)
  const cause = Cause.squash(exit.cause)
  return Effect.fail(new JobError({ class: "permanent", code: "WorkflowFailed", message: error ?? state, cause }))
}

const finish = Effect.fnUntraced(function* (turn: Turn, result: Exit.Exit<unknown, unknown>) {
  const text = exitOrDefect(yield* encodeExit(turn.instance.workflow, result), "the workflow")
  const exit = readExit(text)
  const cause = Exit.isFailure(exit) ? exit.cause : undefined
  const state = cause === undefined ? "succeeded" : Cause.hasInterruptsOnly(cause) ? "cancelled" : "failed"
  const error = cause && state === "failed" ? failureText(cause) : undefined
  // What has been compensated has to be done again, and nothing says which steps those were.
  const redo = cause && (turn.hadFinalizers || state === "cancelled" ? "all" : turn.history.toRedo(cause))
  yield* turn.post({ _tag: "Finish", state, exit: text, error, redo })
  return yield* endJob(turn.run, state, text, error)
})

const suspend = Effect.fnUntraced(function* (turn: Turn) {
  const { instance, history } = turn
  yield* releaseScope(instance)
  const failure = instance.failed ? (instance.cause ?? Cause.empty) : undefined
  yield* turn.post({ _tag: "Suspend", keys: turn.awaiting, redo: failure && history.toRedo(Cause.empty) })
  if (failure === undefined) return yield* turn.run.snooze(untilWoken)
  const cause = Cause.squash(failure)
  return yield* new JobError({ class: "permanent", code: "SuspendedOnFailure", message: failureText(failure), cause })
})

const takeTurn = Effect.fnUntraced(function* (implementation: Implementation, turn: Turn, payload: object) {
  const fiber = yield* Effect.forkChild(replayAndGoOn(implementation, turn, payload))
  // Effect runs compensations when it is interrupted, unless it has been told that another run will take over.
  const abandon = Effect.suspend(() => {
    turn.instance.abandoned = true
    turn.instance.interrupted = false
    return Fiber.interrupt(fiber)
  })
  const watcher = yield* Effect.forkChild(watch(turn))
  const exit = yield* Effect.onInterrupt(Fiber.await(fiber), () => abandon)
  yield* Fiber.interrupt(watcher)
  yield* turn.flush
  if (turn.instance.abandoned) return yield* Deferred.await(turn.halted)
  if (turn.waitsInCompensation) return yield* suspend(turn)
  if (Exit.isFailure(exit)) return yield* finish(turn, exit)
  return yield* exit.value._tag === "Suspended" ? suspend(turn) : finish(turn, exit.value.exit)
})

/** The handler of a workflow's jobs. */
export const runExecution = Effect.fnUntraced(function* (implementation: Implementation, given: object, job: Run) {
  const { workflow } = implementation
  // A handler's `run` and the current run are one object.
  const run = (yield* CurrentRun) as Run & RunInProgress
  const context = yield* Effect.context<Cronqueue>()
  // Subscribed before the steps are read, so that no signal can fall between the two.
  const stale = Latch.makeUnsafe()
  yield* Context.get(context, Cronqueue).bus.watch(["ExecutionChanged", "Poll"], (event) => {
    if (event._tag === "Poll" || event.jobId === job.id) stale.openUnsafe()
  })

  const { execution, steps = [], cancel, duplicateOf } = yield* open(workflow, given, run)
  if (execution === undefined) return yield* job.skip(`Execution ${duplicateOf} has the same idempotency key.`)
  const { id, state, exit, error } = execution
  if (state !== "running") return yield* endJob(job, state, exit!, error)
  // `replace` can give a job another payload. The execution keeps the one that its steps were taken with.
  const payload =
    execution.payload === null
      ? given
      : yield* Effect.mapError(decodePayload(workflow, execution.payload), (error) =>
          codeChanged(`its payload ${misfit(error)}.`),
        )

  const history = new History(steps, execution.awaiting)
  const turn = new Turn({ run, history, stale, cancel, instance: WorkflowInstance.initial(workflow, id) }, context)
  return yield* Effect.raceFirst(takeTurn(implementation, turn, payload), Deferred.await(turn.halted)).pipe(
    Effect.onInterrupt(() => Effect.timeoutOption(Effect.interruptible(turn.flush), lastWritesPatience)),
    Effect.ensuring(Effect.sync(() => turn.giveUpRequests())),
    Effect.annotateLogs("executionId", id),
  )
}, Effect.scoped)
