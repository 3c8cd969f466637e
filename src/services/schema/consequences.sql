-- Where the queue meets what is built on it. To make something follow from the end of a job, add a line here.

-- The door calls this in the transaction that ends the runs. It leaves out plain successes, to which none of it applies.
create or replace function cronqueue.after_runs(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
begin
  perform cronqueue.review_holds_after(p_runs);
  perform cronqueue.follow_executions(p_runs);
  perform cronqueue.count_in_batches(p_runs);
  perform cronqueue.record_in_schedules(p_runs);
  perform cronqueue.notify_of_runs(p_runs);
end $$;

-- p_undone has the last run of each job that has been retried.
create or replace function cronqueue.after_retries(p_undone cronqueue.ended_run[]) returns void language plpgsql as $$
begin
  perform cronqueue.reopen_batches(p_undone);
  perform cronqueue.reopen_executions(p_undone);
end $$;

-- The events that each heartbeat repeats for as long as their work is undone, in case the first was lost.
create or replace function cronqueue.overdue_events() returns text[] language plpgsql as $$
begin
  return array_remove(array[
    case when (select max(id) from cronqueue.notification where delivered_at is null) is not null then 'NotificationStored' end,
    case when (select max(batch_id) from cronqueue.batch_change) is not null then 'BatchesUnsettled' end], null);
end $$;
