-- A batch's counts. An application may add an item inside a transaction that stays open for long, and no outcome may
-- wait for that. So nobody changes the counts in place: each change is a row in batch_change, and whoever can lock the
-- batch without waiting adds those rows up. Adding items takes only a weak lock, which keeps the batch from finishing.

-- Batches with the changes that have not been added up yet.
create or replace view cronqueue.batch_now as
select b.id, b.name, b.tenant, b.state, b.meta, b.created_at, b.updated_at, b.finished_at,
  b.total + pending.total as total, b.completed + pending.completed as completed, b.failed + pending.failed as failed,
  b.skipped + pending.skipped as skipped, b.cancelled + pending.cancelled as cancelled, b.found + pending.found as found
from cronqueue.batch b, lateral (
  select coalesce(sum(total), 0)::int as total, coalesce(sum(completed), 0)::int as completed,
    coalesce(sum(failed), 0)::int as failed, coalesce(sum(skipped), 0)::int as skipped,
    coalesce(sum(cancelled), 0)::int as cancelled, coalesce(sum(found), 0)::bigint as found
  from cronqueue.batch_change where batch_id = b.id) pending;

-- An item takes its batch's user and feature, unless it names its own.
create or replace function cronqueue.item_meta(p_batch bigint, p_own jsonb) returns jsonb language plpgsql stable as $$
begin
  return nullif((select meta - '{notify,title}'::text[] from cronqueue.batch where id = p_batch) || coalesce(p_own, '{}'), '{}');
end $$;

-- Counts new jobs in the batches that their options name. p_ids is negative for duplicates, which join nothing.
create or replace function cronqueue.join_batches(p_ids bigint[], p_options jsonb) returns void language plpgsql as $$
declare
  v_items record;
  v_batch record;
begin
  for v_items in
    select (options ->> 'batch')::bigint as batch_id, array_agg(id) as ids, bool_and(options ? 'parent') as added_by_items
    from (select unnest(p_ids) as id, jsonb_array_elements(p_options) as options) given
    where id > 0 and options ? 'batch' group by 1 order by 1
  loop
    perform from cronqueue.batch where id = v_items.batch_id for key share;
    select state, cancel_requested or state = 'cancelling' as is_cancelled into v_batch from cronqueue.batch where id = v_items.batch_id;
    if not found or not (v_batch.state in ('open', 'running') or v_batch.is_cancelled and v_items.added_by_items) then
      raise 'batch % has finished or does not exist. Create a new one.', v_items.batch_id using errcode = 'CQ001';
    end if;
    insert into cronqueue.batch_change (batch_id, total) values (v_items.batch_id, cardinality(v_items.ids));
    -- An item that has not heard of the cancel yet may succeed, but what it adds must not keep the batch going.
    if v_batch.is_cancelled then
      perform cronqueue.end_jobs(v_items.ids, cronqueue.cancellation('Its batch was cancelled.'));
    end if;
  end loop;
end $$;

-- Adds a locked batch's changes to its row, and says whether it is ready to finish.
create or replace function cronqueue.add_up_batch(p_id bigint) returns boolean language plpgsql as $$
declare
  v_is_done boolean;
begin
  with changes as (delete from cronqueue.batch_change where batch_id = p_id returning *)
  update cronqueue.batch b
  set (total, completed, failed, skipped, cancelled, found, updated_at) = (
    select b.total + coalesce(sum(c.total), 0), b.completed + coalesce(sum(c.completed), 0), b.failed + coalesce(sum(c.failed), 0),
      b.skipped + coalesce(sum(c.skipped), 0), b.cancelled + coalesce(sum(c.cancelled), 0), b.found + coalesce(sum(c.found), 0),
      cronqueue.now()
    from changes c)
  where id = p_id
  returning state in ('running', 'cancelling') and completed + failed + skipped >= total into v_is_done;
  return coalesce(v_is_done, false);
end $$;

