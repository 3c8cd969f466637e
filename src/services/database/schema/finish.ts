import { locks, pinnedPlans } from "./common.ts"

const addToMinute = `on conflict (minute, type, backend) do update
      set succeeded = m.succeeded + excluded.succeeded, failed = m.failed + excluded.failed,
        retried = m.retried + excluded.retried, wait_ms = m.wait_ms + excluded.wait_ms, run_ms = m.run_ms + excluded.run_ms`

const historyColumns = `id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome,
      type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta, details`

/** The ways in which a job stops running. A worker's writes count only while the row has its id and its run. */
export const finishFunctions = `
-- Ends jobs. p_ids is sorted, so width_bucket finds a row's place in the other arrays with no join to misplan.
-- Times are milliseconds before now. p_details has an entry, by id, for all but bare successes.
-- Returns [ids moved, ids that live on with a debounced payload].
create function cronqueue.finish(
  p_worker int, p_ids bigint[], p_runs int[], p_started int[], p_ended int[], p_details jsonb
) returns text language plpgsql ${pinnedPlans} as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_type record;
  v_moved bigint[] := '{}';
  v_revived bigint[] := '{}';
begin
  -- The sub-selects make flat copies of p_ids once. PL/pgSQL's own form would be flattened again for every row.
  for v_type in
    with done as (
      delete from cronqueue.job
      where id = any(p_ids) and worker_id + 0 = p_worker and run = p_runs[width_bucket(id, (select p_ids[:]))]
      returning id, created_at, run_at, run, attempts, width_bucket(id, (select p_ids[:])) as place, priority, type, tenant,
        payload, case when p_details <> '{}' then p_details -> id::text end as given,
        unique_key, batch_id, parent_id, schedule_id, meta, replacement),
    kept as (
      insert into cronqueue.history (${historyColumns})
      select id, created_at, run_at, v_now - cronqueue.ms(p_started[place]), v_now - cronqueue.ms(p_ended[place]), run,
        attempts, p_worker, priority, coalesce(given ->> 'outcome', 'succeeded'), type, tenant, payload, unique_key,
        batch_id, parent_id, schedule_id, meta, given -> 'details'
      from done)
    select type, given ->> 'outcome' as outcome, array_agg(id) as ids,
      array_agg(id) filter (where replacement is not null) as replaced,
      array_agg(replacement) filter (where replacement is not null) as replacements,
      date_part('epoch', sum(v_now - run_at)) * 1000 as due_ms, sum(p_started[place]) as started_ms, sum(p_ended[place]) as ended_ms
    from done group by 1, 2
  loop
    v_moved := v_moved || v_type.ids;
    if coalesce(v_type.outcome, 'succeeded') in ('succeeded', 'failed') then
      insert into cronqueue.minute_total as m values (date_trunc('minute', v_now), v_type.type, pg_backend_pid(),
        case when v_type.outcome = 'failed' then 0 else cardinality(v_type.ids) end,
        case when v_type.outcome = 'failed' then cardinality(v_type.ids) else 0 end, 0,
        greatest(0, v_type.due_ms - v_type.started_ms), v_type.started_ms - v_type.ended_ms)
      ${addToMinute};
    end if;
    if v_type.replaced is not null then
      v_revived := v_revived || v_type.replaced;
      insert into cronqueue.job (id, created_at, run_at, state, run, band, priority, type, tenant, payload, unique_key,
        limit_key, batch_id, parent_id, schedule_id, meta)
      select h.id, created_at, (r.next ->> 'runAt')::timestamptz, 'scheduled', run, cronqueue.band_of(batch_id, parent_id),
        (r.next ->> 'priority')::smallint, type, tenant, r.next -> 'payload', unique_key, r.next ->> 'limitKey',
        batch_id, parent_id, schedule_id, meta
      from unnest(v_type.replaced, v_type.replacements) r(id, next),
        lateral (select * from cronqueue.history where id = r.id order by run desc limit 1) h;
    end if;
  end loop;
  return json_build_array(v_moved, v_revived)::text;
end $$;

-- Puts a locked running job back in line, with its debounced payload if one arrived.
create function cronqueue.put_back(p_job cronqueue.job, p_run_at timestamptz, p_attempts int, p_band smallint, p_started boolean)
returns void language plpgsql as $$
declare
  v_run_at constant timestamptz := coalesce((p_job.replacement ->> 'runAt')::timestamptz, p_run_at);
begin
  update cronqueue.job
  set state = cronqueue.state_at(v_run_at, cronqueue.now()), run_at = v_run_at, worker_id = null, started_at = null,
    limited = false, live = null, band = p_band, rescues = p_job.rescues, replacement = null,
    cancel_requested = cancel_requested and replacement is null, -- a cancel clears any replacement older than itself
    expires_at = case when not p_started then expires_at end,
    attempts = case when replacement is null then p_attempts else 0 end,
    checkpoint = case when replacement is null then checkpoint end,
    payload = coalesce(replacement -> 'payload', payload),
    priority = coalesce((replacement ->> 'priority')::smallint, priority),
    limit_key = coalesce(replacement ->> 'limitKey', limit_key)
  where id = p_job.id;
end $$;

create function cronqueue.log_run(p_job cronqueue.job, p_outcome text, p_started timestamptz, p_ended timestamptz, p_details jsonb)
returns void language plpgsql as $$
begin
  insert into cronqueue.history (${historyColumns})
  values (p_job.id, p_job.created_at, p_job.run_at, p_started, p_ended, p_job.run, p_job.attempts, p_job.worker_id,
    p_job.priority, p_outcome, p_job.type, p_job.tenant, null, p_job.unique_key, p_job.batch_id, p_job.parent_id,
    p_job.schedule_id, p_job.meta, p_details);
end $$;

-- Ends runs that another will follow. One with no outcome never started, and leaves no trace.
-- Returns [ids moved, those of them that someone has asked to cancel].
create function cronqueue.requeue(p_worker int, p_runs jsonb) returns text language plpgsql ${pinnedPlans} as $$
declare
  v_now constant timestamptz := cronqueue.now();
  r record;
  v_job cronqueue.job;
  v_moved bigint[] := '{}';
  v_cancelled bigint[] := '{}';
begin
  for r in select * from jsonb_to_recordset(p_runs)
    as x(id bigint, run int, outcome text, "waitMs" float8, started float8, ended float8, details jsonb)
  loop
    select * into v_job from cronqueue.job where id = r.id and worker_id + 0 = p_worker and run = r.run for update;
    continue when not found;
    if r.outcome is null then
      perform cronqueue.put_back(v_job, v_job.run_at, v_job.attempts - 1, v_job.band, false);
    else
      perform cronqueue.log_run(v_job, r.outcome, v_now - cronqueue.ms(r.started), v_now - cronqueue.ms(r.ended), r.details);
      perform cronqueue.put_back(v_job, coalesce(v_now + cronqueue.ms(r."waitMs" - r.ended), v_job.run_at),
        v_job.attempts - (r.outcome <> 'retried')::int, cronqueue.band_of(v_job.batch_id, v_job.parent_id), true);
    end if;
    if r.outcome = 'retried' then
      insert into cronqueue.minute_total as m values (date_trunc('minute', v_now), v_job.type, pg_backend_pid(), 0, 0, 1,
        greatest(0, cronqueue.ms_between(v_job.run_at, v_now) - r.started), r.started - r.ended)
      ${addToMinute};
    end if;
    v_moved := v_moved || r.id;
    if v_job.cancel_requested and v_job.replacement is null then v_cancelled := v_cancelled || r.id; end if;
  end loop;
  return json_build_array(v_moved, v_cancelled)::text;
end $$;

-- Fences off the worker's claims in flight, and lists the rows that it owns. Null when it has been revoked.
create function cronqueue.fence_claims(p_worker int) returns text language plpgsql ${pinnedPlans} as $$
declare
  v_epoch int;
begin
  perform pg_advisory_xact_lock(${locks.worker}, p_worker);
  update cronqueue.worker set epoch = epoch + 1 where id = p_worker returning epoch into v_epoch;
  if not found then return 'null'; end if;
  return json_build_object('epoch', v_epoch, 'owned', array(
    select json_build_object('id', id, 'run', run) from cronqueue.job where state = 'running' and worker_id = p_worker))::text;
end $$;

-- Ends locked jobs that no live worker is running, and returns them.
create function cronqueue.withdraw(p_ids bigint[], p_outcome text, p_details jsonb) returns text
language plpgsql ${pinnedPlans} as $$
declare
  v_ended text;
begin
  with done as (delete from cronqueue.job where id = any(p_ids) returning *),
  kept as (
    insert into cronqueue.history (${historyColumns})
    select id, created_at, run_at, started_at, cronqueue.now(), run + (state <> 'running')::int, attempts, worker_id,
      priority, p_outcome, type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta,
      coalesce(live - 'progress', '{}') || p_details
    from done)
  select coalesce(json_agg(json_build_object('id', id, 'type', type, 'tenant', nullif(tenant, ''),
    'batchId', batch_id, 'scheduleId', schedule_id, 'meta', coalesce(meta, '{}'))), '[]')::text
  into v_ended from done;
  return v_ended;
end $$;

-- Puts a dead worker's locked jobs first in line, with no attempt used.
create function cronqueue.rescue(p_ids bigint[]) returns void language plpgsql ${pinnedPlans} as $$
declare
  v_job cronqueue.job;
begin
  for v_job in select * from cronqueue.job where id = any(p_ids) loop
    perform cronqueue.log_run(v_job, 'lost', v_job.started_at, cronqueue.now(),
      coalesce(v_job.live - 'progress', '{}') || '{"reason":"Its worker stopped answering."}');
    v_job.rescues := v_job.rescues + 1;
    perform cronqueue.put_back(v_job, v_job.run_at, v_job.attempts - 1, (2 + least(v_job.rescues, 2))::smallint, true);
  end loop;
end $$;

-- Renews a lease and reads, in the same statement, all that a lost notification could have hidden.
create function cronqueue.beat(p_worker int, p_origin text) returns text
language plpgsql ${pinnedPlans} as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_types text[];
begin
  update cronqueue.worker set seen_at = v_now, suspect_at = null where id = p_worker returning types into v_types;
  if not found then return 'null'; end if;
  -- Silence alone revokes no one, or a database outage would revoke everyone.
  update cronqueue.worker set suspect_at = v_now where id = any(array(
    select id from cronqueue.worker where suspect_at is null and seen_at <= v_now - cronqueue.ms(lease_ms / 2)
    for update skip locked));
  perform pg_notify('cronqueue', '{"_tag":"Ping","origin":"' || p_origin || '"}');
  return json_build_object(
    'cancel', array(select json_build_array(id, run) from cronqueue.job where cancel_requested and worker_id = p_worker),
    'work', exists (select from unnest(v_types) t(name), lateral (
      select from cronqueue.job where state = 'ready' and type = t.name order by band desc limit 1) j),
    'dueInMs', (select cronqueue.ms_between(v_now, min(run_at)) from cronqueue.job where state = 'scheduled'),
    'undelivered', exists (select from cronqueue.notification where delivered_at is null),
    'lapseInMs', (select min(cronqueue.ms_between(v_now, coalesce(suspect_at, seen_at)) + lease_ms / 2)
      from cronqueue.worker where id <> p_worker))::text;
end $$;
`
