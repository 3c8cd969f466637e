-- Breakers. Transient errors in a row open one, and a success closes it. Permanent errors are the job's own, and say
-- nothing about its dependency.

create or replace function cronqueue.tell_of_open_breaker(p_dependency text, p_details jsonb) returns void
language plpgsql as $$
begin
  perform cronqueue.store_notifications(jsonb_build_array(jsonb_build_object(
    'kind', 'breaker.opened', 'level', 'error', 'tenant', '',
    'title', cronqueue.worded(format('%s is not answering', p_dependency), format('%s: a szolgáltatás nem érhető el', p_dependency)),
    'message', cronqueue.worded(
      format('Its jobs wait without using attempts, and go on by themselves when it is back. Last error: %s', p_details #>> '{error,message}'),
      format('A feladatai várakoznak, és maguktól folytatódnak, amint újra elérhető. Utolsó hiba: %s', cronqueue.error_in('hu', p_details))),
    'audience', '{"administrators": true, "email": true}'::jsonb,
    'data', jsonb_build_object('dependency', p_dependency))));
end $$;

-- Counts the endings of the jobs p_ids, in that order, against one dependency. Returns the endings that have to change:
-- a transient failure that meets an open breaker is deferred, and uses no attempt.
create or replace function cronqueue.update_breaker(
  p_dependency text, p_failures_to_open int, p_probe_every_ms float8, p_ids bigint[], p_endings jsonb
) returns jsonb language plpgsql as $$
declare
  v_last_failure constant jsonb := (
    select p_endings #> array[id::text, 'details'] from unnest(p_ids) with ordinality given(id, place)
    where p_endings #>> array[id::text, 'details', 'error', 'class'] = 'transient' order by place desc limit 1);
  v_last_error constant text := v_last_failure #>> '{error,message}';
  v_breaker cronqueue.breaker;
  v_is_open boolean;
  v_id bigint;
  v_ending jsonb;
  v_deferred jsonb := '{}';
begin
  if v_last_error is not null then
    insert into cronqueue.breaker (name) values (p_dependency) on conflict do nothing;
  end if;
  -- A healthy dependency's row is not locked, so its successes do not queue behind each other.
  select * into v_breaker from cronqueue.breaker
  where name = p_dependency and (failures > 0 or v_last_error is not null) for update;
  if not found then return v_deferred; end if;

  v_is_open := v_breaker.opened_at is not null;
  foreach v_id in array p_ids loop
    v_ending := p_endings -> v_id::text;
    if cronqueue.outcome_of(v_ending) = 'succeeded' then
      v_breaker.failures := 0;
      v_is_open := false;
    elsif v_ending #>> '{details,error,class}' = 'transient' then
      v_breaker.failures := v_breaker.failures + 1;
      v_is_open := v_is_open or v_breaker.failures >= p_failures_to_open;
      continue when not v_is_open;
      -- It waits until after the next probe, so that a job which always fails is not always the one that probes.
      v_deferred := v_deferred || jsonb_build_object(v_id, v_ending || jsonb_build_object('outcome', 'deferred',
        'waitMs', greatest(2 * p_probe_every_ms, (v_ending ->> 'waitMs')::float8, (v_ending ->> 'retryAfterMs')::float8)));
    end if;
  end loop;

  update cronqueue.breaker
  set failures = v_breaker.failures, last_error = coalesce(v_last_error, last_error),
    last_error_localized = case when v_last_error is null then last_error_localized else v_last_failure #> '{error,localized}' end,
    opened_at = case when v_is_open then coalesce(opened_at, cronqueue.now()) end,
    probe_at = case when v_last_error is not null then cronqueue.now() + cronqueue.ms(p_probe_every_ms)
      -- A probe that said nothing of the dependency is followed by another at once.
      when probe_job_id = any(p_ids) then cronqueue.now() else probe_at end
  where name = p_dependency;

  if v_is_open <> (v_breaker.opened_at is not null) then
    perform cronqueue.announce('BreakerChanged', jsonb_build_object('dependency', p_dependency, 'open', v_is_open));
    if v_is_open then perform cronqueue.tell_of_open_breaker(p_dependency, v_last_failure); end if;
  end if;
  return v_deferred;
end $$;

-- p_ids are a worker's jobs that may have a dependency, in the order in which they ended. Returns p_endings, changed
-- where a breaker says so.
create or replace function cronqueue.apply_breakers(p_worker int, p_ids bigint[], p_endings jsonb) returns jsonb
language plpgsql as $$
declare
  v_group record;
begin
  -- In name order, so that two workers cannot deadlock.
  for v_group in
    select t.dependency, min(t.breaker_failures) as failures, min(t.probe_every_ms) as probe_every_ms,
      array_agg(given.id order by given.place) as ids
    from unnest(p_ids) with ordinality given(id, place),
      lateral (select type, worker_id from cronqueue.job where id = given.id offset 0) job,
      lateral (select * from cronqueue.job_type where name = job.type offset 0) t
    where t.dependency is not null and job.worker_id = p_worker
    group by t.dependency order by t.dependency
  loop
    p_endings := p_endings
      || cronqueue.update_breaker(v_group.dependency, v_group.failures, v_group.probe_every_ms, v_group.ids, p_endings);
  end loop;
  return p_endings;
end $$;
