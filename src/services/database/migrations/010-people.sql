-- A recipient with a role is a user, who can sign in. One without is only notified.
alter table cronqueue.recipient
  add role text check (role in ('admin', 'operator', 'viewer')),
  add password_hash text;
-- People sign in with their name in any letter case.
create unique index recipient_user_name on cronqueue.recipient (lower(id)) where role is not null;
create index recipient_tenant_recipient on cronqueue.recipient_tenant (recipient_id);
create index group_member_tenant on cronqueue.group_member (tenant);

create table cronqueue.recipient_group (
  recipient_id text not null references cronqueue.recipient on delete cascade,
  group_name text not null,
  primary key (recipient_id, group_name)
);

-- Sessions, personal tokens and one-time links. Only a digest of each secret is kept.
create table cronqueue.credential (
  id bigint generated always as identity primary key,
  digest text not null unique,
  kind text not null check (kind in ('session', 'token', 'link')),
  user_id text not null references cronqueue.recipient on delete cascade,
  label text,
  created_at timestamptz not null default cronqueue.now(),
  expires_at timestamptz
);
create index credential_user on cronqueue.credential (user_id);

-- Passwords tried for a name since its last right one. The name is kept as a digest, because people type passwords there.
create table cronqueue.password_guess (
  name_digest text primary key,
  guesses int not null,
  next_at timestamptz not null
);
