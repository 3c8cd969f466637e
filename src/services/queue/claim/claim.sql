-- The claim, from the bottom up: start_jobs marks rows as running, take_lane takes jobs of some types, take_priority
-- shares among lanes, take_band goes down the priorities, take_bands shares among bands, and claim_jobs is the way in.
-- Every step is an index probe, so a claim costs by what it takes and not by what waits.

-- A time as JavaScript counts it.
create or replace function cronqueue.whole_ms(p_time timestamptz) returns bigint language sql stable
  as $$ select (date_part('epoch', p_time) * 1000)::bigint $$;

-- Marks locked rows as running. They are added to the answer as a block with a list for each column, which is the
-- cheapest JSON to write and to read.
create or replace function cronqueue.start_jobs(inout c cronqueue.claim_state, p_rows tid[], p_limited boolean)
language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_now_ms constant bigint := cronqueue.whole_ms(v_now);
  v_worker constant int := c.worker;
  v_block text;
begin
  if cardinality(p_rows) = 0 then return; end if;
  with started as (
    update cronqueue.job
    set state = 'running', worker_id = v_worker, run = run + 1, attempts = attempts + 1, started_at = v_now, limited = p_limited
    where ctid = any(p_rows)
    returning id, type, tenant, payload, v_now_ms - cronqueue.whole_ms(run_at) as waited_ms,
      case when run > 1 or attempts > 1 or num_nonnulls(batch_id, schedule_id, meta, checkpoint) > 0
        then json_build_object('run', run, 'attempt', attempts, 'batchId', batch_id, 'scheduleId', schedule_id,
          'meta', meta, 'checkpoint', checkpoint) end as extras)
  select json_build_object('stage', c.stage, 'band', c.band, 'limited', p_limited, 'ids', array_agg(id),
    'types', array_agg(type), 'tenants', array_agg(tenant), 'waitedMs', array_agg(waited_ms), 'payloads', array_agg(payload),
    'extras', array_agg(extras), 'largeIds', array_agg(id) filter (where payload is null))::text, max(id)
  into v_block, c.last_id from started;
  c.blocks := c.blocks || v_block;
  c.wanted := c.wanted - cardinality(p_rows);
end $$;

-- Takes up to p_quota jobs from one lane. p_limits is the type's row for a limited type, and null for the shared lane.
create or replace function cronqueue.take_lane(inout c cronqueue.claim_state, p_types text[], p_limits cronqueue.job_type, p_quota int)
language plpgsql as $$
declare
  v_is_limited constant boolean := p_limits.name is not null;
  -- These must not wait behind other jobs in the worker, so they are taken only into free slots.
  v_needs_slots constant boolean := c.stage = 'rescued' or (c.stage = 'ordinary' and v_is_limited);
  v_wanted_before constant int := c.wanted;
  v_allowed int := p_quota;
  v_room record;
  v_taken int;
begin
  if v_is_limited then
    v_room := cronqueue.type_room(p_limits, least(p_quota, (c.instance_room ->> p_limits.name)::int),
      case when c.yielding then c.band end);
    v_allowed := v_room.room;
    c.limit_wait_ms := least(c.limit_wait_ms, v_room.wait_ms);
    c.contended := c.contended or v_room.contended;
    if v_allowed <= 0 and not c.yielding then c.types := array_remove(c.types, p_limits.name); end if;
  end if;
  if v_allowed <= 0 then return; end if;

  p_quota := case when v_needs_slots then least(v_allowed, c.free_slots) else v_allowed end;
  c.effort_left := cronqueue.effort_of_a_lane();
  if p_quota > 0 then
    c := case when c.stage = 'ordinary' then cronqueue.take_in_turn(c, p_types, p_limits, p_quota)
      else cronqueue.take_rescued_of_type(c, p_types[1], p_limits, p_quota) end;
  end if;
  if c.effort_left <= 0 then
    c.more := true;
    c.lane_is_unfinished := c.lane_is_unfinished or c.wanted < v_wanted_before;
    if not v_is_limited then c := cronqueue.take_beside_paused(c, p_types, p_quota - (v_wanted_before - c.wanted)); end if;
  end if;
  v_taken := v_wanted_before - c.wanted;

  c.wants_slots := c.wants_slots or (p_quota < v_allowed and v_taken = p_quota);
  if v_needs_slots then c.free_slots := c.free_slots - v_taken; end if;
  if v_is_limited and v_taken > 0 then
    perform cronqueue.use_type_room(p_limits, v_taken, case when v_room.probing then c.last_id end);
    if c.instance_room ? p_limits.name then
      c.instance_room := c.instance_room || jsonb_build_object(p_limits.name, (c.instance_room ->> p_limits.name)::int - v_taken);
    end if;
  end if;
