-- Inside one lane, tenants take turns. They are visited from the last name to the first, and then round again.
-- Backwards is quicker, because dead index entries gather before each tenant's oldest job.

-- Under this key the worker remembers, between claims, whose turn it was in a lane of the current band and priority.
create or replace function cronqueue.turn_key(c cronqueue.claim_state, p_lane text) returns text language sql stable
  as $$ select c.band::text || '/' || c.priority::text || '/' || p_lane $$;

-- The next tenants that have jobs of one type: at least p_least of them, unless there are no more. A null p_before starts
-- from the last. Each step reads a few jobs and then jumps past the last one's tenant. Where tenants turn out to have few
-- jobs each, reading on is cheaper than jumping, so the steps get longer.
create or replace function cronqueue.tenants_of_type(
  p_type text, p_band smallint, p_priority smallint, p_floor timestamptz, p_before text, p_least int
) returns table (tenants text[]) language sql stable as $$
  with recursive
    jobs as not materialized (
      select tenant from cronqueue.claimable
      where type = p_type and band = p_band and priority = p_priority and run_at >= p_floor),
    walk (tenants, seen) as (
      select tenants, cardinality(tenants) from (select case
        when p_before is null then array(select tenant from jobs order by tenant desc limit 1)
        else array(select distinct tenant from (
          select tenant from jobs where tenant < p_before order by tenant desc limit least(p_least, 16)) next order by tenant desc)
        end as tenants offset 0) first
      union all
      select step.tenants, seen + cardinality(step.tenants) from walk, lateral (select array(select distinct tenant from (
        select tenant from jobs where tenant < walk.tenants[cardinality(walk.tenants)]
        order by tenant desc limit 4 * least(cardinality(walk.tenants), p_least - seen)) next order by tenant desc) as tenants offset 0) step
      where cardinality(walk.tenants) > 0 and seen < p_least)
  select array(select unnest(tenants) from walk)
$$;

-- What has been read of one type's tenants.
drop type if exists cronqueue.sighting cascade;
create type cronqueue.sighting as (type text collate "C", tenants text[] collate "C");

-- The next p_most tenants that have jobs of any of the types. The index lists each type's tenants apart, and asking
-- every type about every tenant would cost types times tenants. So we read a few tenants from each type, and then read
-- on only in those types that may still have one that comes before the last on our list.
create or replace function cronqueue.tenants_before(c cronqueue.claim_state, p_types text[], p_before text, p_most int)
returns cronqueue.turn[] language plpgsql as $$
declare
  v_types_count constant int := cardinality(p_types);
  -- With twice its even share from each type, few have to be read again.
  v_each int := least(p_most, ceil(2.0 * p_most / v_types_count));
  v_unfinished cronqueue.sighting[] := array(select row(type, array[p_before])::cronqueue.sighting from unnest(p_types) type);
  v_new cronqueue.sighting[];
  v_seen cronqueue.sighting[];
  v_turns cronqueue.turn[];
begin
  while cardinality(v_unfinished) > 0 loop
    v_new := array(
      select row(last.type, next.tenants)::cronqueue.sighting
      from unnest(v_unfinished) last, cronqueue.tenants_of_type(last.type, c.band, c.priority,
        cronqueue.floor_of(c.floors, last.type), last.tenants[cardinality(last.tenants)], v_each) next);
    v_seen := v_seen || v_new;
    v_turns := array(
      select row(tenant, array_agg(type), 0, 0)::cronqueue.turn
      from (select type, unnest(tenants) as tenant from unnest(v_seen)) seen
      group by tenant order by tenant desc limit p_most);
    exit when v_each >= p_most;
    v_unfinished := array(
      select seen from unnest(v_new) seen
      where cardinality(tenants) >= v_each
        and (cardinality(v_turns) < p_most or tenants[cardinality(tenants)] > (select (v_turns[p_most]).tenant)));
    v_each := v_each * 2;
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
  -- From this size on, one job more or less in a turn makes no difference to anyone.
  c_long_turn constant int := 10;
  v_weights constant int[] := case when exists (select from cronqueue.tenant_weight)
    then array(select coalesce((select weight from cronqueue.tenant_weight where tenant = turn.tenant), 1) from unnest(p_turns) turn)
    else array_fill(1, array[cardinality(p_turns)]) end;
  v_total_weight constant int := (select sum(weight) from unnest(v_weights) weight);
  v_jobs_per_weight constant int := greatest(1, p_jobs / v_total_weight);
  -- Handing out the remainder here saves another round.
  v_longer_turns constant int := case when v_jobs_per_weight >= c_long_turn then p_jobs % v_total_weight else 0 end;
