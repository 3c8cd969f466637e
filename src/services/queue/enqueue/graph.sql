-- Stores jobs of several types that name each other in `after`, or that share a sequence. Each of p_calls has the
-- arguments of store_jobs, and the `places` of its jobs in the list that they came from. Ids are given out in the order
-- of that list, which is the order of a sequence. Returns them so, negated for duplicates.
create or replace function cronqueue.store_graph(p_calls jsonb) returns bigint[] language plpgsql set jit = off as $$
declare
  v_ids bigint[] := array(
    select nextval('cronqueue.job_id') from jsonb_array_elements(p_calls) call, jsonb_array_elements(call -> 'places'));
  v_call jsonb;
  v_places int[];
  v_stored bigint[];
begin
  for v_call in select jsonb_array_elements(p_calls) loop
    v_places := array(select jsonb_array_elements(v_call -> 'places')::int + 1);
    v_stored := cronqueue.store_jobs(v_call ->> 'type', v_call -> 'defaults', v_call -> 'payloads',
      array(select jsonb_array_elements_text(v_call -> 'tenants')),
      (select jsonb_agg(options || jsonb_build_object('id', v_ids[v_places[n]]) order by n)
        from jsonb_array_elements(v_call -> 'options') with ordinality given(options, n)));
    for n in 1 .. cardinality(v_places) loop
      v_ids[v_places[n]] := v_stored[n];
    end loop;
  end loop;

  perform cronqueue.order_new_jobs(v_ids, (
    select jsonb_agg(options order by place) from (
      select jsonb_array_elements(call -> 'options') as options, jsonb_array_elements(call -> 'places')::int as place
      from jsonb_array_elements(p_calls) call) given));
  return v_ids;
end $$;

-- store_graph, and the wake-up of add_jobs.
create or replace function cronqueue.add_graph(p_calls jsonb, p_origin text) returns bigint[] language plpgsql as $$
begin
  perform pg_notify('cronqueue', '{"_tag":"JobsAvailable","origin":"' || p_origin || '"}');
  return cronqueue.store_graph(p_calls);
end $$;
