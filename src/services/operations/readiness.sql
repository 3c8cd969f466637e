-- Stores a job and takes it back, to see whether that can be done. It fails as an enqueue would. The id is negative so
-- that it uses up none of the real ones.
create or replace function cronqueue.try_storing() returns void language plpgsql set lock_timeout = '1500ms' as $$
begin
  insert into cronqueue.job (id, created_at, run_at, state, priority, type, tenant, payload)
  values (-pg_backend_pid(), cronqueue.now(), cronqueue.now(), 'ready', 0, 'cronqueue.readiness', '', '{}');
  raise sqlstate 'CQ0RB';
exception when sqlstate 'CQ0RB' then
end $$;
