-- What becomes of a job whose worker is gone. Usually its run is `lost`, and it runs again with no attempt used.
create or replace function cronqueue.ending_after_crash(p_job cronqueue.job) returns jsonb language plpgsql as $$
declare
  c_most_rescues constant int := 5;
  v_tag text;
  v_message text;
  v_hungarian text;
begin
  if p_job.replacement is not null then
    null; -- The new payload has not had its run yet, whatever became of the one before it.
  elsif p_job.cancel_requested then
    return cronqueue.cancellation(null);
  elsif (select at_most_once from cronqueue.job_type where name = p_job.type) then
    v_tag := 'Interrupted';
    v_message := 'Interrupted: its worker stopped in mid-run, and this type runs at most once. Retry it if that is safe.';
    v_hungarian := 'Megszakadt: a feldolgozója futás közben leállt, és magától nem indul újra. Futtassa újra, ha ez nem okoz kárt.';
  elsif p_job.rescues >= c_most_rescues then
    v_tag := 'KeepsKillingWorkers';
    v_message := format('Its worker died while running it, again, after %s rescues. Look for a crash or a memory leak in its handler.', c_most_rescues);
    v_hungarian := 'A feldolgozója többször is leállt, miközben ezt futtatta. Szóljon az üzemeltetőnek.';
  end if;
  if v_tag is null then return '{"outcome": "lost", "details": {"reason": "Its worker stopped answering."}}'; end if;
  return jsonb_build_object('outcome', 'failed', 'details',
    jsonb_build_object('error', jsonb_build_object('class', 'permanent', 'tag', v_tag, 'message', v_message,
      'localized', jsonb_build_object('en', v_message, 'hu', v_hungarian))));
end $$;

-- Ends the runs of a dead worker's locked jobs. Returns false if the door refuses them.
create or replace function cronqueue.end_crashed_runs(p_ids bigint[]) returns boolean language plpgsql as $$
begin
  perform cronqueue.end_runs(row(null, p_ids, null, null, null,
    (select jsonb_object_agg(id, cronqueue.ending_after_crash(job)) from cronqueue.job where id = any(p_ids))));
  return true;
exception when others then
  -- One job that cannot be stored must not keep the others from being rescued.
  if cardinality(p_ids) = 1 then
    perform cronqueue.set_aside(worker_id, id, run, least(2 ^ 31 - 1, cronqueue.ms_between(started_at, cronqueue.now()))::int, 0,
      cronqueue.ending_after_crash(job), sqlerrm)
    from cronqueue.job where id = p_ids[1];
  end if;
  return false;
end $$;

-- Revokes the workers whose lease has lapsed, and deals with the jobs of workers that are gone. Returns how many.
create or replace function cronqueue.rescue_jobs() returns int language plpgsql
set jit = off set enable_seqscan = off set lock_timeout = '2s' as $$
declare
  v_ids bigint[];
begin
  perform pg_advisory_xact_lock(cronqueue.lock_class('rescue'), 0);
  -- Taking each revoked worker's lock waits for a claim of its that is under way.
  with revoked as (
    delete from cronqueue.worker where suspect_at <= cronqueue.now() - cronqueue.ms(lease_ms / 2) returning id)
  select array_agg(id) into v_ids from revoked, pg_advisory_xact_lock(cronqueue.lock_class('worker'), id);

  v_ids := array(select id from cronqueue.job
    where state = 'running' and worker_id not in (select id from cronqueue.worker)
    order by worker_id for update skip locked);
  if cardinality(v_ids) > 0 and not cronqueue.end_crashed_runs(v_ids) and cardinality(v_ids) > 1 then
    perform cronqueue.end_crashed_runs(array[id]) from unnest(v_ids) id;
  end if;
  return cardinality(v_ids);
end $$;
