import { Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { limits } from "../../../domain/limits.ts"
import { announce, Cronqueue, transaction } from "../../cronqueue.ts"
import { locks } from "../../database/locks.ts"

/**
 * Puts finished jobs whose last row in history (`h`) matches back in line, under their old ids and with fresh attempts.
 * One whose unique key another job has taken since is left out. Their batches reopen.
 */
export const retryMatching = (
  condition: Statement.Fragment,
): Effect.Effect<ReadonlyArray<number>, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    // One retry at a time. A view from before another's could revive a job at a run that history already has.
    yield* sql`select pg_advisory_xact_lock(${locks.retry}::int, 0)::text`
    const rows = yield* sql<{ id: number }>`
      with last as (
        select h.* from cronqueue.history h
        where ${condition} and outcome in ('failed', 'cancelled', 'skipped', 'expired')
          and not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run)
          and not exists (select from cronqueue.job j where j.id = h.id)
        order by id for update of h),
      revived as (
        insert into cronqueue.job (id, created_at, run_at, state, run, band, priority, type, tenant, payload,
          unique_key, limit_key, batch_id, parent_id, schedule_id, meta)
        select last.id, created_at, cronqueue.now(), 'ready', run, cronqueue.band_of(batch_id, parent_id), last.priority,
          type, tenant, payload, unique_key,
          case when t.limit_key is not null then left(coalesce(payload ->> t.limit_key, ''), ${limits.nameLength}::int) end,
          batch_id, parent_id, schedule_id, meta
        from last left join cronqueue.job_type t on t.name = last.type
        on conflict do nothing returning id),
      reopened as (
        update cronqueue.batch b
        set failed = b.failed - back.failed, skipped = b.skipped - back.others, found = b.found - back.found,
          finished_at = null, updated_at = cronqueue.now(), state = case when b.state = 'open' then 'open' else 'running' end
        from (select batch_id, count(*) filter (where outcome = 'failed') as failed,
                count(*) filter (where outcome <> 'failed') as others, coalesce(sum((details ->> 'found')::bigint), 0) as found
              from last where id in (select id from revived) group by batch_id) back
        where b.id = back.batch_id)
      select id::float8 as id from revived order by id`
    if (rows.length > 0) yield* announce({ _tag: "JobsAvailable" })
    return rows.map(({ id }) => id)
  }).pipe(transaction)
