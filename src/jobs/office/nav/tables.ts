const amounts = `net numeric, vat numeric, gross numeric, net_huf numeric, vat_huf numeric, gross_huf numeric`

/** Invoices and what their sync remembers. It comes after `companyTables`. */
export const navTables = `
-- The span of NAV's insertion time whose digest is stored in full.
create table office.nav_cursor (
  company_id text not null references office.company on delete cascade,
  direction text not null,
  synced_from timestamptz not null,
  synced_to timestamptz not null,
  primary key (company_id, direction)
);

create table office.invoice (
  id bigint generated always as identity primary key,
  company_id text not null references office.company on delete cascade,
  direction text not null check (direction in ('INBOUND', 'OUTBOUND')),
  supplier_tax_number text not null,
  number text not null,
  -- 0 outside a batch, so that it can be part of the key.
  batch_index integer not null default 0,
  -- NAV's id, or else its time, for each report of this number that was seen. The last is the current revision.
  transaction_ids text[] not null,
  reported_at timestamptz,
  operation text,
  category text,
  issue_date date,
  delivery_date date,
  payment_date date,
  payment_method text,
  supplier_name text,
  customer_tax_number text,
  customer_name text,
  currency text,
  exchange_rate numeric,
  ${amounts},
  original_number text,
  modification_index integer,
  labels text[] not null default '{}',
  line_count integer not null default 0,
  downloaded_at timestamptz,
  download_error text,
  -- The tag of the error that the company's users were last told of.
  told_error text,
  recoveries integer not null default 0,
  -- When orphan recovery next looks at it. Null once it is downloaded or given up.
  recover_at timestamptz,
  unique (number, supplier_tax_number, company_id, direction, batch_index)
);
create index invoice_of_company on office.invoice (company_id, id);
create index invoice_waiting on office.invoice (company_id) where downloaded_at is null;
create index invoice_to_recover on office.invoice (recover_at) where recover_at is not null;

create table office.invoice_xml (
  invoice_id bigint primary key references office.invoice on delete cascade,
  xml bytea not null
);

create table office.invoice_partner (
  invoice_id bigint not null references office.invoice on delete cascade,
  role text not null,
  name text,
  tax_number text,
  vat_code text,
  county_code text,
  group_member_tax_number text,
  foreign_tax_id text,
  vat_status text,
  country text,
  postal_code text,
  city text,
  street text,
  bank_account text,
  bank_account_valid boolean,
  primary key (invoice_id, role)
);

create table office.invoice_line (
  invoice_id bigint not null references office.invoice on delete cascade,
  position integer not null,
  line_number numeric,
  description text,
  quantity numeric,
  unit text,
  unit_price numeric,
  discount numeric,
  vat_rate numeric,
  vat_case text,
  ${amounts},
  operation text,
  original_line_number numeric,
  primary key (invoice_id, position)
);

create table office.invoice_vat_total (
  invoice_id bigint not null references office.invoice on delete cascade,
  position integer not null,
  vat_rate numeric,
  vat_case text,
  ${amounts},
  primary key (invoice_id, position)
);

create table office.label_rule (
  id integer generated always as identity primary key,
  company_id text not null references office.company on delete cascade,
  label text not null,
  partner text,
  text text,
  check (partner is not null or text is not null)
);
create index label_rule_of_company on office.label_rule (company_id);
`
