/** The queue's own tables. Text that is indexed uses collation "C": it compares faster and never changes order. */
export const queueTables = `
-- The one clock. The test kit replaces this function.
create function cronqueue.now() returns timestamptz language sql stable as 'select statement_timestamp()';

create type cronqueue.job_state as enum ('scheduled', 'ready', 'running');
create sequence cronqueue.job_id maxvalue 9007199254740991;

-- Unfinished jobs only. The low fillfactors leave room for a claim's new row version on the same page.
create table cronqueue.job (
  id bigint not null default nextval('cronqueue.job_id') primary key with (fillfactor = 40),
  created_at timestamptz not null,
  run_at timestamptz not null,
  started_at timestamptz,
  state cronqueue.job_state not null,
  worker_id int,
  run int not null default 0, -- counts claims and never goes down: the fence
  attempts int not null default 0, -- includes the running one
  band smallint not null default 0, -- 0 plain, 1 pipeline, 2 batch item, 3 rescued, 4 rescued twice or more
  priority smallint not null,
  rescues smallint not null default 0,
  limited boolean not null default false, -- while running: counts towards its type's limits
  cancel_requested boolean not null default false,
  type text collate "C" not null,
  tenant text collate "C" not null, -- '' is no tenant
  payload jsonb not null,
  unique_key text collate "C",
  limit_key text collate "C",
  expires_at timestamptz,
  batch_id bigint,
  parent_id bigint,
  schedule_id bigint,
  meta jsonb, -- user, feature, notify, slot, trace
  checkpoint jsonb,
  live jsonb, -- progress and log of the running attempt
  replacement jsonb -- a debounced payload that arrived while the job ran
) with (fillfactor = 45, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 1);
create index job_ready on cronqueue.job (type, band, priority, tenant, run_at, id) where state = 'ready';
create index job_ready_by_key on cronqueue.job (type, band, priority, tenant, limit_key, run_at, id)
  where state = 'ready' and limit_key is not null;
create index job_scheduled on cronqueue.job (run_at) include (type, tenant, id) where state = 'scheduled';
create index job_running on cronqueue.job (worker_id) where state = 'running';
create index job_limited on cronqueue.job (type) where limited;
create index job_cancelling on cronqueue.job (worker_id) where cancel_requested;
create index job_expiring on cronqueue.job (expires_at) where expires_at is not null and state <> 'running';
create unique index job_unique on cronqueue.job (type, tenant, unique_key) where unique_key is not null;
create index job_batch on cronqueue.job (batch_id) where batch_id is not null;
create index job_parent on cronqueue.job (parent_id) where parent_id is not null;
create index job_schedule on cronqueue.job (schedule_id) where schedule_id is not null;

-- One row for each run that ended, append-only. A job's state is its row in job or, without one, its last row here.
create table cronqueue.history (
  id bigint not null,
  created_at timestamptz not null,
  run_at timestamptz not null,
  started_at timestamptz,
  finished_at timestamptz not null,
  run int not null,
  attempts int not null,
  worker_id int,
  priority smallint not null,
  -- Ends the job: succeeded, failed, cancelled, skipped, expired.
  -- Another run follows: retried, snoozed, deferred (by a breaker), interrupted, lost (with its worker).
  outcome text collate "C" not null,
  type text collate "C" not null,
  tenant text collate "C" not null,
  payload jsonb, -- only where the outcome ends the job
  unique_key text collate "C",
  batch_id bigint,
  parent_id bigint,
  schedule_id bigint,
  meta jsonb,
  details jsonb, -- error, reason, result, summary, found, logs
  primary key (id, run)
);
create index history_finished on cronqueue.history using brin (finished_at) with (autosummarize = on);
create index history_type on cronqueue.history (type, id);
create index history_tenant on cronqueue.history (tenant, id) where tenant <> '';
create index history_outcome on cronqueue.history (outcome, id) where outcome <> 'succeeded';
create index history_batch on cronqueue.history (batch_id, id) where batch_id is not null;
create index history_parent on cronqueue.history (parent_id) where parent_id is not null;
create index history_schedule on cronqueue.history (schedule_id, id) where schedule_id is not null;

-- History rolled up for charts. Each connection has rows of its own, so no transaction waits for another.
create table cronqueue.minute_total (
  minute timestamptz not null,
  type text collate "C" not null,
  backend int not null,
  succeeded int not null default 0,
  failed int not null default 0,
  retried int not null default 0,
  wait_ms float8 not null default 0, -- sums over the runs counted in this row
  run_ms float8 not null default 0,
  primary key (minute, type, backend)
) with (fillfactor = 70);

create table cronqueue.job_type (
  name text collate "C" primary key,
  priority smallint not null,
  expiry text not null, -- keep, drop, replace
  zone text not null,
  at_most_once boolean not null,
  switch text,
  dependency text,
  probe_every_ms float8,
  concurrency int,
  concurrency_per_tenant int,
  concurrency_per_key int,
  limit_key text, -- the payload field that per-key limits count by
  rate_name text,
  rate_by text, -- null, tenant, key
  rate_limit int,
  rate_period_ms float8,
  published_at timestamptz not null default cronqueue.now()
);

create table cronqueue.worker (
  id int generated always as identity (cycle) primary key,
  epoch int not null default 0, -- raised to fence off a claim whose answer was lost
  name text not null,
  mode text not null, -- serve, pass
  concurrency int not null,
  types text[] not null,
  sources jsonb not null default '{}', -- the revision of each source that it declares
  lease_ms float8 not null default 20000,
  started_at timestamptz not null default cronqueue.now(),
  seen_at timestamptz not null default cronqueue.now(),
  suspect_at timestamptz
) with (fillfactor = 30);

create table cronqueue.switch (
  name text primary key,
  enabled boolean not null,
  changed_at timestamptz not null default cronqueue.now()
);
insert into cronqueue.switch (name, enabled) values ('master', true), ('maintenance', false);

create table cronqueue.pause (
  kind text not null check (kind in ('type', 'tenant')),
  name text collate "C" not null,
  paused_at timestamptz not null default cronqueue.now(),
  primary key (kind, name)
);

create table cronqueue.tenant_weight (
  tenant text collate "C" primary key,
  weight int not null check (weight between 1 and 1000)
);

-- Starts are evenly spaced, so a rate's whole state is the time of its next grant.
create table cronqueue.rate (
  name text collate "C" not null,
  key text collate "C" not null,
  next_at timestamptz not null,
  granted bigint not null,
  primary key (name, key)
) with (fillfactor = 50);

create table cronqueue.breaker (
  name text collate "C" primary key,
  failures int not null default 0, -- transient errors in a row
  opened_at timestamptz, -- null while closed
  probe_at timestamptz,
  probe_job_id bigint,
  last_error text
);

create table cronqueue.batch (
  id bigint generated always as identity (maxvalue 9007199254740991) primary key,
  name text not null,
  tenant text collate "C" not null,
  state text not null, -- open (takes items), running, cancelling; then succeeded, failed, cancelled
  total int not null default 0,
  completed int not null default 0,
  failed int not null default 0,
  skipped int not null default 0, -- cancelled and skipped items
  found bigint not null default 0,
  meta jsonb not null, -- user, feature, notify
  follow_up jsonb,
  created_at timestamptz not null default cronqueue.now(),
  updated_at timestamptz not null default cronqueue.now(),
  finished_at timestamptz
) with (fillfactor = 50);

create table cronqueue.pass (
  only_row boolean primary key default true check (only_row),
  locked_by int,
  locked_at timestamptz,
  heartbeat_at timestamptz,
  summary jsonb
);
insert into cronqueue.pass default values;

create table cronqueue.step (
  name text primary key,
  ran_at timestamptz, -- hourly and daily steps only
  error text, -- null while the step works
  failing_since timestamptz
);

create table cronqueue.audit (
  id bigint generated always as identity primary key,
  at timestamptz not null default cronqueue.now(),
  actor text not null,
  action text not null,
  target text not null,
  details jsonb
);
`