end $$;

-- Takes up to p_most jobs of the current band and priority, shared evenly among the lanes that have any.
create or replace function cronqueue.take_priority(inout c cronqueue.claim_state, p_shared_types text[], p_limited_types text[], p_most int)
language plpgsql as $$
declare
  c_shared_lane constant text := '';
  v_wanted_after constant int := c.wanted - p_most;
  v_lanes text[] := p_limited_types || case when p_shared_types is not null then array[c_shared_lane] end;
  v_lanes_with_more text[];
  v_limits cronqueue.job_type;
  v_quota int;
  v_wanted_before int;
begin
  if cardinality(v_lanes) > 1 then
    -- The lane that was served longest ago goes first, which matters when there is too little for all.
    v_lanes := array(select lane from unnest(v_lanes) lane
      order by (c.turns -> cronqueue.turn_key(c, lane) ->> 'servedBy')::bigint nulls first, lane);
  end if;

  -- What one lane leaves unused is offered to the others in another round.
  while cardinality(v_lanes) > 0 loop
    v_lanes_with_more := '{}';
    for i in 1 .. cardinality(v_lanes) loop
      v_quota := ceil((c.wanted - v_wanted_after)::float8 / (cardinality(v_lanes) - i + 1));
      if v_quota = 0 then return; end if;
      v_wanted_before := c.wanted;
      if v_lanes[i] = c_shared_lane then
        c := cronqueue.take_lane(c, p_shared_types, null, v_quota);
      else
        select * into v_limits from cronqueue.job_type where name = v_lanes[i];
        c := cronqueue.take_lane(c, array[v_lanes[i]], v_limits, v_quota);
      end if;
      if v_wanted_before - c.wanted = v_quota then v_lanes_with_more := v_lanes_with_more || v_lanes[i]; end if;
    end loop;
    v_lanes := v_lanes_with_more;
  end loop;
end $$;

-- Takes up to p_most jobs of one band, from its highest priority down.
create or replace function cronqueue.take_band(inout c cronqueue.claim_state, p_band int, p_most int, p_yielding boolean)
language plpgsql as $$
declare
  v_wanted_after constant int := c.wanted - least(p_most, c.wanted);
  v_below int := 32768; -- above every priority
  v_next record;
begin
  c.band := p_band;
  c.yielding := p_yielding;
  c.lane_is_unfinished := false;
  while c.wanted > v_wanted_after and not c.lane_is_unfinished loop
    select top.priority, array_agg(t.name) filter (where t.name <> all(c.limited_types)) as shared_types,
      array_agg(t.name) filter (where t.name = any(c.limited_types)) as limited_types
    into v_next
    from unnest(c.types) t(name), lateral (
      select priority from cronqueue.claimable
      where type = t.name and band = c.band and priority < v_below and run_at >= cronqueue.floor_of(c.floors, t.name)
      order by priority desc limit 1) top
    group by top.priority order by top.priority desc limit 1;
    exit when not found;
    c.priority := v_next.priority;
    v_below := v_next.priority;
    c := cronqueue.take_priority(c, v_next.shared_types, v_next.limited_types, c.wanted - v_wanted_after);
  end loop;
end $$;

-- Half of p_places. A single place cannot be halved, so it is shared in time: the band has it when p_its_turn.
create or replace function cronqueue.half_of(p_places int, p_its_turn boolean) returns int language sql immutable
  as $$ select case when p_places > 1 then p_places / 2 else p_its_turn::int end $$;

-- Batch items come first, then pipeline jobs, then plain ones. So that no band starves those below it, the upper two
-- at first take only half of what is left, and come back for more once the plain jobs have had theirs.
create or replace function cronqueue.take_bands(inout c cronqueue.claim_state, p_top_band int) language plpgsql as $$
declare
  c_plain constant int := 0;
  c_pipeline constant int := 1;
  c_batch constant int := 2;
  -- Lists count from 1, and bands from 0.
  v_busy_pipeline constant int := c.busy_by_band[c_pipeline + 1];
  v_busy_batch constant int := c.busy_by_band[c_batch + 1];
  v_places_below_batch constant int := c.busy_by_band[c_plain + 1] + v_busy_pipeline;
  v_pass_jobs_left int := c.pass_jobs; -- null outside a pass, and `least` ignores null
