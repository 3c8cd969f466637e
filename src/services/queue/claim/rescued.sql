-- Jobs whose worker died come before all others. They are few, and have an index of their own.

-- A job that has been rescued this often may be what kills its workers, so it runs with no other job beside it.
create or replace function cronqueue.stage_after_rescues(p_rescues smallint) returns text language sql immutable
  as $$ select case when p_rescues >= 2 then 'alone' else 'rescued' end $$;

create or replace function cronqueue.take_rescued_of_type(inout c cronqueue.claim_state, p_type text, p_limits cronqueue.job_type, p_quota int)
language plpgsql as $$
declare
  v_job record;
begin
  for v_job in
    select id, ctid as place from cronqueue.job j
    where state = 'ready' and hold is null and rescues > 0 and type = p_type
      and cronqueue.stage_after_rescues(rescues) = c.stage and not cronqueue.is_paused(j.tenant)
      and (expires_at is null or expires_at > cronqueue.now())
    order by rescues, id limit p_quota for update skip locked
  loop
    c := case when cronqueue.has_holds(p_limits) then cronqueue.start_or_hold(c, p_limits, v_job.id)
      else cronqueue.start_jobs(c, array[v_job.place], p_limits.name is not null) end;
  end loop;
end $$;

create or replace function cronqueue.take_rescued(inout c cronqueue.claim_state) language plpgsql as $$
declare
  v_wanted_before constant int := c.wanted;
  v_stage text;
  v_type cronqueue.job_type;
begin
  if (select min(type) from cronqueue.job where state = 'ready' and hold is null and rescues > 0) is null then return; end if;

  foreach v_stage in array array['alone', 'rescued'] loop
    c.stage := v_stage;
    for v_type in
      select t.* from cronqueue.job_type t, lateral (
        select from cronqueue.job j
        where state = 'ready' and hold is null and rescues > 0 and type = t.name
          and cronqueue.stage_after_rescues(rescues) = v_stage and not cronqueue.is_paused(j.tenant)
        order by rescues desc limit 1) waiting
      where t.name = any(c.types)
    loop
      c := cronqueue.take_lane(c, array[v_type.name], case when v_type.name = any(c.limited_types) then v_type end,
        case when v_stage = 'alone' then 1 else c.wanted end);
      if v_stage = 'alone' and c.wanted < v_wanted_before then c.wanted := 0; end if;
      if c.wanted = 0 then return; end if;
    end loop;
  end loop;
end $$;