/** People, their rights, and what they are told. */
export const peopleTables = `
create table cronqueue.recipient (
  id text primary key,
  email text,
  locale text not null default 'en',
  administrator boolean not null default false
);

create table cronqueue.recipient_tenant (
  tenant text not null,
  recipient_id text not null references cronqueue.recipient on delete cascade,
  primary key (tenant, recipient_id)
);

create table cronqueue.entitlement (
  user_id text not null,
  feature text not null,
  until timestamptz,
  primary key (user_id, feature)
);

create table cronqueue.group_member (
  group_name text not null,
  tenant text not null,
  primary key (group_name, tenant)
);

create table cronqueue.notification (
  id bigint generated always as identity primary key,
  created_at timestamptz not null default cronqueue.now(),
  kind text not null,
  level text not null, -- info, success, warning, error, critical
  tenant text not null,
  title jsonb not null, -- by locale
  message jsonb not null,
  data jsonb,
  audience jsonb not null,
  topic text, -- with cause: told once until the topic is resolved
  cause text,
  delivered_at timestamptz,
  read_at timestamptz -- by an operator; each recipient's own is in inbox
);
create index notification_undelivered on cronqueue.notification (id) where delivered_at is null;
create index notification_created on cronqueue.notification (created_at);
create unique index notification_once on cronqueue.notification (topic, cause) where topic is not null;

create table cronqueue.inbox (
  recipient_id text not null,
  notification_id bigint not null references cronqueue.notification on delete cascade,
  read_at timestamptz,
  primary key (recipient_id, notification_id)
);
create index inbox_notification on cronqueue.inbox (notification_id);

create table cronqueue.outbox (
  id bigint generated always as identity primary key,
  message_id uuid not null default gen_random_uuid(), -- the same on every attempt
  created_at timestamptz not null default cronqueue.now(),
  state text not null default 'pending', -- pending, sending, sent, failed
  changed_at timestamptz not null default cronqueue.now(),
  send_at timestamptz not null default cronqueue.now(),
  attempts int not null default 0,
  mail jsonb not null, -- to, subject, text, html, replyTo
  error text
);
create index outbox_unsent on cronqueue.outbox (send_at) where state in ('pending', 'sending');
`
