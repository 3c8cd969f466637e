-- cronqueue.enqueue runs with its owner's rights, so that a role can enqueue without any right on a table. For that
-- reason not everyone may call it: only the roles that it is granted to, and those that can insert jobs anyway.
do $grants$
declare
  v_function regprocedure;
  v_role regrole;
begin
  for v_function in select oid from pg_proc where pronamespace = 'cronqueue'::regnamespace and proname = 'enqueue' loop
    execute format('alter function %s security definer set search_path = pg_catalog, pg_temp', v_function);
    execute format('revoke execute on function %s from public', v_function);
    for v_role in
      select grantee from pg_class, aclexplode(relacl) where oid = 'cronqueue.job'::regclass and privilege_type = 'INSERT'
      union select 'pg_write_all_data'::regrole::oid
    loop
      execute format('grant execute on function %s to %s', v_function,
        case when v_role::oid = 0 then 'public' else v_role::text end);
    end loop;
  end loop;
end $grants$;
