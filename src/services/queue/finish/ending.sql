-- An ending is JSON that says how a run ended: {outcome, details, waitMs, retryAfterMs, followUps}. See ending.ts.
-- A success with nothing to keep has no ending at all, which keeps the common case small.

-- p_endings is keyed by job id, and may have the ending of all the others under "rest".
create or replace function cronqueue.ending_of(p_endings jsonb, p_id bigint) returns jsonb language sql stable
  as $$ select case when p_endings is not null then coalesce(p_endings -> p_id::text, p_endings -> 'rest') end $$;

create or replace function cronqueue.outcome_of(p_ending jsonb) returns text language sql immutable
  as $$ select coalesce(p_ending ->> 'outcome', 'succeeded') $$;

-- Whether the outcome ends the job. After the others it runs again.
create or replace function cronqueue.is_final(p_outcome text) returns boolean language sql immutable
  as $$ select p_outcome in ('succeeded', 'failed', 'cancelled', 'skipped', 'expired') $$;

-- Whether the dashboard's charts count a run with this outcome.
create or replace function cronqueue.is_charted(p_outcome text) returns boolean language sql immutable
  as $$ select p_outcome in ('succeeded', 'failed', 'retried') $$;

-- A run that has ended, as batches, schedules, limits and notifications are told of it. `details` has neither its log
-- nor its result. `job_goes_on` is also true after a final outcome, when a replacement takes over.
drop type if exists cronqueue.ended_run cascade;
create type cronqueue.ended_run as (
  id bigint, type text collate "C", tenant text collate "C", limit_key text collate "C", batch_id bigint,
  schedule_id bigint, meta jsonb, outcome text, details jsonb, job_goes_on boolean
);

-- Runs that end together, as lists of the same length in the order of `ids`. Times are milliseconds before now.
-- When the engine itself ends jobs that it has locked, it gives only `ids` and `endings`.
drop type if exists cronqueue.endings cascade;
create type cronqueue.endings as (worker int, ids bigint[], runs int[], started int[], ended int[], endings jsonb);
