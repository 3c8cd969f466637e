-- The workflows that instances have registered, with JSON Schemas by which any instance can check what it is sent.
create table cronqueue.workflow (
  name text collate "C" primary key,
  payload_schema jsonb,
  signals jsonb -- each declared signal's schema, by name; null where the workflow declares none
);

create table cronqueue.execution (
  seq bigint generated always as identity (maxvalue 9007199254740991) primary key,
  created_at timestamptz not null default cronqueue.now(),
  finished_at timestamptz,
  cancelled_at timestamptz, -- when a cancel was asked for
  job_id bigint,
  parent bigint, -- the execution that started it
  same_as bigint, -- of a duplicate: the execution that it stands for
  cancel_at_once boolean not null default false, -- the cancel does not wait for a running activity
  woken boolean not null default false, -- a cancel or a resume has come since its run began
  watched boolean not null default false, -- a caller waits for its end, which is therefore announced
  id text collate "C" not null unique,
  -- The id that Effect derives from the idempotency key. It differs from id only where the execution was started by an
  -- instance without the workflow's code, and is then null until the first run.
  key text collate "C" unique,
  workflow text collate "C" not null,
  tenant text collate "C" not null default '',
  -- running, waiting or halted; then succeeded, failed or cancelled. Two more are never shown: expected, for a row that
  -- only keeps the signals of an execution that has not been started, and duplicate.
  state text collate "C" not null,
  payload jsonb,
  awaiting text[], -- the keys of the steps that its last run stopped at
  exit text, -- JSON, as text because a result may hold characters that jsonb refuses
  error text,
  redo jsonb -- what a retry forgets: a list of steps' keys, or "all"
) with (fillfactor = 70);
create unique index execution_job on cronqueue.execution (job_id) where job_id is not null;
create index execution_state on cronqueue.execution (state, seq);
create index execution_workflow on cronqueue.execution (workflow, seq);
create index execution_tenant on cronqueue.execution (tenant, seq) where tenant <> '';
create index execution_finished on cronqueue.execution (finished_at) where finished_at is not null;
create index execution_duplicate on cronqueue.execution (same_as) where same_as is not null;

create table cronqueue.execution_step (
  execution bigint not null,
  seq bigint generated always as identity,
  started_at timestamptz, -- null for a signal that the workflow has not waited for yet
  due_at timestamptz, -- of a timer
  ended_at timestamptz,
  child bigint,
  attempt int not null default 1,
  ordered boolean not null default false, -- every replay has to pass it before it does anything new
  late boolean not null default false, -- it ended after a cancel was asked for
  unchecked boolean not null default false, -- a signal that came as plain JSON, which only a run can decode
  own boolean not null default false, -- a run of the execution itself ended it
  detached boolean not null default false, -- a child that is not cancelled with its parent
  key text collate "C" not null,
  kind text collate "C" not null, -- activity, signal, timer, race, child, change
  name text not null,
  exit text,
  note text, -- why a signal's value was turned down
  value_schema jsonb, -- of a signal that is waited for
  primary key (execution, key)
);
create index execution_step_child on cronqueue.execution_step (child) where child is not null and exit is null;
