-- Splits history into partitions by ranges of id, so that old runs can be dropped a table at a time.

-- A request for a lock holds up everyone who asks after it, and a running worker takes these tables in any order.
-- So each try is short, and lets go of all of them if it cannot have them all.
do $$
declare
  v_usual_timeout constant text := current_setting('lock_timeout');
  v_tries constant int := 100;
begin
  perform set_config('lock_timeout', '200ms', true);
  for v_try in 1..v_tries loop
    begin
      lock table cronqueue.audit, cronqueue.job_type, cronqueue.history in access exclusive mode;
      exit;
    exception when lock_not_available or deadlock_detected then
      if v_try = v_tries then
        raise lock_not_available using message =
          'Another session keeps cronqueue.history, job_type or audit in use. Let its transaction or backup end, and migrate again.';
      end if;
      perform pg_sleep(0.2);
    end;
  end loop;
  perform set_config('lock_timeout', v_usual_timeout, true);
end $$;

-- A worker of 0.1.0 that is still running prunes history by ctid. That is not unique across partitions, so it would also
-- delete recent runs. The same statement names this column, so from here on it fails and deletes nothing.
alter table cronqueue.audit rename at to created_at;

-- Null keeps successes for as long as every other run.
alter table cronqueue.job_type add column keep_successes_ms float8;

-- A payload too large to copy from row to row. It lives as long as its job, or any run of that job in history.
create table cronqueue.large_payload (
  job_id bigint primary key,
  body text not null
);
alter table cronqueue.large_payload alter body set storage external;

-- How far pruning has walked through a table, in the order of its ids.
create table cronqueue.sweep (
  name text collate "C" primary key,
  after_id bigint not null,
  restart_at timestamptz -- when to go back to the front; null until the walk has reached the rows that are too young
);

-- The ids of a dropped partition whose large payloads have yet to be removed.
create table cronqueue.dropped_range (
  first_id bigint not null,
  next_id bigint not null -- the first id after the range
);

-- A change to the partitions that failed, and is not to be tried again for a while.
create table cronqueue.postponed_change (
  name text primary key,
  until timestamptz not null
);

-- The existing table becomes a partition. It has the same indexes as the new one, so none is built.
alter table cronqueue.history rename to history_default;
alter index cronqueue.history_pkey rename to history_first_pkey;
alter index cronqueue.history_finished rename to history_first_finished;
alter index cronqueue.history_type rename to history_first_type;
alter index cronqueue.history_tenant rename to history_first_tenant;
alter index cronqueue.history_outcome rename to history_first_outcome;
alter index cronqueue.history_batch rename to history_first_batch;
alter index cronqueue.history_parent rename to history_first_parent;
alter index cronqueue.history_schedule rename to history_first_schedule;

create table cronqueue.history (like cronqueue.history_default, primary key (id, run)) partition by range (id);
create index history_finished on cronqueue.history using brin (finished_at) with (autosummarize = on);
create index history_type on cronqueue.history (type, id);
create index history_tenant on cronqueue.history (tenant, id) where tenant <> '';
create index history_outcome on cronqueue.history (outcome, id) where outcome <> 'succeeded';
create index history_batch on cronqueue.history (batch_id, id) where batch_id is not null;
create index history_parent on cronqueue.history (parent_id) where parent_id is not null;
create index history_schedule on cronqueue.history (schedule_id, id) where schedule_id is not null;

do $$
declare
  v_old constant regclass := 'cronqueue.history_default';
  v_owner constant regrole := (select relowner from pg_class where oid = v_old);
  v_table text;
  v_grant record;
begin
  -- The default partition takes every row that has no other. PostgreSQL reads all of it whenever a partition is added,
  -- so a large table is given a range of its own. That reads it once, here.
  if pg_relation_size(v_old) < 16 * 1024 * 1024 then
    alter table cronqueue.history attach partition cronqueue.history_default default;
  else
    alter table cronqueue.history_default rename to history_from_0;
    execute format('alter table cronqueue.history attach partition cronqueue.history_from_0 for values from (0) to (%s)',
      (select coalesce(max(id), 0) + 1 from cronqueue.history_from_0));
    create table cronqueue.history_default partition of cronqueue.history default;
  end if;

  -- Whoever could use the old table can use the new ones, the previous step's too, whichever role runs this migration.
  foreach v_table in array array['history', 'history_default', 'large_payload', 'sweep', 'dropped_range', 'postponed_change',
    'hold_review', 'batch_change', 'hook']
  loop
    execute format('alter table cronqueue.%I owner to %s', v_table, v_owner);
    for v_grant in
      select privilege_type, case when grantee = 0 then 'public' else grantee::regrole::text end as grantee
      from pg_class, aclexplode(relacl) where oid = v_old and grantee <> v_owner
    loop
      execute format('grant %s on cronqueue.%I to %s', v_grant.privilege_type, v_table, v_grant.grantee);
    end loop;
  end loop;
end $$;
