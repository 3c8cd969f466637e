import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Statement } from "effect/sql"
import type { FinalOutcome } from "../../domain/outcome.ts"
import { CALENDAR_PREFIX, type WeekdayName } from "../../domain/schedules/calendar-rows.ts"
import { scheduleName } from "../../domain/schedules/entry.ts"
import { InvalidSchedule, ScheduleNotFound } from "../../domain/schedules/errors.ts"
import type { CatchUp, Overlap, SCHEDULE_STATES } from "../../domain/schedules/plan.ts"
import type { Timing } from "../../domain/schedules/timing.ts"
import { isStorable, type Text } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"
import { JsonReader, withParsed } from "../database/json-reader.ts"
import { hasWords } from "../database/search.ts"
import * as Rights from "../rights.ts"
import type { EntryProblem } from "./prepare.ts"

/** A schedule's id, its name (`source/key`, or a key that only one source has), or its source and key. */
export type ScheduleRef = number | string | { readonly source: string; readonly key: string }

/** A schedule as an operator sees it. */
export interface ScheduleInfo {
  readonly id: number
  readonly name: string
  readonly source: string
  readonly key: string
  readonly type: string
  readonly tenant: string | null
  readonly group: string | null
  readonly description: Text | null
  /** `paused` is an operator's choice; `inactive` and `retired` are the source's. */
  readonly state: (typeof SCHEDULE_STATES)[number]
  readonly active: boolean
  readonly paused: boolean
  readonly timing: Timing
  readonly payload: unknown
  readonly catchUp: CatchUp
  readonly overlap: Overlap
  readonly allowsBackfill: boolean
  /** How long it may go without a success, where its entry says. */
  readonly expectWithinSeconds: number | null
  /** Null for an active schedule whose timing has ended. */
  readonly nextAt: Date | null
  /** The latest slot in the ledger. */
  readonly lastSlot: Date | null
  /** When its last job ended. */
  readonly lastRunAt: Date | null
  /** Of its last job. For a group that has a failing member, of that member's last job. */
  readonly lastOutcome: FinalOutcome | null
  readonly lastJobId: number | null
  /** The last slot that succeeded. */
  readonly lastSuccessAt: Date | null
  /** Failed runs in a row; for a group, those of its worst member. */
  readonly failures: number
  /** Why its due slot could not become a job. */
  readonly error: string | null
}

/** Which schedules. Every field that is given has to match. */
export interface ScheduleFilter {
  /** With a calendar's source, `calendar:NAME`, the schedules that follow that calendar. */
  readonly source?: string | undefined
  readonly type?: string | undefined
  readonly tenant?: string | undefined
  /** Default: all but the retired. */
  readonly state?: ScheduleInfo["state"] | undefined
  /** Text in the name, type, tenant or description, in any letter case. */
  readonly search?: string | undefined
  /** Only those with a higher id: the way to page. */
  readonly after?: number | undefined
  /** Default: all. */
  readonly limit?: number | undefined
}

const stateOf = `
  case when s.retired_at is not null then 'retired' when s.paused_at is not null then 'paused'
       when s.active then 'active' else 'inactive' end`

const select = Effect.fnUntraced(function* (where: Statement.Fragment, limit: number | undefined) {
  const { sql } = yield* Cronqueue
  const rows = yield* sql<Omit<ScheduleInfo, "name">>`
    select s.id::float8, source, key, type, nullif(s.tenant, '') as tenant, options->>'group' as "group",
      options->'description' as description, ${sql.literal(stateOf)} as state, active, paused_at is not null as paused,
      timing, payload::text, coalesce(options->>'catchUp', 'once') as "catchUp",
      coalesce(options->>'overlap', 'skip') as overlap, options->'backfill' is distinct from 'false' as "allowsBackfill",
      (options->>'expectWithinSeconds')::int as "expectWithinSeconds",
      case when isfinite(next_at) and not held then next_at end as "nextAt", last_slot as "lastSlot",
      r.latest as "lastRunAt", r.outcome as "lastOutcome", r.job_id::float8 as "lastJobId",
      r.succeeded as "lastSuccessAt", coalesce(r.worst, 0) as failures, error
    from (select * from cronqueue.schedule s where (${where}) and ${yield* Rights.filter("tenant")}
      order by id limit ${limit ?? null}::int) s
    left join lateral (
      select *, max(succeeded_slot) over () as succeeded, max(failures) over () as worst,
        max(finished_at) over () as latest
      from cronqueue.schedule_result
      where schedule_id = s.id and (s.options->>'group' is not null or tenant = s.tenant)
      order by failures desc, finished_at desc, job_id desc limit 1) r on true
    order by s.id`
  const read = yield* JsonReader
  return rows.map(({ id, ...row }): ScheduleInfo => ({
    id,
    name: scheduleName(row),
    ...withParsed(row, read, "payload"),
  }))
})

