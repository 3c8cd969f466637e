-- A job with `after` or a `sequence` is stored with the hold 'blocked', which keeps it out of the claim's index, until
-- a review releases it. Its state is 'ready' meanwhile, whatever its time.
--
-- Here and in the files beside this one, `offset 0` keeps each look-up an index probe, whatever the statistics say.

-- 'unfinished', or how the job ended. Null for a job that is unknown.
create or replace function cronqueue.state_of(p_id bigint) returns text language plpgsql stable as $$
begin
  return coalesce((select 'unfinished' from cronqueue.job where id = p_id),
    (select outcome from cronqueue.history where id = p_id order by run desc limit 1));
end $$;

create or replace function cronqueue.is_blocked(p_id bigint) returns boolean language plpgsql stable as $$
begin
  return coalesce((select hold = 'blocked' from cronqueue.job where id = p_id), false);
end $$;

-- Locks those of these jobs that are blocked and that no other transaction has locked, and returns their ids.
create or replace function cronqueue.lock_blocked(p_ids bigint[]) returns bigint[] language plpgsql as $$
begin
  return array(
    select job.id from unnest(p_ids) wanted(id),
      lateral (select id, hold from cronqueue.job where id = wanted.id offset 0 for update skip locked) job
    where job.hold = 'blocked');
end $$;

-- Lets locked jobs start. They are due from now, so they take their turn behind the jobs that are in line already.
create or replace function cronqueue.unblock(p_ids bigint[]) returns void language plpgsql as $$
begin
  if cardinality(p_ids) = 0 then return; end if;
  update cronqueue.job
  set hold = null, run_at = greatest(run_at, cronqueue.now()), state = cronqueue.state_at(run_at, cronqueue.now())
  where id = any(p_ids);
  perform cronqueue.announce('JobsAvailable');
end $$;

create or replace function cronqueue.ids_except(p_ids bigint[], p_left_out bigint[]) returns bigint[] language sql immutable
  as $$ select array(select unnest(p_ids) except select unnest(p_left_out)) $$;

-- Why a review is needed: a job has ended with `outcome` or, where that is null, is blocked and needs a look.
drop type if exists cronqueue.order_change cascade;
create type cronqueue.order_change as (id bigint, tenant text collate "C", sequence text collate "C", outcome text);

create or replace function cronqueue.changes_of_blocked(p_ids bigint[]) returns cronqueue.order_change[]
language plpgsql stable as $$
begin
  return array(
    select row(job.id, tenant, meta ->> 'sequence', null)::cronqueue.order_change
    from unnest(p_ids) wanted(id), lateral (select * from cronqueue.job where id = wanted.id offset 0) job
    where hold = 'blocked');
end $$;

-- Jobs past this many are left to a further review, so that no statement runs for long.
create or replace function cronqueue.most_in_one_review() returns int language sql immutable as $$ select 5000 $$;
