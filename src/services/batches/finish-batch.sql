create or replace function cronqueue.notify_of_batch(b cronqueue.batch) returns void language plpgsql as $$
declare
  v_batch constant text := cronqueue.subject(coalesce(b.meta #>> '{title,en}', b.name), b.tenant);
  v_batch_hu constant text := cronqueue.subject(coalesce(b.meta #>> '{title,hu}', b.name), b.tenant);
  -- `skipped` includes the cancelled items, and people are told of the two apart.
  v_skipped constant int := b.skipped - b.cancelled;
begin
  perform cronqueue.store_notifications(jsonb_build_array(jsonb_build_object(
    'kind', 'batch.finished', 'level', case b.state when 'succeeded' then 'success' else 'warning' end, 'tenant', b.tenant,
    'title', case b.state
      when 'cancelled' then cronqueue.worded(v_batch || ' was cancelled', v_batch_hu || ': megszakítva')
      when 'failed' then cronqueue.worded(v_batch || ' finished with failures', v_batch_hu || ': hibákkal fejeződött be')
      else cronqueue.worded(v_batch || ' is done', v_batch_hu || ': elkészült') end,
    'message', cronqueue.worded(
      format('%s of %s completed, %s failed, %s skipped%s. Found: %s.', b.completed, b.total, b.failed, v_skipped,
        ', ' || nullif(b.cancelled, 0) || ' cancelled', b.found),
      format('%s tételből %s kész, %s hibás, %s kimaradt%s. Találat: %s.', b.total, b.completed, b.failed, v_skipped,
        ', ' || nullif(b.cancelled, 0) || ' megszakítva', b.found)),
    'audience', jsonb_strip_nulls(jsonb_build_object(
      'users', case when b.meta ? 'user' then jsonb_build_array(b.meta -> 'user') end, 'email', b.meta -> 'notify')),
    'data', jsonb_build_object('batchId', b.id, 'state', b.state, 'total', b.total, 'completed', b.completed,
      'failed', b.failed, 'skipped', b.skipped, 'cancelled', b.cancelled, 'found', b.found))));
end $$;

-- The follow-up's own options, and how its batch ended.
create or replace function cronqueue.follow_up_options(b cronqueue.batch) returns jsonb language sql stable as $$
  select coalesce(b.follow_up -> 'options', '{}') || jsonb_build_object('meta',
    coalesce(b.follow_up #> '{options,meta}', '{}') || jsonb_build_object('finishedBatch', jsonb_build_object(
      'id', b.id, 'name', b.name, 'state', b.state, 'total', b.total, 'completed', b.completed, 'failed', b.failed,
      'skipped', b.skipped, 'found', b.found)))
$$;

-- Ends a batch that has no item left: one summary, and its follow-up. The caller's lock makes this happen exactly once.
-- Someone who cancels more than half of the items has in effect cancelled the batch, so it then ends as cancelled too.
create or replace function cronqueue.finish_batch(p_id bigint) returns void language plpgsql as $$
declare
  b cronqueue.batch;
begin
  update cronqueue.batch
  set finished_at = cronqueue.now(),
    state = case when state = 'cancelling' or 2 * cancelled > total then 'cancelled'
      when failed > 0 then 'failed' else 'succeeded' end
  where id = p_id returning * into b;

  perform cronqueue.notify_of_batch(b);
  if b.follow_up is not null and b.state <> 'cancelled' then
    perform cronqueue.store_jobs(b.follow_up ->> 'type', null, jsonb_build_array((b.follow_up ->> 'payload')::jsonb),
      array[b.follow_up ->> 'tenant'], jsonb_build_array(cronqueue.follow_up_options(b)));
    perform cronqueue.announce('JobsAvailable');
  end if;
  perform cronqueue.announce('BatchFinished', jsonb_build_object('id', b.id, 'state', b.state));
end $$;
