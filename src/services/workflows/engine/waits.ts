import { Duration, Effect, Exit, Option, Result, Schema } from "effect"
import type { DurableClock } from "effect/workflow/DurableClock"
import type * as DurableDeferred from "effect/workflow/DurableDeferred"
import * as Workflow from "effect/workflow/Workflow"
import { WorkflowInstance } from "effect/workflow/WorkflowEngine"
import { cut } from "../../../domain/text.ts"
import { deferredStep, InvalidWorkflowInput, type StepIdentity } from "../../../domain/workflows.ts"
import { misfit, publishedSchema } from "../catalog.ts"
import { readExit } from "../exits.ts"
import { checkStart, foreignKeyProblem } from "../start.ts"
import { decodeExit, encodePayload, withoutServices } from "./codecs.ts"
import type { Step } from "./journal.ts"
import { codeChanged, currentTurn, InsideActivity, type Turn } from "./turn.ts"

type Instance = WorkflowInstance["Service"]

/**
 * Waits for news of a step. False once nothing else is going on in the workflow, and it is time to suspend.
 *
 * Effect counts a wait among the instance's activities, and suspends when all of them have stopped. We leave the count
 * for this while, or two waits would each go on waiting for the other.
 */
const newsOrQuiet = (turn: Turn, { activityState: state }: Instance, key: string, insideActivity: boolean) => {
  // The activity that a wait is part of keeps the turn busy, so such a wait looks only at that activity's own count.
  const isQuiet = () => state.count === 0 && (insideActivity || !turn.isBusy)
  const quiet = Effect.gen(function* () {
    do {
      yield* state.latch.await
      if (!insideActivity) yield* turn.idle.await
      yield* Effect.yieldNow
    } while (!isQuiet())
    return false
  })
  return Effect.acquireUseRelease(
    Effect.sync(() => --state.count === 0 && state.latch.openUnsafe()),
    () => Effect.raceFirst(Effect.as(turn.listen(key).await, true), quiet),
    () => Effect.sync(() => state.count++ === 0 && state.latch.closeUnsafe()),
  )
}

/** What ends after a cancel must not lead the code on, since its compensations may have begun in an earlier run. */
const endOf = (turn: Turn, key: string): Step | undefined => {
  const step = turn.history.get(key)
  return step?.exit === undefined || (step.late && !turn.closing) ? undefined : step
}

/**
 * Gives a step once it has ended, or undefined if the workflow has to suspend for it. While activities run it waits in
 * place, so a signal that comes meanwhile interrupts none of them.
 */
const waitFor = Effect.fnUntraced(function* (turn: Turn, key: string, deferredName?: string) {
  const { history } = turn
  const instance = yield* WorkflowInstance
  const insideActivity = yield* InsideActivity
  while (endOf(turn, key) === undefined || history.hasEarlierNews(key)) {
    if (!(yield* newsOrQuiet(turn, instance, key, insideActivity))) break
    // The wait that has just been given its value must get to the end of a race before this one can.
    yield* Effect.yieldNow
  }
  const step = endOf(turn, key)
  if (step !== undefined) return step
  // Suspending would roll the transaction back, and with it the timer or the child that is waited for.
  if (Option.isSome(yield* Effect.serviceOption(turn.host.sql.transactionService))) {
    return yield* Effect.die(new Error("A workflow cannot wait inside a transaction. Move the wait out of it."))
  }
  turn.parked.set(key, deferredName)
  return undefined
})

const deliver = (turn: Turn, step: Step) => {
  turn.history.deliver(step)
  turn.tell(turn.history.earliestNews)
}

const schemas = new WeakMap<object, ReturnType<typeof publishedSchema>>()

const schemaOf = ({ successSchema }: DurableDeferred.AnyWithProps) => {
  if (!schemas.has(successSchema)) schemas.set(successSchema, publishedSchema(successSchema))
  return schemas.get(successSchema) ?? undefined
}

