import { Effect } from "effect"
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
  const [size] = yield* sql<{ pages: number }>`
    select pg_relation_size(${`cronqueue.${table}`}::text::regclass)::float8 / 8192 as pages`
  const pages = size?.pages ?? 0
  const whole = sql.literal(`cronqueue.${table}`)
  if (pages <= pagesReadWhole) return { weight: 1, rows: sql`${whole}` }
  // Evenly spaced pages. TABLESAMPLE's random ones would misjudge jobs that were enqueued together, and so lie together.
  const weight = pages / pagesSampled
  const rows = sql`(
    select picked.* from (
      select format('(%s,0)', page)::tid as first, format('(%s,0)', page + 1)::tid as next
      from generate_series(0, ${pagesSampled - 1}::int) n, lateral (select floor(n * ${weight}::float8)::bigint as page) spaced
      offset 0
    ) pages, lateral (select * from ${whole} where ctid >= first and ctid < next offset 0) picked)`
  return { weight, rows }
})

/** Drops the digits that a sample cannot know. */
export const roundEstimate = (count: number) => Math.round(Number(count.toPrecision(3)))
