-- What a run reads and writes of its execution. The requests of many runs come in one call. See engine/journal.ts.

-- A step, as a run is told of it.
create or replace function cronqueue.step_for_run(s cronqueue.execution_step) returns jsonb language sql stable as $$
  select jsonb_strip_nulls(jsonb_build_object('key', s.key, 'kind', s.kind, 'name', s.name, 'exit', s.exit,
    'ordered', nullif(s.ordered, false), 'late', nullif(s.late, false), 'unchecked', nullif(s.unchecked, false),
    'reached', nullif(s.started_at is not null, false), 'endedAt', date_part('epoch', s.ended_at) * 1000,
    'dueInMs', case when s.exit is null then cronqueue.ms_between(cronqueue.now(), s.due_at) end))
$$;

-- Ends the timers that are due, and gives the steps with these keys, or all of them.
create or replace function cronqueue.read_steps(e cronqueue.execution, p_keys text[]) returns jsonb language plpgsql as $$
begin
  update cronqueue.execution_step set exit = '{"value":null}', ended_at = due_at, late = coalesce(due_at > e.cancelled_at, false)
  where execution = e.seq and exit is null and due_at <= cronqueue.now();
  return (select coalesce(jsonb_agg(cronqueue.step_for_run(s) order by seq), '[]') from cronqueue.execution_step s
    where execution = e.seq and (p_keys is null or key = any(p_keys)));
end $$;

-- The start of a run. It has no "key" where the job was enqueued without one, and the run must adopt it first.
create or replace function cronqueue.open_execution(e cronqueue.execution, p_run int) returns jsonb language plpgsql as $$
begin
  if e.key is null and e.exit is null then return '{}'; end if;
  if e.state = 'waiting' or e.woken then
    update cronqueue.execution set woken = false, state = case when exit is null then 'running' else state end
    where seq = e.seq returning * into e;
  end if;
  return jsonb_build_object('steps', cronqueue.read_steps(e, null), 'execution', jsonb_build_object(
    'id', e.id, 'state', e.state, 'exit', e.exit, 'error', e.error, 'awaiting', coalesce(e.awaiting, '{}'),
    'payload', case when p_run > 1 then e.payload end))
    || jsonb_build_object('cancel', case when e.cancel_at_once then 'at once' when e.cancelled_at is not null then 'safely' end);
end $$;

-- Gives its key to the execution of a job that came from a schedule, a plain enqueue, or an instance without the
-- workflow's code. p_own is the row that the last of these has made. Returns the id of another execution with the key.
create or replace function cronqueue.adopt_execution(p_job_id bigint, p_own cronqueue.execution, p_workflow text, p_key text)
returns text language plpgsql as $$
declare
  v_holder constant cronqueue.execution := cronqueue.lock_execution(cronqueue.expect_execution(p_workflow, p_key));
begin
  if v_holder.job_id = p_job_id then return null; end if;
  if p_own.seq is null then
    if v_holder.state <> 'expected' then return v_holder.id; end if;
    update cronqueue.execution
    set (job_id, tenant, payload) = (select id, tenant, cronqueue.payload_of(id, payload) from cronqueue.job where id = p_job_id),
      state = 'running', created_at = cronqueue.now(), finished_at = null
    where seq = v_holder.seq;
  elsif v_holder.state = 'expected' then
    perform cronqueue.move_signals(v_holder.seq, p_own);
    delete from cronqueue.execution where seq = v_holder.seq;
    update cronqueue.execution set key = p_key where seq = p_own.seq;
  elsif cronqueue.is_foreign(v_holder, p_own.tenant) then
    raise exception using errcode = 'CQ001',
      message = 'Another tenant has an execution with the same idempotency key. Make the tenant a part of the key.';
  else
    perform cronqueue.move_signals(p_own.seq, v_holder);
    update cronqueue.execution set state = 'duplicate', same_as = v_holder.seq, job_id = null where seq = p_own.seq;
    return v_holder.id;
  end if;
  return null;
end $$;

create or replace function cronqueue.move_signals(p_from bigint, p_to cronqueue.execution) returns void language plpgsql as $$
declare
  s cronqueue.execution_step;
begin
  for s in delete from cronqueue.execution_step where execution = p_from returning * loop
    if s.exit is not null then perform cronqueue.resolve_step(p_to, s.key, s.kind, s.name, s.exit, s.unchecked); end if;
  end loop;
end $$;

-- Stores that a run has reached a step and, with an "exit", how it ended. What is stored already stays.
create or replace function cronqueue.record_step(e cronqueue.execution, p_step jsonb, p_child bigint) returns jsonb
language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_stored cronqueue.execution_step;
begin
  insert into cronqueue.execution_step as s (execution, key, kind, name, attempt, ordered, own, detached, child, value_schema,
    started_at, due_at, ended_at, exit)
  values (e.seq, p_step ->> 'key', p_step ->> 'kind', p_step ->> 'name', coalesce((p_step ->> 'attempt')::int, 1),
    p_step ? 'ordered', p_step ? 'exit', p_step ? 'detached', p_child, p_step -> 'schema',
    v_now - cronqueue.ms(coalesce((p_step ->> 'tookMs')::float8, 0)), v_now + cronqueue.ms((p_step ->> 'dueInMs')::float8),
    case when p_step ? 'exit' then v_now end, p_step ->> 'exit')
  on conflict (execution, key) do update
  set started_at = coalesce(s.started_at, excluded.started_at), due_at = coalesce(s.due_at, excluded.due_at),
    ended_at = coalesce(s.ended_at, excluded.ended_at), exit = coalesce(s.exit, excluded.exit),
    value_schema = coalesce(excluded.value_schema, s.value_schema), ordered = s.ordered or excluded.ordered,
    child = coalesce(s.child, excluded.child), own = s.own or s.exit is null and excluded.own
  returning * into v_stored;
  return cronqueue.step_for_run(v_stored);