-- Brings a batch up to date, and finishes it if nothing of it is left. It never waits: if another transaction is in
-- the way, it returns false and leaves a change behind, by which the Janitor finds the batch.
create or replace function cronqueue.settle_batch(p_id bigint) returns boolean language plpgsql as $$
begin
  perform from cronqueue.batch where id = p_id for no key update skip locked;
  if not found and exists (select from cronqueue.batch where id = p_id) then return false; end if;
  if not cronqueue.add_up_batch(p_id) then return true; end if;

  -- Only this stronger lock shows that nobody is adding items. Someone may have done so just before we got it.
  perform from cronqueue.batch where id = p_id for update skip locked;
  if not found then
    insert into cronqueue.batch_change (batch_id) values (p_id);
    return false;
  end if;
  if cronqueue.add_up_batch(p_id) then perform cronqueue.finish_batch(p_id); end if;
  return true;
end $$;

create or replace function cronqueue.settle_batch_or_announce(p_id bigint) returns void language plpgsql as $$
begin
  -- legacy.sql says when settling has to be left for later.
  if current_setting('cronqueue.settle_later', true) = 'on' or not cronqueue.settle_batch(p_id) then
    perform cronqueue.announce('BatchesUnsettled');
  end if;
end $$;

-- The Janitor's part. It can wait a moment for the batch, since it is usually another worker that has it.
create or replace function cronqueue.settle_batch_later(p_id bigint, p_may_wait boolean) returns boolean language plpgsql
set lock_timeout = '100ms' as $$
begin
  if cronqueue.settle_batch(p_id) then return true; end if;
  if not p_may_wait then return false; end if;
  perform from cronqueue.batch where id = p_id for update;
  return cronqueue.settle_batch(p_id);
exception when lock_not_available then
  return false;
end $$;

-- What some runs add to their batches' counts.
create or replace function cronqueue.counts_of(p_runs cronqueue.ended_run[]) returns setof cronqueue.batch_change
language sql stable as $$
  select batch_id, 0,
    count(*) filter (where not job_goes_on and outcome = 'succeeded')::int,
    count(*) filter (where not job_goes_on and outcome = 'failed')::int,
    count(*) filter (where not job_goes_on and outcome not in ('succeeded', 'failed'))::int,
    count(*) filter (where not job_goes_on and outcome = 'cancelled')::int,
    coalesce(sum((details ->> 'found')::bigint), 0)::bigint
  from unnest(p_runs) where batch_id is not null and cronqueue.is_final(outcome)
  group by batch_id order by batch_id
$$;

create or replace function cronqueue.count_in_batches(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_id bigint;
begin
  for v_id in insert into cronqueue.batch_change select * from cronqueue.counts_of(p_runs) returning batch_id loop
    perform cronqueue.settle_batch_or_announce(v_id);
  end loop;
end $$;

-- Takes retried items out of the counts again. Their batch reopens, unless someone has cancelled it.
create or replace function cronqueue.reopen_batches(p_undone cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_undone cronqueue.batch_change;
begin
  for v_undone in select * from cronqueue.counts_of(p_undone) loop
    update cronqueue.batch b
    set failed = b.failed - v_undone.failed, skipped = b.skipped - v_undone.skipped,
      cancelled = b.cancelled - v_undone.cancelled, found = b.found - v_undone.found, updated_at = cronqueue.now(),
      state = case when cancel_requested or state = 'open' then state else 'running' end,
      finished_at = case when cancel_requested then finished_at end
    where id = v_undone.batch_id;
  end loop;
end $$;

-- Cancels a batch's unfinished items. The batch ends once the running ones have stopped.
create or replace function cronqueue.cancel_batch(p_id bigint) returns void language plpgsql as $$
begin
  -- This waits for any transaction that is adding items, so that we see them all.
  perform from cronqueue.batch where id = p_id for update;
  update cronqueue.batch set state = 'cancelling', cancel_requested = true where id = p_id and state in ('open', 'running');
  perform cronqueue.cancel_jobs(array(select id from cronqueue.job where batch_id = p_id), 'Its batch was cancelled.');
  -- An item that was deleted by hand would otherwise keep the batch unfinished for ever.
  insert into cronqueue.batch_change (batch_id, skipped)
  select id, total - completed - failed - skipped from cronqueue.batch_now
  where id = p_id and state = 'cancelling' and not exists (select from cronqueue.job where batch_id = p_id);
  perform cronqueue.settle_batch_or_announce(p_id);
end $$;
