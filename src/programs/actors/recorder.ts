import { Effect } from "effect"
import { describeError, messageOf } from "../../domain/failure.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import { troubleOf } from "../../services/database/errors.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import { setAside, storeEndings } from "../../services/queue/finish/finish.ts"
import { startWaitingSlots } from "../../services/schedules/freed.ts"
import { warmUp } from "../worker/connections.ts"
import type { Group } from "../worker/outcomes.ts"
import { Watched } from "../worker/watched.ts"
import { statementTimeout, type Worker } from "../worker/worker.ts"

const mostAtOnce = 3000
const mostResultBytesAtOnce = 8 * 1024 * 1024
/** While handlers are still running, fewer outcomes than this wait a moment for company. */
const worthWriting = 1500
const lingerMs = 10
/** Jobs that wait for a slot promise more company, and each statement takes time from them. */
const lingerInBacklogMs = 25
/** How long outcomes wait for another transaction's lock before they are set apart, and how long once they are. */
const freshLockWaitMs = 100
const apartLockWaitMs = 20
const stuckRetryMs = 1000

/** The oldest endings that can share a statement: one lease, and each job once. */
const nextBatch = (fresh: ReadonlyArray<Ending>) => {
  const ids = new Set<number>()
  const mayRepeat = fresh.some(({ job }) => job.run > 1)
  let bytes = 0
  const end = fresh.findIndex(({ job, resultBytes = 0 }, place) => {
    bytes += resultBytes
    if (place >= mostAtOnce || bytes > mostResultBytesAtOnce) return true
    return job.workerId !== fresh[0]?.job.workerId || (mayRepeat && ids.size === ids.add(job.id).size)
  })
  return fresh.slice(0, end === -1 ? undefined : end)
}

/** Gives the endings that were accepted. In an outage it fails, so the Recorder restarts with backoff and sends them again. */
const tryToStore = (worker: Worker, endings: ReadonlyArray<Ending>, lockWaitMs: number) =>
  storeEndings(endings, worker.now(), lockWaitMs).pipe(
    Effect.provideService(Cronqueue, worker.forOutcomes),
    Effect.timeout(statementTimeout),
    Effect.tap(({ freedSchedules }) => startWaitingSlots(freedSchedules)),
    Effect.map(({ accepted }) => ({ accepted })),
    Effect.catch((error) => {
      const trouble = error._tag === "TimeoutError" ? "timeout" : troubleOf(error)
      // A lock that is in the way says nothing against this worker, and no other would do better.
      worker.outcomes.noteFailing(trouble !== "contention")
      return trouble === "outage" ? Effect.fail(error) : Effect.succeed({ trouble, error })
    }),
  )

/** Such an ending is stored without waiting for company. */
const letsAnotherStart = ({ job }: Ending) => job.limited || job.meta.sequence !== undefined

/** Kept out of the generator below, which could hold each batch in memory long after it is stored. See `storeEndings`. */
const storeNextBatch = (worker: Worker) =>
  Effect.suspend(() => {
    const { outcomes } = worker
    const batch = nextBatch(outcomes.fresh)
    return Effect.map(tryToStore(worker, batch, freshLockWaitMs), (result) =>
      "accepted" in result ? outcomes.freshStored(batch.length, result.accepted) : outcomes.setFreshApart(batch.length),
    )
  })

const storeFresh = (worker: Worker) =>
  Effect.gen(function* () {
    const { runs, outcomes } = worker
    yield* Watched.until([outcomes], () => outcomes.fresh.length > 0)
    yield* Effect.yieldNow
    const mayLinger = worker.engine.settings.polls && !outcomes.fresh.some(letsAnotherStart)
    const isEnough = () => outcomes.fresh.length >= worthWriting || (runs.size === 0 && !outcomes.moreWillStart)
    if (mayLinger && !isEnough()) {
      const waitMs = outcomes.moreWillStart ? lingerInBacklogMs : lingerMs
      yield* Effect.timeoutOption(Watched.until([outcomes, runs], isEnough), waitMs)
    }
    yield* storeNextBatch(worker)
  }).pipe(Effect.forever)

const asFailure = ({ job, startedAt, endedAt }: Ending, error: unknown): Ending => {
  const message = `Its outcome could not be stored: ${messageOf(error)}`
  const details = { error: { ...describeError(error, {}), class: "permanent" as const, message } }
  return { job, startedAt, endedAt, outcome: "failed", details }
}

/** The one ending of `group` is what the database will not store. */
const giveUpOn = Effect.fnUntraced(function* (worker: Worker, group: Group, trouble: string, error: unknown) {
  const { outcomes } = worker
  const ending = group.endings[0]!
  if (trouble === "refusal") {
    const result = yield* tryToStore(worker, [asFailure(ending, error)], apartLockWaitMs)
    if ("accepted" in result) return outcomes.groupStored(group, result.accepted)
  }
  const cause = messageOf(error)
  const { type, id } = ending.job
  yield* Effect.timeout(setAside(ending, worker.now(), cause), statementTimeout).pipe(
    Effect.andThen(Effect.logError(`The outcome of ${type} job ${id} could not be stored, and is set aside: ${cause}`)),
    Effect.match({
      onSuccess: () => outcomes.groupStored(group, []),
      onFailure: () => outcomes.postponeGroup(group, stuckRetryMs),
    }),
  )
})

/** Halves each group that fails until it has found the ending at fault. The others are stored on the way. */
const storeThoseSetApart = (worker: Worker) =>
  Effect.gen(function* () {
    const { outcomes } = worker
    yield* Watched.until([outcomes], () => outcomes.nextGroup !== undefined)
    const group = outcomes.nextGroup!
    const waitMs = Math.ceil(group.retryAt - worker.now())
    if (waitMs > 0) {
      const another = Watched.until([outcomes], () => outcomes.nextGroup !== group)
      return yield* Effect.timeoutOption(another, waitMs)
    }

    const result = yield* tryToStore(worker, group.endings, apartLockWaitMs)
    if ("accepted" in result) outcomes.groupStored(group, result.accepted)
    else if (group.endings.length > 1) outcomes.splitGroup(group)
    else if (result.trouble === "contention" || result.trouble === "timeout")
      outcomes.postponeGroup(group, stuckRetryMs)
    else yield* giveUpOn(worker, group, result.trouble, result.error)
  }).pipe(Effect.forever)

/** Has the door compiled and planned while the first jobs run, and not only once their outcomes are waiting. */
const warmUpDoor = ({ underWay, forOutcomes: { sql } }: Worker) =>
  underWay.isPassed ? Effect.void : warmUp(sql`select cronqueue.end_runs(row(0, '{}', '{}', '{}', '{}', '{}'))::text`)

/** Stores outcomes, many to a statement. Those that meet trouble are tried on the side, and hold up no others. */
export const recorder = (worker: Worker) =>
  Effect.andThen(warmUpDoor(worker), Effect.raceFirst(storeFresh(worker), storeThoseSetApart(worker)))
