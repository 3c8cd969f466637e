-- Dependencies and sequences. A job that waits for either has the hold 'blocked'.

-- A request for a lock holds up everyone who asks after it, so each try is short.
do $$
declare
  c_tries constant int := 100;
  v_usual_timeout constant text := current_setting('lock_timeout');
begin
  perform set_config('lock_timeout', '200ms', true);
  for v_try in 1 .. c_tries loop
    begin
      lock table cronqueue.job, cronqueue.job_type in access exclusive mode;
      exit;
    exception when lock_not_available or deadlock_detected then
      if v_try = c_tries then
        raise lock_not_available using message =
          'Another session keeps cronqueue.job or job_type in use. Let its transaction or backup end, and migrate again.';
      end if;
      perform pg_sleep(0.2);
    end;
  end loop;
  perform set_config('lock_timeout', v_usual_timeout, true);
end $$;

-- One row for each job that a job was enqueued to run after.
create table cronqueue.dependency (
  job_id bigint not null,
  parent_id bigint not null,
  created_at timestamptz not null,
  place int not null, -- in the job's `after`
  needs_success boolean not null, -- false where the job runs on any end
  is_open boolean not null default true, -- until the job has succeeded. Till then its parent is not pruned
  parent_type text collate "C" not null,
  primary key (job_id, parent_id)
);
create index dependency_parent on cronqueue.dependency (is_open, parent_id, job_id);

-- The job whose turn it is in each sequence. A sequence in which no job has the turn has no row.
create table cronqueue.sequence_turn (
  tenant text collate "C" not null,
  sequence text collate "C" not null,
  job_id bigint, -- null only while the row is locked
  primary key (tenant, sequence)
) with (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 1);

create index job_in_sequence on cronqueue.job (tenant, (meta ->> 'sequence') collate "C", id)
  where hold = 'blocked' and meta ? 'sequence';

-- Jobs that have come or ended, whose dependants and sequences have yet to be looked at.
create table cronqueue.order_review (
  id bigint generated always as identity primary key,
  changes jsonb not null,
  at_commit boolean not null, -- the transaction that adds the row does the review as it commits
  tries int not null default 0
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 1);

alter table cronqueue.job_type
  add halts_sequence boolean not null default false,
  add on_failure text collate "C"; -- the type of the job to enqueue when one has failed for good

-- It is installed again with more parameters. With both versions there, a call would be ambiguous.
drop function if exists cronqueue.enqueue(text, jsonb, text, text, timestamptz, int, text, text, bigint, text);

-- Whoever could use the queue can use the new tables, whichever role runs this migration.
do $$
declare
  v_job constant regclass := 'cronqueue.job';
  v_owner constant regrole := (select relowner from pg_class where oid = v_job);
  v_table text;
  v_grant record;
begin
  foreach v_table in array array['dependency', 'sequence_turn', 'order_review'] loop
    execute format('alter table cronqueue.%I owner to %s', v_table, v_owner);
    for v_grant in
      select privilege_type, case when grantee = 0 then 'public' else grantee::regrole::text end as grantee
      from pg_class, aclexplode(relacl) where oid = v_job and grantee <> v_owner
    loop
      execute format('grant %s on cronqueue.%I to %s', v_grant.privilege_type, v_table, v_grant.grantee);
    end loop;
  end loop;
end $$;
