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
