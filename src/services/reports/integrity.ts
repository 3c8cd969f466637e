import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"

/** One rule that stored data breaks, with a few of the ids or names that break it. */
export interface Finding {
  readonly check: string
  readonly message: string
  readonly count: number
  readonly examples: ReadonlyArray<string>
}

/** A rule that stored data should keep. `query` selects one column, which names whatever breaks it. */
export interface Invariant {
  readonly check: string
  readonly message: string
  readonly query: string
}

// The margins leave the engine's own repairs ample time, so that a finding is never a passing state.
const engineInvariants: ReadonlyArray<Invariant> = [
  {
    check: "job_without_worker",
    message: "Jobs count as running, but their worker is gone. Cancel and retry them.",
    query: `select id from cronqueue.job j
      where state = 'running' and started_at < cronqueue.now() - interval '1 hour'
        and not exists (select from cronqueue.worker where id = j.worker_id)`,
  },
  {
    check: "job_waiting",
    message: "Jobs have been due for more than a day. See what holds them with `why ID`.",
    query: `select id from cronqueue.job
      where state <> 'running' and batch_id is null and hold is distinct from 'blocked'
        and greatest(run_at, created_at) < cronqueue.now() - interval '1 day'`,
  },
  {
    check: "job_stranded",
    message:
      "Jobs are blocked, though no job is ahead of them. One may have been deleted by hand. Cancel and retry them.",
    query: `select id from cronqueue.job j
      where hold = 'blocked' and created_at < cronqueue.now() - interval '1 hour'
        and not exists (select from cronqueue.order_review)
        and not exists (select from cronqueue.dependency_now where job_id = j.id and parent_state = 'unfinished')
        and not exists (select from cronqueue.sequence_turn
          where tenant = j.tenant and sequence = j.meta ->> 'sequence' and cronqueue.keeps_turn(job_id) offset 0)
        and not exists (select from cronqueue.blocked_in_sequence
          where tenant = j.tenant and sequence = j.meta ->> 'sequence' and id < j.id offset 0)`,
  },
  {
    check: "batch_count",
    message: "The counts of unfinished batches do not match their jobs, so they cannot end. Cancel them.",
    query: `select id from cronqueue.batch_now b
      where finished_at is null and updated_at < cronqueue.now() - interval '1 hour'
        and total <> completed + failed + skipped + (select count(*) from cronqueue.job where batch_id = b.id)`,
  },
  {
    check: "schedule_stalled",
    message: "Schedules are more than a day behind. See why with `schedules show`.",
    query: `select source || '/' || key from cronqueue.schedule
      where retired_at is null and paused_at is null and not held
        and (next_at < cronqueue.now() - interval '1 day'
          -- These timings can come to an end, and then have no next slot.
          or next_at is null and not timing ?| array['until', 'rrule', 'calendar'])`,
  },
  {
    check: "notification_undelivered",
    message: "Notifications have not been delivered for a day. Check the service that gives their recipients.",
    query: `select id from cronqueue.notification
      where delivered_at is null and created_at < cronqueue.now() - interval '1 day'`,
  },
]

const findingsOf = ({ check, message, query }: Invariant) =>
  Cronqueue.use(
    ({ sql }) => sql<{ name: string; count: number }>`
      select broken.name::text, (count(*) over ())::float8 as count from (${sql.literal(query)}) as broken (name)
      order by broken.name limit 5`,
  ).pipe(
    Effect.map((rows): ReadonlyArray<Finding> =>
      rows.slice(0, 1).map(({ count }) => ({ check, message, count, examples: rows.map(({ name }) => name) })),
    ),
  )

/** What is off in the engine's tables, and by any further invariants of the caller's. It changes nothing. */
export const integrity = (further: ReadonlyArray<Invariant> = []) =>
  Effect.map(Effect.forEach([...engineInvariants, ...further], findingsOf), (findings): ReadonlyArray<Finding> =>
    findings.flat(),
  )
