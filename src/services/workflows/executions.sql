-- An execution's life. It has one job, which runs when there is something to do and is snoozed in between.
--
-- Whoever changes an execution from outside its run locks the job first and the execution second, as the door does.
-- So a signal either commits before the door looks at what the run waits for, or finds the job already snoozed.

create or replace function cronqueue.workflow_type(p_workflow text) returns text language sql immutable
  as $$ select 'workflow:' || p_workflow $$;

-- The execution that an id stands for.
create or replace function cronqueue.find_execution(p_id text) returns bigint language plpgsql stable
set enable_seqscan = off as $$
begin
  return coalesce((select coalesce(same_as, seq) from cronqueue.execution where id = p_id),
    (select seq from cronqueue.execution where key = p_id));
end $$;

-- These locks leave a run free to store its steps. Gives a row of nulls where there is no such execution.
create or replace function cronqueue.lock_execution(p_seq bigint) returns cronqueue.execution language plpgsql as $$
declare
  v_job_id bigint;
  e cronqueue.execution;
begin
  -- The execution may be given another job while we wait for the lock.
  loop
    select job_id into v_job_id from cronqueue.execution where seq = p_seq;
    perform from cronqueue.job where id = v_job_id for no key update;
    select * into e from cronqueue.execution where seq = p_seq for no key update;
    if e.same_as is not null then return cronqueue.lock_execution(e.same_as); end if;
    if e.job_id is not distinct from v_job_id then return e; end if;
  end loop;
end $$;

-- The execution with this key. Where there is none, a row is made that stands in for it until it is started or pruned.
create or replace function cronqueue.expect_execution(p_workflow text, p_key text) returns bigint language plpgsql as $$
begin
  if cronqueue.find_execution(p_key) is null then
    insert into cronqueue.execution (id, key, workflow, state, finished_at)
    values (p_key, p_key, p_workflow, 'expected', cronqueue.now()) on conflict do nothing;
  end if;
  return cronqueue.find_execution(p_key);
end $$;

create or replace function cronqueue.give_new_job(e cronqueue.execution, p_options jsonb) returns void language plpgsql as $$
declare
  v_ids constant bigint[] := cronqueue.store_jobs(cronqueue.workflow_type(e.workflow), null, jsonb_build_array(e.payload),
    array[e.tenant], case when p_options is not null then jsonb_build_array(p_options) end);
begin
  update cronqueue.execution set job_id = v_ids[1], state = 'running', woken = false where seq = e.seq;
  perform cronqueue.announce('JobsAvailable');
end $$;

-- Starts an execution, or finds the one that has the key. A caller without the workflow's code gives no key: the id is
-- then made from the payload, and the first run finds out whether it is a duplicate.
create or replace function cronqueue.start_execution(
  p_workflow text, p_key text, p_tenant text, p_payload jsonb, p_job_options jsonb, p_parent bigint,
  out e cronqueue.execution, out is_new boolean
) language plpgsql as $$
declare
  v_id constant text := coalesce(p_key,
    left(encode(sha256(convert_to(jsonb_build_array(p_workflow, p_tenant, p_payload)::text, 'UTF8')), 'hex'), 32));
begin
  insert into cronqueue.execution (id, key, workflow, tenant, state, payload, parent)
  values (v_id, p_key, p_workflow, p_tenant, 'running', p_payload, p_parent)
  on conflict do nothing returning * into e;
  is_new := found;
  if not is_new then
    update cronqueue.execution
    set state = 'running', tenant = p_tenant, payload = p_payload, parent = p_parent, created_at = cronqueue.now(), finished_at = null
    where key = v_id and state = 'expected' returning * into e;
    is_new := found;
  end if;
  if is_new then
    perform cronqueue.give_new_job(e, p_job_options);
  else
    select * into e from cronqueue.execution where seq = cronqueue.find_execution(v_id);
    -- It was pruned or taken over between our statements.
    if not found then
      select (again.e).* into e from cronqueue.start_execution(p_workflow, p_key, p_tenant, p_payload, p_job_options, p_parent) again;
    end if;
  end if;
end $$;

-- An idempotency key holds for all tenants, and one tenant must not be handed another's execution.
create or replace function cronqueue.is_foreign(e cronqueue.execution, p_tenant text) returns boolean language sql immutable
  as $$ select p_tenant <> '' and e.tenant not in ('', p_tenant) $$;

