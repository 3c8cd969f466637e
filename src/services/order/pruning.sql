-- The jobs that pruning has to spare: parents of a dependant that has not succeeded, since it may yet read their
-- results, and jobs that have a sequence's turn, since one that has halted its sequence has to stay for a retry.
-- p_first and p_last bound the ids.
create or replace function cronqueue.needed_for_order(p_first bigint, p_last bigint) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select parent_id from cronqueue.dependency where is_open and parent_id between p_first and p_last
    union
    select id from cronqueue.history h
    where outcome = 'failed' and id between p_first and p_last
      and id = (select job_id from cronqueue.sequence_turn where tenant = h.tenant and sequence = h.meta ->> 'sequence'));
end $$;
