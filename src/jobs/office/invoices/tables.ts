/** What month-end work needs from an invoice. The background job `invoice_reread` fills it in for earlier invoices. */
const details = `
alter table office.invoice
  -- The members, where a party is a VAT group.
  add supplier_group_member text,
  add customer_group_member text,
  add appearance text,
  add delivery_from date,
  add delivery_to date,
  add flags text[] not null default '{}',
  -- In lower-case hex. NAV gives it beside the XML.
  add electronic_hash text,
  add annulled_at timestamptz,
  -- The translations of download_error.
  add download_error_localized jsonb,
  -- The version of the reader that last read its XML.
  add read_version integer not null default 0;

alter table office.invoice_line
  add vat_content numeric, add vat_treatment text, add vat_reason text,
  add discount_rate numeric, add discount_description text,
  add advance boolean not null default false, add derived boolean not null default false;

alter table office.invoice_vat_total add vat_content numeric, add vat_treatment text, add vat_reason text;

-- Where set, invoices that name another member of the company's VAT group are not stored.
alter table office.company add vat_group_member text;

update office.invoice set supplier_group_member = members.supplier, customer_group_member = members.customer
from (
  select invoice_id, max(group_member_tax_number) filter (where role = 'supplier') as supplier,
    max(group_member_tax_number) filter (where role = 'customer') as customer
  from office.invoice_partner where group_member_tax_number is not null group by invoice_id) as members
where members.invoice_id = invoice.id;

create index invoice_to_reread on office.invoice (read_version, id)
  where downloaded_at is not null or download_error is not null;
create index invoice_by_hash on office.invoice (electronic_hash) where electronic_hash is not null;
create index invoice_modifying on office.invoice (original_number) where original_number is not null;
`

/**
 * One index for each order of the list, and for each filter that few invoices pass. Their expressions are repeated in
 * filter.ts. The functions are in this step because the indexes depend on them, so they can never change.
 */
const listing = `
-- lower() changes only ASCII letters in a database with the C locale, such as the embedded one.
create function office.folded(text) returns text language sql immutable parallel safe as $$
  select lower(translate($1, 'áéíóöőúüűÁÉÍÓÖŐÚÜŰ', 'aeiooouuuaeiooouuu') collate "C")
$$;

-- Sorts bytewise as Hungarians sort names: Á with A, Ö after O, Cs after C. No such collation is on every database.
create function office.name_order(text) returns text language sql immutable parallel safe as $$
  select replace(replace(replace(replace(replace(replace(replace(replace(replace(
    lower(translate(left($1, 40), 'áéíóúőűÁÉÍÓÚÖŐÜŰ"', 'aeiouöüaeiouööüü') collate "C"),
    'ö', 'o~'), 'ü', 'u~'), 'cs', 'c~'), 'gy', 'g~'), 'ly', 'l~'), 'ny', 'n~'), 'sz', 's~'), 'ty', 't~'), 'zs', 'z~')
$$;

create index invoice_by_issue on office.invoice (coalesce(issue_date, '-infinity'), id);
create index invoice_by_delivery on office.invoice (coalesce(delivery_date, issue_date, '-infinity'), id);
create index invoice_of_company_by_delivery on office.invoice (company_id, coalesce(delivery_date, issue_date, '-infinity'));
create index invoice_by_gross on office.invoice (coalesce(gross_huf, net_huf + vat_huf, 0), id);
create index invoice_by_partner on office.invoice (
  (office.name_order(coalesce(case direction when 'INBOUND' then supplier_name else customer_name end, '')) collate "C"), id);
create index invoice_of_other_category on office.invoice (category, id) where category <> 'NORMAL';
create index invoice_of_other_operation on office.invoice (operation, id) where operation <> 'CREATE';
create index invoice_flagged on office.invoice using gin (flags) where flags <> '{}';
create index invoice_labelled on office.invoice using gin (labels) where labels <> '{}';
create index invoice_annulled on office.invoice (id) where annulled_at is not null;
create index invoice_in_vat_group on office.invoice (company_id)
  where case direction when 'INBOUND' then customer_group_member else supplier_group_member end is not null;
`

/**
 * The text that a search looks in, indexed by every three letters in a row. That is what pg_trgm does, but an extension
 * cannot be installed everywhere. It has a table of its own so that a download or a label does not write the index again.
 */
const search = `
create table office.invoice_search (
  invoice_id bigint primary key references office.invoice on delete cascade,
  -- The other party's name and tax numbers.
  partner text not null,
  -- The number, and the company's own name and tax numbers.
  rest text not null
);

-- The high cost tells the planner to use the index rather than call this for each row.
create function office.trigrams(text) returns text[] language plpgsql immutable parallel safe cost 10000 as $$
begin
  return array(select substr($1, start, 3) from generate_series(1, length($1) - 2) as start);
end $$;

create function office.search_row(i office.invoice) returns table (invoice_id bigint, partner text, rest text)
language sql stable as $$
  select i.id,
    office.folded(case i.direction when 'INBOUND' then supplier else customer end),
    office.folded(i.number || ' ' || case i.direction when 'INBOUND' then customer else supplier end)
  from (select concat_ws(' ', i.supplier_name, i.supplier_tax_number, i.supplier_group_member) as supplier,
    concat_ws(' ', i.customer_name, i.customer_tax_number, i.customer_group_member) as customer) as parties
$$;

create function office.index_invoice() returns trigger language plpgsql as $$
begin
  insert into office.invoice_search as known select * from office.search_row(new)
  on conflict (invoice_id) do update set partner = excluded.partner, rest = excluded.rest
  where (known.partner, known.rest) <> (excluded.partner, excluded.rest);
  return null;
end $$;

insert into office.invoice_search select found.* from office.invoice as i, office.search_row(i) as found;
create index invoice_search_trigrams on office.invoice_search using gin ((office.trigrams(partner || ' ' || rest) collate "C"));

-- A trigger, so that it also covers what an older build stores during a deploy.
create trigger index_invoice
  after insert or update of supplier_name, supplier_group_member, customer_name, customer_tax_number, customer_group_member
  on office.invoice for each row execute function office.index_invoice();
`

export const invoiceDetails = [details, listing, search].join("")
