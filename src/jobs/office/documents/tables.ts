/** The bytes are in the database, so that every instance can read them and one backup holds everything. */
export const documentTables = `
create table office.document (
  id bigint generated always as identity (maxvalue 9007199254740991) primary key,
  company_id text,
  name text not null,
  content_type text not null,
  bytes integer not null,
  sha256 text not null,
  mail jsonb, -- task, from, subject, messageId; null for an upload
  stored_at timestamptz not null default cronqueue.now(),
  text_state text not null, -- pending, extracted, scanned, encrypted, broken; none for other files than PDF
  pages integer,
  text text,
  content bytea not null
);
create unique index document_once on office.document (coalesce(company_id, ''), sha256);
`

const reading = `
alter table office.document
  -- The archive or message that it came out of, the outermost of those, and how many there are around it.
  add parent_id bigint references office.document on delete set null,
  add root_id bigint,
  add depth integer not null default 0,
  -- How many files came out of it.
  add files integer,
  add ocr boolean not null default false,
  -- Why it was not read in full, in both languages.
  add note jsonb,
  -- It arrived with no company, so the same bytes with no company are not stored again.
  add came_unfiled boolean not null default false,
  -- It has no company, because the one that it belongs to has the same bytes already.
  add copy_of bigint references office.document on delete cascade,
  -- False where a person has said so.
  add needs_invoice boolean not null default true,
  add matched_at timestamptz;

create index document_of_company on office.document (company_id, id);
create index document_in_parent on office.document (parent_id) where parent_id is not null;
create index document_in_root on office.document (root_id) where root_id is not null;
create index document_copy on office.document (copy_of) where copy_of is not null;
create index document_came_unfiled on office.document (sha256) where came_unfiled;
create index document_never_matched on office.document (id) where matched_at is null;
`

const matching = `
-- What is left of an invoice's number without its punctuation, and with the characters that OCR confuses made equal.
-- OCR also miscounts a long run of zeros. An index depends on this function, so it can never change.
create function office.number_key(text) returns text language sql immutable parallel safe as $$
  select regexp_replace(
    translate(regexp_replace(office.folded($1) collate "C", '[^a-z0-9]', '', 'g'), 'oqilsbz', '0011582'), '0{4,}', '000', 'g')
$$;
create index invoice_by_number_key on office.invoice (office.number_key(number), company_id);

-- What a search and a new invoice look for in a document.
create table office.document_clue (
  document_id bigint primary key references office.document on delete cascade,
  -- Its name and text, folded.
  words text not null,
  number_keys text[] not null,
  tax_numbers text[] not null,
  -- SHA-256 and SHA3-512, the two that NAV allows for an electronic invoice.
  hashes text[] not null
);
-- With fastupdate, each look-up would also read through a list of the latest entries.
create index document_by_clue on office.document_clue using gin ((number_keys || hashes)) with (fastupdate = off);

create table office.document_match (
  document_id bigint not null references office.document on delete cascade,
  invoice_id bigint not null references office.invoice on delete cascade,
  state text not null check (state in ('matched', 'suggested', 'rejected')),
  -- What a match rests on, or why a suggestion is not a match. Only a person changes a row that says 'person'.
  reason text not null,
  primary key (document_id, invoice_id)
);
create index document_match_of_invoice on office.document_match (invoice_id, state);

-- Today counts the documents that lack an invoice. They are few among many, so they have an index, which needs a column.
alter table office.document add has_invoice boolean not null default false;
create index document_lacking_invoice on office.document (id) include (company_id, matched_at)
  where needs_invoice and copy_of is null and coalesce(files, 0) = 0 and not has_invoice;

create function office.note_match() returns trigger language plpgsql as $$
declare
  changed bigint := coalesce(new.document_id, old.document_id);
begin
  -- Locked first, so that the next statement sees a match that someone else has just made.
  perform from office.document where id = changed for no key update;
  update office.document set has_invoice = not has_invoice
  where id = changed
    and has_invoice <> exists (select from office.document_match where document_id = changed and state = 'matched');
  return null;
end $$;

create trigger note_match after insert or update or delete on office.document_match
  for each row execute function office.note_match();

-- Invoices that are new or have changed, until their papers have been looked for.
create table office.invoice_news (invoice_id bigint not null);

create function office.note_invoice_news() returns trigger language plpgsql as $$
begin
  insert into office.invoice_news values (new.id);
  return null;
end $$;

-- A trigger, so that it also covers what an older build stores during a deploy.
create trigger note_invoice_news after insert or update of downloaded_at on office.invoice
  for each row execute function office.note_invoice_news();
`

const uploadLinks = `
create table office.upload_link (
  id bigint generated always as identity (maxvalue 9007199254740991) primary key,
  company_id text not null references office.company on delete cascade,
  -- The SHA-256 of its token. Null once it is closed.
  token_hash text unique,
  created_at timestamptz not null default cronqueue.now(),
  expires_at timestamptz not null,
  files integer not null default 0,
  bytes bigint not null default 0
);
create index upload_link_of_company on office.upload_link (company_id);
`

export const paperTables = [reading, matching, uploadLinks].join("")

/** Indexes a document's words by every three bytes in a row, so that a search need not read every document. */
export const documentSearch = `
-- Unlike office.trigrams, which is for short texts, it takes time in proportion to the length: a byte is found without
-- counting the characters before it, and a word that is repeated is cut up once. An index depends on it, so it can never change.
create function office.word_trigrams(text) returns bytea[] language plpgsql immutable parallel safe cost 10000 as $$
begin
  return array(
    select distinct substr(bytes, start, 3)
    from (select distinct convert_to(word, 'UTF8') as bytes from string_to_table(replace($1, E'\\n', ' '), ' ') as word) as words,
      generate_series(1, length(bytes) - 2) as start);
end $$;

create index document_by_trigram on office.document_clue using gin (office.word_trigrams(words));
`
