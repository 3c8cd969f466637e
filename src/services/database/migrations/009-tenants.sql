-- What people call a tenant. One that has no row here is shown by its id.
create table cronqueue.tenant_name (
  tenant text collate "C" primary key,
  name text not null
);

-- A tenant that is being erased. The row goes in the transaction that writes the audit log's line.
create table cronqueue.erasure (
  tenant text collate "C" primary key,
  name text, -- kept here, because a pack may drop the name before the last mention of it is found
  requested_by text not null,
  held_anything boolean not null,
  pending text[] not null -- the erasers that have not finished their part
);

-- The erasers that some instance has declared, so that an instance without one does not finish without it.
create table cronqueue.eraser (
  name text collate "C" primary key,
  declared_at timestamptz not null
);

alter table cronqueue.outbox add tenants text[]; -- whom the mail is about; null where its sender did not say

alter table cronqueue.job_type
  add title jsonb, -- by locale
  add retry_by_hand boolean not null default true;

alter table cronqueue.breaker add last_error_localized jsonb;
