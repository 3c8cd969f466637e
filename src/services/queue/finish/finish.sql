-- The one door out. However a run or a job ends, it passes through end_runs, which writes history and applies all that
-- follows in the same transaction. These rules live in the database, so an older worker applies a newer release's.

-- Writes the history rows of the jobs p_leaving, which it takes out of the queue, and of the locked jobs p_staying.
-- Returns the ids that it wrote, and those of the runs that may have consequences.
create or replace function cronqueue.write_history(
  e cronqueue.endings, p_leaving bigint[], p_staying bigint[], out ids bigint[], out notable cronqueue.ended_run[]
) language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_worker constant int := e.worker;
  v_endings constant jsonb := nullif(e.endings, '{}');
  v_forgetful_types text[];
  v_watchful_types text[];
begin
  select array_agg(name) filter (where keep_successes_ms = 0), array_agg(name) filter (where notify_failure = 'oncePerCause')
  into v_forgetful_types, v_watchful_types from cronqueue.job_type;

  -- e.ids is sorted, so width_bucket finds a job's place in the other lists. A join could do that too, but it costs 26
  -- times as much when the statistics are those of an empty queue. Each sub-select is worked out once for all rows.
  with leaving as (
    delete from cronqueue.job
    where id = any(p_leaving) and replacement is null
      -- The fence: a worker's outcome counts only while the row still has its id and its run.
      and (v_worker is null or worker_id = v_worker and run = (select e.runs)[width_bucket(id, (select e.ids))])
    returning id, created_at, run_at, started_at, run, attempts, worker_id, width_bucket(id, (select e.ids)) as place,
      priority, limited, false as job_goes_on, type, tenant, cronqueue.ending_of(v_endings, id) as ending,
      batch_id, schedule_id, meta, payload, parent_id, unique_key, limit_key, live),
  staying as not materialized (
    select id, created_at, run_at, started_at, run, attempts, worker_id, width_bucket(id, (select e.ids)),
      priority, limited, true, type, tenant, cronqueue.ending_of(v_endings, id), batch_id, schedule_id, meta,
      case when cronqueue.is_final(cronqueue.outcome_of(cronqueue.ending_of(v_endings, id))) then cronqueue.payload_of(id, payload) end,
      parent_id, unique_key, limit_key, live
    from cronqueue.job where id = any(p_staying)),
  runs as not materialized (
    select *, cronqueue.outcome_of(ending) as outcome, (select e.started)[place] as started_ago, (select e.ended)[place] as ended_ago,
      -- A type may keep no successes. A job that has earlier runs still needs this one, or their outcome would pass for its own.
      -- So does one that has dependants, which may read its result.
      v_forgetful_types is not null and type = any(v_forgetful_types) and cronqueue.outcome_of(ending) = 'succeeded'
        and run = 1 and batch_id is null and not job_goes_on and (meta ? 'awaited') is not true as is_forgotten
    from (select * from leaving union all select * from staying) job),
  kept as (
    insert into cronqueue.history (id, run, created_at, run_at, started_at, finished_at, attempts, worker_id, priority,
      outcome, type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta, details)
    select id, run + (started_at is null)::int, created_at, run_at,
      coalesce(v_now - cronqueue.ms(started_ago), started_at), coalesce(v_now - cronqueue.ms(ended_ago), v_now),
      attempts, worker_id, priority, outcome, type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta,
      -- Where no worker speaks for the run, we keep the log that it had shown so far.
      case when v_worker is null then coalesce(live - '{progress,setAside}'::text[], '{}') || (ending -> 'details')
        else ending -> 'details' end
    from runs where not is_forgotten and (ending is null or outcome <> 'unstarted')),
  forgotten as (
    delete from cronqueue.large_payload
    where v_forgetful_types is not null and job_id = any(array(
      -- A job with a key may have had a large payload before a small one replaced it.
      select id from runs where is_forgotten and (payload is null or unique_key is not null)))),
  by_type as (
    select type, array_agg(id) as ids,
      count(*) filter (where ending is null or outcome = 'succeeded') as succeeded,
      count(*) filter (where ending is not null and outcome = 'failed') as failed,
      count(*) filter (where ending is not null and outcome = 'retried') as retried,
      sum(cronqueue.ms_between(run_at, v_now) - started_ago) filter (where ending is null or cronqueue.is_charted(outcome)) as wait_ms,
      sum(started_ago - ended_ago) filter (where ending is null or cronqueue.is_charted(outcome)) as run_ms,
      array_agg(row(id, type, tenant, limit_key, batch_id, schedule_id, meta, outcome,
        (ending -> 'details') - '{logs,result}'::text[], job_goes_on)::cronqueue.ended_run)
        filter (where limited or batch_id is not null or schedule_id is not null or type = any(v_watchful_types)
          or meta ?| '{notify,sequence,after,awaited}' or ending is not null and (outcome <> 'succeeded' or ending -> 'details' ? 'found')) as notable
    from runs group by type),
  -- The charts' totals. Each connection has rows of its own, so no transaction waits for another.
  charted as (
    insert into cronqueue.minute_total as m (minute, type, backend, succeeded, failed, retried, wait_ms, run_ms)
    select date_trunc('minute', v_now), type, pg_backend_pid(), succeeded, failed, retried, greatest(0, wait_ms), greatest(0, run_ms)
    from by_type where succeeded + failed + retried > 0
    on conflict (minute, type, backend) do update
    set succeeded = m.succeeded + excluded.succeeded, failed = m.failed + excluded.failed,
      retried = m.retried + excluded.retried, wait_ms = m.wait_ms + excluded.wait_ms, run_ms = m.run_ms + excluded.run_ms)
  select array(select unnest(t.ids) from by_type t), array(select unnest(t.notable) from by_type t) into ids, notable;
