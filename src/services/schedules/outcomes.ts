import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { EndedJob } from "../../domain/outcome.ts"
import { scheduleName } from "../../domain/schedules/entry.ts"
import { inLocale } from "../../domain/text.ts"
import { announce, Cronqueue } from "../cronqueue.ts"
import { json, numbers } from "../database/values.ts"
import * as Notifications from "../notifications/notifications.ts"
import { loadSchedules } from "./load.ts"
import { releaseSchedules, withBacklog } from "./release.ts"

const FAILURES_TO_NOTIFY = 3

/** What several jobs of one schedule and tenant come to. */
interface Tally {
  readonly last: EndedJob
  readonly succeeded: boolean
  readonly succeededSlot: string | undefined
  /** Since the last success among them. */
  readonly failures: number
  readonly lastFailure: EndedJob | undefined
}

const keyOf = (scheduleId: number | null, tenant: string | null) => `${scheduleId} ${tenant ?? ""}`

const tally = (ended: ReadonlyArray<EndedJob>) => {
  const tallies = new Map<string, Tally>()
  for (const job of ended) {
    const before = tallies.get(keyOf(job.scheduleId, job.tenant))
    const [succeeded, failed] = [job.outcome === "succeeded", job.outcome === "failed"]
    // A manual run or a backfill is no proof that the time before it was covered.
    const slot = succeeded && job.meta.slot?.trigger === "schedule" ? job.meta.slot.scheduledFor : undefined
    tallies.set(keyOf(job.scheduleId, job.tenant), {
      last: job,
      succeeded: succeeded || before?.succeeded === true,
      succeededSlot: slot !== undefined && slot > (before?.succeededSlot ?? "") ? slot : before?.succeededSlot,
      failures: succeeded ? 0 : (before?.failures ?? 0) + Number(failed),
      lastFailure: failed ? job : before?.lastFailure,
    })
  }
  return tallies
}

const notifyOfStreak = Effect.fnUntraced(function* ({ id, scheduleId, tenant, details }: EndedJob) {
  const { sql } = yield* Cronqueue
  const [schedule] = yield* sql<{ source: string; key: string }>`
    select source, key from cronqueue.schedule where id = ${scheduleId}`
  if (schedule === undefined) return
  const name = scheduleName(schedule) + (tenant === null ? "" : ` (${tenant})`)
  const error = details.error?.localized ?? details.error?.message ?? ""
  yield* Notifications.send({
    kind: "schedule.failing",
    level: "error",
    administrators: true,
    email: true,
    tenant: tenant ?? undefined,
    title: {
      en: `The schedule ${name} has failed ${FAILURES_TO_NOTIFY} times in a row`,
      hu: `${name}: az ütemezett feladat egymás után ${FAILURES_TO_NOTIFY} alkalommal nem sikerült`,
    },
    message: { en: `Last error: ${inLocale(error, "en")}`, hu: `Utolsó hiba: ${inLocale(error, "hu")}` },
    data: { scheduleId, jobId: id },
  })
})

const recordResults = Effect.fnUntraced(function* (ended: ReadonlyArray<EndedJob>) {
  const { sql } = yield* Cronqueue
  const tallies = tally(ended)
  const results = Array.from(tallies.values(), ({ last, succeeded, succeededSlot, failures }) => ({
    schedule: last.scheduleId,
    tenant: last.tenant ?? "",
    job: last.id,
    outcome: last.outcome,
    succeeded,
    slot: succeededSlot,
    failures,
  }))
  const streaks = yield* sql<{ id: number; tenant: string; failures: number }>`
    with result as (
      select * from jsonb_to_recordset(${json(results)})
        as r(schedule bigint, tenant text, job bigint, outcome text, succeeded boolean, slot timestamptz, failures int)
    ), saved as (
      insert into cronqueue.schedule_result as old
        (schedule_id, tenant, job_id, outcome, finished_at, succeeded_slot, failures)
      select schedule, tenant, job, outcome, cronqueue.now(), slot, failures from result order by schedule, tenant
      on conflict (schedule_id, tenant) do update
      set job_id = excluded.job_id, outcome = excluded.outcome, finished_at = excluded.finished_at,
        succeeded_slot = greatest(old.succeeded_slot, excluded.succeeded_slot),
        failures = excluded.failures + case
          when (old.schedule_id, old.tenant) in (select schedule, tenant from result where succeeded) then 0
          else old.failures end
      returning schedule_id, tenant, failures
    )
    select schedule_id::float8 as id, tenant, failures from saved where failures >= ${FAILURES_TO_NOTIFY}`
  for (const { id, tenant, failures } of streaks) {
    const now = tallies.get(keyOf(id, tenant))
    if (now?.lastFailure && failures - now.failures < FAILURES_TO_NOTIFY) yield* notifyOfStreak(now.lastFailure)
  }
})

/** A slot whose job expired did not run after all. A group's entry stands for all its members, and stays. */
const markExpired = Effect.fnUntraced(function* (ended: ReadonlyArray<EndedJob>) {
  const expired = ended.flatMap(({ id, scheduleId, outcome, meta }) =>
    outcome === "expired" ? [{ id, schedule: scheduleId, slot: meta.slot?.scheduledFor }] : [],
  )
  if (expired.length === 0) return
  const { sql } = yield* Cronqueue
  yield* sql`
    update cronqueue.ledger set outcome = 'expired'
    from jsonb_to_recordset(${json(expired)}) as job(id bigint, schedule bigint, slot timestamptz)
    where schedule_id = job.schedule and first_slot = job.slot and job_id = job.id and note is null`
})

/** Starts the next waiting slots right here, so that one pass can work off a catch-up. */
const releaseNext = Effect.fnUntraced(function* (scheduleIds: ReadonlyArray<number>) {
  const { sql } = yield* Cronqueue
  const waiting = yield* sql<{ id: number }>`
    select distinct schedule_id::float8 as id from (${sql.literal(withBacklog)}) backlog
    where schedule_id = any(${numbers(scheduleIds)})`
  if (waiting.length === 0) return
  // The scheduler sees to what is left out here: a locked row, a fault, and groups, whose members may be the host's.
  const release = Effect.gen(function* () {
    const locked = yield* sql<{ id: number }>`
      select id::float8 from cronqueue.schedule
      where id = any(${numbers(waiting.map(({ id }) => id))}) and options->>'group' is null and not held
      for no key update skip locked`
    const { schedules, now } = yield* loadSchedules(locked.map(({ id }) => id))
    yield* releaseSchedules(schedules, now)
  })
  yield* Effect.ignore(sql.withTransaction(release))
  yield* announce({ _tag: "SchedulesChanged" })
})

/** Draws the consequences for their schedules of jobs that have ended, in the transaction that ends them. */
export const recordScheduleOutcomes = Effect.fnUntraced(function* (
  ended: ReadonlyArray<EndedJob>,
): Effect.fn.Return<void, SqlError, Cronqueue> {
  if (ended.length === 0) return
  yield* recordResults(ended)
  yield* markExpired(ended)
  yield* releaseNext(ended.flatMap(({ scheduleId }) => scheduleId ?? []))
})
