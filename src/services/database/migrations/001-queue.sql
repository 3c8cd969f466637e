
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


create function cronqueue.ms(float8) returns interval language sql immutable
  as $$ select $1 * interval '1 millisecond' $$;

create function cronqueue.ms_between(timestamptz, timestamptz) returns float8 language sql immutable
  as $$ select date_part('epoch', $2 - $1) * 1000 $$;

create function cronqueue.band_of(batch_id bigint, parent_id bigint) returns smallint language sql immutable
  as $$ select (case when $1 is not null then 2 when $2 is not null then 1 else 0 end)::smallint $$;

create function cronqueue.state_at(run_at timestamptz, now timestamptz) returns cronqueue.job_state
  language sql immutable as $$ select case when $1 > $2 then 'scheduled'::cronqueue.job_state else 'ready' end $$;


-- A job expires once its day is over and it is more than five minutes late.
create function cronqueue.expiry_of(run_at timestamptz, zone text) returns timestamptz language sql stable strict
  as $$ select greatest((date_trunc('day', $1 at time zone $2) + interval '1 day') at time zone $2, $1 + interval '5 minutes') $$;

-- Adds jobs of one type. p_options is null, or has one object for each payload. p_defaults is null where the caller
-- does not know the type. Returns the ids in order, negated where an unfinished job already had the key.
create function cronqueue.add_jobs(
  p_type text, p_defaults jsonb, p_payloads jsonb, p_tenants text[], p_options jsonb, p_origin text
) returns bigint[] language plpgsql set jit = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_priority smallint := p_defaults ->> 'priority';
  v_zone text := p_defaults ->> 'expiryZone';
  v_key_field text := p_defaults ->> 'limitKey';
  v_ids bigint[];
  v_rows cronqueue.job[];
  v_row cronqueue.job;
  v_new bigint[];
  v_first bigint;
  v_join record;
  v_cancelling boolean;
begin
  if p_defaults is null then
    select priority, case when expiry <> 'keep' then zone end, limit_key into v_priority, v_zone, v_key_field
    from cronqueue.job_type where name = p_type;
  end if;
  v_priority := coalesce(v_priority, 0);

  if p_options is null then
    with added as (
      insert into cronqueue.job (created_at, run_at, state, priority, type, tenant, payload, limit_key, expires_at)
      select v_now, v_now, 'ready', v_priority, p_type, coalesce(tenant, ''), payload,
        case when v_key_field is not null then left(coalesce(payload ->> v_key_field, ''), 200) end,
        (select cronqueue.expiry_of(v_now, v_zone))
      from (select jsonb_array_elements(p_payloads) as payload, unnest(p_tenants) as tenant) given
      returning id)
    select array_agg(id) into v_ids from added;
  else
    v_ids := array(select nextval('cronqueue.job_id') from generate_series(1, jsonb_array_length(p_payloads)));
    -- In key order, so that two callers with the same keys cannot deadlock.
    v_rows := array(
      select row(id, v_now, due, null, cronqueue.state_at(due, v_now), null, 0, 0,
        cronqueue.band_of((o ->> 'batch')::bigint, (o ->> 'parent')::bigint),
        coalesce((o ->> 'priority')::smallint, v_priority), 0, false, false, p_type, coalesce(tenant, ''), payload,
        o ->> 'key',
        case when v_key_field is not null then left(coalesce(payload ->> v_key_field, ''), 200) end,
        case when o ? 'schedule' then (o ->> 'expiresAt')::timestamptz
          when not o ? 'batch' then cronqueue.expiry_of(due, v_zone) end,
        o ->> 'batch', o ->> 'parent', o ->> 'schedule',
        case when o ? 'batch' then nullif(
          (select meta - 'notify' from cronqueue.batch b where b.id = (o ->> 'batch')::bigint) || coalesce(o -> 'meta', '{}'), '{}')
          else o -> 'meta' end,
        null, null, o -> 'replace')::cronqueue.job
      from (select unnest(v_ids) as id, jsonb_array_elements(p_payloads) as payload, unnest(p_tenants) as tenant,
              jsonb_array_elements(p_options) as o) given,
        lateral (select coalesce((o ->> 'at')::timestamptz,
          v_now + cronqueue.ms(coalesce((o ->> 'delayMs')::float8, 0))) as due) timing
      order by case when o ? 'key' then coalesce(tenant, '') end collate "C", o ->> 'key' collate "C", id);
    v_new := cronqueue.insert_jobs(v_rows);

    if cardinality(v_new) < cardinality(v_ids) then
      for v_row in select * from unnest(v_rows) r where r.id not in (select unnest(v_new)) loop
        loop -- until the first job is found, or has finished and left room
          v_first := cronqueue.meet_duplicate(v_row);
          exit when v_first is not null or cardinality(cronqueue.insert_jobs(array[v_row])) = 1;
        end loop;
        if v_first is null then v_new := v_new || v_row.id;
        else v_ids[array_position(v_ids, v_row.id)] := -v_first; end if;
      end loop;
    end if;

    for v_join in
      select batch_id, count(*) as jobs, array_agg(id) as ids, bool_and(parent_id is not null) as by_items from unnest(v_rows) r
      where batch_id is not null and r.id in (select unnest(v_new)) group by batch_id order by batch_id
    loop
      update cronqueue.batch set total = total + v_join.jobs, updated_at = v_now,
        skipped = skipped + case when state = 'cancelling' then v_join.jobs else 0 end
      where id = v_join.batch_id and (state in ('open', 'running') or (state = 'cancelling' and v_join.by_items))
      returning state = 'cancelling' into v_cancelling;
      if not found then
        raise 'batch % has finished or does not exist. Create a new one.', v_join.batch_id using errcode = 'CQ001';
      end if;
      -- An item that has not heard of the cancel yet may succeed, but what it adds must not keep the batch going.
      if v_cancelling then perform cronqueue.withdraw(v_join.ids, 'cancelled', '{"reason":"Its batch was cancelled."}'); end if;
    end loop;
  end if;

  perform pg_notify('cronqueue', '{"_tag":"JobsAvailable","origin":"' || p_origin || '"}');
  return v_ids;