end $$;

-- Makes a locked job wait for its next run.
create or replace function cronqueue.put_back(p_id bigint, p_ending jsonb, p_ended_at timestamptz) returns void
language plpgsql as $$
declare
  v_outcome constant text := cronqueue.outcome_of(p_ending);
  v_wait_ends constant timestamptz := p_ended_at + cronqueue.ms((p_ending ->> 'waitMs')::float8);
  v_job record;
begin
  update cronqueue.job
  set run_at = coalesce(v_wait_ends, run_at), state = cronqueue.state_at(coalesce(v_wait_ends, run_at), cronqueue.now()),
    not_before = p_ended_at + cronqueue.ms((p_ending ->> 'retryAfterMs')::float8),
    attempts = attempts - (v_outcome <> 'retried')::int,
    -- A run that came to its end shows that this job does not kill its workers.
    rescues = case when v_outcome = 'lost' then rescues + 1 when v_outcome in ('unstarted', 'interrupted') then rescues else 0 end,
    expires_at = case when v_outcome = 'unstarted' then expires_at end,
    worker_id = null, started_at = null, limited = false, live = null, hold = null
  where id = p_id returning replacement, cancel_requested into v_job;

  -- A cancel clears any replacement that is older than itself, so this one came after it.
  if v_job.replacement is not null then
    perform cronqueue.apply_replacement(p_id, v_job.replacement);
  elsif v_job.cancel_requested then
    perform cronqueue.end_jobs(array[p_id], cronqueue.cancellation(null));
  end if;
end $$;

-- The door. Returns the ids that it accepted, so ending a run twice, or after losing the lease, changes nothing.
create or replace function cronqueue.end_runs(e cronqueue.endings) returns bigint[] language plpgsql
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_leaving bigint[] := e.ids;
  v_staying bigint[];
  v_written record;
  v_accepted bigint[];
  v_notable cronqueue.ended_run[];
  v_id bigint;
  v_jobs jsonb;
