/** A hand-over that a job has prepared. The file is in the database, so that any instance can serve it. */
export const handOverTables = `
create table office.hand_over (
  id bigint generated always as identity (maxvalue 9007199254740991) primary key,
  company_id text not null unique references office.company on delete cascade,
  from_day date,
  to_day date,
  language text not null,
  job_id bigint not null,
  asked_at timestamptz not null default cronqueue.now(),
  -- Null until all of its parts are stored.
  bytes bigint
);

create table office.hand_over_part (
  hand_over_id bigint not null references office.hand_over on delete cascade,
  -- Where in the file it begins.
  start bigint not null,
  content bytea not null,
  primary key (hand_over_id, start)
);
-- It is compressed already.
alter table office.hand_over_part alter content set storage external;
`