begin
  if p_top_band >= c_batch then
    c := cronqueue.take_band(c, c_batch, p_yielding => true, p_most => least(
      cronqueue.half_of(v_places_below_batch + v_busy_batch + c.wanted, c.number % 2 = 0) - v_busy_batch,
      v_pass_jobs_left / 2 - c.pass_used_by_band[c_batch + 1]));
    v_pass_jobs_left := v_pass_jobs_left / 2;
  end if;
  if p_top_band >= c_pipeline then
    c := cronqueue.take_band(c, c_pipeline, p_yielding => true, p_most => least(
      cronqueue.half_of(v_places_below_batch + c.wanted, c.number % 4 < 2) - v_busy_pipeline,
      v_pass_jobs_left / 2 - c.pass_used_by_band[c_pipeline + 1]));
  end if;
  for v_band in c_plain .. p_top_band loop
    c := cronqueue.take_band(c, v_band, c.wanted, p_yielding => false);
  end loop;
end $$;

-- Takes jobs that have not been rescued, in the documented order.
create or replace function cronqueue.take_ordinary(inout c cronqueue.claim_state) language plpgsql as $$
declare
  v_top record;
begin
  -- Each type's last entry in the index shows that it has jobs, and its highest band. Where just one type has any, we
  -- also look whether they differ in band, priority or tenant.
  select *, cardinality(types) = 1 and types[1] <> all(c.limited_types) and not cronqueue.is_paused(top.tenant) and (
      select other.id from cronqueue.claimable other
      where type = types[1] and (other.band, other.priority, other.tenant) < (top.band, top.priority, top.tenant)
        and run_at >= cronqueue.floor_of(c.floors, types[1])
      order by other.band desc, other.priority desc, other.tenant desc limit 1) is null as are_all_alike
  into v_top
  from (
    select array_agg(t.name) as types, max(band) as band, max(priority) as priority, max(tenant) as tenant
    from unnest(c.types) t(name), lateral (
      select band, priority, tenant from cronqueue.claimable where type = t.name and run_at >= cronqueue.floor_of(c.floors, t.name)
      order by band desc, priority desc, tenant desc limit 1) last) top;
  if v_top.types is null then return; end if;
  c.stage := 'ordinary';
  c.types := v_top.types;

  -- Jobs that are all alike and have no limit leave nothing to choose, so the walk is skipped.
  if v_top.are_all_alike then
    c.band := v_top.band;
    c.priority := v_top.priority;
    c := cronqueue.take_oldest(c, v_top.types[1], v_top.tenant);
  else
    c := cronqueue.take_bands(c, v_top.band);
  end if;
end $$;

-- Makes scheduled jobs ready when their time has come. Many at once are spread over several claims.
create or replace function cronqueue.promote_due_jobs(inout c cronqueue.claim_state) language plpgsql as $$
declare
  c_most constant int := 1000;
  v_now constant timestamptz := cronqueue.now();
  v_promoted int;
begin
  update cronqueue.job set state = 'ready' where ctid = any(array(
    select ctid from cronqueue.job where state = 'scheduled' and run_at <= v_now order by run_at limit c_most for update skip locked));
  get diagnostics v_promoted = row_count;
  c.more := v_promoted = c_most;
  c.contended := not c.more and exists (select from cronqueue.job where state = 'scheduled' and run_at <= v_now);
end $$;

-- The types that no switch or pause holds.
create or replace function cronqueue.open_types(p_types text[]) returns text[] language plpgsql as $$
begin
  return array(
    select name from cronqueue.job_type t
    where name = any(p_types)
      and (select enabled from cronqueue.switch where name = 'master')
      and not (select enabled from cronqueue.switch where name = 'maintenance')
      and (t.switch is null or coalesce((select enabled from cronqueue.switch where name = t.switch), true))
      and name not in (select name from cronqueue.pause where kind = 'type'));
end $$;

