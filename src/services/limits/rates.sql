-- Rates. Starts are evenly spaced, so a rate's whole state is the time of its next grant.

-- A fast rate is granted 20 ms at a time, because a claim for each grant could not keep up.
create or replace function cronqueue.rate_burst(rate_limit int, period_ms float8) returns int language sql immutable
  as $$ select least($1, ceil($1 * 20.0 / $2))::int $$;

-- The time between grants. It is a little longer than period / limit, so that a period with a burst in it still holds
-- no more than the limit.
create or replace function cronqueue.rate_spacing(rate_limit int, period_ms float8) returns float8 language sql immutable
  as $$ select ceil($2 * 1000 / ($1 - cronqueue.rate_burst($1, $2) + 1)) / 1000 $$;

-- The time of a rate's next grant. If its last was taken in the future, the clock has gone back since, and the rate
-- starts afresh: it would otherwise wait until the clock got there again.
create or replace function cronqueue.next_grant(r cronqueue.rate) returns timestamptz language sql stable
  as $$ select case when r.taken_at > cronqueue.future() then cronqueue.now() else r.next_at end $$;

-- Takes grants, and returns how long until the first of them may be used. The caller holds the rate's lock.
create or replace function cronqueue.rate_take(p_name text, p_key text, p_limit int, p_period_ms float8, p_count int)
returns float8 language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_spacing constant float8 := cronqueue.rate_spacing(p_limit, p_period_ms);
  v_next timestamptz;
begin
  insert into cronqueue.rate as r (name, key, next_at, granted, taken_at)
  values (p_name, p_key, v_now + cronqueue.ms(v_spacing * p_count), p_count, v_now)
  on conflict (name, key) do update
  set next_at = greatest(cronqueue.next_grant(r), v_now) + cronqueue.ms(v_spacing * p_count), granted = r.granted + p_count,
    taken_at = v_now
  returning next_at into v_next;
  return greatest(0, round((cronqueue.ms_between(v_now, v_next)
    - v_spacing * (p_count + cronqueue.rate_burst(p_limit, p_period_ms) - 1))::numeric, 3));
end $$;

-- A handler's draw reserves a future grant, which puts it ahead of every claim.
create or replace function cronqueue.rate_draw(p_name text, p_key text, p_limit int, p_period_ms float8)
returns float8 language plpgsql as $$
begin
  perform pg_advisory_xact_lock(cronqueue.lock_class('rate'), hashtext(p_name));
  return cronqueue.rate_take(p_name, p_key, p_limit, p_period_ms, 1);
end $$;

-- The grants to be had now, and the wait for the next when there are none.
-- A band that is yielding gets half: batch items the even-numbered grants, and pipeline jobs every other pair.
create or replace function cronqueue.rate_room(t cronqueue.job_type, p_key text, p_yielding_band int, out room int, out wait_ms float8)
language plpgsql as $$
declare
  c_pipeline constant int := 1;
  c_batch constant int := 2;
  v_spacing constant float8 := cronqueue.rate_spacing(t.rate_limit, t.rate_period_ms);
  v_burst constant int := cronqueue.rate_burst(t.rate_limit, t.rate_period_ms);
  v_ahead_ms float8;
  v_granted bigint;
begin
  select cronqueue.ms_between(cronqueue.now(), cronqueue.next_grant(r)), granted into v_ahead_ms, v_granted
  from cronqueue.rate r where name = t.rate_name and key = p_key;
  v_ahead_ms := greatest(v_ahead_ms, 0);
  v_granted := coalesce(v_granted, 0);
  room := greatest(0, v_burst - ceil(v_ahead_ms / v_spacing));
  if room = 0 then
    wait_ms := v_ahead_ms - (v_burst - 1) * v_spacing;
  elsif p_yielding_band = c_batch then
    room := (room + 1 - v_granted % 2) / 2;
  elsif p_yielding_band = c_pipeline then
    room := (room + (v_granted % 4 < 2)::int) / 2;
  end if;
end $$;
