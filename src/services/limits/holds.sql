-- Limits on one tenant or one key, and a tenant's pause. There can be any number of tenants and keys that have no room,
-- and a claim must not ask each of them again every time. So a claim that meets a job which cannot start holds it: it
-- writes the cause in job.hold, which takes the job out of the claim's index. reviews.sql puts it back.

create or replace function cronqueue.tenant_hold(p_tenant text) returns text language sql immutable
  as $$ select 'tenant:' || p_tenant $$;

create or replace function cronqueue.key_hold(p_key text) returns text language sql immutable
  as $$ select 'key:' || p_key $$;

-- The holds that the type's limits can put on a job of this tenant and key.
create or replace function cronqueue.possible_holds(t cronqueue.job_type, p_tenant text, p_key text) returns text[]
language sql immutable as $$
  select array_remove(array[
    case when t.concurrency_per_tenant is not null or t.rate_by = 'tenant' then cronqueue.tenant_hold(p_tenant) end,
    case when t.concurrency_per_key is not null or t.rate_by = 'key' then cronqueue.key_hold(p_key) end], null)
$$;

create or replace function cronqueue.has_holds(t cronqueue.job_type) returns boolean language sql immutable
  as $$ select num_nonnulls(t.concurrency_per_tenant, t.concurrency_per_key, t.rate_by) > 0 $$;

create or replace function cronqueue.is_paused(p_tenant text) returns boolean language plpgsql stable as $$
begin
  return exists (select from cronqueue.pause where kind = 'tenant' and name = p_tenant);
end $$;

-- How many more jobs a tenant or a key may start, or null for any number. wait_ms is set when only a rate is in the way.
create or replace function cronqueue.hold_room(t cronqueue.job_type, p_hold text, out room int, out wait_ms float8)
language plpgsql as $$
declare
  v_scope constant text := split_part(p_hold, ':', 1);
  v_name constant text := substr(p_hold, length(v_scope) + 2);
  v_rate record;
begin
  if v_scope = 'tenant' and t.concurrency_per_tenant is not null then
    room := t.concurrency_per_tenant - (select count(*) from cronqueue.job where limited and type = t.name and tenant = v_name);
  elsif v_scope = 'key' and t.concurrency_per_key is not null then
    room := t.concurrency_per_key - (select count(*) from cronqueue.job where limited and type = t.name and limit_key = v_name);
  end if;
  if room <= 0 then
    room := 0;
  elsif t.rate_by = v_scope then
    v_rate := cronqueue.rate_room(t, v_name, null);
    room := least(room, v_rate.room);
    wait_ms := v_rate.wait_ms;
  end if;
end $$;

-- Holds those of a tenant's next jobs that the hold applies to, and p_job_id in any case.
create or replace function cronqueue.hold_jobs(inout c cronqueue.claim_state, p_type text, p_tenant text, p_hold text, p_job_id bigint)
language plpgsql as $$
declare
  c_jobs_looked_at constant int := 100;
  -- Finding out that a tenant or key has no room costs about as much as holding this many jobs.
  c_cost_of_asking constant int := 10;
  v_ids bigint[];
  v_keys text[];
begin
  v_ids := p_job_id || array(
    select id from (
      select id, limit_key from cronqueue.claimable
      where type = p_type and band = c.band and priority = c.priority and tenant = p_tenant
      order by run_at, id limit c_jobs_looked_at) next
    where p_hold in (cronqueue.tenant_hold(p_tenant), cronqueue.key_hold(limit_key)));
  with held as (
    update cronqueue.job set hold = p_hold
    -- The cast of `state` keeps the planner on the primary key.
    where ctid = any(array(select ctid from cronqueue.job where id = any(v_ids) and state::text = 'ready' for update skip locked))
    returning limit_key)
  select array_agg(limit_key) into v_keys from held;

  c.holding_allowance := c.holding_allowance - c_cost_of_asking - coalesce(cardinality(v_keys), 0);
  -- One of these jobs may have just been released from its other hold, which then has to release another.
  c := cronqueue.request_reviews(c, p_type,
    cronqueue.tenant_hold(p_tenant) || array(select distinct cronqueue.key_hold(key) from unnest(v_keys) key), null);
