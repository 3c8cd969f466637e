-- The working days that each calendar's source gave at its last good read. Each schedule's timing has a copy.
create table cronqueue.calendar (
  name text collate "C" primary key,
  days text not null -- as packDays in domain/schedules/working-days.ts writes them
);