end $$;

create or replace function cronqueue.start_child(e cronqueue.execution, p_request jsonb) returns jsonb language plpgsql as $$
declare
  v_step jsonb := p_request -> 'step';
  v_started record;
  v_child cronqueue.execution;
begin
  v_started := cronqueue.start_execution(v_step ->> 'name', p_request ->> 'key', p_request ->> 'tenant', p_request -> 'payload',
    jsonb_build_object('parent', e.job_id), e.seq);
  v_child := v_started.e;
  if cronqueue.is_foreign(v_child, p_request ->> 'tenant') then return '{"isForeign": true}'; end if;
  if not v_started.is_new then
    if exists (select from cronqueue.execution_step where execution = e.seq and key = v_step ->> 'key' and started_at is null) then
      perform cronqueue.retry_execution(v_child.seq, false);
    end if;
    -- With this lock the child either has ended, or will see our step when it ends.
    select * into v_child from cronqueue.execution where seq = v_child.seq for share;
    if v_child.exit is not null then v_step := v_step || jsonb_build_object('exit', v_child.exit); end if;
  end if;
  return jsonb_build_object('steps', jsonb_build_array(cronqueue.record_step(e, v_step, v_child.seq)));
end $$;

-- Null where the run no longer owns its job.
create or replace function cronqueue.answer_run(p_request jsonb) returns jsonb language plpgsql as $$
declare
  v_job_id constant bigint := p_request ->> 'job';
  v_run constant int := p_request ->> 'run';
  e cronqueue.execution;
  v_answer jsonb := '{}';
  v_duplicate_of text;
begin
  -- The fence. The lock keeps a rescue from handing the job on before this write can be seen.
  perform from cronqueue.job where id = v_job_id and worker_id = (p_request ->> 'worker')::int and run = v_run for key share;
  if not found then return null; end if;
  select * into e from cronqueue.execution where job_id = v_job_id;

  case p_request ->> '_tag'
  when 'Open' then
    return cronqueue.open_execution(e, v_run);
  when 'Adopt' then
    v_duplicate_of := cronqueue.adopt_execution(v_job_id, cronqueue.lock_execution(e.seq), p_request ->> 'workflow', p_request ->> 'key');
    if v_duplicate_of is not null then return jsonb_build_object('duplicateOf', v_duplicate_of); end if;
    select * into e from cronqueue.execution where job_id = v_job_id;
    return cronqueue.open_execution(e, v_run);
  else
    -- A retry has given the execution another job.
    if e.seq is null then return null; end if;
  end case;

  case p_request ->> '_tag'
  when 'Record' then
    v_answer := jsonb_build_object('steps', jsonb_build_array(cronqueue.record_step(e, p_request -> 'step', null)));
  when 'StartChild' then
    v_answer := cronqueue.start_child(e, p_request);
  when 'Refresh' then
    v_answer := jsonb_build_object('steps', cronqueue.read_steps(e, array(select jsonb_array_elements_text(p_request -> 'keys'))));
  when 'TurnDown' then
    update cronqueue.execution_step set exit = null, ended_at = null, unchecked = false, note = p_request ->> 'note'
    where execution = e.seq and key = p_request ->> 'key' and exit = p_request ->> 'exit';
    v_answer := jsonb_build_object('steps', cronqueue.read_steps(e, array[p_request ->> 'key']));
  when 'Suspend' then
    update cronqueue.execution set awaiting = array(select jsonb_array_elements_text(p_request -> 'keys')), redo = p_request -> 'redo'
    where seq = e.seq and exit is null;
  when 'Finish' then
    perform cronqueue.finish_execution(e.seq, p_request ->> 'state', p_request ->> 'exit', p_request ->> 'error', p_request -> 'redo');
    -- A handler cannot end its job as cancelled. The door does, when it puts back a job that has this mark.
    if p_request ->> 'state' = 'cancelled' then update cronqueue.job set cancel_requested = true where id = v_job_id; end if;
  end case;
  return v_answer
    || jsonb_build_object('cancel', case when e.cancel_at_once then 'at once' when e.cancelled_at is not null then 'safely' end);
end $$;

-- With p_lock_wait_ms, it fails rather than wait longer for a lock.
create or replace function cronqueue.answer_runs(p_requests jsonb, p_lock_wait_ms int) returns jsonb language plpgsql
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off as $$
begin
  if p_lock_wait_ms is not null then perform set_config('lock_timeout', p_lock_wait_ms::text, true); end if;
  return (select jsonb_agg(cronqueue.answer_run(request)) from jsonb_array_elements(p_requests) request);
end $$;
