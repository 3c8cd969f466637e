import { Effect } from "effect"
import type { RunError } from "../../../domain/outcome.ts"
import { announce, Cronqueue, transaction } from "../../cronqueue.ts"
import { locks } from "../../database/locks.ts"
import { numbers } from "../../database/values.ts"
import { drawConsequences } from "../consequences.ts"
import { cancelIfRetired, cancelReason, withdraw } from "../finish/cancel.ts"

const mostRescues = 5

export const interruptedError: RunError = {
  class: "permanent",
  tag: "Interrupted",
  message: "Interrupted: its worker stopped in mid-run, and this type runs at most once. Retry it if that is safe.",
}

const killerError: RunError = {
  class: "permanent",
  tag: "KeepsKillingWorkers",
  message: `Its worker died while running it, again, after ${mostRescues} rescues. Look for a crash or a memory leak in its handler.`,
}

/** Revokes the workers whose lease has lapsed, and deals with the jobs of workers that are gone. */
export const rescueJobs = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const lapsed = sql`suspect_at <= cronqueue.now() - cronqueue.ms(lease_ms / 2)`
  const orphans = sql`from cronqueue.job where state = 'running' and worker_id not in (select id from cronqueue.worker)`
  const [needed] = yield* sql`
    select 1 where exists (select from cronqueue.worker where ${lapsed}) or (select min(worker_id) ${orphans}) is not null`
  if (needed === undefined) return 0

  return yield* transaction(
    Effect.gen(function* () {
      yield* sql`select pg_advisory_xact_lock(${locks.rescue}::int, 0)::text`
      yield* sql`
        with revoked as (delete from cronqueue.worker where ${lapsed} returning id)
        select pg_advisory_xact_lock(${locks.worker}::int, id)::text from revoked`
      const rows = yield* sql<{ id: number }>`select id::float8 as id ${orphans} for update skip locked`
      if (rows.length === 0) return 0

      const ids = numbers(rows.map(({ id }) => id))
      const locked = sql`select id from cronqueue.job where id = any(${ids})`
      const ended = [
        // A debounced payload has not had its run yet, whatever became of the one before it.
        ...(yield* withdraw(sql`${locked} and replacement is null and cancel_requested`, "cancelled", {
          reason: cancelReason,
        })),
        ...(yield* withdraw(
          sql`${locked} and replacement is null and type in (select name from cronqueue.job_type where at_most_once)`,
          "failed",
          { error: interruptedError },
        )),
        ...(yield* withdraw(sql`${locked} and replacement is null and rescues >= ${mostRescues}`, "failed", {
          error: killerError,
        })),
      ]
      yield* sql`select cronqueue.rescue(${ids})::text`
      yield* drawConsequences(ended)
      yield* cancelIfRetired(rows.map(({ id }) => id))
      yield* announce({ _tag: "JobsAvailable" })
      return rows.length
    }),
  )
})
