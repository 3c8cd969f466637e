-- The database's clock can be set wrong and then corrected. Whatever was stamped meanwhile lies in the future, and
-- anything that counts from such a stamp would wait until the clock gets there again.

-- Times later than this were stamped by a clock that has since gone back. Statements that run side by side stamp
-- their rows a little out of order, which the margin allows for.
create or replace function cronqueue.future() returns timestamptz language sql stable
  as $$ select cronqueue.now() + interval '1 minute' $$;

-- Brings such stamps back to the present. Schedules are left alone, because a slot must never run twice.
create or replace function cronqueue.mend_future_stamps() returns void language plpgsql set jit = off set lock_timeout = '1s' as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_future constant timestamptz := cronqueue.future();
  v_frees_jobs boolean;
begin
  update cronqueue.worker set seen_at = least(seen_at, v_now), suspect_at = null where greatest(seen_at, suspect_at) > v_future;
  update cronqueue.pass set heartbeat_at = v_now where heartbeat_at > v_future;
  update cronqueue.step set ran_at = null where ran_at > v_future;
  update cronqueue.switch set changed_at = v_now where changed_at > v_future;
  update cronqueue.outbox set send_at = v_now, changed_at = v_now where state in ('pending', 'sending') and changed_at > v_future;
  update cronqueue.hold_review set at = v_now, asked_at = v_now where asked_at > v_future;
  v_frees_jobs := found;
  update cronqueue.breaker b set probe_at = v_now where opened_at is not null
    and probe_at > v_future + cronqueue.ms((select max(probe_every_ms) from cronqueue.job_type where dependency = b.name));
  v_frees_jobs := v_frees_jobs or found;

  -- History is large, so it is searched only when the charts show that some run ended in the future.
  if exists (select from cronqueue.minute_total where minute > v_future) then
    -- A job keeps the length of its wait, counted from now. One that waits longer than the clock went back is left
    -- alone, since we could not tell on the next call that it has been moved already.
    update cronqueue.job j set run_at = v_now + (j.run_at - h.finished_at), not_before = v_now + (j.not_before - h.finished_at)
    from cronqueue.history h
    where h.finished_at > v_future and h.outcome <> 'succeeded' and j.id = h.id and j.run = h.run and j.state = 'scheduled'
      and j.run_at - h.finished_at between interval '0' and h.finished_at - v_future;
    v_frees_jobs := v_frees_jobs or found;
  end if;
  if v_frees_jobs then perform cronqueue.announce('JobsAvailable'); end if;
end $$;
