-- Counted before any lock is taken, because this reads history and may take a moment.
create temporary table cancelled_items on commit drop as
select batch_id, count(*) as items from cronqueue.history h
where outcome = 'cancelled' and batch_id is not null
  and not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run)
  and not exists (select from cronqueue.job where id = h.id)
group by batch_id;

-- Workers of the previous version may be running, and they lock these tables in several orders. So we wait only
-- briefly for all of them, and let go of everything before we try again. That also keeps the queue moving while an
-- application's long transaction is in the way.
do $$
declare
  c_tries constant int := 100;
  v_lock_timeout constant text := current_setting('lock_timeout');
begin
  perform set_config('lock_timeout', '200ms', true);
  for v_try in 1 .. c_tries loop
    begin
      -- Those from history on are for later steps, which must not wait for them while this one's locks are held.
      lock table cronqueue.job, cronqueue.job_type, cronqueue.batch, cronqueue.pause, cronqueue.history, cronqueue.audit,
        cronqueue.ledger, cronqueue.backfill, cronqueue.pass, cronqueue.rate, cronqueue.schedule_result
        in access exclusive mode;
      exit;
    exception when lock_not_available or deadlock_detected then
      if v_try = c_tries then
        raise lock_not_available using message =
          'Another session keeps the tables of cronqueue in use. Let its transaction or backup end, and migrate again.';
      end if;
      perform pg_sleep(0.4);
    end;
  end loop;
  perform set_config('lock_timeout', v_lock_timeout, true);
end $$;

-- From here on, functions are installed from the .sql files beside their callers.
drop function cronqueue.claim, cronqueue.claim_lane, cronqueue.start_jobs, cronqueue.pick_limited, cronqueue.type_room,
  cronqueue.rate_room, cronqueue.insert_jobs, cronqueue.meet_duplicate, cronqueue.put_back, cronqueue.log_run,
  cronqueue.rescue;

alter table cronqueue.job
  alter payload drop not null, -- null where the payload is in large_payload
  add hold text collate "C", -- what keeps a due job out of the claim's index
  add not_before timestamptz; -- the end of a wait that the last error asked for

-- band now only says where a job came from, and rescues counts the crashes since its last healthy run.
update cronqueue.job
set band = cronqueue.band_of(batch_id, parent_id), rescues = case when band > 2 then rescues else 0 end
where rescues > 0;

drop index cronqueue.job_ready, cronqueue.job_ready_by_key, cronqueue.job_limited;
create index job_claimable on cronqueue.job (type, band, priority, tenant, run_at, id)
  where state = 'ready' and hold is null and rescues = 0;
create index job_rescued on cronqueue.job (type, rescues, id) where state = 'ready' and hold is null and rescues > 0;
create index job_limited on cronqueue.job (type, tenant) where limited;
create index job_limited_by_key on cronqueue.job (type, limit_key) where limited and limit_key is not null;
create index job_held on cronqueue.job (type, hold, band, priority, tenant, run_at, id) where hold is not null;

-- When to look at a hold again. A hold may have several rows, so that adding one never waits for a lock.
create table cronqueue.hold_review (
  type text collate "C" not null,
  hold text collate "C" not null,
  at timestamptz not null,
  timed boolean not null default false, -- room is expected at this time, so a worker sets its timer for it
  last_tenant text collate "C" -- who was served last, where tenants share the hold
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 1);
create index hold_review_due on cronqueue.hold_review (type, at);
create index hold_review_timer on cronqueue.hold_review (type, at) where timed;
create index hold_review_hold on cronqueue.hold_review (hold, type);

alter table cronqueue.job_type
  add breaker_failures int not null default 5,
  add notify_found boolean not null default true,
  add notify_failure text not null default 'always'; -- always, oncePerCause, never

alter table cronqueue.batch
  add cancelled int not null default 0, -- those of the skipped items that were cancelled
  add cancel_requested boolean not null default false;
update cronqueue.batch set cancel_requested = true where state in ('cancelling', 'cancelled');
update cronqueue.batch set cancelled = least(items, skipped) from cancelled_items where batch_id = id;

-- Changes to a batch's counts that have not been added to its row yet.
create table cronqueue.batch_change (
  batch_id bigint not null,
  total int not null default 0,
  completed int not null default 0,
  failed int not null default 0,
  skipped int not null default 0,
  cancelled int not null default 0,
  found bigint not null default 0
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 1);
create index batch_change_batch on cronqueue.batch_change (batch_id);

-- The job type that each event is handed to, so that every instance knows of every binding.
create table cronqueue.hook (
  event text primary key,
  type text collate "C" not null,
  declared_at timestamptz not null
);
