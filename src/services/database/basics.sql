-- Small helpers that the other functions share.

create or replace function cronqueue.ms(float8) returns interval language sql immutable
  as $$ select $1 * interval '1 millisecond' $$;

create or replace function cronqueue.ms_between(timestamptz, timestamptz) returns float8 language sql immutable
  as $$ select date_part('epoch', $2 - $1) * 1000 $$;

-- The first half of an advisory lock's key: "cq" and a number, clear of what hosts use. Number 1 is the migration's.
create or replace function cronqueue.lock_class(p_name text) returns int language sql immutable as $$
  select x'63710000'::int
    + case p_name when 'worker' then 2 when 'type' then 3 when 'rate' then 4 when 'rescue' then 5 when 'retry' then 6 end
$$;
