import { locks, pinnedPlans } from "./common.ts"

const jobsAMark = 50

const pastMark = `(run_at, id) > (coalesce((v_marks -> t.name ->> 0)::timestamptz, '-infinity'),
              coalesce((v_marks -> t.name ->> 1)::bigint, 0))`

/**
 * A claim walks bands, then priorities, then lanes, then tenants in turn, and takes each tenant's oldest jobs.
 * A lane is one limited type, or all the unlimited types together. Every level is an index probe, so a claim's
 * cost does not depend on the backlog, nor on how many jobs are held back.
 */
export const claimFunctions = `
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
            and (expires_at is null or expires_at > v_now) and ${pastMark}
          order by run_at, id limit t.quota for update skip locked) j);
      else
        v_rows := array(select j.ctid from unnest(v_tenants, v_quotas) t(name, quota), lateral (
          select head.ctid from unnest(p_types) ty(name), lateral (
            select ctid, run_at, id from cronqueue.job
            where state = 'ready' and type = ty.name and band = p_band and priority = p_priority and tenant = t.name
              and (expires_at is null or expires_at > v_now) and ${pastMark}
            order by run_at, id limit t.quota for update skip locked) head
          order by head.run_at, head.id limit t.quota) j);
      end if;
      if cardinality(v_rows) < p_quota - taken - v_left and v_marks is not null then
        v_marks := null; -- the next trip looks behind them
      elsif cardinality(v_rows) = 0 then -- another claim has their rows locked
        busy := true;
        p_passed := p_passed || v_tenants;
      elsif v_wrapped and least(v_share, cardinality(v_rows)) >= ${jobsAMark} then
        if v_marks is null then v_marks_end := v_now + interval '1 second'; end if;
        select coalesce(v_marks, '{}') || jsonb_object_agg(j.tenant, jsonb_build_array(j.run_at, j.id)) into v_marks
        from generate_series(${jobsAMark}, cardinality(v_rows), ${jobsAMark}) n, cronqueue.job j where j.ctid = v_rows[n];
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
) returns text language plpgsql ${pinnedPlans} as $$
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
  perform pg_advisory_xact_lock_shared(${locks.worker}, p_worker);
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
`
