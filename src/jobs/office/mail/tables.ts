export const mailTables = `
create table office.mail_account (
  name text primary key,
  protocol text not null check (protocol in ('imap', 'smtp')),
  host text not null,
  port integer not null,
  security text not null,
  username text,
  sender text, -- the From of outgoing mail
  login text not null, -- password, oauth or none
  credentials text -- encrypted
);
create unique index mail_account_one_smtp on office.mail_account (protocol) where protocol = 'smtp';

create table office.mail_task (
  name text primary key,
  account text not null references office.mail_account,
  company_id text references office.company on update cascade on delete cascade,
  mailbox text not null,
  filter jsonb not null, -- from, subject, attachment
  timing jsonb not null,
  since timestamptz not null,
  active boolean not null default true,
  revision integer not null default 1, -- so that a run cannot move the cursor of a task that changed under it
  uid_validity text,
  last_uid bigint not null default 0,
  checked_at timestamptz
);
`

export const mailOwners = `
alter table office.mail_account
  add column company_id text references office.company on update cascade on delete cascade; -- null: the office's own
alter table office.mail_task add column failure jsonb; -- why its last run failed, by language
`
