import { Effect, Equal } from "effect"
import type { ExplainedSpan } from "../../domain/schedules/causes.ts"
import { joinSpans } from "../../domain/schedules/plan.ts"
import { nextSlot, type Timing } from "../../domain/schedules/timing.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"

/** A span of one schedule's slots, as the ledger holds it. */
export interface LedgerRow extends ExplainedSpan {
  readonly scheduleId: number
  readonly timing: Timing
  readonly jobId?: number | undefined
  readonly note?: string | undefined
  readonly backfilled?: boolean | undefined
  /** Of a group's slot, whose first job is `jobId`. */
  readonly members?: { readonly jobs: number; readonly skipped: number; readonly lastJobId: number } | undefined
}

/** The columns of a `LedgerRow`, from the ledger under the name `l`. */
export const ledgerColumns = `
  l.schedule_id::float8 as "scheduleId", l.outcome, l.slots::float8 as slots, l.timing, l.note, l.cause,
  extract(epoch from l.first_slot)::float8 * 1000 as first, extract(epoch from l.last_slot)::float8 * 1000 as last`

/** The jobs of the ledger entry `l` that have not succeeded. Write it after `from`; more conditions may follow. */
export const jobsOfEntry = `
  cronqueue.unsuccessful_jobs(l.schedule_id, l.job_id, coalesce((l.members->>'lastJobId')::bigint, l.job_id))
  where slot = l.first_slot`

const continues = (before: LedgerRow, after: LedgerRow) =>
  before.outcome === after.outcome &&
  (before.note ?? undefined) === (after.note ?? undefined) &&
  Equal.equals(before.cause ?? null, after.cause ?? null) &&
  Equal.equals(before.timing, after.timing) &&
  nextSlot(after.timing, before.last) === after.first

/** Gives each span that only continues the entry before it joined to that entry, and the entries so replaced. */
const joinToEarlier = Effect.fnUntraced(function* (rows: ReadonlyArray<LedgerRow>) {
  const { sql } = yield* Cronqueue
  const leading = rows.filter((row, i) => row.outcome !== "ran" && rows[i - 1]?.scheduleId !== row.scheduleId)
  if (leading.length === 0) return { rows, replaced: [] }
  const earlier = yield* sql<LedgerRow>`
    select ${sql.literal(ledgerColumns)}
    from jsonb_to_recordset(${json(leading.map(({ scheduleId, first }) => ({ id: scheduleId, first })))})
        as new(id bigint, first float8),
      lateral (select * from cronqueue.ledger where schedule_id = new.id and first_slot < to_timestamp(new.first / 1000)
               order by first_slot desc limit 1) l
    where l.job_id is null`
  const bySchedule = new Map(earlier.map((row) => [row.scheduleId, row]))
  const replaced: Array<LedgerRow> = []
  const joined = rows.map((row) => {
    const before = bySchedule.get(row.scheduleId)
    if (before === undefined || !continues(before, row)) return row
    replaced.push(before)
    return { ...row, ...joinSpans(before, row) }
  })
  return { rows: joined, replaced }
})

/**
 * Writes spans, in order within each schedule, in place of the `superseded` entries. The caller holds the schedules'
 * locks; should that ever fail, the primary key still refuses a slot's second firing.
 */
export const writeLedger = Effect.fnUntraced(function* (
  spans: ReadonlyArray<LedgerRow>,
  superseded: ReadonlyArray<LedgerRow> = [],
) {
  if (spans.length === 0) return
  const { sql } = yield* Cronqueue
  const { rows, replaced } = yield* joinToEarlier(spans)
  const gone = [...superseded, ...replaced].map(({ scheduleId, first }) => ({ id: scheduleId, first }))
  if (gone.length > 0) {
    yield* sql`
      delete from cronqueue.ledger using jsonb_to_recordset(${json(gone)}) as gone(id bigint, first float8)
      where schedule_id = gone.id and first_slot = to_timestamp(gone.first / 1000)`
  }
  yield* sql`
    insert into cronqueue.ledger
      (schedule_id, first_slot, last_slot, slots, outcome, timing, job_id, note, cause, members, backfilled, made_at)
    select "scheduleId", to_timestamp(first / 1000), to_timestamp(last / 1000), slots, outcome,
      case when "jobId" is null then timing end, "jobId", note, cause, members, backfilled is true,
      case when "jobId" is not null then cronqueue.now() end
    from jsonb_to_recordset(${json(rows)}) as span("scheduleId" bigint, first float8, last float8, slots bigint,
      outcome text, timing jsonb, "jobId" bigint, note text, cause jsonb, members jsonb, backfilled boolean)`
})
