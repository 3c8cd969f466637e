-- Two common cases leave a claim nothing to choose, so it skips the walk through bands, priorities, lanes and tenants.

-- Where all the waiting jobs have one type, band, priority and tenant, this takes the oldest.
create or replace function cronqueue.take_oldest(inout c cronqueue.claim_state, p_type text, p_tenant text) language plpgsql as $$
declare
  v_floor constant timestamptz := cronqueue.floor_of(c.floors, p_type);
begin
  c := cronqueue.start_jobs(c, p_limited => false, p_rows => array(
    select place from cronqueue.claimable
    where type = p_type and band = c.band and priority = c.priority and tenant = p_tenant and run_at >= v_floor
    order by run_at, id limit c.wanted for update skip locked));
  -- Any that are left were passed over because another transaction has them locked.
  if c.wanted > 0 then
    c.contended := c.contended or (select id from cronqueue.claimable
      where type = p_type and band = c.band and priority = c.priority and tenant = p_tenant and run_at >= v_floor
      order by run_at desc limit 1) is not null;
  end if;
end $$;

-- Where there is a free slot for every job that waits, and none has a band, a priority or a limit, this takes them all,
-- whatever their types and tenants. It then leaves no type for the rest of the claim to look at.
create or replace function cronqueue.take_all_if_few(inout c cronqueue.claim_state) language plpgsql as $$
declare
  v_are_plain constant boolean[] := array(
    select band = 0 and priority = 0 and type <> all(c.limited_types) from cronqueue.claimable
    where type = any(c.types) limit c.free_slots + 1);
  v_waiting constant int := cardinality(v_are_plain);
  v_places tid[];
begin
  if v_waiting > c.free_slots or false = any(v_are_plain) then return; end if;
  v_places := array(
    select place from cronqueue.claimable
    where type = any(c.types) and band = 0 and priority = 0 and type <> all(c.limited_types)
    limit v_waiting for update skip locked);
  c.contended := c.contended or cardinality(v_places) < v_waiting;
  c.types := '{}';
  c.stage := 'ordinary';
  c.band := 0;
  c := cronqueue.start_jobs(c, v_places, false);
end $$;
