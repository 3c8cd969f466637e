-- Inside one lane, tenants take turns. They are visited from the last name to the first, and then round again.
-- Backwards is quicker, because dead index entries gather before each tenant's oldest job.

-- Under this key the worker remembers, between claims, whose turn it was in a lane of the current band and priority.
create or replace function cronqueue.turn_key(c cronqueue.claim_state, p_lane text) returns text language sql stable
  as $$ select c.band::text || '/' || c.priority::text || '/' || p_lane $$;

-- The next p_most tenants that have jobs of one type, at one index probe each. A null p_before starts from the last.
create or replace function cronqueue.tenants_of_type(
  p_type text, p_band smallint, p_priority smallint, p_floor timestamptz, p_before text, p_most int
) returns table (tenant text, step int) language sql stable as $$
  with recursive
    jobs as not materialized (
      select tenant from cronqueue.claimable
      where type = p_type and band = p_band and priority = p_priority and run_at >= p_floor),
    walk (tenant, step) as (
      select case when p_before is null then (select tenant from jobs order by tenant desc limit 1)
        else (select tenant from jobs where tenant < p_before order by tenant desc limit 1) end, 1
      union all
      select (select tenant from jobs where tenant < walk.tenant order by tenant desc limit 1), step + 1
      from walk where tenant is not null and step < p_most)
  select tenant, step from walk where tenant is not null
$$;

drop type if exists cronqueue.sighting cascade;
create type cronqueue.sighting as (type text collate "C", tenant text collate "C", step int);

-- The next p_most tenants that have jobs of any of the types. The index lists each type's tenants apart, and asking
-- every type about every tenant would cost types times tenants. So we read a few tenants from each type, and then read
-- on only in those types that may still have one that comes before the last on our list.
create or replace function cronqueue.tenants_before(c cronqueue.claim_state, p_types text[], p_before text, p_most int)
returns cronqueue.turn[] language plpgsql as $$
declare
  v_steps int := ceil(p_most::float8 / cardinality(p_types));
  v_unfinished cronqueue.sighting[] := array(select row(type, p_before, 0)::cronqueue.sighting from unnest(p_types) type);
  v_new cronqueue.sighting[];
  v_seen cronqueue.sighting[];
  v_turns cronqueue.turn[];
begin
  while cardinality(v_unfinished) > 0 loop
    v_new := array(
      select row(last.type, next.tenant, next.step)::cronqueue.sighting
      from unnest(v_unfinished) last,
        cronqueue.tenants_of_type(last.type, c.band, c.priority, cronqueue.floor_of(c.floors, last.type), last.tenant, v_steps) next);
    v_seen := v_seen || v_new;
    v_turns := array(
      select row(tenant, array_agg(type), 0, 0)::cronqueue.turn from unnest(v_seen)
      group by tenant order by tenant desc limit p_most);
    exit when cardinality(p_types) = 1;
    v_unfinished := array(
      select seen from unnest(v_new) seen
      where step = v_steps and (cardinality(v_turns) < p_most or tenant > (select (v_turns[p_most]).tenant)));
    v_steps := v_steps * 2;
  end loop;
  return v_turns;
end $$;

-- The next p_most tenants after p_last, going round once at most.
create or replace function cronqueue.next_tenants(c cronqueue.claim_state, p_types text[], p_last text, p_most int)
returns cronqueue.turn[] language plpgsql as $$
declare
  v_turns cronqueue.turn[] := case when p_last is distinct from '' then cronqueue.tenants_before(c, p_types, p_last, p_most) else '{}' end;
begin
  if p_last is null or cardinality(v_turns) = p_most then return v_turns; end if;
  return v_turns || array(
    select turn from unnest(cronqueue.tenants_before(c, p_types, null, p_most - cardinality(v_turns))) turn
    where tenant >= p_last);
end $$;

-- Shares p_jobs among tenants by their weights. Where there are too few to go round, the last tenant that gets any is
-- owed the rest of its turn, and those after it are left out.
create or replace function cronqueue.share_out(p_turns cronqueue.turn[], p_jobs int) returns cronqueue.turn[]
language plpgsql as $$
declare
  v_weights constant int[] := array(
    select coalesce((select weight from cronqueue.tenant_weight where tenant = turn.tenant), 1) from unnest(p_turns) turn);
  v_jobs_per_weight constant int := greatest(1, p_jobs / (select sum(weight) from unnest(v_weights) weight));
  v_shared cronqueue.turn[] := '{}';
  v_turn cronqueue.turn;
  v_share int;
begin
  foreach v_turn in array p_turns loop
    exit when p_jobs = 0;
    v_share := case when v_turn.owed > 0 then v_turn.owed else v_jobs_per_weight * v_weights[cardinality(v_shared) + 1] end;
    v_turn.quota := least(v_share, p_jobs);
    v_turn.owed := v_share - v_turn.quota;
    v_shared := v_shared || v_turn;
    p_jobs := p_jobs - v_turn.quota;
  end loop;
  return v_shared;
