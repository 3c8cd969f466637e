-- The public way in for any client, inside its own transaction. Its limits are those of domain/limits.ts.
create or replace function cronqueue.enqueue(
  type text, payload jsonb default '{}', tenant text default null, key text default null,
  run_at timestamptz default null, priority int default null,
  "user" text default null, feature text default null, batch bigint default null, notify text default null,
  sequence text default null, after bigint[] default null, after_any_end boolean default false,
  replace boolean default false, max_wait interval default null, delay interval default null
) returns bigint language plpgsql as $$
declare
  v_bytes constant int := octet_length(payload::text);
  v_problem constant text := case
    when coalesce(type, '') = '' then 'its type is empty. Name a job type.'
    when key = '' then 'its key is empty. Pass null for no key.'
    when sequence = '' then 'its sequence is empty. Pass null for no sequence.'
    when greatest(length(sequence), length(type), length(tenant), length(key), length("user"), length(feature), length(notify)) > 200
      then 'its type, tenant, key, sequence, user, feature and notify may have 200 characters each. Shorten them.'
    when abs(priority::bigint) > 32767 then 'its priority must be from -32767 to 32767.'
    when run_at < '1970-01-01Z' or run_at >= '9999-01-01Z' then 'its time must be a date from 1970 to 9998.'
    when run_at is not null and delay is not null then 'its time is given twice. Use either run_at or delay.'
    when delay not between interval '-365000 days' and interval '365000 days' then 'its delay must be finite, such as ''5 minutes''.'
    when notify not in ('true', 'false') and notify !~ '^[^\s@,;<>]+@[^\s@,;<>]+$'
      then 'its notify must be true or one e-mail address.'
    when array_ndims(after) > 1 then 'its "after" must be a list of jobs'' ids.'
    when array_position(after, null) is not null then 'its "after" has a null in it. Pass only jobs'' ids.'
    when cardinality(after) > 1000
      then format('its "after" names %s jobs, and the limit is 1000. For more, use a batch with a follow-up.', cardinality(after))
    when replace and key is null then 'replace needs a key to find the first job by.'
    when max_wait is not null and replace is not true then 'max_wait needs replace and a key.'
    when max_wait not between interval '0' and interval '365000 days' then 'its max_wait must be a finite delay, such as ''5 minutes''.'
    when v_bytes > 1048576
      then format('its payload is %s bytes and the limit is 1048576. Store the data elsewhere and pass its id.', v_bytes)
    when jsonb_path_exists(payload, 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")')
      then 'its payload is nested more than 64 levels deep. Flatten it.'
  end;
  v_options constant jsonb := jsonb_strip_nulls(jsonb_build_object(
    'key', key, 'at', run_at, 'priority', priority, 'batch', batch,
    'delayMs', date_part('epoch', case when delay < interval '0' then interval '0' else delay end) * 1000,
    'replace', nullif(replace, false), 'maxWaitMs', date_part('epoch', max_wait) * 1000,
    'after', nullif(after, '{}'), 'afterAnyEnd', nullif(after_any_end, false),
    'meta', nullif(jsonb_strip_nulls(jsonb_build_object('user', "user", 'feature', feature,
      'sequence', sequence, 'after', nullif(cardinality(after) > 0, false),
      'notify', case when notify = 'true' then 'true' else to_jsonb(nullif(notify, 'false')) end)), '{}')));
begin
  if v_problem is not null then
    raise 'Cannot enqueue "%": %', left(type, 200), v_problem using errcode = 'CQ001';
  end if;
  return abs((cronqueue.add_jobs(type, null, jsonb_build_array(coalesce(payload, '{}')), array[tenant],
    case when v_options <> '{}' then jsonb_build_array(v_options) end, 'sql'))[1]);
end $$;