end $$;

create or replace function cronqueue.hold_paused_tenants(inout c cronqueue.claim_state, p_turns cronqueue.turn[])
language plpgsql as $$
declare
  v_paused record;
begin
  -- The lock on the pause makes a resume wait until these holds are committed, so that it can see them.
  for v_paused in
    select turn.tenant, unnest(turn.types) as type from unnest(p_turns) turn, lateral (
      select from cronqueue.pause where kind = 'tenant' and name = turn.tenant for key share skip locked) paused
  loop
    exit when c.holding_allowance <= 0;
    c := cronqueue.hold_jobs(c, v_paused.type, v_paused.tenant, cronqueue.tenant_hold(v_paused.tenant), null);
  end loop;
end $$;

-- Starts one locked job if its tenant and its key have room, and holds it if not.
create or replace function cronqueue.start_or_hold(inout c cronqueue.claim_state, t cronqueue.job_type, p_id bigint)
language plpgsql as $$
declare
  v_job record;
  v_holds text[];
  v_hold text;
begin
  select ctid as place, band, priority, tenant, run_at, limit_key, rescues into v_job from cronqueue.job where id = p_id;
  if v_job.limit_key is null and t.limit_key is not null then
    -- It was enqueued before its type had a key.
    update cronqueue.job set limit_key = cronqueue.limit_key_of(cronqueue.payload_of(id, payload), t.limit_key)
    where id = p_id returning ctid, limit_key into v_job.place, v_job.limit_key;
  end if;

  v_holds := cronqueue.possible_holds(t, v_job.tenant, v_job.limit_key);
  foreach v_hold in array v_holds loop
    -- Room that has come free a moment ago belongs to an older job that is still held, unless someone has locked it.
    if (cronqueue.hold_room(t, v_hold)).room <= 0 or v_job.rescues = 0 and exists (
      select from cronqueue.job
      where type = t.name and hold = v_hold and band = v_job.band and priority = v_job.priority and tenant = v_job.tenant
        and (run_at, id) < (v_job.run_at, p_id)
      for update skip locked)
    then
      c := cronqueue.hold_jobs(c, t.name, v_job.tenant, v_hold, p_id);
      return;
    end if;
  end loop;

  c := cronqueue.start_jobs(c, array[v_job.place], true);
  if t.rate_by is not null then
    perform cronqueue.rate_take(t.rate_name, case t.rate_by when 'tenant' then v_job.tenant else v_job.limit_key end,
      t.rate_limit, t.rate_period_ms, 1);
  end if;
  c := cronqueue.request_reviews(c, t.name, v_holds, v_job.tenant);
end $$;

-- Gives each tenant its turn, one job at a time, because each start changes what the next job's limits allow.
create or replace function cronqueue.take_within_limits(inout c cronqueue.claim_state, t cronqueue.job_type, p_turns cronqueue.turn[], p_most int)
language plpgsql as $$
declare
  v_wanted_after_all constant int := c.wanted - p_most;
  v_wanted_after_turn int;
  v_turn cronqueue.turn;
  v_id bigint;
begin
  foreach v_turn in array p_turns loop
    v_wanted_after_turn := greatest(v_wanted_after_all, c.wanted - v_turn.quota);
    while c.wanted > v_wanted_after_turn loop
      select id into v_id from cronqueue.claimable
      where type = t.name and band = c.band and priority = c.priority and tenant = v_turn.tenant
      order by run_at, id limit 1 for update skip locked;
      exit when not found;
      c := cronqueue.start_or_hold(c, t, v_id);
      -- Every tenant of the round still gets a look at its oldest job, or its turn would be lost.
      exit when c.holding_allowance <= 0;
    end loop;
  end loop;
end $$;
