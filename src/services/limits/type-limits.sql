-- Limits on a type as a whole: its concurrency, its breaker and its rate. The claim's index begins with the type, so a
-- type that has no room is passed over at no cost, however many jobs it has.

-- Claims of one type take turns by this lock, and none of them waits for it.
create or replace function cronqueue.try_lock_type(p_type text) returns boolean language sql
  as $$ select pg_try_advisory_xact_lock(cronqueue.lock_class('type'), hashtext(p_type)) $$;

-- How many of p_quota jobs the type may start. `contended` says that another claim was in the way, and `probing` that
-- the one job allowed is a test of an open breaker.
create or replace function cronqueue.type_room(
  t cronqueue.job_type, p_quota int, p_yielding_band int,
  out room int, out wait_ms float8, out contended boolean, out probing boolean
) language plpgsql as $$
declare
  v_breaker cronqueue.breaker;
  v_rate record;
begin
  room := 0;
  probing := false;
  contended := false;
  if p_quota <= 0 then return; end if;
  contended := (t.concurrency is not null or cronqueue.has_holds(t)) and not cronqueue.try_lock_type(t.name);
  if contended then return; end if;

  if t.concurrency is not null then
    p_quota := least(p_quota, t.concurrency - (select count(*) from cronqueue.job where limited and type = t.name));
    if p_quota <= 0 then return; end if;
  end if;

  if exists (select from cronqueue.breaker where name = t.dependency and opened_at is not null) then
    select * into v_breaker from cronqueue.breaker where name = t.dependency for update skip locked;
    contended := not found;
    if contended or exists (select from cronqueue.job where id = v_breaker.probe_job_id and limited) then return; end if;
    if v_breaker.probe_at > cronqueue.now() then
      wait_ms := cronqueue.ms_between(cronqueue.now(), v_breaker.probe_at);
      return;
    end if;
    probing := v_breaker.opened_at is not null;
    if probing then p_quota := 1; end if;
  end if;

  if t.rate_name is not null then
    contended := not pg_try_advisory_xact_lock(cronqueue.lock_class('rate'), hashtext(t.rate_name));
    if contended then return; end if;
    if t.rate_by is null then
      v_rate := cronqueue.rate_room(t, '', p_yielding_band);
      p_quota := least(p_quota, v_rate.room);
      wait_ms := v_rate.wait_ms;
    end if;
  end if;
  room := p_quota;
end $$;

-- Notes that p_jobs of the type have started. p_probe_id is the job that tests its breaker, if one does.
create or replace function cronqueue.use_type_room(t cronqueue.job_type, p_jobs int, p_probe_id bigint)
returns void language plpgsql as $$
begin
  if t.rate_name is not null and t.rate_by is null then
    perform cronqueue.rate_take(t.rate_name, '', t.rate_limit, t.rate_period_ms, p_jobs);
  end if;
  if p_probe_id is not null then
    update cronqueue.breaker set probe_job_id = p_probe_id, probe_at = cronqueue.now() + cronqueue.ms(t.probe_every_ms)
    where name = t.dependency;
  end if;
end $$;
