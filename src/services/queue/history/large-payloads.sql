-- Removes the large payloads of those of these jobs that are now neither in the queue nor in history.
-- Call it after deleting their runs. Each statement in here sees all that has been committed before it, so it finds a
-- job that was retried while the caller was deleting.
create or replace function cronqueue.release_payloads(p_ids bigint[]) returns void language plpgsql
  set jit = off set enable_seqscan = off set enable_hashjoin = off set enable_mergejoin = off as $$
declare
  v_stored bigint[];
begin
  -- Two transactions can each delete one run of a job. Without this lock, each would keep the payload for the other's run.
  v_stored := array(select job_id from cronqueue.large_payload where job_id = any(p_ids) order by job_id for update);
  if cardinality(v_stored) = 0 then return; end if;
  delete from cronqueue.large_payload p
  where job_id = any(v_stored)
    and not exists (select from cronqueue.job where id = p.job_id)
    and not exists (select from cronqueue.history where id = p.job_id);
end $$;

-- Removes up to p_limit of the large payloads that a dropped partition left behind. Returns whether there may be more.
create or replace function cronqueue.release_dropped_payloads(p_limit int) returns boolean language plpgsql as $$
declare
  v_range record;
  v_ids bigint[];
begin
  select ctid, first_id, next_id into v_range from cronqueue.dropped_range limit 1 for update skip locked;
  if not found then return false; end if;
  v_ids := array(
    select job_id from cronqueue.large_payload
    where job_id >= v_range.first_id and job_id < v_range.next_id order by job_id limit p_limit);
  perform cronqueue.release_payloads(v_ids);
  if cardinality(v_ids) < p_limit then
    delete from cronqueue.dropped_range where ctid = v_range.ctid;
  else
    update cronqueue.dropped_range set first_id = v_ids[p_limit] + 1 where ctid = v_range.ctid;
  end if;
  return true;
end $$;
