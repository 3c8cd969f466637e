-- Finds each type's floor: a time before which it has no claimable job. This reads the index from the front, dead
-- entries and all, so the worker runs it now and then beside its claims, and they start from the floor.
-- A job can still land below a floor, as when a long transaction commits. It starts after the next survey.
-- Given p_floors, it only moves those forward, which is much quicker, and finds no job below them.
create or replace function cronqueue.survey_floors(p_types text[], p_floors jsonb) returns text language plpgsql
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off as $$
declare
  -- An ordinary enqueue commits well within this time of the moment that it is stamped with.
  c_margin constant interval := '1 second';
begin
  return (
    select coalesce(jsonb_object_agg(t.name, least(cronqueue.now() - c_margin, (
      -- Each step jumps to the oldest job of the next band, priority and tenant.
      with recursive head as (
        (select type, band, priority, tenant, run_at from cronqueue.claimable
          where type = t.name and run_at >= cronqueue.floor_of(p_floors, t.name)
          order by band, priority, tenant, run_at limit 1)
        union all
        select next.* from head, lateral (
          select type, band, priority, tenant, run_at from cronqueue.claimable
          where (type, band, priority, tenant) > (head.type, head.band, head.priority, head.tenant)
            and run_at >= cronqueue.floor_of(p_floors, t.name)
          order by type, band, priority, tenant, run_at limit 1) next
        -- Inside the step, this condition would make every step read the type's jobs from the first.
        where next.type = t.name)
      select min(run_at) from head))), '{}')::text
    from cronqueue.job_type t
    -- A job that is released from a hold comes back with its old time, so such types have no floor.
    where t.name = any(p_types) and not cronqueue.has_holds(t));
end $$;