end $$;

create function cronqueue.insert_jobs(p_rows cronqueue.job[]) returns bigint[] language plpgsql as $$
declare
  v_new bigint[];
begin
  with added as (
    insert into cronqueue.job (id, created_at, run_at, state, band, priority, type, tenant, payload, unique_key,
      limit_key, expires_at, batch_id, parent_id, schedule_id, meta)
    select id, created_at, run_at, state, band, priority, type, tenant, payload, unique_key,
      limit_key, expires_at, batch_id, parent_id, schedule_id, meta
    from unnest(p_rows)
    on conflict (type, tenant, unique_key) where unique_key is not null do nothing
    returning id)
  select coalesce(array_agg(id), '{}') into v_new from added;
  return v_new;
end $$;

-- The id of the unfinished job with p_job's key, if there is one. A replacement that meets a running job is kept
-- beside it, and takes its place when the run ends.
create function cronqueue.meet_duplicate(p_job cronqueue.job) returns bigint language plpgsql as $$
declare
  v_first record;
begin
  if p_job.replacement is null then
    return (select id from cronqueue.job where type = p_job.type and tenant = p_job.tenant and unique_key = p_job.unique_key);
  end if;
  select id, state into v_first from cronqueue.job
  where type = p_job.type and tenant = p_job.tenant and unique_key = p_job.unique_key for update;
  if v_first.state = 'running' then
    update cronqueue.job set replacement = jsonb_build_object('payload', p_job.payload, 'runAt', p_job.run_at,
      'limitKey', p_job.limit_key, 'priority', p_job.priority)
    where id = v_first.id;
  else
    update cronqueue.job set payload = p_job.payload, run_at = p_job.run_at, state = p_job.state, attempts = 0,
      priority = p_job.priority, limit_key = p_job.limit_key, checkpoint = null,
      expires_at = case when batch_id is null then p_job.expires_at end
    where id = v_first.id;
  end if;
  return v_first.id;
end $$;