export const deferredResult = Effect.fnUntraced(function* (given: DurableDeferred.Any) {
  const deferred = given as DurableDeferred.AnyWithProps
  const turn = yield* currentTurn
  const { history } = turn
  const identity = deferredStep(deferred.name)
  const { key } = identity
  if (history.replay(key) === undefined) {
    const ordered = yield* turn.admit(identity)
    const schema = identity.kind === "signal" ? schemaOf(deferred) : undefined
    yield* turn.whileBusy(turn.ask({ _tag: "Record", step: { ...identity, ordered, schema } }))
  }
  // A race only asks whether it has been decided before. `DurableDeferred.await` has put its name on this list.
  const isAwaited = (yield* WorkflowInstance).awaitedDeferreds.has(deferred.name)
  while (true) {
    const step = isAwaited ? yield* waitFor(turn, key, deferred.name) : endOf(turn, key)
    if (step === undefined) return Option.none()
    const exit = readExit(step.exit!)
    const decoded = yield* Effect.result(Schema.decodeEffect(withoutServices(deferred.exitSchema))(exit))
    if (Result.isSuccess(decoded)) {
      deliver(turn, step)
      return Option.some(exit)
    }
    const problem = misfit(decoded.failure)
    if (!step.unchecked || history.expected !== undefined) {
      return yield* turn.halt(codeChanged(`the stored value of the ${step.kind} "${step.name}" ${problem}.`))
    }
    // Someone sent a wrong value before its Schema was known. That must not fail the workflow, so it goes on waiting.
    const note = `The value ${cut(JSON.stringify(Exit.isSuccess(exit) ? exit.value : null), 200)} ${problem}`
    yield* turn.whileBusy(turn.ask({ _tag: "TurnDown", key, exit: step.exit!, note }))
  }
})

/** PostgreSQL's timestamps end somewhere, and an infinite sleep does not. */
const longestTimerMs = Duration.toMillis("36500 days")

export const timerStep = ({ deferred, duration }: DurableClock) => ({
  ...deferredStep(deferred.name),
  dueInMs: Math.min(Math.ceil(Duration.toMillis(duration)), longestTimerMs),
})

export const setTimer = Effect.fnUntraced(function* (turn: Turn, clock: DurableClock) {
  const step = timerStep(clock)
  const stored = turn.history.replay(step.key)
  if ((stored?.dueInMs ?? stored?.exit) !== undefined) return
  const ordered = stored === undefined ? yield* turn.admit(step) : undefined
  yield* turn.whileBusy(turn.ask({ _tag: "Record", step: { ...step, ordered } }))
  turn.stale.openUnsafe()
})

/** Starts a child unless a run has done so before, and gives its result where the caller wants it. */
export const executeChild = Effect.fnUntraced(function* (
  turn: Turn,
  workflow: Workflow.Any,
  options: { executionId: string; payload: object; discard: boolean; detached?: boolean | undefined },
) {
  const { executionId, discard } = options
  const identity: StepIdentity = { key: `child:${executionId}`, kind: "child", name: workflow._tag }
  if (turn.history.replay(identity.key) === undefined) {
    const ordered = yield* turn.admit(identity)
    if (!discard && (turn.isCancelling || turn.waitsInCompensation)) return new Workflow.Suspended({})
    const payload = yield* encodePayload(workflow, options.payload)
    const { tenant } = yield* checkStart(workflow._tag, payload)
    // A child that a compensation starts has to outlive the cancel that it compensates for.
    const step = { ...identity, ordered, detached: options.detached || turn.closing || undefined }
    const { isForeign } = yield* turn.whileBusy(
      turn.ask({ _tag: "StartChild", step, key: executionId, tenant, payload }),
    )
    if (isForeign) return yield* new InvalidWorkflowInput({ workflow: workflow._tag, problem: foreignKeyProblem })
  }
  if (discard) return undefined
  const step = yield* waitFor(turn, identity.key)
  if (step === undefined) return new Workflow.Suspended({})
  const exit = yield* Effect.catch(decodeExit(workflow, step.exit!), (error) =>
    turn.halt(codeChanged(`the stored result of the child "${step.name}" ${misfit(error)}.`)),
  )
  deliver(turn, step)
  return new Workflow.Complete({ exit })
}, Effect.orDie)
