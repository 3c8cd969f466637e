import { Effect, FiberHandle } from "effect"
import { claimJobs, type ClaimRequest } from "../../services/queue/claim/claim.ts"
import { ClaimedJobs } from "../worker/claimed-jobs.ts"
import { ClaimTimer } from "../worker/claim-timer.ts"
import { Watched } from "../worker/watched.ts"
import { disownUnknown, statementTimeout, type Worker } from "../worker/worker.ts"

const longestSitMs = 250
const firstContendedWaitMs = 5
const longestContendedWaitMs = 1000
/** A pass waits this long for a rate to let a due job through, and otherwise leaves it to the next pass. */
const longestLimitWaitInPassMs = 10_000
/** Each band, priority and lane that has had jobs leaves an entry, so the list is emptied when it gets this long. */
const mostTurnsRemembered = 1000

const remembered = (turns: object) => (Object.keys(turns).length > mostTurnsRemembered ? {} : turns)

/** What ends a pass's draining. `serve` has none. */
export interface StopCondition {
  readonly maxJobs: number
  readonly types?: ReadonlyArray<string> | undefined
}

/** Whether the database may have work for this worker. A claim that comes back short says no, and a wake-up says yes. */
class Prospect extends Watched {
  #mayFindWork = true

  get mayFindWork(): boolean {
    return this.#mayFindWork
  }

  readonly wake = (): void => {
    this.#mayFindWork = true
    this.changed()
  }

  claiming(): void {
    this.#mayFindWork = false
  }
}

/** Starts jobs that have just been claimed, and ends each burst of starts once the event loop has had a turn. */
const startJobs = ({ runs, outcomes }: Worker, claimed: ClaimedJobs) => {
  const owners = [claimed, runs, outcomes]
  return Watched.until(owners, () => claimed.canStart || claimed.burst.hasBegun).pipe(
    Effect.map(() => claimed.startSome()),
    Effect.andThen(Watched.tellingOnce(owners, Effect.yieldNow)),
    Effect.map(() => claimed.burst.end()),
    Effect.forever,
  )
}

/** Gives back jobs that were fetched ahead if they have not started soon. */
const watchForSittingJobs = ({ runs }: Worker, claimed: ClaimedJobs) =>
  Effect.gen(function* () {
    yield* Watched.until([claimed, runs], () => claimed.isBackedUp)
    const startedWhenAllHave = claimed.started + claimed.size
    yield* Effect.sleep(longestSitMs)
    if (claimed.started < startedWhenAllHave && !claimed.canStart) claimed.giveBackPrefetched()
  }).pipe(Effect.forever)

/** Ends the wait of calls that have been gathering jobs for as long as they may. */
const watchGatherings = ({ now }: Worker, claimed: ClaimedJobs) =>
  Effect.gen(function* () {
    const { gatherings } = claimed
    yield* Watched.until([claimed], () => gatherings.nextDueAt < Infinity)
    const dueAt = gatherings.nextDueAt
    const sooner = Watched.until([claimed], () => gatherings.nextDueAt < dueAt)
    yield* Effect.timeoutOption(sooner, Math.max(0, Math.ceil(dueAt - now())))
    gatherings.noteTime(now())
  }).pipe(Effect.forever)

/**
 * Claims jobs and starts them, with one claim in flight while the last one's jobs run. However it ends, the jobs
 * that it has not started go back with no attempt used.
 */
