import { Cause, Clock, Effect, Exit } from "effect"
import { isSqlError, type SqlError } from "effect/sql/SqlError"
import { messageOfCause } from "../../domain/failure.ts"
import { limits } from "../../domain/limits.ts"
import { RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { cut } from "../../domain/text.ts"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { troubleOf } from "../database/errors.ts"
import { json, numbers } from "../database/values.ts"
import * as Groups from "../people/groups.ts"
import { fireSchedules } from "./fire.ts"
import { type LoadedSchedule, loadSchedules } from "./load.ts"
import type { RegisteredSource } from "./registered-source.ts"
import { releaseSchedules, withBacklog } from "./release.ts"

const CHUNK = 1000
const FEW = 50

/** No further group is looked up in a transaction once this much time has gone on lookups. */
const LOOKUPS_MS = 1000

// A next slot that is in the ledger already was set by hand, and waits for healing.
const mayFire = `not held and (retry_at is null or retry_at <= cronqueue.now()) and (next_at <= last_slot) is not true`

/** Where one source stands. Times are milliseconds on the database's clock. */
export interface SourceAgenda {
  readonly name: string
  readonly nextAt: number | null
  readonly readAt: number | null
}

export interface Agenda {
  readonly now: number
  readonly sources: ReadonlyArray<SourceAgenda>
  /** Schedules with slots that wait for their turn, and whether it has come. */
  readonly backlog: ReadonlyArray<{ readonly id: number; readonly idle: boolean }>
}

/** All that the scheduler needs to know of these sources and of the schedules made at run time, in one statement. */
export const readAgenda = Effect.fnUntraced(function* (declared: ReadonlyArray<RegisteredSource>) {
  const { sql } = yield* Cronqueue
  const sources = [...declared.map(({ name, revision }) => ({ name, revision })), { name: RUNTIME_SOURCE }]
  const rows = yield* sql<Agenda>`
    with mine as (select * from jsonb_to_recordset(${json(sources)}) as mine(name text, revision text))
    select extract(epoch from cronqueue.now())::float8 * 1000 as now,
      (select json_agg(r) from (
        select mine.name, extract(epoch from source.read_at)::float8 * 1000 as "readAt",
          (select extract(epoch from next_at)::float8 * 1000 from cronqueue.schedule
           where source = mine.name and next_at is not null and ${sql.literal(mayFire)} and isfinite(next_at)
           order by next_at limit 1) as "nextAt"
        from mine left join cronqueue.source using (name, revision)) r) as sources,
      (select coalesce(json_agg(r), '[]') from (
        select s.id, not exists (select from cronqueue.job where schedule_id = s.id) as idle
        from (select distinct schedule_id from (${sql.literal(withBacklog)}) b) b,
          lateral (select id from cronqueue.schedule
                   where id = b.schedule_id and source in (select name from mine) and ${sql.literal(mayFire)} limit 1) s
        ) r) as backlog`
  return rows[0]!
})

type Work = (schedules: ReadonlyArray<LoadedSchedule>, now: number) => Effect.Effect<void, unknown, Cronqueue>

const setAside = Effect.fnUntraced(function* ({ id }: LoadedSchedule, cause: Cause.Cause<unknown>) {
  const { sql } = yield* Cronqueue
  const error = cut(messageOfCause(cause), limits.lineLength)
  yield* sql`
    update cronqueue.schedule set error = ${json(error)} #>> '{}', retry_at = cronqueue.now() + interval '1 minute'
    where id = ${id}`
  yield* Effect.logWarning(`Schedule ${id} cannot fire, and is tried again in a minute: ${error}`)
})

const clearErrors = (schedules: ReadonlyArray<LoadedSchedule>) =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(sql`
      update cronqueue.schedule set error = null, retry_at = null
      where id = any(${numbers(schedules.map(({ id }) => id))}) and retry_at <= cronqueue.now()`),
  )

/** Halves a chunk that fails until it has the schedule at fault, so that one cannot stop the others. */
const isolating = (
  work: Work,
  schedules: ReadonlyArray<LoadedSchedule>,
  now: number,
): Effect.Effect<void, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) => sql.withTransaction(work(schedules, now))).pipe(
    Effect.catchCause((cause) => {
      // An outage, such as a full disk, is no schedule's fault. Setting them aside would keep them waiting after it ends.
      const error = Cause.squash(cause)
      if (isSqlError(error) && troubleOf(error) === "outage") return Effect.fail(error)
      const [only, another] = schedules
      if (another === undefined) return only === undefined ? Effect.void : setAside(only, cause)
      const half = schedules.length >> 1
      return Effect.andThen(isolating(work, schedules.slice(0, half), now), isolating(work, schedules.slice(half), now))
    }),
  )

/** Looks up each group once, and briefly: other schedules' locks are held meanwhile. Those left over stay due. */
const withMembers = Effect.fnUntraced(function* (schedules: ReadonlyArray<LoadedSchedule>) {
  const { sql } = yield* Cronqueue
  const ready = schedules.filter(({ options }) => options.group === undefined)
  const deadline = (yield* Clock.currentTimeMillis) + LOOKUPS_MS
  for (const group of new Set(schedules.flatMap(({ options }) => options.group ?? []))) {
    const found = yield* Effect.exit(sql.withTransaction(Effect.timeout(Groups.members(group), "5 seconds")))
    for (const schedule of schedules.filter(({ options }) => options.group === group)) {
      if (Exit.isSuccess(found)) ready.push({ ...schedule, members: found.value })
      else yield* setAside(schedule, found.cause)
    }
    if ((yield* Clock.currentTimeMillis) > deadline) break
  }
  return ready
})

/** A plan that was cached while the queue was empty scans all of it for each chunk of a burst. */
const planAfresh = Cronqueue.use(
  ({ sql }) => sql`
    select set_config('plan_cache_mode', 'force_custom_plan', true), set_config('enable_seqscan', 'off', true),
      set_config('jit', 'off', true)`,
)

/** Works on the schedules that a statement can lock, and gives their number. Others are another instance's. */
const withLocked = (lock: Effect.Effect<ReadonlyArray<{ readonly id: number }>, SqlError>, work: Work) =>
  transaction(
    Effect.gen(function* () {
      const locked = yield* lock
      if (locked.length === 0) return 0
      if (locked.length > FEW) yield* planAfresh
      const { schedules, now } = yield* loadSchedules(locked.map(({ id }) => id))
      const ready = yield* withMembers(schedules)
      if (ready.length > 0) yield* isolating(work, ready, now)
      return locked.length
    }),
  )

/** Fires the earliest due schedules of a source, as many as one transaction should take, and gives their number. */
export const fireDue = (source: string) =>
  Cronqueue.use(({ sql }) =>
    withLocked(
      sql`
        select id::float8 from cronqueue.schedule
        where source = ${source} and next_at <= cronqueue.now() and ${sql.literal(mayFire)} and isfinite(next_at)
        order by next_at limit ${CHUNK} for no key update skip locked`,
      fireSchedules,
    ),
  )

/** Gives these idle schedules their next waiting slots, and says how many it could take. */
export const releaseIdle = (ids: ReadonlyArray<number>) =>
  Cronqueue.use(({ sql }) =>
    withLocked(
      sql`
        select id::float8 from cronqueue.schedule where id = any(${numbers(ids)})
        limit ${CHUNK} for no key update skip locked`,
      (schedules, now) => Effect.andThen(releaseSchedules(schedules, now), clearErrors(schedules)),
    ),
  )
