import { Cause, Effect, Latch, Option } from "effect"
import * as Workflow from "effect/workflow/Workflow"
import { ExecutionNotFound } from "../../../domain/workflows.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { decodeExit } from "./codecs.ts"

interface Stored {
  readonly seq: number
  readonly state: string
  readonly exit: string | null
  readonly error: string | null
}

const resultOf = Effect.fnUntraced(function* (workflow: Workflow.Any, { state, exit, error }: Stored) {
  if (exit !== null) return new Workflow.Complete({ exit: yield* Effect.orDie(decodeExit(workflow, exit)) })
  if (state === "halted") return new Workflow.Suspended({ failed: true, cause: Cause.die(new Error(error ?? state)) })
  return state === "waiting" ? new Workflow.Suspended({}) : undefined
})

/** None while the execution runs, and where there is no such execution. */
export const pollExecution = Effect.fnUntraced(function* (workflow: Workflow.Any, id: string) {
  const { sql } = yield* Cronqueue
  const [stored] = yield* sql<Stored>`
    select seq::float8, state, exit, error from cronqueue.execution
    where seq = (select cronqueue.find_execution(${id})) and workflow = ${workflow._tag}`
  return Option.fromUndefinedOr(stored && (yield* resultOf(workflow, stored)))
})

/**
 * Waits until an execution has ended or, if `orSuspended`, has had to wait.
 * An instance that serves hears of the end, and looks by itself only in case that announcement was lost.
 */
export const awaitExecution = Effect.fnUntraced(function* (workflow: Workflow.Any, id: string, orSuspended: boolean) {
  const { sql, bus, mode, settings } = yield* Cronqueue
  const hears = mode === "serve" && !orSuspended
  const longestPollMs = !hears ? 1000 : settings.polls ? 30_000 : Infinity
  const news = Latch.makeUnsafe()
  let seq: number | undefined
  yield* bus.watch(["ExecutionEnded", "Poll"], (event) => {
    if (event._tag === "Poll" || seq === undefined || event.execution === seq) news.openUnsafe()
  })
  // The update waits for a run that is finishing the execution. So either it sees the end, or that run sees the mark.
  yield* sql`
    update cronqueue.execution set watched = true where seq = (select cronqueue.find_execution(${id})) and not watched and exit is null`
  for (let pollMs = hears ? longestPollMs : 20; ; pollMs = Math.min(pollMs * 2, longestPollMs)) {
    news.closeUnsafe()
    const [stored] = yield* sql<Stored>`
      select seq::float8, state, exit, error from cronqueue.execution where seq = (select cronqueue.find_execution(${id}))`
    if (stored === undefined) return yield* Effect.die(new ExecutionNotFound({ id }))
    seq = stored.seq
    const result = yield* resultOf(workflow, stored)
    if (result !== undefined && (orSuspended || result._tag === "Complete")) return result
    yield* pollMs === Infinity ? news.await : Effect.timeoutOption(news.await, pollMs)
  }
}, Effect.scoped)