end $$;

-- Locks each tenant's oldest jobs, up to its quota and to p_most in all.
-- A tenant's jobs are in a separate list for each type. Reading its whole quota from each of many lists would cost too
-- much, so past the three types that have waited longest we read less and less. That can only change the order among
-- jobs of one tenant and priority that are claimed at about the same moment.
create or replace function cronqueue.lock_oldest_jobs(c cronqueue.claim_state, p_turns cronqueue.turn[], p_most int)
returns tid[] language plpgsql as $$
declare
  c_types_read_in_full constant int := 3;
begin
  return array(
    select oldest.place from unnest(p_turns) turn, lateral (
      select job.place
      from unnest(case when cardinality(turn.types) <= c_types_read_in_full then turn.types else array(
          select name from unnest(turn.types) name order by (
            select run_at from cronqueue.claimable
            where type = name and band = c.band and priority = c.priority and tenant = turn.tenant
              and run_at >= cronqueue.floor_of(c.floors, name)
            order by run_at limit 1)) end) with ordinality t(name, rank),
        lateral (
          select place, run_at, id from cronqueue.claimable
          where type = t.name and band = c.band and priority = c.priority and tenant = turn.tenant
            and run_at >= cronqueue.floor_of(c.floors, t.name)
          order by run_at, id limit least(turn.quota, ceil(turn.quota::float8 * c_types_read_in_full / t.rank))
          for update skip locked) job
      order by job.run_at, job.id limit turn.quota) oldest
    limit p_most);
end $$;

-- Takes up to p_quota jobs from a lane, in rounds. Each round lists the next tenants, shares what is still wanted
-- among them, and takes each one's oldest jobs.
create or replace function cronqueue.take_in_turn(inout c cronqueue.claim_state, p_types text[], p_limits cronqueue.job_type, p_quota int)
language plpgsql as $$
declare
  -- A large claim of quick jobs gives each tenant up to this many at a turn, since one at a time costs twice the CPU.
  c_longest_turn constant int := 100;
  v_key constant text := cronqueue.turn_key(c, coalesce(p_limits.name, ''));
  v_last cronqueue.turn := row(c.turns -> v_key ->> 'tenant', p_types, 0, coalesce(c.turns -> v_key ->> 'owed', '0'));
  v_left int := p_quota;
  v_breadth int := least(p_quota, greatest(c.concurrency, p_quota / c_longest_turn));
  v_turns cronqueue.turn[];
  v_saw_everyone boolean;
  v_wanted_before int;
  v_allowance_before int;
  v_taken int;
begin
  while v_left > 0 and c.holding_allowance > 0 loop
    v_turns := case when v_last.owed > 0 then array[v_last] else cronqueue.next_tenants(c, p_types, v_last.tenant, v_breadth) end;
    exit when cardinality(v_turns) = 0;
    v_saw_everyone := v_last.owed = 0 and cardinality(v_turns) < v_breadth;
    v_last := row((v_turns[cardinality(v_turns)]).tenant, p_types, 0, 0);

    c := cronqueue.hold_paused_tenants(c, v_turns);
    v_wanted_before := c.wanted;
    v_allowance_before := c.holding_allowance;
    v_turns := array(select turn from unnest(v_turns) turn where not cronqueue.is_paused(turn.tenant));
    v_turns := cronqueue.share_out(v_turns, greatest(v_left, cardinality(v_turns)));
    c := case when cronqueue.has_holds(p_limits) then cronqueue.take_within_limits(c, p_limits, v_turns, v_left)
      else cronqueue.start_jobs(c, cronqueue.lock_oldest_jobs(c, v_turns, v_left), p_limits.name is not null) end;
    v_taken := v_wanted_before - c.wanted;
    v_left := v_left - v_taken;
    if cardinality(v_turns) > 0 then v_last := v_turns[cardinality(v_turns)]; end if;

    -- Everyone who is left has been held, or another transaction has their rows locked.
    if v_saw_everyone and v_taken = 0 then
      c.contended := c.contended or (cardinality(v_turns) > 0 and c.holding_allowance = v_allowance_before);
      exit;
    end if;
    -- If these tenants had few jobs each, the next round asks more tenants.
    v_breadth := case when v_taken = 0 then v_breadth * 4
      else least(v_left, greatest(v_breadth, v_left * cardinality(v_turns) / v_taken)) end;
  end loop;

  c.turns := c.turns || jsonb_build_object(v_key, jsonb_build_object('tenant', v_last.tenant, 'owed', v_last.owed,
    'servedBy', case when v_left < p_quota then to_jsonb(c.number) else c.turns -> v_key -> 'servedBy' end));
end $$;
