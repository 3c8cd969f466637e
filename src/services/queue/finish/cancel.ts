import { Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import type { EndedJob, FinalOutcome, RunDetails } from "../../../domain/outcome.ts"
import { announce, Cronqueue, transaction } from "../../cronqueue.ts"
import { json, numbers, parsed } from "../../database/values.ts"
import { drawConsequences } from "../consequences.ts"

/** Ends the jobs that `lockedIds` selects. The caller draws the consequences, in the same transaction. */
export const withdraw = Effect.fnUntraced(function* (
  lockedIds: Statement.Fragment,
  outcome: FinalOutcome,
  details: RunDetails,
): Effect.fn.Return<Array<EndedJob>, SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const rows = yield* sql`select cronqueue.withdraw(array(${lockedIds}), ${outcome}, ${json(details)})`.values
  return parsed<Array<Omit<EndedJob, "outcome" | "details">>>(rows).map((job) => ({ ...job, outcome, details }))
})

export const cancelReason = "It was cancelled."

/** Ends the waiting jobs that match, and asks the workers of the running ones to interrupt them. */
export const cancelMatching = Effect.fnUntraced(function* (condition: Statement.Fragment, reason: string) {
  const { sql } = yield* Cronqueue
  // Locked first, so that no job slips from running to waiting between the two statements below.
  yield* sql`select count(*)::int from (select from cronqueue.job where ${condition} order by id for update) locked`
  const ended = yield* withdraw(
    sql`select id from cronqueue.job where ${condition} and state <> 'running' for update`,
    "cancelled",
    {
      reason,
    },
  )
  const running = yield* sql<{ id: number }>`
    update cronqueue.job set cancel_requested = true, replacement = null
    where ${condition} and state = 'running' returning id::float8 as id`
  if (running.length > 0) yield* announce({ _tag: "CancelRequested" })
  return { ended, running: running.map(({ id }) => id) }
})

/** Cancels jobs, from any instance, and gives the ids of those that were unfinished. Running ones are interrupted. */
export const cancelJobs = (
  ids: ReadonlyArray<number>,
  reason: string = cancelReason,
): Effect.Effect<ReadonlyArray<number>, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const { ended, running } = yield* cancelMatching(sql`id = any(${numbers(ids)})`, reason)
    yield* drawConsequences(ended)
    return [...ended.map(({ id }) => id), ...running]
  }).pipe(transaction)

export const scheduleRemoved = "Its schedule was removed."

export const cancelWaitingJobsOf = (
  scheduleIds: ReadonlyArray<number>,
): Effect.Effect<ReadonlyArray<EndedJob>, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    withdraw(
      sql`select id from cronqueue.job where schedule_id = any(${numbers(scheduleIds)}) and state <> 'running' order by id for update`,
      "cancelled",
      { reason: scheduleRemoved },
    ),
  ).pipe(Effect.tap(drawConsequences), transaction)

/** Of jobs that are back in line, cancels those whose schedule was retired while they ran. */
export const cancelIfRetired = Effect.fnUntraced(function* (jobIds: ReadonlyArray<number>) {
  if (jobIds.length === 0) return
  const { sql } = yield* Cronqueue
  const retired = yield* sql<{ id: number }>`
    select id::float8 from cronqueue.schedule
    where id = any(array(select schedule_id from cronqueue.job where id = any(${numbers(jobIds)})))
      and retired_at is not null`
  if (retired.length > 0) yield* cancelWaitingJobsOf(retired.map(({ id }) => id))
})

export const expireJobs = (limit: number): Effect.Effect<ReadonlyArray<EndedJob>, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const expired = sql`from cronqueue.job where expires_at <= cronqueue.now() and state <> 'running'`
    if ((yield* sql`select 1 ${expired} order by expires_at limit 1`).length === 0) return []
    return yield* withdraw(
      sql`select id ${expired} order by expires_at limit ${limit} for update skip locked`,
      "expired",
      {
        reason: "It was due before today and had not started.",
      },
    ).pipe(Effect.tap(drawConsequences), transaction)
  })
