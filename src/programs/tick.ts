import { Cause, type Duration, Effect, Option } from "effect"
import { type InvalidSetting, PassFailed } from "../domain/errors.ts"
import { messageOfCause } from "../domain/failure.ts"
import { countProblem, firstInvalid } from "../domain/setting-checks.ts"
import { budget, budgetProblem, within } from "../services/budget.ts"
import { Cronqueue } from "../services/cronqueue.ts"
import { json } from "../services/database/values.ts"
import { passLock } from "../services/pass-lock.ts"
import { beat } from "../services/queue/lease/workers.ts"
import * as Rights from "../services/rights.ts"
import { InPass } from "../services/schedules/in-pass.ts"
import { dispatcher } from "./actors/dispatcher.ts"
import { runHostSteps } from "./steps/host-steps.ts"
import { delivery, erasing, hookUpkeep, recovery, releasing, settling } from "./steps/housekeeping.ts"
import { pruning } from "./steps/pruning.ts"
import { makeScheduleSteps } from "./steps/schedule-steps.ts"
import { type Conditions, type EngineStep, noteFailure, readConditions, runStep } from "./steps/step.ts"
import { clockUpkeep, watching } from "./steps/watching.ts"
import { Watched } from "./worker/watched.ts"
import { startActors } from "./actors/start.ts"
import { asEngine, openWorker, type Worker } from "./worker/worker.ts"

/** How one pass differs from what the `Budget` Layer says. */
export interface TickOptions {
  /** For draining, from 5 to 55 seconds. */
  readonly budget?: Duration.Input | undefined
  readonly maxJobs?: number | undefined
  /** Drains only these types, with no lock and no steps. */
  readonly types?: ReadonlyArray<string> | undefined
}

/** What a pass did. The counts are of outcomes that were really stored. */
export interface PassSummary {
  /** Another pass held the lock, so this one did nothing. */
  readonly locked: boolean
  readonly processed: number
  readonly succeeded: number
  /** Runs after which the job waits for another: failed attempts, and snoozes too. */
  readonly retried: number
  readonly failed: number
  /** Skipped and cancelled jobs. */
  readonly skipped: number
  readonly durationMs: number
  readonly stoppedBy: "drained" | "budget" | "maxJobs" | "locked" | "switchedOff" | "maintenance"
}

const stopsInWords: Record<PassSummary["stoppedBy"], string> = {
  drained: "nothing more was due",
  budget: "its time was used up",
  maxJobs: "it reached its limit of jobs",
  locked: "another pass holds the lock",
  switchedOff: "the master switch is off",
  maintenance: "maintenance mode is on",
}

