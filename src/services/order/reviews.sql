-- A review looks at the blocked jobs that some changes may concern, and releases or skips them.
--
-- It locks other jobs and their sequences, so it must never run in a transaction that stays open. A worker's outcomes
-- are reviewed at once. An enqueue, a cancel or a retry may be part of an application's long transaction, so its review
-- runs as that commits. No review waits for long: what another transaction is in the way of is left to the Janitor.

-- Returns the blocked jobs that need another look.
create or replace function cronqueue.review_order(p_changes cronqueue.order_change[]) returns bigint[] language plpgsql as $$
declare
  v_new constant bigint[] := array(
    select id from unnest(p_changes) change
    where outcome is null and (select true from cronqueue.dependency where job_id = change.id limit 1));
  v_left bigint[] := cronqueue.mark_parents(v_new);
  v_wanted bigint[];
  v_may_be_doomed bigint[];
  v_locked bigint[] := '{}';
begin
  select array_agg(id), array_agg(id) filter (where may_be_doomed) into v_wanted, v_may_be_doomed
  from (
    select id, bool_or(may_be_doomed) as may_be_doomed from (
      select unnest(v_new), true
      union all
      select d.job_id, outcome <> 'succeeded' from unnest(p_changes) ended, cronqueue.dependants_of(ended.id) d
      where outcome is not null) concerned(id, may_be_doomed)
    group by id) jobs
  where cronqueue.is_blocked(id);

  if v_wanted is not null then
    -- When two parents of a job end at once, only one transaction gets this lock. The other leaves a review for later.
    v_locked := cronqueue.lock_blocked(v_wanted[:cronqueue.most_in_one_review()]);
    v_left := v_left || cronqueue.ids_except(v_wanted, v_locked)
      || cronqueue.skip_dependants(array(select unnest(v_locked) intersect select unnest(v_may_be_doomed)));
  end if;

  p_changes := p_changes || cronqueue.changes_of_blocked(v_locked);
  if cardinality(v_locked) > 0 then
    perform cronqueue.unblock(array(
      select id from unnest(cronqueue.changes_of_blocked(v_locked)) where sequence is null and cronqueue.parents_are_done(id)));
  end if;
  return v_left || cronqueue.pass_turns(p_changes);
end $$;

-- Does a review, and returns the changes that are left for later. The settings are explained at claim_jobs.
create or replace function cronqueue.try_review(p_changes cronqueue.order_change[]) returns cronqueue.order_change[]
language plpgsql set lock_timeout = '50ms'
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_left bigint[];
begin
  -- At a stricter level, this transaction does not see what others have committed since it began.
  if current_setting('transaction_isolation') <> 'read committed' then return p_changes; end if;
  v_left := cronqueue.review_order(p_changes);
  return cronqueue.changes_of_blocked(array(select distinct unnest(v_left)));
exception when lock_not_available or deadlock_detected then
  return p_changes;
end $$;

create or replace function cronqueue.leave_review(p_changes cronqueue.order_change[], p_tries int) returns void
language plpgsql as $$
begin
  if cardinality(p_changes) = 0 then return; end if;
  insert into cronqueue.order_review (changes, at_commit, tries)
  select jsonb_agg(jsonb_build_object('id', id, 'tenant', tenant, 'sequence', sequence, 'outcome', outcome)), false, p_tries
  from unnest(p_changes) with ordinality change group by (ordinality - 1) / cronqueue.most_in_one_review();
  if p_tries = 0 then perform cronqueue.announce('OrderUnsettled'); end if;
end $$;

create or replace function cronqueue.review_at_commit(p_changes cronqueue.order_change[]) returns void language plpgsql as $$
begin
  if cardinality(p_changes) = 0 then return; end if;
  insert into cronqueue.order_review (changes, at_commit) values (to_jsonb(p_changes), true);
end $$;

-- The first call at a commit does all of the transaction's reviews together, and the others find nothing left.
-- It has its owner's rights, because a role that may call cronqueue.enqueue need have none on any table.
create or replace function cronqueue.review_before_commit() returns trigger language plpgsql
security definer set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
declare
  v_changes cronqueue.order_change[];
begin
  if current_setting('transaction_isolation') <> 'read committed' then
    perform cronqueue.announce('OrderUnsettled');
    return null;
  end if;
  with taken as (
    delete from cronqueue.order_review
    where id = any(array(select id from cronqueue.order_review where id >= new.id and at_commit for update skip locked))
    returning changes)
  select array_agg(change) into v_changes from taken, jsonb_populate_recordset(null::cronqueue.order_change, changes) change;
  if v_changes is not null then perform cronqueue.leave_review(cronqueue.try_review(v_changes), 0); end if;
  return null;
end $$;

revoke execute on function cronqueue.review_before_commit() from public;

-- These two must have no more rights than the owner of the tables, whichever role installs them.
do $$
declare
  v_owner constant regrole := (select relowner from pg_class where oid = 'cronqueue.job'::regclass);
begin
  execute format('alter function cronqueue.review_before_commit owner to %s', v_owner);
  execute format('alter function cronqueue.enqueue owner to %s', v_owner);
end $$;

-- A constraint trigger is the only kind that can be deferred, and it has no `or replace`.
do $$
begin
  if not exists (select from pg_trigger where tgrelid = 'cronqueue.order_review'::regclass and tgname = 'review_before_commit') then
    create constraint trigger review_before_commit after insert on cronqueue.order_review deferrable initially deferred
      for each row when (new.at_commit) execute function cronqueue.review_before_commit();
  end if;
end $$;

-- The Janitor's part: the reviews that were left for later. `tries` is the fewest that any which is still left has
-- had, or null for none. `problem` is an error that one of them met, as from someone's trigger on history.
create or replace function cronqueue.do_left_reviews(out tries int, out problem text) language plpgsql
set jit = off set enable_seqscan = off as $$
declare
  c_most constant int := 50;
  v_stop_at constant timestamptz := clock_timestamp() + interval '20 milliseconds';
  v_review cronqueue.order_review;
  v_changes cronqueue.order_change[];
begin
  for v_review in select * from cronqueue.order_review order by id limit c_most for update skip locked loop
    v_changes := array(select change from jsonb_populate_recordset(null::cronqueue.order_change, v_review.changes) change);
    begin
      v_changes := cronqueue.try_review(v_changes);
    exception when others then
      problem := sqlerrm;
    end;
    -- What is left goes to the back, so that it cannot keep other reviews waiting.
    delete from cronqueue.order_review where id = v_review.id;
    perform cronqueue.leave_review(v_changes, v_review.tries + 1);
    -- Outcomes may be waiting for the locks that this transaction holds.
    exit when clock_timestamp() > v_stop_at;
  end loop;
  tries := (select min(next.tries) from (select r.tries from cronqueue.order_review r order by id limit 1000) next);
end $$;
