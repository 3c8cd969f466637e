-- What a worker of version 0.1.0 calls if it is still running after the upgrade. It claims nothing more, and the
-- outcomes of the jobs that it has pass through the door. That version drew the consequences itself, in TypeScript, so
-- each answer here is shaped to make it find none to draw.

create or replace function cronqueue.claim(
  p_worker int, p_epoch int, p_types text[], p_want int, p_slots int, p_concurrency int, p_state jsonb
) returns text language plpgsql as $$
begin
  raise 'The database has been upgraded, so this instance takes no more jobs. Replace it with the new version.';
end $$;

create or replace function cronqueue.finish(
  p_worker int, p_ids bigint[], p_runs int[], p_started int[], p_ended int[], p_details jsonb
) returns text language plpgsql as $$
declare
  v_accepted bigint[];
begin
  -- That version adds a run's follow-ups after this call, and they may belong to the batch.
  perform set_config('cronqueue.settle_later', 'on', true);
  v_accepted := cronqueue.end_runs(row(p_worker, p_ids, p_runs, p_started, p_ended, p_details));
  perform set_config('cronqueue.settle_later', '', true);
  return json_build_array(v_accepted, v_accepted)::text;
end $$;

create or replace function cronqueue.requeue(p_worker int, p_runs jsonb) returns text language plpgsql as $$
declare
  v_endings cronqueue.endings;
begin
  select p_worker, array_agg(id order by id), array_agg(run order by id), array_agg(started::int order by id),
    array_agg(ended::int order by id),
    jsonb_object_agg(id, jsonb_strip_nulls(jsonb_build_object(
      'outcome', coalesce(outcome, 'unstarted'), 'waitMs', "waitMs", 'details', details)))
  into v_endings
  from jsonb_to_recordset(p_runs) given(id bigint, run int, outcome text, "waitMs" float8, started float8, ended float8, details jsonb);
  return json_build_array(cronqueue.end_runs(v_endings), '{}'::bigint[])::text;
end $$;

create or replace function cronqueue.withdraw(p_ids bigint[], p_outcome text, p_details jsonb) returns text
language plpgsql as $$
begin
  -- That version cancels a batch's items first and the batch after them. By then the door would have finished it.
  if p_details ->> 'reason' = 'Its batch was cancelled.' then
    update cronqueue.batch set state = 'cancelling', cancel_requested = true
    where id = any(array(select batch_id from cronqueue.job where id = any(p_ids))) and state in ('open', 'running');
  end if;
  perform cronqueue.end_jobs(p_ids, jsonb_build_object('outcome', p_outcome, 'details', p_details));
  return '[]';
end $$;

-- That version finishes a batch by the counts in its row, which lack the items that are still in batch_change. So it
-- would finish a new batch before any item has run. Our own finish_batch has always added them up first.
create or replace function cronqueue.refuse_early_finish() returns trigger language plpgsql as $$
begin
  -- This waits for any transaction that is adding items, as that version always did.
  perform from cronqueue.batch where id = old.id for update;
  if not exists (select from cronqueue.batch_change where batch_id = old.id and total > 0) then return new; end if;
  perform cronqueue.settle_batch_or_announce(old.id);
  return null;
end $$;

create or replace trigger refuse_early_finish before update of finished_at on cronqueue.batch
  for each row when (old.finished_at is null and new.finished_at is not null) execute function cronqueue.refuse_early_finish();
