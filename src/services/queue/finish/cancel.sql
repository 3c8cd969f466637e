create or replace function cronqueue.cancellation(p_reason text) returns jsonb language sql stable as $$
  select jsonb_build_object('outcome', 'cancelled', 'details', jsonb_build_object('reason', coalesce(p_reason, 'It was cancelled.')))
$$;

-- Ends the waiting jobs among p_ids, and asks the workers of the running ones to interrupt them. Returns the ids of both.
create or replace function cronqueue.cancel_jobs(p_ids bigint[], p_reason text) returns bigint[] language plpgsql as $$
declare
  v_waiting bigint[];
  v_running bigint[];
  v_winding_up bigint[];
begin
  -- Locked first, so that no job slips from running to waiting between the statements below.
  select coalesce(array_agg(id) filter (where state <> 'running'), '{}'), array_agg(id) filter (where state = 'running')
  into v_waiting, v_running
  from (select id, state from cronqueue.job where id = any(p_ids) order by id for update) locked;

  v_winding_up := cronqueue.wind_up_jobs(v_waiting || v_running);
  if cardinality(v_winding_up) > 0 then
    v_waiting := array(select unnest(v_waiting) except select unnest(v_winding_up) order by 1);
    v_running := nullif(array(select unnest(v_running) except select unnest(v_winding_up) order by 1), '{}');
  end if;

  update cronqueue.job set replacement = null, cancel_requested = true
  where id = any(v_waiting || v_running) and worker_id is not null;
  if v_running is not null then perform cronqueue.announce('CancelRequested'); end if;
  return cronqueue.end_jobs(v_waiting, cronqueue.cancellation(p_reason)) || v_running || v_winding_up;
end $$;