-- Has a locked execution look at its steps again: a waiting one gets a run, and a running one is told.
create or replace function cronqueue.wake_execution(e cronqueue.execution) returns void language plpgsql as $$
begin
  if e.state = 'waiting' then
    update cronqueue.job set state = 'ready', run_at = cronqueue.now() where id = e.job_id and state = 'scheduled';
    update cronqueue.execution set state = 'running' where seq = e.seq;
  end if;
  if exists (select from cronqueue.job where id = e.job_id and state = 'running') then
    perform cronqueue.announce('ExecutionChanged', jsonb_build_object('jobId', e.job_id));
  else
    -- Also for a job that was ready already, since a claim may have passed over it while it was locked.
    perform cronqueue.announce('JobsAvailable');
  end if;
end $$;

-- Ends a step that a locked execution waits for, or may wait for later. The first value counts: after it this is false.
create or replace function cronqueue.resolve_step(
  e cronqueue.execution, p_key text, p_kind text, p_name text, p_exit text, p_unchecked boolean
) returns boolean language plpgsql as $$
begin
  insert into cronqueue.execution_step as s (execution, key, kind, name, ended_at, exit, late, unchecked)
  values (e.seq, p_key, p_kind, p_name, cronqueue.now(), p_exit, e.cancelled_at is not null, p_unchecked)
  on conflict (execution, key) do update
  set ended_at = excluded.ended_at, exit = excluded.exit, late = excluded.late, unchecked = excluded.unchecked, note = null
  where s.exit is null;
  if not found then return false; end if;
  if e.state = 'running' or e.state = 'waiting' and p_key = any(e.awaiting) then perform cronqueue.wake_execution(e); end if;
  return true;
end $$;

-- Sends a signal. Says what became of it: delivered, kept (for later), duplicate, ended, full or unknown.
create or replace function cronqueue.signal_execution(p_seq bigint, p_step jsonb, p_most_steps int) returns text
language plpgsql set enable_seqscan = off as $$
declare
  e constant cronqueue.execution := cronqueue.lock_execution(p_seq);
  v_step cronqueue.execution_step;
begin
  if e.seq is null then return 'unknown'; end if;
  select * into v_step from cronqueue.execution_step where execution = e.seq and key = p_step ->> 'key';
  if v_step.exit is not null then return 'duplicate'; end if;
  if e.exit is not null then return 'ended'; end if;
  if v_step.key is null and (select count(*) from cronqueue.execution_step where execution = e.seq) >= p_most_steps then
    return 'full';
  end if;
  if not cronqueue.resolve_step(e, p_step ->> 'key', p_step ->> 'kind', p_step ->> 'name', p_step ->> 'exit', p_step ? 'unchecked') then
    return 'duplicate';
  end if;
  return case when v_step.started_at is null then 'kept' else 'delivered' end;
end $$;

-- Sets a timer from outside the execution's run.
create or replace function cronqueue.set_execution_timer(p_seq bigint, p_step jsonb) returns void language plpgsql as $$
declare
  e constant cronqueue.execution := cronqueue.lock_execution(p_seq);
begin
  insert into cronqueue.execution_step as s (execution, key, kind, name, due_at)
  values (e.seq, p_step ->> 'key', 'timer', p_step ->> 'name', cronqueue.now() + cronqueue.ms((p_step ->> 'dueInMs')::float8))
  on conflict (execution, key) do update set due_at = coalesce(s.due_at, excluded.due_at);
  perform cronqueue.wake_execution(e);
end $$;

-- Stores how an execution ended, and hands that to the parents that wait for it.
create or replace function cronqueue.finish_execution(p_seq bigint, p_state text, p_exit text, p_error text, p_redo jsonb)
returns void language plpgsql as $$
declare
  e record;
  v_link record;
begin
  update cronqueue.execution
  set state = p_state, exit = p_exit, error = p_error, redo = p_redo, awaiting = null, finished_at = cronqueue.now()
  where seq = p_seq and exit is null returning watched, id into e;
  if not found then return; end if;
  if e.watched then perform cronqueue.announce('ExecutionEnded', jsonb_build_object('execution', p_seq)); end if;

  for v_link in select execution, key, name from cronqueue.execution_step where child = p_seq and exit is null order by execution loop
    perform cronqueue.resolve_step(cronqueue.lock_execution(v_link.execution), v_link.key, 'child', v_link.name, p_exit, false);
  end loop;
  if p_state = 'cancelled' then
    perform cronqueue.cancel_execution(child, 'safely') from cronqueue.execution_step
    where execution = p_seq and child is not null and exit is null and not detached;
  end if;
end $$;
