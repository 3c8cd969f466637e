-- Small helpers that the other functions share.

create or replace function cronqueue.ms(float8) returns interval language sql immutable
  as $$ select $1 * interval '1 millisecond' $$;

create or replace function cronqueue.ms_between(timestamptz, timestamptz) returns float8 language sql immutable
  as $$ select date_part('epoch', $2 - $1) * 1000 $$;

-- The first half of an advisory lock's key: "cq" and a number, clear of what hosts use. Number 1 is the migration's.
create or replace function cronqueue.lock_class(p_name text) returns int language sql immutable as $$
  select x'63710000'::int
    + case p_name when 'worker' then 2 when 'type' then 3 when 'rate' then 4 when 'rescue' then 5 when 'retry' then 6 end
$$;

-- Text as a search compares it: in lower case and without accents. Plain ASCII, which most payloads are, takes the short way.
create or replace function cronqueue.fold(p_text text) returns text language sql immutable as $$
  select lower(case when octet_length(p_text) = length(p_text) then p_text
    else regexp_replace(normalize(p_text, nfd), '[\u0300-\u036f]', '', 'g') end collate "default")
$$;

-- Also drops the space that PostgreSQL writes after a colon or a comma in JSON, and that other programs leave out.
create or replace function cronqueue.searchable(p_text text) returns text language sql immutable
  as $$ select replace(replace(cronqueue.fold(p_text), '": ', '":'), ', ', ',') $$;

-- A search's words as patterns: `cronqueue.searchable(text) like all (cronqueue.search_patterns(search))`.
create or replace function cronqueue.search_patterns(p_search text) returns text[] language sql immutable as $$
  select array(select '%' || regexp_replace(word, '[\\%_]', '\\\&', 'g') || '%'
    from regexp_split_to_table(cronqueue.searchable(p_search), '\s+') word)
$$;