begin
  if e.endings <> '{}' then
    v_leaving := array(select id from unnest(e.ids) id
      where cronqueue.is_final(cronqueue.outcome_of(cronqueue.ending_of(e.endings, id))));
  end if;
  select * into v_accepted, v_notable from cronqueue.write_history(e, v_leaving, '{}');

  -- Those that did not leave have another run coming, or a replacement, or are no longer this worker's.
  if cardinality(v_accepted) < cardinality(e.ids) then
    v_staying := array(
      select id from cronqueue.job
      where id = any(e.ids) and (e.worker is null or worker_id = e.worker and run = e.runs[width_bucket(id, e.ids)])
      order by id for update);
    -- A cancel may have cleared a replacement since we looked. Now that the rows are locked, nothing can change.
    v_leaving := array(select id from cronqueue.job where id = any(v_staying) and replacement is null
      and cronqueue.is_final(cronqueue.outcome_of(cronqueue.ending_of(e.endings, id))));
    v_staying := array(select unnest(v_staying) except select unnest(v_leaving));
    v_written := cronqueue.write_history(e, v_leaving, v_staying);
    v_accepted := v_accepted || v_written.ids;
    v_notable := v_notable || v_written.notable;
    foreach v_id in array v_staying loop
      perform cronqueue.put_back(v_id, cronqueue.ending_of(e.endings, v_id),
        cronqueue.now() - cronqueue.ms(coalesce(e.ended[width_bucket(v_id, e.ids)], 0)));
    end loop;
    if cardinality(v_staying) > 0 then perform cronqueue.announce('JobsAvailable'); end if;
  end if;

  -- Follow-ups come before the other consequences, so that a batch cannot finish ahead of the jobs that its last item adds.
  if e.endings <> '{}' then
    for v_jobs in select jsonb_array_elements(e.endings -> id::text -> 'followUps') from unnest(v_accepted) id loop
      perform case when v_jobs ? 'graph' then cronqueue.store_graph(v_jobs -> 'graph')
        else cronqueue.store_jobs(v_jobs ->> 'type', v_jobs -> 'defaults', v_jobs -> 'payloads',
          array(select jsonb_array_elements_text(v_jobs -> 'tenants')), v_jobs -> 'options') end;
    end loop;
    if found then perform cronqueue.announce('JobsAvailable'); end if;
  end if;
  if cardinality(v_notable) > 0 then perform cronqueue.after_runs(v_notable); end if;
  return v_accepted;
end $$;

-- Ends jobs that the caller has locked and that no live worker is running, all in the same way.
create or replace function cronqueue.end_jobs(p_ids bigint[], p_ending jsonb) returns bigint[] language plpgsql as $$
begin
  if cardinality(p_ids) = 0 then return p_ids; end if;
  return cronqueue.end_runs(row(null, p_ids, null, null, null, jsonb_build_object('rest', p_ending)));
end $$;

-- A worker's way to the door. p_limited_ids are those of its jobs that a breaker may care about, in the order in which
-- they ended. With p_lock_wait_ms, it fails rather than wait longer for a lock. Returns the ids that were not accepted.
create or replace function cronqueue.store_outcomes(
  p_worker int, p_ids bigint[], p_runs int[], p_started int[], p_ended int[], p_endings jsonb,
  p_limited_ids bigint[], p_lock_wait_ms int
) returns bigint[] language plpgsql as $$
declare
  v_accepted bigint[];
begin
  if p_lock_wait_ms is not null then perform set_config('lock_timeout', p_lock_wait_ms::text, true); end if;
  if cardinality(p_limited_ids) > 0 then p_endings := cronqueue.apply_breakers(p_worker, p_limited_ids, p_endings); end if;
  v_accepted := cronqueue.end_runs(row(p_worker, p_ids, p_runs, p_started, p_ended, p_endings));
  if cardinality(v_accepted) = cardinality(p_ids) then return '{}'; end if;
  return array(select unnest(p_ids) except select unnest(v_accepted));
end $$;
