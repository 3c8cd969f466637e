/** The client companies. A company's `id` is the tenant of its jobs. */
export const companyTables = `
create table office.company (
  id text primary key,
  name text not null,
  tax_number text not null unique check (tax_number ~ '^[0-9]{8}$'),
  group_name text,
  active boolean not null default true,
  digest boolean not null default true,
  interval_minutes integer not null default 15 check (interval_minutes > 0),
  sync_from timestamptz not null,
  -- Encrypted by the vault.
  nav_credentials text,
  -- Why the last scheduled sync failed. Null after a success.
  sync_error text,
  imported_at timestamptz not null
);
`
