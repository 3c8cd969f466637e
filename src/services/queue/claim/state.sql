-- What the claim's functions read, and what they hand to each other.

-- The jobs that a claim chooses from, in the index job_claimable. `place` is the row's address, which is the quickest
-- way back to a row that we have locked.
create or replace view cronqueue.claimable as
select ctid as place, id, type, band, priority, tenant, run_at, limit_key from cronqueue.job
where state = 'ready' and hold is null and rescues = 0 and (expires_at is null or expires_at > cronqueue.now());

-- One claim in progress. Each function takes it, adds the jobs that it has taken, and returns it.
drop type if exists cronqueue.claim_state cascade;
create type cronqueue.claim_state as (
  -- What the worker asks for. ClaimRequest in claim.ts explains each.
  worker int, epoch int, concurrency int, number bigint, types text[], wanted int, free_slots int, expects_few boolean,
  instance_room jsonb, busy_by_band int[], pass_jobs int, pass_used_by_band int[], turns jsonb, floors jsonb,
  -- Of `types`, those that have any limit. Each is a lane of its own, and the rest share one.
  limited_types text[],
  -- Where the walk is. `stage` is 'alone', 'rescued' or 'ordinary'. A band is `yielding` while it keeps to its half.
  stage text, band smallint, priority smallint, yielding boolean,
  -- How much more work on holds the current lane may do before it leaves the rest to the next claim. See holds.sql.
  effort_left int,
  -- What a lane leaves behind when that runs out: the last tenant that it got to, the types of the paused tenants that
  -- it met, and whether it may have had more jobs to start, which lower priorities must then not overtake.
  last_tenant text, types_of_paused text[], lane_is_unfinished boolean,
  reviews_requested boolean,
  -- The answer. ClaimAnswer in claim.ts explains each.
  blocks text[], last_id bigint, more boolean, contended boolean, wants_slots boolean, limit_wait_ms float8
);

-- One tenant's turn: the types of which it has jobs, how many jobs it gets now, and how many more of this turn it is
-- owed because the claim is full.
drop type if exists cronqueue.turn cascade;
create type cronqueue.turn as (tenant text collate "C", types text[], quota int, owed int);

-- Claimed rows leave dead entries in the index until vacuum removes them, and every claim would scan past them. So the
-- worker may pass a floor for each type: a time before which it has found no job. See floors.sql.
create or replace function cronqueue.floor_of(p_floors jsonb, p_type text) returns timestamptz language sql stable
  as $$ select coalesce((p_floors ->> p_type)::timestamptz, '-infinity') $$;
