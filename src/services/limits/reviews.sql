-- How held jobs come back. A hold that has jobs always has a row in hold_review, which says when to look at it again.
-- Whatever may give it room adds a row for now: a run that ends, a resume, a changed limit. A review releases as many
-- jobs as there is room for. It promises them nothing, since the claim checks every limit again.

create or replace function cronqueue.has_held_jobs(p_type text, p_hold text) returns boolean language plpgsql stable as $$
begin
  return (select band from cronqueue.job where type = p_type and hold = p_hold order by band desc limit 1) is not null;
end $$;

-- Five minutes is a safety net for room that nothing announces, as when a running job's row is deleted by hand.
create or replace function cronqueue.time_of_review(p_wait_ms float8) returns timestamptz language sql stable
  as $$ select cronqueue.now() + coalesce(cronqueue.ms(p_wait_ms), interval '5 minutes') $$;

-- Asks for a review, at the end of this claim, of those of p_holds that have jobs.
create or replace function cronqueue.request_reviews(inout c cronqueue.claim_state, p_type text, p_holds text[], p_last_tenant text)
language plpgsql as $$
begin
  insert into cronqueue.hold_review (type, hold, at, last_tenant)
  select p_type, hold, cronqueue.now(), p_last_tenant from unnest(p_holds) hold
  where hold is not null and cronqueue.has_held_jobs(p_type, hold);
  if found then c.reviews_requested := true; end if;
end $$;

-- Runs that have ended leave room. We cannot check here whether any job is held, because a claim may be holding one at
-- this very moment. The review takes the type's lock, and so it will see that job.
create or replace function cronqueue.review_holds_after(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
begin
  insert into cronqueue.hold_review (type, hold, at, last_tenant)
  select run.type, hold, cronqueue.now(), min(run.tenant)
  from unnest(p_runs) run,
    lateral (select t from cronqueue.job_type t where name = run.type and cronqueue.has_holds(t) offset 0) limits,
    unnest(cronqueue.possible_holds(limits.t, run.tenant, run.limit_key)) hold
  group by run.type, hold;
end $$;

-- Releases up to p_most jobs of a hold, in the claim's order: by band and priority, then the tenant whose turn it is,
-- then the oldest. Jobs that another transaction has locked are passed over at each step. Returns how many.
create or replace function cronqueue.release_jobs(p_type text, p_hold text, p_last_tenant text, p_most int) returns int
language plpgsql as $$
declare
  v_next record;
  v_released int;
begin
  select band, priority, tenant into v_next from cronqueue.job where type = p_type and hold = p_hold
  order by band desc, priority desc, tenant desc limit 1 for update skip locked;
  v_next.tenant := coalesce((
    select tenant from cronqueue.job
    where type = p_type and hold = p_hold and band = v_next.band and priority = v_next.priority and tenant < p_last_tenant
    order by tenant desc limit 1 for update skip locked), v_next.tenant);

  update cronqueue.job set hold = null where ctid = any(array(
    select ctid from cronqueue.job
    where type = p_type and hold = p_hold and band = v_next.band and priority = v_next.priority and tenant = v_next.tenant
    order by run_at, id limit p_most for update skip locked));
  get diagnostics v_released = row_count;
  return v_released;
end $$;

-- Reviews one hold, releases up to p_most of its jobs, and says when to look again. Returns how many it released.
create or replace function cronqueue.review_hold(t cronqueue.job_type, p_hold text, p_most int) returns int
language plpgsql as $$
declare
  c_wait_for_locked_jobs_ms constant int := 1000;
  v_last_tenant text;
  v_room record;
  v_released int := 0;
begin
  with done as (delete from cronqueue.hold_review where hold = p_hold and type = t.name returning at, last_tenant)
  select last_tenant into v_last_tenant from done order by last_tenant is null, at > cronqueue.now(), at desc limit 1;
  if not found or not cronqueue.has_held_jobs(t.name, p_hold) then return 0; end if;

  v_room := cronqueue.hold_room(t, p_hold);
  if starts_with(p_hold, cronqueue.tenant_hold('')) and cronqueue.is_paused(substr(p_hold, length(cronqueue.tenant_hold('')) + 1)) then
    v_room.room := 0;
    v_room.wait_ms := null;
  end if;
  if v_room.room is distinct from 0 then
    v_released := cronqueue.release_jobs(t.name, p_hold, v_last_tenant, least(v_room.room, p_most));
    if not cronqueue.has_held_jobs(t.name, p_hold) then return v_released; end if;
    v_room.wait_ms := case when v_released = 0 then c_wait_for_locked_jobs_ms
      when v_room.room is null or v_released < v_room.room then 0 end;
  end if;

  insert into cronqueue.hold_review (type, hold, at, timed, last_tenant)
  values (t.name, p_hold, cronqueue.time_of_review(v_room.wait_ms),
    v_room.wait_ms is not null, v_last_tenant);
  return v_released;
end $$;

-- Does the reviews of these types that are due. Many at once are spread over several claims.
create or replace function cronqueue.review_holds(inout c cronqueue.claim_state, p_types text[]) language plpgsql as $$
declare
  c_most_reviews constant int := 30;
  c_most_released constant int := 300;
  v_type cronqueue.job_type;
  v_holds text[];
  v_hold text;
  v_released int;
begin
  for v_type in
    select * from cronqueue.job_type t
    where name = any(p_types) and (select min(at) from cronqueue.hold_review where type = t.name) <= cronqueue.now()
  loop
    if not cronqueue.try_lock_type(v_type.name) then
      c.contended := true;
      continue;
    end if;
    v_holds := array(select hold from cronqueue.hold_review where type = v_type.name and at <= cronqueue.now()
      order by at limit c_most_reviews);
    v_released := 0;
    foreach v_hold in array array(select distinct unnest(v_holds)) loop
      exit when v_released >= c_most_released;
      v_released := v_released + cronqueue.review_hold(v_type, v_hold, c_most_released - v_released);
    end loop;
    -- Jobs that are released after the walk need another claim.
    c.more := c.more or cardinality(v_holds) = c_most_reviews or v_released >= c_most_released
      or (v_released > 0 and c.reviews_requested is true);
  end loop;
end $$;

create or replace function cronqueue.ms_until_timed_review(p_types text[]) returns float8 language plpgsql as $$
begin
  return (select cronqueue.ms_between(cronqueue.now(), min((select min(at) from cronqueue.hold_review where timed and type = name)))
    from unnest(p_types) name);
end $$;

create or replace function cronqueue.review_after_resume() returns trigger language plpgsql as $$
begin
  insert into cronqueue.hold_review (type, hold, at)
  select distinct type, hold, cronqueue.now() from cronqueue.hold_review where hold = cronqueue.tenant_hold(old.name);
  return null;
end $$;

create or replace trigger review_after_resume after delete on cronqueue.pause
  for each row when (old.kind = 'tenant') execute function cronqueue.review_after_resume();

create or replace function cronqueue.review_after_new_limits() returns trigger language plpgsql as $$
begin
  insert into cronqueue.hold_review (type, hold, at)
  select distinct type, hold, cronqueue.now() from cronqueue.hold_review where type = new.name;
  return null;
end $$;

create or replace trigger review_after_new_limits after update on cronqueue.job_type
  for each row execute function cronqueue.review_after_new_limits();