/** Whatever goes wrong in here ends the pass, and the one FATAL line names the place. */
const inStep =
  (step: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, PassFailed, R> =>
    Effect.catchCause(effect, (cause) =>
      Cause.hasInterruptsOnly(cause)
        ? Effect.interrupt
        : Effect.fail(new PassFailed({ step, problem: messageOfCause(cause) })),
    )

/** A step's failure is noted and the pass goes on. Its defect ends the pass. */
const passStep = (step: EngineStep, conditions: Conditions) =>
  runStep(step, conditions).pipe(
    Effect.catch((error) => noteFailure(step.name, Cause.fail(error))),
    inStep(step.name),
  )

const runSteps = Effect.fnUntraced(function* (worker: Worker, conditions: Conditions) {
  const { scheduler, reconciler } = yield* makeScheduleSteps
  // The beat marks silent workers as suspect, so that this pass or the next can rescue their jobs.
  const selfRepair = { ...recovery, run: Effect.andThen(beat(worker.lease.identity.id), recovery.run) }
  for (const step of [
    clockUpkeep,
    selfRepair,
    releasing,
    settling,
    erasing,
    pruning,
    hookUpkeep,
    ...scheduler,
    ...reconciler,
  ])
    yield* passStep(step, conditions)
  yield* inStep("the host's steps")(runHostSteps(conditions))
})

const drain = Effect.fnUntraced(function* (worker: Worker, options: TickOptions) {
  const allowed = yield* budget.current
  const limit = options.budget === undefined ? allowed.limit : within(options.budget)
  const context = yield* Effect.context<Cronqueue>()
  const claiming = dispatcher(worker, { maxJobs: options.maxJobs ?? allowed.maxJobs, types: options.types })
  const stopped = yield* limit(Effect.provideContext(Effect.scoped(claiming), context))
  return Option.getOrElse(stopped, () => "budget" as const)
}, inStep("draining"))

/** The part of a pass that holds the lock. */
const underLock = Effect.fnUntraced(
  function* (worker: Worker, options: TickOptions) {
    const { sql } = yield* Cronqueue
    yield* inStep("the heartbeat")(sql`update cronqueue.pass set heartbeat_at = cronqueue.now()`)
    const acquired = yield* inStep("the lock")(
      Effect.flatMap(passLock.current, (acquire) => acquire(worker.lease.identity.id)),
    )
    if (!acquired) return "locked" as const

    const conditions = yield* inStep("the switches")(readConditions)
    if (!conditions.master) return "switchedOff" as const
    if (conditions.maintenance)
      return yield* Effect.as(inStep("maintenance")(runHostSteps(conditions)), "maintenance" as const)
    yield* runSteps(worker, conditions)
    return yield* drain(worker, options)
  },
  Effect.scoped,
  Effect.provideService(InPass, true),
)

const sumUp = (
  { outcomes: { stored } }: Worker,
  stoppedBy: PassSummary["stoppedBy"],
  durationMs: number,
): PassSummary => {
  const {
    succeeded = 0,
    failed = 0,
    retried = 0,
    snoozed = 0,
    deferred = 0,
    interrupted = 0,
    skipped = 0,
    cancelled = 0,
  } = stored
  const counts = {
    succeeded,
    retried: retried + snoozed + deferred + interrupted,
    failed,
    skipped: skipped + cancelled,
  }
  const processed = Object.values(counts).reduce((sum, count) => sum + count)
  return { locked: stoppedBy === "locked", processed, ...counts, durationMs, stoppedBy }
}

export const summaryLine = ({ processed, succeeded, retried, failed, skipped, durationMs, stoppedBy }: PassSummary) =>
  `Pass: ${processed} processed, ${succeeded} succeeded, ${retried} retried, ${failed} failed, ${skipped} skipped ` +
  `in ${(durationMs / 1000).toFixed(1)} s. It stopped because ${stopsInWords[stoppedBy]}.`

const pass = Effect.fnUntraced(function* (worker: Worker, options: TickOptions) {
  const { sql, registry } = yield* Cronqueue
  const startedAt = worker.now()
  const whole = options.types === undefined
  const stoppedBy = yield* whole ? underLock(worker, options) : drain(worker, options)

  const { runs, outcomes } = worker
  yield* Watched.until([runs], () => runs.size === 0)
  const stored = Watched.until([outcomes], () => outcomes.size === 0)
  yield* inStep("storing outcomes")(Effect.timeout(stored, "1 minute"))
  if (stoppedBy === "drained" || stoppedBy === "budget" || stoppedBy === "maxJobs") {
    const conditions = yield* inStep("the switches")(readConditions)
    for (const step of [releasing, settling, delivery]) yield* passStep(step, conditions)
  }

  const summary = sumUp(worker, stoppedBy, Math.round(worker.now() - startedAt))
  if (whole && !summary.locked) {
    const types = [...registry.handlers.keys()]
    yield* inStep("the summary")(
      sql`update cronqueue.pass set summary = ${json({ ...summary, types })}, summed_up_at = cronqueue.now()`,
    )
    // After the summary, which tells status whether this pass left jobs only for lack of time.
    yield* passStep(watching, yield* inStep("the switches")(readConditions))
  }
  yield* Effect.logInfo(summaryLine(summary))
  return summary
})

/** Runs one pass: the steps in order, then due jobs until there are none or the budget is spent. */
export const tick = (options: TickOptions = {}): Effect.Effect<PassSummary, PassFailed | InvalidSetting, Cronqueue> =>
  Effect.gen(function* () {
    const invalid = firstInvalid(
      { budget: budgetProblem(options.budget), maxJobs: countProblem(options.maxJobs) },
      "a pass",
    )
    if (invalid !== undefined) return yield* invalid
    const worker = yield* inStep("taking a lease")(openWorker("pass"))
    yield* startActors(worker, new Map())
    return yield* asEngine(worker.engine)(pass(worker, options))
  }).pipe(
    Effect.scoped,
    // A user's request may start a pass, whose jobs are everyone's.
    Rights.unlimited,
    Effect.tapErrorTag("PassFailed", (error) => Effect.logFatal(error.message)),
  )
