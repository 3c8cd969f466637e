import { Effect, type Exit, FiberSet, type Scope } from "effect"
import * as Workflow from "effect/workflow/Workflow"
import type { WorkflowEngine, WorkflowInstance } from "effect/workflow/WorkflowEngine"
import { currentTurn } from "../../services/workflows/engine/turn.ts"

export type InWorkflow = WorkflowEngine | WorkflowInstance | Scope.Scope

/** A step, a sleep or a wait that the function has asked for, and how its Promise is settled. */
export interface Request {
  readonly effect: Effect.Effect<unknown, unknown, InWorkflow>
  readonly answer: (exit: Exit.Exit<unknown, unknown>) => void
}

/** By the next turn of the event loop, the function has run on to whatever it awaits next. */
const nextTurn = Effect.promise(() => new Promise<void>((resolve) => setImmediate(resolve)))

/**
 * Runs an async function as the body of a workflow.
 *
 * The function asks for steps, and this fiber takes them. Effect suspends a workflow by interrupting the fiber that has
 * to wait. That request is then never answered, so no `catch` or `finally` of the function can see a suspension.
 *
 * A request that comes alone runs on the workflow's own fiber, where the engine notices changed code. Requests that
 * overlap, as in `Promise.all`, each get a fiber. The function's end takes effect only when all of those have ended or
 * have to wait, so that each step that has run is known, and can be undone, in every replay alike.
 */
export const conduct = Effect.fnUntraced(function* (start: (ask: (request: Request) => void) => Promise<unknown>) {
  const turn = yield* currentTurn
  const branches = yield* FiberSet.make()
  const fork = yield* FiberSet.runtime(branches)<InWorkflow>()
  const asked: Array<Request> = []
  /** Requests that have begun. One that has to wait for a later run stays counted. */
  let unanswered = 0
  /** How many calls of `listen` are under way. */
  let listeners = 0
  let end: Effect.Effect<unknown, unknown> | undefined
  let wake: (() => void) | undefined

  const forkAsked = () => {
    const requests = asked.splice(0)
    unanswered += requests.length
    for (const request of requests) fork(take(request))
  }

  /**
   * Resumes the function, and gathers what it asks for next. The turn counts as busy meanwhile, or a wait in another
   * branch would find all quiet, and suspend.
   */
  const listen = (resume: () => void, afterwards?: () => void) =>
    turn.whileBusy(
      Effect.suspend(() => {
        listeners++
        resume()
        return Effect.map(nextTurn, () => {
          listeners--
          afterwards?.()
        })
      }),
    )

  const take = ({ effect, answer }: Request): Effect.Effect<void, never, InWorkflow> =>
    Effect.flatMap(Effect.exit(effect), (exit) =>
      listen(
        () => answer(exit),
        // With no other request open, the next ones are left to the workflow's own fiber.
        () => --unanswered > 0 && forkAsked(),
      ),
    )

  const ask = (request: Request) => {
    asked.push(request)
    // The function has awaited something that is not ours, and comes back while a step is under way.
    if (listeners === 0 && unanswered > 0) forkAsked()
    else wake?.()
  }

  const finish = (outcome: Effect.Effect<unknown, unknown>) => {
    end = outcome
    wake?.()
  }

  yield* listen(
    () =>
      void start(ask).then(
        (value) => finish(Effect.succeed(value)),
        (error: unknown) => finish(Effect.fail(error)),
      ),
  )
  while (true) {
    if (asked.length === 1 && unanswered === 0 && end === undefined) {
      unanswered++
      yield* take(asked.pop()!)
      continue
    }
    forkAsked()
    yield* FiberSet.awaitEmpty(branches)
    if (asked.length > 0) continue
    if (end !== undefined) return yield* end
    if (unanswered > 0) return yield* Workflow.suspend(turn.instance)
    yield* Effect.promise(() => new Promise<void>((resolve) => (wake = resolve)))
  }
}, Effect.scoped)