begin
  return array(
    select row(tenant, types, least(share, p_jobs - before), greatest(0, share - (p_jobs - before)))::cronqueue.turn
    from (
      select *, sum(share) over (rows unbounded preceding) - share as before
      from (
        select tenant, types,
          case when owed > 0 then owed else v_jobs_per_weight * weight + (place <= v_longer_turns)::int end as share
        from rows from (unnest(p_turns), unnest(v_weights)) with ordinality turn(tenant, types, quota, owed, weight, place)) shares) running
    where before < p_jobs);
end $$;

-- Locks each tenant's oldest jobs, up to its quota and to p_most in all. Says whether any tenant may have more.
-- A tenant's jobs are in a separate list for each type. Reading its whole quota from each of many lists would cost too
-- much, so past the three types that have waited longest we read less and less. That can only change the order among
-- jobs of one tenant and priority that are claimed at about the same moment.
create or replace function cronqueue.lock_oldest_jobs(
  c cronqueue.claim_state, p_turns cronqueue.turn[], p_most int, out places tid[], out may_have_more boolean
) language plpgsql as $$
declare
  c_types_read_in_full constant int := 3;
begin
  select coalesce(array_agg(place), '{}'), bool_or(may_have_more_jobs) into places, may_have_more from (
    select unnest(oldest.places) as place,
      cardinality(oldest.places) = turn.quota or cardinality(turn.types) > c_types_read_in_full as may_have_more_jobs
    from unnest(p_turns) turn, lateral (select array(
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
      order by job.run_at, job.id limit turn.quota) as places offset 0) oldest
    limit p_most) locked;
end $$;

-- How many tenants a round asks for p_jobs of a lane's p_quota. Each slot can serve another tenant, so a claim asks at
-- least that many. Beyond that it asks as few as will do, since each costs as much as several jobs.
create or replace function cronqueue.breadth_of(p_jobs int, p_quota int, p_concurrency int, p_depth float8) returns int
language sql immutable
  as $$ select least(p_jobs, ceil(greatest(p_concurrency::float8 * p_jobs / p_quota, p_jobs / p_depth)))::int $$;

create or replace function cronqueue.longest_turn() returns int language sql immutable as $$ select 100 $$;

-- How many jobs to expect of each tenant in the next round. If these tenants had far fewer than they were offered, and
-- there are more tenants to ask, we expect as few of the next ones. Otherwise we expect a little more than before.
create or replace function cronqueue.depth_after(p_depth float8, p_turns cronqueue.turn[], p_taken int, p_was_enough boolean)
returns float8 language plpgsql as $$
begin
  if not p_was_enough and p_taken < 0.8 * (select sum(quota) from unnest(p_turns)) then
    return greatest(1, p_taken::float8 / cardinality(p_turns));
  end if;
  return least(cronqueue.longest_turn(), p_depth * 1.5);
end $$;

