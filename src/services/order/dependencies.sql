-- Dependencies. The jobs in a job's `after` are its parents, and it is their dependant.

-- A parent that has left no trace is 'gone', unless its type forgets successes: then that is what became of it.
create or replace view cronqueue.dependency_now as
select d.*, coalesce(cronqueue.state_of(parent_id),
  (select 'succeeded' from cronqueue.job_type where name = parent_type and keep_successes_ms is not null), 'gone') as parent_state
from cronqueue.dependency d;

-- The parents that have ended in a way which keeps the job from running.
create or replace function cronqueue.failed_parents(p_id bigint) returns setof bigint language sql stable as $$
  select parent_id from cronqueue.dependency_now
  where job_id = p_id and needs_success and parent_state not in ('unfinished', 'succeeded') offset 0
$$;

create or replace function cronqueue.parents_are_done(p_id bigint) returns boolean language plpgsql stable as $$
begin
  -- Most calls end with the first question, which does not read history.
  if exists (select from cronqueue.dependency d where job_id = p_id and (select true from cronqueue.job where id = d.parent_id)) then
    return false;
  end if;
  return not exists (select from cronqueue.failed_parents(p_id));
end $$;

-- Those that have not succeeded yet.
create or replace function cronqueue.dependants_of(p_id bigint) returns setof cronqueue.dependency language sql stable
  as $$ select * from cronqueue.dependency where is_open and parent_id = p_id offset 0 $$;

-- Records the `after` of new jobs. An entry is an id, or {"place": n} for the job at that place in these lists, from 0.
-- p_ids is negative for duplicates, which keep what they were first given.
create or replace function cronqueue.add_dependencies(p_ids bigint[], p_options jsonb) returns void language plpgsql as $$
declare
  v_first_new constant bigint := (select min(id) from unnest(p_ids) id where id > 0);
  v_unknown bigint;
begin
  with given as (
    select job.id, not job.options ? 'afterAnyEnd' as needs_success, place, entry ? 'place' as is_by_place,
      case when entry ? 'place' then abs(p_ids[(entry ->> 'place')::int + 1]) else entry::bigint end as parent_id
    from (select unnest(p_ids) as id, jsonb_array_elements(p_options) as options) job,
      jsonb_array_elements(job.options -> 'after') with ordinality entries(entry, place)
    where job.id > 0),
  typed as materialized (
    -- The id of a job of this very call can only be a guess, and it could close a cycle. So it counts as unknown.
    select *, case when is_by_place or parent_id < v_first_new then coalesce(
      (select type from cronqueue.job where id = given.parent_id),
      (select type from cronqueue.history where id = given.parent_id limit 1)) end as parent_type
    from given),
  added as (
    insert into cronqueue.dependency (job_id, parent_id, created_at, place, needs_success, parent_type)
    select id, parent_id, cronqueue.now(), place, needs_success, parent_type from typed where parent_type is not null
    on conflict do nothing)
  select min(parent_id) into v_unknown from typed where parent_type is null;

  if v_unknown is not null then
    raise 'it is to run after job %, and there is no such job. Check the id; finished jobs are pruned after the retention period, or sooner if their type sets keepSuccesses.',
      v_unknown using errcode = 'CQ001';
  end if;
end $$;

-- The door looks for the dependants only of jobs that are marked as awaited, so other jobs pay nothing. This marks the
-- unfinished parents of p_ids. It also locks them: a parent that is ending at this moment may have missed a new
-- dependant, and one that ends after our commit will not. Returns the jobs with a parent that it could not lock.
create or replace function cronqueue.mark_parents(p_ids bigint[]) returns bigint[] language plpgsql as $$
declare
  v_parents constant bigint[] := array(
    select distinct parent_id from unnest(p_ids) id, lateral (select parent_id from cronqueue.dependency where job_id = id offset 0) d);
  v_locked bigint[];
  v_unmarked bigint[];
begin
  if cardinality(v_parents) = 0 then return '{}'; end if;
  select coalesce(array_agg(job.id), '{}'), array_agg(job.id) filter (where (meta ? 'awaited') is not true)
  into v_locked, v_unmarked
  from unnest(v_parents) parent(id),
    lateral (select id, meta from cronqueue.job where id = parent.id offset 0 for no key update skip locked) job;
  if v_unmarked is not null then
    update cronqueue.job set meta = coalesce(meta, '{}') || '{"awaited": true}' where id = any(v_unmarked);
  end if;
  return array(
    select distinct d.job_id from unnest(cronqueue.ids_except(v_parents, v_locked)) parent(id), cronqueue.dependants_of(parent.id) d
    where (select true from cronqueue.job where id = parent.id) and (d.job_id in (select unnest(p_ids))) is true);
end $$;

create or replace function cronqueue.reason_for_skip() returns text language sql immutable
  as $$ select 'A job that it waited for did not succeed.' $$;

-- Skips those of the locked jobs p_ids that have a failed parent, and with them all that needs them in turn.
-- Returns the jobs that it has to leave for later, because another transaction is in the way.
create or replace function cronqueue.skip_dependants(p_ids bigint[]) returns bigint[] language plpgsql as $$
declare
  v_all bigint[];
begin
  p_ids := array(select id from unnest(p_ids) id where exists (select from cronqueue.failed_parents(id)));
  if cardinality(p_ids) = 0 then return p_ids; end if;
  -- A retry of the parent that is under way could not see that we skip its dependants, and would not revive them.
  if not pg_try_advisory_xact_lock_shared(cronqueue.lock_class('retry'), 0) then return p_ids; end if;

  v_all := array(
    with recursive doomed(id) as (
      select id from unnest(p_ids) id where exists (select from cronqueue.failed_parents(id))
      union
      select d.job_id from doomed, cronqueue.dependants_of(doomed.id) d where d.needs_success and cronqueue.is_blocked(d.job_id))
    select id from doomed limit cronqueue.most_in_one_review());
  if cardinality(cronqueue.lock_blocked(v_all)) < cardinality(v_all) then return p_ids; end if;
  perform cronqueue.end_jobs(v_all,
    jsonb_build_object('outcome', 'skipped', 'details', jsonb_build_object('reason', cronqueue.reason_for_skip())));
  return '{}';
end $$;

create or replace function cronqueue.was_skipped_for_parent(p_id bigint) returns boolean language plpgsql stable as $$
begin
  return not exists (select from cronqueue.job where id = p_id) and coalesce((
    select outcome = 'skipped' and details ->> 'reason' = cronqueue.reason_for_skip()
    from cronqueue.history where id = p_id order by run desc limit 1), false);
end $$;

-- The jobs that a retry of p_ids brings back: those, and the dependants that were skipped because of them. It leaves
-- out any that would only be skipped again, because another of its parents has failed and is not being retried.
create or replace function cronqueue.with_skipped_dependants(p_ids bigint[]) returns bigint[] language plpgsql stable
set jit = off set enable_seqscan = off as $$
begin
  return array(
    with recursive
      wanted(id) as (
        select id from unnest(p_ids) id where cronqueue.state_of(id) not in ('unfinished', 'succeeded')
        union
        select d.job_id from wanted, cronqueue.dependants_of(wanted.id) d where cronqueue.was_skipped_for_parent(d.job_id)),
      hopeless(id) as (
        select id from wanted, cronqueue.failed_parents(wanted.id) parent where parent not in (select id from wanted)
        union
        select d.job_id from hopeless, cronqueue.dependants_of(hopeless.id) d
        where d.needs_success and (d.job_id in (select id from wanted)) is true)
    select id from wanted except select id from hopeless);
end $$;
