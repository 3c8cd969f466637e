-- Cancelling, resuming and retrying executions, and what follows when their jobs pass through the door.

-- Gives a locked execution whose job has ended a job again: the same one, for as long as history has it.
create or replace function cronqueue.revive_execution(e cronqueue.execution) returns void language plpgsql as $$
begin
  if cardinality(cronqueue.retry_jobs(array[e.job_id])) > 0 then return; end if;
  perform cronqueue.reopen_execution(e);
  perform cronqueue.give_new_job(e, null);
end $$;

-- Gives an unfinished execution another run, and forgets none of its steps. False where it has ended.
create or replace function cronqueue.resume_execution(p_seq bigint) returns boolean language plpgsql as $$
declare
  e cronqueue.execution := cronqueue.lock_execution(p_seq);
begin
  if e.seq is null or e.finished_at is not null then return false; end if;
  update cronqueue.execution set woken = true, redo = null where seq = e.seq returning * into e;
  if exists (select from cronqueue.job where id = e.job_id) then
    perform cronqueue.wake_execution(e);
  else
    perform cronqueue.revive_execution(e);
  end if;
  return true;
end $$;

-- p_how is "safely" (after the running activity), "at once", or "without compensation". False where it has ended.
create or replace function cronqueue.cancel_execution(p_seq bigint, p_how text) returns boolean language plpgsql as $$
declare
  e constant cronqueue.execution := cronqueue.lock_execution(p_seq);
  v_never_ran boolean;
begin
  if e.seq is null or e.finished_at is not null then return false; end if;
  v_never_ran := e.cancelled_at is null and exists (select from cronqueue.job where id = e.job_id and run = 0)
    and not exists (select from cronqueue.execution_step where execution = e.seq and started_at is not null);
  update cronqueue.execution
  set cancelled_at = coalesce(cancelled_at, cronqueue.now()), cancel_at_once = cancel_at_once or p_how = 'at once'
  where seq = e.seq;
  if p_how <> 'without compensation' and not v_never_ran then return cronqueue.resume_execution(e.seq); end if;

  perform cronqueue.finish_execution(e.seq, 'cancelled', '{"failure":[{"_tag":"Interrupt"}]}', null, '"all"');
  perform cronqueue.cancel_jobs(array[e.job_id], null);
  return true;
end $$;

-- Cancelling an execution's job cancels the execution. The job stays until the compensations have run, so that its
-- sequence, its dependants and its batch wait for those too. Returns the jobs that it has dealt with.
create or replace function cronqueue.cancel_executions_of(p_job_ids bigint[]) returns bigint[] language plpgsql as $$
declare
  v_job record;
  v_ids bigint[] := '{}';
begin
  for v_job in
    select job.id, job.state, e.seq from unnest(p_job_ids) wanted(id),
      lateral (select seq from cronqueue.execution where job_id = wanted.id and finished_at is null offset 0) e,
      lateral (select id, state from cronqueue.job where id = wanted.id offset 0) job
  loop
    perform cronqueue.cancel_execution(v_job.seq, case when v_job.state = 'running' then 'at once' else 'safely' end);
    v_ids := v_ids || v_job.id;
  end loop;
  return v_ids;
end $$;

-- Makes a locked execution that failed, halted or was cancelled unfinished again, and forgets the steps to be redone.
create or replace function cronqueue.reopen_execution(e cronqueue.execution) returns void language plpgsql as $$
declare
  v_first_forgotten bigint;
