-- A function that changes something announces it. Other instances hear of it by NOTIFY. The calling instance may not
-- be listening, so its events are also collected for the length of the call, and it publishes them itself.

create or replace function cronqueue.collect_events(p_origin text) returns boolean language plpgsql as $$
begin
  perform set_config('cronqueue.origin', p_origin, true), set_config('cronqueue.events', '[]', true);
  return true;
end $$;

create or replace function cronqueue.collected_events() returns jsonb language plpgsql as $$
declare
  v_events constant jsonb := current_setting('cronqueue.events');
begin
  perform set_config('cronqueue.origin', '', true), set_config('cronqueue.events', '', true);
  return v_events;
end $$;

-- p_for_caller has more fields for the calling instance alone. They would not fit in a notification.
create or replace function cronqueue.announce(p_tag text, p_fields jsonb default '{}', p_for_caller jsonb default '{}')
returns void language plpgsql as $$
declare
  v_event constant jsonb := jsonb_build_object('_tag', p_tag) || p_fields;
  v_collected constant jsonb := nullif(current_setting('cronqueue.events', true), '');
  v_origin constant text := coalesce(nullif(current_setting('cronqueue.origin', true), ''), 'sql');
begin
  perform pg_notify('cronqueue', (v_event || jsonb_build_object('origin', v_origin))::text);
  if not v_collected @> jsonb_build_array(v_event || p_for_caller) then
    perform set_config('cronqueue.events', (v_collected || (v_event || p_for_caller))::text, true);
  end if;
end $$;
