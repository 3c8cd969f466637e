import { Effect, Exit } from "effect"
import { CurrentRun, type JobInCall } from "../../services/handler.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import type { ActiveRun } from "./active-run.ts"
import { admit, asEffect, type OnExit, trySuccess } from "./call-handler.ts"

type AnyExit = Exit.Exit<unknown, unknown>

/** Most steps have their answer at once, which saves a trip through the fiber for each job. */
const exitOf = <A, E, R>(effect: Effect.Effect<A, E, R>): Exit.Exit<A, E> | undefined =>
  Exit.isExit(effect) ? (effect as Exit.Exit<A, E>) : undefined

const jobInCall = (run: ActiveRun, payload: unknown, chosen: Map<ActiveRun, AnyExit>): JobInCall => ({
  payload,
  run,
  succeed: (result) => void chosen.set(run, Exit.succeed(result)),
  fail: (error) => void chosen.set(run, Exit.fail(error)),
  settle: (work) =>
    work.pipe(
      Effect.provideService(CurrentRun, run),
      Effect.exit,
      Effect.map((exit) => void chosen.set(run, exit)),
    ),
})

/**
 * Calls a handler with many jobs of its type. When the call is over, `onExit` gets each run's ending or the cause of
 * its failure. One job's cancel or timeout only aborts its own signal, since the others still need the call.
 */
export const callForMany = (runs: ReadonlyArray<ActiveRun>, onExit: OnExit): void => {
  const { handler } = runs[0]!
  const fork = Effect.runForkWith(handler.contextForMany)
  /** The outcomes of the jobs that do not end as the call does. */
  const chosen = new Map<ActiveRun, AnyExit>()
  /** The call is interrupted once none of its jobs wants it any more. */
  const wanting = new Set(runs)

  const call = Effect.gen(function* () {
    const jobs: Array<JobInCall> = []
    for (const run of runs) {
      const admission = admit(run)
      const admitted = exitOf(admission) ?? (yield* Effect.exit(admission))
      if (Exit.isSuccess(admitted)) {
        run.startTimeout(admitted.value)
        jobs.push(jobInCall(run, admitted.value, chosen))
      } else {
        chosen.set(run, admitted)
        wanting.delete(run)
      }
    }
    if (jobs.length > 0) yield* asEffect(handler.handle(jobs))
  })
  const attributes = { "job.type": handler.definition.name, "job.count": runs.length }
  const fiber = fork(
    handler.traced
      ? Effect.withSpan(call, `run ${handler.definition.name}`, { kind: "consumer", root: true, attributes })
      : call,
  )
  for (const run of runs) run.onStop(() => wanting.delete(run) && wanting.size === 0 && fiber.interruptUnsafe())

  const endAll = Effect.fnUntraced(function* (ofCall: AnyExit) {
    for (const run of runs) {
      const exit = chosen.get(run) ?? ofCall
      const ending: Effect.Effect<Ending, unknown> = Exit.isSuccess(exit)
        ? trySuccess(run, exit.value)
        : Exit.failCause(exit.cause)
      onExit(run, exitOf(ending) ?? (yield* Effect.exit(ending)))
    }
  })
  fiber.addObserver((exit) => void fork(endAll(exit)))
}
