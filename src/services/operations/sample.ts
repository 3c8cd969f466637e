import { Effect } from "effect"
import { sumAll } from "effect/Number"
import { Cronqueue } from "../cronqueue.ts"

/** A table of up to this many pages (16 MB) is read whole. */
const pagesReadWhole = 2000
const pagesSampled = 800

/**
 * A sample of a table that takes about the same time however large the table is.
 * `weight` is how many rows each sampled one stands for: 1 where the sample is the whole table.
 */
export const sampleOf = Effect.fnUntraced(function* (table: "job" | "history") {
  const { sql } = yield* Cronqueue
  const name = `cronqueue.${table}`
  // A partitioned table has no pages of its own.
  const parts = yield* sql<{ pages: number }>`
    select coalesce(pg_relation_size(oid), 0)::float8 / 8192 as pages from pg_class
    where oid = ${name}::text::regclass or oid in (select inhrelid from pg_inherits where inhparent = ${name}::text::regclass)`
  const sizes = parts.map((part) => part.pages)
  const pages = sumAll(sizes)
  const whole = sql.literal(name)
  if (pages <= pagesReadWhole) return { weight: 1, rows: sql`${whole}` }
  // Evenly spaced pages. TABLESAMPLE's random ones would misjudge jobs that were enqueued together, and so lie together.
  // Each partition numbers its pages from 0, so one page number reads a page of every partition that is long enough.
  const spacing = pages / pagesSampled
  const picks = sizes.map((size) => Math.ceil(size / spacing))
  const weight = pages / sumAll(picks)
  const rows = sql`(
    select picked.* from (
      select format('(%s,0)', page)::tid as first, format('(%s,0)', page + 1)::tid as next
      from generate_series(0, ${Math.max(...picks) - 1}::int) n, lateral (select floor(n * ${spacing}::float8)::bigint as page) spaced
      offset 0
    ) pages, lateral (select * from ${whole} where ctid >= first and ctid < next offset 0) picked)`
  return { weight, rows }
})

/** Drops the digits that a sample cannot know. */
export const roundEstimate = (count: number) => Math.round(Number(count.toPrecision(3)))
