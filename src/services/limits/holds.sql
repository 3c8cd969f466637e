-- Limits on one tenant or one key, and a tenant's pause. There can be any number of tenants and keys that have no room,
-- and a claim must not ask each of them again every time. So a claim that meets a job which cannot start holds it: it
-- writes the cause in job.hold, which takes the job out of the claim's index. reviews.sql puts it back.

-- A claim that takes long makes every other job wait. So each lane may spend only so much effort on holds, about 5 ms,
-- and leaves the rest to the next claim. Holding one job is an effort of 1.
create or replace function cronqueue.effort_of_a_lane() returns int language sql immutable as $$ select 160 $$;

-- The effort of checking one job's limits, and starting it if they allow.
create or replace function cronqueue.effort_of_asking() returns int language sql immutable as $$ select 10 $$;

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
    -- With `=`, the planner may take the index by tenant, and read all of the type's running jobs. The order rules that out.
    room := t.concurrency_per_key - (select count(*) from (
      select from cronqueue.job where limited and type = t.name and limit_key between v_name and v_name order by limit_key) running);
  end if;
  if room <= 0 then
    room := 0;
  elsif t.rate_by = v_scope then
    v_rate := cronqueue.rate_room(t, v_name, null);
    room := least(room, v_rate.room);
    wait_ms := v_rate.wait_ms;
  end if;
end $$;

-- A job that is to be held, and when to review its hold. Without a time, the review comes when something makes room.
drop type if exists cronqueue.holding cascade;
create type cronqueue.holding as (id bigint, hold text, wait_ms float8);

create or replace function cronqueue.hold_jobs(inout c cronqueue.claim_state, p_holdings cronqueue.holding[])
language plpgsql as $$
declare
  v_ids constant bigint[] := array(select id from unnest(p_holdings));
begin
  with held as (
    update cronqueue.job set hold = (p_holdings[array_position(v_ids, id)]).hold
    -- The cast of `state` keeps the planner on the primary key.
    where ctid = any(array(select ctid from cronqueue.job where id = any(v_ids) and state::text = 'ready' for update skip locked))
    returning type, tenant, limit_key, hold, (p_holdings[array_position(v_ids, id)]).wait_ms),
  reviews as (
    select type, hold, min(wait_ms) as wait_ms from held group by type, hold
    union all
    -- A job may have just been released from its other hold, which then has to release another.
    select type, other, 0 from (
      select distinct type, other from held, unnest(cronqueue.possible_holds(
        (select t from cronqueue.job_type t where name = held.type), tenant, limit_key)) other
      where other <> hold offset 0) others
    where cronqueue.has_held_jobs(type, other))
  insert into cronqueue.hold_review (type, hold, at, timed)
  select type, hold, cronqueue.time_of_review(wait_ms), wait_ms is not null from reviews;
  c.effort_left := c.effort_left - cardinality(v_ids);
  c.reviews_requested := true;
end $$;

-- Holds a job that cannot start, and with it those of its tenant's next jobs that cannot either. That costs much less
-- than meeting them one by one.
create or replace function cronqueue.hold_with_next_jobs(inout c cronqueue.claim_state, t cronqueue.job_type, p_tenant text, p_first cronqueue.holding)
language plpgsql as $$
declare
  c_jobs_looked_at constant int := 100;
  v_next record;
begin
  with next as (
    select id, case when p_first.hold = cronqueue.tenant_hold(p_tenant) then p_first.hold else cronqueue.key_hold(limit_key) end as hold
    from cronqueue.claimable
    where type = t.name and band = c.band and priority = c.priority and tenant = p_tenant and id <> p_first.id
    order by run_at, id limit c_jobs_looked_at),
  other_keys as materialized (
    select hold, ids, room, wait_ms
    from (select hold, array_agg(id) as ids from next where hold <> p_first.hold group by hold) keys, cronqueue.hold_room(t, hold))
  select (select count(*) from other_keys) as keys_asked, array(
    select row(id, hold, p_first.wait_ms)::cronqueue.holding from next where hold = p_first.hold
    union all
    select row(id, hold, wait_ms)::cronqueue.holding from other_keys, unnest(ids) id where room = 0) as holdings
  into v_next;
  c.effort_left := c.effort_left - 2 * v_next.keys_asked;
  c := cronqueue.hold_jobs(c, p_first || v_next.holdings);
end $$;

create or replace function cronqueue.hold_paused_tenants(inout c cronqueue.claim_state, p_turns cronqueue.turn[])
language plpgsql as $$
declare
  v_paused record;
begin
  with paused as (
    -- The lock on the pause makes a resume wait until these holds are committed, so that it can see them.
    select turn.tenant, unnest(turn.types) as type from unnest(p_turns) turn, lateral (
      select from cronqueue.pause where kind = 'tenant' and name = turn.tenant for key share skip locked) pause)
  select (select count(*) from paused) as lists, array(select distinct type from paused) as types, array(
    select row(id, cronqueue.tenant_hold(tenant), null)::cronqueue.holding from paused, lateral (
      select id from cronqueue.claimable
      where type = paused.type and band = c.band and priority = c.priority and tenant = paused.tenant order by run_at, id) job
    limit c.effort_left) as holdings
  into v_paused;
  if v_paused.lists = 0 then return; end if;
  c.types_of_paused := c.types_of_paused || v_paused.types;
  c.effort_left := c.effort_left - 2 * v_paused.lists;
  c := cronqueue.hold_jobs(c, v_paused.holdings);
end $$;

-- Starts one locked job if its tenant and its key have room, and holds it if not.
create or replace function cronqueue.start_or_hold(inout c cronqueue.claim_state, t cronqueue.job_type, p_id bigint)
language plpgsql as $$
declare
  v_job record;
  v_holds text[];
  v_hold text;
  v_room record;
begin
  c.effort_left := c.effort_left - cronqueue.effort_of_asking();
  select ctid as place, band, priority, tenant, run_at, limit_key, rescues into v_job from cronqueue.job where id = p_id;
  if v_job.limit_key is null and t.limit_key is not null then
    -- It was enqueued before its type had a key.
    update cronqueue.job set limit_key = cronqueue.limit_key_of(cronqueue.payload_of(id, payload), t.limit_key)
    where id = p_id returning ctid, limit_key into v_job.place, v_job.limit_key;
  end if;

  v_holds := cronqueue.possible_holds(t, v_job.tenant, v_job.limit_key);
  foreach v_hold in array v_holds loop
    v_room := cronqueue.hold_room(t, v_hold);
    -- Room that has come free a moment ago belongs to an older job that is still held, unless someone has locked it.
    if v_room.room <= 0 or v_job.rescues = 0 and exists (
      select from cronqueue.job
      where type = t.name and hold = v_hold and band = v_job.band and priority = v_job.priority and tenant = v_job.tenant
        and (run_at, id) < (v_job.run_at, p_id)
      for update skip locked)
    then
      c := cronqueue.hold_with_next_jobs(c, t, v_job.tenant,
        row(p_id, v_hold, case when v_room.room <= 0 then v_room.wait_ms else 0 end));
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
      if c.effort_left <= 0 then
        c.last_tenant := v_turn.tenant;
        return;
      end if;
    end loop;
  end loop;
end $$;
