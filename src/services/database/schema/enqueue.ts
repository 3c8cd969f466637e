import { limits } from "../../../domain/limits.ts"

/** Raised for a job that cannot be accepted. Its message is fit to show. */
export const refusedCode = "CQ001"

export const enqueueFunctions = `
-- A job expires once its day is over and it is more than five minutes late.
create function cronqueue.expiry_of(run_at timestamptz, zone text) returns timestamptz language sql stable strict
  as $$ select greatest((date_trunc('day', $1 at time zone $2) + interval '1 day') at time zone $2, $1 + interval '5 minutes') $$;

-- Adds jobs of one type. p_options is null, or has one object for each payload. p_defaults is null where the caller
-- does not know the type. Returns the ids in order, negated where an unfinished job already had the key.
create function cronqueue.add_jobs(
  p_type text, p_defaults jsonb, p_payloads jsonb, p_tenants text[], p_options jsonb, p_origin text
) returns bigint[] language plpgsql set jit = off as $$
declare
  v_now constant timestamptz := cronqueue.now();
  v_priority smallint := p_defaults ->> 'priority';
  v_zone text := p_defaults ->> 'expiryZone';
  v_key_field text := p_defaults ->> 'limitKey';
  v_ids bigint[];
  v_rows cronqueue.job[];
  v_row cronqueue.job;
  v_new bigint[];
  v_first bigint;
  v_join record;
  v_cancelling boolean;
begin
  if p_defaults is null then
    select priority, case when expiry <> 'keep' then zone end, limit_key into v_priority, v_zone, v_key_field
    from cronqueue.job_type where name = p_type;
  end if;
  v_priority := coalesce(v_priority, 0);

  if p_options is null then
    with added as (
      insert into cronqueue.job (created_at, run_at, state, priority, type, tenant, payload, limit_key, expires_at)
      select v_now, v_now, 'ready', v_priority, p_type, coalesce(tenant, ''), payload,
        case when v_key_field is not null then left(coalesce(payload ->> v_key_field, ''), ${limits.nameLength}) end,
        (select cronqueue.expiry_of(v_now, v_zone))
      from (select jsonb_array_elements(p_payloads) as payload, unnest(p_tenants) as tenant) given
      returning id)
    select array_agg(id) into v_ids from added;
  else
    v_ids := array(select nextval('cronqueue.job_id') from generate_series(1, jsonb_array_length(p_payloads)));
    -- In key order, so that two callers with the same keys cannot deadlock.
    v_rows := array(
      select row(id, v_now, due, null, cronqueue.state_at(due, v_now), null, 0, 0,
        cronqueue.band_of((o ->> 'batch')::bigint, (o ->> 'parent')::bigint),
        coalesce((o ->> 'priority')::smallint, v_priority), 0, false, false, p_type, coalesce(tenant, ''), payload,
        o ->> 'key',
        case when v_key_field is not null then left(coalesce(payload ->> v_key_field, ''), ${limits.nameLength}) end,
        case when o ? 'schedule' then (o ->> 'expiresAt')::timestamptz
          when not o ? 'batch' then cronqueue.expiry_of(due, v_zone) end,
        o ->> 'batch', o ->> 'parent', o ->> 'schedule',
        case when o ? 'batch' then nullif(
          (select meta - 'notify' from cronqueue.batch b where b.id = (o ->> 'batch')::bigint) || coalesce(o -> 'meta', '{}'), '{}')
          else o -> 'meta' end,
        null, null, o -> 'replace')::cronqueue.job
      from (select unnest(v_ids) as id, jsonb_array_elements(p_payloads) as payload, unnest(p_tenants) as tenant,
              jsonb_array_elements(p_options) as o) given,
        lateral (select coalesce((o ->> 'at')::timestamptz,
          v_now + cronqueue.ms(coalesce((o ->> 'delayMs')::float8, 0))) as due) timing
      order by case when o ? 'key' then coalesce(tenant, '') end collate "C", o ->> 'key' collate "C", id);
    v_new := cronqueue.insert_jobs(v_rows);

    if cardinality(v_new) < cardinality(v_ids) then
      for v_row in select * from unnest(v_rows) r where r.id not in (select unnest(v_new)) loop
        loop -- until the first job is found, or has finished and left room
          v_first := cronqueue.meet_duplicate(v_row);
          exit when v_first is not null or cardinality(cronqueue.insert_jobs(array[v_row])) = 1;
        end loop;
        if v_first is null then v_new := v_new || v_row.id;
        else v_ids[array_position(v_ids, v_row.id)] := -v_first; end if;
      end loop;
    end if;

    for v_join in
      select batch_id, count(*) as jobs, array_agg(id) as ids, bool_and(parent_id is not null) as by_items from unnest(v_rows) r
      where batch_id is not null and r.id in (select unnest(v_new)) group by batch_id order by batch_id
    loop
      update cronqueue.batch set total = total + v_join.jobs, updated_at = v_now,
        skipped = skipped + case when state = 'cancelling' then v_join.jobs else 0 end
      where id = v_join.batch_id and (state in ('open', 'running') or (state = 'cancelling' and v_join.by_items))
      returning state = 'cancelling' into v_cancelling;
      if not found then
        raise 'batch % has finished or does not exist. Create a new one.', v_join.batch_id using errcode = '${refusedCode}';
      end if;
      -- An item that has not heard of the cancel yet may succeed, but what it adds must not keep the batch going.
      if v_cancelling then perform cronqueue.withdraw(v_join.ids, 'cancelled', '{"reason":"Its batch was cancelled."}'); end if;
    end loop;
  end if;

  perform pg_notify('cronqueue', '{"_tag":"JobsAvailable","origin":"' || p_origin || '"}');
  return v_ids;
end $$;

create function cronqueue.insert_jobs(p_rows cronqueue.job[]) returns bigint[] language plpgsql as $$
declare
  v_new bigint[];
begin
  with added as (
    insert into cronqueue.job (id, created_at, run_at, state, band, priority, type, tenant, payload, unique_key,
      limit_key, expires_at, batch_id, parent_id, schedule_id, meta)
    select id, created_at, run_at, state, band, priority, type, tenant, payload, unique_key,
      limit_key, expires_at, batch_id, parent_id, schedule_id, meta
    from unnest(p_rows)
    on conflict (type, tenant, unique_key) where unique_key is not null do nothing
    returning id)
  select coalesce(array_agg(id), '{}') into v_new from added;
  return v_new;
end $$;

-- The id of the unfinished job with p_job's key, if there is one. A replacement that meets a running job is kept
-- beside it, and takes its place when the run ends.
create function cronqueue.meet_duplicate(p_job cronqueue.job) returns bigint language plpgsql as $$
declare
  v_first record;
begin
  if p_job.replacement is null then
    return (select id from cronqueue.job where type = p_job.type and tenant = p_job.tenant and unique_key = p_job.unique_key);
  end if;
  select id, state into v_first from cronqueue.job
  where type = p_job.type and tenant = p_job.tenant and unique_key = p_job.unique_key for update;
  if v_first.state = 'running' then
    update cronqueue.job set replacement = jsonb_build_object('payload', p_job.payload, 'runAt', p_job.run_at,
      'limitKey', p_job.limit_key, 'priority', p_job.priority)
    where id = v_first.id;
  else
    update cronqueue.job set payload = p_job.payload, run_at = p_job.run_at, state = p_job.state, attempts = 0,
      priority = p_job.priority, limit_key = p_job.limit_key, checkpoint = null,
      expires_at = case when batch_id is null then p_job.expires_at end
    where id = v_first.id;
  end if;
  return v_first.id;
end $$;

-- The public way in for any client, inside its own transaction.
create function cronqueue.enqueue(
  type text, payload jsonb default '{}', tenant text default null, key text default null,
  run_at timestamptz default null, priority int default null,
  "user" text default null, feature text default null, batch bigint default null, notify text default null
) returns bigint language plpgsql as $$
declare
  v_bytes constant int := octet_length(payload::text);
  v_problem constant text := case
    when coalesce(type, '') = '' then 'its type is empty. Name a job type.'
    when key = '' then 'its key is empty. Pass null for no key.'
    when greatest(length(type), length(tenant), length(key), length("user"), length(feature), length(notify)) > ${limits.nameLength}
      then 'its type, tenant, key, user, feature and notify may have ${limits.nameLength} characters each. Shorten them.'
    when abs(priority::bigint) > ${limits.priority} then 'its priority must be from -${limits.priority} to ${limits.priority}.'
    when run_at < '1970-01-01Z' or run_at >= '9999-01-01Z' then 'its time must be a date from 1970 to 9998.'
    when notify not in ('true', 'false') and notify !~ '^[^\\s@,;<>]+@[^\\s@,;<>]+$'
      then 'its notify must be true or one e-mail address.'
    when v_bytes > ${limits.payloadBytes}
      then format('its payload is %s bytes and the limit is ${limits.payloadBytes}. Store the data elsewhere and pass its id.', v_bytes)
    when jsonb_path_exists(payload, 'strict $.**{${limits.payloadDepth}} ? (@.type() == "object" || @.type() == "array")')
      then 'its payload is nested more than ${limits.payloadDepth} levels deep. Flatten it.'
  end;
  v_options constant jsonb := jsonb_strip_nulls(jsonb_build_object(
    'key', key, 'at', run_at, 'priority', priority, 'batch', batch,
    'meta', nullif(jsonb_strip_nulls(jsonb_build_object('user', "user", 'feature', feature,
      'notify', case when notify = 'true' then 'true' else to_jsonb(nullif(notify, 'false')) end)), '{}')));
begin
  if v_problem is not null then
    raise 'Cannot enqueue "%": %', left(type, ${limits.nameLength}), v_problem using errcode = '${refusedCode}';
  end if;
  return abs((cronqueue.add_jobs(type, null, jsonb_build_array(coalesce(payload, '{}')), array[tenant],
    case when v_options <> '{}' then jsonb_build_array(v_options) end, 'sql'))[1]);
end $$;
`
