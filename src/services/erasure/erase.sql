-- The parts of erasing a tenant that take more than deleting its rows. erase.ts calls them in order.

-- Cancels the tenant's next p_limit jobs after an id. They pass through the door, so that other tenants' batches and
-- dependants learn of their end. Returns the last id, or null when there was none.
create or replace function cronqueue.cancel_jobs_of_tenant(p_tenant text, p_after bigint, p_limit int) returns bigint
language plpgsql as $$
declare
  v_ids constant bigint[] := array(select id from cronqueue.job where tenant = p_tenant and id > p_after order by id limit p_limit);
begin
  -- Nobody is to get a mail for each of them.
  update cronqueue.job set meta = meta - 'notify' where id = any(v_ids) and meta ? 'notify';
  perform cronqueue.cancel_jobs(v_ids, 'Its tenant is being erased.');
  return v_ids[cardinality(v_ids)];
end $$;

-- Deletes the history of finished jobs, and all that is kept by their ids or their payloads.
create or replace function cronqueue.erase_runs(p_ids bigint[]) returns void language plpgsql as $$
begin
  delete from cronqueue.rate r using cronqueue.job_type t, cronqueue.history h
  where t.rate_by = 'key' and h.id = any(p_ids) and h.type = t.name
    and r.name = t.rate_name and r.key = cronqueue.limit_key_of(cronqueue.payload_of(h.id, h.payload), t.limit_key);
  delete from cronqueue.dependency where job_id = any(p_ids);
  -- Another tenant's job that waits for several must not take a parent that succeeded for one that is lost.
  delete from cronqueue.dependency where is_open and parent_id = any(p_ids) and cronqueue.state_of(parent_id) = 'succeeded';
  delete from cronqueue.history where id = any(p_ids);
  perform cronqueue.release_payloads(p_ids);
end $$;

-- Whether a text in p_json names the tenant. An id can be an ordinary word, so it counts only as a whole value, as
-- the key in a schedule's name, or in the quotes or brackets that the engine puts around it. A name counts as whole words.
create or replace function cronqueue.mentions(p_json jsonb, p_tenant text, p_name text) returns boolean language sql immutable as $$
  select exists (
    select from jsonb_path_query(p_json, 'strict $.** ? (@.type() == "string")') item, lateral (select item #>> '{}' as words) plain
    where words = p_tenant or strpos(words, '"' || p_tenant || '"') > 0 or strpos(words, '(' || p_tenant || ')') > 0
      or right(words, length(p_tenant) + 1) = '/' || p_tenant
      or words ~ ('(?<![[:alnum:]])' || regexp_replace(p_name, '[][\\.^$*+?(){}|]', '\\\&', 'g') || '(?![[:alnum:]])'))
$$;

-- Takes the tenant out of rows that are not its own.
create or replace function cronqueue.erase_mentions(p_tenant text, p_name text) returns void language plpgsql as $$
declare
  c_erased constant text := '(erased)';
begin
  delete from cronqueue.outbox
  where coalesce(p_tenant = any(tenants), cronqueue.mentions(mail, p_tenant, p_name));
  delete from cronqueue.notification
  where tenant = '' and cronqueue.mentions(jsonb_build_array(title, message, data), p_tenant, p_name);
  delete from cronqueue.problem where cronqueue.mentions(finding, p_tenant, p_name);
  delete from cronqueue.hold_review where hold = cronqueue.tenant_hold(p_tenant);
  update cronqueue.hold_review set last_tenant = null where last_tenant = p_tenant;
  update cronqueue.batch set follow_up = null where follow_up ->> 'tenant' = p_tenant;
  update cronqueue.ledger set cause = cause || jsonb_build_object('name', c_erased)
  where cause = jsonb_build_object('code', 'tenant_paused', 'name', p_tenant);
  update cronqueue.breaker set last_error = null, last_error_localized = null
  where cronqueue.mentions(to_jsonb(last_error), p_tenant, p_name);
  update cronqueue.step set error = c_erased where cronqueue.mentions(to_jsonb(error), p_tenant, p_name);
  update cronqueue.source set problems = '[]' where cronqueue.mentions(problems, p_tenant, p_name);
  -- Who did what and when stays in the audit log.
  update cronqueue.audit set target = c_erased, details = null
  where action <> 'tenant.erase' and cronqueue.mentions(jsonb_build_array(target, details), p_tenant, p_name);
end $$;

-- Ends an erasure, once however many instances have worked on it.
create or replace function cronqueue.finish_erasure(p_tenant text) returns void language plpgsql as $$
declare
  e cronqueue.erasure;
begin
  delete from cronqueue.erasure where tenant = p_tenant returning * into e;
  if not found then return; end if;
  delete from cronqueue.pause where kind = 'tenant' and name = p_tenant;
  perform cronqueue.announce('SwitchesChanged');
  -- Asking again for what is already done adds no second line.
  insert into cronqueue.audit (actor, action, target) select e.requested_by, 'tenant.erase', p_tenant
  where e.held_anything or not exists (select from cronqueue.audit where action = 'tenant.erase' and target = p_tenant);
end $$;