-- The way in. Returns a ClaimAnswer as JSON, or null if the worker has been revoked or has fenced this claim off.
-- A plan that was cached while the queue was empty costs 40 to 80 times the CPU once a backlog comes. So the settings
-- leave the planner nothing but the indexes, here and in every function that this one calls.
create or replace function cronqueue.claim_jobs(p_request jsonb) returns text language plpgsql
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
  c cronqueue.claim_state := jsonb_populate_record(null::cronqueue.claim_state,
    p_request || '{"blocks": [], "more": false, "contended": false, "wants_slots": false, "yielding": false}');
  v_open_types text[];
  v_found record;
  v_has_promoted boolean;
begin
  -- Revoking a worker takes this lock too, so no claim is half done when its jobs are looked for.
  perform pg_advisory_xact_lock_shared(cronqueue.lock_class('worker'), c.worker);
  -- One statement finds out which of the steps below are needed. Usually few are.
  select exists (select from cronqueue.worker where id = c.worker and epoch = c.epoch) as has_lease,
    (select run_at from cronqueue.job where state = 'scheduled' order by run_at limit 1) as next_due,
    (select expires_at from cronqueue.job where expires_at is not null and state <> 'running' order by expires_at limit 1) as next_expiry,
    (select type from cronqueue.hold_review order by type limit 1) is not null as has_holds,
    (select type from cronqueue.job where state = 'ready' and hold is null and rescues > 0 order by type limit 1) is not null as has_rescued,
    (select kind from cronqueue.pause order by kind limit 1) is not null as has_pauses,
    exists (select from cronqueue.switch where enabled = (name = 'maintenance')) as has_closed_switch,
    array(select name from cronqueue.job_type where name = any(c.types) and (at_most_once or c.instance_room ? name
      or num_nonnulls(dependency, rate_name, concurrency, concurrency_per_tenant, concurrency_per_key) > 0)) as limited_types
  into v_found;
  if not v_found.has_lease then return 'null'; end if;

  v_has_promoted := v_found.next_due <= v_now;
  if v_has_promoted then
    c := cronqueue.promote_due_jobs(c);
    v_found.next_due := (select min(run_at) from cronqueue.job where state = 'scheduled' and run_at > v_now);
  end if;
  if v_found.has_closed_switch or v_found.has_pauses then c.types := cronqueue.open_types(c.types); end if;
  c.limited_types := v_found.limited_types;
  v_open_types := c.types;

  if v_found.has_holds then c := cronqueue.review_holds(c, v_open_types); end if;
  -- A job that has just been promoted or released may be one that was rescued before.
  if v_found.has_rescued or v_found.has_holds or v_has_promoted then c := cronqueue.take_rescued(c); end if;
  if c.expects_few and c.wanted > 0 and not v_found.has_pauses then c := cronqueue.take_all_if_few(c); end if;
  if c.wanted > 0 and c.types <> '{}' then c := cronqueue.take_ordinary(c); end if;
  if c.reviews_requested then c := cronqueue.review_holds(c, v_open_types); end if;
  if v_found.has_holds or c.reviews_requested then
    c.limit_wait_ms := least(c.limit_wait_ms, cronqueue.ms_until_timed_review(v_open_types));
  end if;

  return concat('{"blocks":[', array_to_string(c.blocks, ','), '],"outlook":', json_build_object(
    'now', cronqueue.whole_ms(v_now), 'turns', c.turns, 'more', c.more or c.wanted = 0, 'contended', c.contended,
    'wantsSlots', c.wants_slots, 'expired', coalesce(v_found.next_expiry <= v_now, false), 'limitWaitMs', c.limit_wait_ms,
    'waitMs', least(c.limit_wait_ms, cronqueue.ms_between(v_now, v_found.next_due),
      case when v_found.next_expiry > v_now then cronqueue.ms_between(v_now, v_found.next_expiry) end)), '}');
end $$;

-- Has a new connection compile and plan the usual claim while its worker is still starting. It takes nothing, because
-- it names no worker, no type and no row that exists. The settings are those of claim_jobs, so that the plans are too.
create or replace function cronqueue.rehearse_claim() returns void language plpgsql
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  c cronqueue.claim_state := jsonb_populate_record(null::cronqueue.claim_state, '{"types": [], "wanted": 1}');
begin
  perform cronqueue.claim_jobs('{}');
  c := cronqueue.take_oldest(cronqueue.take_ordinary(c), null, null);
  c := cronqueue.start_jobs(c, '{NULL}', false);
end $$;
