import { Effect, FiberHandle } from "effect"
import { Band, claimJobs } from "../../services/queue/claim/claim.ts"
import { disownUnknown, statementTimeout } from "../worker/lifecycle.ts"
import { Line } from "../worker/line.ts"
import type { Runner } from "../worker/runner.ts"
import type { Worker } from "../worker/worker.ts"

/** Quick jobs never wait, so the event loop is given a turn for the claim and the outcomes that are in flight. */
const startsBetweenYields = 250
const longestSitMs = 250
const firstBusyWaitMs = 5
const longestBusyWaitMs = 1000
/** A pass waits this long for a rate to let a due job through, and otherwise leaves it to the next pass. */
const longestHoldInPassMs = 10_000
const mostTurns = 1000

/** What ends a pass's draining. `serve` has none. */
export interface StopCondition {
  readonly maxJobs: number
  readonly types?: ReadonlyArray<string> | undefined
}

const starter = (worker: Worker, line: Line, start: Runner) =>
  Effect.gen(function* () {
    yield* worker.until(() => line.canStart)
    for (let started = 0; line.canStart && started < startsBetweenYields; started++) {
      const job = line.take()
      const startable = worker.leased && job.workerId === worker.identity.id && !worker.isCancelled(job)
      if (startable && worker.leaseLeftMs() > 0) start(job, line.ended)
      else line.giveBack([job])
    }
    worker.changed()
    yield* Effect.yieldNow
  }).pipe(Effect.forever)

const sitWatch = (worker: Worker, line: Line) =>
  Effect.gen(function* () {
    yield* worker.until(() => line.head !== undefined && !line.canStart)
    const waiting = line.waiting
    const taken = line.taken
    yield* Effect.sleep(longestSitMs)
    if (line.taken - taken < waiting && !line.canStart) line.giveBackPrefetched()
  }).pipe(Effect.forever)

const claimer = Effect.fnUntraced(function* (worker: Worker, line: Line, stop: StopCondition | undefined) {
  const { bus, registry } = worker.engine
  const types = [...registry.handlers.keys()].filter((type) => stop?.types?.includes(type) ?? true)
  const timer = yield* FiberHandle.make()
  const claimedByBand = [0, 0, 0]
  let left = stop?.maxJobs ?? Infinity
  let turns: object = {}
  let claims = 0
  let busyWaitMs = firstBusyWaitMs
  let mayFindWork = true
  let workIsHeld = false

  const wake = () => {
    mayFindWork = true
    worker.changed()
  }
  yield* bus.watch(["JobsAvailable", "SwitchesChanged", "BreakerChanged", "Poll"], wake)
  const shouldClaim = () => (mayFindWork || line.hasReservedSlot) && worker.leased && left > 0 && line.want > 0
  const isOver = () =>
    stop !== undefined && (left === 0 ? line.waiting === 0 : !mayFindWork && !workIsHeld && worker.held.size === 0)

  while (true) {
    yield* worker.until(() => shouldClaim() || isOver())
    // Slots that free up together are filled by one claim.
    if (worker.runs.size > 0 && line.waiting === 0) yield* Effect.yieldNow
    if (!shouldClaim()) {
      if (isOver()) return left === 0 ? ("maxJobs" as const) : ("drained" as const)
      continue
    }
    if (worker.uncertain) {
      yield* Effect.timeout(disownUnknown(worker), statementTimeout)
      continue
    }

    mayFindWork = false
    worker.uncertain = true
    const want = Math.min(line.want, left)
    const claim = yield* Effect.timeout(
      claimJobs(worker.identity, {
        types,
        want,
        slots: Math.min(line.slots, want),
        state: {
          claims,
          turns,
          held: line.heldByBand,
          room: line.room,
          ...(stop !== undefined && { passJobs: Math.min(stop.maxJobs, 2 ** 31 - 1), passUsed: claimedByBand }),
        },
      }),
      statementTimeout,
    )
    if (claim === undefined) {
      mayFindWork = true
      continue
    }
    worker.uncertain = false

    turns = Object.keys(claim.turns).length > mostTurns ? {} : claim.turns
    if (claim.jobs.length > 0) claims = (claims + 1) % 4
    left -= claim.jobs.length
    if (stop !== undefined) for (const { band } of claim.jobs) if (band <= Band.batch) claimedByBand[band]!++
    mayFindWork ||= claim.more
    workIsHeld = claim.busy || (claim.heldMs ?? Infinity) <= longestHoldInPassMs
    line.add(claim)
    worker.changed()

    if (claim.expired) yield* bus.publish({ _tag: "JobsExpired" })
    const waitMs = Math.min(claim.waitMs ?? Infinity, claim.busy ? busyWaitMs : Infinity)
    busyWaitMs = claim.busy && claim.jobs.length === 0 ? Math.min(2 * busyWaitMs, longestBusyWaitMs) : firstBusyWaitMs
    if (mayFindWork) continue
    if (waitMs === Infinity) yield* FiberHandle.clear(timer)
    else yield* FiberHandle.run(timer, Effect.map(Effect.sleep(Math.max(1, Math.ceil(waitMs))), wake))
  }
})

/**
 * Claims jobs and starts them, with one claim in flight while the last one's jobs run. However it ends, the jobs
 * that it has not started go back with no attempt used.
 */
export const dispatcher = Effect.fnUntraced(function* (worker: Worker, start: Runner, stop?: StopCondition) {
  const line = new Line(worker)
  yield* Effect.addFinalizer(() => Effect.sync(() => line.giveBackAll()))
  return yield* Effect.raceAllFirst([starter(worker, line, start), sitWatch(worker, line), claimer(worker, line, stop)])
})