export const dispatcher = Effect.fnUntraced(function* (worker: Worker, stop?: StopCondition) {
  const { lease, runs, outcomes, floors } = worker
  const { bus, registry, settings } = worker.engine
  const types = [...registry.handlers.keys()].filter((type) => stop?.types?.includes(type) ?? true)
  const claimed = new ClaimedJobs(worker, stop === undefined)
  const prospect = new Prospect()
  const timer = yield* FiberHandle.make()
  const claimTimer = new ClaimTimer(worker.now)
  yield* Effect.addFinalizer(() => Effect.sync(() => claimed.giveBackAll()))
  // A claim that failed or timed out may have been slow for want of floors.
  yield* Effect.addFinalizer(() => Effect.sync(() => floors.noteClaim(0, claimTimer.stop())))
  const wake = () => {
    // In this order, or a pass that is woken by the second could take itself for drained.
    prospect.wake()
    claimed.gatherings.noteMoreMayHaveCome()
  }
  yield* bus.watch(["JobsAvailable", "SwitchesChanged", "BreakerChanged", "Poll"], wake)

  const usedByBand = [0, 0, 0]
  let jobsLeft = stop?.maxJobs ?? Infinity
  let turns: object = {}
  let claimNumber = 0
  let contendedWaitMs = firstContendedWaitMs
  let expectsWorkSoon = false
  let sawEndOfBacklog = false
  let expectsFew = false

  /** Each type's top-ups go round its tenants by themselves, so they cost no tenant its turn at other types. */
  const turnsOfTopUps = new Map<string, object>()
  let lastWasTopUp = false

  const wantsJobs = () => (prospect.mayFindWork || claimed.hasReservedSlot) && claimed.wanted > 0
  const shouldClaim = () => (wantsJobs() || claimed.topUp !== undefined) && lease.isValid && jobsLeft > 0
  const isDrained = () => !prospect.mayFindWork && !expectsWorkSoon && runs.size + outcomes.size === 0
  const isOver = () => stop !== undefined && claimed.size === 0 && (jobsLeft === 0 || isDrained())

  /** Sends a claim and counts what it brings. Gives nothing if the worker has lost its lease. */
  const send = Effect.fnUntraced(function* (request: Pick<ClaimRequest, "types" | "wanted" | "free_slots" | "turns">) {
    const wanted = Math.min(request.wanted, jobsLeft)
    lease.claimSent()
    claimTimer.start()
    const claim = yield* claimJobs(worker.forClaims, lease.identity, {
      ...request,
      wanted,
      free_slots: Math.min(request.free_slots, wanted),
      expects_few: expectsFew && !floors.areInUse,
      number: claimNumber,
      instance_room: claimed.instanceRoom,
      busy_by_band: claimed.busyByBand,
      pass_jobs: stop && Math.min(stop.maxJobs, 2 ** 31 - 1),
      pass_used_by_band: usedByBand,
      floors: floors.byType,
    })
    const tookMs = claimTimer.stop()
    if (claim === undefined) return undefined
    lease.claimAccountedFor()
    jobsLeft -= claim.jobs.length
    if (stop !== undefined) for (const { band } of claim.jobs) if (band !== null) usedByBand[band]!++
    floors.noteClaim(claim.jobs.length, tookMs)
    return claim
  })

  const topUp = Effect.fnUntraced(function* ({ type, wanted }: { readonly type: string; readonly wanted: number }) {
    claimed.gatherings.noteToppingUp(type)
    const claim = yield* send({ types: [type], wanted, free_slots: wanted, turns: turnsOfTopUps.get(type) ?? {} })
    if (claim === undefined) return wake()
    turnsOfTopUps.set(type, remembered(claim.outlook.turns))
    claimed.addTopUp(type, claim)
  })

  const claimOnce = Effect.gen(function* () {
    prospect.claiming()
    const claim = yield* send({ types, wanted: claimed.wanted, free_slots: claimed.freeSlots, turns })
    if (claim === undefined) return wake()

    const { outlook } = claim
    turns = remembered(outlook.turns)
    if (claim.jobs.length > 0) claimNumber++
    expectsWorkSoon = outlook.contended || (outlook.limitWaitMs ?? Infinity) <= longestLimitWaitInPassMs
    if (outlook.more) prospect.wake()
    expectsFew = !outlook.more && claim.jobs.length <= settings.concurrency
    sawEndOfBacklog ||= !outlook.more
    claimed.add(claim)
    worker.firstClaim.pass()
    if (outlook.expired) yield* bus.publish({ _tag: "JobsExpired" })

    const waitMs = Math.min(outlook.waitMs ?? Infinity, outlook.contended ? contendedWaitMs : Infinity)
    const wasShutOut = outlook.contended && claim.jobs.length === 0
    contendedWaitMs = wasShutOut ? Math.min(2 * contendedWaitMs, longestContendedWaitMs) : firstContendedWaitMs
    if (prospect.mayFindWork) return
    if (waitMs === Infinity) yield* FiberHandle.clear(timer)
    else yield* FiberHandle.run(timer, Effect.map(Effect.sleep(Math.max(1, Math.ceil(waitMs))), wake))
  })

  const claimJobsUntilOver = Effect.gen(function* () {
    yield* worker.claimsConnected
    while (true) {
      yield* Watched.until([prospect, claimed, lease, runs, outcomes], () => shouldClaim() || isOver())
      // Slots that free up together are filled by one claim.
      if (runs.size > 0 && claimed.size === 0 && claimed.wanted < settings.concurrency) yield* Effect.yieldNow
      if (!shouldClaim()) {
        if (isOver()) return jobsLeft === 0 ? ("maxJobs" as const) : ("drained" as const)
      } else if (lease.mayOwnUnknownJobs) {
        yield* Effect.timeout(
          disownUnknown(worker, () => claimed.jobs),
          statementTimeout,
        )
      } else {
        // The two kinds of claim take turns, so that neither can keep the other waiting.
        const call = lastWasTopUp && wantsJobs() ? undefined : claimed.topUp
        lastWasTopUp = call !== undefined
        yield* call === undefined ? claimOnce : topUp(call)
        if (jobsLeft === 0) claimed.gatherings.stopWaiting()
      }
    }
  })

  const noticeFirstLull = Watched.until(
    [claimed, runs, outcomes],
    () => sawEndOfBacklog && claimed.size + runs.size + outcomes.size === 0,
  )
  yield* Effect.forkScoped(Effect.map(noticeFirstLull, () => worker.underWay.pass()))

  return yield* Effect.raceAllFirst([
    startJobs(worker, claimed),
    watchForSittingJobs(worker, claimed),
    watchGatherings(worker, claimed),
    claimTimer.failOnTimeout,
    floors.survey(types, worker.now, prospect.wake),
    claimJobsUntilOver,
  ])
})
