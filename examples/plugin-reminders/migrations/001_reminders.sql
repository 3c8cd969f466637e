create table reminders (
  id serial primary key,
  user_id integer not null references auth.users (id) on delete cascade,
  title text not null,
  due_on date not null,
  sent_at timestamptz
);

create index reminders_waiting on reminders (due_on) where sent_at is null;
