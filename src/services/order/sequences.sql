-- Sequences. One job of a sequence has the turn, and all its other unfinished jobs are blocked. That job keeps the turn
-- through retries, snoozes and crashes. When it has ended, the turn goes to the blocked job with the lowest id.

-- In the index job_in_sequence.
create or replace view cronqueue.blocked_in_sequence as
select id, tenant, (meta ->> 'sequence') collate "C" as sequence from cronqueue.job where hold = 'blocked' and meta ? 'sequence';

-- Whether this job has failed for good, and its type says that its sequence stops there.
create or replace function cronqueue.halts_sequence(p_id bigint) returns boolean language plpgsql stable as $$
begin
  return not exists (select from cronqueue.job where id = p_id) and coalesce((
    select outcome = 'failed' and (select halts_sequence from cronqueue.job_type where name = h.type)
    from cronqueue.history h where id = p_id order by run desc limit 1), false);
end $$;

-- Whether the job that was last given a sequence's turn still has it. One that has been retried is blocked again.
create or replace function cronqueue.keeps_turn(p_id bigint) returns boolean language plpgsql stable strict as $$
begin
  return coalesce((select hold is distinct from 'blocked' from cronqueue.job where id = p_id), cronqueue.halts_sequence(p_id));
end $$;

-- Passes the turn on in those of the changes' sequences where it is free. The next job may still be waiting for its
-- parents, and then the sequence waits with it. Returns the jobs whose turn it is and that another transaction has locked.
create or replace function cronqueue.pass_turns(p_changes cronqueue.order_change[]) returns bigint[] language plpgsql as $$
declare
  v_sequences constant cronqueue.order_change[] := array(
    select row(null, tenant, sequence, null)::cronqueue.order_change from unnest(p_changes)
    where sequence is not null group by tenant, sequence order by tenant, sequence);
  v_next bigint[];
  v_locked bigint[];
begin
  if cardinality(v_sequences) = 0 then return '{}'; end if;
  -- This locks each sequence's row, and makes it if need be. When a job is added just as the one before it ends,
  -- whichever of the two transactions gets the lock second sees what the other did.
  insert into cronqueue.sequence_turn as turn (tenant, sequence) select tenant, sequence from unnest(v_sequences)
  on conflict (tenant, sequence) do update set job_id = turn.job_id where false;

  v_next := array(
    select next.id from unnest(v_sequences) s, lateral (
      select id from cronqueue.blocked_in_sequence where tenant = s.tenant and sequence = s.sequence order by id limit 1) next
    where cronqueue.keeps_turn((select job_id from cronqueue.sequence_turn where tenant = s.tenant and sequence = s.sequence)) is not true
      and cronqueue.parents_are_done(next.id));
  v_locked := cronqueue.lock_blocked(v_next);
  insert into cronqueue.sequence_turn (tenant, sequence, job_id)
  select tenant, sequence, id from unnest(cronqueue.changes_of_blocked(v_locked))
  on conflict (tenant, sequence) do update set job_id = excluded.job_id;
  perform cronqueue.unblock(v_locked);

  delete from cronqueue.sequence_turn where ctid = any(array(
    select turn.ctid from unnest(v_sequences) s, lateral (
      select ctid, job_id from cronqueue.sequence_turn where tenant = s.tenant and sequence = s.sequence offset 0) turn
    where cronqueue.keeps_turn(job_id) is not true));
  return cronqueue.ids_except(v_next, v_locked);
end $$;

-- Lets a halted sequence go on without the job that failed. Returns whether it was halted.
create or replace function cronqueue.resume_sequence(p_tenant text, p_sequence text) returns boolean language plpgsql as $$
begin
  delete from cronqueue.sequence_turn where tenant = p_tenant and sequence = p_sequence and cronqueue.halts_sequence(job_id);
  if not found then return false; end if;
  perform cronqueue.review_at_commit(array[row(null, p_tenant, p_sequence, null)::cronqueue.order_change]);
  perform cronqueue.announce('JobsAvailable');
  return true;
end $$;
