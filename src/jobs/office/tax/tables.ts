export const taxTables = `
create table office.tax_user (
  name text primary key,
  credentials text not null, -- encrypted
  activated boolean not null default false,
  companies jsonb -- the ids that this person represents; null for every NAV company
);

-- NAV's terms let a user see 90 days of the calls made in their name.
create table office.tax_call (
  id bigint generated always as identity (maxvalue 9007199254740991) primary key,
  user_name text not null references office.tax_user on delete cascade,
  called_at timestamptz not null default cronqueue.now(),
  operation text not null,
  tax_number text,
  result text not null
);
create index tax_call_time on office.tax_call (called_at);

-- A row for each change, so a company's newest row of a kind is its present state.
create table office.tax_result (
  id bigint generated always as identity (maxvalue 9007199254740991) primary key,
  company_id text not null references office.company on update cascade on delete cascade,
  kind text not null, -- account, missing_returns or debt
  value jsonb not null, -- amounts are decimal text; JSON null is NAV's "no data"
  changed_at timestamptz not null default cronqueue.now(),
  checked_at timestamptz not null default cronqueue.now()
);
create index tax_result_newest on office.tax_result (company_id, kind, id);
`

export const taxFailures = `
-- The queries whose latest try failed. A success deletes its row.
create table office.tax_failure (
  company_id text not null references office.company on update cascade on delete cascade,
  kind text not null,
  tag text not null,
  text jsonb not null, -- by language
  job_id bigint,
  failed_at timestamptz not null default cronqueue.now(),
  primary key (company_id, kind)
);

-- What NAV's support asks for about a call that failed.
alter table office.tax_call add message_id text, add result_message text;
`
