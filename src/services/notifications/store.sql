-- Storing notifications, and helpers for the words of those that the engine sends by itself.

create or replace function cronqueue.worded(p_english text, p_hungarian text) returns jsonb language sql stable
  as $$ select jsonb_build_object('en', p_english, 'hu', p_hungarian) $$;

-- A name, with its tenant where it has one.
create or replace function cronqueue.subject(p_name text, p_tenant text) returns text language sql stable
  as $$ select p_name || coalesce(' (' || coalesce(cronqueue.name_of_tenant(p_tenant), nullif(p_tenant, '')) || ')', '') $$;

-- Null where the type has no title.
create or replace function cronqueue.title_in(p_locale text, p_type text) returns text language sql stable
  as $$ select coalesce(title ->> p_locale, title ->> 'en') from cronqueue.job_type where name = p_type $$;

-- A run's error in one language, or else in English, or else in whatever language there is.
create or replace function cronqueue.error_in(p_locale text, p_details jsonb) returns text language sql stable as $$
  select left(case jsonb_typeof(words) when 'string' then words #>> '{}'
    when 'object' then coalesce(words ->> p_locale, words ->> 'en', (select min(value) from jsonb_each_text(words)), '')
    else '' end, 9000)
  from (select coalesce(p_details #> '{error,localized}', p_details #> '{error,message}') as words) error
$$;

-- Stores notifications for the Courier to deliver, and hands each to the job type that is bound to the hook.
-- p_hook_type is the calling instance's own binding, if it has one. Returns the ids of those that were stored.
create or replace function cronqueue.store_notifications(p_rows jsonb, p_hook_type text default null) returns bigint[]
language plpgsql as $$
declare
  v_hook_type constant text := coalesce(p_hook_type, (select type from cronqueue.hook where event = 'notification.created'));
  v_ids bigint[];
  v_payloads jsonb;
  v_tenants text[];
begin
  with stored as (
    insert into cronqueue.notification (kind, level, tenant, title, message, data, audience, topic, cause)
    select kind, level, tenant, title, message, data, audience, topic, cause
    from jsonb_populate_recordset(null::cronqueue.notification, p_rows)
    on conflict (topic, cause) where topic is not null do nothing
    -- News of the hook's own jobs is not handed to it, or one failure would breed for ever.
    returning *, v_hook_type is not null and not (kind like 'job.%' and data ->> 'type' is not distinct from v_hook_type) as is_for_hook)
  select array_agg(id),
    jsonb_agg(jsonb_build_object('id', id, 'kind', kind, 'level', level, 'tenant', nullif(tenant, ''), 'title', title,
      'message', message, 'data', data, 'users', audience -> 'users')) filter (where is_for_hook),
    array_agg(left(tenant, 200)) filter (where is_for_hook)
  into v_ids, v_payloads, v_tenants from stored;
  if v_ids is null then return '{}'; end if;

  if v_payloads is not null then
    perform cronqueue.store_jobs(v_hook_type, null, v_payloads, v_tenants, null);
    perform cronqueue.announce('JobsAvailable');
  end if;
  perform cronqueue.announce('NotificationStored');
  return v_ids;
end $$;