-- Takes up to p_quota jobs from a lane, in rounds. Each round lists the next tenants, shares what is still wanted
-- among them, and takes each one's oldest jobs.
create or replace function cronqueue.take_in_turn(inout c cronqueue.claim_state, p_types text[], p_limits cronqueue.job_type, p_quota int)
language plpgsql as $$
declare
  v_key constant text := cronqueue.turn_key(c, coalesce(p_limits.name, ''));
  v_any_paused constant boolean := exists (select from cronqueue.pause where kind = 'tenant');
  v_last cronqueue.turn := row(c.turns -> v_key ->> 'tenant', p_types, 0, coalesce(c.turns -> v_key ->> 'owed', '0'));
  -- How many jobs we expect a tenant to have, going by the last round.
  v_depth float8 := coalesce((c.turns -> v_key ->> 'depth')::float8, cronqueue.longest_turn());
  v_left int := p_quota;
  v_breadth int := cronqueue.breadth_of(v_left, p_quota, c.concurrency, v_depth);
  -- Where each tenant costs effort, a round lists no more of them than the lane can get to.
  v_widest constant int := case when cronqueue.has_holds(p_limits) then cronqueue.effort_of_a_lane() / cronqueue.effort_of_asking() end;
  v_turns cronqueue.turn[];
  v_saw_everyone boolean;
  v_places tid[];
  v_may_have_more boolean := true;
  v_wanted_before int;
  v_effort_before int;
  v_taken int;
begin
  c.last_tenant := null;
  while v_left > 0 and c.effort_left > 0 loop
    v_breadth := least(v_breadth, v_widest);
    v_turns := case when v_last.owed > 0 then array[v_last] else cronqueue.next_tenants(c, p_types, v_last.tenant, v_breadth) end;
    exit when cardinality(v_turns) = 0;
    v_saw_everyone := v_last.owed = 0 and cardinality(v_turns) < v_breadth;
    v_last := row((v_turns[cardinality(v_turns)]).tenant, p_types, 0, 0);

    v_effort_before := c.effort_left;
    if v_any_paused then
      c := cronqueue.hold_paused_tenants(c, v_turns);
      v_turns := array(select turn from unnest(v_turns) turn where not cronqueue.is_paused(turn.tenant));
    end if;
    v_wanted_before := c.wanted;
    v_turns := cronqueue.share_out(v_turns, greatest(v_left, cardinality(v_turns)));
    if cronqueue.has_holds(p_limits) then
      c := cronqueue.take_within_limits(c, p_limits, v_turns, v_left);
    else
      select * into v_places, v_may_have_more from cronqueue.lock_oldest_jobs(c, v_turns, v_left);
      c := cronqueue.start_jobs(c, v_places, p_limits.name is not null);
    end if;
    v_taken := v_wanted_before - c.wanted;
    v_left := v_left - v_taken;
    if cardinality(v_turns) > 0 then v_last := v_turns[cardinality(v_turns)]; end if;
    if c.effort_left <= 0 and c.last_tenant is not null then v_last := row(c.last_tenant, p_types, 0, 0); end if;

    if v_taken > 0 then
      -- Under a steady load another round would always find new jobs, and those that we have would wait for it.
      exit when v_saw_everyone and not v_may_have_more;
      v_depth := cronqueue.depth_after(v_depth, v_turns, v_taken, v_saw_everyone or v_left = 0);
      v_breadth := cronqueue.breadth_of(v_left, p_quota, c.concurrency, v_depth);
    elsif v_saw_everyone then
      -- Whoever is left has been held, or another transaction has their rows locked.
      c.contended := c.contended or (cardinality(v_turns) > 0 and c.effort_left = v_effort_before);
      exit;
    else
      v_breadth := v_breadth * 2;
    end if;
  end loop;

  c.turns := c.turns || jsonb_build_object(v_key, jsonb_build_object('tenant', v_last.tenant, 'owed', v_last.owed, 'depth', v_depth,
    'servedBy', case when v_left < p_quota then to_jsonb(c.number) else c.turns -> v_key -> 'servedBy' end));
end $$;

-- Thousands of paused tenants take many claims to hold, and the turn moves on only as they are. Meanwhile the lane's
-- types that they have no jobs of are served here, so that unrelated work does not wait.
create or replace function cronqueue.take_beside_paused(inout c cronqueue.claim_state, p_types text[], p_quota int)
language plpgsql as $$
declare
  v_other_types constant text[] := array(select unnest(p_types) except select unnest(c.types_of_paused));
  v_turns constant jsonb := c.turns;
begin
  if p_quota <= 0 or cardinality(v_other_types) = 0 then return; end if;
  c.effort_left := cronqueue.effort_of_a_lane();
  c := cronqueue.take_in_turn(c, v_other_types, null, p_quota);
  c.turns := v_turns;
end $$;
