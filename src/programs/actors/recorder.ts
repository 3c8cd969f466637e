import { Effect } from "effect"
import { isSqlError } from "effect/sql/SqlError"
import { describeError, messageOf } from "../../domain/failure.ts"
import { sqlStateOf } from "../../services/queue/enqueue/add.ts"
import { recordReports } from "../../services/queue/finish/finish.ts"
import type { Report } from "../../services/queue/finish/ending.ts"
import { storeLiveStates } from "../../services/queue/lease/running.ts"
import { makeAcknowledge } from "../worker/acknowledge.ts"
import { statementTimeout } from "../worker/lifecycle.ts"
import type { Worker } from "../worker/worker.ts"

const mostAtOnce = 3000
const worthWriting = 1500
const lingerMs = 10

/** The oldest reports that can share a statement: one lease, and each job once. */
const nextBatch = (mailbox: ReadonlyArray<Report>, most: number) => {
  const ids = new Set<number>()
  const end = mailbox.findIndex(
    ({ job }, place) => place >= most || job.workerId !== mailbox[0]?.job.workerId || ids.size === ids.add(job.id).size,
  )
  return mailbox.slice(0, end === -1 ? undefined : end)
}

/** The report itself is at fault, so sending it again cannot help. */
const isRefusal = (error: { readonly _tag: string }) =>
  error._tag === "InvalidJob" || (isSqlError(error) && /^(22|23|54)/.test(sqlStateOf(error) ?? ""))

const asRefused = (report: Report, error: unknown): Report => ({
  job: report.job,
  startedAt: report.startedAt,
  endedAt: report.endedAt,
  outcome: "failed",
  details: {
    error: {
      ...describeError(error, {}),
      class: "permanent",
      message: `Its outcome could not be stored: ${messageOf(error)}`,
    },
  },
})

/**
 * Stores outcomes, many to a statement. A report leaves the mailbox only after its commit, so if the database is
 * away this actor dies, restarts, and sends it again.
 */
export const recorder = Effect.fnUntraced(function* (worker: Worker) {
  const { mailbox } = worker
  const acknowledge = yield* makeAcknowledge(worker)
  const mayLinger = () =>
    worker.engine.settings.polls && worker.held.size > mailbox.length && !mailbox.some(({ job }) => job.limited)
  // After a refusal, this many reports go one by one, to find the one at fault.
  let suspects = 0
  // Shrinks after a timeout, or a batch that is too much for a slow database would be tried whole for ever.
  let most = mostAtOnce

  while (true) {
    yield* worker.until(() => mailbox.length > 0)
    yield* Effect.yieldNow
    if (suspects === 0 && mailbox.length < worthWriting && mayLinger()) {
      const enough = worker.until(() => mailbox.length >= worthWriting || worker.held.size <= mailbox.length)
      yield* Effect.timeoutOption(enough, lingerMs)
    }
    const batch = nextBatch(mailbox, suspects > 0 ? 1 : most)
    yield* Effect.timeout(recordReports(batch, worker.now()), statementTimeout).pipe(
      Effect.map((accepted) => {
        mailbox.splice(0, batch.length)
        suspects = Math.max(0, suspects - 1)
        most = Math.min(mostAtOnce, most * 2)
        acknowledge(batch, accepted)
        worker.changed()
      }),
      Effect.catch((error) => {
        const [first] = batch
        if (error._tag === "TimeoutError" && batch.length > 1) {
          most = Math.ceil(batch.length / 4)
          return Effect.logWarning(`Storing ${batch.length} outcomes timed out. They go again, fewer at a time.`)
        }
        if (!isRefusal(error) || first === undefined) return Effect.fail(error)
        if (batch.length > 1) suspects = batch.length
        else mailbox[0] = asRefused(first, error)
        return batch.length === 1 && first.outcome === "failed" ? Effect.sleep("1 second") : Effect.void
      }),
    )
  }
})

/** Shows the progress and logs of jobs that run for more than a second. */
export const reporter = (worker: Worker) =>
  Effect.gen(function* () {
    yield* worker.until(() => worker.unshown.size > 0)
    yield* Effect.sleep("1 second")
    const states = [...worker.unshown].map((run) => ({ job: run.job, progress: run.lastProgress, logs: run.logs }))
    worker.unshown.clear()
    if (states.length > 0) yield* Effect.timeout(storeLiveStates(states), statementTimeout)
  }).pipe(Effect.forever)
