-- Where the queue meets what is built on it. To make something follow from the end of a job, add a line here.

-- The door calls this in the transaction that ends the runs. It leaves out plain successes, to which none of it applies.
create or replace function cronqueue.after_runs(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_run cronqueue.ended_run;
  v_has_failures boolean;
  v_has_order boolean;
begin
  perform cronqueue.review_holds_after(p_runs);
  perform cronqueue.follow_executions(p_runs);
  perform cronqueue.count_in_batches(p_runs);
  perform cronqueue.record_in_schedules(p_runs);
  perform cronqueue.notify_of_runs(p_runs);
  -- A loop with no query in it, so that runs which concern neither of these pay for no further statement.
  foreach v_run in array p_runs loop
    v_has_failures := v_has_failures or v_run.outcome = 'failed';
    v_has_order := v_has_order or v_run.meta ?| '{sequence,after,awaited}';
  end loop;
  if v_has_failures then perform cronqueue.enqueue_failure_jobs(p_runs); end if;
  if v_has_order then perform cronqueue.order_after_runs(p_runs); end if;
end $$;

-- A cancel calls this with the jobs that it has locked. It leaves alone those that are returned, which end by themselves.
create or replace function cronqueue.wind_up_jobs(p_ids bigint[]) returns bigint[] language plpgsql as $$
begin
  return cronqueue.cancel_executions_of(p_ids);
end $$;

-- The jobs that come back when someone retries p_ids.
create or replace function cronqueue.jobs_to_retry(p_ids bigint[]) returns bigint[] language plpgsql as $$
begin
  return cronqueue.with_skipped_dependants(p_ids);
end $$;

-- p_undone has the last run of each job that has been retried.
create or replace function cronqueue.after_retries(p_undone cronqueue.ended_run[]) returns void language plpgsql as $$
begin
  perform cronqueue.reopen_batches(p_undone);
  perform cronqueue.reopen_executions(p_undone);
  perform cronqueue.order_after_retries(p_undone);
end $$;

-- The events that each heartbeat repeats for as long as their work is undone, in case the first was lost.
create or replace function cronqueue.overdue_events() returns text[] language plpgsql as $$
begin
  return array_remove(array[
    case when (select max(id) from cronqueue.notification where delivered_at is null) is not null then 'NotificationStored' end,
    case when (select max(id) from cronqueue.order_review) is not null then 'OrderUnsettled' end,
    case when (select max(batch_id) from cronqueue.batch_change) is not null then 'BatchesUnsettled' end], null);
end $$;
