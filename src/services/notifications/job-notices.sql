-- A run notifies when it found something or failed for good. An empty success is silent.

-- What `oncePerCause` tells of once: a type's failures for one tenant or schedule.
create or replace function cronqueue.topic_of(run cronqueue.ended_run) returns text language sql stable as $$
  select array_to_json(array[to_json('job'::text), to_json(run.type), to_json(nullif(run.tenant, '')), to_json(run.schedule_id)])::text
$$;

-- The title and the message.
create or replace function cronqueue.words_of(run cronqueue.ended_run) returns jsonb language plpgsql stable as $$
declare
  v_job constant text := cronqueue.subject(coalesce(cronqueue.title_in('en', run.type), run.type), run.tenant);
  v_job_hu constant text := cronqueue.subject(coalesce(cronqueue.title_in('hu', run.type), run.type), run.tenant);
  v_found constant bigint := nullif((run.details ->> 'found')::bigint, 0);
  v_summary constant jsonb := run.details -> 'summary';
  v_reason constant text := run.details ->> 'reason';
begin
  if run.outcome = 'failed' then
    return jsonb_build_object('title', cronqueue.worded(v_job || ' failed', v_job_hu || ': a feladat nem sikerült'),
      'message', cronqueue.worded(
        cronqueue.error_in('en', run.details) || format(case when run.job_goes_on
          then E'\nJob %s runs again with the payload that has replaced this one.'
          else E'\nJob %s will not be tried again by itself.' end, run.id),
        cronqueue.error_in('hu', run.details) || format(case when run.job_goes_on
          then E'\nA feladat (azonosító: %s) az időközben érkezett új adatokkal újra lefut.'
          else E'\nA feladat (azonosító: %s) magától nem indul újra.' end, run.id)));
  elsif run.outcome <> 'succeeded' then
    return jsonb_build_object('title', cronqueue.worded(v_job || ' did not run to its end', v_job_hu || ': a feladat nem futott le'),
      'message', cronqueue.worded(format('Job %s was %s: %s', run.id, run.outcome, v_reason),
        format('Azonosító: %s. Ok: %s', run.id, coalesce(cronqueue.localized_reason(run.details) ->> 'hu', v_reason))));
  end if;
  return jsonb_build_object(
    'title', case when v_found is null then cronqueue.worded(v_job || ' is done', v_job_hu || ': elkészült')
      else cronqueue.worded(format('%s found %s', v_job, v_found), format('%s: %s találat', v_job_hu, v_found)) end,
    'message', case jsonb_typeof(v_summary) when 'object' then v_summary
      when 'string' then cronqueue.worded(v_summary #>> '{}', v_summary #>> '{}')
      else cronqueue.worded(format('Job %s succeeded.', run.id), format('A feladat (azonosító: %s) sikeresen lefutott.', run.id)) end);
end $$;

-- The run's notification, or null. p_on_found and p_on_failure are its type's `notify` option.
create or replace function cronqueue.notice_of(run cronqueue.ended_run, p_on_found boolean, p_on_failure text) returns jsonb
language plpgsql stable as $$
declare
  v_was_asked_for constant boolean := coalesce(run.meta ? 'notify', false);
  -- A batch speaks for its items, with one summary.
  v_is_news constant boolean := run.batch_id is null and case run.outcome
    when 'failed' then p_on_failure <> 'never'
    when 'succeeded' then p_on_found and coalesce((run.details ->> 'found')::bigint, 0) > 0
    else false end;
  v_tell_once constant boolean := run.outcome = 'failed' and p_on_failure = 'oncePerCause' and not v_was_asked_for;
begin
  if not v_is_news and not v_was_asked_for then return null; end if;
  return cronqueue.words_of(run) || jsonb_strip_nulls(jsonb_build_object(
    'kind', 'job.' || run.outcome, 'tenant', run.tenant,
    'level', case run.outcome when 'succeeded' then 'success' when 'failed' then 'error' else 'warning' end,
    'audience', jsonb_build_object('email', run.meta -> 'notify',
      -- A run that is no news goes only to whoever asked to hear: its user, or just the address that was given.
      'users', case when v_is_news then null when run.meta ? 'user' then jsonb_build_array(run.meta -> 'user')
        when jsonb_typeof(run.meta -> 'notify') = 'string' then '[]'::jsonb end),
    'data', jsonb_build_object('jobId', run.id, 'type', run.type, 'found', run.details -> 'found'),
    'topic', case when v_tell_once then cronqueue.topic_of(run) end,
    'cause', case when v_tell_once then coalesce(run.details #>> '{error,tag}', '') end));
end $$;

create or replace function cronqueue.notify_of_runs(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_recovered text[];
  v_notices jsonb;
begin
  select array_agg(distinct cronqueue.topic_of(run)) filter (where run.outcome = 'succeeded' and t.notify_failure = 'oncePerCause'),
    jsonb_agg(notice order by run.id) filter (where notice is not null)
  into v_recovered, v_notices
  from unnest(p_runs) run
    left join lateral (select notify_found, notify_failure from cronqueue.job_type where name = run.type offset 0) t on true,
    lateral (select case when run.batch_id is null or run.meta ? 'notify'
      then cronqueue.notice_of(run, coalesce(t.notify_found, true), coalesce(t.notify_failure, 'always')) end as notice offset 0) worded
  where cronqueue.is_final(run.outcome);

  if v_recovered is not null then
    update cronqueue.notification set topic = null, cause = null where topic = any(v_recovered);
  end if;
  if v_notices is not null then perform cronqueue.store_notifications(v_notices); end if;
end $$;
