-- History's partitions, apart from the default one. Each holds the ids from first_id up to, but not including, next_id.
create or replace function cronqueue.history_partitions() returns table (name text, first_id bigint, next_id bigint)
language sql stable as $$
  select format('cronqueue.%I', relname), bounds[1]::bigint, bounds[2]::bigint
  from pg_inherits join pg_class on pg_class.oid = inhrelid,
    regexp_match(pg_get_expr(relpartbound, 0), '(\d+)\D+(\d+)') bounds
  where inhparent = 'cronqueue.history'::regclass and bounds is not null
$$;

-- About how many ids have been given out since a time. Ids follow creation, so a binary search of history finds the
-- first of them, and history needs no index on created_at.
create or replace function cronqueue.ids_used_since(p_since timestamptz) returns bigint language plpgsql as $$
declare
  v_next constant bigint := (select last_value + 1 from cronqueue.job_id);
  v_low bigint := 0;
  v_high bigint := v_next;
  v_first bigint := v_next;
  v_middle bigint;
  v_run record;
begin
  while v_low < v_high loop
    v_middle := (v_low + v_high) / 2;
    select id, created_at into v_run from cronqueue.history where id >= v_middle order by id limit 1;
    if v_run.created_at < p_since then
      v_low := v_run.id + 1;
    else
      v_high := v_middle;
      v_first := coalesce(v_run.id, v_first);
    end if;
  end loop;
  return v_next - v_first;
end $$;

-- Whether the partitions end less than half of p_width ids ahead of the newest job.
create or replace function cronqueue.needs_partition(p_width bigint) returns boolean language sql as $$
  select coalesce(max(next_id), 0) < (select last_value from cronqueue.job_id) + p_width / 2
  from cronqueue.history_partitions()
$$;

-- Adds a partition with room for the next p_width ids.
create or replace function cronqueue.add_partition(p_width bigint) returns void language plpgsql as $$
declare
  v_first bigint;
  v_name text;
begin
  -- ATTACH PARTITION needs a weaker lock, but an insert that had already chosen the default partition would then fail.
  lock table only cronqueue.history in access exclusive mode;
  -- Another instance may have added it meanwhile.
  if not cronqueue.needs_partition(p_width) then return; end if;
  -- Runs that had no partition are in the default one and stay there, so the range has to begin after them.
  v_first := greatest(
    (select max(next_id) from cronqueue.history_partitions()), (select max(id) + 1 from cronqueue.history_default), 0);
  v_name := format('cronqueue.%I', 'history_from_' || v_first);
  execute format('create table %s partition of cronqueue.history for values from (%s) to (%s)',
    v_name, v_first, greatest(v_first, (select last_value + 1 from cronqueue.job_id)) + p_width);
  execute format('alter table %s owner to %s',
    v_name, (select relowner::regrole from pg_class where oid = 'cronqueue.history'::regclass));
end $$;

-- The runs in a partition that have to outlive it: those that ended late, the items of unfinished batches, and what
-- dependants and sequences need. Returns null if there are too many to move while history is locked.
create or replace function cronqueue.runs_to_keep(p_partition text, p_before timestamptz) returns cronqueue.history[]
language plpgsql set jit = off set enable_seqscan = off as $$
declare
  v_most constant int := 5000;
  v_needed constant bigint[] := (
    select cronqueue.needed_for_order(first_id, next_id - 1) from cronqueue.history_partitions() where name = p_partition);
  v_runs cronqueue.history[];
begin
  execute format($query$
    select array(
      select h::cronqueue.history from %1$s h where finished_at >= $1
      union all
      select h::cronqueue.history from %1$s h
      where batch_id = any(array(select id from cronqueue.batch where finished_at is null)) and (finished_at >= $1) is false
      union all
      select h::cronqueue.history from %1$s h
      where id = any($3) and (finished_at >= $1) is false
        and not exists (select from cronqueue.batch where id = h.batch_id and finished_at is null offset 0)
      limit $2)
    $query$, p_partition) into v_runs using p_before, v_most + 1, v_needed;
  return case when cardinality(v_runs) <= v_most then v_runs end;
end $$;

-- The oldest partition that can be dropped: its jobs were created before p_before, and few of its runs have to stay.
create or replace function cronqueue.expired_partition(p_before timestamptz) returns text language plpgsql as $$
declare
  v_partition record;
  v_created_at timestamptz;
begin
  -- Keeps another instance from dropping a partition while this one looks into it.
  lock table only cronqueue.history in access share mode;
  for v_partition in select * from cronqueue.history_partitions() order by first_id loop
    -- An empty partition is as old as the jobs that will end in it. With none, it can go once its ids are used up.
    v_created_at := coalesce(
      (select created_at from cronqueue.history
        where id >= v_partition.first_id and id < v_partition.next_id order by id desc limit 1),
      (select created_at from cronqueue.job
        where id >= v_partition.first_id and id < v_partition.next_id order by id desc limit 1),
      (select '-infinity'::timestamptz from cronqueue.job_id where last_value >= v_partition.next_id));
    -- The partitions after one that is too young are younger still.
    exit when v_created_at is null or v_created_at >= p_before;
    if cronqueue.runs_to_keep(v_partition.name, p_before) is not null then return v_partition.name; end if;
  end loop;
  return null;
end $$;

-- Drops a partition. The runs that have to stay are inserted again, and so land in the default partition.
create or replace function cronqueue.drop_partition(p_name text, p_before timestamptz) returns void language plpgsql as $$
declare
  v_partition record;
  v_kept cronqueue.history[];
begin
  lock table only cronqueue.history in access exclusive mode;
  -- Before the lock, another instance may have dropped it, or more runs may have ended in it.
  select * into v_partition from cronqueue.history_partitions() where name = p_name;
  if not found then return; end if;
  v_kept := cronqueue.runs_to_keep(v_partition.name, p_before);
  if v_kept is null then return; end if;

  execute format('drop table %s', v_partition.name);
  insert into cronqueue.history select * from unnest(v_kept);
  -- Its large payloads may be many, so they are removed later, when history is no longer locked.
  insert into cronqueue.dropped_range (first_id, next_id) values (v_partition.first_id, v_partition.next_id);
end $$;
