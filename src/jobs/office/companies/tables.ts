/** The client companies. A company's `id` is the tenant of its jobs. */
export const companyTables: ReadonlyArray<string> = [
  `create schema if not exists office`,
  `create table office.company (
    id text primary key,
    name text not null,
    tax_number text not null unique check (tax_number ~ '^[0-9]{8}$'),
    group_name text,
    active boolean not null default true,
    digest boolean not null default true,
    interval_minutes integer not null default 15 check (interval_minutes > 0),
    sync_from timestamptz not null,
    nav_credentials text,
    imported_at timestamptz not null
  )`,
]
