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

export const companyEvidence = `
alter table office.company
  -- The tag, the translations and the job of sync_error.
  add sync_failure jsonb,
  add sync_failed_at timestamptz,
  -- When it was last switched on, given new credentials or cleared of a failure. Being behind counts from then.
  add ready_at timestamptz;
`