begin
  -- A signal from outside is a fact that nobody would send again, so it is never forgotten. A child leaves an empty
  -- step behind, which has start_child retry it when the code comes to it again, and not before.
  with to_redo as (
    select key, kind, seq from cronqueue.execution_step
    where execution = e.seq and (e.redo = '"all"' or e.redo ? key) and (kind <> 'signal' or exit is null or own)),
  forgotten as (
    delete from cronqueue.execution_step where execution = e.seq and key in (select key from to_redo where kind <> 'child')),
  emptied as (
    update cronqueue.execution_step set started_at = null, ended_at = null, exit = null, child = null, ordered = false
    where execution = e.seq and key in (select key from to_redo where kind = 'child'))
  select min(seq) into v_first_forgotten from to_redo;
  -- What came after a forgotten step may not be reached this time.
  update cronqueue.execution_step
  set ordered = ordered and e.redo is distinct from '"all"' and seq < coalesce(v_first_forgotten, seq + 1),
    late = late and e.exit is null
  where execution = e.seq and (ordered or late);
  update cronqueue.execution
  set state = 'running', exit = null, error = null, redo = null, finished_at = null,
    cancelled_at = case when e.exit is null then cancelled_at end, cancel_at_once = cancel_at_once and e.exit is null
  where seq = e.seq;
end $$;

-- With p_accept_changes, the steps so far no longer have to be replayed. False where there is nothing to retry.
create or replace function cronqueue.retry_execution(p_seq bigint, p_accept_changes boolean) returns boolean
language plpgsql as $$
declare
  e constant cronqueue.execution := cronqueue.lock_execution(p_seq);
begin
  if e.seq is null or e.state not in ('halted', 'failed', 'cancelled') then return false; end if;
  if p_accept_changes then update cronqueue.execution_step set ordered = false where execution = e.seq and ordered; end if;
  perform cronqueue.revive_execution(e);
  return true;
end $$;

-- Retrying an execution's job is retrying the execution.
create or replace function cronqueue.reopen_executions(p_undone cronqueue.ended_run[]) returns void language plpgsql as $$
begin
  perform cronqueue.reopen_execution(cronqueue.lock_execution(e.seq))
  from unnest(p_undone) run, lateral (select seq from cronqueue.execution where job_id = run.id offset 0) e
  where starts_with(run.type, cronqueue.workflow_type(''));
end $$;

-- Its run has stopped at steps that had not ended. The job sleeps until the first timer among them, unless one has
-- ended meanwhile.
create or replace function cronqueue.put_execution_to_sleep(e cronqueue.execution) returns void language plpgsql as $$
declare
  v_wake_at timestamptz;
begin
  select min(case when exit is null then due_at else cronqueue.now() end) into v_wake_at
  from cronqueue.execution_step where execution = e.seq and key = any(e.awaiting);
  if e.woken then v_wake_at := cronqueue.now(); end if;
  -- It has come this far, so the attempts that timeouts have used do not add up over its life.
  update cronqueue.job
  set attempts = 0, run_at = coalesce(v_wake_at, run_at), state = cronqueue.state_at(coalesce(v_wake_at, run_at), cronqueue.now())
  where id = e.job_id and (v_wake_at is not null or attempts > 0);
  if v_wake_at is null or v_wake_at > cronqueue.now() then update cronqueue.execution set state = 'waiting' where seq = e.seq; end if;
end $$;

-- What the end of a run means for an execution that the run has not finished.
create or replace function cronqueue.follow_executions(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_run cronqueue.ended_run;
  e cronqueue.execution;
begin
  for v_run in
    select * from unnest(p_runs) where starts_with(type, cronqueue.workflow_type(''))
      and (outcome = 'snoozed' or not job_goes_on) order by id
  loop
    select * into e from cronqueue.execution where job_id = v_run.id and exit is null for no key update;
    continue when not found;
    if v_run.outcome = 'snoozed' then
      perform cronqueue.put_execution_to_sleep(e);
    elsif v_run.outcome = 'cancelled' then
      -- The job was ended some other way than by cancel_jobs, as when its schedule is removed. Its compensations still
      -- have to run, and that takes a job.
      update cronqueue.execution set cancelled_at = coalesce(cancelled_at, cronqueue.now()) where seq = e.seq;
      perform cronqueue.give_new_job(e, null);
    elsif e.woken then
      perform cronqueue.give_new_job(e, null);
    else
      update cronqueue.execution
      set state = 'halted', error = coalesce(v_run.details #>> '{error,message}', v_run.details ->> 'reason', 'Its job ended before it did.')
      where seq = e.seq;
    end if;
  end loop;
end $$;
