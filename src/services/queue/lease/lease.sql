-- A worker's lease: renewing it, fencing off its claims, and taking its jobs when it has lapsed.

-- Renews a lease and reads, in the same statement, what a lost notification could have hidden. Null when revoked.
create or replace function cronqueue.beat(p_worker int, p_origin text) returns text language plpgsql
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
begin
  update cronqueue.worker set seen_at = v_now, suspect_at = null where id = p_worker;
  if not found then return 'null'; end if;
  -- A silent worker is only marked here, and revoked later unless it renews. If silence alone revoked it, an outage of
  -- the database would revoke everyone.
  update cronqueue.worker set suspect_at = v_now where id = any(array(
    select id from cronqueue.worker where suspect_at is null and seen_at <= v_now - cronqueue.ms(lease_ms / 2)
    for update skip locked));
  perform pg_notify('cronqueue', '{"_tag":"Ping","origin":"' || p_origin || '"}');
  return json_build_object(
    'cancel', array(select json_build_array(id, run) from cronqueue.job where cancel_requested and worker_id = p_worker),
    'overdue', cronqueue.overdue_events(),
    'lapseInMs', (select min(cronqueue.ms_between(v_now, coalesce(suspect_at, seen_at)) + lease_ms / 2)
      from cronqueue.worker where id <> p_worker))::text;
end $$;

-- Fences off the worker's claims in flight, and lists the rows that it owns. Null when it has been revoked.
create or replace function cronqueue.fence_claims(p_worker int) returns text language plpgsql
set jit = off set enable_seqscan = off as $$
declare
  v_epoch int;
begin
  perform pg_advisory_xact_lock(cronqueue.lock_class('worker'), p_worker);
  update cronqueue.worker set epoch = epoch + 1 where id = p_worker returning epoch into v_epoch;
  if not found then return 'null'; end if;
  return json_build_object('epoch', v_epoch, 'owned', array(
    select json_build_object('id', id, 'run', run) from cronqueue.job where state = 'running' and worker_id = p_worker))::text;
end $$;
