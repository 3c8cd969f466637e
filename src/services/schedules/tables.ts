/** Sources, schedules and what became of their slots. Nothing here has a foreign key, so no write waits for another. */
export const scheduleTables = `
-- One row for each revision of a source's definition. In a rolling deploy there are two.
create table cronqueue.source (
  name text collate "C" not null,
  revision text collate "C" not null,
  rank bigint generated always as identity, -- higher is newer
  reads_begun bigint not null default 0,
  read_applied bigint not null default 0, -- a list from an earlier read than this is stale
  begun_at timestamptz, -- null asks for a read
  read_at timestamptz,
  entries int not null default 0,
  problems jsonb not null default '[]', -- the first of the bad entries
  bad_entries int not null default 0,
  error text,
  failing_since timestamptz,
  primary key (name, revision)
) with (fillfactor = 50);

create table cronqueue.schedule (
  id bigint generated always as identity (maxvalue 9007199254740991) primary key,
  source text collate "C" not null,
  key text collate "C" not null,
  revision text collate "C" not null,
  hash text collate "C" not null,
  type text collate "C" not null,
  tenant text collate "C" not null,
  timing jsonb not null,
  payload jsonb not null,
  options jsonb not null, -- group, catchUp, overlap and the rest, where they differ from the defaults
  active boolean not null,
  next_at timestamptz, -- null once retired
  held boolean not null default false, -- inactive, and its slots wait for a catch-up
  last_slot timestamptz, -- the ledger is complete up to here, and no slot up to here fires again
  created_at timestamptz not null default cronqueue.now(),
  paused_at timestamptz,
  retired_at timestamptz,
  error text, -- why its due slot could not become a job
  retry_at timestamptz,
  unique (source, key)
) with (fillfactor = 70);
create index schedule_due on cronqueue.schedule (source, next_at) where next_at is not null and not held;
create index schedule_retired on cronqueue.schedule (retired_at) where retired_at is not null;

-- Apart from schedule, so that a job that ends never waits for a slot that fires. A group has a row for each member.
create table cronqueue.schedule_result (
  schedule_id bigint not null,
  tenant text collate "C" not null,
  job_id bigint not null,
  outcome text not null,
  finished_at timestamptz not null,
  succeeded_slot timestamptz, -- where the next run's window starts
  failures int not null, -- in a row
  primary key (schedule_id, tenant)
) with (fillfactor = 70);

-- Every slot is in exactly one entry: a slot that ran has its own, and neighbours with one reason share one.
create table cronqueue.ledger (
  schedule_id bigint not null,
  first_slot timestamptz not null,
  last_slot timestamptz not null,
  slots bigint not null,
  outcome text collate "C" not null, -- ran, queued, missed, overlap, inactive, switched_off, expired
  timing jsonb, -- gives the slots in between; null where a job was made
  job_id bigint, -- for a group, the first of its jobs
  note text,
  primary key (schedule_id, first_slot)
);
create index ledger_queued on cronqueue.ledger (schedule_id) where outcome = 'queued';
create index ledger_age on cronqueue.ledger (last_slot);

-- Past slots that an operator asked for and that have not become jobs yet.
create table cronqueue.backfill (
  id bigint generated always as identity primary key,
  schedule_id bigint not null,
  timing jsonb not null,
  previous_slot timestamptz not null,
  until timestamptz not null,
  requested_by text
);
create index backfill_schedule on cronqueue.backfill (schedule_id);
`
