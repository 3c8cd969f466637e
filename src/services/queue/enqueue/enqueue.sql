-- How jobs get into the queue. One call adds jobs of one type, given as lists of the same length: payloads, tenants
-- and options. The last two are null where no job has any. p_defaults has the type's "priority", "expiryZone" and
-- "limitKey", and is null where the caller does not know the type.

-- The common case: jobs that are due now, and have nothing but a payload and a tenant.
create or replace function cronqueue.insert_plain_jobs(p_type text, p_defaults jsonb, p_payloads jsonb, p_tenants text[])
returns bigint[] language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_priority constant smallint := coalesce((p_defaults ->> 'priority')::smallint, 0);
  v_key_field constant text := p_defaults ->> 'limitKey';
  v_expires_at constant timestamptz := cronqueue.expiry_of(v_now, p_defaults ->> 'expiryZone');
  v_ids bigint[];
begin
  with added as (
    insert into cronqueue.job (created_at, run_at, state, priority, type, tenant, payload, limit_key, expires_at)
    select v_now, v_now, 'ready', v_priority, p_type, coalesce(tenant, ''), cronqueue.inline_payload(payload),
      cronqueue.limit_key_of(payload, v_key_field), v_expires_at
    from (select jsonb_array_elements(p_payloads) as payload, unnest(p_tenants) as tenant) given
    returning id)
  select array_agg(id) into v_ids from added;
  return v_ids;
end $$;

-- Inserts jobs under the ids p_ids. Returns the places in the lists of those whose key an unfinished job already has.
create or replace function cronqueue.insert_jobs(
  p_type text, p_defaults jsonb, p_ids bigint[], p_payloads jsonb, p_tenants text[], p_options jsonb
) returns int[] language plpgsql as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_added bigint[];
begin
  with added as (
    insert into cronqueue.job (id, created_at, run_at, state, hold, band, priority, type, tenant, payload, unique_key,
      limit_key, expires_at, batch_id, parent_id, schedule_id, meta)
    select id, v_now, due, case when hold is null then cronqueue.state_at(due, v_now) else 'ready' end, hold,
      cronqueue.band_of(batch_id, parent_id),
      coalesce((options ->> 'priority')::smallint, (p_defaults ->> 'priority')::smallint, 0), p_type, coalesce(tenant, ''),
      cronqueue.inline_payload(payload), options ->> 'key', cronqueue.limit_key_of(payload, p_defaults ->> 'limitKey'),
      case when options ? 'schedule' then (options ->> 'expiresAt')::timestamptz
        when batch_id is null then cronqueue.expiry_of(due, p_defaults ->> 'expiryZone') end,
      batch_id, parent_id, (options ->> 'schedule')::bigint,
      case when batch_id is null then options -> 'meta' else cronqueue.item_meta(batch_id, options -> 'meta') end
    from (select unnest(p_ids) as id, jsonb_array_elements(p_payloads) as payload, unnest(p_tenants) as tenant,
            jsonb_array_elements(p_options) as options) given,
      lateral (select cronqueue.due_time(options) as due, (options ->> 'batch')::bigint as batch_id,
        (options ->> 'parent')::bigint as parent_id, cronqueue.first_hold(options -> 'meta') as hold offset 0) derived
    -- In key order, so that two callers with the same keys cannot deadlock.
    order by case when options ? 'key' then coalesce(tenant, '') end collate "C", options ->> 'key' collate "C", id
    on conflict (type, tenant, unique_key) where unique_key is not null do nothing
    returning id)
  select array_agg(id) into v_added from added;
  if cardinality(v_added) = cardinality(p_ids) then return '{}'; end if;
  return array(select place from unnest(p_ids) with ordinality given(id, place) where id not in (select unnest(v_added)));
end $$;

-- Returns the jobs' ids in order. Where an unfinished job already had the key, it gives that job's id, negated.
create or replace function cronqueue.insert_jobs_with_options(
  p_type text, p_defaults jsonb, p_payloads jsonb, p_tenants text[], p_options jsonb
) returns bigint[] language plpgsql as $$
declare
  v_ids bigint[] := array(
    select coalesce((options ->> 'id')::bigint, nextval('cronqueue.job_id')) from jsonb_array_elements(p_options) options);
  v_place int;
  v_first bigint;
begin
  foreach v_place in array cronqueue.insert_jobs(p_type, p_defaults, v_ids, p_payloads, p_tenants, p_options) loop
    -- The job with the same key may end at any moment. We go on until we have either met it or taken its place.
    loop
      v_first := cronqueue.meet_duplicate(p_type, p_defaults, p_payloads -> v_place - 1,
        coalesce(p_tenants[v_place], ''), p_options -> v_place - 1);
      exit when v_first is not null;
      exit when cardinality(cronqueue.insert_jobs(p_type, p_defaults, array[v_ids[v_place]],
        jsonb_build_array(p_payloads -> v_place - 1), array[p_tenants[v_place]], jsonb_build_array(p_options -> v_place - 1))) = 0;
    end loop;
    if v_first is not null then v_ids[v_place] := -v_first; end if;
  end loop;
  return v_ids;
end $$;

-- Stores jobs, and wakes no one. Returns the ids in order, negated for duplicates.
create or replace function cronqueue.store_jobs(p_type text, p_defaults jsonb, p_payloads jsonb, p_tenants text[], p_options jsonb)
returns bigint[] language plpgsql as $$
declare
  v_ids bigint[];
begin
  if p_defaults is null then
    select jsonb_build_object('priority', priority, 'expiryZone', case when expiry <> 'keep' then zone end, 'limitKey', limit_key)
    into p_defaults from cronqueue.job_type where name = p_type;
  end if;

  if p_options is null then
    v_ids := cronqueue.insert_plain_jobs(p_type, p_defaults, p_payloads, p_tenants);
  else
    v_ids := cronqueue.insert_jobs_with_options(p_type, p_defaults, p_payloads, p_tenants, p_options);
  end if;

  if cronqueue.is_large(p_payloads) then
    -- A later job of this call may have replaced the payload already.
    insert into cronqueue.large_payload (job_id, body)
    select id, payload::text from (select unnest(v_ids) as id, jsonb_array_elements(p_payloads) as payload) given
    where id > 0 and cronqueue.is_large(payload)
    on conflict do nothing;
  end if;
  if p_options is null then return v_ids; end if;

  -- Jobs that come with their ids are part of a graph, and store_graph orders them once it has stored them all.
  if p_options @? '$[*].meta ? (exists(@.after) || exists(@.sequence))' and not p_options -> 0 ? 'id' then
    perform cronqueue.order_new_jobs(v_ids, p_options);
  end if;
  perform cronqueue.join_batches(v_ids, p_options);
  return v_ids;
end $$;

-- Stores jobs and wakes the workers. p_origin names the calling instance, which wakes its own.
create or replace function cronqueue.add_jobs(
  p_type text, p_defaults jsonb, p_payloads jsonb, p_tenants text[], p_options jsonb, p_origin text
) returns bigint[] language plpgsql set jit = off as $$
begin
  perform pg_notify('cronqueue', '{"_tag":"JobsAvailable","origin":"' || p_origin || '"}');
  return cronqueue.store_jobs(p_type, p_defaults, p_payloads, p_tenants, p_options);
end $$;
