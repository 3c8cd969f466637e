-- Keeps a backfill after its last slot, so that it can be followed, and lets the ledger say more about each slot.

-- A scheduler of 0.1.0 that is still running would take a finished backfill for a pending one. Under the new name it
-- finds no table, so it fires nothing more and leaves every slot to this version.
alter table cronqueue.backfill rename to backfill_request;
alter table cronqueue.backfill_request
  add first_slot timestamptz, -- null in those that 0.1.0 left
  add slots int, -- how many are to run; null in those that 0.1.0 left, until their last one starts
  add left_out int not null default 0,
  add rerun boolean not null default true, -- slots that have succeeded run too, as they did in 0.1.0
  add started int not null default 0, -- slots that have become jobs
  add first_job_id bigint, -- a schedule's backfills run one after another, so the ranges of their ids do not overlap
  add last_job_id bigint,
  add requested_at timestamptz not null default cronqueue.now(),
  add closed_at timestamptz, -- no further slot will become a job
  add cancelled boolean not null default false;
create index backfill_open on cronqueue.backfill_request (schedule_id) where closed_at is null;

alter table cronqueue.ledger
  add cause jsonb, -- what hindered the slots, where the outcome alone does not say: {code, name}
  add made_at timestamptz, -- when the slot became a job
  add backfilled boolean not null default false,
  add members jsonb; -- of a group's slot: {jobs, skipped, lastJobId}

-- A group's jobs for one slot were all made before those of the next.
update cronqueue.ledger l
set members = jsonb_build_object(
  'jobs', substring(l.note from 'job: (\d+)')::int,
  'skipped', coalesce(substring(l.note from 'overlap: (\d+)')::int, 0),
  'lastJobId', coalesce(
    (select job_id - 1 from cronqueue.ledger later
     where later.schedule_id = l.schedule_id and later.first_slot > l.first_slot and later.job_id > l.job_id
     order by first_slot limit 1),
    (select last_value from cronqueue.job_id)))
where l.schedule_id = any(array(select id from cronqueue.schedule where options ? 'group'))
  and l.job_id is not null and l.note is not null;

-- A time that is over, in which slots could not fire although an engine may have been running.
create table cronqueue.standstill (
  schedule_id bigint, -- null where it stopped every schedule
  cause text not null, -- master_off, maintenance, source_inactive
  since timestamptz not null,
  until timestamptz not null
);
create index standstill_schedule on cronqueue.standstill (schedule_id, until);
