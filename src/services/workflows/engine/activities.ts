import { Cause, Context, Effect, Exit, Result, Schema } from "effect"
import type * as Activity from "effect/workflow/Activity"
import * as Workflow from "effect/workflow/Workflow"
import { WorkflowInstance } from "effect/workflow/WorkflowEngine"
import type { StepIdentity } from "../../../domain/workflows.ts"
import { abandonable, Cronqueue, endIfFrozen } from "../../cronqueue.ts"
import { misfit } from "../catalog.ts"
import { type JsonExit, readExit, writeExit } from "../exits.ts"
import { askInTransaction, type NewStep, type Step } from "./journal.ts"
import { codeChanged, currentTurn, InsideActivity, lostItsJob, storageFailed, type Turn } from "./turn.ts"

/**
 * Annotates an activity: `activity.annotate(Workflows.InTransaction, true)`. It then runs in a transaction of the host's
 * `SqlClient` that also stores its result, so its writes happen exactly once. A failure rolls them back.
 */
export const InTransaction: Context.Reference<boolean> = Context.Reference("cronqueue/InTransaction", {
  defaultValue: () => false,
})

export const Defect = Schema.Defect({ includeStack: true })
const encodeDefect = Schema.encodeSync(Defect)
const decodeDefect = Schema.decodeUnknownSync(Defect)

/** Effect encodes an activity's value and errors for us, and leaves its defects as they are. */
const mapDefects = (exit: JsonExit, map: (defect: unknown) => unknown): JsonExit =>
  Exit.isSuccess(exit)
    ? exit
    : Exit.failCause(
        Cause.fromReasons(
          exit.cause.reasons.map((reason) =>
            reason._tag === "Die" ? Cause.makeDieReason(map(reason.defect)) : reason,
          ),
        ),
      )

/** A value that cannot be stored is stored as a defect that says so. */
export const exitOrDefect = (exit: JsonExit, subject: string): string =>
  Result.getOrElse(writeExit(exit), (problem) =>
    Result.getOrThrow(writeExit(Exit.die({ name: "RangeError", message: `The result of ${subject} ${problem}` }))),
  )

const deliver = (turn: Turn, step: Step) => {
  turn.history.deliver(step)
  return new Workflow.Complete({ exit: mapDefects(readExit(step.exit!), decodeDefect) })
}

/** Effect would make a stored result that no longer decodes the workflow's own defect, and compensate for it. */
const replay = (turn: Turn, activity: Activity.Any, step: Step) => {
  const result = deliver(turn, step)
  const { exitSchemaPartial } = activity as Activity.Activity<Schema.Codec<unknown>, Schema.Codec<unknown>>
  return Effect.matchEffect(Schema.decodeEffect(exitSchemaPartial)(result.exit), {
    onSuccess: () => Effect.succeed(result),
    onFailure: (error) => turn.halt(codeChanged(`the stored result of the activity "${step.name}" ${misfit(error)}.`)),
  })
}

type Outcome = Workflow.Result<unknown, unknown>

const isInterruption = (result: Outcome) =>
  result._tag === "Complete" && Exit.isFailure(result.exit) && Cause.hasInterruptsOnly(result.exit.cause)

/** Commits a success together with its step. Any other outcome is rolled back, and is left for the caller to store. */
const inTransaction = <R>(
  turn: Turn,
  execute: Effect.Effect<Outcome, never, R>,
  stepOf: (exit: JsonExit) => NewStep,
) => {
  const { sql, embedded } = turn.host
  const executeAndStore = Effect.gen(function* () {
    const result = yield* execute
    const step = result._tag === "Complete" ? stepOf(result.exit) : undefined
    if (step === undefined || Exit.isFailure(readExit(step.exit!))) return yield* Effect.fail(result)
    if (!embedded) yield* endIfFrozen(sql)
    const answer = yield* Effect.provideService(
      askInTransaction(turn.run, { _tag: "Record", step }),
      Cronqueue,
      turn.host,
    )
    return answer === null ? yield* Effect.fail(lostItsJob()) : answer
  })
  return Effect.matchEffect(abandonable(sql.withTransaction(executeAndStore)), {
    onSuccess: ({ steps = [] }) =>
      Effect.as(
        Effect.sync(() => steps.forEach((step) => turn.history.put(step))),
        undefined,
      ),
    onFailure: (error) => {
      if (Workflow.isResult(error)) return Effect.succeed(error)
      return turn.halt(error._tag === "SqlError" ? storageFailed(error) : error)
    },
  })
}

export const executeActivity = Effect.fnUntraced(function* (activity: Activity.Any, attempt: number) {
  const turn = yield* currentTurn
  const { history } = turn
  const { name } = activity
  const identity: StepIdentity = { key: `activity:${attempt}:${name}`, kind: "activity", name }
  const stored = history.replay(identity.key)
  if (stored !== undefined) return yield* replay(turn, activity, stored)

  const ordered = yield* turn.admit(identity)
  // A cancelled execution replays only to learn its compensations.
  if (turn.isCancelling || turn.waitsInCompensation) return new Workflow.Suspended({})

  const { workflow, executionId, awaitedDeferreds, interrupted } = yield* WorkflowInstance
  const instance = WorkflowInstance.initial(workflow, executionId, { awaitedDeferreds })
  instance.interrupted = interrupted
  const startedAt = turn.now()
  const stepOf = (exit: JsonExit): NewStep => ({
    ...identity,
    attempt,
    ordered,
    tookMs: Math.max(0, turn.now() - startedAt),
    exit: exitOrDefect(mapDefects(exit, encodeDefect), `the activity "${name}"`),
  })
  const execute = (activity.executeEncoded as Effect.Effect<unknown, unknown>).pipe(
    Workflow.intoResult,
    // In a cancelled workflow Effect takes any interruption for the activity's result, even that of a shutdown.
    Effect.tap((result) => (isInterruption(result) ? Effect.interrupt : Effect.void)),
    Effect.provideService(WorkflowInstance, instance),
    Effect.provideService(InsideActivity, true),
  )
  turn.run.progress({ done: history.size, message: name })

  // No interruption can come between an activity's end and the request that stores it.
  const executeAndStore = Effect.uninterruptibleMask((restore) =>
    Effect.flatMap(
      Context.get(activity.annotations, InTransaction) ? restore(inTransaction(turn, execute, stepOf)) : execute,
      (result) =>
        result?._tag === "Complete"
          ? Effect.as(turn.ask({ _tag: "Record", step: stepOf(result.exit) }), undefined)
          : Effect.succeed(result),
    ),
  )
  const suspended = yield* turn.whileBusy(executeAndStore)
  turn.restartTimeout()
  return suspended ?? deliver(turn, history.get(identity.key)!)
})

/**
 * Says whether this execution takes the new path at a place where the workflow's code has changed. It is false for one
 * that had passed the place before the change, and true for all others. Give each change a name of its own.
 */
export const changed = (name: string): Effect.Effect<boolean, never, WorkflowInstance> =>
  Effect.gen(function* () {
    const turn = yield* currentTurn
    const step: StepIdentity = { key: `change:${name}`, kind: "change", name }
    if (turn.history.replay(step.key) !== undefined) return true
    if (turn.history.expected !== undefined) return false
    const ordered = yield* turn.admit(step)
    yield* turn.whileBusy(turn.ask({ _tag: "Record", step: { ...step, ordered, exit: '{"value":true}' } }))
    return true
  })
