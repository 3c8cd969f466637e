/** Keeps the engine's names of tenants equal to the companies', so that notifications and every page show them. */
export const tenantNameFunctions = `
create or replace function office.name_tenant() returns trigger language plpgsql as $$
begin
  if old.id is distinct from new.id then perform cronqueue.name_tenant(old.id, null); end if;
  if new.id is not null then perform cronqueue.name_tenant(new.id, new.name); end if;
  return null;
end $$;

create or replace trigger name_tenant after insert or delete or update of id, name on office.company
for each row execute function office.name_tenant();

-- For the companies that were there before the trigger.
do $$ begin perform cronqueue.name_tenant(id, name) from office.company; end $$;
`
