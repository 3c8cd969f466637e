-- The way back through the door. Those of p_ids that ended without success wait again, under their old ids and with
-- fresh attempts. One whose unique key another job has taken since is left out. Returns those of p_ids that are back.
create or replace function cronqueue.retry_jobs(p_ids bigint[]) returns bigint[] language plpgsql as $$
declare
  v_ids bigint[];
  v_undone cronqueue.ended_run[];
begin
  -- One retry at a time. A view from before another's could revive a job at a run that history already has.
  perform pg_advisory_xact_lock(cronqueue.lock_class('retry'), 0);
  v_ids := cronqueue.jobs_to_retry(p_ids);
  with last as (
    select * from cronqueue.history h
    where id = any(v_ids) and cronqueue.is_final(outcome) and outcome <> 'succeeded'
      and not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run offset 0)
      and not exists (select from cronqueue.job j where j.id = h.id offset 0)
    order by id for update),
  revived as (
    insert into cronqueue.job (id, created_at, run_at, state, hold, run, band, priority, type, tenant, payload,
      unique_key, limit_key, batch_id, parent_id, schedule_id, meta)
    select last.id, created_at, cronqueue.now(), 'ready', cronqueue.first_hold(meta), run, cronqueue.band_of(batch_id, parent_id),
      last.priority, type, tenant, payload, unique_key, cronqueue.limit_key_of(cronqueue.payload_of(last.id, payload), t.limit_key),
      -- A dependant that was added after this job had ended did not mark it, and may now have to wait for it.
      batch_id, parent_id, schedule_id, coalesce(meta, '{}') || '{"awaited": true}'
    from last left join cronqueue.job_type t on t.name = last.type
    order by last.id
    on conflict do nothing returning id)
  select array_agg(row(id, type, tenant, null, batch_id, schedule_id, meta, outcome, details - '{logs,result}'::text[],
    false)::cronqueue.ended_run)
  into v_undone from last where (id in (select id from revived)) is true;
  if v_undone is null then return '{}'; end if;

  perform cronqueue.after_retries(v_undone);
  perform cronqueue.announce('JobsAvailable');
  return array(select id from unnest(v_undone) intersect select unnest(p_ids) order by id);
end $$;
