-- How the columns of a job's row follow from what was asked for.

-- Where a job came from: 2 for a batch's item, 1 for a job that another enqueued, 0 for the rest.
create or replace function cronqueue.band_of(batch_id bigint, parent_id bigint) returns smallint language sql immutable
  as $$ select (case when $1 is not null then 2 when $2 is not null then 1 else 0 end)::smallint $$;

create or replace function cronqueue.state_at(run_at timestamptz, now timestamptz) returns cronqueue.job_state
  language sql immutable as $$ select case when $1 > $2 then 'scheduled'::cronqueue.job_state else 'ready' end $$;

-- A job expires once its day is over and it is more than five minutes late.
create or replace function cronqueue.expiry_of(run_at timestamptz, zone text) returns timestamptz language sql stable strict
  as $$ select greatest((date_trunc('day', $1 at time zone $2) + interval '1 day') at time zone $2, $1 + interval '5 minutes') $$;

-- p_options has a job's "at" or "delayMs", if it has either, and perhaps a "maxWaitMs" that cuts them short.
create or replace function cronqueue.due_time(p_options jsonb) returns timestamptz language sql stable as $$
  select least(cronqueue.now() + cronqueue.ms((p_options ->> 'maxWaitMs')::float8), coalesce((p_options ->> 'at')::timestamptz,
    cronqueue.now() + cronqueue.ms(coalesce((p_options ->> 'delayMs')::float8, 0))))
$$;

-- A job that has parents or is in a sequence begins as blocked. See order/blocked.sql.
create or replace function cronqueue.first_hold(p_meta jsonb) returns text language sql immutable
  as $$ select case when p_meta ?| '{after,sequence}' then 'blocked' end $$;

-- The value that per-key limits count by. Null for a type that names no field.
create or replace function cronqueue.limit_key_of(p_payload jsonb, p_field text) returns text language sql immutable
  as $$ select case when p_field is not null then left(coalesce(p_payload ->> p_field, ''), 200) end $$;

-- A job's row is written again when it is claimed and when it goes to history. To keep a large payload from being
-- copied each time, it is stored once in large_payload, and the rows have null in its place.
create or replace function cronqueue.is_large(p_payload jsonb) returns boolean language sql stable
  as $$ select pg_column_size(p_payload) > 1800 $$;

create or replace function cronqueue.inline_payload(p_payload jsonb) returns jsonb language sql stable
  as $$ select case when not cronqueue.is_large(p_payload) then p_payload end $$;

-- The payload of a row of job or history, wherever it is stored.
create or replace function cronqueue.payload_of(p_id bigint, p_inline jsonb) returns jsonb language plpgsql stable as $$
begin
  if p_inline is not null then return p_inline; end if;
  return (select body::jsonb from cronqueue.large_payload where job_id = p_id);
end $$;
