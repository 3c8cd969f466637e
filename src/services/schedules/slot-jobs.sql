-- What became of the jobs that slots have made.

-- The pause that holds a waiting job of this type and tenant, as the ledger names causes. Null where there is none.
create or replace function cronqueue.pause_holding(p_type text, p_tenant text) returns jsonb language plpgsql stable as $$
begin
  return (select jsonb_build_object('code', kind || '_paused', 'name', name) from cronqueue.pause
    where (kind, name) in (('type', p_type), ('tenant', p_tenant)) order by kind desc limit 1);
end $$;

-- A schedule's jobs in a range of ids that are unfinished, or that ended without success. Successes are never read:
-- a large group has many, and a type may keep none.
create or replace function cronqueue.unsuccessful_jobs(p_schedule_id bigint, p_first_id bigint, p_last_id bigint)
returns table (id bigint, tenant text, state text, slot timestamptz, is_backfill boolean) language sql stable as $$
  select id, tenant, state, (meta #>> '{slot,scheduledFor}')::timestamptz, meta #> '{slot,backfill}' is not null
  from (
    select id, tenant, state::text, meta from cronqueue.job
    where id between p_first_id and p_last_id and schedule_id = p_schedule_id
    union all
    select id, tenant, outcome, meta from cronqueue.history h
    where id between p_first_id and p_last_id and schedule_id = p_schedule_id
      and outcome in ('failed', 'cancelled', 'skipped', 'expired')
      and not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run offset 0)
      and not exists (select from cronqueue.job again where again.id = h.id offset 0)) found
$$;
