import { Effect, Exit } from "effect"
import { CurrentRun, type JobInCall } from "../../services/handler.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import type { ActiveRun, Interruptible } from "./active-run.ts"
import type { BoundHandler } from "./bound-handlers.ts"
import { admit, asEffect, type OnExit, trySuccess } from "./call-handler.ts"

type AnyExit = Exit.Exit<unknown, unknown>

/** The outcomes of the jobs that do not end as their call does. */
type Chosen = Map<ActiveRun, AnyExit>

/** Most steps have their answer at once, which saves a trip through the fiber for each job. */
const exitOf = <A, E, R>(effect: Effect.Effect<A, E, R>): Exit.Exit<A, E> | undefined =>
  Exit.isExit(effect) ? (effect as Exit.Exit<A, E>) : undefined

class CalledJob implements JobInCall {
  readonly payload: unknown
  readonly run: ActiveRun
  readonly #chosen: Chosen

  constructor(payload: unknown, run: ActiveRun, chosen: Chosen) {
    this.payload = payload
    this.run = run
    this.#chosen = chosen
  }

  // Getters, so that a handler can destructure them and a job that does not use them allocates nothing.

  get succeed() {
    return (result: unknown) => void this.#chosen.set(this.run, Exit.succeed(result))
  }

  get fail() {
    return (error: unknown) => void this.#chosen.set(this.run, Exit.fail(error))
  }

  get settle() {
    return <R>(work: Effect.Effect<unknown, unknown, R>) =>
      work.pipe(
        Effect.provideService(CurrentRun, this.run),
        Effect.exit,
        Effect.map((exit) => void this.#chosen.set(this.run, exit)),
      )
  }
}

/** One call of a handler, and what has been decided about its jobs. */
interface Call {
  readonly handler: BoundHandler
  readonly runs: ReadonlyArray<ActiveRun>
  readonly chosen: Chosen
  /** The runs that were not given to the handler. */
  readonly refused: Set<ActiveRun>
}

// These two are made once, and not for each call. V8 keeps a generator function, with all that it can see, until the
// next full garbage collection.

const callWithAdmitted = Effect.fnUntraced(function* ({ handler, runs, chosen, refused }: Call) {
  const jobs: Array<JobInCall> = []
  for (const run of runs) {
    const admission = admit(run)
    const admitted = exitOf(admission) ?? (yield* Effect.exit(admission))
    if (Exit.isSuccess(admitted)) {
      run.startTimeout(admitted.value)
      jobs.push(new CalledJob(admitted.value, run, chosen))
    } else {
      chosen.set(run, admitted)
      refused.add(run)
    }
  }
  if (jobs.length > 0) yield* asEffect(handler.handle(jobs))
})

const endAll = Effect.fnUntraced(function* ({ runs, chosen }: Call, ofCall: AnyExit, onExit: OnExit) {
  for (const run of runs) {
    const exit = chosen.get(run) ?? ofCall
    const ending: Effect.Effect<Ending, unknown> = Exit.isSuccess(exit)
      ? trySuccess(run, exit.value)
      : Exit.failCause(exit.cause)
    onExit(run, exitOf(ending) ?? (yield* Effect.exit(ending)))
  }
})

/**
 * Calls a handler with many jobs of its type. When the call is over, `onExit` gets each run's ending or the cause of
 * its failure. One job's cancel or timeout only aborts its own signal, since the others still need the call.
 */
export const callForMany = (runs: ReadonlyArray<ActiveRun>, onExit: OnExit): void => {
  const { handler } = runs[0]!
  const fork = Effect.runForkWith(handler.contextForMany)
  const call: Call = { handler, runs, chosen: new Map(), refused: new Set() }
  const work = callWithAdmitted(call)
  const attributes = { "job.type": handler.definition.name, "job.count": runs.length }
  const fiber = fork(
    handler.traced
      ? Effect.withSpan(work, `run ${handler.definition.name}`, { kind: "consumer", root: true, attributes })
      : work,
  )

  const isWanted = (run: ActiveRun) => run.stopReason === undefined && !call.refused.has(run)
  // Runs that are stopped together are stopped in order, so the last is the likeliest to want the call still.
  const shared: Interruptible = { interruptUnsafe: () => runs.findLast(isWanted) ?? fiber.interruptUnsafe() }
  for (const run of runs) run.waitsFor(shared)
  fiber.addObserver((exit) => void fork(endAll(call, exit, onExit)))
}
