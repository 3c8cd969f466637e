-- Unique keys, and what `replace` does to the job that has the key.

-- Gives a locked job that is not running a new payload and time, and its attempts start again. If its last error
-- asked for a wait, that wait still holds: the other side has not changed its mind. A blocked job stays blocked.
create or replace function cronqueue.apply_replacement(p_id bigint, p_replacement jsonb) returns void language plpgsql as $$
declare
  v_payload constant jsonb := p_replacement -> 'payload';
  v_run_at constant timestamptz := p_replacement ->> 'runAt';
begin
  update cronqueue.job
  set payload = cronqueue.inline_payload(v_payload), limit_key = p_replacement ->> 'limitKey',
    priority = (p_replacement ->> 'priority')::smallint,
    run_at = greatest(v_run_at, not_before), hold = case when hold = 'blocked' then hold end,
    state = case when hold = 'blocked' then state else cronqueue.state_at(greatest(v_run_at, not_before), cronqueue.now()) end,
    expires_at = case when batch_id is null
      then cronqueue.expiry_of(greatest(v_run_at, not_before), p_replacement ->> 'expiryZone') end,
    attempts = 0, checkpoint = null, replacement = null, cancel_requested = false
  where id = p_id;
  if cronqueue.is_large(v_payload) then
    insert into cronqueue.large_payload (job_id, body) values (p_id, v_payload::text)
    on conflict (job_id) do update set body = excluded.body;
  end if;
end $$;

-- When the first of the enqueues came that a locked job's next run stands for. `maxWait` counts from then.
-- For a job that has never run, that is its creation. After each start it is the next enqueue, which may be this one.
create or replace function cronqueue.start_of_wait(p_id bigint) returns timestamptz language plpgsql as $$
declare
  v_job record;
begin
  select run, created_at, meta -> 'debounce' as noted into v_job from cronqueue.job where id = p_id;
  if v_job.run = 0 then return v_job.created_at; end if;
  if (v_job.noted ->> 'run')::int = v_job.run then return v_job.noted ->> 'since'; end if;
  update cronqueue.job
  set meta = coalesce(meta, '{}') || jsonb_build_object('debounce', jsonb_build_object('run', run, 'since', cronqueue.now()))
  where id = p_id;
  return cronqueue.now();
end $$;

-- The id of the unfinished job that has the new job's key, if there is one. With `replace`, that job takes the new
-- payload: at once if it waits, and when its run has ended if it runs.
create or replace function cronqueue.meet_duplicate(p_type text, p_defaults jsonb, p_payload jsonb, p_tenant text, p_options jsonb)
returns bigint language plpgsql as $$
declare
  v_key constant text := p_options ->> 'key';
  v_run_at timestamptz;
  v_first record;
  v_replacement jsonb;
begin
  if not p_options ? 'replace' then
    return (select id from cronqueue.job where type = p_type and tenant = p_tenant and unique_key = v_key);
  end if;

  select id, worker_id into v_first from cronqueue.job
  where type = p_type and tenant = p_tenant and unique_key = v_key for update;
  if not found then return null; end if;

  v_run_at := cronqueue.due_time(p_options);
  if p_options ? 'maxWaitMs' then
    v_run_at := least(v_run_at, cronqueue.start_of_wait(v_first.id) + cronqueue.ms((p_options ->> 'maxWaitMs')::float8));
  end if;
  v_replacement := jsonb_build_object(
    'payload', p_payload, 'runAt', v_run_at, 'expiryZone', p_defaults -> 'expiryZone',
    'limitKey', cronqueue.limit_key_of(p_payload, p_defaults ->> 'limitKey'),
    'priority', coalesce(p_options -> 'priority', p_defaults -> 'priority', '0'));
  if v_first.worker_id is null then
    -- The job may have been released from a hold, whose other jobs wait for it to start.
    insert into cronqueue.hold_review (type, hold, at)
    select p_type, unnest(cronqueue.possible_holds(t, j.tenant, j.limit_key)), cronqueue.now()
    from cronqueue.job j, cronqueue.job_type t
    where j.id = v_first.id and j.state = 'ready' and j.hold is null and t.name = p_type;
    perform cronqueue.apply_replacement(v_first.id, v_replacement);
  else
    update cronqueue.job set replacement = v_replacement where id = v_first.id;
  end if;
  return v_first.id;
end $$;
