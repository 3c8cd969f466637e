/**
 * Plans cached while the queue was empty cost 40 to 80 times the CPU once a backlog comes, so the hot functions
 * leave the planner nothing but their indexes. Functions that they call inherit these settings.
 */
export const pinnedPlans = `set plan_cache_mode = force_generic_plan set jit = off
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
  set enable_hashjoin = off set enable_mergejoin = off`

/** The first half of each advisory lock's key: "cq" and a number, clear of what hosts use. */
export const locks = {
  migration: 0x63710001,
  worker: 0x63710002,
  jobType: 0x63710003,
  rate: 0x63710004,
  rescue: 0x63710005,
  retry: 0x63710006,
} as const

export const commonFunctions = `
create function cronqueue.ms(float8) returns interval language sql immutable
  as $$ select $1 * interval '1 millisecond' $$;

create function cronqueue.ms_between(timestamptz, timestamptz) returns float8 language sql immutable
  as $$ select date_part('epoch', $2 - $1) * 1000 $$;

create function cronqueue.band_of(batch_id bigint, parent_id bigint) returns smallint language sql immutable
  as $$ select (case when $1 is not null then 2 when $2 is not null then 1 else 0 end)::smallint $$;

create function cronqueue.state_at(run_at timestamptz, now timestamptz) returns cronqueue.job_state
  language sql immutable as $$ select case when $1 > $2 then 'scheduled'::cronqueue.job_state else 'ready' end $$;
`
