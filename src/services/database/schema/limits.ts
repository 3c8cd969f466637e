import { locks } from "./common.ts"

/** Rates, concurrency limits and breakers, as a claim asks about them. */
export const limitFunctions = `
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
  perform pg_advisory_xact_lock(${locks.rate}, hashtext(p_name));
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
    and not pg_try_advisory_xact_lock(${locks.jobType}, hashtext(t.name));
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
    busy := not pg_try_advisory_xact_lock(${locks.rate}, hashtext(t.rate_name));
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
`
