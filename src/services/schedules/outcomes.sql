-- What a run that has ended means for its schedule.

-- What people call a schedule. A source's keys are often tenants' ids, so its schedules go by their type's title, with
-- the key where that says more. Without a title it is the name, as scheduleName in domain/schedules/entry.ts has it.
create or replace function cronqueue.schedule_title(p_locale text, p_id bigint) returns text language sql stable as $$
  select case when source in ('config', 'runtime') then key
    when title is null then case when source = key then key else source || '/' || key end
    when key in (tenant, type) then title
    else title || ': ' || key end
  from cronqueue.schedule, cronqueue.title_in(p_locale, type) title where id = p_id
$$;

-- Administrators are notified when a schedule has failed this many times in a row.
create or replace function cronqueue.failures_that_notify() returns int language sql immutable as $$ select 3 $$;

create or replace function cronqueue.notify_of_failing_schedule(run cronqueue.ended_run, p_failures int) returns void
language plpgsql as $$
declare
  v_subject constant text := cronqueue.subject(cronqueue.schedule_title('en', run.schedule_id), run.tenant);
  v_subject_hu constant text := cronqueue.subject(cronqueue.schedule_title('hu', run.schedule_id), run.tenant);
begin
  if v_subject is null then return; end if;
  perform cronqueue.store_notifications(jsonb_build_array(jsonb_build_object(
    'kind', 'schedule.failing', 'level', 'error', 'tenant', run.tenant,
    'title', cronqueue.worded(format('The schedule %s has failed %s times in a row', v_subject, p_failures),
      format('%s: az ütemezett feladat egymás után %s alkalommal nem sikerült', v_subject_hu, p_failures)),
    'message', cronqueue.worded('Last error: ' || cronqueue.error_in('en', run.details),
      'Utolsó hiba: ' || cronqueue.error_in('hu', run.details)),
    'audience', '{"administrators": true, "email": true}'::jsonb,
    'data', jsonb_build_object('scheduleId', run.schedule_id, 'jobId', run.id))));
end $$;

-- Keeps the last outcome, the last slot that succeeded and the failures in a row, which must outlive history.
create or replace function cronqueue.record_schedule_result(run cronqueue.ended_run) returns void language plpgsql as $$
declare
  v_slot constant timestamptz := run.meta #>> '{slot,scheduledFor}';
  v_failures int;
begin
  insert into cronqueue.schedule_result as old (schedule_id, tenant, job_id, outcome, finished_at, succeeded_slot, failures, succeeded_at)
  values (run.schedule_id, run.tenant, run.id, run.outcome, cronqueue.now(),
    -- A manual run or a backfill is no proof that the time before it was covered.
    case when run.outcome = 'succeeded' and run.meta #>> '{slot,trigger}' = 'schedule' then v_slot end,
    (run.outcome = 'failed')::int, case when run.outcome = 'succeeded' then cronqueue.now() end)
  on conflict (schedule_id, tenant) do update
  set job_id = excluded.job_id, outcome = excluded.outcome, finished_at = excluded.finished_at,
    succeeded_slot = greatest(old.succeeded_slot, excluded.succeeded_slot),
    succeeded_at = coalesce(excluded.succeeded_at, old.succeeded_at),
    failures = case when excluded.outcome = 'succeeded' then 0 else old.failures + excluded.failures end
  returning failures into v_failures;

  if run.outcome = 'failed' and v_failures = cronqueue.failures_that_notify() then
    perform cronqueue.notify_of_failing_schedule(run, v_failures);
  end if;
  -- A slot whose job expired did not run after all. A group's entry stands for all its members, and stays.
  if run.outcome = 'expired' then
    update cronqueue.ledger set outcome = 'expired', cause = coalesce(cronqueue.pause_holding(run.type, run.tenant), cause)
    where schedule_id = run.schedule_id and first_slot = v_slot and job_id = run.id and note is null;
  end if;
end $$;

create or replace function cronqueue.cancel_waiting_jobs_of(p_schedule_ids bigint[]) returns bigint[] language plpgsql as $$
begin
  return cronqueue.end_jobs(
    array(select id from cronqueue.job where schedule_id = any(p_schedule_ids) and worker_id is null order by id + 0 for update),
    cronqueue.cancellation('Its schedule was removed.'));
end $$;

create or replace function cronqueue.record_in_schedules(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_run cronqueue.ended_run;
  v_ids bigint[];
begin
  if not exists (select from unnest(p_runs) where schedule_id is not null) then return; end if;
  -- In key order, so that two workers cannot deadlock.
  for v_run in select * from unnest(p_runs) where schedule_id is not null and not job_goes_on order by schedule_id, tenant, id loop
    perform cronqueue.record_schedule_result(v_run);
  end loop;

  -- A schedule that was retired while its job ran takes that job along now.
  v_ids := array(select distinct schedule_id from unnest(p_runs) run
    where job_goes_on and (select retired_at from cronqueue.schedule where id = run.schedule_id) is not null);
  if cardinality(v_ids) > 0 then perform cronqueue.cancel_waiting_jobs_of(v_ids); end if;

  -- Slots that were waiting for these jobs can start. Working out a slot takes a calendar, so that is the caller's part.
  v_ids := array(select distinct schedule_id from unnest(p_runs) run
    where not job_goes_on and (exists (select from cronqueue.ledger where schedule_id = run.schedule_id and outcome = 'queued')
      or exists (select from cronqueue.backfill_request where schedule_id = run.schedule_id and closed_at is null)));
  if cardinality(v_ids) > 0 then
    perform cronqueue.announce('SchedulesChanged', p_for_caller => jsonb_build_object('freedSchedules', v_ids));
  end if;
end $$;
