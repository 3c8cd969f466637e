-- Only the instance applies this limit. The watchdog has to know of it, or a full type would look stalled.
alter table cronqueue.job_type add concurrency_per_instance int;

alter table cronqueue.schedule_result add succeeded_at timestamptz; -- when a run last succeeded, whatever started it

alter table cronqueue.pass add summed_up_at timestamptz; -- a pass that fails leaves the summary of the one before it

-- When these rows were written. One that was written in the future shows that the clock has gone back since.
alter table cronqueue.rate add taken_at timestamptz;
alter table cronqueue.hold_review add asked_at timestamptz default cronqueue.now();

-- What only a worker can know about itself. A worker that is well has no row.
create table cronqueue.worker_trouble (
  worker_id int primary key,
  unattended_ids bigint[] not null, -- some of the jobs that it owns and that no handler is working on
  unattended_since timestamptz,
  error text -- why one of its actors last had to restart
);

-- What the watchdog has found, kept so that people are told of each problem once, and of its end.
create table cronqueue.problem (
  key text collate "C" primary key,
  finding jsonb not null, -- as it was last seen
  first_seen_at timestamptz not null,
  seen_at timestamptz not null,
  raised_at timestamptz, -- null until it has lasted long enough to be told
  raised_size int, -- how many types, schedules or jobs it concerned then
  ended_at timestamptz,
  told text[] not null default '{}' -- the channels that have heard of it, and not yet of its end
);

create table cronqueue.alert_channel (
  name text collate "C" primary key,
  busy_until timestamptz, -- one instance at a time sends to a channel
  tried_at timestamptz,
  sent_at timestamptz,
  error text -- why the last try failed
);
