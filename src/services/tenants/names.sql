-- Null where the tenant has no name.
create or replace function cronqueue.name_of_tenant(p_tenant text) returns text language sql stable
  as $$ select name from cronqueue.tenant_name where tenant = p_tenant $$;

-- A null name takes the tenant's name away. A pack can call this from a trigger on its own table of tenants.
create or replace function cronqueue.name_tenant(p_tenant text, p_name text) returns void language plpgsql as $$
begin
  if p_name is null then
    delete from cronqueue.tenant_name where tenant = p_tenant;
  else
    insert into cronqueue.tenant_name as old values (p_tenant, p_name)
    on conflict (tenant) do update set name = excluded.name where old.name <> excluded.name;
  end if;
end $$;