/** Schedules, oldest first. */
export const list = Effect.fnUntraced(function* (
  filter: ScheduleFilter = {},
): Effect.fn.Return<ReadonlyArray<ScheduleInfo>, SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const { source, type, tenant, state, search, after = 0 } = filter
  const searched = sql`concat_ws(' ', source || '/' || key, type, tenant, cronqueue.name_of_tenant(tenant),
    cronqueue.title_in('en', type), cronqueue.title_in('hu', type), options->>'description')`
  const conditions = [
    sql`id > ${after}`,
    state === undefined ? sql`retired_at is null` : sql`${sql.literal(stateOf)} = ${state}`,
    source === undefined
      ? undefined
      : sql`(source = ${source} or ${CALENDAR_PREFIX}::text || (timing #>> '{calendar,name}') = ${source})`,
    type === undefined ? undefined : sql`type = ${type}`,
    tenant === undefined ? undefined : sql`tenant = ${tenant}`,
    search === undefined ? undefined : hasWords(sql, searched, search),
  ]
  return yield* select(sql.and(conditions.filter((condition) => condition !== undefined)), filter.limit)
})

/** One schedule, retired or not. */
export const get = Effect.fnUntraced(function* (
  ref: ScheduleRef,
): Effect.fn.Return<ScheduleInfo, ScheduleNotFound | InvalidSchedule | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const asked = typeof ref === "object" ? `${ref.source}/${ref.key}` : String(ref)
  const notFound = new ScheduleNotFound({ schedule: asked })
  if (!isStorable(asked) || (typeof ref === "number" && !Number.isSafeInteger(ref))) return yield* notFound
  const found = yield* select(
    typeof ref === "number"
      ? sql`id = ${ref}`
      : typeof ref === "string"
        ? sql`key = ${ref} or source || '/' || key = ${ref}`
        : sql`source = ${ref.source} and key = ${ref.key}`,
    20,
  )
  const live = found.filter(({ state }) => state !== "retired")
  const candidates = live.length > 0 ? live : found
  const named = candidates.filter(({ name }) => name === asked)
  const [schedule, another] = named.length > 0 ? named : candidates
  if (schedule === undefined) return yield* notFound
  if (another === undefined) return schedule
  const choices = candidates.map(({ source, key }) => `${source}/${key}`).join(", ")
  return yield* new InvalidSchedule({
    field: "name",
    message: `Several schedules are called "${asked}". Name one: ${choices}.`,
  })
})

/** How the last read of a source went. In a rolling deploy there is one for each revision. */
export interface SourceInfo {
  readonly name: string
  readonly revision: string
  /** This instance or a live worker declares it. Otherwise nothing reads it, and its slots do not fire. */
  readonly declared: boolean
  readonly readAt: Date | null
  readonly entries: number
  readonly error: string | null
  readonly failingSince: Date | null
  readonly badEntries: number
  /** The first 20 bad entries. */
  readonly problems: ReadonlyArray<EntryProblem>
}

/** A calendar as it was last read. Dates are written as `2027-03-15`. */
export interface CalendarInfo {
  readonly name: string
  readonly weekend: ReadonlyArray<WeekdayName>
  /** The days off that are not on the weekend. */
  readonly daysOff: ReadonlyArray<string>
  /** The working days that are on the weekend. */
  readonly workingDays: ReadonlyArray<string>
}
