-- How dependencies and sequences hear that jobs have come, ended or been retried.

-- For jobs that have just been stored. The lists are those of store_jobs.
create or replace function cronqueue.order_new_jobs(p_ids bigint[], p_options jsonb) returns void language plpgsql
set jit = off set enable_seqscan = off as $$
begin
  if p_options @? '$[*].after' then perform cronqueue.add_dependencies(p_ids, p_options); end if;
  perform cronqueue.review_at_commit(cronqueue.changes_of_blocked(p_ids));
end $$;

create or replace function cronqueue.order_after_runs(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_ended cronqueue.order_change[];
  v_has_cancels boolean;
  v_succeeded_dependants bigint[];
begin
  select array_agg(row(id, tenant, meta ->> 'sequence', outcome)::cronqueue.order_change) filter (where meta ?| '{sequence,awaited}'),
    bool_or(outcome = 'cancelled'), array_agg(id) filter (where outcome = 'succeeded' and meta ? 'after')
  into v_ended, v_has_cancels, v_succeeded_dependants
  from unnest(p_runs) where not job_goes_on and meta ?| '{sequence,after,awaited}';

  if v_succeeded_dependants is not null then
    update cronqueue.dependency set is_open = false where job_id = any(v_succeeded_dependants);
  end if;
  if v_ended is null then
    return;
  elsif v_has_cancels then
    perform cronqueue.review_at_commit(v_ended);
    -- By the time of the commit, the caller no longer collects events.
    perform cronqueue.announce('JobsAvailable');
  elsif cardinality(p_runs) >= cronqueue.most_in_one_review() then
    perform cronqueue.leave_review(v_ended, 0);
  else
    perform cronqueue.leave_review(cronqueue.try_review(v_ended), 0);
  end if;
end $$;

create or replace function cronqueue.order_after_retries(p_undone cronqueue.ended_run[]) returns void language plpgsql
set jit = off set enable_seqscan = off as $$
declare
  v_ids constant bigint[] := array(select id from unnest(p_undone) where cronqueue.first_hold(meta) is not null);
begin
  -- Pruning closes the links of a job that is past retention.
  update cronqueue.dependency set is_open = true where job_id = any(v_ids) and is_open is not true;
  perform cronqueue.review_at_commit(cronqueue.changes_of_blocked(v_ids));
end $$;