-- The public way in for any client, inside its own transaction.
create function cronqueue.enqueue(
  type text, payload jsonb default '{}', tenant text default null, key text default null,
  run_at timestamptz default null, priority int default null,
  "user" text default null, feature text default null, batch bigint default null, notify text default null
) returns bigint language plpgsql as $$
declare
  v_bytes constant int := octet_length(payload::text);
  v_problem constant text := case
    when coalesce(type, '') = '' then 'its type is empty. Name a job type.'
    when key = '' then 'its key is empty. Pass null for no key.'
    when greatest(length(type), length(tenant), length(key), length("user"), length(feature), length(notify)) > 200
      then 'its type, tenant, key, user, feature and notify may have 200 characters each. Shorten them.'
    when abs(priority::bigint) > 32767 then 'its priority must be from -32767 to 32767.'
    when run_at < '1970-01-01Z' or run_at >= '9999-01-01Z' then 'its time must be a date from 1970 to 9998.'
    when notify not in ('true', 'false') and notify !~ '^[^\s@,;<>]+@[^\s@,;<>]+$'
      then 'its notify must be true or one e-mail address.'
    when v_bytes > 1048576
      then format('its payload is %s bytes and the limit is 1048576. Store the data elsewhere and pass its id.', v_bytes)
    when jsonb_path_exists(payload, 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")')
      then 'its payload is nested more than 64 levels deep. Flatten it.'
  end;
  v_options constant jsonb := jsonb_strip_nulls(jsonb_build_object(
    'key', key, 'at', run_at, 'priority', priority, 'batch', batch,
    'meta', nullif(jsonb_strip_nulls(jsonb_build_object('user', "user", 'feature', feature,
      'notify', case when notify = 'true' then 'true' else to_jsonb(nullif(notify, 'false')) end)), '{}')));
begin
  if v_problem is not null then
    raise 'Cannot enqueue "%": %', left(type, 200), v_problem using errcode = 'CQ001';
  end if;
  return abs((cronqueue.add_jobs(type, null, jsonb_build_array(coalesce(payload, '{}')), array[tenant],
    case when v_options <> '{}' then jsonb_build_array(v_options) end, 'sql'))[1]);
end $$;


-- A fast rate is granted 20 ms at a time, because a claim for each grant could not keep up. The spacing pays for that
-- burst, so no period ever holds more than the limit.
create function cronqueue.rate_burst(rate_limit int, period_ms float8) returns int language sql immutable
  as $$ select least($1, ceil($1 * 20.0 / $2))::int $$;

create function cronqueue.rate_spacing(rate_limit int, period_ms float8) returns float8 language sql immutable
  as $$ select ceil($2 * 1000 / ($1 - cronqueue.rate_burst($1, $2) + 1)) / 1000 $$;

-- Takes grants, and returns how long until the first of them may be used. The caller holds the rate's lock.
create function cronqueue.rate_take(p_name text, p_key text, p_limit int, p_period_ms float8, p_count int)
returns float8 language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_spacing constant float8 := cronqueue.rate_spacing(p_limit, p_period_ms);
  v_next timestamptz;
begin
  insert into cronqueue.rate as r values (p_name, p_key, v_now + cronqueue.ms(v_spacing * p_count), p_count)
  on conflict (name, key) do update
  set next_at = greatest(r.next_at, v_now) + cronqueue.ms(v_spacing * p_count), granted = r.granted + p_count
  returning next_at into v_next;
  return greatest(0, round((cronqueue.ms_between(v_now, v_next)
    - v_spacing * (p_count + cronqueue.rate_burst(p_limit, p_period_ms) - 1))::numeric, 3));
end $$;

-- A handler's draw reserves a future grant, which puts it ahead of every claim.
create function cronqueue.rate_draw(p_name text, p_key text, p_limit int, p_period_ms float8)
returns float8 language plpgsql as $$
begin
  perform pg_advisory_xact_lock(1668349956, hashtext(p_name));
  return cronqueue.rate_take(p_name, p_key, p_limit, p_period_ms, 1);
end $$;

-- The grants to be had now, and the wait for the next when there are none. While lower bands have their turn still
-- to come, batch items get only the even-numbered grants, and pipeline jobs every other pair.
create function cronqueue.rate_room(t cronqueue.job_type, p_key text, p_yielding_band int, out room int, out wait_ms float8)
language plpgsql as $$
declare
  v_spacing constant float8 := cronqueue.rate_spacing(t.rate_limit, t.rate_period_ms);
  v_burst constant int := cronqueue.rate_burst(t.rate_limit, t.rate_period_ms);
  v_ahead float8;
  v_granted bigint;
begin
  select cronqueue.ms_between(cronqueue.now(), next_at), granted into v_ahead, v_granted
  from cronqueue.rate where name = t.rate_name and key = p_key;
  v_ahead := greatest(v_ahead, 0);
  v_granted := coalesce(v_granted, 0);
  room := greatest(0, v_burst - ceil(v_ahead / v_spacing));
  if room = 0 then
    wait_ms := v_ahead - (v_burst - 1) * v_spacing;
  elsif p_yielding_band = 2 then
    room := (room + 1 - v_granted % 2) / 2;
  elsif p_yielding_band = 1 then
    room := (room + (v_granted % 4 < 2)::int) / 2;
  end if;
end $$;

-- How many of p_quota jobs a limited type may start, all tenants together. Claims of one type take turns by a lock
-- that none of them waits for: busy says to ask again soon.
create function cronqueue.type_room(
  t cronqueue.job_type, p_quota int, p_yielding_band int,
  out room int, out wait_ms float8, out busy boolean, out probing boolean
) language plpgsql as $$
declare
  v_breaker cronqueue.breaker;
  v_rate record;
begin
  room := 0;
  probing := false;
  busy := coalesce(t.concurrency, t.concurrency_per_tenant, t.concurrency_per_key) is not null
    and not pg_try_advisory_xact_lock(1668349955, hashtext(t.name));
  if busy then return; end if;

  if t.concurrency is not null then
    p_quota := least(p_quota, t.concurrency - (select count(*) from cronqueue.job where limited and type = t.name));
    if p_quota <= 0 then return; end if;
  end if;

  if exists (select from cronqueue.breaker where name = t.dependency and opened_at is not null) then
    select * into v_breaker from cronqueue.breaker where name = t.dependency for update skip locked;
    busy := not found;
    if busy or exists (select from cronqueue.job where id = v_breaker.probe_job_id and state = 'running') then return; end if;
    if v_breaker.probe_at > cronqueue.now() then
      wait_ms := cronqueue.ms_between(cronqueue.now(), v_breaker.probe_at);
      return;
    end if;
    probing := v_breaker.opened_at is not null;
    if probing then p_quota := 1; end if;
  end if;

  if t.rate_name is not null then
    busy := not pg_try_advisory_xact_lock(1668349956, hashtext(t.rate_name));
    if busy then return; end if;
    if t.rate_by is null then
      v_rate := cronqueue.rate_room(t, '', p_yielding_band);
      p_quota := least(p_quota, v_rate.room);
      wait_ms := v_rate.wait_ms;
    end if;
  end if;
  room := p_quota;
end $$;

-- Locks up to p_quota of one tenant's jobs that its own limits and its keys' limits allow, and takes their grants.
create function cronqueue.pick_limited(
  t cronqueue.job_type, p_band smallint, p_priority smallint, p_tenant text, p_quota int,
  out picked tid[], out wait_ms float8
) language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_rate record;
  v_key text;
  v_room int;
  v_more tid[];
begin
  picked := '{}';
  if t.concurrency_per_tenant is not null then
    p_quota := least(p_quota, t.concurrency_per_tenant
      - (select count(*) from cronqueue.job where limited and type = t.name and tenant = p_tenant));
  end if;
  if t.rate_by = 'tenant' then
    v_rate := cronqueue.rate_room(t, p_tenant, null);
    p_quota := least(p_quota, v_rate.room);
    wait_ms := v_rate.wait_ms;
  end if;
  if p_quota <= 0 then return; end if;

  if t.limit_key is null then
    picked := array(select ctid from cronqueue.job
      where state = 'ready' and type = t.name and band = p_band and priority = p_priority and tenant = p_tenant
        and (expires_at is null or expires_at > v_now)
      order by run_at, id limit p_quota for update skip locked);
  else
    -- Jobs enqueued before the type had its key get one when they reach the head of the line.
    update cronqueue.job set limit_key = left(coalesce(payload ->> t.limit_key, ''), 200)
    where limit_key is null and ctid = any(array(select ctid from cronqueue.job
      where state = 'ready' and type = t.name and band = p_band and priority = p_priority and tenant = p_tenant
      order by run_at, id limit 100 for update skip locked));
    -- The keys of the oldest jobs first. Then every other key, one index probe each, so that one key's backlog
    -- holds up no other.
    for v_key in
      with recursive oldest as (
        select limit_key, min(id) as first_id from (
          select limit_key, id from cronqueue.job
          where state = 'ready' and type = t.name and band = p_band and priority = p_priority and tenant = p_tenant
          order by run_at, id limit 100) head
        where limit_key is not null group by limit_key),
      every(limit_key) as (
        (select limit_key from cronqueue.job
          where state = 'ready' and type = t.name and band = p_band and priority = p_priority and tenant = p_tenant
            and limit_key is not null order by limit_key limit 1)
        union all
        select (select j.limit_key from cronqueue.job j
          where state = 'ready' and type = t.name and band = p_band and priority = p_priority and tenant = p_tenant
            and j.limit_key > every.limit_key order by j.limit_key limit 1)
        from every where limit_key is not null)
      (select limit_key from oldest order by first_id)
      union all
      select limit_key from every where limit_key is not null and limit_key not in (select limit_key from oldest)
    loop
      v_room := least(p_quota - cardinality(picked), t.concurrency_per_key
        - (select count(*) from cronqueue.job where limited and type = t.name and limit_key = v_key));
      if t.rate_by = 'key' then
        v_rate := cronqueue.rate_room(t, v_key, null);
        v_room := least(v_room, v_rate.room);
        wait_ms := least(wait_ms, v_rate.wait_ms);
      end if;
      continue when v_room <= 0;
      v_more := array(select ctid from cronqueue.job
        where state = 'ready' and type = t.name and band = p_band and priority = p_priority and tenant = p_tenant
          and limit_key = v_key and (expires_at is null or expires_at > v_now)
        order by limit_key, run_at, id limit v_room for update skip locked);
      if t.rate_by = 'key' and cardinality(v_more) > 0 then
        perform cronqueue.rate_take(t.rate_name, v_key, t.rate_limit, t.rate_period_ms, cardinality(v_more));
      end if;
      picked := picked || v_more;
      exit when cardinality(picked) >= p_quota;
    end loop;
  end if;

  if t.rate_by = 'tenant' and cardinality(picked) > 0 then
    perform cronqueue.rate_take(t.rate_name, p_tenant, t.rate_limit, t.rate_period_ms, cardinality(picked));
  end if;
end $$;


-- Marks locked rows as running, and returns them as JSON with an array for each column, which is the cheapest to write.
create function cronqueue.start_jobs(p_rows tid[], p_worker int, p_limited boolean, out jobs text, out taken int, out last_id bigint)
language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
begin
  with started as (
    update cronqueue.job
    set state = 'running', worker_id = p_worker, run = run + 1, attempts = attempts + 1, started_at = v_now, limited = p_limited
    where ctid = any(p_rows)
    returning id, run, attempts, type, tenant, payload, (date_part('epoch', run_at) * 1000)::bigint as run_at,
      case when num_nonnulls(batch_id, schedule_id, meta, checkpoint) > 0
        then json_build_array(batch_id, schedule_id, meta, checkpoint) end as extras)
  select case when count(*) > 0 then json_build_array(array_agg(id), array_agg(run), array_agg(attempts), array_agg(type),
      array_agg(tenant), array_agg(payload), array_agg(run_at), array_agg(extras))::text end,
    count(*), max(id)
  into jobs, taken, last_id from started;
end $$;

-- Takes up to p_quota jobs from a lane. turn is [tenant served last, jobs still owed to it, marks, their end].
-- A mark is how far a busy tenant's line has been taken. Starting there skips the dead index entries before it, which
-- made a backlog of a million cost half as much again. Marks last a second, since a job can land behind one.
-- Only a trip that comes full circle sets them: among many tenants they would lapse before their next use.
-- rounds gets a member [band, limited, tenants in turn, jobs] for each trip round the tenants.
create function cronqueue.claim_lane(
  p_worker int, p_types text[], p_limits cronqueue.job_type, p_band smallint, p_priority smallint,
  p_quota int, p_breadth int, p_passed text[], inout turn jsonb,
  out rounds text, out taken int, out last_id bigint, out wait_ms float8, out busy boolean
) language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_limited constant boolean := p_limits.name is not null;
  v_last text collate "C" := coalesce(turn ->> 0, '');
  v_owed int := coalesce((turn ->> 1)::int, 0);
  v_marks_end timestamptz := turn ->> 3;
  v_marks jsonb := case when v_marks_end > v_now then nullif(turn -> 2, 'null') end;
  v_weighted constant boolean := exists (select from cronqueue.tenant_weight);
  v_at text collate "C";
  v_wrapped boolean;
  v_tenants text[];
  v_weights int[];
  v_quotas int[];
  v_left int;
  v_share int;
  v_rows tid[];
  v_pick record;
  v_started record;
  v_jobs text;
  v_before int;
begin
  taken := 0;
  busy := false;
  while taken < p_quota loop
    -- Backwards, because dead index entries gather at the head of each tenant's line.
    v_tenants := case when v_owed > 0 and v_last <> all(p_passed) then array[v_last] else '{}' end;
    v_at := v_last;
    v_wrapped := false;
    while cardinality(v_tenants) < least(p_quota - taken, p_breadth) loop
      select max(j.tenant) into v_at from unnest(p_types) t(name), lateral (
        select tenant from cronqueue.job
        where state = 'ready' and type = t.name and band = p_band and priority = p_priority and tenant < v_at
          and (expires_at is null or expires_at > v_now)
        order by tenant desc limit 1) j;
      if v_at is null and not v_wrapped then
        v_wrapped := true;
        select max(j.tenant) into v_at from unnest(p_types) t(name), lateral (
          select tenant from cronqueue.job
          where state = 'ready' and type = t.name and band = p_band and priority = p_priority
            and (expires_at is null or expires_at > v_now)
          order by tenant desc limit 1) j;
      end if;
      exit when v_at is null or (v_wrapped and v_at < v_last);
      if v_at <> all(p_passed) and not (v_owed > 0 and v_at = v_last) then v_tenants := v_tenants || v_at; end if;
      exit when v_wrapped and v_at = v_last;
    end loop;
    exit when cardinality(v_tenants) = 0;

    v_left := p_quota - taken;
    if v_weighted then
      v_weights := array(select coalesce((select weight from cronqueue.tenant_weight where tenant = t.name), 1)
        from unnest(v_tenants) t(name));
      if v_owed > 0 and v_tenants[1] = v_last then v_weights[1] := 0; else v_owed := 0; end if;
      -- A turn is cut short only at one job for each unit of weight, and its round goes on at that scale.
      v_share := case when v_owed > 0 then 1 else greatest(1, v_left / (select sum(w) from unnest(v_weights) w)) end;
    else
      v_weights := array_fill(1, array[cardinality(v_tenants)]);
      v_share := greatest(1, v_left / cardinality(v_tenants));
    end if;
    v_quotas := '{}';
    for i in 1 .. cardinality(v_tenants) loop
      exit when v_left = 0;
      v_owed := case when v_weights[i] = 0 then v_owed else v_share * v_weights[i] end;
      v_quotas := v_quotas || least(v_owed, v_left);
      v_left := v_left - v_quotas[i];
      v_owed := v_owed - v_quotas[i];
      v_last := v_tenants[i];
    end loop;
    v_tenants := v_tenants[1 : cardinality(v_quotas)];

    v_before := taken;
    v_jobs := null;
    if v_limited then
      -- Tenant by tenant, because a key's count spans tenants.
      for i in 1 .. cardinality(v_tenants) loop
        v_pick := cronqueue.pick_limited(p_limits, p_band, p_priority, v_tenants[i], v_quotas[i]);
        wait_ms := least(wait_ms, v_pick.wait_ms);
        if cardinality(v_pick.picked) < v_quotas[i] then p_passed := p_passed || v_tenants[i]; end if;
        continue when cardinality(v_pick.picked) = 0;
        v_started := cronqueue.start_jobs(v_pick.picked, p_worker, true);
        v_jobs := concat_ws(',', v_jobs, v_started.jobs);
        taken := taken + v_started.taken;
        last_id := v_started.last_id;
      end loop;
    else
      if cardinality(p_types) = 1 then
        v_rows := array(select j.ctid from unnest(v_tenants, v_quotas) t(name, quota), lateral (
          select ctid from cronqueue.job
          where state = 'ready' and type = p_types[1] and band = p_band and priority = p_priority and tenant = t.name
            and (expires_at is null or expires_at > v_now) and (run_at, id) > (coalesce((v_marks -> t.name ->> 0)::timestamptz, '-infinity'),
              coalesce((v_marks -> t.name ->> 1)::bigint, 0))
          order by run_at, id limit t.quota for update skip locked) j);
      else
        v_rows := array(select j.ctid from unnest(v_tenants, v_quotas) t(name, quota), lateral (
          select head.ctid from unnest(p_types) ty(name), lateral (
            select ctid, run_at, id from cronqueue.job
            where state = 'ready' and type = ty.name and band = p_band and priority = p_priority and tenant = t.name
              and (expires_at is null or expires_at > v_now) and (run_at, id) > (coalesce((v_marks -> t.name ->> 0)::timestamptz, '-infinity'),
              coalesce((v_marks -> t.name ->> 1)::bigint, 0))
            order by run_at, id limit t.quota for update skip locked) head
          order by head.run_at, head.id limit t.quota) j);
      end if;
      if cardinality(v_rows) < p_quota - taken - v_left and v_marks is not null then
        v_marks := null; -- the next trip looks behind them
      elsif cardinality(v_rows) = 0 then -- another claim has their rows locked
        busy := true;
        p_passed := p_passed || v_tenants;
      elsif v_wrapped and least(v_share, cardinality(v_rows)) >= 50 then
        if v_marks is null then v_marks_end := v_now + interval '1 second'; end if;
        select coalesce(v_marks, '{}') || jsonb_object_agg(j.tenant, jsonb_build_array(j.run_at, j.id)) into v_marks
        from generate_series(50, cardinality(v_rows), 50) n, cronqueue.job j where j.ctid = v_rows[n];
      end if;
      v_started := cronqueue.start_jobs(v_rows, p_worker, false);
      v_jobs := v_started.jobs;
      taken := taken + v_started.taken;
    end if;
    if taken > v_before then
      rounds := concat_ws(',', rounds, concat('[', p_band, ',', to_json(v_limited), ',', to_json(v_tenants), ',[', v_jobs, ']]'));
      turn := jsonb_build_array(v_last, v_owed, v_marks, v_marks_end);
    else
      v_owed := 0;
    end if;
  end loop;
end $$;

-- p_want jobs at most, of which p_slots may be of the kinds that must start at once: limited and rescued ones.
-- p_state has the worker's turns, what it holds in each band, and a pass's allowance.
create function cronqueue.claim(
  p_worker int, p_epoch int, p_types text[], p_want int, p_slots int, p_concurrency int, p_state jsonb
) returns text language plpgsql set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_count constant int := p_state -> 'claims';
  v_pass_jobs constant int := p_state ->> 'passJobs';
  v_held int[] := array[p_state -> 'held' -> 0, p_state -> 'held' -> 1, p_state -> 'held' -> 2];
  v_capacity constant int := v_held[1] + v_held[2] + v_held[3] + p_want;
  v_turns jsonb := p_state -> 'turns';
  v_left int := p_want;
  v_promoted int;
  v_types text[];
  v_limited_types text[];
  v_top smallint;
  v_paused text[];
  v_sweep int;
  v_band smallint;
  v_yielding int;
  v_band_left int;
  v_room int;
  v_priority int;
  v_plain text[];
  v_lanes text[];
  v_spent text[];
  v_level text;
  v_first int;
  v_lane text;
  v_quota int;
  v_limits cronqueue.job_type;
  v_gate record;
  v_got record;
  v_lone bigint;
  v_started record;
  v_rounds text;
  v_wait float8;
  v_busy boolean := false;
  v_short_of_slots boolean;
  v_wants_slots boolean := false;
  v_next_due timestamptz;
  v_next_expiry timestamptz;
begin
  -- Revoking a worker takes this lock too, so no claim is half done when its jobs are looked for.
  perform pg_advisory_xact_lock_shared(1668349954, p_worker);
  if not exists (select from cronqueue.worker where id = p_worker and epoch = p_epoch) then return '{"fenced":true}'; end if;

  select min(run_at) into v_next_due from cronqueue.job where state = 'scheduled';
  if v_next_due <= v_now then
    update cronqueue.job set state = 'ready' where ctid = any(array(
      select ctid from cronqueue.job where state = 'scheduled' and run_at <= v_now
      order by run_at limit 2000 for update skip locked));
    get diagnostics v_promoted = row_count;
    v_busy := v_promoted < 2000 and exists (select from cronqueue.job where state = 'scheduled' and run_at <= v_now);
    select min(run_at) into v_next_due from cronqueue.job where state = 'scheduled' and run_at > v_now;
  end if;

  select array_agg(t.name), max(top.band),
    array_agg(t.name) filter (where t.at_most_once or p_state -> 'room' ? t.name or num_nonnulls(t.dependency,
      t.rate_name, t.concurrency, t.concurrency_per_tenant, t.concurrency_per_key) > 0),
    array(select name from cronqueue.pause where kind = 'tenant'), case when sum(top.jobs) = 1 then max(top.id) end
  into v_types, v_top, v_limited_types, v_paused, v_lone
  from cronqueue.job_type t, lateral (
    select max(band) as band, count(*) as jobs, max(id) as id
    from (select band, id from cronqueue.job where state = 'ready' and type = t.name order by band desc limit 2) j) top
  where t.name = any(p_types) and top.jobs > 0
    and (select enabled from cronqueue.switch where name = 'master')
    and not (select enabled from cronqueue.switch where name = 'maintenance')
    and (t.switch is null or coalesce((select enabled from cronqueue.switch where name = t.switch), true))
    and not exists (select from cronqueue.pause where kind = 'type' and name = t.name);

  -- A lone job with no limit has no order to keep, and skipping the walk halves an idle queue's claim.
  -- The cast of state leaves the planner only the primary key.
  if v_lone is not null and v_limited_types is null and v_top <= 2 then
    v_started := cronqueue.start_jobs(array(
      select ctid from cronqueue.job
      where id = v_lone and state::text = 'ready' and tenant <> all(v_paused) and (expires_at is null or expires_at > v_now)
      for update skip locked), p_worker, false);
    if v_started.taken = 1 then
      v_rounds := concat('[', v_top, ',false,[""],[', v_started.jobs, ']]');
      v_left := v_left - 1;
      v_top := null;
    end if;
  end if;

  -- Batch items and pipeline jobs first get half of what is left, and come back for more once the rest have had theirs.
  <<sweeps>>
  for v_sweep in 1 .. 7 loop
    exit when v_top is null;
    v_band := (array[4, 3, 2, 1, 0, 1, 2])[v_sweep];
    continue when v_band > v_top;
    v_yielding := case when v_sweep in (3, 4) then v_band end;
    v_band_left := case when v_band = 4 then 1 else v_left end;
    if v_yielding is not null then
      v_room := v_capacity - case when v_band = 1 then v_held[3] else 0 end;
      -- A single slot cannot be halved, so it is shared in time.
      v_band_left := least(v_left, (case when v_room > 1 then v_room / 2
        when v_band = 2 then (v_count % 2 = 0)::int else (v_count % 4 < 2)::int end) - v_held[v_band + 1],
        v_pass_jobs / (case when v_band = 1 and v_top >= 2 then 4 else 2 end) - (p_state -> 'passUsed' ->> v_band::int)::int);
    end if;

    v_priority := 32768;
    while v_band_left > 0 loop
      select top.priority, array_agg(t.name) filter (where t.name = any(v_limited_types)),
        array_agg(t.name) filter (where v_limited_types is null or t.name <> all(v_limited_types))
      into v_priority, v_lanes, v_plain
      from unnest(v_types) t(name), lateral (
        select priority from cronqueue.job where state = 'ready' and type = t.name and band = v_band and priority < v_priority
        order by priority desc limit 1) top
      group by top.priority order by top.priority desc limit 1;
      exit when not found;

      -- Lanes share evenly, starting one further on each time; a second trip hands out what some did not use.
      if v_plain is not null then v_lanes := v_lanes || ''::text; end if;
      v_level := v_band || '/' || v_priority;
      v_first := coalesce((v_turns ->> v_level)::int, 0);
      if cardinality(v_lanes) > 1 then v_turns := v_turns || jsonb_build_object(v_level, (v_first + 1) % 720720); end if;
      v_spent := '{}';
      for i in 0 .. 2 * cardinality(v_lanes) - 1 loop
        exit when v_band_left = 0;
        v_lane := v_lanes[(v_first + i) % cardinality(v_lanes) + 1];
        continue when v_lane = any(v_spent);
        v_quota := ceil(v_band_left::float8 / greatest(1, cardinality(v_lanes) - i));
        v_limits := null;
        if v_lane <> '' then
          select * into v_limits from cronqueue.job_type where name = v_lane;
          v_quota := least(v_quota, (p_state -> 'room' ->> v_lane)::int);
          continue when v_quota <= 0;
          v_gate := cronqueue.type_room(v_limits, v_quota, v_yielding);
          v_quota := v_gate.room;
          v_wait := least(v_wait, v_gate.wait_ms);
          v_busy := v_busy or v_gate.busy;
        end if;
        v_short_of_slots := v_quota > p_slots and (v_band = 3 or (v_lane <> '' and v_band <> 4));
        if v_short_of_slots then v_quota := p_slots; end if;
        if v_quota <= 0 then
          v_wants_slots := v_wants_slots or v_short_of_slots;
          v_spent := v_spent || v_lane;
          continue;
        end if;

        v_got := cronqueue.claim_lane(p_worker, case when v_lane = '' then v_plain else array[v_lane] end, v_limits,
          v_band, v_priority::smallint, v_quota, greatest(p_concurrency, v_quota / 100), v_paused,
          v_turns -> (v_level || '/' || v_lane));
        v_wait := least(v_wait, v_got.wait_ms);
        v_busy := v_busy or v_got.busy;
        if v_got.taken < v_quota then v_spent := v_spent || v_lane;
        elsif v_short_of_slots then v_wants_slots := true; end if;
        continue when v_got.taken = 0;

        v_rounds := concat_ws(',', v_rounds, v_got.rounds);
        v_turns := v_turns || jsonb_build_object(v_level || '/' || v_lane, v_got.turn);
        v_band_left := v_band_left - v_got.taken;
        v_left := v_left - v_got.taken;
        if v_band <= 2 then v_held[v_band + 1] := v_held[v_band + 1] + v_got.taken; end if;
        if v_band = 3 or v_lane <> '' then p_slots := p_slots - v_got.taken; end if;
        if v_lane <> '' then
          if p_state -> 'room' ? v_lane then
            p_state := jsonb_set(p_state, array['room', v_lane], to_jsonb((p_state -> 'room' ->> v_lane)::int - v_got.taken));
          end if;
          if v_limits.rate_name is not null and v_limits.rate_by is null then
            perform cronqueue.rate_take(v_limits.rate_name, '', v_limits.rate_limit, v_limits.rate_period_ms, v_got.taken);
          end if;
          if v_gate.probing then
            update cronqueue.breaker set probe_job_id = v_got.last_id, probe_at = v_now + cronqueue.ms(v_limits.probe_every_ms)
            where name = v_limits.dependency;
          end if;
        end if;
        if v_band = 4 then v_left := 0; end if; -- it runs alone
        exit sweeps when v_left = 0;
      end loop;
    end loop;
  end loop;

  select min(expires_at) into v_next_expiry from cronqueue.job where expires_at is not null and state <> 'running';
  return concat('{"rounds":[', v_rounds, '],"rest":', json_build_object(
    'turns', v_turns, 'more', v_left = 0 or v_promoted is not distinct from 2000, 'busy', v_busy,
    'wantsSlots', v_wants_slots, 'expired', coalesce(v_next_expiry <= v_now, false),
    'now', date_part('epoch', v_now) * 1000, 'heldMs', v_wait,
    'waitMs', least(v_wait, cronqueue.ms_between(v_now, v_next_due),
      case when v_next_expiry > v_now then cronqueue.ms_between(v_now, v_next_expiry) end)), '}');
end $$;


-- Ends jobs. p_ids is sorted, so width_bucket finds a row's place in the other arrays with no join to misplan.
-- Times are milliseconds before now. p_details has an entry, by id, for all but bare successes.
-- Returns [ids moved, ids that live on with a debounced payload].
create function cronqueue.finish(
  p_worker int, p_ids bigint[], p_runs int[], p_started int[], p_ended int[], p_details jsonb
) returns text language plpgsql set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_type record;
  v_moved bigint[] := '{}';
  v_revived bigint[] := '{}';
begin
  -- The sub-selects make flat copies of p_ids once. PL/pgSQL's own form would be flattened again for every row.
  for v_type in
    with done as (
      delete from cronqueue.job
      where id = any(p_ids) and worker_id + 0 = p_worker and run = p_runs[width_bucket(id, (select p_ids[:]))]
      returning id, created_at, run_at, run, attempts, width_bucket(id, (select p_ids[:])) as place, priority, type, tenant,
        payload, case when p_details <> '{}' then p_details -> id::text end as given,
        unique_key, batch_id, parent_id, schedule_id, meta, replacement),
    kept as (
      insert into cronqueue.history (id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome,
      type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta, details)
      select id, created_at, run_at, v_now - cronqueue.ms(p_started[place]), v_now - cronqueue.ms(p_ended[place]), run,
        attempts, p_worker, priority, coalesce(given ->> 'outcome', 'succeeded'), type, tenant, payload, unique_key,
        batch_id, parent_id, schedule_id, meta, given -> 'details'
      from done)
    select type, given ->> 'outcome' as outcome, array_agg(id) as ids,
      array_agg(id) filter (where replacement is not null) as replaced,
      array_agg(replacement) filter (where replacement is not null) as replacements,
      date_part('epoch', sum(v_now - run_at)) * 1000 as due_ms, sum(p_started[place]) as started_ms, sum(p_ended[place]) as ended_ms
    from done group by 1, 2
  loop
    v_moved := v_moved || v_type.ids;
    if coalesce(v_type.outcome, 'succeeded') in ('succeeded', 'failed') then
      insert into cronqueue.minute_total as m values (date_trunc('minute', v_now), v_type.type, pg_backend_pid(),
        case when v_type.outcome = 'failed' then 0 else cardinality(v_type.ids) end,
        case when v_type.outcome = 'failed' then cardinality(v_type.ids) else 0 end, 0,
        greatest(0, v_type.due_ms - v_type.started_ms), v_type.started_ms - v_type.ended_ms)
      on conflict (minute, type, backend) do update
      set succeeded = m.succeeded + excluded.succeeded, failed = m.failed + excluded.failed,
        retried = m.retried + excluded.retried, wait_ms = m.wait_ms + excluded.wait_ms, run_ms = m.run_ms + excluded.run_ms;
    end if;
    if v_type.replaced is not null then
      v_revived := v_revived || v_type.replaced;
      insert into cronqueue.job (id, created_at, run_at, state, run, band, priority, type, tenant, payload, unique_key,
        limit_key, batch_id, parent_id, schedule_id, meta)
      select h.id, created_at, (r.next ->> 'runAt')::timestamptz, 'scheduled', run, cronqueue.band_of(batch_id, parent_id),
        (r.next ->> 'priority')::smallint, type, tenant, r.next -> 'payload', unique_key, r.next ->> 'limitKey',
        batch_id, parent_id, schedule_id, meta
      from unnest(v_type.replaced, v_type.replacements) r(id, next),
        lateral (select * from cronqueue.history where id = r.id order by run desc limit 1) h;
    end if;
  end loop;
  return json_build_array(v_moved, v_revived)::text;
end $$;

-- Puts a locked running job back in line, with its debounced payload if one arrived.
create function cronqueue.put_back(p_job cronqueue.job, p_run_at timestamptz, p_attempts int, p_band smallint, p_started boolean)
returns void language plpgsql as $$
declare
  v_run_at constant timestamptz := coalesce((p_job.replacement ->> 'runAt')::timestamptz, p_run_at);
begin
  update cronqueue.job
  set state = cronqueue.state_at(v_run_at, cronqueue.now()), run_at = v_run_at, worker_id = null, started_at = null,
    limited = false, live = null, band = p_band, rescues = p_job.rescues, replacement = null,
    cancel_requested = cancel_requested and replacement is null, -- a cancel clears any replacement older than itself
    expires_at = case when not p_started then expires_at end,
    attempts = case when replacement is null then p_attempts else 0 end,
    checkpoint = case when replacement is null then checkpoint end,
    payload = coalesce(replacement -> 'payload', payload),
    priority = coalesce((replacement ->> 'priority')::smallint, priority),
    limit_key = coalesce(replacement ->> 'limitKey', limit_key)
  where id = p_job.id;
end $$;

create function cronqueue.log_run(p_job cronqueue.job, p_outcome text, p_started timestamptz, p_ended timestamptz, p_details jsonb)
returns void language plpgsql as $$
begin
  insert into cronqueue.history (id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome,
      type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta, details)
  values (p_job.id, p_job.created_at, p_job.run_at, p_started, p_ended, p_job.run, p_job.attempts, p_job.worker_id,
    p_job.priority, p_outcome, p_job.type, p_job.tenant, null, p_job.unique_key, p_job.batch_id, p_job.parent_id,
    p_job.schedule_id, p_job.meta, p_details);
end $$;

-- Ends runs that another will follow. One with no outcome never started, and leaves no trace.
-- Returns [ids moved, those of them that someone has asked to cancel].
create function cronqueue.requeue(p_worker int, p_runs jsonb) returns text language plpgsql set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
  r record;
  v_job cronqueue.job;
  v_moved bigint[] := '{}';
  v_cancelled bigint[] := '{}';
begin
  for r in select * from jsonb_to_recordset(p_runs)
    as x(id bigint, run int, outcome text, "waitMs" float8, started float8, ended float8, details jsonb)
  loop
    select * into v_job from cronqueue.job where id = r.id and worker_id + 0 = p_worker and run = r.run for update;
    continue when not found;
    if r.outcome is null then
      perform cronqueue.put_back(v_job, v_job.run_at, v_job.attempts - 1, v_job.band, false);
    else
      perform cronqueue.log_run(v_job, r.outcome, v_now - cronqueue.ms(r.started), v_now - cronqueue.ms(r.ended), r.details);
      perform cronqueue.put_back(v_job, coalesce(v_now + cronqueue.ms(r."waitMs" - r.ended), v_job.run_at),
        v_job.attempts - (r.outcome <> 'retried')::int, cronqueue.band_of(v_job.batch_id, v_job.parent_id), true);
    end if;
    if r.outcome = 'retried' then
      insert into cronqueue.minute_total as m values (date_trunc('minute', v_now), v_job.type, pg_backend_pid(), 0, 0, 1,
        greatest(0, cronqueue.ms_between(v_job.run_at, v_now) - r.started), r.started - r.ended)
      on conflict (minute, type, backend) do update
      set succeeded = m.succeeded + excluded.succeeded, failed = m.failed + excluded.failed,
        retried = m.retried + excluded.retried, wait_ms = m.wait_ms + excluded.wait_ms, run_ms = m.run_ms + excluded.run_ms;
    end if;
    v_moved := v_moved || r.id;
    if v_job.cancel_requested and v_job.replacement is null then v_cancelled := v_cancelled || r.id; end if;
  end loop;
  return json_build_array(v_moved, v_cancelled)::text;
end $$;

-- Fences off the worker's claims in flight, and lists the rows that it owns. Null when it has been revoked.
create function cronqueue.fence_claims(p_worker int) returns text language plpgsql set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_epoch int;
begin
  perform pg_advisory_xact_lock(1668349954, p_worker);
  update cronqueue.worker set epoch = epoch + 1 where id = p_worker returning epoch into v_epoch;
  if not found then return 'null'; end if;
  return json_build_object('epoch', v_epoch, 'owned', array(
    select json_build_object('id', id, 'run', run) from cronqueue.job where state = 'running' and worker_id = p_worker))::text;
end $$;

-- Ends locked jobs that no live worker is running, and returns them.
create function cronqueue.withdraw(p_ids bigint[], p_outcome text, p_details jsonb) returns text
language plpgsql set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_ended text;
begin
  with done as (delete from cronqueue.job where id = any(p_ids) returning *),
  kept as (
    insert into cronqueue.history (id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome,
      type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta, details)
    select id, created_at, run_at, started_at, cronqueue.now(), run + (state <> 'running')::int, attempts, worker_id,
      priority, p_outcome, type, tenant, payload, unique_key, batch_id, parent_id, schedule_id, meta,
      coalesce(live - 'progress', '{}') || p_details
    from done)
  select coalesce(json_agg(json_build_object('id', id, 'type', type, 'tenant', nullif(tenant, ''),
    'batchId', batch_id, 'scheduleId', schedule_id, 'meta', coalesce(meta, '{}'))), '[]')::text
  into v_ended from done;
  return v_ended;
end $$;

-- Puts a dead worker's locked jobs first in line, with no attempt used.
create function cronqueue.rescue(p_ids bigint[]) returns void language plpgsql set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_job cronqueue.job;
begin
  for v_job in select * from cronqueue.job where id = any(p_ids) loop
    perform cronqueue.log_run(v_job, 'lost', v_job.started_at, cronqueue.now(),
      coalesce(v_job.live - 'progress', '{}') || '{"reason":"Its worker stopped answering."}');
    v_job.rescues := v_job.rescues + 1;
    perform cronqueue.put_back(v_job, v_job.run_at, v_job.attempts - 1, (2 + least(v_job.rescues, 2))::smallint, true);
  end loop;
end $$;

-- Renews a lease and reads, in the same statement, all that a lost notification could have hidden.
create function cronqueue.beat(p_worker int, p_origin text) returns text
language plpgsql set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_types text[];
begin
  update cronqueue.worker set seen_at = v_now, suspect_at = null where id = p_worker returning types into v_types;
  if not found then return 'null'; end if;
  -- Silence alone revokes no one, or a database outage would revoke everyone.
  update cronqueue.worker set suspect_at = v_now where id = any(array(
    select id from cronqueue.worker where suspect_at is null and seen_at <= v_now - cronqueue.ms(lease_ms / 2)
    for update skip locked));
  perform pg_notify('cronqueue', '{"_tag":"Ping","origin":"' || p_origin || '"}');
  return json_build_object(
    'cancel', array(select json_build_array(id, run) from cronqueue.job where cancel_requested and worker_id = p_worker),
    'work', exists (select from unnest(v_types) t(name), lateral (
      select from cronqueue.job where state = 'ready' and type = t.name order by band desc limit 1) j),
    'dueInMs', (select cronqueue.ms_between(v_now, min(run_at)) from cronqueue.job where state = 'scheduled'),
    'undelivered', exists (select from cronqueue.notification where delivered_at is null),
    'lapseInMs', (select min(cronqueue.ms_between(v_now, coalesce(suspect_at, seen_at)) + lease_ms / 2)
      from cronqueue.worker where id <> p_worker))::text;
end $$;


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
