-- When the database will not store one job's outcome, as when someone's trigger on history raises an error, that job is
-- set aside. It keeps its outcome and the cause in its own row, it does not run again, and its worker can let go of it.

create or replace function cronqueue.set_aside_hold() returns text language sql immutable as $$ select 'set aside' $$;

-- The row keeps its worker and its run, so the outcome will still pass the fence.
create or replace function cronqueue.set_aside(
  p_worker int, p_id bigint, p_run int, p_started int, p_ended int, p_ending jsonb, p_cause text
) returns void language plpgsql set lock_timeout = '1s' as $$
declare
  v_run cronqueue.ended_run;
begin
  update cronqueue.job
  set state = 'ready', hold = cronqueue.set_aside_hold(), limited = false, expires_at = null,
    live = jsonb_build_object('setAside', jsonb_build_object('cause', p_cause, 'ending', p_ending,
      'startedAt', cronqueue.now() - cronqueue.ms(p_started), 'endedAt', cronqueue.now() - cronqueue.ms(p_ended)))
  where id = p_id and worker_id = p_worker and run = p_run
  returning type, tenant, limit_key into v_run.type, v_run.tenant, v_run.limit_key;
  if found then perform cronqueue.review_holds_after(array[v_run]); end if;
end $$;

-- Tries again to store outcomes that were set aside, and returns how many it could. Each call tries a random few, so
-- that those which still fail cannot keep the others waiting.
create or replace function cronqueue.store_set_aside() returns int language plpgsql set lock_timeout = '100ms' as $$
declare
  c_most constant int := 200;
  c_longest_ago_ms constant int := 2 ^ 31 - 1;
  v_job record;
  v_stored int := 0;
begin
  for v_job in
    select id, run, worker_id, live -> 'setAside' as kept from cronqueue.job
    where id = any(array(select id from cronqueue.set_aside_job order by random() limit c_most)) for update skip locked
  loop
    begin
      perform cronqueue.end_runs(row(v_job.worker_id, array[v_job.id], array[v_job.run],
        array[least(c_longest_ago_ms, cronqueue.ms_between((v_job.kept ->> 'startedAt')::timestamptz, cronqueue.now()))::int],
        array[least(c_longest_ago_ms, cronqueue.ms_between((v_job.kept ->> 'endedAt')::timestamptz, cronqueue.now()))::int],
        jsonb_build_object(v_job.id, v_job.kept -> 'ending')));
      v_stored := v_stored + 1;
    exception when others then
      update cronqueue.job set live = jsonb_set(live, '{setAside,cause}', to_jsonb(sqlerrm))
      where id = v_job.id and live #>> '{setAside,cause}' <> sqlerrm;
    end;
  end loop;
  return v_stored;
end $$;

-- The index of held jobs begins with the type, so this asks it once for each type.
create or replace view cronqueue.set_aside_job as
select job.* from cronqueue.job_type t, lateral (
  select id, type, live #>> '{setAside,cause}' as cause from cronqueue.job
  where type = t.name and hold = cronqueue.set_aside_hold() offset 0) job;
