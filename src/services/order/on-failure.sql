-- For each job that has failed for good, enqueues the job that its type names. The payload is a Job.Failure.
-- The failure of such a job enqueues nothing more, or two types that name each other would go on for ever.
create or replace function cronqueue.enqueue_failure_jobs(p_runs cronqueue.ended_run[]) returns void language plpgsql as $$
declare
  v_jobs record;
begin
  for v_jobs in
    select t.on_failure as type, array_agg(run.tenant) as tenants,
      jsonb_agg(jsonb_build_object('id', run.id, 'type', run.type, 'tenant', nullif(run.tenant, ''),
        'payload', cronqueue.payload_of(run.id, last.payload), 'attempts', last.attempts,
        'error', (run.details -> 'error') - '{cause,localized}'::text[])) as payloads,
      jsonb_agg(jsonb_build_object('parent', run.id, 'meta', jsonb_build_object('failureOf', run.id))) as options
    from unnest(p_runs) run,
      lateral (select on_failure from cronqueue.job_type where name = run.type and on_failure is not null offset 0) t,
      lateral (select payload, attempts from cronqueue.history h where h.id = run.id order by h.run desc limit 1) last
    where run.outcome = 'failed' and not run.job_goes_on and (run.meta ? 'failureOf') is not true
    group by t.on_failure
  loop
    perform cronqueue.store_jobs(v_jobs.type, null, v_jobs.payloads, v_jobs.tenants, v_jobs.options);
    perform cronqueue.announce('JobsAvailable');
  end loop;
end $$;
